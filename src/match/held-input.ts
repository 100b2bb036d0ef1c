import type { Timer } from "../base/timer.ts";
import { changeInput, type Input, type InputChange, isSameInput, mergeInput } from "../game/inputs.ts";
import type { InputCommand } from "../wire/commands.ts";
import type { RunningMatch } from "./parts.ts";
import { seatOf } from "./views.ts";

/** So many changes go out at once. Past that, as from a mouse, they are merged into one a tick. */
const BURST = 3;
/** While so many commands wait, as in an outage or a pause, changes are merged without being sent. */
const MOST_WAITING = 128;

/** What this peer's player holds down. It travels when it changes, and again whenever the match may have forgotten it. */
export class HeldInput {
  private held: Input;
  /** Since the last sending. */
  private change: InputChange | undefined;
  private isForgotten = false;
  private standing = "";
  private busyUntil = Number.NEGATIVE_INFINITY;
  private readonly timer: Timer;

  constructor(
    private readonly match: RunningMatch,
    private readonly give: (command: InputCommand) => void,
  ) {
    const { clock, rules } = match.peer.context;
    this.held = mergeInput(rules.input);
    this.timer = clock.timer(() => this.flush());
    if (Object.keys(rules.input).length === 0) return;
    match.events.signals.on("changed", () => this.review());
    match.events.signals.on("closed", () => this.timer.stop());
    match.events.listeners.on("reset", () => this.forgotten());
    this.review();
  }

  set(changes: unknown): void {
    const { held, match } = this;
    const { clock, rules } = match.peer.context;
    const input = mergeInput(rules.input, held, changes);
    if (isSameInput(input, held)) return;
    this.change = changeInput(this.change ?? { before: held, seen: held }, input);
    this.held = input;
    if (this.busyUntil - clock.now() < BURST * match.timeline.session.intervalMs) this.flush();
    else this.flushSoon();
  }

  flush(): void {
    const { change, held, isForgotten, match } = this;
    if (!change && !isForgotten) return;
    const { peer, replica, timeline } = match;
    const { clock, commands } = peer.context;
    const { engine, session } = replica.world;
    const seat = seatOf(match);
    if (!session.hasGame || session.hasEnded || !seat?.held || seat.silent) {
      // A tap is not kept for a game that is yet to come.
      this.change = undefined;
      this.isForgotten = true;
    } else if (commands.outbox.unsealed.length + engine.deferred.usageOf(seat.seat).count >= MOST_WAITING) {
      this.flushSoon();
    } else {
      this.change = undefined;
      this.isForgotten = false;
      const { intervalMs } = timeline.session;
      const now = clock.now();
      this.busyUntil = Math.min(Math.max(this.busyUntil, now) + intervalMs, now + (BURST + 1) * intervalMs);
      if (change && !isSameInput(change.seen, held)) this.give({ kind: "input", args: change.seen });
      this.give({ kind: "input", args: held });
    }
  }

  /** Just before the next turn, so that the master's own player misses none. */
  private flushSoon(): void {
    const { peer, timeline } = this.match;
    const now = peer.context.clock.now();
    const beforeTurn = (peer.role.nextTurnAt ?? now) - 1;
    this.timer.setBy(beforeTurn > now ? beforeTurn : now + timeline.session.intervalMs);
  }

  private review(): void {
    const seat = seatOf(this.match);
    const standing = `${seat?.seat} ${seat?.held} ${seat?.silent}`;
    if (standing !== this.standing) this.forgotten();
    this.standing = standing;
  }

  private forgotten(): void {
    this.isForgotten = true;
    this.timer.setIn(0);
  }
}
