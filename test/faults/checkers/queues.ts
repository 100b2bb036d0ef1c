import { MAX_LOGGED_TURNS } from "../../../src/lockstep/shared/turn-log.ts";
import { WINDOW_COMMANDS } from "../../../src/wire/limits.ts";
import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/** A link in use, a standby that each side dialled, and one that is being replaced. */
const LINKS_PER_PEER = 4;
const MOST_BACKLOG_BYTES = 128 * 1024;
const MAX_TICK_RATE = 60;
/** Far more than a user sends. */
const MOST_COMMANDS_PER_SECOND = 16;
/** What a machine that keeps up may have on hand. */
const TURNS_AT_REST = 30;
const BACKLOG_AT_REST_BYTES = 4096;

type Gauge = readonly [what: string, size: number, limit: number, limitAtRest: number];

/**
 * Every queue stays bounded, and drains once the faults are over. A short run cannot reach most of the library's own
 * limits, so these are the far lower ones that the run's size allows.
 */
export function checkQueues(stage: Stage, fail: Fail): Checker {
  const count = stage.devices.length;
  const seconds = Math.max(16, stage.plan.faultsForMs / 1000);
  const mostTurns = seconds * MAX_TICK_RATE;
  const mostCommands = seconds * MOST_COMMANDS_PER_SECOND;
  // A desync report holds the state of each side.
  const mostBytes = MOST_BACKLOG_BYTES + 8 * (stage.plan.mapBytes ?? 0);

  function gaugesOf({ machine }: Joined): Gauge[] {
    const sizes = machine.sizes();
    return [
      ["links", sizes.links, LINKS_PER_PEER * count, LINKS_PER_PEER * count],
      ["contacts", sizes.contacts, count, count],
      ["members", sizes.members, count, count],
      ["logged turns", sizes.loggedTurns, MAX_LOGGED_TURNS, MAX_LOGGED_TURNS],
      ["unacknowledged bytes", sizes.linkBacklog, mostBytes, BACKLOG_AT_REST_BYTES],
      ["turns to run", sizes.turnsToRun, mostTurns, TURNS_AT_REST],
      ["turns out of order", sizes.turnsOutOfOrder, mostTurns, TURNS_AT_REST],
      ["unsealed commands", sizes.unsealedCommands, mostCommands, 0],
      ["commands of one seat", sizes.commandsOfOneSeat, WINDOW_COMMANDS, 0],
      ["deferred commands", sizes.deferredCommands, mostCommands * count, 0],
    ];
  }

  function firstExcess(isAtRest: boolean): string | undefined {
    for (const participant of stage.present) {
      for (const [what, size, limit, limitAtRest] of gaugesOf(participant)) {
        if (size > (isAtRest ? limitAtRest : limit)) return `${participant.name} holds ${size} ${what}`;
      }
    }
    return undefined;
  }

  return {
    look() {
      const excess = firstExcess(false);
      if (excess) fail(excess);
    },
    isWaiting: () => firstExcess(true) !== undefined,
    finish() {
      const excess = firstExcess(true);
      if (excess) fail(`${excess} in the end`);
    },
  };
}
