import type { Alarm } from "../../base/alarm.ts";
import { LockstrideError } from "../../base/errors.ts";
import { type Link, Stream } from "../../link/link.ts";
import { encodePacket } from "../../wire/packets.ts";
import type { Machine } from "../machine.ts";
import { reconcileOutbox } from "../own-commands.ts";
import type { JitterBuffer } from "./jitter-buffer.ts";
import { Reporter } from "./reporter.ts";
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

/** A follower with a world: runs turns as they come due, catches up, and reports. */
export class Playback {
  /** The master has been told so, and counts on this machine's reports. */
  isCaughtUp = false;
  private readonly reporter: Reporter;
  private readonly alarm: Alarm;
  private readonly firstTurn: number;
  private lastGain: { at: number; behind: number } | undefined;
  private isStopped = false;

  /** `target` is the master's turn when it stopped taking this seat's commands. */
  constructor(
    private readonly machine: Machine,
    private readonly link: Link,
    private readonly inbox: TurnInbox,
    private readonly jitter: JitterBuffer,
    private readonly target: number,
  ) {
    this.reporter = new Reporter(machine, link, inbox);
    this.alarm = machine.alarm(() => this.play());
    this.firstTurn = machine.world!.turn;
    inbox.dropThrough(machine.runner.log.last);
  }

  get isBehind(): boolean {
    const { intervalMs, period } = this.machine.world!;
    return !this.isCaughtUp || this.backlogMs() > CATCHING_UP_MS + this.jitter.bufferMs + period * intervalMs;
  }

  /** Turns never run from here: a slow machine would then read one datagram a tick, and not see how far behind it is. */
  turnsArrived(): void {
    const { machine, inbox } = this;
    const { log } = machine.runner;
    const world = machine.world!;
    const before = log.last;
    inbox.drainInto(log);
    if (this.isCaughtUp) {
      for (let turn = before + 1; turn <= log.last; turn++) this.jitter.arrived(turn, world, machine.now());
    }
    if (inbox.newest > log.last) this.reporter.reportSoon();
    if (machine.runner.backlog > 0) this.alarm.ringBy(this.jitter.dueAt(world.turn + 1, world));
    else if (!this.isCaughtUp) this.alarm.ringIn(0);
    this.alarm.ringBy(this.reporter.dueAt);
  }

  commandAdded(): void {
    if (!this.reporter.release() || this.machine.world!.period > 1) return;
    this.reporter.reportSoon();
    this.report();
  }

  review(now: number): void {
    const { machine, jitter } = this;
    const { intervalMs } = machine.world!;
    if (this.isCaughtUp) this.reporter.sendVitals(jitter.bufferMs, now);
    if (this.isGaining(now) || (this.isCaughtUp && this.backlogMs() < MOST_BEHIND_MS)) return;
    throw new LockstrideError(
      "too-slow",
      `This machine takes ${Math.round(machine.runner.tickMs)} ms for a tick and the match runs one every ` +
        `${Math.round(intervalMs)} ms, so it is too slow to catch up. Close other programs, or ask for a slower speed.`,
    );
  }

  /** For the last commands before leaving. */
  flushCommands(): void {
    this.reporter.release();
    this.reporter.streamCommands();
  }

  stop(): void {
    this.isStopped = true;
    this.alarm.stop();
  }

  private play(): void {
    const { machine, jitter } = this;
    const { runner } = machine;
    const world = machine.world!;
    const startedAt = machine.now();
    for (let count = 0; runner.backlog > 0; count++) {
      const now = machine.now();
      const dueAt = jitter.dueAt(world.turn + 1, world);
      const isSliceOver = count >= SLICE_TURNS || now - startedAt > SLICE_MS;
      if (isSliceOver || dueAt > now + EARLY_MS) {
        this.alarm.ringBy(dueAt);
        break;
      }
      runner.isQuiet = this.isBehind;
      runner.runNext();
      if (this.isStopped) return;
      if (world.turn % world.period === 0) this.reporter.reportSoon();
    }
    if (!this.isCaughtUp) this.checkCaughtUp();
    if (this.isCaughtUp && (machine.occupant.spectate || machine.seat?.session === machine.session))
      machine.markJoined();
    this.report();
  }

  private report(): void {
    this.reporter.reportIfDue(this.machine.now());
    this.alarm.ringBy(this.reporter.dueAt);
  }

  private checkCaughtUp(): void {
    const { machine, inbox } = this;
    const { turn, checksum, intervalMs, period } = machine.world!;
    const newest = Math.max(inbox.newest, this.target);
    if (turn < this.target || newest - turn > 2 * period + this.jitter.bufferMs / intervalMs) {
      machine.events.progress("catching-up", (turn - this.firstTurn) / (newest - this.firstTurn));
      return;
    }
    if (!this.hasShownItKeepsUp()) return;
    this.isCaughtUp = true;
    machine.events.progress("catching-up", 1);
    reconcileOutbox(machine);
    const nextSequence = machine.outbox.nextUnsealedSequence;
    this.link.sendMessage(Stream.turns, encodePacket({ kind: "caughtUp", turn, checksum, nextSequence }));
    this.reporter.carriesCommands = true;
    this.reporter.reportSoon();
  }

  /** A fresh snapshot makes any joiner look caught up. A strict match slows down for it; one in flow cannot. */
  private hasShownItKeepsUp(): boolean {
    const { charter, hasJoined, runner, world } = this.machine;
    if (hasJoined || charter!.pacing === "strict" || !world!.isStepping) return true;
    return runner.lastTickMs !== undefined && runner.lastTickMs < world!.intervalMs;
  }

  /** Judged by the turns that are here and due, so that neither a slow link nor a long batch counts as slowness. */
  private isGaining(now: number): boolean {
    const world = this.machine.world!;
    const behind = this.inbox.newest - world.turn;
    const isIdle = this.machine.runner.backlog === 0 || this.jitter.dueAt(world.turn + 1, world) > now;
    if (!this.lastGain || behind < this.lastGain.behind || isIdle) {
      this.lastGain = { at: now, behind: isIdle ? Number.POSITIVE_INFINITY : behind };
    }
    return now - this.lastGain.at < GAIN_WITHIN_MS;
  }

  private backlogMs(): number {
    return this.machine.runner.backlog * this.machine.world!.intervalMs;
  }
}
