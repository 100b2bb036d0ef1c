import type { LockstrideError, Match } from "lockstride";
import type { Machine as Platform } from "lockstride/testing";
import { type Probe, probe } from "../support/probe.ts";
import { type Input, type Ledger, RELEASED } from "./game.ts";
import type { Part } from "./plan.ts";

/** A simulated computer, which outlasts its processes. */
export interface Device extends Part {
  readonly platform: Platform;
  /** Where the others see it now. Unknown from a rebinding until its next datagram. */
  address: string | undefined;
  frozenUntil: number;
  /** Its user means to be in the match, and joins again after a failed attempt. */
  wantsIn: boolean;
  latest: Participant | undefined;
  /** What each tick takes beyond its rules, and whether that has ever been anything. */
  tickMs: number;
  wasSlow?: boolean;
}

/** One process, from its call of `host` or `join` to its end. */
export class Participant {
  /** Absent while it joins. */
  match: Match<Ledger> | undefined;
  isCrashed = false;
  hasLeft = false;
  /** Why it closed, or failed to join. */
  error: LockstrideError | undefined;
  /** Its notes count from 1. */
  notesSent = 0;
  readonly invalidNotes = new Set<number>();
  /** The game that each note was sent in, by the turn that loaded it. */
  readonly gameOfNote: number[] = [];
  /** When it said each chat line. They count from 0. */
  readonly saidAt: number[] = [];
  /** What its user holds down. */
  input: Input = RELEASED;
  presses = 0;

  constructor(
    readonly id: number,
    readonly device: Device,
    readonly startedAt: number,
    /** The master that it dialled. */
    readonly target: Participant | undefined,
  ) {}

  get name(): string {
    return `${this.device.name}#${this.id}`;
  }

  get isAlive(): boolean {
    return !this.isCrashed && !this.error;
  }

  /** For the checkers to read. Everything is done through `match`. */
  get machine(): Probe {
    return probe(this.match!);
  }

  get isMaster(): boolean {
    return this.isAlive && this.match !== undefined && this.machine.role() === "master";
  }

  get isPlayer(): boolean {
    return !this.device.spectate && !(this.target === undefined && this.machine.config().dedicated);
  }

  /** Names the turn that has just run and every turn before it, and so a point on one timeline. */
  get position(): string {
    const { historyAt, turn } = this.machine;
    return `${turn()}/${historyAt(turn())}`;
  }

  setInput(changes: Partial<Input>): void {
    this.match!.setInput(changes);
    this.input = { ...this.input, ...changes };
  }

  /** Returns its number. The rules refuse one that is not valid. */
  sendNote(paddingBytes = 0, isValid = true): number {
    this.match!.send("note", {
      author: this.id,
      n: this.notesSent + 1,
      isValid,
      padding: new Uint8Array(paddingBytes),
    });
    this.gameOfNote[this.notesSent + 1] = this.machine.loadedTurn();
    if (!isValid) this.invalidNotes.add(this.notesSent + 1);
    return ++this.notesSent;
  }
}

export type Joined = Participant & { readonly match: Match<Ledger> };
