import { existsSync } from "node:fs";
import { invalidOption, LockstrideError, messageOf } from "../../base/errors.ts";
import { describe } from "../../game/wording.ts";
import { unusable } from "./database.ts";
import { NO_PASSWORD_FITS } from "./passwords.ts";
import { resetPassword } from "./recovery-codes.ts";
import { accountNamed } from "./rows.ts";
import { migrate, type Sql } from "./schema.ts";

type DatabaseLocation = { readonly database: string } | { readonly dataDir: string };

/** Voids an account's password, code and tokens, and resolves to the code with which its owner sets a new password. */
export async function resetAccount(
  place: DatabaseLocation,
  name: string,
): Promise<{ username: string; recoveryCode: string }> {
  const database = await open(place);
  try {
    return await database.transaction().execute(async (sql) => {
      const account = await accountNamed(sql, name.trim());
      if (!account) throw new LockstrideError("unknown-player", `No account is called ${describe(name)}.`);
      const { username, password } = account;
      if (password === null) {
        throw new LockstrideError("not-allowed", `${username} signs in through another service, and has no password.`);
      }
      const recoveryCode = await resetPassword(sql, account, NO_PASSWORD_FITS);
      if (!recoveryCode) throw new Error("the account changed at the same moment; try again");
      return { username, recoveryCode };
    });
  } catch (error) {
    if (error instanceof LockstrideError) throw error;
    throw new LockstrideError("storage", `The reset failed (${messageOf(error)}).`);
  } finally {
    await database.destroy();
  }
}

async function open(place: DatabaseLocation): Promise<Sql> {
  if ("dataDir" in place) {
    const { openSqlite, sqlitePathIn } = await import("./sqlite.ts");
    const path = sqlitePathIn(place.dataDir);
    if (existsSync(path)) return openSqlite(path);
    throw invalidOption(`There is no ${path}. Give the coordinator's --data-dir.`);
  }
  const { connectPostgres, LONG_QUERY_MS } = await import("./postgres.ts");
  const sql = connectPostgres(place.database, LONG_QUERY_MS);
  await migrate(sql).catch(async (error) => {
    await sql.destroy();
    throw unusable(error);
  });
  return sql;
}
