import { host } from "lockstride";
import { afterEach, describe, expect, test, vi } from "vitest";
import { diary, notesOf, Table } from "../match/harness.ts";
import { delayReplicas } from "../support/probe.ts";
import { plantError } from "../support/probe-patches.ts";

const BUG = new TypeError("planted");
const CLOSED = expect.objectContaining({ code: "closed", cause: BUG, message: expect.stringContaining("planted") });

afterEach(() => vi.restoreAllMocks());

async function seated(seat) {
  const table = new Table();
  const matches = [await table.host(), await table.join("b"), await table.join("c")];
  await table.advance(500);
  const closings = [];
  matches[seat].on("closed", (_reason, error) => closings.push(error));
  return { table, matches, match: matches[seat], closings };
}

async function expectOnlyItClosed({ table, matches, match, closings }) {
  const others = matches.filter((other) => other !== match);
  await table.until(() => match.status === "closed", 1000);
  // Taken away, since the table fails any test that ends with such a warning.
  const warnings = table.machine(match.machineName).warnings.splice(0);
  const { tick } = match;
  others[1].send("note", { n: 7 });
  await table.until(() => others.every((other) => notesOf(other, others[1].seat).length > 0), 2000);
  const last = Math.min(...others.map((other) => other.tick));
  expect(others[0].ticks.get(last).checksum).toBe(others[1].ticks.get(last).checksum);
  expect([closings, match.tick]).toEqual([[CLOSED], tick]);
  expect([warnings, table.warnings()]).toEqual([[expect.stringMatching(/internal error.*planted/)], []]);
  for (const other of others) {
    expect([other.status, other.master, notesOf(other, others[1].seat)]).toEqual(["running", others[0].seat, [7]]);
    expect(other.players.map(({ seat }) => seat)).toEqual(others.map(({ seat }) => seat));
  }
}

describe.each([
  ["the master", 0],
  ["a follower", 1],
])("an internal error on %s closes its match with the cause, and the others play on", (_, seat) => {
  test.each(["timer", "datagram"])("from a %s", async (site) => {
    const scene = await seated(seat);
    plantError(scene.match, site, BUG);
    await expectOnlyItClosed(scene);
  });

  test("from a call, which throws that cause too", async () => {
    const scene = await seated(seat);
    plantError(scene.match, "call", BUG);
    expect(() => scene.match.send("note", { n: 1 })).toThrow(CLOSED);
    await expectOnlyItClosed(scene);
  });

  test.each([
    ["turn", false],
    ["stepped", false],
    ["turn", true],
  ])("within a turn (%s; late replica: %s), leaving the last whole tick", async (site, isLate) => {
    const restore = isLate ? delayReplicas(() => 120) : () => {};
    const scene = await seated(seat).finally(restore);
    const { table, matches, match } = scene;
    const whole = [];
    const view = ({ tick, checksum, state }) => structuredClone({ tick, checksum, state });
    match.on("tick", () => whole.push(view(match)));
    matches[0].send("note", { n: 1 });
    await table.advance(500);
    plantError(match, site, BUG, () => notesOf(match, 0).includes(2));
    matches[0].send("note", { n: 2 });
    await expectOnlyItClosed(scene);

    expect([view(match), notesOf(match, 0), match.heard.event]).toEqual([whole.at(-1), [1], ["note 1"]]);
    expect(notesOf(matches[2], 0)).toEqual([1, 2]);
    const save = await table.network.run(match.save());
    const loaded = await table.network.run(host(diary, { save, lobby: false, platform: table.machine("z") }));
    expect([loaded.tick, loaded.state.luck, loaded.state.notes]).toEqual([
      match.tick,
      match.state.luck,
      match.state.notes,
    ]);
  });
});

describe("an internal error in a console command closes the master's match", () => {
  test("and is the reply to its own player", async () => {
    const scene = await seated(0);
    plantError(scene.match, "console", BUG);
    const reply = scene.match.console("/speed fast");
    await expectOnlyItClosed(scene);
    expect(await reply).toMatch(/internal error.*planted/);
  });

  test("and not that of the follower who asked", async () => {
    const scene = await seated(0);
    plantError(scene.match, "console", BUG);
    scene.matches[1].chat("/speed fast");
    await expectOnlyItClosed(scene);
  });
});
