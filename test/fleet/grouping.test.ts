import fc from "fast-check";
import { expect, test } from "vitest";
import { groupsOf } from "../../src/coordinator/matchmaking/grouping.ts";

const WAIT_MS = fc.nat(20_000);

/** `window` is that of the ratings. */
function queues(window, maxEntries) {
  return fc.integer({ min: 1, max: 6 }).chain((maxPlayers) => {
    const rules = fc.record({
      minPlayers: fc.integer({ min: 1, max: maxPlayers }),
      maxPlayers: fc.constant(maxPlayers),
      startAfterMs: WAIT_MS,
      computersAfterMs: fc.option(WAIT_MS, { nil: undefined, freq: 2 }),
      ratingWindow: window,
      ratingWindowPerSecond: fc.nat(20),
    });
    const entry = fc.record({
      size: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: maxPlayers })),
      rating: fc.option(fc.nat(1000), { nil: undefined }),
      waitedMs: WAIT_MS,
    });
    return fc.tuple(fc.array(entry, { maxLength: maxEntries, size: "max" }), rules);
  });
}

const check = (values, holds) => fc.assert(fc.property(values, holds), { seed: 1, numRuns: 500 });
const sizeOf = (entries) => entries.reduce((sum, { size }) => sum + size, 0);

test("nobody is in two groups, and each group obeys the queue by the wait of its first entry", () => {
  check(queues(fc.nat(200), 60), ([all, rules]) => {
    const groups = [...groupsOf(all, rules)];
    const placed = groups.flatMap(({ entries }) => entries);
    expect(new Set(placed).size).toBe(placed.length);
    const waits = groups.map(({ entries }) => entries[0].waitedMs);
    expect(waits).toEqual(waits.toSorted((a, b) => b - a));
    for (const { entries, hasComputers } of groups) {
      const [{ waitedMs, rating }] = entries;
      const size = sizeOf(entries);
      expect(size).toBeLessThanOrEqual(rules.maxPlayers);
      expect(hasComputers).toBe(size < rules.maxPlayers && waitedMs >= rules.computersAfterMs);
      const least = waitedMs >= rules.startAfterMs ? rules.minPlayers : rules.maxPlayers;
      expect(size).toBeGreaterThanOrEqual(hasComputers ? 1 : least);
      const window = rules.ratingWindow + (rules.ratingWindowPerSecond * waitedMs) / 1000;
      expect(entries.filter((other) => Math.abs(other.rating - rating) > window)).toEqual([]);
    }
  });
});

test("of those who are left waiting, no selection could have had a match", () => {
  check(queues(fc.constant(1000), 9), ([all, rules]) => {
    const placed = [...groupsOf(all, rules)].flatMap(({ entries }) => entries);
    const left = all.filter((entry) => !placed.includes(entry));
    const selections = left.reduce((found, entry) => found.flatMap((some) => [some, [...some, entry]]), [[]]);
    const couldPlay = (some) => {
      const waitedMs = Math.max(...some.map((entry) => entry.waitedMs));
      const least = waitedMs >= rules.startAfterMs ? rules.minPlayers : rules.maxPlayers;
      return sizeOf(some) <= rules.maxPlayers && (sizeOf(some) >= least || waitedMs >= rules.computersAfterMs);
    };
    expect(selections.filter(couldPlay)).toEqual([]);
  });
});

test("lone players of one rating are served in the order of their wait", () => {
  check(fc.tuple(fc.uniqueArray(WAIT_MS, { maxLength: 60 }), fc.integer({ min: 1, max: 6 })), ([waits, players]) => {
    const rules = {
      minPlayers: players,
      maxPlayers: players,
      startAfterMs: 0,
      ratingWindow: 0,
      ratingWindowPerSecond: 0,
    };
    const groups = [
      ...groupsOf(
        waits.map((waitedMs) => ({ size: 1, rating: undefined, waitedMs })),
        rules,
      ),
    ];
    expect(groups.flatMap(({ entries }) => entries.map(({ waitedMs }) => waitedMs))).toEqual(
      waits.toSorted((a, b) => b - a).slice(0, waits.length - (waits.length % players)),
    );
  });
});
