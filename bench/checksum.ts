import { checksumState } from "../src/state/checksum.ts";
import { ClassRegistry } from "../src/state/classes.ts";
import { Compressor, compress, decompress } from "../src/state/compress.ts";
import { hashString } from "../src/state/hash.ts";
import { decodeState, encodeState } from "../src/state/snapshot.ts";

const UNIT_COUNT = 10_000;
const WARM_UP_ROUNDS = 15;
const ROUNDS = 41;
const PLAIN_TARGET = 10;
const TYPED_TARGET = 25;

const classes = new ClassRegistry();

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

/** Median milliseconds of each task. They take turns, so that other load on the machine hits all alike. */
function measure<Name extends string>(tasks: Record<Name, () => unknown>): Record<Name, number> {
  const runs = Object.entries<() => unknown>(tasks).map(([name, task]) => ({ name, task, timesMs: [] as number[] }));
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const { task, timesMs } of runs) {
      const startMs = performance.now();
      task();
      if (round >= 0) timesMs.push(performance.now() - startMs);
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

const ms = (value: number): string => `${value.toFixed(2)} ms`;
const kB = (bytes: Uint8Array): string => `${Math.round(bytes.length / 1000)} kB`;

export async function run(): Promise<void> {
  const state = { units: Array.from({ length: UNIT_COUNT }, (_, id) => makeUnit(id)) };
  const columns = toColumns(state.units);
  // Real states hold other things too, which costs code that has been tuned to one kind of object.
  const byId = Object.fromEntries(state.units.slice(0, 200).map((unit) => [unit.id, { name: "u", path: [unit.x] }]));
  for (let i = 0; i < 50; i++) checksumState({ byId, seen: new Set([1]), names: new Map([["a", [{}]]]) }, classes);

  const sums = measure({
    json: () => hashString(JSON.stringify(state)),
    plain: () => checksumState(state, classes),
    typed: () => checksumState(columns, classes),
  });
  const ratio = (timeMs: number, target: number): string => {
    const times = sums.json / timeMs;
    return `${ms(timeMs)}, ${times.toFixed(1)} times faster (target ${target}: ${times >= target ? "met" : "MISSED"})`;
  };
  console.log(`Checksum of ${UNIT_COUNT} units of 12 numbers`);
  console.log(`  JSON.stringify plus a hash  ${ms(sums.json)}`);
  console.log(`  plain objects               ${ratio(sums.plain, PLAIN_TARGET)}`);
  console.log(`  typed arrays                ${ratio(sums.typed, TYPED_TARGET)}`);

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
  console.log(`  size                        ${kB(snapshot)}, ${kB(packed)} compressed`);
  console.log(`  encode, decode              ${ms(times.encode)}, ${ms(times.decode)}`);
  console.log(`  compress, decompress        ${ms(times.compress)}, ${ms(times.decompress)}`);
  console.log(`  one step of compression     ${ms(compressorStepMs(snapshot))}`);
  console.log(
    `  simulating restored units   ${(moves.restored / moves.original).toFixed(2)} times the originals' time`,
  );
}
