import { describe, expect, test } from "vitest";
import { Pacing } from "../../src/lockstep/master/pacing.ts";

const at = (turn, changes = {}) => ({
  ...{ turn, intervalMs: 50, isStepping: true, controls: { timing: { lookAhead: 4 } } },
  ...changes,
});

/** Seals all that is due, and returns the times that those turns were given. */
function sealDue(pacing, now, session = at(0)) {
  const times = [];
  while (times.length < 100) {
    const time = pacing.poll(session, false, now);
    if (typeof time !== "number") break;
    pacing.sealed(time);
    times.push(time);
  }
  return times;
}

describe("flow pacing", () => {
  test("keeps its cadence however late the timers are", () => {
    const pacing = new Pacing(false, 1000);
    const session = at(0, { intervalMs: 1000 / 60 });
    let last = 0;
    for (let turn = 0; turn <= 3600; turn++) [last] = sealDue(pacing, pacing.dueAt(session) + (turn % 13), session);
    expect(last).toBeCloseTo(61_000, 3);
  });

  test("takes a timer that is a fraction early for one on time", () => {
    const pacing = new Pacing(false, 0);
    expect([0, 49, 49.7].map((now) => sealDue(pacing, now))).toEqual([[0], [], [50]]);
  });

  test("makes up for a hiccup, but for no more than 250 ms", () => {
    const pacing = new Pacing(false, 0);
    expect([0, 210, 5000].map((now) => sealDue(pacing, now))).toEqual([
      [0],
      [50, 100, 150, 200],
      [4750, 4800, 4850, 4900, 4950, 5000],
    ]);
  });

  test("does not rush after it was held, and makes up for hiccups again afterwards", () => {
    const pacing = new Pacing(false, 0);
    sealDue(pacing, 0);
    expect([20, 50, 900].map((now) => pacing.poll(at(1), true, now))).toEqual(["early", "blocked", "blocked"]);
    expect(pacing.blockedSince).toBe(50);
    expect([3000, 3150].map((now) => sealDue(pacing, now))).toEqual([[2975], [3025, 3075, 3125]]);
  });

  test("waits for nobody", () => {
    const pacing = new Pacing(false, 0);
    pacing.count("b", at(0));
    expect([pacing.poll(at(100), false, 0), pacing.reported("b", 5)]).toEqual([0, false]);
  });
});

describe("strict pacing", () => {
  /** "b" and "c" have caught up on turn 10, and so owe nothing through turn 14. */
  function strict() {
    const pacing = new Pacing(true, 0);
    for (const seat of ["b", "c"]) pacing.count(seat, at(10));
    return pacing;
  }

  test("waits for a seat from one look-ahead after it has caught up, and only while the game steps", () => {
    const pacing = strict();
    pacing.count("b", at(14));
    const sessions = [at(13), at(14), at(14, { isStepping: false })];
    expect(sessions.map((session) => pacing.awaited(session))).toEqual([[], ["b", "c"], []]);
    expect(sessions.map((session) => pacing.poll(session, false, 0))).toEqual([0, "blocked", 0]);
  });

  test("takes a report for a turn as all commands for earlier ones, and an overtaken report as nothing", () => {
    const pacing = strict();
    for (const turn of [16, 12]) pacing.reported("b", turn);
    pacing.reported("c", 15);
    expect([pacing.awaited(at(14)), pacing.openTurnOf("b"), pacing.openTurnOf("c")]).toEqual([["c"], 16, 15]);
    pacing.discount("c");
    expect([pacing.awaited(at(14)), pacing.awaited(at(15))]).toEqual([[], ["b"]]);
  });

  test("does not rush after a standstill, though the seats have reported far ahead", () => {
    const pacing = strict();
    expect(sealDue(pacing, 0, at(14))).toEqual([]);
    for (const seat of ["b", "c"]) pacing.reported(seat, 100);
    expect(sealDue(pacing, 4000, at(14))).toEqual([3975]);
  });

  test("names a seat that is heard but has not moved on for 10 s, and never a silent one", () => {
    const pacing = strict();
    const stalled = (now) => pacing.stalled(at(14), (seat) => seat === "b", now);
    expect([1000, 10_999, 11_000, 99_000].map(stalled)).toEqual([[], [], ["b"], ["b"]]);
  });

  test.each([
    ["a silence", (pacing) => pacing.stalled(at(20), () => false, 8000), []],
    ["the master's own suspension", (pacing) => pacing.resumed(), []],
    ["a step forward", (pacing) => pacing.reported("b", 16), ["c"]],
    ["a repeated report", (pacing) => pacing.reported("b", 15), ["b", "c"]],
  ])("after %s, keeps counting those 10 s only for the seats that have no excuse", (_, interrupt, early) => {
    const pacing = strict();
    const stalled = (now) => pacing.stalled(at(20), () => true, now);
    stalled(0);
    interrupt(pacing);
    expect([9000, 18_999, 19_000].map(stalled)).toEqual([[], early, ["b", "c"]]);
  });
});
