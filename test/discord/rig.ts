// A coordinator with Discord on, and the real `joinActivity` in this process, on an SDK that is a plain object.
import { joinActivity } from "lockstride/discord";
import { afterAll, beforeAll, vi } from "vitest";
import { WebSocket } from "ws";
import { ask, coordinator } from "../coordinator/rig.ts";
import game from "../fleet/game.ts";
import { onTestFinished } from "../support/concurrent.ts";
import { CLIENT_ID, type Discord, discordStandIn, INSTANCE, type User } from "./stand-in.ts";

/** What the browser's platform needs of a page. Returns the URLs that it has opened WebSockets to. */
export function likeAPage(): string[] {
  const dialled: string[] = [];
  beforeAll(() => {
    vi.stubGlobal("document", { baseURI: "http://127.0.0.1:1/", title: "Contest" });
    vi.stubGlobal("navigator", { userAgent: "a test" });
    class Watched extends WebSocket {
      constructor(url: string, protocols?: string[]) {
        super(url, protocols);
        dialled.push(url);
        this.on("error", () => {});
      }
    }
    vi.stubGlobal("WebSocket", Watched);
  });
  afterAll(() => void vi.unstubAllGlobals());
  return dialled;
}

export function sdkOf(discord: Discord, who: User, instanceId = INSTANCE) {
  const commands = {
    authorize: vi.fn(async ({ scope }) => ({ code: discord.codeFor(who, scope.join(" ")) })),
    authenticate: vi.fn(async () => ({})),
    openInviteDialog: vi.fn(async () => null),
    shareLink: vi.fn(async () => ({})),
  };
  return { clientId: CLIENT_ID, instanceId, guildId: "1" as string | null, ready: async () => {}, commands };
}

export async function activity(options = {}) {
  const discord = await discordStandIn();
  const clock = { aheadMs: 0 };
  const service = await coordinator({ ...discord.options, ...options }, { now: () => Date.now() + clock.aheadMs });
  async function play(sdk: ReturnType<typeof sdkOf>, more = {}) {
    const match = await joinActivity(game, sdk, { coordinator: service.url, ...more });
    onTestFinished(() => match.leave());
    return match;
  }
  const signIn = (code: string, instance = INSTANCE) =>
    ask(service, "v1/discord/activity", undefined, { code, instance });
  return {
    ...{ discord, clock, service, url: service.url, play, signIn },
    /** Enters the instance on Discord, and then its match. */
    arrive: (who: User, instance = INSTANCE) => play(sdkOf(discord, discord.enter(who, instance), instance)),
    /** The coordinator's answer to one who has entered the instance. */
    passOf: async (who: User, instance = INSTANCE) =>
      (await signIn(discord.codeFor(discord.enter(who, instance)), instance)).body,
  };
}
