// Queries on the accounts themselves.

import { randomUUID } from "node:crypto";
import { cleanText, nameKey } from "../../base/text.ts";
import type { AccountInfo } from "./contract.ts";
import { nameTaken } from "./refusals.ts";
import type { AccountRow, Sql } from "./schema.ts";
import { skeletonsOf } from "./usernames.ts";

export interface NewAccount extends Omit<AccountRow, "id" | "name_key" | "shows_presence"> {
  /** Of a deleted account that comes back, whose name is still reserved. */
  readonly id?: string;
}

type Found = (AccountRow & { created_at: number | string }) | undefined;

export async function accountNamed(sql: Sql, username: string): Promise<AccountRow | undefined> {
  return (await accountsNamed(sql, [username]))[0];
}

/** In the order of the names. */
export async function accountsNamed(sql: Sql, usernames: readonly string[]): Promise<Found[]> {
  const keys = usernames.map(nameKey);
  // No name holds a control character, and PostgreSQL fails on some.
  const possible = keys.filter((key) => key === cleanText(key));
  const query = sql.selectFrom("accounts").selectAll().where("name_key", "in", possible);
  const rows = possible.length > 0 ? await query.execute() : [];
  return keys.map((key) => rows.find((row) => row.name_key === key));
}

export async function isNameTaken(sql: Sql, username: string): Promise<boolean> {
  const alike = sql.selectFrom("taken_names").selectAll().where("skeleton", "in", skeletonsOf(username));
  return (await alike.executeTakeFirst()) !== undefined;
}

/** A random UUID of version 8, for the reason that wire/account-ids.ts gives. */
function newAccountId(): string {
  return randomUUID().replace(/(?<=^.{14})4/, "8");
}

/** In a transaction. The unique keys decide between two that come at once. */
export async function addAccount(sql: Sql, account: NewAccount, now: number): Promise<AccountRow> {
  if (account.id === undefined) await reserveName(sql, account.username);
  const { id = newAccountId(), username } = account;
  const row = { ...account, id, name_key: nameKey(username), shows_presence: 1 as const };
  const added = await sql
    .insertInto("accounts")
    .values({ ...row, created_at: now })
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow();
  if (!added.numInsertedOrUpdatedRows) throw nameTaken();
  return row;
}

async function reserveName(sql: Sql, username: string): Promise<void> {
  const skeletons = skeletonsOf(username).map((skeleton) => ({ skeleton }));
  const reserved = await sql
    .insertInto("taken_names")
    .values(skeletons)
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirstOrThrow();
  if (Number(reserved.numInsertedOrUpdatedRows) < skeletons.length) throw nameTaken();
}

/**
 * Changes an account unless it is gone or its password is no longer the one that was checked. Its row stays locked
 * until the transaction ends.
 */
export async function updateAccount(sql: Sql, account: AccountRow, changes: Partial<AccountRow>): Promise<boolean> {
  const { numUpdatedRows } = await sql
    .updateTable("accounts")
    .set(changes)
    .where("id", "=", account.id)
    .where("password", account.password === null ? "is" : "=", account.password)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** Until the transaction ends, and in one order, against deadlocks. An update is the lock that both databases have. */
export async function lockAccounts(sql: Sql, ...ids: string[]): Promise<boolean> {
  for (const id of ids.sort()) {
    const update = sql.updateTable("accounts").set((row) => ({ username: row.ref("username") }));
    if (!(await update.where("id", "=", id).executeTakeFirstOrThrow()).numUpdatedRows) return false;
  }
  return true;
}

export function accountInfoFrom(row: Pick<AccountRow, "id" | "username" | "shows_presence" | "rating">): AccountInfo {
  return {
    id: row.id,
    username: row.username,
    showsPresence: row.shows_presence === 1,
    rating: row.rating ?? undefined,
  };
}
