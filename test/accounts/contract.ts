// What must hold on every database. contract.test.ts runs it on SQLite, and postgres.service.ts on PostgreSQL.

import { defineGame, signIn } from "lockstride";
import { expect, test } from "vitest";
import { ownersOf } from "../../src/connect/account-lookup.ts";
import { fetchJoinKey } from "../../src/connect/account-requests.ts";
import type { AccountsParts } from "../../src/coordinator/accounts/contract.ts";
import { MAX_FRIENDS, MAX_INCOMING } from "../../src/coordinator/accounts/friends.ts";
import { addAccount } from "../../src/coordinator/accounts/rows.ts";
import { type Sql, TABLE_NAMES } from "../../src/coordinator/accounts/schema.ts";
import { issueToken, MAX_TOKENS, TOKEN_IDLE_LIFE_MS } from "../../src/coordinator/accounts/tokens.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { RulesFingerprint } from "../../src/lockstep/shared/rules-fingerprint.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { isAccountId, isEarlyAccount } from "../../src/wire/account-ids.ts";
import { joinKeyOf, verificationKeyOf } from "../../src/wire/verification.ts";
import { identitiesContract } from "./identities-contract.ts";
import { recoveryContract } from "./recovery-contract.ts";
import { accountsService, LISTED, outcome, PASSWORD, SECRET } from "./rig.ts";
import { steamStandIn } from "./steam-stand-in.ts";

/** A new, empty database: how the service finds it, and a connection of the test's own. */
export type NewStore = () => Promise<{ parts: Partial<AccountsParts>; connect(): Promise<Sql> }>;

const standings = async (account) => (await account.friends()).map((it) => `${it.username} ${it.status}`);

export function accountsContract(newStore: NewStore): void {
  async function start(extra: Partial<AccountsParts> = {}) {
    const store = await newStore();
    return { ...(await accountsService({ ...store.parts, ...extra })), store };
  }

  recoveryContract(newStore);
  identitiesContract(newStore);

  test("signs up, and signs in by password or kept token, also after a restart", async () => {
    const first = await start();
    const made = await first.signUp(" Zoe\u0308 ", "pa\u0308ssword");
    expect(JSON.parse(JSON.stringify(made))).toEqual({
      coordinator: first.coordinator,
      username: "Zoë",
      token: made.token,
    });
    expect((await signIn(made)).username).toBe("Zoë");
    await first.close();

    const { coordinator, accounts, ...second } = await accountsService(first.store.parts);
    expect((await second.signIn("ZOË", "pässword")).username).toBe("Zoë");
    expect((await signIn({ coordinator, token: made.token })).username).toBe("Zoë");
    expect(await accounts.accountOfToken(made.token)).toEqual({
      id: expect.any(String),
      username: "Zoë",
      showsPresence: true,
    });
    expect(await accounts.accountOfToken(`${made.token}x`)).toBeUndefined();
    expect(await accounts.isReady()).toBe(true);
    for (const name of ["Zoë", "Nobody", "Zoë\0", "' or 1=1 --", "\ud800", ""]) {
      expect(await outcome(second.signIn(name)), name).toBe("wrong-password");
    }
  });

  test("of look-alike names that come at once, to two processes, one is given", async () => {
    const one = await start();
    const two = one.store.parts.database ? await accountsService(one.store.parts) : one;
    const names = ["Bill", "BILL", "BiII", "Bi11", "Вill", "bill"];
    const outcomes = await Promise.all(names.map((name, index) => outcome((index % 2 ? one : two).signUp(name))));
    expect(outcomes.sort()).toEqual([...Array(5).fill("name-taken"), "ok"]);
  });

  test("keeps neither passwords, tokens nor addresses, and logs none", async () => {
    const rig = await start();
    const [ada] = [await rig.signUp("Ada"), await rig.signUp("Bo")];
    const sql = await rig.store.connect();
    const rows = await Promise.all(TABLE_NAMES.map((table) => sql.selectFrom(table).selectAll().execute()));
    for (const secret of [PASSWORD, ada.token.slice(-20), rig.client.host]) {
      expect(JSON.stringify([rows, rig.logs])).not.toContain(secret);
    }
    const hashes = rows[0].map((row) => row.password);
    expect(hashes).toEqual(Array(2).fill(expect.stringMatching(/^\$scrypt\$ln=4,r=1,p=1\$/)));
    expect(hashes[0]).not.toBe(hashes[1]);
  });

  test("a token is revoked by its own account alone", async () => {
    const rig = await start();
    const [desk, bo] = [await rig.signUp("Ada"), await rig.signUp("Bo")];
    const createdAt = ++rig.clock.now;
    const laptop = await rig.signIn("Ada");
    const [own, other] = await desk.tokens();
    expect([own.current, other]).toEqual([true, { id: other.id, createdAt, usedAt: createdAt, current: false }]);
    await bo.revokeToken(other.id);
    expect(await outcome(signIn(laptop))).toBe("ok");
    await desk.revokeToken(other.id);
    expect(await outcome(laptop.friends())).toBe("signed-out");
    await desk.signOut();
    await desk.signOut();
    expect(await outcome(signIn(desk))).toBe("signed-out");
  });

  test("a token lasts while it is used, and past the cap the one used longest ago goes", async () => {
    const rig = await start();
    const [used, idle] = [await rig.signUp("Ada"), await rig.signIn("Ada")];
    rig.clock.now += TOKEN_IDLE_LIFE_MS - 1;
    const { id } = (await rig.accounts.accountOfToken(used.token))!;
    rig.clock.now += 1;
    expect([await outcome(signIn(used)), await outcome(signIn(idle))]).toEqual(["ok", "signed-out"]);

    await (await rig.store.connect()).transaction().execute(async (sql) => {
      for (let count = 1; count < MAX_TOKENS; count++) await issueToken(sql, id, rig.clock.now);
    });
    expect(await used.tokens()).toHaveLength(MAX_TOKENS);
    expect(await (await rig.signIn("Ada")).tokens()).toHaveLength(MAX_TOKENS);
    expect(await outcome(signIn(used))).toBe("signed-out");
  });

  test("a new password needs the old one, and revokes the other tokens", async () => {
    const rig = await start();
    const [ada, thief] = [await rig.signUp("Ada"), await rig.signIn("Ada")];
    expect(await outcome(thief.changePassword("a wild guess", "mine for good"))).toBe("wrong-password");
    expect(await outcome(ada.changePassword(PASSWORD, "short"))).toBe("invalid-option");
    await ada.changePassword(PASSWORD, "battery staple");
    const tries = [signIn(ada), signIn(thief), rig.signIn("Ada"), rig.signIn("Ada", "battery staple")];
    expect(await Promise.all(tries.map(outcome))).toEqual(["ok", "signed-out", "wrong-password", "ok"]);
  });

  test("the old password earns no token if it was changed while it was being checked", async () => {
    let meanwhile: (() => Promise<void>) | undefined;
    async function giveBack() {
      const work = meanwhile;
      meanwhile = undefined;
      await work?.();
    }
    const rig = await start({ limit: () => ({ take: async () => true, giveBack }) });
    const ada = await rig.signUp("Ada");
    meanwhile = () => ada.changePassword(PASSWORD, "battery staple");
    expect(await outcome(rig.signIn("Ada"))).toBe("wrong-password");
    expect(await ada.tokens()).toHaveLength(1);
  });

  test("a deleted account is gone with its tokens and friends, and its name stays taken", async () => {
    const rig = await start();
    const [ada, bo] = [await rig.signUp("Ada"), await rig.signUp("Bo")];
    await ada.requestFriend("Bo");
    expect([await outcome(ada.delete()), await outcome(ada.delete("not this one"))]).toEqual(
      Array(2).fill("wrong-password"),
    );
    await ada.delete(PASSWORD);
    const tries = [signIn(ada), rig.signIn("Ada"), rig.signUp("ADA"), bo.requestFriend("Ada")];
    expect(await Promise.all(tries.map(outcome))).toEqual([
      "signed-out",
      "wrong-password",
      "name-taken",
      "unknown-player",
    ]);
    const sql = await rig.store.connect();
    expect(await sql.selectFrom("friendships").selectAll().execute()).toEqual([]);
    expect(await sql.selectFrom("tokens").selectAll().execute()).toHaveLength(1);
  });

  test("friendship takes both players, and either ends it", async () => {
    const rig = await start();
    const [ada, bo, cy] = [await rig.signUp("Ada"), await rig.signUp("Bo"), await rig.signUp("Cy")];
    const { id } = (await rig.accounts.accountOfToken(ada.token))!;
    await ada.requestFriend("bo");
    await ada.requestFriend("Bo");
    const tries = [ada.acceptFriend("Bo"), cy.acceptFriend("Ada"), ada.requestFriend("ADA"), ada.requestFriend("Di")];
    expect(await Promise.all(tries.map(outcome))).toEqual([
      "not-allowed",
      "not-allowed",
      "invalid-option",
      "unknown-player",
    ]);
    expect([await standings(ada), await standings(bo)]).toEqual([["Bo outgoing"], ["Ada incoming"]]);
    expect(await rig.accounts.friendsOf(id)).toEqual([]);

    await bo.acceptFriend("Ada");
    await Promise.all([ada.requestFriend("Cy"), cy.requestFriend("Ada")]);
    expect(await standings(ada)).toEqual(["Bo friend", "Cy friend"]);
    await bo.removeFriend("Ada");
    expect([await standings(ada), await standings(bo)]).toEqual([["Cy friend"], []]);
    expect(await rig.accounts.friendsOf(id)).toMatchObject([{ username: "Cy" }]);
  });

  test("friends and unanswered requests are capped", async () => {
    const rig = await start();
    const [ada, bo, cy] = [await rig.signUp("Ada"), await rig.signUp("Bo"), await rig.signUp("Cy")];
    const { id } = (await rig.accounts.accountOfToken(ada.token))!;
    const crowd = Array.from({ length: MAX_FRIENDS + MAX_INCOMING - 2 }, (_, index) => `#${index}`);
    const common = { password: null, rating: null, last_network: "" };
    await (await rig.store.connect()).transaction().execute(async (sql) => {
      const rows = crowd.map((id) => ({ ...common, id, username: id, name_key: id, shows_presence: 1, created_at: 0 }));
      await sql.insertInto("accounts").values(rows).execute();
      const statusOf = (index) => (index < MAX_FRIENDS - 1 ? "friend" : "incoming");
      const pairs = crowd.map((other_id, index) => ({ account_id: id, other_id, status: statusOf(index) }));
      await sql.insertInto("friendships").values(pairs).execute();
      for (const username of ["Di", "Ed"]) await addAccount(sql, { ...common, username }, 0);
    });
    const atOnce = async (...tries) => (await Promise.all(tries.map(outcome))).sort();
    expect(await atOnce(bo.requestFriend("Ada"), cy.requestFriend("Ada"))).toEqual(["full", "ok"]);
    expect(await atOnce(ada.requestFriend("Di"), ada.requestFriend("Ed"))).toEqual(["full", "ok"]);
    expect(await outcome(ada.acceptFriend(crowd.at(-1)!))).toBe("full");
    await ada.removeFriend("#0");
    expect(await outcome(ada.acceptFriend(crowd.at(-1)!))).toBe("ok");
  });

  test("only friends see what a player is playing, and only while the player shows it", async () => {
    const rig = await start();
    const game = defineGame({ name: "march", version: "1.0.0", setup: () => ({}), step() {} });
    const edited = defineGame({ name: "march", version: "1.0.0", constants: { a: 1 }, setup: () => ({}), step() {} });
    const [ada, bo] = [await rig.signUp("Ada"), await rig.signUp("Bo")];
    const scenario = new RulesFingerprint(rulebookOf(game)).rulesHash >>> 0;
    rig.games.set((await rig.accounts.accountOfToken(ada.token))!.id, { ...LISTED, scenario });
    const seen = async (rules?) => (await bo.friends(rules))[0].playing;
    await bo.requestFriend("Ada");
    expect(await seen()).toBeNull();
    await ada.acceptFriend("Bo");
    const { invite, title } = LISTED;
    const expected = {
      invite,
      title,
      game: "march",
      coordinator: rig.coordinator,
      friends: ["Ada"],
      hasPassword: true,
    };
    expect(await seen(game)).toMatchObject({ ...expected, compatible: true });
    expect(await seen(edited)).toMatchObject({ compatible: false });
    await ada.setPresence(false);
    expect([await ada.presence(), await bo.presence(), await seen()]).toEqual([false, true, null]);
    expect(await rig.accounts.accountOfToken(ada.token)).toMatchObject({ showsPresence: false });
  });

  test("names are looked up by anyone, with the account's id and age", async () => {
    const rig = await start();
    const { id } = (await rig.accounts.accountOfToken((await rig.signUp("Zoë")).token))!;
    rig.clock.now += 1234;
    const ask = (names) => ownersOf(nodePlatform, new URL(rig.coordinator), names);
    const zoe = { id, ageMs: 1234 };
    expect(await ask(["Bo", "ZOE\u0308", "a\0", "", "zoë"])).toEqual([null, zoe, null, null, zoe]);
    expect([await ask([]), isAccountId(id), isEarlyAccount(id)]).toEqual([[], true, false]);
    for (const bad of [Array(65).fill("a"), [1], "Zoë"]) expect(await outcome(ask(bad))).toBe("invalid-option");
  });

  test("V2: one request gets a join key, for the token's own name and the coordinator's time", async () => {
    const rig = await start();
    const ada = await rig.signUp("Ada");
    const [server, identity, time] = ["a".repeat(32), "b".repeat(32), rig.clock.now];
    const ask = () => fetchJoinKey(nodePlatform, { ...ada, username: "Admin" }, server, identity);
    const claim = { account: (await rig.accounts.accountOfToken(ada.token))!.id, username: "Ada", time };
    expect(await ask()).toEqual({ ...claim, key: joinKeyOf(verificationKeyOf(SECRET, server), claim, identity) });
    expect(rig.requests.slice(1)).toEqual(["POST /v1/join-key"]);
    await ada.signOut();
    expect(await outcome(ask())).toBe("signed-out");
    await rig.close();
    await expect(ask()).rejects.toMatchObject({
      code: "unreachable",
      message: expect.stringContaining("cannot be verified"),
    });
  });

  test("a Steam player chooses a name once, and has their Steam friends", async () => {
    const steam = await steamStandIn();
    const { coordinator, ...rig } = await start({ steam: steam.settings });
    await rig.signUp("Cy");
    const steamTicket = steam.ticketFor(1);
    expect(await outcome(signIn({ coordinator, steamTicket }))).toBe("username-needed");
    expect(await outcome(signIn({ coordinator, steamTicket, username: "cy" }))).toBe("name-taken");
    const ada = await signIn({ coordinator, steamTicket, username: "Ada" });
    expect((await signIn({ coordinator, steamTicket: steam.ticketFor(1), username: "Eve" })).username).toBe("Ada");
    expect(await outcome(rig.signIn("Ada", ""))).toBe("wrong-password");

    const bo = await signIn({ coordinator, steamTicket: steam.ticketFor(2), username: "Bo" });
    steam.friends.set(1, [2, 3]);
    await ada.requestFriend("Cy");
    expect(await ada.friends()).toEqual([
      { username: "Bo", status: "friend", steam: true, playing: null },
      { username: "Cy", status: "outgoing", steam: false, playing: null },
    ]);
    expect(await outcome(bo.changePassword("", "battery staple"))).toBe("not-allowed");
    await bo.delete();
    expect(await standings(ada)).toEqual(["Cy outgoing"]);
  });
}
