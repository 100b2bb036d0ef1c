import { MARGIN_FACTORS, rateAtSpeed } from "../session/timing.ts";
import type { Needs } from "../shared/context.ts";
import { SILENCE_MS } from "../shared/liveness.ts";
import type { Members } from "./members.ts";
import type { Pacing } from "./pacing.ts";
import type { Removals } from "./removals.ts";
import type { Sequencer } from "./sequencer.ts";
import { type Conditions, isSame, nextTiming } from "./timing-policy.ts";

interface Deps extends Needs<"cost" | "liveness" | "rules" | "settings" | "timeline"> {
  readonly members: Members;
  readonly pacing: Readonly<Pacing>;
  readonly removals: Removals;
  readonly sequencer: Readonly<Sequencer>;
}

/** Keeps a strict match moving: orders the timing that makes waits rare, and removes a seat that holds it up. */
export class StrictTiming {
  private calmSince: number | undefined;

  constructor(private readonly deps: Deps) {}

  review(now: number): void {
    const { liveness, members, pacing, removals, sequencer, timeline } = this.deps;
    if (!pacing.isStrict) return;
    const isHeard = (fingerprint: string): boolean => {
      const member = members.get(fingerprint);
      return member !== undefined && liveness.silenceOf(member.link, now) < SILENCE_MS;
    };
    for (const fingerprint of pacing.stalled(timeline.session, isHeard, now)) removals.remove(fingerprint, "timed out");
    if (sequencer.hasOrders) return;

    const current = timeline.session.controls.timing;
    const { timing, calmSince } = nextTiming({ timing: current, calmSince: this.calmSince }, this.conditions(), now);
    this.calmSince = calmSince;
    if (isSame(timing, current)) return;
    const isFull = timing.tickRate !== current.tickRate || timing.period !== current.period;
    sequencer.order(isFull ? { kind: "timing", ...timing } : { kind: "lookAhead", lookAhead: timing.lookAhead });
  }

  private conditions(): Conditions {
    const { cost, members, pacing, rules, settings, timeline } = this.deps;
    const { speed, margin, batched } = timeline.session.controls;
    const counted = pacing.countedSeats.flatMap((fingerprint) => members.get(fingerprint) ?? []);
    return {
      links: counted.map(({ link, vitals }) => ({
        roundTripMs: link.rttMs,
        bufferMs: vitals.bufferMs,
        loss: link.loss,
      })),
      simulationMs: Math.max(cost.tickMs, ...counted.map(({ vitals }) => vitals.simulationTenthsMs / 10)),
      wantedRate: rateAtSpeed(rules.tickRate, speed),
      marginFactor: MARGIN_FACTORS[margin]!,
      batched,
      leastPeriod: settings.config.sendPeriod,
    };
  }
}
