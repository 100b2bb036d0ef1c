// What the fault simulator's game never does, with replicas that answer after the next turns have been ordered.

import { beforeEach, describe, expect, test } from "vitest";
import { diary, diaryGame, dropsOf, notesOf, Table } from "../match/harness.ts";
import { delayReplicas, probe } from "../support/probe.ts";

const LATE_MS = 180;
beforeEach(() => delayReplicas(() => LATE_MS));

/** Not 20 ticks a second, so that a session which is wrong about whether the game steps has the wrong time too. */
const tableFor = (changes = {}) => new Table({}, diaryGame({ tickRate: 10, ...changes }));
const each = (table, read) => table.matches.map(read);
const all = (table, value) => table.matches.map(() => value);

/** After the same turns, every machine's two sessions are the same. */
async function expectAgreement(table) {
  await table.advance(1000);
  const seen = new Map();
  for (let look = 0; look < 20; look++) {
    await table.advance(40);
    for (const match of table.matches) {
      for (const kind of ["orderingSession", "runningSession"] as const) {
        const { position, encoded } = probe(match)[kind]();
        seen.set(position, { ...seen.get(position), [`${match.machineName} ${kind}`]: encoded });
      }
    }
  }
  const rows = [...seen.values()].map(Object.values).filter((row) => row.length === 2 * table.matches.length);
  expect(new Set(rows.map((row) => new Set(row).size))).toEqual(new Set([1]));
}

describe("a game that ends", () => {
  const endOnSecondJoin = (state, ctx) => state.comings.length === 2 && ctx.end({ winner: 1 });
  const byStep = { step: endOnSecondJoin };
  const byHook = {
    onJoin(state, player, ctx) {
      diary.onJoin(state, player, ctx);
      endOnSecondJoin(state, ctx);
    },
  };

  test.each([
    ["by a step", byStep, false],
    ["by a hook in a pause", byHook, true],
  ])("%s seats a player who comes right after, without onJoin", async (_, rules, isPaused) => {
    const table = tableFor(rules);
    const [a] = await table.seat(1);
    if (isPaused) a.pause();
    const first = table.joining("b");
    await table.advance(100);
    await table.network.run(Promise.all([first, table.joining("c")]));
    await expectAgreement(table);
    const outcome = ({ status, result, state, players, tick }) => [
      status,
      result,
      state.comings.length,
      players.length,
      tick,
    ];
    expect(each(table, outcome)).toEqual(all(table, ["ended", { winner: 1 }, 2, 3, a.tick]));
  });

  test("is still over when its save is loaded, and plays on when an earlier one is", async () => {
    const table = tableFor();
    const [a, b] = await table.seat(2);
    await table.network.run(a.save(0));
    b.send("win");
    await table.until(() => a.status === "ended");
    const { tick } = a;
    await table.network.run(a.save(1));

    await table.network.run(a.load(0));
    await table.expectInSync();
    expect(each(table, (it) => [it.status, it.result])).toEqual(all(table, ["running", undefined]));

    await table.network.run(a.load(1));
    // Once more, since a game that had ended before can hide that the loaded one has.
    await table.advance(1000);
    await table.network.run(a.load(1));
    await expectAgreement(table);
    expect(each(table, (it) => [it.status, it.result, it.tick])).toEqual(all(table, ["ended", { winner: 1 }, tick]));
  });
});

describe("starting", () => {
  test("without a lobby, host() resolves with a state", async () => {
    const a = await tableFor().host();
    expect([a.status, a.seat, a.state.comings]).toEqual(["running", 0, ["join 0 at 0"]]);
  });

  test("from a lobby, the choices made just before are in the game", async () => {
    const table = tableFor();
    const [a, b] = await table.seat(2, { lobby: true });
    a.setOptions({ size: 7 });
    await table.advance(600);
    b.ready();
    await table.until(() => a.players[1].ready);
    a.addComputer({ name: "Easy" });
    a.start();
    await table.until(() => b.status === "running");
    await expectAgreement(table);
    const comings = ["join 0 at 0", "join 1 at 0", "join 2 at 0"];
    expect(each(table, (it) => it.state)).toMatchObject(all(table, { size: 7, comings }));
  });
});

describe.each(["flow", "strict"])("in %s pacing", (pacing) => {
  /** Each sender sends a note as the load is given, one while it still sees the game before, and one afterwards. */
  async function sendAround(seats, load) {
    const table = tableFor();
    const [a] = await table.seat(2, { pacing });
    await table.network.run(a.save(0));
    const send = (n) => seats.map((seat) => table.matches[seat].send("note", { n }));
    send(1);
    const loading = load(a);
    await table.advance(LATE_MS / 2);
    send(2);
    await table.network.run(loading);
    await table.advance(1000);
    send(3);
    await expectAgreement(table);
    return table;
  }
  const outcome = (match) => ({
    status: match.status,
    notes: [notesOf(match, 0), notesOf(match, 1)].map(String),
    rejected: match.heard.rejected.map(({ args }) => args.n),
    resets: match.heard.reset.length,
  });

  test("commands that a load overtakes are rejected, and do not run in the new game", async () => {
    const table = await sendAround([0, 1], (a) => a.load(0));
    expect(each(table, outcome)).toEqual(
      all(table, { status: "running", notes: ["3", "3"], rejected: [1, 2], resets: 1 }),
    );
  });

  test("a load whose seats are readable and whose game is not is refused, and everyone's commands run", async () => {
    const table = await sendAround([0, 1], (a) => probe(a).loadState(Uint8Array.of(1, 2, 3)));
    const notes = ["1,2,3", "1,2,3"];
    expect(each(table, outcome)).toEqual(all(table, { status: "running", notes, rejected: [], resets: 0 }));
    expect(each(table, (match) => dropsOf(match).M7)).toEqual([1, 1]);
  });
});

test("a guest's command that waits on the master for its turn is rejected by a load", async () => {
  const table = tableFor();
  const [a, b] = await table.seat(2, { pacing: "strict" });
  await table.network.run(a.save(0));
  b.send("note", { n: 1 });
  await table.until(() => probe(a).sizes().commandsOfOneSeat === 1);
  await table.network.run(a.load(0));
  await expectAgreement(table);
  expect([a.state.notes, b.state.notes, b.heard.rejected]).toMatchObject([[], [], [{ args: { n: 1 } }]]);
});

test.each([
  ["a guest", 2],
  ["the master", 0],
])("a desync of %s is repaired, and its commands run once", async (_, seat) => {
  const table = tableFor();
  const matches = await table.seatProven(3);
  matches[seat].state.units[0].hp = 41;
  const sent = [1, 2, 3, 4, 5, 6, 7, 8];
  for (const n of sent) {
    matches[seat].send("note", { n });
    await table.advance(250);
  }
  await table.expectInSync();
  await expectAgreement(table);
  for (const match of matches) {
    expect(match.heard.desync).toMatchObject([
      { seats: [seat], differences: [{ path: "units[0].hp", values: [100, 41] }] },
    ]);
    expect([match.state.units[0].hp, notesOf(match, seat)]).toEqual([100, sent]);
    expect(match.heard.reset).toHaveLength(Number(match.seat === seat));
  }
});

test("the console replies to an order once it has run, with the game's refusal if there is one", async () => {
  const commands = (command) => ({
    bless: command({ admin: true, run: (state) => void state.size++ }),
    curse: command({
      admin: true,
      run() {
        throw new Error("no curses");
      },
    }),
  });
  const table = tableFor({ commands });
  const [a, b] = await table.seat(2);
  const ask = (match, line, read) => table.network.run(match.console(line).then((reply) => [reply, read()]));
  expect(await ask(a, "/bless", () => a.state.size)).toEqual(["Done.", 4]);
  expect(await ask(a, "/curse", () => a.status)).toEqual([expect.stringMatching(/^Refused: .*no curses/), "running"]);
  expect(await ask(b, "/pause", () => a.status)).toEqual([expect.stringMatching(/paused/i), "paused"]);
  await expectAgreement(table);
});
