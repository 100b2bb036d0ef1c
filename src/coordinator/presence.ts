import type { Held, Store } from "./store.ts";

export interface PresenceMatch {
  readonly accountId: string;
  readonly code: string;
  readonly tenure: Held;
  /** Friends may learn that there is a match, and nothing about it. */
  readonly isPrivate: boolean;
}

/**
 * Where accounts play. It takes the word of both sides: the account's own connection names
 * the code, and the code's host lists that connection's key among its seats.
 */
export async function confirmedPresenceOf(store: Store, accountIds: readonly string[]): Promise<PresenceMatch[]> {
  if (accountIds.length === 0) return [];
  const claims = await store.presenceOf(accountIds);
  const codes = [...new Set(claims.map(({ code }) => code))];
  const records = new Map(await Promise.all(codes.map(async (code) => [code, await store.read(code)] as const)));
  return claims.flatMap(({ accountId, code, fingerprint }) => {
    const record = records.get(code);
    if (record?.tenure.state !== "held" || !record.seats.includes(fingerprint)) return [];
    const { tenure } = record;
    return [{ accountId, code, tenure, isPrivate: !tenure.listing.isPublic && !tenure.listing.isShownToFriends }];
  });
}
