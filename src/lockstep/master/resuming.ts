import { mixHash } from "../../state/hash.ts";
import { MAX_SEAT } from "../../wire/limits.ts";
import type { Charter } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import type { Refusals } from "../refusals.ts";
import { TurnLog } from "../turn-log.ts";
import { leastLookAhead, MAX_TICK_RATE } from "../world/timing.ts";
import type { World } from "../world/world.ts";
import { Master } from "./master.ts";

/** What a dedicated server has of the match that it ran before. */
export interface FormerMatch {
  readonly charter: Pick<Charter, "matchId" | "pacing" | "sendPeriod">;
  readonly epoch: number;
  readonly world: World;
  readonly log: TurnLog;
  readonly refusals: Refusals;
  /** Its rules fail on the next tick, so it must not step. */
  readonly isStuck: boolean;
}

/** Makes a machine the master of its former match, in a new epoch and under the settings of this start. */
export function resumeMatch(machine: Machine, charter: Charter, batched: boolean, former: FormerMatch): void {
  const { world, log } = former;
  const outline = () => JSON.stringify([world.controls, world.roster.humans, world.deferred.all.length]);
  const before = outline();
  machine.runner.world = world;
  machine.runner.refusals = former.refusals;
  adjust(former, charter, batched);
  // No turn holds those changes. Another history has everyone who returns take a snapshot.
  const isAdjusted = outline() !== before;
  machine.charter = { ...charter, matchId: former.charter.matchId, contentHash: machine.content.hash };
  machine.runner.install(world, isAdjusted ? new TurnLog(log.last, mixHash(log.historyAt(log.last)!, 1)) : log);

  const master = new Master(machine, former.epoch + 1);
  // A number that no seat has. The command marks where the timelines part, for the replays of those who ran further.
  master.order({ kind: "lead", seat: MAX_SEAT });
  machine.assume(master);
}

function adjust(former: FormerMatch, { pacing, sendPeriod }: Charter, batched: boolean): void {
  const { world } = former;
  const { controls } = world;
  const isPacedAlike = pacing === former.charter.pacing && sendPeriod === former.charter.sendPeriod;
  if (!isPacedAlike || batched !== controls.batched) {
    controls.timing = { tickRate: MAX_TICK_RATE, period: sendPeriod, lookAhead: leastLookAhead(sendPeriod) };
  }
  controls.batched = batched;
  if (former.isStuck) {
    controls.paused = true;
    world.discardDeferred("the game failed before it could run");
  }
}
