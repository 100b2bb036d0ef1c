// Queries on which account each subject of a provider has.

import type { AccountRow, Sql } from "./schema.ts";
import { hashOf } from "./tokens.ts";

export const STEAM = "steam";

export interface IdentityKey {
  readonly provider: string;
  readonly subject: string;
}

export function accountOf(sql: Sql, { provider, subject }: IdentityKey): Promise<AccountRow | undefined> {
  return accountsAt(sql, provider).where("subject", "=", subject).executeTakeFirst();
}

export function accountsOf(sql: Sql, provider: string, subjects: readonly string[]): Promise<AccountRow[]> {
  return accountsAt(sql, provider).where("subject", "in", subjects).execute();
}

export async function subjectOf(sql: Sql, provider: string, accountId: string): Promise<string | undefined> {
  const own = sql.selectFrom("identities").select("subject").where("account_id", "=", accountId);
  return (await own.where("provider", "=", provider).executeTakeFirst())?.subject;
}

/** False if the subject has an account already. */
export async function addIdentity(sql: Sql, key: IdentityKey, accountId: string): Promise<boolean> {
  const { numInsertedOrUpdatedRows } = await sql
    .insertInto("identities")
    .values({ ...key, account_id: accountId })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow();
  return Boolean(numInsertedOrUpdatedRows);
}

/**
 * Before an account is deleted. Its subject will get the same id and name again, so that deleting sheds no ban. A Steam
 * player chooses their own name, and the publisher has Steam's bans, so nothing is kept of those.
 */
export async function keepFormerIdentities(sql: Sql, { id, username }: AccountRow): Promise<void> {
  const own = sql.selectFrom("identities").selectAll().where("account_id", "=", id).where("provider", "!=", STEAM);
  for (const key of await own.execute()) {
    await sql
      .insertInto("former_identities")
      .values({ hash: hashOfKey(key), id, username })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

export function formerAccountOf(sql: Sql, key: IdentityKey): Promise<Pick<AccountRow, "id" | "username"> | undefined> {
  const former = sql.selectFrom("former_identities").select(["id", "username"]);
  return former.where("hash", "=", hashOfKey(key)).executeTakeFirst();
}

function hashOfKey({ provider, subject }: IdentityKey): string {
  return hashOf(JSON.stringify([provider, subject]));
}

function accountsAt(sql: Sql, provider: string) {
  return sql
    .selectFrom("identities")
    .innerJoin("accounts", "accounts.id", "account_id")
    .selectAll("accounts")
    .where("provider", "=", provider);
}
