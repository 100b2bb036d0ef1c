import { type CommandCodec, encodeTurn, type SystemCommand, type TurnEntry } from "../../wire/commands.ts";
import type { CommandQueue } from "./command-queue.ts";

const CHANGING_SEATS: readonly SystemCommand["kind"][] = ["seat", "amend", "remove", "bar", "handOver"];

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
  seal(turn: number, seats: readonly { readonly seat: number; readonly queue: CommandQueue }[]): SealedTurn {
    const { awaited, changesSeats, entries, handOvers } = this;
    this.entries = [];
    this.handOvers = [];
    this.awaited = [];
    this.pendingNames = [];
    this.changesSeats = false;
    for (let index = 0; index < seats.length; index++) {
      const { seat, queue } = seats[(index + turn) % seats.length]!;
      for (const bytes of queue.take(turn)) entries.push({ author: seat, bytes });
    }
    return { bytes: encodeTurn(entries.concat(handOvers)), changesSeats, awaited };
  }

  abandon(reason: string): void {
    for (const { settle } of this.awaited.splice(0)) settle(reason);
  }
}
