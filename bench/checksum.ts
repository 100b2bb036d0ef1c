import { checksumState } from "../src/state/checksum.ts";
import { ClassRegistry } from "../src/state/classes.ts";
import { Compressor, compress, decompress } from "../src/state/compress.ts";
import { hashString } from "../src/state/hash.ts";
import { decodeState, encodeState } from "../src/state/snapshot.ts";
import { print } from "./figures.ts";

const UNIT_COUNT = 10_000;
const WARM_UP_ROUNDS = 15;
const ROUNDS = 41;
const PLAIN_TARGET = 10;
const TYPED_TARGET = 25;

const classes = new ClassRegistry();
/** As a match hashes its ticks. */
const TIMED = { now: () => performance.now() };

/** Twelve numbers: seven whole, five with all their digits, as movement leaves them. */
function makeUnit(id: number) {
  const fraction = (field: string): number => hashString(field, id) / 2 ** 32;
  const whole = (field: string, below: number): number => (hashString(field, id) % below) | 0;
  return {
    id,
    owner: id % 8,
    kind: whole("kind", 12),
    hp: whole("hp", 500),
    cooldown: whole("cooldown", 40),
    target: whole("target", UNIT_COUNT),
    order: whole("order", 6),
    x: fraction("x") * 2000,
    y: fraction("y") * 2000,
    vx: fraction("vx") / 3 - 0.1,
    vy: fraction("vy") / 3 - 0.1,
    heading: fraction("heading") * 2 * Math.PI,
  };
}

type Unit = ReturnType<typeof makeUnit>;

/** The same numbers, as games often hold them. */
const OTHER_FORMS: Record<string, (unit: Unit) => object> = {
  "with two objects and an array inside each": (unit) => {
    const { id, owner, kind, hp, cooldown, target, order, x, y, vx, vy, heading } = unit;
    return {
      id,
      owner,
      kind,
      hp,
      cooldown,
      position: { x, y },
      speed: { x: vx, y: vy },
      orders: [order, target],
      heading,
    };
  },
  "built by spreading": ({ id, owner, kind, hp, cooldown, target, order, x, y, vx, vy, heading }) => {
    const stats = { kind, hp, cooldown };
    return { ...stats, id, owner, target, order, x, y, vx, vy, heading };
  },
};

function toColumns(units: readonly Unit[]): Record<string, Int32Array | Float64Array> {
  const fields = Object.keys(units[0]!) as (keyof Unit)[];
  return Object.fromEntries(
    fields.map((field) => {
      const values = units.map((unit) => unit[field]);
      return [field, values.every(Number.isInteger) ? Int32Array.from(values) : Float64Array.from(values)];
    }),
  );
}

function move(units: readonly Unit[]): void {
  for (let tick = 0; tick < 10; tick++) {
    for (const unit of units) {
      unit.x += unit.vx;
      unit.y += unit.vy;
      unit.cooldown = (unit.cooldown + 1) % 40;
    }
  }
}

/** Median CPU milliseconds of each task. They take turns, so that other load on the machine hits all alike. */
function measure<Name extends string>(tasks: Record<Name, () => unknown>): Record<Name, number> {
  const runs = Object.entries<() => unknown>(tasks).map(([name, task]) => ({ name, task, timesMs: [] as number[] }));
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const { task, timesMs } of runs) {
      const before = process.cpuUsage();
      task();
      const { user, system } = process.cpuUsage(before);
      if (round >= 0) timesMs.push((user + system) / 1000);
    }
  }
  return Object.fromEntries(runs.map(({ name, timesMs }) => [name, median(timesMs)])) as Record<Name, number>;
}

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1]!;
}

function compressorStepMs(bytes: Uint8Array): number {
  const compressor = new Compressor(bytes);
  const timesMs: number[] = [];
  for (let done = false; !done; ) {
    const startMs = performance.now();
    done = compressor.step() !== undefined;
    timesMs.push(performance.now() - startMs);
  }
  return median(timesMs);
}

export async function run(): Promise<void> {
  const state = { units: Array.from({ length: UNIT_COUNT }, (_, id) => makeUnit(id)) };
  const columns = toColumns(state.units);
  // Real states hold other things too, which costs code that has been tuned to one kind of object.
  const byId = Object.fromEntries(state.units.slice(0, 200).map((unit) => [unit.id, { name: "u", path: [unit.x] }]));
  for (let i = 0; i < 50; i++) checksumState({ byId, seen: new Set([1]), names: new Map([["a", [{}]]]) }, classes);

  const sums = measure({
    json: () => hashString(JSON.stringify(state)),
    plain: () => checksumState(state, classes, TIMED),
    typed: () => checksumState(columns, classes),
  });
  console.log("The checksum alone, of 10,000 units of 12 numbers");
  print("plain objects", sums.plain, "ms");
  print("against JSON.stringify plus a hash", sums.json / sums.plain, "times faster", { atLeast: PLAIN_TARGET });
  print("typed arrays", sums.typed, "ms");
  print("against JSON.stringify plus a hash", sums.json / sums.typed, "times faster", { atLeast: TYPED_TARGET });
  for (const [label, form] of Object.entries(OTHER_FORMS)) {
    const other = { units: state.units.map(form) };
    const game = new ClassRegistry();
    const { json, sum } = measure({
      json: () => hashString(JSON.stringify(other)),
      sum: () => checksumState(other, game, TIMED),
    });
    print(label, sum, "ms");
    print("against JSON.stringify plus a hash", json / sum, "times faster", { atLeast: PLAIN_TARGET });
  }

  const snapshot = encodeState(state, classes);
  const packed = compress(snapshot);
  const restored = decodeState(snapshot, classes) as typeof state;
  const times = measure({
    encode: () => encodeState(state, classes),
    decode: () => decodeState(snapshot, classes),
    compress: () => compress(snapshot),
    decompress: () => decompress(packed),
  });
  const moves = measure({ original: () => move(state.units), restored: () => move(restored.units) });
  console.log("Snapshot of the same units as plain objects");
  print("size", snapshot.length / 1000, "kB");
  print("compressed", packed.length / 1000, "kB");
  for (const [task, timeMs] of Object.entries(times)) print(`time to ${task}`, timeMs, "ms");
  print("one step of compression", compressorStepMs(snapshot), "ms");
  print("simulating restored units, against the originals", moves.restored / moves.original, "times");
}
