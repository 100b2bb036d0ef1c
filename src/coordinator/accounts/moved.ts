// A coordinator that still runs on a SQLite file after its accounts were moved would confirm changes that stay behind.

import { sql } from "kysely";
import type { Sql } from "./schema.ts";

/** Noting a token's use is left out, so that signed-in players play on. */
const CHANGES = [
  ...["insert", "update", "delete"].flatMap((verb) => [`${verb} on accounts`, `${verb} on friendships`]),
  "insert on tokens",
  "delete on tokens",
];
const REFUSAL = "the accounts were moved to PostgreSQL; start the coordinator again with --database";

const triggerFor = (change: string): string => `moved_${change.replaceAll(" ", "_")}`;

export async function refuseChanges(file: Sql): Promise<void> {
  for (const change of CHANGES) {
    const body = `begin select raise(abort, '${REFUSAL}'); end`;
    await sql.raw(`create trigger if not exists ${triggerFor(change)} before ${change} ${body}`).execute(file);
  }
}

/** For a coordinator that is started on the file after all. */
export async function allowChanges(file: Sql): Promise<void> {
  for (const change of CHANGES) await sql.raw(`drop trigger if exists ${triggerFor(change)}`).execute(file);
}
