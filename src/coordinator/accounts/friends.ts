import { HttpError } from "../http.ts";
import type { AccountInfo } from "./contract.ts";
import type { Database } from "./database.ts";
import { accountsOf, STEAM, subjectOf } from "./identities.ts";
import { invalid, notAllowed } from "./refusals.ts";
import { accountInfoFrom, accountNamed, lockAccounts } from "./rows.ts";
import type { FriendshipStatus, Sql } from "./schema.ts";
import type { Steam } from "./steam.ts";

/** With the requests that the player has sent, so that accepting one never takes its sender past the cap. */
export const MAX_FRIENDS = 500;
export const MAX_INCOMING = 200;

export interface Friendship extends AccountInfo {
  readonly status: FriendshipStatus;
  readonly steam: boolean;
}

export class Friends {
  constructor(
    private readonly database: Database,
    private readonly steam: Steam | undefined,
  ) {}

  /** Friends from here and from Steam, and open requests, by name. */
  async of(accountId: string): Promise<Friendship[]> {
    const [rows, onSteam] = await Promise.all([
      this.database.use((sql) =>
        sql
          .selectFrom("friendships")
          .innerJoin("accounts", "accounts.id", "other_id")
          .select(["id", "username", "shows_presence", "rating", "status"])
          .where("account_id", "=", accountId)
          .execute(),
      ),
      this.onSteam(accountId),
    ]);
    const byId = new Map(rows.map((row) => [row.id, { ...accountInfoFrom(row), status: row.status, steam: false }]));
    for (const friend of onSteam) byId.set(friend.id, { ...friend, status: "friend", steam: true });
    return [...byId.values()].sort((a, b) => a.username.localeCompare(b.username, "en"));
  }

  request(accountId: string, username: string): Promise<void> {
    return this.between(accountId, username, async (sql, otherId, standing) => {
      if (standing === "incoming") return befriend(sql, accountId, otherId);
      if (standing) return;
      await checkRoom(sql, accountId);
      if ((await countOf(sql, otherId, ["incoming"])) >= MAX_INCOMING) {
        throw new HttpError(409, "full", "That player has too many unanswered friend requests. Let them ask you.");
      }
      const pair = [
        { account_id: accountId, other_id: otherId, status: "outgoing" as const },
        { account_id: otherId, other_id: accountId, status: "incoming" as const },
      ];
      await sql.insertInto("friendships").values(pair).execute();
    });
  }

  accept(accountId: string, username: string): Promise<void> {
    return this.between(accountId, username, async (sql, otherId, standing) => {
      if (standing === "incoming") await befriend(sql, accountId, otherId);
      else if (standing !== "friend") throw notAllowed("That player has not asked to be your friend.");
    });
  }

  remove(accountId: string, username: string): Promise<void> {
    return this.between(accountId, username, async (sql, otherId) => {
      const pair = [accountId, otherId];
      await sql.deleteFrom("friendships").where("account_id", "in", pair).where("other_id", "in", pair).execute();
    });
  }

  /** Runs `change` with both accounts locked, so that caps hold and crossing requests meet. */
  private between(
    accountId: string,
    username: string,
    change: (sql: Sql, otherId: string, standing: FriendshipStatus | undefined) => Promise<void>,
  ): Promise<void> {
    return this.database.change(async (sql) => {
      const other = await accountNamed(sql, username);
      if (other?.id === accountId) throw invalid("That is your own username. Give another player's.");
      if (!other || !(await lockAccounts(sql, accountId, other.id))) {
        throw new HttpError(404, "unknown-player", "No player has that username. Check its spelling.");
      }
      const row = await sql
        .selectFrom("friendships")
        .select("status")
        .where("account_id", "=", accountId)
        .where("other_id", "=", other.id)
        .executeTakeFirst();
      await change(sql, other.id, row?.status);
    });
  }

  private async onSteam(accountId: string): Promise<AccountInfo[]> {
    if (!this.steam) return [];
    const own = await this.database.use((sql) => subjectOf(sql, STEAM, accountId));
    const steamIds = own ? await this.steam.friendsOf(own) : [];
    if (steamIds.length === 0) return [];
    const rows = await this.database.use((sql) => accountsOf(sql, STEAM, steamIds));
    return rows.map(accountInfoFrom);
  }
}

async function befriend(sql: Sql, accountId: string, otherId: string): Promise<void> {
  await checkRoom(sql, accountId);
  const pair = [accountId, otherId];
  await sql
    .updateTable("friendships")
    .set({ status: "friend" })
    .where("account_id", "in", pair)
    .where("other_id", "in", pair)
    .execute();
}

async function checkRoom(sql: Sql, accountId: string): Promise<void> {
  if ((await countOf(sql, accountId, ["friend", "outgoing"])) < MAX_FRIENDS) return;
  throw new HttpError(409, "full", `You have ${MAX_FRIENDS} friends and sent requests. Remove one first.`);
}

async function countOf(sql: Sql, accountId: string, standings: FriendshipStatus[]): Promise<number> {
  const { count } = await sql
    .selectFrom("friendships")
    .select(({ fn }) => fn.countAll().as("count"))
    .where("account_id", "=", accountId)
    .where("status", "in", standings)
    .executeTakeFirstOrThrow();
  return Number(count);
}
