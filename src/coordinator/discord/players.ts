// Queries on who has entered which Activity, and under what name.

import { nameKey } from "../../base/text.ts";
import { nameTaken } from "../accounts/refusals.ts";
import type { Sql, Tables } from "../accounts/schema.ts";
import { skeletonsOf, usernamesFor } from "../accounts/usernames.ts";
import { PASS_LIFE_MS } from "./pass.ts";
import type { DiscordUser } from "./users.ts";

type Entry = Pick<Tables["activity_players"], "account_id" | "activity" | "instance">;

export function playerIn(sql: Sql, activity: string, account: string) {
  const players = sql.selectFrom("activity_players").selectAll().where("activity", "=", activity);
  return players.where("account_id", "=", account).executeTakeFirst();
}

/**
 * Resolves to the player's name there: the display name, unless it looks like an earlier player's. It stays for as long
 * as the Activity does, since a ban or a mute goes by it.
 */
export async function addPlayer(sql: Sql, entry: Entry, user: DiscordUser, now: number): Promise<string> {
  const { activity, account_id } = entry;
  await sql
    .deleteFrom("activity_players")
    .where("entered_at", "<", now - PASS_LIFE_MS)
    .execute();
  const others = await sql.selectFrom("activity_players").select("name").where("activity", "=", activity).execute();
  const taken = new Set(others.flatMap(({ name }) => skeletonsOf(name)));
  const [first, ...numbered] = usernamesFor(user.displayName);
  const names = [first!, usernamesFor(user.wishedName)[0]!, ...numbered];
  for (const name of names.filter((it) => !skeletonsOf(it).some((skeleton) => taken.has(skeleton)))) {
    // The unique keys decide between two that come at once, and keep the name of one who has been here.
    await sql
      .insertInto("activity_players")
      .values({ ...entry, user_id: user.id, name, name_key: nameKey(name), entered_at: now })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    const own = await sql
      .updateTable("activity_players")
      .set({ entered_at: now })
      .where("activity", "=", activity)
      .where("account_id", "=", account_id)
      .returning("name")
      .executeTakeFirst();
    if (own) return own.name;
  }
  throw nameTaken();
}
