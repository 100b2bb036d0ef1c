// Strict pacing's choice of timing, as pure functions with the clock as a parameter.

import { leastLookAhead, MAX_LOOK_AHEAD, MAX_PERIOD, MAX_TICK_RATE, type Timing } from "../session/timing.ts";

/** Timing is relaxed only after conditions have allowed it for this long, with headroom. */
const CALM_MS = 15_000;
/** Once calm, the steps down follow each other at this pace. */
const STEP_DOWN_MS = 2_000;
/** A relaxed timing must also do for links and machines that are this much worse. */
const HEADROOM = 1.25;
/** The share of a tick that the slowest machine may spend simulating. */
const SIMULATION_SHARE = 0.9;
/** Round trips of up to this many ticks are served by a packet each tick. */
const TICKS_PER_PERIOD = 8;
/** A lossy link repeats each report after half a tick, so that is what a lost one costs. */
const TICKS_PER_LOST_REPORT = 0.5;

export interface LinkConditions {
  readonly roundTripMs: number;
  /** What its machine's jitter buffer adds, apart from batching. */
  readonly bufferMs: number;
  readonly loss: number;
}

export interface Conditions {
  readonly links: readonly LinkConditions[];
  /** The slowest machine's time for one tick. */
  readonly simulationMs: number;
  /** Ticks a second that the game and the speed ask for. */
  readonly wantedRate: number;
  readonly marginFactor: number;
  readonly batched: boolean;
  readonly leastPeriod: number;
}

export interface PolicyState {
  readonly timing: Timing;
  /** Since when something more relaxed would have done. */
  readonly calmSince: number | undefined;
}

/** Tightens at once; relaxes slowly, and only to what would also serve somewhat worse conditions. */
export function nextTiming({ timing, calmSince }: PolicyState, conditions: Conditions, now: number): PolicyState {
  const tickRate = Math.min(timing.tickRate, affordableRate(conditions, 1));
  const period = Math.max(timing.period, neededPeriod(conditions, tickRate, 1));
  const lookAhead = Math.max(timing.lookAhead, neededLookAhead(conditions, tickRate, period, 1));
  const tightened = legal({ tickRate, period, lookAhead }, timing);
  if (!isSame(tightened, timing)) return { timing: tightened, calmSince: undefined };

  const relaxed = relax(timing, conditions);
  if (isSame(relaxed, timing)) return { timing, calmSince: undefined };
  if (calmSince === undefined || now - calmSince < CALM_MS) return { timing, calmSince: calmSince ?? now };
  return { timing: relaxed, calmSince: now - CALM_MS + STEP_DOWN_MS };
}

export function isSame(a: Timing, b: Timing): boolean {
  return a.tickRate === b.tickRate && a.period === b.period && a.lookAhead === b.lookAhead;
}

function relax(timing: Timing, conditions: Conditions): Timing {
  const tickRate = Math.max(timing.tickRate, affordableRate(conditions, HEADROOM));
  const period = Math.min(timing.period, neededPeriod(conditions, tickRate, HEADROOM));
  const needed = neededLookAhead(conditions, tickRate, period, HEADROOM);
  const halfway = Math.floor((timing.lookAhead + needed) / 2 / period) * period;
  const isOnlyLookAhead = tickRate === timing.tickRate && period === timing.period;
  const lookAhead = Math.max(needed, halfway);
  return legal(
    { tickRate, period, lookAhead: isOnlyLookAhead ? Math.min(lookAhead, timing.lookAhead) : lookAhead },
    timing,
  );
}

function affordableRate({ simulationMs, wantedRate, batched }: Conditions, headroom: number): number {
  const rate = Math.floor((1000 * SIMULATION_SHARE) / (simulationMs * headroom));
  return !batched || rate >= wantedRate ? MAX_TICK_RATE : Math.max(1, rate);
}

function neededPeriod(conditions: Conditions, tickRate: number, headroom: number): number {
  if (!conditions.batched) return 1;
  const roundTripMs = Math.max(0, ...conditions.links.map((link) => link.roundTripMs)) * headroom;
  const period = Math.ceil(roundTripMs / intervalMs(conditions, tickRate) / TICKS_PER_PERIOD);
  return Math.min(MAX_PERIOD, Math.max(conditions.leastPeriod, period));
}

/** A turn must go out, run and be reported on before the turn that the report is for comes due. */
function neededLookAhead(conditions: Conditions, tickRate: number, period: number, headroom: number): number {
  const ticksUnderWay = conditions.links.map(({ roundTripMs, bufferMs, loss }) => {
    const underWayMs = (roundTripMs * conditions.marginFactor + bufferMs) * headroom;
    return underWayMs / intervalMs(conditions, tickRate) + lostReportsToBear(loss * headroom) * TICKS_PER_LOST_REPORT;
  });
  // A batch waits a period less one tick on its way out, and its report covers a whole period.
  return Math.max(2 * period, Math.ceil(Math.max(0, ...ticksUnderWay)) + 2 * period - 1);
}

/** How many reports in a row may be lost, so that under one report in 500 is late. */
function lostReportsToBear(loss: number): number {
  return loss < 0.002 ? 0 : Math.min(6, Math.ceil(Math.log(0.002) / Math.log(Math.min(loss, 0.9))) - 1);
}

function intervalMs({ wantedRate }: Conditions, tickRate: number): number {
  return 1000 / Math.min(wantedRate, tickRate);
}

/** Rounds up to the bounds of a full change, or to the looser ones where only the look-ahead changes. */
function legal({ tickRate, period, lookAhead }: Timing, current: Timing): Timing {
  const isFull = tickRate !== current.tickRate || period !== current.period;
  const periods = Math.ceil(Math.max(lookAhead, isFull ? leastLookAhead(period) : 2 * period) / period);
  return { tickRate, period, lookAhead: Math.min(periods, Math.floor(MAX_LOOK_AHEAD / period)) * period };
}
