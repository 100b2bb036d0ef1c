// https://partner.steamgames.com/doc/webapi/ISteamUserAuth and .../ISteamUser

import { messageOf } from "../../base/errors.ts";
import { parseJson } from "../../base/text.ts";
import { nodeWeb } from "../../platform/node/web.ts";
import { HttpError } from "../http.ts";
import type { SteamSettings } from "../options.ts";
import type { AccountsParts } from "./contract.ts";
import { notAllowed, wrongPassword } from "./refusals.ts";

const PUBLISHER_API = "https://partner.steam-api.com";
/** What the game passes to GetAuthTicketForWebApi. A ticket that was made for another service is refused. */
const TICKET_IDENTITY = "lockstride";
/** Both leave the client, which waits 8 s, time to hear why. */
const TICKET_TIMEOUT_MS = 5000;
const FRIENDS_TIMEOUT_MS = 3000;
/** Steam limits an address ever more strictly that keeps getting 403s and 429s. */
const BACKOFF_AFTER_REFUSAL_MS = 60_000;
const BACKOFF_AFTER_FAILURE_MS = 5000;
/** Steam's `errorcode` for "Ticket for other app". */
const OTHER_APP = 102;
/** Anyone can send such a ticket, and must not fill the log. */
const OTHER_APP_WARNING_MS = 60_000;
const MAX_CALLS_AT_ONCE = 100;
/** Above the most that Steam allows anyone. */
const MAX_STEAM_FRIENDS = 5000;

/** Two methods of Steam's Web API. Its URLs hold the key, so neither they nor Steam's own words go anywhere. */
export class SteamApi {
  /** By method, so that trouble with friend lists does not stop sign-ins. */
  private readonly backoffs = new Map<string, { until: number; problem: string }>();
  private calls = 0;
  private warnsAt = 0;

  constructor(
    private readonly settings: SteamSettings,
    private readonly parts: Pick<AccountsParts, "now" | "log">,
  ) {}

  /** The player's own id, also when the game is borrowed from another owner. */
  async authenticate(ticket: string): Promise<string> {
    const deadline = performance.now() + TICKET_TIMEOUT_MS;
    for (const appId of this.settings.appIds) {
      const query = { appid: String(appId), ticket, identity: TICKET_IDENTITY };
      const timeoutMs = Math.max(1, Math.ceil(deadline - performance.now()));
      const answer = await this.call("ISteamUserAuth/AuthenticateUserTicket/v1/", query, timeoutMs, 400);
      if (Object(answer?.response).error?.errorcode !== OTHER_APP) return this.playerIn(answer);
    }
    const problem = `The Steam ticket is of another app than ${this.settings.appIds.join(" or ")}.`;
    if (this.parts.now() >= this.warnsAt) {
      this.warnsAt = this.parts.now() + OTHER_APP_WARNING_MS;
      this.parts.log("warn", `${problem} Check --steam-app-id. A demo and a playtest each have an id of their own.`);
    }
    throw notAllowed(`${problem} The coordinator has to list this app's id.`);
  }

  private playerIn(answer: Record<string, unknown> | undefined): string {
    const { params, error } = Object(answer?.response);
    if (params?.result === "OK" && isSteamId(params.steamid)) {
      if (params.publisherbanned !== true) return params.steamid;
      throw new HttpError(403, "banned", "The game's publisher has banned this Steam account.");
    }
    if (answer && !error && !params) throw unavailable("it answered with something other than a player");
    throw wrongPassword(`Steam refused the ticket. Get a new one from GetAuthTicketForWebApi("${TICKET_IDENTITY}").`);
  }

  /** None for a private list, which Steam answers with a 401 or an empty object. */
  async friendList(steamid: string): Promise<string[]> {
    const query = { steamid, relationship: "friend" };
    const answer = await this.call("ISteamUser/GetFriendList/v1/", query, FRIENDS_TIMEOUT_MS, 401);
    const { friends } = Object(answer?.friendslist);
    if (!Array.isArray(friends)) return [];
    return friends
      .filter((friend) => friend?.relationship === "friend" && isSteamId(friend.steamid))
      .map((friend) => friend.steamid)
      .slice(0, MAX_STEAM_FRIENDS);
  }

  /** Resolves to nothing for `declined`, the status by which this method speaks of one player and not of the service. */
  private async call(
    method: string,
    query: Record<string, string>,
    timeoutMs: number,
    declined: number,
  ): Promise<Record<string, unknown> | undefined> {
    const rest = this.backoffs.get(method);
    if (rest && this.parts.now() < rest.until) throw unavailable(rest.problem);
    if (this.calls >= MAX_CALLS_AT_ONCE) throw unavailable("too many requests are waiting for it");
    const origin = (this.settings.url ?? PUBLISHER_API).replace(/\/$/, "");
    const url = `${origin}/${method}?${new URLSearchParams({ key: this.settings.apiKey, ...query })}`;
    this.calls++;
    const { status, body } = await nodeWeb
      .get(url, timeoutMs)
      .catch((error) => this.fail(method, "it does not answer", BACKOFF_AFTER_FAILURE_MS, messageOf(error)))
      .finally(() => this.calls--);
    if (status === declined) return undefined;
    if (status === 429) this.fail(method, "its rate limit was reached", BACKOFF_AFTER_REFUSAL_MS);
    if (status === 401 || status === 403) {
      this.fail(method, "it refuses this coordinator's Web API key or app id", BACKOFF_AFTER_REFUSAL_MS);
    }
    // No backoff after these: one player's odd ticket or profile must not shut out the others.
    if (status !== 200) this.fail(method, `it answered ${status}`, 0);
    const answer = parseJson(body);
    return answer === undefined ? this.fail(method, "it answered with no JSON", 0) : Object(answer);
  }

  private fail(method: string, problem: string, backoffMs: number, cause?: string): never {
    if (backoffMs > 0) this.backoffs.set(method, { until: this.parts.now() + backoffMs, problem });
    this.parts.log("warn", `Steam cannot be used: ${problem}.`, { method, cause });
    throw unavailable(problem);
  }
}

function unavailable(problem: string): HttpError {
  const message = `Steam cannot be used just now: ${problem}. Try again later.`;
  return new HttpError(503, "unavailable", message, { "retry-after": "5" });
}

function isSteamId(value: unknown): value is string {
  return typeof value === "string" && /^[1-9]\d{0,18}$/.test(value);
}
