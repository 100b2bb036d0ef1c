import { randomBytes } from "node:crypto";
import { codeFrom, parseCode } from "../../connect/invite-code.ts";
import type { AccountRow, Sql } from "./schema.ts";
import { hashOf } from "./tokens.ts";

/** 100 random bits, so a fast hash is enough. */
const LENGTH = 20;

/** The code for the player, and the hash for the database. */
export function newRecoveryCode(): { code: string; hash: string } {
  const code = codeFrom(randomBytes(LENGTH));
  return { code, hash: hashOf(code) };
}

/** Reads it as a person typed it. Only hashes are compared, so the time tells nothing of the code. */
export function isRecoveryCode(typed: string, account: AccountRow | undefined): account is AccountRow {
  const code = parseCode(typed, LENGTH);
  return code !== undefined && hashOf(code) === account?.recovery_code;
}

/**
 * In a transaction: sets the password, signs the account out everywhere, and resolves to its next code. It does
 * nothing if the code has changed since `account` was read, so that of two uses at once only one counts.
 */
export async function resetPassword(sql: Sql, account: AccountRow, password: string): Promise<string | undefined> {
  const { code, hash } = newRecoveryCode();
  const { numUpdatedRows } = await sql
    .updateTable("accounts")
    .set({ password, recovery_code: hash })
    .where("id", "=", account.id)
    .where("recovery_code", account.recovery_code === null ? "is" : "=", account.recovery_code)
    .executeTakeFirstOrThrow();
  if (!numUpdatedRows) return undefined;
  await sql.deleteFrom("tokens").where("account_id", "=", account.id).execute();
  return code;
}
