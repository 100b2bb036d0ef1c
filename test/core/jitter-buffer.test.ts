import { expect, test } from "vitest";
import { createRandom } from "../../src/game/random.ts";
import { JitterBuffer } from "../../src/lockstep/follower/jitter-buffer.ts";

/**
 * A master seals a turn every 50 ms of its clock, and sends `period` at a time. Each entry is one turn: how long after
 * its sealing it is due here and runs here, and the buffer then. `rate` is how fast this machine's clock goes.
 */
function play(count, transitMs, { masterStart = 0, ownStart = 5000, rate = 1, period = 1 } = {}) {
  const buffer = new JitterBuffer();
  const pace = { intervalMs: 50, period };
  const sealedAt = (turn) => ownStart + 50 * turn * rate;
  const turns = [];
  let now = 0;
  for (let newest = period; newest <= count; newest += period) {
    now = Math.max(now, sealedAt(newest) + transitMs(newest));
    buffer.heard(newest, (masterStart + 50 * newest) % 0x10000, now);
    for (let turn = newest - period + 1; turn <= newest; turn++) {
      buffer.arrived(turn, pace, now);
      const dueMs = buffer.dueAt(turn, pace) - sealedAt(turn);
      turns.push({ dueMs, ranMs: Math.max(dueMs, now - sealedAt(turn)), bufferMs: buffer.bufferMs });
    }
  }
  return turns;
}

const steps = (values) => values.slice(1).map((value, index) => value - values[index]);
const share = (values, holds) => values.filter(holds).length / values.length;
const dues = (turns) => turns.map(({ dueMs }) => dueMs);

function jittery(mostMs) {
  const random = createRandom(1);
  return () => 40 + mostMs * random.float();
}

test("a turn is due at once until the master's clock has been heard", () => {
  expect(new JitterBuffer().dueAt(1, { intervalMs: 50, period: 1 })).toBe(Number.NEGATIVE_INFINITY);
});

test.each([
  [0, 5000],
  [32_700, 0],
  [65_400, 7],
  [12_345, 2 ** 32 - 1000],
])(
  "a steady link costs nothing, across wraps of the 16-bit clock (master from %d, own from %d)",
  (masterStart, ownStart) => {
    expect(new Set(dues(play(3000, () => 40, { masterStart, ownStart })))).toEqual(new Set([40]));
  },
);

test("a turn that is sealed just before the clock wraps, and held up past that, is like any other", () => {
  const from = (masterStart) => dues(play(200, (turn) => (turn === 100 ? 80 : 40), { masterStart }));
  expect(from(0x10000 - 100 * 50 - 10)).toEqual(from(0));
});

test("turns that arrive unevenly run evenly, with no more delay than the jitter calls for", () => {
  const turns = play(3000, jittery(45)).slice(300);
  expect(share(turns, ({ dueMs, ranMs }) => ranMs - dueMs > 15)).toBeLessThan(0.02);
  expect(share(steps(turns.map(({ ranMs }) => ranMs)), (ms) => Math.abs(ms) > 10)).toBeLessThan(0.02);
  expect(Math.max(...dues(turns))).toBeLessThan(40 + 45 + 15);
});

test("the buffer covers a lateness that hits one turn in 25, and not one that hits one in 100", () => {
  const bufferMs = (every) => play(1000, (turn) => (turn % every === 0 ? 85 : 40)).at(-1).bufferMs;
  expect([bufferMs(25), bufferMs(100)]).toEqual([45 - 18, 0]);
});

test("rare long stalls get a buffer of less than a turn, and common ones all that they need", () => {
  const bufferMs = (every) => play(1000, (turn) => (turn % every === 0 ? 200 : 40)).at(-1).bufferMs;
  expect([bufferMs(50), bufferMs(8)]).toEqual([50 - 18, 160 - 4]);
});

test("the playing time follows a longer way by 10 ms a turn, and a shorter one gently", () => {
  const times = dues(play(1200, (turn) => (turn > 300 && turn <= 700 ? 140 : 40)));
  expect([times[299], times[699], times[1199]]).toEqual([40, 140, 40]);
  expect(Math.max(...steps(times))).toBe(10);
  expect(Math.min(...steps(times))).toBeGreaterThanOrEqual(-100 / 8);
});

test.each([0.999, 1.001])("a clock that goes at %d of the master's adds no delay in five minutes", (rate) => {
  const times = dues(play(6000, () => 40, { rate }));
  expect(Math.min(...times)).toBeGreaterThanOrEqual(39);
  expect(Math.max(...times)).toBeLessThan(42);
});

test("an outage of 3 s grows the buffer by less than a turn", () => {
  const buffer = new JitterBuffer();
  const pace = { intervalMs: 50, period: 1 };
  for (let turn = 1; turn <= 100; turn++) buffer.heard(turn, 50 * turn, 50 * turn + 40);
  // After 3 s the newest turn is heard of in time, and those before it come with it.
  buffer.heard(160, 8000, 8040);
  for (let turn = 101; turn <= 160; turn++) buffer.arrived(turn, pace, 8040);
  buffer.heard(161, 8050, 8090);
  expect(buffer.bufferMs).toBeLessThanOrEqual(50 - 18);
});

test("an overtaken packet changes nothing", () => {
  const buffer = new JitterBuffer();
  buffer.heard(10, 500, 540);
  for (let now = 600; now < 630; now++) buffer.heard(now % 2 ? 9 : 10, now % 2 ? 450 : 500, now);
  expect(buffer.dueAt(11, { intervalMs: 50, period: 1 })).toBe(590);
});

test("a batch runs at the master's cadence, from when it arrives", () => {
  expect(new Set(dues(play(600, () => 40, { period: 4 })))).toEqual(new Set([3 * 50 + 40]));
});
