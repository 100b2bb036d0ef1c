import { equalBytes } from "@noble/ciphers/utils.js";
import type { Timer } from "../../base/timer.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import type { Ran } from "../replica/replica.ts";
import type { Needs } from "../shared/context.ts";
import { CommandQueue } from "./command-queue.ts";
import type { Fanout } from "./fanout.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { Moderation } from "./moderation.ts";
import type { Pacing } from "./pacing.ts";
import type { Seating } from "./seating.ts";
import type { AwaitedOrder, SealedTurn, Sequencer } from "./sequencer.ts";
import type { Silences } from "./silences.ts";
import type { SplitBrainDetector } from "./split-brain.ts";
import type { StartBarrier } from "./start-barrier.ts";
import type { Transfers } from "./transfers.ts";

/** Above this many members, a second datagram for each costs more than a turn's wait for a few commands. */
const POSTPONING_ABOVE_MEMBERS = 500;

interface Deps extends Needs<"clock" | "commands" | "journal" | "timeline"> {
  readonly fanout: Readonly<Fanout>;
  readonly members: Members;
  readonly moderation: Moderation;
  readonly pacing: Readonly<Pacing>;
  readonly seating: Seating;
  readonly sequencer: Readonly<Sequencer>;
  readonly silences: Silences;
  readonly splitBrain: Readonly<SplitBrainDetector>;
  readonly startBarrier: StartBarrier;
  readonly transfers: Transfers;
}

/** The master's loop: when `Pacing` says so, has `Sequencer` seal a turn, `Fanout` send it, and `Timeline` take it. */
export class TurnLoop {
  /** The commands of the master's own player. */
  private readonly ownQueue: CommandQueue;
  /** Orders that are sealed, and have not run. */
  private readonly running = new Set<AwaitedOrder>();
  private readonly timer: Timer;

  constructor(private readonly deps: Deps) {
    this.ownQueue = new CommandQueue(deps.commands.outbox.nextUnsealedSequence);
    this.timer = deps.clock.timer(() => this.sealIfDue());
  }

  /** The master's own player waits one look-ahead like everyone else. */
  takeOwnCommands(): void {
    const { commands, pacing, splitBrain, timeline } = this.deps;
    const { session, ran } = timeline;
    // Until the replica has run a load, the player still sees the game before.
    if (splitBrain.isInDoubt || ran.loadedTurn !== session.loadedTurn) return;
    const isScheduled = pacing.isStrict && session.isStepping;
    const released = commands.outbox.release(session.turn + (isScheduled ? session.controls.timing.lookAhead : 1));
    if (released[0]) this.ownQueue.accept(released[0].sequence, released);
  }

  sealSoon(): void {
    this.timer.setBy(this.deps.pacing.dueAt(this.deps.timeline.session));
  }

  /** Seals a turn whatever the clock says, as the lobby may. A master in doubt leaves its orders for later. */
  sealNow(): void {
    if (!this.deps.splitBrain.isInDoubt) this.seal(this.deps.clock.now());
  }

  /** A load has its turn to itself, and names the seats as they are. So no order may be waiting. */
  sealLoad(command: SystemCommand<"load">): void {
    const { clock, members, sequencer, timeline } = this.deps;
    sequencer.order(command);
    this.commit(sequencer.seal(timeline.session.turn + 1, []), clock.now(), []);
    // The commands that wait were meant for the game before.
    this.ownQueue.clear();
    for (const { queue } of members) queue?.clear();
  }

  /** Seals a last turn for the others, without running it here, so that the state left behind can still be saved. */
  sealLast(seat: number, isSeatKept: boolean): void {
    const { clock, fanout, sequencer, timeline } = this.deps;
    this.takeOwnCommands();
    sequencer.drain(seat, this.ownQueue);
    if (!isSeatKept) sequencer.order({ kind: "remove", seat, reason: "left" });
    const { bytes, awaited } = sequencer.seal(timeline.session.turn + 1, []);
    for (const order of awaited) this.running.add(order);
    timeline.append(bytes);
    fanout.sealed(clock.now());
  }

  review(now: number): void {
    const { fanout, pacing } = this.deps;
    if (fanout.isHeartbeatDue(pacing.blockedSince !== undefined, now)) this.send();
    this.sealSoon();
  }

  /** `closedBy` is given if the peer closes. Otherwise what is sealed still runs. */
  stop(closedBy?: string): void {
    this.timer.stop();
    this.deps.fanout.stop();
    this.deps.sequencer.abandon("this machine no longer leads the match");
    if (closedBy !== undefined) for (const { settle } of this.running) settle(closedBy);
  }

  private sealIfDue(): void {
    const { clock, pacing, splitBrain, timeline } = this.deps;
    const at = pacing.poll(timeline.session, splitBrain.isInDoubt || timeline.isReplicaBehind, clock.now());
    if (at === "early") this.sealSoon();
    else if (at !== "blocked") this.seal(at);
  }

  private seal(at: number): void {
    const { members, moderation, pacing, seating, sequencer, silences, startBarrier, timeline } = this.deps;
    const arrivals = sequencer.changesSeats ? [] : seating.seatArrivals();
    startBarrier.beforeTurn();
    moderation.beforeTurn();
    silences.beforeTurn();
    this.takeOwnCommands();
    const seats = timeline.ownSeat ? [{ seat: timeline.ownSeat.seat, queue: this.ownQueue }] : [];
    for (const member of members.busy) {
      const { stage, seat, queue } = member;
      if (!queue?.size && stage !== "seating") members.busy.delete(member);
      else if (stage === "active" && seat && queue) seats.push({ seat: seat.seat, queue });
    }
    seats.sort((a, b) => a.seat - b.seat);
    const mayPostpone = members.size > POSTPONING_ABOVE_MEMBERS && !pacing.isStrict;
    this.commit(sequencer.seal(timeline.session.turn + 1, seats, mayPostpone), at, arrivals);
  }

  private commit({ bytes, changesSeats, awaited }: SealedTurn, at: number, arrivals: readonly Member[]): void {
    const { fanout, journal, pacing, seating, timeline } = this.deps;
    const { log, session } = timeline;
    journal?.sealed(bytes, changesSeats);
    timeline.append(bytes);
    pacing.sealed(at);
    fanout.sealed(at);
    if (log.last % session.period === 0) this.send();
    for (const order of awaited) this.running.add(order);
    seating.around(arrivals, () => timeline.runNext(false, (ran) => this.settle(awaited, ran)));
    this.sealSoon();
  }

  private settle(awaited: readonly AwaitedOrder[], { notes }: Ran): void {
    for (const order of awaited) {
      const refusals = notes.filter((note) => note.kind === "refused");
      this.running.delete(order);
      order.settle(refusals.find(({ sender, bytes }) => !sender && equalBytes(bytes, order.bytes))?.reason);
    }
    // The game may have ended, which changes the interval, or the replica may have been what held the next turn up.
    this.sealSoon();
  }

  private send(): void {
    if (this.deps.fanout.send()) this.deps.transfers.serveSoon();
  }
}
