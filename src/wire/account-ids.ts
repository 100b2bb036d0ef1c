// An account's id is a random UUID, so no other database repeats it. Files of version 1 name accounts by username, and
// were written when every id was a UUID of version 4. Later ids have version 8, which keeps later accounts from them.

import { t } from "../game/fields.ts";

export const accountId = t.string(36);
/** In one request to the coordinator, whose body holds this many of the longest. */
export const MAX_NAMES_ASKED = 64;

export function isAccountId(value: unknown): value is string {
  return typeof value === "string" && /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(value);
}

/** Whether the account is old enough for a file of version 1 to mean it. */
export function isEarlyAccount(id: string): boolean {
  return isAccountId(id) && id[14] === "4";
}

/** Stands for the id of an account that a file of version 1 names, until its owner comes. */
export function unknownId(username: string): string {
  return `@${username}`;
}
