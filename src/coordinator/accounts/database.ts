import { LockstrideError } from "../../base/errors.ts";
import { connectionFailure } from "../../platform/node/failures.ts";
import { HttpError } from "../http.ts";
import type { AccountsParts } from "./contract.ts";
import { allowChanges } from "./moved.ts";
import { migrate, type Sql } from "./schema.ts";

const QUERY_TIMEOUT_MS = 2000;
const MAX_LOGGED_CAUSES = 10;

/** SQLite or PostgreSQL. Whatever goes wrong with either reaches the caller as a 503. */
export class Database {
  /** What the log has heard of the present outage. */
  private readonly causes = new Set<string>();

  private constructor(
    private readonly sql: Sql,
    private readonly log: AccountsParts["log"],
    /** Resolves once the tables exist. */
    private readonly prepare?: () => Promise<void>,
  ) {}

  /** A PostgreSQL that is away does not stop the start. One that refuses this user does. */
  static async open({ database: url, dataDir, log }: AccountsParts): Promise<Database> {
    if (url === undefined) {
      const { openSqlite, sqlitePathIn } = await import("./sqlite.ts");
      const file = await openSqlite(dataDir === undefined ? undefined : sqlitePathIn(dataDir));
      await allowChanges(file);
      return new Database(file, log);
    }
    const { connectPostgres, isLastingFault, LONG_QUERY_MS } = await import("./postgres.ts");
    const prepare = retryUntilReachable(async () => {
      const patient = connectPostgres(url, LONG_QUERY_MS);
      await migrate(patient).finally(() => patient.destroy());
    });
    const database = new Database(connectPostgres(url, QUERY_TIMEOUT_MS), log, prepare);
    await prepare().catch((error) => {
      if (isLastingFault(error)) throw unusable(error);
      database.noteFailure(error);
    });
    return database;
  }

  async use<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    try {
      await this.prepare?.();
      const result = await work(this.sql);
      if (this.causes.size > 0) this.log("info", "The accounts database is back.");
      this.causes.clear();
      return result;
    } catch (error) {
      if (error instanceof HttpError) throw error;
      this.noteFailure(error);
      const message = "The accounts database is unavailable. Try again in a moment.";
      throw new HttpError(503, "unavailable", message, { "retry-after": "2" });
    }
  }

  /** A transaction: throwing undoes it. */
  change<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return this.use((sql) => sql.transaction().execute(work));
  }

  close(): Promise<void> {
    return this.sql.destroy();
  }

  /** Once for each cause. The driver's error is not passed on, since its other fields can quote a row. */
  private noteFailure(error: unknown): void {
    const cause = connectionFailure(error);
    if (this.causes.has(cause) || this.causes.size >= MAX_LOGGED_CAUSES) return;
    this.causes.add(cause);
    this.log("error", "The accounts database is unavailable.", { cause });
  }
}

export function unusable(error: unknown): LockstrideError {
  if (error instanceof LockstrideError) return error;
  const fix = "Check the URL, that the server is running, and that the database exists and is this user's alone.";
  return new LockstrideError("storage", `Cannot use the PostgreSQL database (${connectionFailure(error)}). ${fix}`);
}

/** Callers share one attempt, and none waits long for it. After a failure the next caller starts another. */
function retryUntilReachable(work: () => Promise<void>): () => Promise<void> {
  let attempt: Promise<void> | undefined;
  let isDone = false;
  return async () => {
    if (isDone) return;
    attempt ??= work().finally(() => (attempt = undefined));
    await new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("the tables are not ready yet")), 2 * QUERY_TIMEOUT_MS);
      attempt!.then(resolve, reject).finally(() => clearTimeout(timer));
    });
    isDone = true;
  };
}
