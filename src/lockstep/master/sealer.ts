import { equalBytes } from "@noble/ciphers/utils.js";
import type { Alarm } from "../../base/alarm.ts";
import { type Command, encodeTurn, type SystemCommand, type TurnEntry } from "../../wire/commands.ts";
import type { Machine } from "../machine.ts";
import { CommandQueue } from "./command-queue.ts";
import type { Master } from "./master.ts";
import { seatArrivals, seatsChanged } from "./seating.ts";
import { Broadcast } from "./turn-feed.ts";

/** Timers are no more exact than this. */
const EARLY_MS = 0.5;
/** A master that has fallen further behind its clock lets the rest go, rather than race. */
const MOST_DEBT_MS = 250;
/** A shorter standstill is not worth showing. */
const SHOW_WAITING_AFTER_MS = 150;
const HEARTBEAT_LEAST_MS = 90;
const HEARTBEAT_MOST_MS = 500;
/** A start goes ahead without those who have not loaded by then. They catch up. */
const LOAD_TIMEOUT_MS = 60_000;

/** The master's clock: decides when a turn is sealed and what goes into it, sends it out, and runs it. */
export class Sealer {
  broadcast: Broadcast;
  /** The fingerprints of the seats that the match is visibly waiting for. */
  waitedFor: ReadonlySet<string> = new Set();
  /** Of the computer players that the next turn adds. */
  pendingNames: string[] = [];
  private entries: TurnEntry[] = [];
  /** Hand-overs end their turn, since the commands in it bear the numbers of the seats as they were. */
  private readonly handOvers = new Set<TurnEntry>();
  /** Arrivals wait for the next turn then, since they are seated against the seats as they stand. */
  changesSeats = false;
  private readonly awaited: { bytes: Uint8Array; settle(refusal: string | undefined): void }[] = [];
  private readonly ownQueue: CommandQueue;
  private dueAt: number;
  private blockedSince: number | undefined;
  private sentAt = Number.NEGATIVE_INFINITY;
  private loading: { turn: number; since: number } | undefined;
  private readonly alarm: Alarm;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {
    this.dueAt = machine.now();
    this.broadcast = new Broadcast(machine, this.dueAt);
    this.ownQueue = new CommandQueue(machine.outbox.nextUnsealedSequence);
    this.alarm = machine.alarm(() => this.sealIfDue());
  }

  get hasOrders(): boolean {
    return this.entries.length > 0;
  }

  order(command: Command): void {
    this.changesSeats ||= ["seat", "amend", "remove", "bar", "handOver"].includes(command.kind);
    if (command.kind === "addComputer") this.pendingNames.push(command.name);
    this.entries.push({ author: null, bytes: this.machine.codec.encode(command) });
    if (command.kind === "handOver") this.handOvers.add(this.entries.at(-1)!);
  }

  /** Resolves once the order has run: to the reason, if it was refused. */
  orderAndWait(command: Command): Promise<string | undefined> {
    this.order(command);
    const { bytes } = this.entries.at(-1)!;
    return new Promise((settle) => this.awaited.push({ bytes, settle }));
  }

  /** Puts what is left of a leaving seat's commands ahead of its removal. */
  drain(seat: number, queue: CommandQueue = this.ownQueue): void {
    for (const bytes of queue.drain()) this.entries.push({ author: seat, bytes });
  }

  /** The master's own player waits one look-ahead like everyone else. */
  takeOwnCommands(): void {
    const { charter, outbox, world } = this.machine;
    if (this.master.rivals.isInDoubt) return;
    const isScheduled = charter!.pacing === "strict" && world!.isStepping;
    const released = outbox.release(world!.turn + (isScheduled ? world!.controls.timing.lookAhead : 1));
    if (released[0]) this.ownQueue.accept(released[0].sequence, released);
  }

  sealSoon(): void {
    this.alarm.ringBy(this.dueAt);
  }

  sealIfDue(): void {
    const { machine, master } = this;
    const now = machine.now();
    if (now + EARLY_MS < this.dueAt) {
      this.sealSoon();
    } else if (master.rivals.isInDoubt || master.pace?.awaited().length) {
      this.blockedSince ??= now;
    } else {
      // Time spent waiting for a seat is not made up for, or every standstill would be followed by a rush.
      const debtMs = this.blockedSince === undefined ? MOST_DEBT_MS : machine.world!.intervalMs / 2;
      this.seal(Math.max(this.dueAt, now - debtMs));
    }
  }

  /** Seals a turn whatever the clock says, as the lobby may. A master in doubt leaves its orders for later. */
  sealNow(): void {
    this.machine.wake();
    if (!this.master.rivals.isInDoubt) this.seal(this.machine.now());
  }

  /** Seals a turn that holds the load alone. It names the seats as they are, so what changes them is sealed first. */
  sealLoad(commandOf: () => SystemCommand<"load">): void {
    const { machine } = this;
    if (this.hasOrders) this.seal(machine.now());
    if (!machine.isClosed) this.seal(machine.now(), [{ author: null, bytes: machine.codec.encode(commandOf()) }]);
  }

  /** The commands that wait were meant for the game before. */
  clearQueues(): void {
    this.ownQueue.clear();
    for (const { queue } of this.master.members.values()) queue?.clear();
  }

  /** Seals a last turn for the others, without running it here, so that the state left behind can still be saved. */
  sealLast(): void {
    this.machine.runner.log.append(encodeTurn(this.entries));
    this.broadcast = new Broadcast(this.machine, this.machine.now());
  }

  review(now: number): void {
    const { intervalMs, period } = this.machine.world!;
    const heartbeatMs = this.blockedSince === undefined ? Math.min(HEARTBEAT_MOST_MS, 1.5 * period * intervalMs) : 0;
    if (now - this.sentAt >= Math.max(HEARTBEAT_LEAST_MS, heartbeatMs)) this.send();
    const isWaitShown = now - (this.blockedSince ?? now) >= SHOW_WAITING_AFTER_MS;
    this.waitedFor = new Set([...this.stillLoading(now), ...((isWaitShown && this.master.pace?.awaited()) || [])]);
    this.sealSoon();
  }

  stop(): void {
    this.alarm.stop();
    for (const { settle } of this.awaited.splice(0)) settle("this machine no longer leads the match");
  }

  private seal(sealedAt: number, only?: TurnEntry[]): void {
    const { machine, master } = this;
    const { runner } = machine;
    const world = machine.world!;
    const arrivals = only || this.changesSeats ? [] : seatArrivals(machine, master);
    const { changesSeats } = this;
    const awaited = only ? [] : this.awaited.splice(0);
    const sealed = encodeTurn(only ?? this.collect());
    machine.journal?.sealed(sealed, changesSeats);
    runner.log.append(sealed);
    this.broadcast = new Broadcast(machine, sealedAt);
    if (runner.log.last % world.period === 0) this.send();
    this.blockedSince = undefined;
    const newcomers = arrivals.filter(({ seat }) => !seat?.session);
    for (const member of arrivals) master.activate(member);
    // Set before the turn runs, because a listener may seal another.
    this.dueAt = sealedAt + world.intervalMs;
    if (only) this.loading = undefined;

    const { turn } = world;
    const { held } = world.roster;
    runner.runNext();
    if (world.roster.held !== held) seatsChanged(machine, master, held);
    for (const member of arrivals) master.attendance.arrived(member, newcomers.includes(member));
    for (const { bytes, settle } of awaited) {
      settle(machine.closedBy?.message ?? runner.refusedOrders.find((order) => equalBytes(order.bytes, bytes))?.reason);
    }
    if (machine.isClosed || machine.world?.turn !== turn + 1) return;
    this.dueAt = sealedAt + world.intervalMs;
    this.sealSoon();
  }

  private collect(): TurnEntry[] {
    const { machine, master } = this;
    const turn = machine.world!.turn + 1;
    if (machine.world!.controls.phase === "loading" && this.stillLoading(machine.now()).length === 0) {
      this.order({ kind: "begin" });
      for (const { feed, fingerprint } of master.members.values())
        if (feed.isDownloading) master.pace?.discount(fingerprint);
    }
    master.house.beforeTurn();
    const { entries } = this;
    this.entries = [];
    this.changesSeats = false;
    this.pendingNames = [];
    this.takeOwnCommands();
    const seats: [number | undefined, CommandQueue | undefined][] = [[machine.seat?.seat, this.ownQueue]];
    for (const member of master.members.values())
      if (member.stage === "active") seats.push([member.seat?.seat, member.queue]);
    // The order goes round, so that no seat always acts first.
    for (let index = 0; index < seats.length; index++) {
      const [author, queue] = seats[(index + turn) % seats.length]!;
      if (author !== undefined && queue) for (const bytes of queue.take(turn)) entries.push({ author, bytes });
    }
    if (this.handOvers.size === 0) return entries;
    const ordered = [...entries.filter((entry) => !this.handOvers.has(entry)), ...this.handOvers];
    this.handOvers.clear();
    return ordered;
  }

  /** The connected seats that have not run the turn which loaded the game. */
  private stillLoading(now: number): string[] {
    const { machine, master } = this;
    const { controls, roster, turn } = machine.world!;
    this.loading = controls.phase === "loading" ? (this.loading ?? { turn, since: now }) : undefined;
    const { loading } = this;
    if (!loading || now - loading.since > LOAD_TIMEOUT_MS) return [];
    return roster.humans
      .filter((seat) => seat !== machine.seat && master.attendance.silenceOf(seat, now) === undefined)
      .map(({ fingerprint }) => fingerprint)
      .filter((fingerprint) => (master.members.get(fingerprint)?.ranTurn ?? -1) < loading.turn);
  }

  private send(): void {
    const { period } = this.machine.world!;
    this.sentAt = this.machine.now();
    for (const member of this.master.members.values()) {
      const { feed, stage } = member;
      const isDownloading = !member.hasWorld || feed.isDownloading;
      if (feed.isSpared(isDownloading, this.sentAt)) continue;
      feed.send(this.broadcast, period);
      if (stage === "downloading" || feed.isDownloading) feed.streamAll(this.broadcast);
      if (feed.largeTurns.length > 0) this.master.uploads.serveSoon();
    }
  }
}
