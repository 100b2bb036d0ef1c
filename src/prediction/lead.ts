// How far a player runs ahead, as pure arithmetic. Every time is a parameter.

/** Past this a player gets input delay, not longer rollbacks. */
const MAX_LEAD_MS = 250;
/** For turns that are late. Further ahead than both, the prediction stands still. */
const GRACE_MS = 50;
/** For timers, and for the repeat of a lost packet: more of them, the more are lost. */
const MARGIN_MS = 10;
const MARGIN_MS_PER_LOSS = 500;
/** The share of a tick that the rules may take, with all their runs. */
const SIMULATION_SHARE = 0.8;
/** A tick is at most this much shorter or longer than it should be. */
const MOST_PACE_CHANGE = 0.08;
const PACE_GAIN = 1 / 8;
/** A prediction that is further behind its time has met an outage, and catches up at once. */
const OUTAGE_MS = 250;

export interface Conditions {
  readonly intervalMs: number;
  readonly period: number;
  /** The least ticks from a command to its turn, as strict pacing or a server's setting has it. */
  readonly lookAhead: number;
  /** Absent on the master. */
  readonly link: { readonly roundTripMs: number; readonly bufferMs: number; readonly loss: number } | undefined;
  readonly simulationMs: number;
  /** The share of ticks that bring a rollback. */
  readonly rollbackShare: number;
}

export interface Lead {
  /** How long before a tick is confirmed here its input has to be given, with `marginMs` to spare. */
  readonly neededMs: number;
  readonly marginMs: number;
  /** What the player runs ahead by: that, within the bounds. 0 needs no prediction, or affords none. */
  readonly leadMs: number;
  readonly mostTicks: number;
}

export function leadFor({ intervalMs, period, lookAhead, link, simulationMs, rollbackShare }: Conditions): Lead {
  // A batch of turns is held back until it is whole, and commands wait for a batch of their own.
  const batchMs = period > 1 ? (2 * period - 1) * intervalMs : 0;
  const byLink = link ? link.roundTripMs + link.bufferMs + batchMs : 0;
  const leastMs = Math.max(byLink, (lookAhead - 1) * intervalMs);
  const marginMs = link || leastMs > 0 ? MARGIN_MS + MARGIN_MS_PER_LOSS * (link?.loss ?? 0) : 0;
  // Each tick runs twice, and each rollback runs all the lead again.
  const spareTicks = (SIMULATION_SHARE * intervalMs) / simulationMs - 2;
  const boundMs = spareTicks > 0 ? Math.min(MAX_LEAD_MS, (intervalMs * spareTicks) / rollbackShare) : 0;
  const neededMs = leastMs + marginMs;
  return {
    neededMs,
    marginMs,
    leadMs: Math.min(neededMs, boundMs),
    mostTicks: Math.ceil((boundMs + GRACE_MS) / intervalMs),
  };
}

/** When to run a predicted tick that is best run at `idealAt`, if the one before it was due at `lastAt`. */
export function paceTick(lastAt: number | undefined, idealAt: number, intervalMs: number, now: number): number {
  if (lastAt === undefined || lastAt + intervalMs - idealAt > OUTAGE_MS) return idealAt;
  const most = MOST_PACE_CHANGE * intervalMs;
  const change = Math.max(-most, Math.min(most, (idealAt - lastAt - intervalMs) * PACE_GAIN));
  // Time in which the match stood still is not made up for.
  return Math.max(lastAt + intervalMs + change, Math.min(idealAt, now - intervalMs));
}

/** The ticks of input delay that make up for a short lead. It is slow to change, since that stretches a hold. */
export function inputDelay(
  delay: number,
  actualLeadMs: number,
  { neededMs, marginMs }: Lead,
  intervalMs: number,
): number {
  const least = Math.ceil((neededMs - marginMs / 2 - actualLeadMs) / intervalMs);
  const most = Math.ceil((neededMs - marginMs / 8 - actualLeadMs) / intervalMs);
  return Math.max(0, least, Math.min(delay, most));
}
