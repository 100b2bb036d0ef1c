// A large state is written on assumptions that are checked while the game goes on. None of that may show.
import { defineGame, openReplay } from "lockstride";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Checkpoint } from "../../src/lockstep/replica/checkpoint.ts";
import { ClassRegistry } from "../../src/state/classes.ts";
import { Inspection } from "../../src/state/inspection.ts";
import { encodeState } from "../../src/state/snapshot.ts";
import { longestGap, Table } from "../match/harness.ts";

class Squad {}
class Secret {
  #n;
  constructor(n) {
    this.#n = n;
  }
  next() {
    return ++this.#n;
  }
  static spec = { class: Secret, save: (secret) => secret.#n, load: (n) => new Secret(n) };
}
const specs = { Squad, Secret: Secret.spec };
const classes = new ClassRegistry(specs);

/** More than one slice of inspection. */
const COUNT = 3200;
const makeUnits = (count) => Array.from({ length: count }, (_, id) => ({ id, hp: 100, x: id / 7, y: id / 11 }));

describe("a draft", () => {
  function draft(state, assumptions) {
    const inspection = new Inspection(assumptions);
    return { bytes: Buffer.from(encodeState(state, classes, { inspection })), inspection };
  }
  const redefine = (attributes) => (unit) => Object.defineProperty(unit, "hp", attributes);
  const oddities = {
    "read-only": redefine({ writable: false }),
    hidden: redefine({ enumerable: false }),
    "not configurable": redefine({ configurable: false }),
    "with one more field, hidden": (unit) => Object.defineProperty(unit, "max", { value: 1, configurable: true }),
    frozen: Object.freeze,
    sealed: Object.seal,
    "of a class": (unit) => Object.setPrototypeOf(unit, Squad.prototype),
    "without a prototype": (unit) => Object.setPrototypeOf(unit, null),
    "there twice": (unit, units) => units.push(unit),
    "held by another": (unit, units) => (units[400].hp = unit),
    "in a cycle": (unit) => (unit.hp = unit),
    "holding a foreign object and a view": (unit) => (unit.hp = [new Secret(1), Float64Array.of(1, Number.NaN)]),
  };

  test.each(Object.entries(oddities))(
    "is exact or says that it is not, and then the next is: a unit %s",
    (_, change) => {
      const units = makeUnits(600);
      change(units[500], units);
      const exact = Buffer.from(encodeState(units, classes));
      const assumptions = new WeakMap();
      const first = draft(units, assumptions);
      expect(first.inspection.finish()).toBe(first.bytes.equals(exact));
      const second = draft(units, assumptions);
      expect([second.inspection.finish(), second.bytes.equals(exact)]).toEqual([true, true]);
    },
  );

  test.each(Object.entries(oddities))("is not fooled by a unit that is no longer %s", (_, change) => {
    const units = makeUnits(600);
    const unit = units[500];
    change(unit, units);
    const exact = encodeState(units, classes);
    const { bytes, inspection } = draft(units, new WeakMap());
    Reflect.defineProperty(unit, "hp", { value: 0, writable: true, enumerable: true, configurable: true });
    Reflect.deleteProperty(unit, "max");
    Reflect.setPrototypeOf(unit, Object.prototype);
    units.length = 0;
    expect(inspection.finish()).toBe(bytes.equals(exact));
  });

  test("stays right while units change, lose and gain fields, and die", () => {
    const units = makeUnits(COUNT);
    const exact = encodeState(units, classes);
    const { bytes, inspection } = draft(units, new WeakMap());
    expect(inspection.step()).toBeUndefined();
    for (const unit of units.splice(0)) delete Object.assign(unit, { x: {}, isDead: true }).hp;
    expect([inspection.finish(), bytes.equals(exact)]).toEqual([true, true]);
  });
});

describe("a match with a large state", () => {
  function gameWith(change = () => {}) {
    return defineGame({
      name: "large",
      version: "1",
      classes: specs,
      setup: () => ({
        ticks: 0,
        sum: 0,
        units: makeUnits(COUNT),
        heat: new Float32Array(2 ** 16),
        secret: new Secret(0),
      }),
      step(state, { tick }) {
        state.ticks++;
        state.heat[tick % 64] = state.secret.next() / 3;
        change(state, tick);
        for (const unit of state.units.slice(300, 500)) if (Reflect.set(unit, "x", unit.x + 1)) state.sum++;
      },
      commands: (command) => ({
        blunder: command({
          run(state) {
            state.units[0].hp = 0;
            throw new Error("blunder");
          },
        }),
      }),
    });
  }

  async function expectNoDesync(table) {
    await table.expectInSync();
    expect(table.matches.flatMap(({ heard }) => heard.desync)).toEqual([]);
  }

  test.each([
    ["plain", () => {}],
    ["there twice", ({ units }, tick) => units.push(units[300 + tick])],
    ["frozen as it plays", ({ units }, tick) => Object.freeze(units[300 + tick])],
    ["read-only", ({ units }, tick) => Object.defineProperty(units[300 + tick], "x", { writable: false })],
  ])("gives a joiner and a replay the very state of a tick, with units that are %s", async (_, change) => {
    const table = new Table({}, gameWith(change));
    const a = await table.host();
    await table.until(() => a.tick > 60);
    await table.join("b");
    await expectNoDesync(table);
    const replay = await openReplay(table.game, await table.network.run(a.replay()));
    for (const tick of [a.tick - 5, 70]) {
      await replay.seek(tick);
      expect(replay.checksum).toBe(a.ticks.get(tick).checksum);
    }
  });

  test("undoes a command, loses a joiner and loads a save while snapshots are inspected", async () => {
    const table = new Table({}, gameWith());
    const a = await table.host();
    await table.network.run(a.save(1));
    // Slices are then ticks apart.
    const process = table.machine("a").currentProcess();
    const { setTimer } = process;
    process.setTimer = (delayMs, callback) => setTimer(delayMs || 120, callback);
    const drafts = vi.spyOn(Checkpoint.prototype, "propose");
    onTestFinished(() => drafts.mockRestore());
    async function whileInspecting(name, act) {
      drafts.mockClear();
      const joining = table.joining(name).catch((error) => error);
      await table.until(() => drafts.mock.calls.some(([, inspection]) => inspection.outcome === undefined));
      await act();
      if (name !== "gone") expect(await table.network.run(joining)).toMatchObject({ machineName: name });
      await table.advance(1500);
    }
    await whileInspecting("b", () => a.send("blunder"));
    await whileInspecting("c", () => table.network.run(a.load(1)));
    await whileInspecting("gone", () => table.machine("gone").crash());
    await expectNoDesync(table);
    expect(a.heard.rejected).toHaveLength(1);
    expect(table.matches.map(({ state }) => state.units[0].hp)).toEqual([100, 100, 100]);
  });

  test.each([
    ['has the getter "hp"', (unit) => Object.defineProperty(unit, "hp", { get: () => 1, set() {} })],
    ["has a symbol as a key", (unit) => (unit[Symbol()] = 1)],
  ])("stops on one tick everywhere, and goes back to the last sound one, once a unit %s", async (message, spoil) => {
    const table = new Table(
      {},
      gameWith(({ units }, tick) => tick === 240 && spoil(units[2000])),
    );
    const matches = await table.seat(2);
    await table.until(() => matches.every(({ status }) => status === "closed"));
    const lastTicks = matches.map((match) => Math.max(...match.ticks.keys()));
    expect(lastTicks[1]).toBe(lastTicks[0]);
    expect(lastTicks[0]).toBeLessThan(240 + 256 + 10);
    for (const match of matches) {
      expect(match).toMatchObject({ closedWith: "invalid-state", state: { ticks: 239 } });
      expect(match.heard.closed).toEqual([expect.stringContaining(`state.units[2000] ${message}`)]);
    }
  });

  test("keeps a joiner waiting until a unit has lost its symbol", async () => {
    const mark = Symbol();
    function change({ units }, tick) {
      if (tick === 5) units[2000][mark] = 1;
      if (tick === 40) delete units[2000][mark];
    }
    const table = new Table({}, gameWith(change));
    const a = await table.host();
    await table.until(() => a.tick > 5);
    const b = await table.join("b");
    const replay = await openReplay(table.game, await table.network.run(b.replay()));
    expect(replay.tick).toBeGreaterThanOrEqual(40);
    await expectNoDesync(table);
  });
});

test("a snapshot that takes most of the time between two ticks is made right after one", async () => {
  const gameOf = (spend) =>
    defineGame({
      name: "heavy",
      version: "1",
      classes: { Secret: { ...Secret.spec, save: (secret) => spend(45) ?? Secret.spec.save(secret), hash: () => 0 } },
      setup: () => ({ secret: new Secret(0), ballast: new Uint8Array(300_000) }),
      step: () => spend(12),
    });
  const table = new Table(
    {},
    gameOf((ms) => table.machine("a").spend(ms)),
  );
  const a = await table.host();
  for (const phaseMs of [5, 20, 35]) {
    await table.advance(500);
    const { tick } = a;
    await table.until(() => a.tick > tick);
    await table.advance(phaseMs);
    const since = table.network.now;
    const guest = await table.join(
      `guest${phaseMs}`,
      {},
      a,
      gameOf(() => {}),
    );
    expect(longestGap(a, since)).toBeLessThan(50 + 10);
    await table.network.run(guest.leave());
  }
});
