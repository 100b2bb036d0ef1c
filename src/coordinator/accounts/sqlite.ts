import { mkdir, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Kysely, SqliteAdapter, type SqliteDatabase, SqliteDialect } from "kysely";
import type Libsql from "libsql";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { systemCode } from "../../platform/node/failures.ts";
import { loadNativePackage } from "../../platform/node/native-package.ts";
import { migrate, type Sql } from "./schema.ts";

/** How long to wait for another process that writes to the same file. */
const BUSY_TIMEOUT_MS = 2000;
const OPEN_ATTEMPTS = 5;

export function sqlitePathIn(dataDir: string): string {
  return resolve(dataDir, "accounts.sqlite");
}

/** Creates and migrates the file as needed. Without a path the database is in memory. */
export async function openSqlite(path: string | undefined): Promise<Sql> {
  for (let attempt = 1; ; attempt++) {
    let sql: Sql | undefined;
    try {
      if (path) {
        await mkdir(dirname(path), { recursive: true });
        await createPrivately(path);
      }
      sql = new Kysely({ dialect: new Dialect({ database: connect(path ?? ":memory:") }) });
      await migrate(sql);
      return sql;
    } catch (cause) {
      await sql?.destroy();
      if (cause instanceof LockstrideError) throw cause;
      // SQLite does not wait when two processes switch a new file to its write-ahead log at once.
      if (systemCode(cause) !== "SQLITE_BUSY" || attempt === OPEN_ATTEMPTS) {
        const fix = "Check that this user may write to it and its folder. If it is damaged, restore a backup.";
        throw new LockstrideError("storage", `Cannot open ${path} (${messageOf(cause)}). ${fix}`, { cause });
      }
      await sleep(100 * Math.random());
    }
  }
}

/** Never opens a file that exists: closing it would drop every lock that this process's SQLite holds on it. */
async function createPrivately(path: string): Promise<void> {
  await writeFile(path, "", { flag: "wx", mode: 0o600 }).catch((error) => {
    if (systemCode(error) !== "EEXIST") throw error;
  });
}

function connect(path: string): SqliteDatabase {
  const Database = loadNativePackage("libsql") as typeof Libsql | undefined;
  if (!Database) {
    const fix = "No bundle can hold its native code: run npm install libsql in the folder of the bundled program.";
    throw new LockstrideError("storage", `Accounts in SQLite need the package libsql, which was not found. ${fix}`);
  }
  const database = new Database(path, { timeout: BUSY_TIMEOUT_MS });
  try {
    // A commit is on the disk before it is acknowledged.
    database.exec("pragma journal_mode = wal; pragma synchronous = full; pragma foreign_keys = on");
  } catch (error) {
    database.close();
    throw error;
  }
  const connection = {
    // A transaction that began by reading could not wait for another process's write lock.
    prepare: (text: string) => database.prepare(text === "begin" ? "begin immediate" : text),
    get inTransaction() {
      return database.inTransaction;
    },
    close() {
      try {
        // The driver closes the file only once its statements are collected. This leaves it whole, for a backup.
        database.exec("pragma wal_checkpoint(truncate)");
      } finally {
        database.close();
      }
    },
  };
  return connection as SqliteDatabase;
}

/** SQLite can undo a change of schema, so a crash need not leave half a migration. Kysely has to be told. */
class Dialect extends SqliteDialect {
  override createAdapter(): SqliteAdapter {
    return Object.defineProperty(new SqliteAdapter(), "supportsTransactionalDdl", { value: true });
  }
}
