import { createHash, randomBytes, randomUUID } from "node:crypto";
import type { AccountToken } from "../../accounts/account.ts";
import type { Visit } from "./contract.ts";
import type { AccountRow, Sql } from "./schema.ts";

export const MAX_TOKENS = 100;
export const TOKEN_IDLE_LIFE_MS = 365 * 24 * 3_600_000;
/** Use is written down this seldom, so that nearly every request only reads. */
const USE_NOTED_EVERY_MS = 3_600_000;
/** Names the format, and lets a scanner for leaked secrets know one. */
const PREFIX = "lockstride1_";

/** Whoever showed a good token. */
export interface Caller extends AccountRow {
  readonly tokenId: string;
  readonly visit?: Visit;
}

/** Past the cap, the tokens that were used longest ago are revoked. */
export async function issueToken(sql: Sql, accountId: string, now: number): Promise<string> {
  const kept = sql.selectFrom("tokens").select("hash").where("account_id", "=", accountId).orderBy("used_at", "desc");
  await sql
    .deleteFrom("tokens")
    .where("account_id", "=", accountId)
    .where("hash", "not in", kept.limit(MAX_TOKENS - 1))
    .execute();
  const token = PREFIX + randomBytes(32).toString("base64url");
  const row = { hash: hashOf(token), id: randomUUID(), account_id: accountId, created_at: now, used_at: now };
  await sql.insertInto("tokens").values(row).execute();
  return token;
}

export async function callerOf(sql: Sql, token: string, now: number): Promise<Caller | undefined> {
  const hash = hashOf(token);
  const found = await sql
    .selectFrom("tokens")
    .innerJoin("accounts", "accounts.id", "tokens.account_id")
    .selectAll("accounts")
    .select(["tokens.id as tokenId", "used_at"])
    .where("hash", "=", hash)
    .where("used_at", ">", now - TOKEN_IDLE_LIFE_MS)
    .executeTakeFirst();
  if (found && now - Number(found.used_at) >= USE_NOTED_EVERY_MS) {
    await sql.updateTable("tokens").set({ used_at: now }).where("hash", "=", hash).execute();
  }
  return found;
}

export async function tokensOf(sql: Sql, caller: Caller, now: number): Promise<AccountToken[]> {
  const rows = await sql
    .selectFrom("tokens")
    .select(["id", "created_at", "used_at"])
    .where("account_id", "=", caller.id)
    .where("used_at", ">", now - TOKEN_IDLE_LIFE_MS)
    .orderBy("created_at")
    .execute();
  return rows.map(({ id, created_at, used_at }) => ({
    id,
    createdAt: Number(created_at),
    usedAt: Number(used_at),
    current: id === caller.tokenId,
  }));
}

/** `"!="` revokes all but that one. */
export async function revokeTokens(sql: Sql, accountId: string, which: "=" | "!=", id: string): Promise<void> {
  await sql.deleteFrom("tokens").where("account_id", "=", accountId).where("id", which, id).execute();
}

/** A token has 256 random bits, so a fast hash is enough. */
export function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
