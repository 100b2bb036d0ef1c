import { LockstrideError } from "../../base/errors.ts";
import type { Timer } from "../../base/timer.ts";
import { type Link, Stream } from "../../link/link.ts";
import { encodePacket } from "../../wire/packets.ts";
import type { Needs } from "../shared/context.ts";
import type { JitterBuffer } from "./jitter-buffer.ts";
import { Reclaim, type ReclaimDeps } from "./reclaim.ts";
import { Reporter, type ReporterDeps } from "./reporter.ts";
import type { TurnInbox } from "./turn-inbox.ts";

/** Catching up yields this often, so that the page draws and the link is read. */
const SLICE_MS = 12;
const SLICE_TURNS = 200;
/** Timers are no more exact than this. */
const EARLY_MS = 0.5;
/** Further behind than this, a machine shows as catching up. */
const CATCHING_UP_MS = 1000;
/** A joiner that has not gained on the match in this time never will. */
const GAIN_WITHIN_MS = 4000;
/** A player who does not gain on the match may be this far behind it. */
const MOST_BEHIND_MS = 30_000;

export type PlayoutDeps = Needs<"events" | "membership"> & ReclaimDeps & ReporterDeps;

/** A follower with a world: runs turns as they come due, catches up, and reports. */
export class Playout {
  /** The master has been told so, and counts on this peer's reports. */
  private isCaughtUp = false;
  private readonly reclaim: Reclaim;
  private readonly reporter: Reporter;
  private readonly timer: Timer;
  private readonly firstTurn: number;
  private lastGain: { at: number; behind: number } | undefined;
  private isStopped = false;

  /** `target` is the master's turn when it stopped taking this seat's commands. */
  constructor(
    private readonly deps: PlayoutDeps,
    private readonly link: Link,
    private readonly inbox: TurnInbox,
    private readonly jitter: JitterBuffer,
    private readonly target: number,
  ) {
    this.reclaim = new Reclaim(deps, link);
    this.reporter = new Reporter(deps, link, inbox, jitter);
    this.timer = deps.clock.timer(() => this.play(0, deps.clock.now()));
    this.firstTurn = deps.timeline.session.turn;
    inbox.dropThrough(deps.timeline.log.last);
  }

  get isBehind(): boolean {
    const { intervalMs, period } = this.deps.timeline.session;
    return !this.isCaughtUp || this.backlog * intervalMs > CATCHING_UP_MS + this.jitter.bufferMs + period * intervalMs;
  }

  get lacksTurn(): boolean {
    return this.isCaughtUp && this.inbox.newest > this.deps.timeline.log.last;
  }

  /** Turns never run from here: a slow machine would then read one datagram a tick, and not see how far behind it is. */
  turnsArrived(): void {
    const { clock, timeline } = this.deps;
    const { log, session } = timeline;
    const before = log.last;
    this.inbox.drainInto(timeline);
    if (this.isCaughtUp) {
      for (let turn = before + 1; turn <= log.last; turn++) this.jitter.arrived(turn, session, clock.now());
    }
    if (this.inbox.newest > log.last) this.reporter.reportSoon();
    if (!timeline.hasNext && !this.isCaughtUp) this.timer.setIn(0);
    this.timer.setBy(Math.min(this.nextTurnAt(), this.reporter.dueAt));
  }

  commandAdded(): void {
    if (!this.reporter.release() || this.deps.timeline.session.period > 1) return;
    this.reporter.reportSoon();
    this.report();
  }

  review(now: number): void {
    const { intervalMs } = this.deps.timeline.session;
    this.reclaim.review(!this.isBehind, now);
    if (this.isGaining(now) || (this.isCaughtUp && this.backlog * intervalMs < MOST_BEHIND_MS)) return;
    throw new LockstrideError(
      "too-slow",
      `This machine takes ${Math.round(this.deps.cost.tickMs)} ms for a tick and the match runs one every ` +
        `${Math.round(intervalMs)} ms, so it is too slow. Close other programs, or ask for a slower speed.`,
    );
  }

  /** For the last commands before leaving. */
  flushCommands(): void {
    this.reporter.release();
    this.reporter.streamCommands();
  }

  stop(): void {
    this.isStopped = true;
    this.timer.stop();
  }

  /** Turns that are here and have not run. */
  private get backlog(): number {
    const { log, ran } = this.deps.timeline;
    return log.last - ran.turn;
  }

  /** Never, until a turn arrives or the replica answers. */
  private nextTurnAt(): number {
    const { hasNext, isReplicaBehind, session } = this.deps.timeline;
    return hasNext && !isReplicaBehind ? this.jitter.dueAt(session.turn + 1, session) : Number.POSITIVE_INFINITY;
  }

  /** One turn at a time, so that the game's listeners see each. */
  private play(count: number, startedAt: number): void {
    if (this.isStopped) return;
    const { clock, timeline } = this.deps;
    const now = clock.now();
    const dueAt = this.nextTurnAt();
    if (dueAt > now + EARLY_MS || count >= SLICE_TURNS || now - startedAt > SLICE_MS) {
      this.timer.setBy(dueAt);
      timeline.afterRun(() => this.finishSlice());
      return;
    }
    timeline.runNext(this.isBehind, ({ turn }) => {
      if (turn % timeline.session.period === 0) this.reporter.turnRan(clock.now());
    });
    clock.defer(() => this.play(count + 1, startedAt));
  }

  private finishSlice(): void {
    if (this.isStopped) return;
    const { membership, self, timeline } = this.deps;
    if (!this.isCaughtUp) this.checkCaughtUp();
    const isIn = this.isCaughtUp && (self.isSpectator || timeline.ownSeat?.incarnation === self.incarnation);
    if (isIn && !membership.joined) timeline.afterRun(() => membership.markJoined(this.deps));
    this.timer.setBy(this.nextTurnAt());
    this.report();
  }

  private report(): void {
    this.reporter.reportIfDue(this.deps.clock.now());
    this.timer.setBy(this.reporter.dueAt);
  }

  private checkCaughtUp(): void {
    const { commands, events, timeline } = this.deps;
    const { turn, intervalMs, period } = timeline.session;
    const newest = Math.max(this.inbox.newest, this.target);
    if (timeline.ran.turn < this.target || newest - turn > 2 * period + this.jitter.bufferMs / intervalMs) {
      events.progress("catching-up", (timeline.ran.turn - this.firstTurn) / (newest - this.firstTurn));
      return;
    }
    if (!this.hasShownItKeepsUp()) return;
    this.isCaughtUp = true;
    events.progress("catching-up", 1);
    commands.reconcile(this.deps);
    const nextSequence = commands.outbox.nextUnsealedSequence;
    this.link.sendMessage(Stream.turns, encodePacket({ ...timeline.ran, kind: "caughtUp", nextSequence }));
    this.reporter.carryCommands();
  }

  /** A fresh snapshot makes any joiner look caught up. A strict match slows down for it; one in flow cannot. */
  private hasShownItKeepsUp(): boolean {
    const { cost, membership, settings, timeline } = this.deps;
    if (membership.joined || settings.config.pacing === "strict" || !timeline.session.isStepping) return true;
    return cost.lastTickMs !== undefined && cost.lastTickMs < timeline.session.intervalMs;
  }

  /** Judged by the turns that are here and due, so that neither a slow link nor a long batch counts as slowness. */
  private isGaining(now: number): boolean {
    const { hasNext, ran, session } = this.deps.timeline;
    const behind = this.inbox.newest - ran.turn;
    const isIdle = !hasNext || this.jitter.dueAt(session.turn + 1, session) > now;
    if (!this.lastGain || behind < this.lastGain.behind || isIdle) {
      this.lastGain = { at: now, behind: isIdle ? Number.POSITIVE_INFINITY : behind };
    }
    return now - this.lastGain.at < GAIN_WITHIN_MS;
  }
}
