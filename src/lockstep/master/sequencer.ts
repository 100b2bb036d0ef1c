import { type CommandCodec, encodeTurn, type SystemCommand, type TurnEntry } from "../../wire/commands.ts";
import { MAX_DATAGRAM_BYTES, SEALED_OVERHEAD_BYTES } from "../../wire/datagrams.ts";
import { PACKET_HEADER_BYTES } from "../../wire/packets.ts";
import type { CommandQueue } from "./command-queue.ts";

const CHANGING_SEATS: readonly SystemCommand["kind"][] = ["seat", "amend", "remove", "bar", "handOver"];
/** The longest turn that fits a packet. */
const PACKET_TURN_BYTES = MAX_DATAGRAM_BYTES - SEALED_OVERHEAD_BYTES - PACKET_HEADER_BYTES - 4;

interface WaitingSeat {
  readonly seat: number;
  readonly queue: CommandQueue;
}

/** An order whose giver waits to hear how it went. */
export interface AwaitedOrder {
  readonly bytes: Uint8Array;
  settle(refusal: string | undefined): void;
}

export interface SealedTurn {
  readonly bytes: Uint8Array;
  readonly changesSeats: boolean;
  readonly awaited: readonly AwaitedOrder[];
}

/** Puts the master's orders and the seats' commands into turns. It has no clock, sends nothing and runs nothing. */
export class Sequencer {
  /** Of the computer players that the next turn adds. */
  pendingNames: readonly string[] = [];
  /** Arrivals wait for the turn after then, since they are seated against the seats as they stand. */
  changesSeats = false;
  private entries: TurnEntry[] = [];
  /** They end their turn, since the commands in it bear the numbers of the seats as they were. */
  private handOvers: TurnEntry[] = [];
  private awaited: AwaitedOrder[] = [];
  private postponed = new Set<CommandQueue>();

  constructor(private readonly codec: Pick<CommandCodec, "encode">) {}

  get hasOrders(): boolean {
    return this.entries.length + this.handOvers.length > 0;
  }

  /** For the next turn. `settle` is called once it has run: with the reason, if it was refused. */
  order(command: SystemCommand, settle?: AwaitedOrder["settle"]): void {
    const bytes = this.codec.encode(command);
    (command.kind === "handOver" ? this.handOvers : this.entries).push({ author: null, bytes });
    if (settle) this.awaited.push({ bytes, settle });
    if (command.kind === "addComputer") this.pendingNames = [...this.pendingNames, command.name];
    this.changesSeats ||= CHANGING_SEATS.includes(command.kind);
  }

  /** Puts what is left of a leaving seat's commands ahead of its removal. */
  drain(seat: number, queue: CommandQueue): void {
    for (const bytes of queue.drain()) this.entries.push({ author: seat, bytes });
  }

  /** The orders so far, and then each seat's share. The seats take turns at going first. */
  seal(turn: number, seats: readonly WaitingSeat[], mayPostpone = false): SealedTurn {
    const inOrder = seats.map((_, index) => seats[(index + turn) % seats.length]!);
    this.postponed = mayPostpone ? this.overflow(inOrder) : new Set();
    const { awaited, changesSeats, entries, handOvers } = this;
    this.entries = [];
    this.handOvers = [];
    this.awaited = [];
    this.pendingNames = [];
    this.changesSeats = false;
    for (const { seat, queue } of inOrder) {
      if (this.postponed.has(queue)) continue;
      for (const bytes of queue.take(turn)) entries.push({ author: seat, bytes });
    }
    return { bytes: encodeTurn(entries.concat(handOvers)), changesSeats, awaited };
  }

  abandon(reason: string): void {
    for (const { settle } of this.awaited.splice(0)) settle(reason);
  }

  /** The queues that wait one turn, so that this one fits a packet. None waits twice, nor if that would not help. */
  private overflow(seats: readonly WaitingSeat[]): Set<CommandQueue> {
    const queues = seats.map(({ queue }) => queue);
    const movable = queues.filter((queue) => !this.postponed.has(queue));
    const bytesOf = (some: Iterable<CommandQueue>) => [...some].reduce((sum, queue) => sum + queue.entryBytes, 0);
    let excess = this.entries.reduce((sum, { bytes }) => sum + bytes.length + 3, bytesOf(queues) - PACKET_TURN_BYTES);
    const overflow = new Set<CommandQueue>();
    while (excess > 0 && movable.length > 0) {
      const queue = movable.pop()!;
      overflow.add(queue);
      excess -= queue.entryBytes;
    }
    return excess > 0 || bytesOf(overflow) > PACKET_TURN_BYTES ? new Set() : overflow;
  }
}
