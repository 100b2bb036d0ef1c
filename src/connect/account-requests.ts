// The client's end of the coordinator's HTTP API.

import { hexToBytes } from "@noble/hashes/utils.js";
import { type ErrorCode, LockstrideError } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import type { Platform } from "../base/platform.ts";
import { cleanText, parseJson } from "../base/text.ts";
import { isRecord } from "../game/field-spec.ts";
import { isAccountId } from "../wire/account-ids.ts";
import { MAX_NAME_LENGTH } from "../wire/limits.ts";
import type { JoinKey } from "../wire/verification.ts";
import { notACoordinator, parseCoordinatorUrl } from "./coordinator-url.ts";

const TIMEOUT_MS = 8000;
/** A password may wait its turn to be hashed. */
const PASSWORD_TIMEOUT_MS = 40_000;
const MAX_QUOTED_LENGTH = 300;
/** The coordinator's refusals that are error codes too. */
const REFUSALS =
  /^(wrong-password|name-taken|username-needed|unknown-player|invalid-option|not-allowed|banned|full|rate-limited)$/;

/** What stands for a signed-in player. `JSON.stringify(account)` gives this, to be kept as secret as a password. */
export interface Credentials {
  /** The URL of the coordinator that keeps the account. */
  readonly coordinator: string;
  readonly username: string;
  readonly token: string;
}

/** The token, if a header can carry it. */
export function tokenOf({ token }: { readonly token?: unknown }): string {
  if (typeof token === "string" && /^[!-~]{1,200}$/.test(token)) return token;
  throw new LockstrideError("signed-out", "The account's token is damaged. Sign in again.");
}

/** Asks the coordinator's HTTP API, by POST if there is a body. What comes back is an object, and otherwise unchecked. */
export async function askCoordinator(
  { web }: Platform,
  coordinator: URL,
  path: string,
  token?: string,
  body?: object,
): Promise<Record<string, unknown>> {
  if (!web) throw new LockstrideError("unreachable", "This platform has no way to reach a coordinator.");
  const url = new URL(path, coordinator).href;
  const { status, body: text } = await (body
    ? web.post(
        url,
        "password" in body || "newPassword" in body ? PASSWORD_TIMEOUT_MS : TIMEOUT_MS,
        token,
        JSON.stringify(body),
      )
    : web.get(url, TIMEOUT_MS, token));
  const answer = parseJson(text);
  if (!isRecord(answer)) throw notACoordinator(coordinator, `status ${status} and no JSON`);
  if (status === 200) return answer;
  const [error, message] = [answer.error, answer.message].map((text) => (typeof text === "string" ? text : ""));
  const reason = cleanText(message!).slice(0, MAX_QUOTED_LENGTH);
  if (status < 500 && REFUSALS.test(error!)) throw new LockstrideError(error as ErrorCode, reason);
  if (status === 401) throw new LockstrideError(token ? "signed-out" : "unverified", reason);
  const code = status === 429 ? "rate-limited" : status === 413 ? "invalid-option" : "unreachable";
  throw new LockstrideError(code, `The coordinator at ${coordinator.href} answered ${status}: ${reason}`).with(
    code === "unreachable" ? { case: "coordinator" } : {},
  );
}

/** `server` and `identity` are the fingerprints of the host's and the joiner's keys. */
export async function fetchJoinKey(
  platform: Platform,
  account: Credentials,
  server: string,
  identity: string,
): Promise<JoinKey> {
  const coordinator = parseCoordinatorUrl(account.coordinator);
  const asking = askCoordinator(platform, coordinator, "v1/join-key", tokenOf(account), { server, identity });
  const {
    account: id,
    username,
    time,
    key,
  } = await asking.catch((cause: LockstrideError) => {
    if (cause.code !== "unreachable") throw cause;
    const problem = "The coordinator cannot be reached, so your account cannot be verified.";
    throw new LockstrideError("unreachable", `${problem} ${cause.message}`, { cause }).with({ case: "coordinator" });
  });
  if (
    !isAccountId(id) ||
    !isUsername(username) ||
    !isWholeNumber(time) ||
    typeof key !== "string" ||
    !/^[0-9a-f]{64}$/.test(key)
  ) {
    throw notACoordinator(coordinator, "something other than a join key");
  }
  return { account: id, username, time, key: hexToBytes(key) };
}

export function isUsername(value: unknown): value is string {
  return typeof value === "string" && value !== "" && value.length <= MAX_NAME_LENGTH && value === cleanText(value);
}
