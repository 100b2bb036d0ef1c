import type { Command, CommandCodec } from "../../wire/commands.ts";
import type { Origin, Sender } from "../session/engine.ts";
import type { Seat } from "../session/roster.ts";
import type { SessionView } from "../session/session.ts";
import { CommandDelay } from "./command-delay.ts";
import type { PeerEvents } from "./events.ts";
import type { LocalPlayer } from "./local-player.ts";
import type { Joined } from "./membership.ts";
import { Outbox, type Usage } from "./outbox.ts";

const UNDONE = "the match went on from an earlier tick, without it";
const MAX_MASTERS_ORDERS = 256;

interface Deps {
  readonly codec: CommandCodec;
  readonly self: Readonly<LocalPlayer>;
  readonly events: Pick<PeerEvents, "rejected">;
  now(): number;
  /** To the master. */
  roundTripMs(): number;
}

/** Sees to it that each command of this peer's player runs once, in the game that it was given in, or is rejected. */
export class OwnCommands {
  private readonly queue = new Outbox();
  /** For the role, which takes the commands to the master. */
  readonly outbox: Pick<Outbox, "markStreamed" | "nextUnsealedSequence" | "release" | "unsealed" | "unstreamed"> =
    this.queue;
  private readonly delay = new CommandDelay();
  /** What its player last did as the master, outside the outbox, with the match time. */
  private readonly mastersOrders: { atMs: number; name: string; args: unknown }[] = [];
  /** The numbers of those that still waited for their tick when a snapshot came, until `reconcile`. */
  private readonly overtaken = new Set<number>();

  constructor(private readonly deps: Deps) {}

  get delayMs(): number {
    const now = this.deps.now();
    return this.delay.estimate(this.deps.roundTripMs(), now - (this.queue.unsealed[0]?.issuedAt ?? now));
  }

  /** `loadedTurn` names the game that the player sees, and `deferred` is what of theirs already waits in it. */
  add(command: Command, loadedTurn: number, deferred: Usage): void {
    this.queue.add(this.deps.codec.encode(command), this.deps.now(), loadedTurn, deferred, command.kind === "input");
  }

  noteMastersOrder(name: string, args: unknown, atMs: number): void {
    if (this.mastersOrders.push({ atMs, name, args }) > MAX_MASTERS_ORDERS) this.mastersOrders.shift();
  }

  /** Any seat's command has run. One that ran while catching up says nothing of the delay. */
  sealed(sender: Sender, isTimed: boolean): void {
    const command = this.isOwn(sender) ? this.queue.confirm(sender.sequence) : undefined;
    if (!command || command.rejected || !isTimed) return;
    const now = this.deps.now();
    this.delay.add(now - command.issuedAt, this.deps.roundTripMs(), now);
  }

  refused(sender: Sender, bytes: Uint8Array, reason: string): void {
    if (this.isOwn(sender) && this.queue.markRejected(sender.sequence)) this.reject([{ bytes }], reason);
  }

  noteOvertaken(commands: readonly Origin[]): void {
    for (const { incarnation, sequence } of commands) {
      if (incarnation === this.deps.self.incarnation) this.overtaken.add(sequence);
    }
  }

  /** From the turn that loads a game, the master takes no command that was given before it. */
  gameLoaded(session: SessionView, loadedTurn: number): void {
    this.queue.confirm(this.seatIn(session)?.lastSequence ?? 0);
    this.giveUpStale(loadedTurn);
  }

  /** Squares the outbox with the session, which may be on another timeline than the one that sealed its commands. */
  reconcile({ settings, timeline }: Joined): void {
    const { queue } = this;
    const { session, refusals } = timeline;
    const { fingerprint, incarnation } = this.deps.self;
    const seat = this.seatIn(session);
    // A load may forget an absent player, whose commands in earlier games ran all the same, unless they still waited.
    const undone = queue
      .rewindTo(seat?.lastSequence ?? 0)
      .filter((it) => seat || it.loadedTurn >= session.loadedTurn || this.overtaken.has(it.sequence));
    this.overtaken.clear();
    // After a short outage they wait like any guest's. Older ones were meant for a world that looks quite different.
    const ageMs = this.deps.now() - (undone[0]?.issuedAt ?? 0);
    const isWithinHold = seat && (seat.held || ageMs < settings.config.seatHoldMs);
    if (!isWithinHold || !queue.requeue(undone, this.noop())) this.reject(undone, UNDONE);
    const refused = queue.markAllRejected((sequence) => refusals.has(fingerprint, incarnation, sequence));
    this.reject(refused, "it was refused while this machine was away");
    this.giveUpStale(session.loadedTurn);
  }

  /** What this peer did as the master of a timeline that has lost was no command, so it cannot run again. */
  rejectUndoneOrders(partedAtMs: number): void {
    for (const { atMs, name, args } of this.mastersOrders.splice(0)) {
      if (atMs >= partedAtMs) this.deps.events.rejected(name, args, UNDONE);
    }
  }

  rejectUnsent(): void {
    this.reject(this.queue.unsent, "the match closed before it was sent");
  }

  private giveUpStale(loadedTurn: number): void {
    this.reject(this.queue.giveUpStale(loadedTurn, this.noop()), "another game was loaded before it could run");
  }

  private reject(commands: readonly { bytes: Uint8Array; isInput?: boolean }[], reason: string): void {
    for (const { bytes, isInput } of commands) {
      if (isInput) continue;
      const { name, args } = this.deps.codec.describe(bytes);
      this.deps.events.rejected(name, args, reason);
    }
  }

  private noop(): Uint8Array {
    return this.deps.codec.encode({ kind: "noop" });
  }

  private isOwn({ fingerprint, incarnation }: Sender): boolean {
    return incarnation === this.deps.self.incarnation && fingerprint === this.deps.self.fingerprint;
  }

  /** Held or former, if its numbers count this process's commands. */
  private seatIn({ roster }: SessionView): Seat | undefined {
    const seat = roster.of(this.deps.self.fingerprint);
    return seat?.incarnation === this.deps.self.incarnation ? seat : undefined;
  }
}
