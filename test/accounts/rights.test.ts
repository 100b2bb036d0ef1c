import { copyFileSync, mkdirSync, readFileSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { host, join, openReplay, signIn, signUp } from "lockstride";
import { serve } from "lockstride/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { embedCoordinator } from "../../src/coordinator/start.ts";
import { ListStore } from "../../src/server/files/list-store.ts";
import { playThrough } from "../files/farm.ts";
import herd from "../fixtures/herd.ts";
import { folderWith, LOCAL, recordingLog, until, warnings } from "../server/rig.ts";
import { accountsService, outcome, PASSWORD } from "./rig.ts";

const ADMINS = "server-adminlist.json";
const WHITELIST = "server-whitelist.json";
/** Written by the first release, whose accounts "Ada" and "Bø" played. Ada is an admin, and Bø was kicked after the save. */
const versionOne = (name) => new URL(`v1/${name}`, import.meta.url);

async function coordinatorWith(options = {}) {
  const service = await embedCoordinator({ port: 0, ...LOCAL, ...options }, {});
  onTestFinished(() => service.close());
  const coordinator = service.url;
  return {
    ...service,
    signUp: (username) => signUp({ coordinator, username, password: PASSWORD }),
    signIn: (username) => signIn({ coordinator, username, password: PASSWORD }),
  };
}

function upgradedCoordinator() {
  const { folder, path } = folderWith();
  copyFileSync(versionOne("accounts.sqlite"), path("accounts.sqlite"));
  return coordinatorWith({ dataDir: folder });
}

function kept(match) {
  onTestFinished(() => match.leave());
  return match;
}
const hosting = (at, options = {}) =>
  host(herd, { name: "Host", port: 0, coordinator: at.url, ...LOCAL, ...options }).then(kept);
const joining = (at, options = {}) => join(herd, `127.0.0.1:${at.port}`, { ...LOCAL, ...options }).then(kept);
const standing = ({ seat, players }) => ({ seat, admin: players.find((it) => it.seat === seat).admin });
const names = ({ players }) => players.map(({ name }) => name);

async function serving(at, dataDir) {
  const server = await serve(herd, { port: 0, ...LOCAL, coordinator: at.url, dataDir });
  onTestFinished(() => server.close());
  return server;
}

function folderWithSave(save) {
  const { folder, path, write } = folderWith();
  mkdirSync(path("saves"));
  write("saves/1.save", save);
  return folder;
}

function backdate(path) {
  const hourAgo = new Date(Date.now() - 3_600_000);
  utimesSync(path, hourAgo, hourAgo);
}

describe("a server", () => {
  test("reports a listed name that nobody has, grants its taker nothing, and grants it when told to", async () => {
    const warned = warnings();
    const at = await coordinatorWith();
    const { folder, json, write } = folderWith({ [ADMINS]: ["Ada"] });
    const first = await serving(at, folder);
    expect(warned).toEqual([expect.stringMatching(/No account had the name "Ada".*\/promote/)]);
    expect(await first.console("/promote Ada")).toMatch(/No account is called "Ada"/);
    const account = await at.signUp("Ada");
    expect(standing(await joining(first, { account })).admin).toBe(false);
    await first.close();

    write(ADMINS, ["ADA"]);
    const second = await serving(at, folder);
    expect(await second.console("/admins")).toBe("Admins (1):\n  ADA (no account)");
    await second.console("/promote Ada");
    await second.close();
    expect(json(ADMINS)).toEqual(["ADA"]);
    expect(standing(await joining(await serving(at, folder), { account })).admin).toBe(true);
  });

  test("gives neither rights nor a seat to a name's taker after the coordinator has lost its accounts", async () => {
    const warned = warnings();
    const [before, after] = await Promise.all([coordinatorWith(), coordinatorWith()]);
    const [ada, bo, ...takers] = await Promise.all([before, after].flatMap((at) => ["Ada", "Bo"].map(at.signUp)));
    const { folder } = folderWith({ [ADMINS]: ["Ada"], [WHITELIST]: ["Bo"] });
    const first = await serving(before, folder);
    expect(standing(await joining(first, { account: ada }))).toEqual({ seat: 0, admin: true });
    await expect(joining(first, { name: "Bo" })).rejects.toMatchObject({ code: "not-allowed" });
    await joining(first, { account: bo });
    await first.close();

    const second = await serving(after, folder);
    expect(warned.filter((line) => /has lost or deleted the account/.test(line))).toHaveLength(2);
    for (const account of takers) expect(await outcome(joining(second, { account }))).toBe("not-allowed");
    await second.console("/whitelist disable");
    expect(standing(await joining(second, { account: takers[0] }))).toEqual({ seat: 2, admin: false });
    await second.close();

    expect(standing(await joining(await serving(before, folder), { account: ada }))).toEqual({ seat: 0, admin: true });
  });

  test("binds a name that is added to the file while it runs", async () => {
    const at = await coordinatorWith();
    const { folder, write } = folderWith();
    const ada = await joining(await serving(at, folder), { account: await at.signUp("Ada") });
    write(ADMINS, ["ada"]);
    await until(() => standing(ada).admin);
  });

  test("changes nothing at the console while the coordinator is away", async () => {
    const at = await coordinatorWith();
    await at.signUp("Ada");
    const server = await serving(at, folderWith().folder);
    await at.close();
    for (const line of ["/promote Ada", "/whitelist add Ada"]) {
      expect(await server.console(line)).toMatch(/nothing has changed/);
    }
    expect(await server.console("/admins")).toBe("Admins (0)");
  });
});

describe("a listed name", () => {
  async function bound(coordinator, options) {
    const log = recordingLog();
    const kept = new ListStore({ coordinator, ...options }, log);
    await kept.bind();
    const admins = () => kept.lists.admins.entries.flatMap(({ name, account }) => (account ? [name] : []));
    return { kept, log, admins };
  }

  test("goes to no account that was made while the coordinator could not be asked, also across a restart", async () => {
    const rig = await accountsService({ now: Date.now });
    await rig.signUp("Ada");
    const away = await accountsService();
    await away.close();
    const { folder, write } = folderWith({ [ADMINS]: ["Ada", "Bo"] });
    const first = await bound(away.coordinator, { dataDir: folder });
    expect([first.admins(), first.log.lines]).toEqual([[], [expect.stringMatching(/grant nothing until/)]]);
    // Longer than an answer may take and still count as given at once.
    await sleep(1100);
    await rig.signUp("Bo");
    write(ADMINS, ["Bo", "Ada"]);
    expect((await bound(rig.coordinator, { dataDir: folder })).admins()).toEqual(["Ada"]);
    expect((await bound(away.coordinator, { dataDir: folder })).admins()).toEqual(["Ada"]);
  });

  test("goes to no account that is younger than its file, also without a data folder", async () => {
    const rig = await accountsService({ now: Date.now });
    const { path } = folderWith({ "admins.json": ["Ada"] });
    backdate(path("admins.json"));
    await rig.signUp("Ada");
    const { admins, log } = await bound(rig.coordinator, { serverAdminlist: path("admins.json") });
    expect([admins(), log.lines]).toEqual([[], [expect.stringMatching(/No account had/)]]);
  });

  test("is bound anew once it has been taken off the list and put back, but not after a blank file", async () => {
    const rig = await accountsService({ now: Date.now });
    const { folder, write } = folderWith({ [ADMINS]: ["Ada"] });
    await bound(rig.coordinator, { dataDir: folder });
    await rig.signUp("Ada");
    write(ADMINS, "");
    await bound(rig.coordinator, { dataDir: folder });
    write(ADMINS, ["Ada"]);
    const { kept, admins } = await bound(rig.coordinator, { dataDir: folder });
    expect(admins()).toEqual([]);
    for (const list of [[], ["Ada"]]) {
      write(ADMINS, list);
      await kept.poll();
    }
    await until(() => admins().length === 1);
  });

  test("is found in a long list, beside names that no account can have", async () => {
    const rig = await accountsService({ now: Date.now });
    await rig.signUp("Ada");
    const others = Array.from({ length: 200 }, (_, n) => `${"語".repeat(n % 2 ? 28 : 900)}${n}`);
    const { folder } = folderWith({ [ADMINS]: [...others, "Ada"] });
    const { admins } = await bound(rig.coordinator, { dataDir: folder });
    await until(() => admins().length > 0);
    expect(admins()).toEqual(["Ada"]);
  });

  test.each(["", "[]", '{ "version": 2, "names": [] }', '{ "version": 1, "names": [{ "username": "Ada" }] }'])(
    "stops the start if its record is %j",
    (text) => {
      const { folder } = folderWith({ [`${ADMINS}.accounts`]: text });
      const open = () => new ListStore({ dataDir: folder, coordinator: "http://127.0.0.1:1" }, recordingLog());
      expect(open).toThrow(/server-adminlist.json.accounts.*damaged/);
    },
  );
});

describe("a match", () => {
  test("keeps an account's seat, name and rights from the name's next taker, also through a takeover", async () => {
    const secret = "the same before and after the loss";
    const [before, after] = await Promise.all([coordinatorWith({ secret }), coordinatorWith({ secret })]);
    const [bo, taker] = await Promise.all([before.signUp("Bo"), after.signUp("Bo")]);
    const a = await hosting(before);
    const successor = await joining(a, { name: "Heir", coordinator: before.url });
    const b = await joining(a, { account: bo });
    await a.console("/promote Bo");
    const c = await joining(a, { account: taker });
    expect([standing(c), names(a)]).toEqual([{ seat: 3, admin: false }, ["Host", "Heir", "Bo", "Bo (2)"]]);
    await Promise.all([b.leave(), c.leave()]);
    await until(() => successor.players.length === 2);
    await a.leave();
    await until(() => successor.master === successor.seat);
    expect(standing(await joining(successor, { account: taker }))).toEqual({ seat: 3, admin: false });
    expect(standing(await joining(successor, { account: bo }))).toEqual({ seat: 2, admin: true });
  });

  test("bars a kicked account, and not the next taker of its name", async () => {
    const secret = "the same before and after the loss";
    const [before, after] = await Promise.all([coordinatorWith({ secret }), coordinatorWith({ secret })]);
    const accounts = await Promise.all([before.signUp("Bo"), after.signUp("Bo")]);
    const match = await hosting(before);
    await joining(match, { account: accounts[0] });
    await match.console("/kick Bo");
    await until(() => match.players.length === 1);
    expect(await Promise.all(accounts.map((account) => outcome(joining(match, { account }))))).toEqual([
      "kicked",
      "ok",
    ]);
  });

  test("from a save gives the taker no seat, as a joiner, at a load or as the host, unless the key is the same", async () => {
    const [before, after] = await Promise.all([coordinatorWith(), coordinatorWith()]);
    const [bo, taker] = await Promise.all([before.signUp("Bo"), after.signUp("Bo")]);
    const played = await hosting(before, { identity: "host" });
    await joining(played, { account: bo, identity: "Bo's laptop" });
    const save = await played.save();

    const loaded = await hosting(after, { save, identity: "host" });
    expect((await joining(loaded, { account: taker })).seat).toBe(2);
    await loaded.leave();
    const running = await hosting(after, { identity: "host", dataDir: folderWithSave(save) });
    await joining(running, { account: taker });
    await running.load(1);
    await until(() => running.players.length === 3);
    expect(names(running)).toEqual(["Host", "Bo (2)", "Bo"]);
    const own = await hosting(after, { save, account: taker });
    expect([standing(own), own.master, names(own)]).toEqual([{ seat: 2, admin: true }, 2, ["Host", "Bo (2)", "Bo"]]);

    expect((await hosting(before, { save, account: bo })).seat).toBe(1);
    await running.leave();
    const again = await hosting(after, { save, identity: "host" });
    expect((await joining(again, { account: taker, identity: "Bo's laptop" })).seat).toBe(1);
  });

  test("lets a saved seat's key past neither the password nor the whitelist, until its player has come in", async () => {
    const at = await coordinatorWith();
    const played = await hosting(at);
    await joining(played, { name: "Bo", identity: "Bo" });
    const match = await hosting(at, { save: await played.save(), password: "oak" });
    const enter = (password?) => outcome(joining(match, { name: "Bo", identity: "Bo", password }));
    expect(await enter()).toBe("wrong-password");
    await match.console("/whitelist enable");
    expect(await enter("oak")).toBe("not-allowed");
    await match.console("/whitelist disable");
    expect(await enter("oak")).toBe("ok");
    await match.console("/whitelist enable");
    expect(await enter()).toBe("ok");
  });
});

describe("of version 1", () => {
  function oldServerFolder() {
    const { folder, path } = folderWith({ [ADMINS]: ["Ada"], [WHITELIST]: ["Bø"] });
    copyFileSync(versionOne("world/world.journal"), path("world.journal"));
    for (const name of [ADMINS, WHITELIST]) utimesSync(path(name), 1, 1);
    return folder;
  }

  test("a server's journal and lists give their owners their seats and rights, and keep a bar", async () => {
    warnings();
    const at = await upgradedCoordinator();
    const server = await serving(at, oldServerFolder());
    expect(server.match.state.diary).toEqual(["join 0 at 3", "join 1 at 5", "kicked 1 at 23"]);
    expect(standing(await joining(server, { account: await at.signIn("Ada") }))).toEqual({ seat: 0, admin: true });
    expect(await outcome(joining(server, { account: await at.signIn("Bø") }))).toBe("kicked");
    expect(await server.console("/whitelist get")).toBe("The whitelist is enabled (1):\n  Bø");
  });

  test("and give a later taker neither", async () => {
    warnings();
    const at = await coordinatorWith();
    const account = await at.signUp("Ada");
    const server = await serving(at, oldServerFolder());
    expect(await outcome(joining(server, { account }))).toBe("not-allowed");
    await server.console("/whitelist disable");
    expect(standing(await joining(server, { account }))).toEqual({ seat: 2, admin: false });
  });

  test("a save keeps each seat for its owner, though a later taker has come first", async () => {
    const [early, later] = await Promise.all([upgradedCoordinator(), coordinatorWith()]);
    const [ada, bo, taker] = await Promise.all([early.signIn("Ada"), early.signIn("Bø"), later.signUp("Bø")]);
    const save = readFileSync(versionOne("world/herd.save"));
    const taken = await hosting(later, { save });
    expect((await joining(taken, { account: taker })).seat).toBe(3);

    const match = await hosting(early, { save: await taken.save(), account: ada });
    expect([match.seat, (await joining(match, { account: bo })).seat]).toEqual([0, 1]);
    const running = await hosting(early, { account: bo, dataDir: folderWithSave(save) });
    await running.load(1);
    await until(() => running.players.length === 2);
    expect([running.seat, running.state.units[0].hp]).toEqual([1, 105]);
  });

  test("a replay with accounts, a load and a kick verifies", async () => {
    const replay = await openReplay(herd, readFileSync(versionOne("world/herd.replay")));
    playThrough(replay);
    expect([replay.checksum, replay.state.diary.at(-1)]).toEqual([2_970_230_310, "kicked 1 at 23"]);
  });
});
