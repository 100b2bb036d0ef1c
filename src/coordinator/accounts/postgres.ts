import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient } from "kysely";
import pg from "pg";
import { invalidOption, LockstrideError, messageOf } from "../../base/errors.ts";
import { urlsByTlsMode } from "./postgres-tls.ts";
import type { Sql } from "./schema.ts";

const MAX_CONNECTIONS = 10;
const CONNECT_TIMEOUT_MS = 2000;
/** For migrations and moves. */
export const LONG_QUERY_MS = 10 * 60_000;
/** By SQLSTATE: a wrong user or password, no such database, no right to it, or tables of another program. */
const LASTING_FAULTS = /^(28|3D|3F|42)/;
/** What pg_hba.conf gives for a connection that it has no line for. */
const NOT_AUTHORISED = "28000";
const NO_TLS = /does not support SSL/;

/** Connects when first used, and again whenever a connection is lost. */
export function connectPostgres(url: string, queryTimeoutMs: number): Sql {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw invalidOption("database must be a URL such as postgres://user:password@host/name.");
  }
  const pools = urlsByTlsMode(url).map((each) => poolFor(each, queryTimeoutMs));
  const careful: PostgresPool = {
    connect: async () => discardedOnFailure(await connectToEither(pools)),
    end: async () => void (await Promise.all(pools.map((pool) => pool.end()))),
  };
  return new Kysely({ dialect: new PostgresDialect({ pool: careful }) });
}

function poolFor(url: string, queryTimeoutMs: number): pg.Pool {
  const pool = new pg.Pool({
    connectionString: url,
    max: MAX_CONNECTIONS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: queryTimeoutMs,
    // The server frees the locks of a coordinator that vanished in the middle of a transaction.
    idle_in_transaction_session_timeout: 2 * queryTimeoutMs,
    // Nor does it go on with a query that this side has given up.
    statement_timeout: 2 * queryTimeoutMs,
    keepAlive: true,
    fallback_application_name: "lockstride",
  });
  // A lost connection also fails its query, which is where it is reported.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

/** Tries the second pool if the server refuses the first one's way, with or without TLS. One that works goes first. */
async function connectToEither(pools: pg.Pool[]): Promise<pg.PoolClient> {
  const [first, second] = pools as [pg.Pool, pg.Pool?];
  try {
    return await first.connect();
  } catch (error) {
    if (!second || (Object(error).code !== NOT_AUTHORISED && !NO_TLS.test(messageOf(error)))) throw error;
    const client = await second.connect().catch((later) => {
      throw NO_TLS.test(messageOf(later)) ? error : later;
    });
    pools.splice(0, 2, second, first);
    return client;
  }
}

/** Waiting will not mend it. */
export function isLastingFault(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return LASTING_FAULTS.test(error.code ?? "");
  // The driver gives a missing password, and TLS that cannot be agreed on, no code.
  return (
    error instanceof LockstrideError || error instanceof TypeError || /SASL|SSL|certificate/.test(messageOf(error))
  );
}

/** After a timeout nobody knows what the connection is in the middle of, so it must not serve another request. */
function discardedOnFailure(client: pg.PoolClient): PostgresPoolClient {
  let failure: Error | undefined;
  async function query(text: string, parameters: unknown[]): Promise<pg.QueryResult> {
    if (failure) throw failure;
    return client.query(text, parameters).catch((error: Error) => {
      if (!(error instanceof pg.DatabaseError)) failure = error;
      throw error;
    });
  }
  return { query, release: (discard?: boolean) => client.release(failure ?? discard) } as unknown as PostgresPoolClient;
}
