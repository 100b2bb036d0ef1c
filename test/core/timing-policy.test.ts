import { expect, test } from "vitest";
import { createRandom } from "../../src/game/random.ts";
import { nextTiming } from "../../src/lockstep/master/timing-policy.ts";
import { checkFullTiming, checkLookAhead, MAX_TICK_RATE } from "../../src/lockstep/session/timing.ts";

const LEAST = { tickRate: MAX_TICK_RATE, period: 1, lookAhead: 2 };

/** At 50 ms a tick, with a perfect link beside the one that is described. */
function conditions({ roundTripMs = 0, bufferMs = 0, loss = 0, ...rest }) {
  const links = [
    { roundTripMs: 0, bufferMs: 0, loss: 0 },
    { roundTripMs, bufferMs, loss },
  ];
  return { links, simulationMs: 1, wantedRate: 20, marginFactor: 1, batched: false, leastPeriod: 1, ...rest };
}

/** Reviews ten times a second, and returns each change of the look-ahead with its time. */
function lookAheads(lookAhead, forMs, roundTripAt) {
  let state = { timing: { ...LEAST, lookAhead }, calmSince: undefined };
  const changes = [];
  for (let now = 0; now <= forMs; now += 100) {
    const before = state.timing.lookAhead;
    state = nextTiming(state, conditions({ roundTripMs: roundTripAt(now) }), now);
    if (state.timing.lookAhead !== before) changes.push([now, state.timing.lookAhead]);
  }
  return changes;
}

test.each([
  [{}, {}],
  [{ roundTripMs: 200 }, { lookAhead: 5 }],
  [{ roundTripMs: 201 }, { lookAhead: 6 }],
  [{ roundTripMs: 200, bufferMs: 100 }, { lookAhead: 7 }],
  [{ roundTripMs: 200, marginFactor: 3 }, { lookAhead: 13 }],
  // Two reports in a row are lost once in 400 times, and each costs half a tick.
  [{ roundTripMs: 200, loss: 0.05 }, { lookAhead: 6 }],
  [{ roundTripMs: 60_000 }, { lookAhead: 250 }],
  [{ roundTripMs: 500, simulationMs: 90 }, { lookAhead: 11 }],
  [{ batched: true, roundTripMs: 400 }, { lookAhead: 9 }],
  [
    { batched: true, roundTripMs: 401 },
    { period: 2, lookAhead: 12 },
  ],
  [
    { batched: true, leastPeriod: 3 },
    { period: 3, lookAhead: 9 },
  ],
  [{ batched: true, simulationMs: 45 }, {}],
  [
    { batched: true, simulationMs: 90 },
    { tickRate: 10, lookAhead: 4 },
  ],
])("%j tightens the timing at once to %j", (given, changes) => {
  const { timing } = nextTiming({ timing: LEAST, calmSince: undefined }, conditions(given), 0);
  expect(timing).toEqual({ ...LEAST, ...changes });
});

test("the look-ahead falls after 15 s, by halves, to what a link 25% worse would need", () => {
  expect(lookAheads(14, 60_000, () => 200)).toEqual([
    [15_000, 10],
    [17_000, 8],
    [19_000, 7],
    [21_000, 6],
  ]);
});

test("it holds steady where a link 25% worse would not fit a shorter one", () => {
  expect(lookAheads(6, 60_000, () => 170)).toEqual([]);
});

test("one bad moment starts the 15 s again", () => {
  expect(lookAheads(7, 30_000, (now) => (now === 10_000 ? 300 : 200))).toEqual([[25_100, 6]]);
});

test.each([false, true])("every change is one that the session accepts (batched: %s)", (batched) => {
  const random = createRandom(1);
  let state = { timing: LEAST, calmSince: undefined };
  const verdicts = [];
  for (let round = 0; round < 300; round++) {
    const [roundTripMs, simulationMs, loss] = [20_000, 1500, 1].map((most) => most * random.float() ** 6);
    for (let step = 0; step < 4; step++) {
      const old = state.timing;
      state = nextTiming(state, conditions({ roundTripMs, simulationMs, loss, batched }), (4 * round + step) * 15_000);
      const { tickRate, period, lookAhead } = state.timing;
      if (tickRate !== old.tickRate || period !== old.period) verdicts.push(checkFullTiming(state.timing, batched));
      else if (lookAhead !== old.lookAhead) verdicts.push(checkLookAhead(lookAhead, period));
    }
  }
  expect(verdicts.length).toBeGreaterThan(200);
  expect(verdicts.filter(Boolean)).toEqual([]);
});
