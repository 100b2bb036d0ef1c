import { openReplay } from "lockstride";
import { describe, expect, test } from "vitest";
import { replyToButton } from "../../src/ui/match/reply.ts";
import { diary, notesOf, range, Table } from "./harness.ts";

const seats = (match) => match.players.map(({ seat, name }) => `${seat} ${name}`);
const notices = (match) => match.heard.notice.map(({ kind, name }) => `${name} ${kind}`);
const codeOf = (joining) => joining.then(() => "in").catch(({ code }) => code);

async function ask(table, match, line) {
  const reply = await table.network.run(match.console(line));
  await table.advance(600);
  return reply;
}

/** Makes the machine a tab that uses one of a browser's identities. */
function asTab(table, machine, browser, number, others = range(3).map((n) => `${browser} ${n}`)) {
  const secret = `${browser} ${number}`;
  const identity = { secret, others: others.filter((it) => it !== secret), isLasting: true, visit() {}, release() {} };
  table.machine(machine).currentProcess().rememberedIdentity = async () => identity;
}

describe("a hand-over", () => {
  test.each(["flow", "strict"])("moves a player who is giving commands, and loses none (%s)", async (pacing) => {
    const table = new Table({ loss: 0.05 });
    const [a, b, c] = await table.seat(3, { pacing });
    table.machine("b").crash();
    const joining = table.joining("d", { name: "b" });
    if (pacing === "strict") {
      await table.advance(3000);
      for (const match of [a, c]) match.voteKick(b.seat);
    }
    const d = await table.network.run(joining);
    await table.advance(3000);
    const passing = d.seat;
    for (const n of range(40)) {
      d.send("note", { n });
      if (n === 20) void a.console(`/handover #1 #${passing}`);
      await table.advance(20);
    }
    await table.expectInSync([a, c, d]);
    expect([d.seat, d.status, seats(c)]).toEqual([1, "running", ["0 a", "1 b", "2 c"]]);
    expect([...notesOf(a, passing), ...notesOf(a, 1)]).toEqual(range(40));
    expect(notesOf(a, 1).length).toBeGreaterThan(10);
    expect(a.state.comings.at(-1)).toMatch(`left ${passing}`);
    expect(notices(c).at(-1)).toBe("b seated");
    const replay = await table.network.run(openReplay(diary, await table.network.run(a.replay())));
    await replay.seek(replay.length);
    expect(replay.players.map(({ seat }) => seat)).toEqual([0, 1, 2]);
    expect((await table.join("e", { identity: "secret of b" })).seat).toBe(4);
  });

  test("gives the host a seat of a save, and the match outlives that host", async () => {
    const first = new Table();
    const [saver] = await first.seat(2);
    const table = new Table();
    const x = await table.host({ save: await first.network.run(saver.save()), name: "a" }, "x");
    const b = await table.join("b", { identity: "secret of b" });
    expect(seats(b)).toEqual(["0 a", "1 b", "2 a (2)"]);
    expect(await ask(table, x, "/handover")).toBe("Seats without their player (1):\n  #0 a");
    expect(await ask(table, x, "/handover #0 #2")).toBe("a (2) has taken the seat of a.");
    expect(JSON.parse(await ask(table, x, "/handover --json"))).toEqual({
      count: 1,
      seats: [{ seat: 2, name: "a (2)", held: false }],
    });
    expect([x.seat, b.master, seats(b), b.players[0].admin]).toEqual([0, 0, ["0 a", "1 b"], true]);
    await table.network.run(x.leave());
    await table.until(() => b.master === 1);
  });

  test("in a save's lobby holds when play starts", async () => {
    const first = new Table();
    const [saver] = await first.seat(3);
    const table = new Table();
    const x = await table.host({ save: await first.network.run(saver.save()), lobby: true }, "x");
    const y = await table.join("y");
    for (const line of ["/handover #0 x", "/handover #2 y", "/handover #1 y"]) await ask(table, x, line);
    const c = await table.join("c", { identity: "secret of c" });
    for (const match of [y, c]) match.ready();
    await table.advance(500);
    x.start();
    await table.expectInSync();
    expect(seats(c)).toEqual(["0 x", "1 y", "2 c"]);
    expect(c.state.units.map(({ owner }) => owner)).toEqual([0, 1, 2]);
  });

  test("lets a spectator into a full match, and passes no rights on", async () => {
    const table = new Table();
    const [a] = await table.seat(2, { maxPlayers: 2, password: "p" });
    await ask(table, a, "/promote b");
    table.machine("b").crash();
    const w = await table.join("w", { spectate: true, password: "p" });
    await table.advance(3000);
    await ask(table, a, `/handover #1 #${a.spectators[0].key}`);
    await table.until(() => w.seat === 1 && w.status === "running", 2000);
    w.send("note", { n: 5 });
    await table.expectInSync([a, w]);
    expect([notesOf(a, 1), a.spectators, a.players[1]]).toMatchObject([[5], [], { name: "w", admin: false }]);
  });

  test("is for admins, and takes no seat from a player who is here", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3);
    a.addComputer();
    expect(await ask(table, b, "/handover #2 b")).toBe("Only an admin may use /handover.");
    expect(await ask(table, a, "/handover #2 b")).toBe("c is here, and keeps that seat.");
    expect(await ask(table, a, "/handover #0 b")).toBe("a is here, and keeps that seat.");
    for (const seat of [3, 9]) expect(await ask(table, a, `/handover #${seat} b`)).toMatch("No person has had");
    expect(await ask(table, a, "/handover c b")).toMatch("by its number");
    expect(seats(b)).toEqual(["0 a", "1 b", "2 c", "3 Computer"]);
  });
});

test("the screens show no refusal that names a command, and do not take a player's words for one", async () => {
  const table = new Table();
  const [a, b] = await table.seat(2);
  for (const [match, line] of [
    [a, "/kick #7"],
    [a, "/handover #7 #1"],
    [b, "/ban #0"],
  ]) {
    expect(replyToButton(await ask(table, match, line), "")).toBe("That is not possible just now.");
  }
  expect(replyToButton(await ask(table, a, "/kick #1 went /afk"), "b", "went /afk")).toBe("b was kicked: went /afk");
});

test("the host of a game that was played alone and without an identity has its seat, under any name", async () => {
  const first = new Table();
  const save = await first.network.run((await first.host()).save());
  const x = await new Table().host({ save }, "x");
  expect([x.seat, x.state.units.length]).toEqual([0, 1]);
});

test("names that look the same are numbered, for players and spectators", async () => {
  const table = new Table();
  const a = await table.host({ name: "Ada" });
  const twins = ["Ada\u2800", "\u3164Ada", "A\u200ada", "\u0410d\u0430", "Ada\u{1d159}", "Ada\u2800(2)"];
  for (const [index, name] of twins.entries()) await table.join(`m${index}`, { name, spectate: index % 2 === 1 });
  await table.join("blank", { name: "\u2800\u2800" });
  await table.advance(500);
  const [, ...names] = [...a.players, ...a.spectators].map(({ name }) => name);
  const numbers = names.map((name) => /\((\d)\)$/.exec(name)?.[1] ?? name).sort();
  expect(numbers).toEqual(["2", "2", "3", "4", "5", "6", "Player"]);
  expect(names).toContain("Ada\u2800(2) (2)");
});

test("a capital I passes for a small l, and a small i does not", async () => {
  const table = new Table();
  const a = await table.host({ name: "Al" });
  for (const name of ["Ai", "Bill", "BiII", "B\u0456ll"]) await table.join(`m${a.players.length}`, { name });
  expect(seats(a)).toEqual(["0 Al", "1 Ai", "2 Bill", "3 BiII (2)", "4 B\u0456ll (3)"]);
});

describe("one browser's tabs", () => {
  test.each([
    ["kick", "kicked"],
    ["ban", "banned"],
  ])("all go at a %s of one, and stay out under a new host", async (verb, code) => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    for (const number of range(3)) asTab(table, `t${number}`, "sam", number);
    const tabs = [await table.join("t0", { spectate: true }), await table.join("t1")];
    await ask(table, a, `/${verb} #${tabs[1].seat}`);
    expect([b, ...tabs].map((match) => match.closedWith)).toEqual([undefined, code, code]);
    await table.network.run(a.leave());
    await table.until(() => b.master === 1);
    expect(await codeOf(table.join("t2", {}, b))).toBe(code);
    expect(await codeOf(table.join("t0", {}, b))).toBe(code);
  });

  test("are muted and unmuted together", async () => {
    const table = new Table();
    const a = await table.host();
    for (const number of range(2)) asTab(table, `t${number}`, "sam", number);
    await table.join("t0");
    await table.join("t1");
    await ask(table, a, "/mute t0");
    expect(a.players.map(({ muted }) => muted)).toEqual([false, true, true]);
    await ask(table, a, "/unmute t1");
    expect(a.players.map(({ muted }) => muted)).toEqual([false, false, false]);
  });

  test("do not take the host with them", async () => {
    const table = new Table();
    for (const [number, name] of ["a", "t"].entries()) asTab(table, name, "ada", number);
    const a = await table.host();
    const b = await table.join("b");
    await table.join("t");
    await table.join("c");
    await ask(table, a, "/ban #2");
    table.machine("a").crash();
    await table.until(() => b.master === 1);
    asTab(table, "again", "ada", 0);
    expect((await table.join("again", {}, b)).seat).toBe(0);
  });

  test("cannot be claimed by another, to get them banned or to gain their rights", async () => {
    const table = new Table();
    const a = await table.host();
    asTab(table, "bo", "bo", 0);
    const bo = await table.join("bo");
    await ask(table, a, "/promote bo");
    asTab(table, "liar", "liar", 0, ["bo 0", "bo 1"]);
    const liar = await table.join("liar");
    expect([liar.seat, liar.players[2].admin]).toEqual([2, false]);
    await ask(table, a, "/demote bo");
    await ask(table, a, "/ban #2");
    asTab(table, "tab", "bo", 1);
    expect([liar.closedWith, bo.status, await codeOf(table.join("tab"))]).toEqual(["banned", "running", "in"]);
  });
});

describe("a namesake", () => {
  async function sams() {
    const table = new Table();
    const a = await table.host();
    const enter = (machine, more?) => table.join(machine, { name: "Sam", identity: machine, ...more });
    return { table, a, enter, all: [await enter("one"), await enter("two"), await enter("three", { spectate: true })] };
  }

  test.each([
    ["#1", "in"],
    ["Sam", "banned"],
  ])("stays and may return after /ban %s, and a new one is %s", async (word, newcomer) => {
    const { table, a, enter, all } = await sams();
    await ask(table, a, `/ban ${word}`);
    expect(all.map((match) => match.closedWith)).toEqual(["banned", undefined, undefined]);
    await table.network.run(all[1].leave());
    const codes = [];
    for (const who of ["one", "two", "four"]) codes.push(await codeOf(enter(who)));
    expect(codes).toEqual(["banned", "in", newcomer]);
  });

  test("is not muted with the other, and is unbanned apart", async () => {
    const { table, a, enter, all } = await sams();
    await ask(table, a, "/mute #1");
    await table.network.run(all[0].leave());
    await table.advance(500);
    const next = await enter("four");
    for (const match of [next, all[1], all[2]]) match.chat("hi");
    await table.advance(500);
    await ask(table, a, `/ban #${next.seat} rude`);
    expect(a.heard.chat.map(({ name }) => name).sort()).toEqual(["Sam", "Sam (2)", "Sam (3)"]);
    await ask(table, a, `/ban #${(await enter("one")).seat}`);
    const { count, bans } = JSON.parse(await ask(table, a, "/bans --json"));
    expect([count, bans]).toMatchObject([2, [{ name: "Sam", reason: "rude" }, { name: "Sam" }]]);
    await ask(table, a, `/unban --exact ${bans[0].id}`);
    expect([await codeOf(enter("four")), await codeOf(enter("one"))]).toEqual(["in", "banned"]);
  });
});

test("everyone sees who watches, and hears once of all that becomes of anyone, across a takeover", async () => {
  const table = new Table();
  const [a, b] = await table.seat(2);
  const w = await table.join("w", { spectate: true });
  for (const name of ["c", "d", "e"]) await table.join(name);
  await table.join("v", { spectate: true });
  await table.advance(500);
  expect([a, b, w].map((match) => match.spectators.map(({ name }) => name))).toEqual(Array(3).fill(["w", "v"]));
  for (const line of ["/kick c", "/ban d", "/promote e", "/demote e", "/mute w", "/promote v"])
    await ask(table, a, line);
  expect(b.heard.spectators.at(-1)).toMatchObject([{ muted: true }, { admin: true }]);
  await ask(table, a, `/kick #${b.spectators[1].key}`);
  await table.network.run(a.leave());
  await table.advance(12_000);
  const story = [
    ...["c joined", "d joined", "e joined", "v joined", "c kicked", "d banned", "e promoted", "e demoted"],
    ...["v promoted", "v kicked", "a left"],
  ];
  for (const match of [b, w]) expect(notices(match).filter((it) => !/^[bw] /.test(it))).toEqual(story);
  expect(b.heard.chat).toEqual([]);
  table.machine("w").crash();
  await table.until(() => b.spectators.length === 0);
  expect(notices(b).filter((it) => it.startsWith("w "))).toEqual(["w joined", "w timed out"]);
});
