// The public `Replay`, and `openReplay`.

import { LockstrideError } from "../base/errors.ts";
import { opaque } from "../base/opaque.ts";
import { toBytes } from "../files/container.ts";
import { copyPlayer } from "../game/context.ts";
import { Listeners } from "../game/listeners.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame, CommandOf, EventOf, ProfileOf, StateOf } from "../game/types.ts";
import { describe } from "../game/wording.ts";
import { Playhead, type Step } from "./playhead.ts";
import { readTimeline } from "./timeline.ts";

/** What a replay's listeners get. */
export interface ReplayEvents<G extends AnyGame> {
  /** After every tick that is run, also during a seek. */
  tick: (tick: number) => void;
  /** `state` was replaced, by a keyframe or by undoing a command: drop sprites and references. */
  reset: () => void;
  /** From `ctx.emit`; none during a seek. */
  event: (event: EventOf<G>) => void;
  /**
   * One of the game's commands ran, from a player or the console; its events follow. `seat` is -1 for a dedicated
   * server's console. None for one that was refused or undone, for held input or `ctx.run`, or during a seek.
   */
  command: (command: CommandOf<G> & { readonly seat: number }) => void;
}

/** A recorded game, standing at one of its ticks. */
export interface Replay<G extends AnyGame = AnyGame> {
  /** The live state, not a copy; for reading. */
  readonly state: StateOf<G>;
  readonly tick: number;
  /** What `match.checksum` was at this tick. */
  readonly checksum: number;
  /** Who holds a seat at this tick, as in `ctx.players`. */
  readonly players: readonly {
    readonly seat: number;
    readonly id: string | null;
    readonly name: string;
    readonly admin: boolean;
    readonly computer: boolean;
    readonly profile: ProfileOf<G>;
  }[];
  /** Its first tick. Above 0 for a late joiner, a loaded game, or a recording that outgrew its limit. */
  readonly start: number;
  /** Its last tick. If the rules threw and stopped the match, that is the tick which throws. */
  readonly length: number;
  /** Goes to a tick from 0 to `length`, or if the machine did not record that one, to the next that it did. */
  seek(tick: number): void;
  /**
   * Goes to the next recorded tick; false at the end. Like `seek`, it throws `out-of-sync` where a checksum differs, and
   * the rules' own error where that stopped the match.
   */
  step(): boolean;
  /** Listens for `tick`, `reset`, `event` or `command`. Returns a function that unsubscribes. */
  on<Name extends keyof ReplayEvents<G>>(event: Name, listener: ReplayEvents<G>[Name]): () => void;
}

export async function openReplay<G extends AnyGame>(game: G, bytes: Uint8Array | ArrayBuffer): Promise<Replay<G>> {
  const rules = rulebookOf(game);
  // A copy, since turns are read only when they are played.
  const playhead = new Playhead(rules, readTimeline(toBytes("replay", bytes).slice(), rules));
  const listeners = new Listeners<ReplayEvents<G>>(["tick", "reset", "event", "command"], "A replay has no event");

  function announce({ commands, events }: Step): void {
    let count = 0;
    const announceEvents = (until: number): void => {
      while (count < until) listeners.emit("event", events[count++] as EventOf<G>);
    };
    for (const { eventCount, seat, name, args } of commands) {
      announceEvents(eventCount);
      listeners.emit("command", { seat, name, args } as CommandOf<G> & { seat: number });
    }
    announceEvents(events.length);
  }

  function step(isQuiet: boolean): boolean {
    if (playhead.isAtEnd) return false;
    const { state, tick } = playhead.simulation;
    let step: Step;
    try {
      step = playhead.step();
    } finally {
      if (playhead.simulation.state !== state) listeners.emit("reset");
    }
    if (!isQuiet) announce(step);
    // Rules that have been fixed get through the turn that stopped the match, which may be no tick.
    if (!step.jumped && playhead.simulation.tick === tick) return false;
    listeners.emit("tick", playhead.simulation.tick);
    return true;
  }

  const replay: Replay<G> = {
    get state() {
      return playhead.simulation.state;
    },
    get tick() {
      return playhead.simulation.tick;
    },
    get checksum() {
      return playhead.world.checksum;
    },
    get players() {
      return playhead.world.session.roster.players.map(copyPlayer);
    },
    start: playhead.simulation.tick,
    length: playhead.lastTick,
    step: () => step(false),
    seek(tick) {
      if (!Number.isInteger(tick) || tick < 0 || tick > playhead.lastTick) {
        const problem = `seek takes a whole number from 0 to ${playhead.lastTick}, not ${describe(tick)}.`;
        throw new LockstrideError("invalid-option", problem);
      }
      if (playhead.approach(tick)) listeners.emit("reset");
      while (playhead.simulation.tick < tick && step(true));
    },
    on: (name, listener) => listeners.on(name, listener),
  };
  return opaque(replay, "Replay");
}
