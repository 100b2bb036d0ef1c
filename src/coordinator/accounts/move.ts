// Copies accounts from SQLite to PostgreSQL.

import { existsSync } from "node:fs";
import { sql } from "kysely";
import { invalidOption, LockstrideError, messageOf } from "../../base/errors.ts";
import { unusable } from "./database.ts";
import { refuseChanges } from "./moved.ts";
import { connectPostgres, LONG_QUERY_MS } from "./postgres.ts";
import { migrate, type Sql, TABLE_NAMES, type Tables } from "./schema.ts";
import { openSqlite, sqlitePathIn } from "./sqlite.ts";

/** PostgreSQL takes 65,535 values in a statement. */
const ROWS_AT_ONCE = 2000;

/** Copies every table in one transaction on either side. Resolves to the number of rows in each. */
export async function moveAccounts(dataDir: string, url: string): Promise<Map<string, number>> {
  const path = sqlitePathIn(dataDir);
  if (!existsSync(path)) {
    throw invalidOption(`There is no ${path}. Give the coordinator's --data-dir.`);
  }
  const target = connectPostgres(url, LONG_QUERY_MS);
  const source = await openSqlite(path);
  try {
    await migrate(target).catch((error) => Promise.reject(unusable(error)));
    return await source.transaction().execute(async (from) => {
      await refuseChanges(from);
      return target.transaction().execute((to) => copyAll(from, to));
    });
  } catch (error) {
    if (error instanceof LockstrideError) throw error;
    throw new LockstrideError("storage", `The move failed (${messageOf(error)}). ${path} still holds every account.`);
  } finally {
    await Promise.all([source.destroy(), target.destroy()]);
  }
}

async function copyAll(from: Sql, to: Sql): Promise<Map<string, number>> {
  // A coordinator that already runs on the target must not add an account meanwhile.
  await sql`lock table ${sql.join(TABLE_NAMES.map(sql.table))} in exclusive mode`.execute(to);
  for (const table of TABLE_NAMES) {
    if (!(await to.selectFrom(table).selectAll().limit(1).executeTakeFirst())) continue;
    const problem = "The PostgreSQL database has accounts already, so nothing was copied.";
    throw new LockstrideError("not-allowed", `${problem} Give an empty one.`);
  }
  const counts = new Map<string, number>();
  for (const table of TABLE_NAMES) counts.set(table, await copy(from, to, table));
  return counts;
}

async function copy(from: Sql, to: Sql, table: keyof Tables): Promise<number> {
  let count = 0;
  for (let last = 0; ; ) {
    const { rows } = await sql<{ position: number }>`
      select rowid as position, * from ${sql.table(table)} where rowid > ${last} order by rowid limit ${ROWS_AT_ONCE}
    `.execute(from);
    if (rows.length === 0) return count;
    const values = rows.map(({ position: _, ...row }) => row);
    await to
      .insertInto(table)
      .values(values as never)
      .execute();
    count += rows.length;
    last = rows.at(-1)!.position;
  }
}
