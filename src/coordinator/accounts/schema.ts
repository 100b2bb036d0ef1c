// The same tables on SQLite and PostgreSQL. Times are milliseconds since 1970.

import { type ColumnType, type Kysely, type Migration, Migrator, sql as statement } from "kysely";
import { LockstrideError } from "../../base/errors.ts";

/** PostgreSQL's driver reads a 64-bit integer as text. */
type Time = ColumnType<number | string, number, number>;

export type FriendshipStatus = "friend" | "incoming" | "outgoing";

export interface AccountRow {
  id: string;
  username: string;
  name_key: string;
  /** A hash with its salt and cost. An account made through a provider has none. */
  password: string | null;
  /** A hash. There is none without a password, or until the owner of an account from before 0002 asks for one. */
  recovery_code: string | null;
  /** What a provider said at the last sign-in. */
  rating: number | null;
  shows_presence: 0 | 1;
  /** A keyed hash of the network that last signed in. */
  last_network: string;
}

export interface Tables {
  accounts: AccountRow & { created_at: Time };
  /** Which account each subject of a provider has. */
  identities: { provider: string; subject: string; account_id: string };
  /** The deleted accounts of subjects, by a hash of provider and subject. */
  former_identities: { hash: string; id: string; username: string };
  /** Who has entered a Discord Activity in the last week, and under what name. A row outlives its account, so that deleting sheds no ban. */
  activity_players: {
    activity: string;
    account_id: string;
    /** Discord's ids. */
    instance: string;
    user_id: string;
    name: string;
    name_key: string;
    entered_at: Time;
  };
  /** What every username looks like. These rows outlive their account. */
  taken_names: { skeleton: string };
  tokens: { hash: string; id: string; account_id: string; created_at: Time; used_at: Time };
  /** Two rows for each pair, one from either side. */
  friendships: { account_id: string; other_id: string; status: FriendshipStatus };
}

export type Sql = Kysely<Tables>;

/** Each after the ones that it refers to. */
export const TABLE_NAMES = [
  "accounts",
  "taken_names",
  "tokens",
  "friendships",
  "identities",
  "former_identities",
  "activity_players",
] as const satisfies (keyof Tables)[];

/** Add to these, and never change one that was released. */
const MIGRATIONS: Record<string, Migration> = {
  "0001-accounts": {
    async up({ schema }) {
      await schema
        .createTable("accounts")
        .addColumn("id", "text", (column) => column.notNull().primaryKey())
        .addColumn("username", "text", (column) => column.notNull())
        .addColumn("name_key", "text", (column) => column.notNull().unique())
        .addColumn("password", "text")
        .addColumn("steam_id", "text", (column) => column.unique())
        .addColumn("shows_presence", "integer", (column) => column.notNull())
        .addColumn("last_network", "text", (column) => column.notNull())
        .addColumn("created_at", "bigint", (column) => column.notNull())
        .execute();
      await schema
        .createTable("taken_names")
        .addColumn("skeleton", "text", (column) => column.notNull().primaryKey())
        .execute();
      await schema
        .createTable("tokens")
        .addColumn("hash", "text", (column) => column.notNull().primaryKey())
        .addColumn("id", "text", (column) => column.notNull())
        .addColumn("account_id", "text", (column) => column.notNull().references("accounts.id").onDelete("cascade"))
        .addColumn("created_at", "bigint", (column) => column.notNull())
        .addColumn("used_at", "bigint", (column) => column.notNull())
        .execute();
      await schema.createIndex("tokens_by_account").on("tokens").column("account_id").execute();
      await schema
        .createTable("friendships")
        .addColumn("account_id", "text", (column) => column.notNull().references("accounts.id").onDelete("cascade"))
        .addColumn("other_id", "text", (column) => column.notNull().references("accounts.id").onDelete("cascade"))
        .addColumn("status", "text", (column) => column.notNull())
        .addPrimaryKeyConstraint("friendships_pair", ["account_id", "other_id"])
        .execute();
      await schema.createIndex("friendships_by_other").on("friendships").column("other_id").execute();
    },
  },
  "0002-recovery-codes": {
    up: ({ schema }) => schema.alterTable("accounts").addColumn("recovery_code", "text").execute(),
  },
  "0003-identities": {
    async up(database) {
      const { schema } = database;
      await schema.alterTable("accounts").addColumn("rating", "double precision").execute();
      await schema
        .createTable("identities")
        .addColumn("provider", "text", (column) => column.notNull())
        .addColumn("subject", "text", (column) => column.notNull())
        .addColumn("account_id", "text", (column) => column.notNull().references("accounts.id").onDelete("cascade"))
        .addPrimaryKeyConstraint("identities_key", ["provider", "subject"])
        .execute();
      await schema.createIndex("identities_by_account").on("identities").column("account_id").execute();
      await schema
        .createTable("former_identities")
        .addColumn("hash", "text", (column) => column.notNull().primaryKey())
        .addColumn("id", "text", (column) => column.notNull())
        .addColumn("username", "text", (column) => column.notNull())
        .execute();
      // Nothing reads `steam_id` after this. It stays, because SQLite cannot drop a unique column.
      await statement`
        insert into identities (provider, subject, account_id)
        select 'steam', steam_id, id from accounts where steam_id is not null
      `.execute(database);
    },
  },
  "0004-activity-players": {
    async up({ schema }) {
      await schema
        .createTable("activity_players")
        .addColumn("activity", "text", (column) => column.notNull())
        .addColumn("account_id", "text", (column) => column.notNull())
        .addColumn("instance", "text", (column) => column.notNull())
        .addColumn("user_id", "text", (column) => column.notNull())
        .addColumn("name", "text", (column) => column.notNull())
        .addColumn("name_key", "text", (column) => column.notNull())
        .addColumn("entered_at", "bigint", (column) => column.notNull())
        .addPrimaryKeyConstraint("activity_players_key", ["activity", "account_id"])
        .addUniqueConstraint("activity_players_name", ["activity", "name_key"])
        .execute();
      await schema.createIndex("activity_players_by_age").on("activity_players").column("entered_at").execute();
    },
  },
};

const HISTORY_TABLE = "lockstride_migrations";

/** Brings the tables up to date, all or nothing. Any number of processes may do so at once. */
export async function migrate(sql: Sql): Promise<void> {
  const { error } = await new Migrator({
    db: sql,
    provider: { getMigrations: async () => MIGRATIONS },
    migrationTableName: HISTORY_TABLE,
    migrationLockTableName: `${HISTORY_TABLE}_lock`,
  }).migrateToLatest();
  if (!error) return;
  const history = sql.withTables<{ [HISTORY_TABLE]: { name: string } }>().selectFrom(HISTORY_TABLE).select("name");
  const applied = await history.execute().catch(() => []);
  if (applied.every(({ name }) => Object.hasOwn(MIGRATIONS, name))) throw error;
  throw new LockstrideError(
    "incompatible",
    "The accounts database is from a newer version of Lockstride. Run that version, or restore a backup from this one.",
  );
}
