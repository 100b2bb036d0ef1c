import type { Machine } from "../machine.ts";
import { SILENCE_MS } from "../role.ts";
import { MARGIN_FACTORS, rateAtSpeed } from "../world/timing.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";
import { type Conditions, isSame, nextTiming } from "./timing-policy.ts";

/** A seat that is heard but does not move on is waited for this long. A silent one is, until its hold runs out. */
const STALL_MS = 10_000;

interface Counted {
  /** It has sent all its commands for the turns through this one. */
  through: number;
  stalledSince?: number;
}

/** What strict pacing adds to the master: whom a turn waits for, and the timing that keeps such waits rare. */
export class StrictPace {
  /** By fingerprint. A seat is still counted when its link is gone; that is what the match waits for. */
  private readonly counted = new Map<string, Counted>();
  private calmSince: number | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  /** A seat counts from one look-ahead after it has caught up. */
  count(member: Member): void {
    const { turn, controls } = this.machine.world!;
    const through = turn + controls.timing.lookAhead;
    if (!this.counted.has(member.fingerprint)) this.counted.set(member.fingerprint, { through });
  }

  discount(fingerprint: string): void {
    this.counted.delete(fingerprint);
  }

  /** The first turn that a seat can still give commands for. */
  openTurnOf(member: Member): number {
    return (this.counted.get(member.fingerprint)?.through ?? -1) + 1;
  }

  reported(member: Member, tick: number): void {
    const counted = this.counted.get(member.fingerprint);
    // One that was still loading when play began counts again once it has caught up.
    if (!counted && member.stage === "active" && member.seat && tick > this.machine.world!.turn) this.count(member);
    if (!counted || tick - 1 <= counted.through) return;
    counted.through = tick - 1;
    counted.stalledSince = undefined;
  }

  /** The fingerprints of the seats that the next turn lacks a report from. */
  awaited(): string[] {
    const world = this.machine.world!;
    const awaited: string[] = [];
    if (world.isStepping) for (const [seat, { through }] of this.counted) if (through <= world.turn) awaited.push(seat);
    return awaited;
  }

  /** Time in which the master was frozen is not held against anyone. */
  thawed(): void {
    for (const counted of this.counted.values()) counted.stalledSince = undefined;
  }

  review(now: number): void {
    const { machine, master } = this;
    for (const fingerprint of this.awaited()) {
      const counted = this.counted.get(fingerprint)!;
      const member = master.members.get(fingerprint);
      const isHeard = member && machine.silenceOf(member.link, now) < SILENCE_MS;
      counted.stalledSince = isHeard ? (counted.stalledSince ?? now) : undefined;
      if (now - (counted.stalledSince ?? now) >= STALL_MS) master.remove(fingerprint, "timed out");
    }
    if (!master.hasOrders) this.adapt(now);
  }

  private adapt(now: number): void {
    const current = this.machine.world!.controls.timing;
    const { timing, calmSince } = nextTiming({ timing: current, calmSince: this.calmSince }, this.conditions(), now);
    this.calmSince = calmSince;
    if (isSame(timing, current)) return;
    const isFull = timing.tickRate !== current.tickRate || timing.period !== current.period;
    this.master.order(isFull ? { kind: "timing", ...timing } : { kind: "lookAhead", lookAhead: timing.lookAhead });
  }

  private conditions(): Conditions {
    const { charter, rules, runner, world } = this.machine;
    const { speed, margin, batched } = world!.controls;
    const members = [...this.counted.keys()].flatMap((fingerprint) => this.master.members.get(fingerprint) ?? []);
    return {
      links: members.map(({ link, vitals }) => ({
        roundTripMs: link.rttMs,
        bufferMs: vitals.bufferMs,
        loss: link.loss,
      })),
      simulationMs: Math.max(runner.tickMs, ...members.map(({ vitals }) => vitals.simulationTenthsMs / 10)),
      wantedRate: rateAtSpeed(rules.tickRate, speed),
      marginFactor: MARGIN_FACTORS[margin]!,
      batched,
      leastPeriod: charter!.sendPeriod,
    };
  }
}
