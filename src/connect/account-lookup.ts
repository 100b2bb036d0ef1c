import type { Platform } from "../base/platform.ts";
import { isRecord } from "../game/field-spec.ts";
import { isAccountId } from "../wire/account-ids.ts";
import { askCoordinator } from "./account-requests.ts";
import { notACoordinator } from "./coordinator-url.ts";

export interface NameOwner {
  readonly id: string;
  /** How long ago the account was made. */
  readonly ageMs: number;
}

/** The account that has each username now, or `null`. Takes up to `MAX_NAMES_ASKED`. */
export async function ownersOf(
  platform: Platform,
  coordinator: URL,
  usernames: readonly string[],
): Promise<(NameOwner | null)[]> {
  const { accounts } = await askCoordinator(platform, coordinator, "v1/names", undefined, { usernames });
  const isSound = (it: unknown): boolean =>
    it === null || (isRecord(it) && isAccountId(it.id) && Number.isFinite(it.ageMs));
  if (Array.isArray(accounts) && accounts.length === usernames.length && accounts.every(isSound)) return accounts;
  throw notACoordinator(coordinator, "something other than a list of accounts");
}
