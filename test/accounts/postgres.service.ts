import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { signIn } from "lockstride";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { moveAccounts } from "../../src/coordinator/accounts/move.ts";
import { connectPostgres } from "../../src/coordinator/accounts/postgres.ts";
import { openSqlite, sqlitePathIn } from "../../src/coordinator/accounts/sqlite.ts";
import { emptyFolder, lockstride } from "../cli/processes.ts";
import { type Postgres, query, startPostgres } from "../support/postgres.ts";
import { accountsContract } from "./contract.ts";
import { issuerStandIn } from "./issuer-stand-in.ts";
import { accountsService, outcome } from "./rig.ts";

let postgres: Postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres.close());

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

describe("accounts in PostgreSQL", () => {
  accountsContract(async () => {
    const database = await postgres.newDatabase();
    async function connect() {
      const sql = connectPostgres(database, 30_000);
      onTestFinished(() => sql.destroy());
      return sql;
    }
    return { parts: { database }, connect };
  });

  test("several coordinators can start on an empty database at once", async () => {
    const database = await postgres.newDatabase();
    const rigs = await Promise.all([1, 2, 3, 4].map(() => accountsService({ database })));
    const { token } = await rigs[0].signUp("Ada");
    for (const { accounts } of rigs) expect(await accounts.accountOfToken(token)).toMatchObject({ username: "Ada" });
  });

  test("a database that cannot be used stops the start, and its password is not repeated", async () => {
    const missing = `postgres://lockstride:hunter2@127.0.0.1:${postgres.port}/missing`;
    const error = await accountsService({ database: missing }).catch((error) => error);
    expect(error).toMatchObject({ code: "storage", message: expect.stringContaining('"missing" does not exist') });
    expect(error.message).not.toContain("hunter2");
    expect(await outcome(accountsService({ database: "accounts.sqlite" }))).toBe("invalid-option");
    expect(await outcome(accountsService({ database: `${postgres.url}?sslmode=verify-full` }))).toBe("storage");

    const database = await postgres.newDatabase();
    await (await accountsService({ database })).close();
    await query(database, "insert into lockstride_migrations values ('9999-later', '2030-01-01T00:00:00.000Z')");
    expect(await outcome(accountsService({ database }))).toBe("incompatible");
  });
});

describe("while PostgreSQL is away", () => {
  test("requests get a 503, and afterwards every account is there, also for a service that started meanwhile", async () => {
    const [database, empty] = [await postgres.newDatabase(), await postgres.newDatabase()];
    const rig = await accountsService({ database });
    const ada = await rig.signUp("Ada");
    await postgres.stop();
    onTestFinished(postgres.start);
    const late = await accountsService({ database: empty });

    const refusal = { code: "unreachable", message: expect.stringMatching(/503.*database is unavailable/) };
    for (const ask of [() => signIn(ada), () => rig.signIn("Ada"), () => rig.signUp("Bo"), () => late.signUp("Bo")]) {
      await expect(ask()).rejects.toMatchObject(refusal);
    }
    await expect(rig.accounts.accountOfToken(ada.token)).rejects.toMatchObject({ status: 503 });
    expect([await rig.accounts.isReady(), await late.accounts.isReady()]).toEqual([false, false]);

    await postgres.start();
    expect(await outcome(signIn(ada))).toBe("ok");
    expect(await outcome(late.signUp("Bo"))).toBe("ok");
    const lines = rig.logs.filter((line) => line.includes("database"));
    expect(lines.filter((line) => line.includes("ECONNREFUSED"))).toHaveLength(1);
    expect(lines.at(-1)).toContain("is back");
  });

  test("connections that fall silent for good are replaced, and their locks are freed", async () => {
    const direct = await postgres.newDatabase();
    const sockets: Socket[] = [];
    let cutsAtCommit = false;
    const proxy = createServer((client) => {
      const server = connect(postgres.port, "127.0.0.1");
      sockets.push(
        client.on("error", () => {}),
        server.on("error", () => {}),
      );
      let isCut = false;
      server.pipe(client);
      client.on("data", (bytes) => {
        isCut ||= cutsAtCommit && bytes.includes("commit");
        if (!isCut) server.write(bytes);
      });
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    onTestFinished(() => {
      proxy.close();
      for (const socket of sockets) socket.destroy();
    });
    const database = direct.replace(`:${postgres.port}/`, `:${(proxy.address() as AddressInfo).port}/`);
    const rig = await accountsService({ database });
    await rig.signUp("Ada");

    cutsAtCommit = true;
    expect(await outcome(rig.signUp("Bo"))).toBe("unreachable");
    cutsAtCommit = false;
    await rig.signUp("Cy");
    await soon(() => rig.signUp("Bo"));
    const names = await query(direct, "select username from accounts order by username");
    expect(names.map((row) => row.username)).toEqual(["Ada", "Bo", "Cy"]);
  });
});

describe("lockstride move-accounts", () => {
  async function inSqlite() {
    const dataDir = emptyFolder();
    const rig = await accountsService({ dataDir });
    const [ada, bo, gone] = [await rig.signUp("Ada"), await rig.signUp("Bø"), await rig.signUp("Gone")];
    await Promise.all([
      ada.requestFriend("Bø"),
      bo.requestFriend("Ada"),
      bo.setPresence(false),
      gone.delete("correct horse"),
    ]);
    const tokens = await ada.tokens();
    await rig.close();
    const sql = await openSqlite(sqlitePathIn(dataDir));
    const names = Array.from({ length: 4500 }, (_, index) => ({ skeleton: `#${index}` }));
    await sql.insertInto("taken_names").values(names).execute();
    await sql.destroy();
    return { dataDir, ada, bo, tokens };
  }

  test("keeps passwords, tokens, friends and reserved names, and refuses a second time", async () => {
    const { dataDir, ada, bo, tokens } = await inSqlite();
    const database = await postgres.newDatabase();
    const move = () => lockstride("move-accounts", "--data-dir", dataDir, "--database", database).ended;
    const counts = "accounts 2, taken_names 4503, tokens 2, friendships 2";
    expect(await move()).toMatchObject({ code: 0, stdout: expect.stringContaining(counts) });
    expect(await move()).toMatchObject({ code: 1, stderr: expect.stringContaining("has accounts already") });

    const { coordinator, ...rig } = await accountsService({ database });
    const again = await signIn({ coordinator, token: ada.token });
    expect(await again.tokens()).toEqual(tokens);
    expect(await again.friends()).toMatchObject([{ username: "Bø", status: "friend" }]);
    expect(await rig.accounts.accountOfToken(bo.token)).toMatchObject({ showsPresence: false });
    expect([await outcome(rig.signIn("bø")), await outcome(rig.signUp("G0ne"))]).toEqual(["ok", "name-taken"]);
    expect(await outcome(rig.recover("Ada", ada.recoveryCode!, "battery staple"))).toBe("ok");
  });

  test("keeps the subjects of a login, with their ratings, and those that were deleted", async () => {
    const [dataDir, database, issuer] = [emptyFolder(), await postgres.newDatabase(), await issuerStandIn()];
    const enter = async ({ coordinator }, sub) => signIn({ coordinator, jwt: await issuer.sign({ sub, rating: 1.5 }) });
    const before = await accountsService({ dataDir, openId: issuer.settings });
    const [ada, gone] = [await enter(before, "1"), await enter(before, "2")];
    await gone.delete();
    await before.close();
    await moveAccounts(dataDir, database);
    const rig = await accountsService({ database, openId: issuer.settings });
    expect(await rig.accounts.accountOfToken(ada.token)).toMatchObject({ rating: 1.5 });
    expect([(await enter(rig, "1")).id, (await enter(rig, "2")).id]).toEqual([ada.id, gone.id]);
  });

  test("keeps each id, and a coordinator that still runs on the file confirms no change that would stay behind", async () => {
    const dataDir = emptyFolder();
    const running = await accountsService({ dataDir });
    const [ada, bo] = [await running.signUp("Ada"), await running.signUp("Bo")];
    const database = await postgres.newDatabase();
    await moveAccounts(dataDir, database);
    const changes = [running.signUp("Cy"), running.signIn("Ada"), ada.requestFriend("Bo"), bo.signOut()];
    expect(await Promise.all(changes.map(outcome))).toEqual(Array(4).fill("unreachable"));
    expect(running.logs.join()).toContain("moved to PostgreSQL");
    const holder = await running.accounts.accountOfToken(ada.token);
    expect(await (await accountsService({ database })).accounts.accountOfToken(ada.token)).toEqual(holder);
    await running.close();
    expect(await outcome((await accountsService({ dataDir })).signUp("Cy"))).toBe("ok");
  });

  test("a failure in the last table leaves nothing behind", async () => {
    const { dataDir } = await inSqlite();
    const database = await postgres.newDatabase();
    await (await accountsService({ database })).close();
    await query(database, "alter table friendships add constraint never check (false)");
    expect(await outcome(moveAccounts(dataDir, database))).toBe("storage");
    expect(await query(database, "select id from accounts union select skeleton from taken_names")).toEqual([]);
    await query(database, "alter table friendships drop constraint never");
    expect((await moveAccounts(dataDir, database)).get("accounts")).toBe(2);
    expect(await outcome(moveAccounts(emptyFolder(), database))).toBe("invalid-option");
  });
});
