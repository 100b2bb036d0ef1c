// Who gets into an Activity's match, and by which way.
import { once } from "node:events";
import { join, joinOrHost, signIn, signUp } from "lockstride";
import { inviteToActivity, joinActivity } from "lockstride/discord";
import { startRelay } from "lockstride/server";
import { describe, expect, test, vi } from "vitest";
import { WebSocket } from "ws";
import { issueTickets } from "../../src/coordinator/relays/tickets.ts";
import { LiveMatch } from "../../src/match/live-match.ts";
import { joinMatch } from "../../src/match/playing.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { decodeTicket, encodeRelayControl, RelayCode } from "../../src/wire/relay.ts";
import { ask } from "../coordinator/rig.ts";
import { FLEET_SECRET, fleetAt, game, idleProcess, namesIn, playsOn, until } from "../fleet/rig.ts";
import { onTestFinished } from "../support/concurrent.ts";
import { activity, likeAPage, sdkOf } from "./rig.ts";
import { INSTANCE, tooFast, user } from "./stand-in.ts";

const RELAY_SECRET = "a relay secret for the tests";
const dialled = likeAPage();
idleProcess();

const codeOf = (attempt: Promise<{ leave(): Promise<void> }>) =>
  attempt.then(
    (match) => match.leave().then(() => "got in"),
    ({ code }) => code,
  );

async function onFleet(options = {}) {
  const rig = await activity({ fleetSecret: FLEET_SECRET, ...options });
  return { ...rig, fleet: await fleetAt(rig.url) };
}

async function relayOf(url: string) {
  const relay = await startRelay({ coordinator: url, relaySecret: RELAY_SECRET, port: 0, bind: "127.0.0.1" });
  onTestFinished(() => relay.close());
  return relay;
}

/** Tries every way in as a guest, with an account, and with a pass for another Activity. */
async function expectOutsidersRefused({ url, passOf }, match): Promise<void> {
  const { token, username } = await passOf(user("Eve"), "i-other");
  const accounts = [
    undefined,
    await signUp({ coordinator: url, username: "Mallory", password: "correct horse" }),
    { coordinator: url, token, username },
  ];
  const { master: fingerprint } = LiveMatch.partsOf(match).peer.context.epochs.current;
  const tries = accounts.map(async (account) => {
    const options = { coordinator: url, account, bind: "127.0.0.1" };
    const codes = await Promise.all([
      codeOf(joinOrHost(game, { ...options, key: `discord:${INSTANCE}` })),
      codeOf(join(game, match.invite, options)),
    ]);
    // As if a player had told them whom to call.
    codes.push(await codeOf(joinMatch(game, match.invite, options, nodePlatform, { fingerprint })));
    expect(codes).toEqual(["unverified", "unknown-invite", "unverified"]);
  });
  await Promise.all(tries);
}

test("those who start together meet, a late comer gets in after the first has left, and no outsider does", async () => {
  const rig = await activity();
  const all = await Promise.all(["Ada", "Bo", "Cy"].map((name) => rig.arrive(user(name))));
  await until(() => all.every(({ players }) => players.length === 3));
  const [first, second] = all.sort((a, b) => a.seat! - b.seat!);
  expect(second!.players.map(({ verified, id }) => verified && id !== null)).toEqual([true, true, true]);
  const { identity } = await rig.passOf(
    [...rig.discord.instances.get(INSTANCE)!].find((it) => it.global_name === first!.players[0]!.name)!,
  );
  await first!.leave();
  await until(() => second!.players.length === 2 && second!.status === "running");
  const late = await rig.arrive(user("Di"));
  expect([late.invite, late.players.length]).toEqual([second!.invite, 3]);
  await expectOutsidersRefused(rig, late);
  // The first host's key alone does not let it back in.
  const { master: fingerprint } = LiveMatch.partsOf(late).peer.context.epochs.current;
  const asGuest = joinMatch(game, late.invite!, { coordinator: rig.url, identity, bind: "127.0.0.1" }, nodePlatform, {
    fingerprint,
  });
  expect(await codeOf(asGuest)).toBe("unverified");
});

test("a reload gets its seat back, and one who has left the instance does not", async () => {
  const { arrive, play, discord, clock } = await activity();
  const [bo, cy] = [user("Bo"), user("Cy")];
  await arrive(user("Ada"));
  const before = await arrive(bo);
  const sdk = sdkOf(discord, discord.enter(cy));
  await (await play(sdk)).leave();
  const after = await arrive(bo);
  expect([after.seat, namesIn(after)]).toEqual([before.seat, ["Ada", "Bo"]]);

  discord.instances.get(INSTANCE)!.delete(cy);
  clock.aheadMs = 16_000;
  await expect(play(sdk)).rejects.toMatchObject({ code: "unverified", message: expect.stringContaining("Discord") });
  expect(sdk.commands.authorize).toHaveBeenCalledOnce();
});

test("a ban of an address hits one account, and an admin cannot publish the match", async () => {
  const { arrive, service } = await activity();
  const [bo, ada] = [user("Bo"), await arrive(user("Ada"))];
  await arrive(bo);
  await ada.console("/config set visibility public");
  await ada.console("/ban --ip Bo");
  expect(await ada.console("/bans")).toMatch(/Bo \(discord-[\da-f-]{36}\)/);
  expect([await codeOf(arrive(bo)), await codeOf(arrive(user("Cy")))]).toEqual(["banned", "got in"]);
  expect((await ask(service, "v1/games?game=contest")).body.games).toEqual([]);
});

test("on a fleet each account has a vote, no outsider gets in, and the result names the instance", async () => {
  const rig = await onFleet();
  const [ada, bo, cy] = [await rig.arrive(user("Ada")), await rig.arrive(user("Bo")), await rig.arrive(user("Cy"))];
  await expectOutsidersRefused(rig, ada);
  for (const voter of [ada, bo]) voter.voteKick(cy.seat!);
  await until(() => cy.status === "closed");
  ada.send("win");
  await until(() => rig.fleet.results.length > 0);
  expect(rig.fleet.results[0]).toMatchObject({ key: `discord:${INSTANCE}`, ending: "finished" });
});

test("a page dials its coordinator alone, with no pass in a URL, and moves when a relay behind that goes", async () => {
  const { arrive, url } = await onFleet({ relay: false, relaySecret: RELAY_SECRET });
  const first = await relayOf(url);
  dialled.length = 0;
  const ada = await arrive(user("Ada"));
  await relayOf(url);
  await first.close();
  await playsOn(ada, 30);
  const paths = new Set(dialled.map((it) => it.replace(url.replace("http", "ws"), "")));
  expect(paths).toEqual(new Set(["/v1/search", "/v1/connect", "/v1/relay"]));
});

describe("the passage to other relays", () => {
  async function bind(url: string, pass: string, ticket: Uint8Array): Promise<"answered" | "closed"> {
    const webSocket = new WebSocket(`${url.replace("http", "ws")}/v1/relay`, ["lockstride", pass]);
    onTestFinished(() => webSocket.terminate());
    await once(webSocket, "open");
    const [decoded, token] = [decodeTicket(ticket)!, new Uint8Array(8)];
    webSocket.send(
      encodeRelayControl({
        code: RelayCode.bind,
        endId: decoded.endId,
        ticket: decoded,
        token,
        serial: 1,
        cookie: token,
      }),
    );
    return new Promise((resolve) =>
      webSocket.on("message", () => resolve("answered")).on("close", () => resolve("closed")),
    );
  }

  test("takes only a pass with a genuine ticket for a listed relay", async () => {
    const { url, service, passOf } = await activity({ relay: false, relaySecret: RELAY_SECRET });
    await relayOf(url);
    const { token } = await passOf(user("Ada"));
    const [{ id }] = (await ask(service, "v1/relays", token)).body.relays;
    const ticket = (relayId: number, secret = RELAY_SECRET) => issueTickets(relayId, secret, Date.now()).own;
    const outcomes = await Promise.all([
      bind(url, token, ticket(id)),
      bind(url, "no-pass", ticket(id)).catch(({ message }) => message),
      bind(url, token, ticket(id, "another secret")),
      bind(url, token, ticket((id ^ 1) >>> 0)),
    ]);
    expect(outcomes).toEqual(["answered", expect.stringContaining("401"), "closed", "closed"]);
  });

  test("is not held to the limits of one address, at the coordinator or at the relay", async () => {
    const { url, service, passOf } = await activity({ relay: false, relaySecret: RELAY_SECRET });
    await relayOf(url);
    const passes = [(await passOf(user("Ada"))).token, (await passOf(user("Bo"))).token];
    const [{ id }] = (await ask(service, "v1/relays")).body.relays;
    // One address may open 500 at once, and no bucket fills up while this runs.
    const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
    onTestFinished(() => clock.mockRestore());
    for (let count = 0; count < 510; count++) {
      expect(await bind(url, passes[count % 2], issueTickets(id, RELAY_SECRET, Date.now()).own)).toBe("answered");
    }
  });
});

describe("joinActivity", () => {
  test("asks for the game's scopes, authenticates the SDK, and tries again after Discord's rate limit", async () => {
    const { discord, play } = await activity();
    const sdk = sdkOf(discord, discord.enter(user("Ada")));
    discord.trouble = (route) => (route === "user" && discord.statuses("user").length === 0 ? tooFast(60) : undefined);
    await play(sdk, { scopes: ["guilds"] });
    expect(sdk.commands.authorize.mock.calls.map(([{ scope }]) => `${scope}`)).toEqual([
      "identify,guilds",
      "identify,guilds",
    ]);
    expect(sdk.commands.authenticate.mock.calls).toEqual([[{ access_token: [...discord.tokens.keys()].at(-1) }]]);
  });

  test("says why it fails", async () => {
    const { discord, play, url } = await activity();
    const sdk = sdkOf(discord, discord.enter(user("Ada")));
    const failure = (code: string, words: string) => ({ code, message: expect.stringContaining(words) });
    await expect(joinActivity(game, {} as never)).rejects.toMatchObject(failure("invalid-option", "DiscordSDK"));
    await expect(play(sdk, { key: "mine" })).rejects.toMatchObject(failure("invalid-option", '"key"'));
    await expect(play(sdk, { coordinator: `${url}/nowhere` })).rejects.toMatchObject(
      failure("unreachable", "URL mapping"),
    );
    sdk.commands.authorize.mockRejectedValueOnce({ code: 5000, message: "OAuth2 Error: access_denied" });
    await expect(play(sdk)).rejects.toMatchObject(failure("not-allowed", "access_denied"));
    const silent = { ...sdk, ready: () => new Promise<void>(() => {}) };
    await expect(play(silent, { signal: AbortSignal.timeout(10) })).rejects.toMatchObject({ code: "aborted" });
  });

  test("invites by Discord's dialog, and shares a link where that is refused", async () => {
    const { discord } = await activity();
    const sdk = sdkOf(discord, user("Ada"));
    await inviteToActivity(sdk);
    sdk.commands.openInviteDialog.mockRejectedValueOnce({ code: 4006, message: "No permission" });
    await inviteToActivity(sdk, "Come!");
    await inviteToActivity({ ...sdk, guildId: null });
    expect(sdk.commands.openInviteDialog).toHaveBeenCalledTimes(2);
    expect(sdk.commands.shareLink.mock.calls).toEqual([[{ message: "Come!" }], [{ message: "Contest" }]]);
  });
});

test("a page may name its coordinator by a path", async () => {
  const { url } = await activity();
  const page = await import("../../src/browser.ts");
  const base = vi.spyOn(document, "baseURI", "get").mockReturnValue(`${url}/games/page.html`);
  onTestFinished(() => base.mockRestore());
  const account = await page.signUp({ coordinator: "../", username: "Ada", password: "correct horse" });
  const match = await page.host(game, { coordinator: "/", account, identity: "Ada", visibility: "public" });
  onTestFinished(() => match.leave());
  expect(await page.browse(game, { coordinator: "/" })).toMatchObject([{ invite: match.invite }]);
  for (const attempt of [
    page.browse(game, { coordinator: "play.example" }),
    signIn({ coordinator: "/", token: "t" }),
  ]) {
    await expect(attempt).rejects.toMatchObject({ code: "invalid-option" });
  }
});
