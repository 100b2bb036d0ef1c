import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** The longest lead, and the grace for late turns. */
const MOST_LEAD_MS = 300;

/**
 * Predicted ticks rise, unless the confirmed game has been replaced or has gone back, and their lead is bounded. After
 * healing, a guest with `predict: true` runs ahead again, and what any machine shows for a tick proves right.
 */
export function checkPrediction(stage: Stage, fail: Fail): Checker {
  /** After healing: the states shown for ticks that are yet to be confirmed, and what is amiss with the latest. */
  const records = new Map<Joined, { shown: Map<number, string>; doubt: string | undefined }>();

  function textOf({ blot, map, ...rest }: Joined["match"]["state"]): string {
    return JSON.stringify(rest);
  }

  function follow(participant: Joined): void {
    const { device, machine, match, name } = participant;
    const shown = new Map<number, string>();
    records.set(participant, { shown, doubt: `${name} has run no tick since healing` });
    let last = { tick: -1, at: stage.now };
    let restartedAt = Number.NEGATIVE_INFINITY;
    machine.onRestart(() => (restartedAt = stage.now));
    match.predicted.on("tick", (tick) => {
      if (tick <= last.tick && restartedAt < last.at) fail(`${name} predicted tick ${tick} after ${last.tick}`);
      last = { tick, at: stage.now };
      if (!participant.isAlive || !machine.hasGame()) return;
      const lead = match.predicted.tick - match.tick;
      const most = device.predict === true ? Math.ceil(MOST_LEAD_MS / machine.intervalMs()) : 0;
      if (lead < 0 || lead > most) fail(`${name} is ${lead} ticks ahead, and may be ${most}`);
      if (lead > 0 && stage.now >= stage.healedAt) shown.set(match.predicted.tick, textOf(match.predicted.state));
    });
  }

  function doubtOf(participant: Joined, shown: string | undefined): string | undefined {
    const { device, isMaster, isPlayer, match, name } = participant;
    const mustLead = device.predict === true && isPlayer && !isMaster;
    if (shown === undefined && mustLead) return `${name} did not run ahead to tick ${match.tick}`;
    const [predicted, confirmed] = [shown ?? textOf(match.predicted.state), textOf(match.state)];
    return predicted === confirmed ? undefined : `${name} predicted ${predicted} for ${confirmed}`;
  }

  function firstDoubt(): string | undefined {
    const running = stage.present.filter(({ device, match }) => device.predict && match.status === "running");
    return running.map((it) => records.get(it)!.doubt).find((doubt) => doubt !== undefined);
  }

  return {
    joined: follow,
    ticked(participant) {
      if (stage.now < stage.healedAt || !participant.device.predict || !participant.machine.hasGame()) return;
      const record = records.get(participant)!;
      record.doubt = doubtOf(participant, record.shown.get(participant.match.tick));
    },
    isWaiting: () => firstDoubt() !== undefined,
    finish() {
      const doubt = firstDoubt();
      if (doubt) fail(doubt);
    },
  };
}
