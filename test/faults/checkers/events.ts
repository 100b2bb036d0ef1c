import type { LedgerEvent } from "../game.ts";
import type { Joined, Participant } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** How often one machine has met an event. */
interface Tally {
  /** Raised on `predicted`, and not cancelled. */
  standing: number;
  confirmed: number;
  /** Confirmed while catching up, when it need not be raised. */
  quiet: number;
}

/** Without `x`, which a rollback may move. */
function nameOf(event: LedgerEvent): string {
  return event.kind === "note" ? `note ${event.n} of #${event.author}` : `shot ${event.press} of seat ${event.seat}`;
}

/**
 * On `predicted`, an id is raised once and cancelled at most once. An event that is confirmed has been raised by the
 * next predicted tick, and in the end, or at a close, every other one has been cancelled.
 */
export function checkEvents(stage: Stage, fail: Fail): Checker {
  const tallies = new Map<Participant, Map<string, Tally>>();

  function imbalanceOf(participant: Participant): string | undefined {
    for (const [event, { standing, confirmed, quiet }] of tallies.get(participant) ?? []) {
      if (standing < confirmed) return `${participant.name} confirmed ${event}, and did not raise it`;
      if (standing > confirmed + quiet) {
        return `${participant.name} raised ${event} ${standing} times without cancelling, for ${confirmed + quiet} that came true`;
      }
    }
    return undefined;
  }

  function follow(participant: Joined): void {
    const { machine, match, name } = participant;
    const own = new Map<string, Tally>();
    const raised = new Map<number, { event: string; isCancelled: boolean }>();
    const justConfirmed: string[] = [];
    tallies.set(participant, own);
    function tallyOf(event: string): Tally {
      if (!own.has(event)) own.set(event, { standing: 0, confirmed: 0, quiet: 0 });
      return own.get(event)!;
    }

    machine.onQuietEvent((event) => tallyOf(nameOf(event as LedgerEvent)).quiet++);
    match.on("event", (event) => {
      tallyOf(nameOf(event)).confirmed++;
      justConfirmed.push(nameOf(event));
    });
    match.predicted.on("event", (event, id) => {
      if (raised.has(id)) fail(`${name} raised the id ${id} twice`);
      raised.set(id, { event: nameOf(event), isCancelled: false });
      tallyOf(nameOf(event)).standing++;
    });
    match.predicted.on("cancelled", (event, id) => {
      const first = raised.get(id);
      if (first?.event !== nameOf(event)) fail(`${name} cancelled ${nameOf(event)} by an id that it never had`);
      else if (first.isCancelled) fail(`${name} cancelled ${first.event} twice`);
      else first.isCancelled = true;
      tallyOf(nameOf(event)).standing--;
    });
    match.predicted.on("tick", () => {
      for (const event of justConfirmed.splice(0)) {
        const { standing, confirmed } = tallyOf(event);
        if (standing < confirmed) fail(`${name} confirmed ${event}, and did not raise it by the next tick`);
      }
    });
  }

  const firstImbalance = () => stage.present.map(imbalanceOf).find((it) => it !== undefined);
  return {
    joined: follow,
    closed(participant) {
      const imbalance = imbalanceOf(participant);
      if (imbalance) fail(`${imbalance}, when it closed`);
    },
    isWaiting: () => firstImbalance() !== undefined,
    finish() {
      const imbalance = firstImbalance();
      if (imbalance) fail(imbalance);
    },
  };
}
