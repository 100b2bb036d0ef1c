import { LockstrideError } from "../../base/errors.ts";
import {
  MAX_COMMAND_BYTES,
  MAX_WAITING_BYTES,
  MAX_WAITING_COMMANDS,
  WINDOW_BYTES,
  WINDOW_COMMANDS,
} from "../../wire/limits.ts";

/** How many sealed commands are remembered, so that a rewind can name the ones it undoes. */
const MAX_REMEMBERED_COMMANDS = 16_384;
const MAX_REMEMBERED_BYTES = 8 * 1024 * 1024;
/** Far longer than two timelines look for each other. Without it, memory would grow for the first hours of a match. */
const MAX_REMEMBERED_MS = 30 * 60_000;

export interface Usage {
  readonly count: number;
  readonly bytes: number;
}

export interface OwnCommand {
  readonly sequence: number;
  readonly bytes: Uint8Array;
  readonly issuedAt: number;
  /** The game that it was given in, by the turn that loaded it. */
  readonly loadedTurn: number;
  /** It is never rejected or remembered, since its player gives the latest again whenever that may be lost. */
  readonly isInput: boolean;
  /** It went by the reliable stream, and needs no repeating. */
  isStreamed?: boolean;
  /** The turn that it is meant for. Set on release. */
  due: number;
  /** `rejected` was raised for it. */
  rejected: boolean;
}

/** This peer's commands, from `send` until they are seen sealed, and a memory of them after that. */
export class Outbox {
  /** Not yet seen sealed, in order. */
  readonly unsealed: OwnCommand[] = [];
  /** How many of them the window has let go. */
  private releasedCount = 0;
  private releasedBytes = 0;
  private unsealedBytes = 0;
  private readonly remembered: OwnCommand[] = [];
  private rememberedBytes = 0;
  private lastSequence = 0;

  get nextUnsealedSequence(): number {
    return this.unsealed[0]?.sequence ?? this.lastSequence + 1;
  }

  /** Those that the window has never let go, so that no master can have them. */
  get unsent(): OwnCommand[] {
    return this.unsealed.filter(({ due, rejected }) => due === 0 && !rejected);
  }

  /** Those that the window has let go, and that have to be repeated until they are seen sealed. */
  get unstreamed(): OwnCommand[] {
    return this.unsealed.slice(0, this.releasedCount).filter(({ isStreamed }) => !isStreamed);
  }

  markStreamed(commands: readonly OwnCommand[]): void {
    for (const command of commands) command.isStreamed = true;
  }

  /** `deferred` is what already waits in a paused world, which counts against the same limit. */
  add(bytes: Uint8Array, now: number, loadedTurn: number, deferred: Usage, isInput = false): void {
    if (bytes.length > MAX_COMMAND_BYTES) {
      throw new LockstrideError(
        "invalid-command",
        `This command takes ${bytes.length} bytes and the limit is ${MAX_COMMAND_BYTES}. Split it into several.`,
      );
    }
    const count = this.unsealed.length + deferred.count;
    if (count >= MAX_WAITING_COMMANDS || this.unsealedBytes + deferred.bytes + bytes.length > MAX_WAITING_BYTES) {
      throw new LockstrideError(
        "queue-full",
        `${count} commands are waiting, and the queue is full. Send again when match.pending is shorter.`,
      );
    }
    this.unsealed.push({
      sequence: ++this.lastSequence,
      bytes,
      issuedAt: now,
      loadedTurn,
      isInput,
      due: 0,
      rejected: false,
    });
    this.unsealedBytes += bytes.length;
  }

  /** Lets go of as many commands as the window allows, meant for the turn `due`, and returns them. */
  release(due: number): OwnCommand[] {
    const from = this.releasedCount;
    while (this.releasedCount < WINDOW_COMMANDS) {
      const command = this.unsealed[this.releasedCount];
      if (!command || this.releasedBytes + command.bytes.length > WINDOW_BYTES) break;
      command.due = due;
      this.releasedBytes += command.bytes.length;
      this.releasedCount++;
    }
    return this.unsealed.slice(from, this.releasedCount);
  }

  /** For a new master, who has seen none of them. */
  recall(): void {
    for (const command of this.unsealed) command.isStreamed = false;
    this.releasedCount = 0;
    this.releasedBytes = 0;
  }

  /** Notes that everything through `sequence` is sealed. Returns the last command that this was news for. */
  confirm(sequence: number): OwnCommand | undefined {
    let command: OwnCommand | undefined;
    while (this.unsealed.length > 0 && this.unsealed[0]!.sequence <= sequence) {
      command = this.unsealed.shift()!;
      this.unsealedBytes -= command.bytes.length;
      if (this.releasedCount > 0) {
        this.releasedCount--;
        this.releasedBytes -= command.bytes.length;
      }
      if (!command.isInput) this.remember(command);
    }
    return command;
  }

  /** True the first time only, since a peer that catches up may run a turn again. */
  markRejected(sequence: number): boolean {
    const command = this.remembered.findLast((candidate) => candidate.sequence === sequence);
    if (!command || command.rejected) return false;
    command.rejected = true;
    return true;
  }

  /** Returns the commands that this is news for. */
  markAllRejected(wasRefused: (sequence: number) => boolean): OwnCommand[] {
    const refused = this.remembered.filter(({ rejected, sequence }) => !rejected && wasRefused(sequence));
    for (const command of refused) command.rejected = true;
    return refused;
  }

  /** Moves to a timeline that has sealed everything through `sequence`. Returns the commands that this undoes. */
  rewindTo(sequence: number): OwnCommand[] {
    this.confirm(sequence);
    const undone = this.remembered.splice(this.remembered.findLastIndex((kept) => kept.sequence <= sequence) + 1);
    for (const command of undone) this.rememberedBytes -= command.bytes.length;
    return undone.filter((command) => !command.rejected);
  }

  /**
   * Has undone commands sent again, ahead of those that wait, unless the queue has no room for them. A number is never
   * used for two commands, since another timeline may have sealed it; `noop` fills those that were given up.
   */
  requeue(undone: readonly OwnCommand[], noop: Uint8Array): boolean {
    const [first] = undone;
    const bytes = undone.reduce((sum, command) => sum + command.bytes.length, this.unsealedBytes);
    if (!first || this.lastSequence - first.sequence >= MAX_WAITING_COMMANDS || bytes > MAX_WAITING_BYTES) return false;
    const bySequence = new Map(undone.map((command) => [command.sequence, command]));
    for (let sequence = this.nextUnsealedSequence - 1; sequence >= first.sequence; sequence--) {
      const command = bySequence.get(sequence) ?? { ...first, sequence, bytes: noop, rejected: true };
      this.unsealed.unshift({ ...command, due: 0 });
      this.unsealedBytes += command.bytes.length;
    }
    this.recall();
    return true;
  }

  /** Puts `noop` in the place of each command that was given in another game, and returns those. */
  giveUpStale(loadedTurn: number, noop: Uint8Array): OwnCommand[] {
    const stale: OwnCommand[] = [];
    this.unsealed.forEach((command, index) => {
      if (command.rejected || command.loadedTurn === loadedTurn) return;
      stale.push(command);
      this.unsealed[index] = { ...command, bytes: noop, rejected: true };
      this.unsealedBytes += noop.length - command.bytes.length;
    });
    this.recall();
    return stale;
  }

  private remember(command: OwnCommand): void {
    this.remembered.push(command);
    this.rememberedBytes += command.bytes.length;
    while (
      this.remembered.length > MAX_REMEMBERED_COMMANDS ||
      this.rememberedBytes > MAX_REMEMBERED_BYTES ||
      // A long pause may still hold that many, which can yet be refused.
      (this.remembered.length > MAX_WAITING_COMMANDS &&
        command.issuedAt - this.remembered[0]!.issuedAt > MAX_REMEMBERED_MS)
    ) {
      this.rememberedBytes -= this.remembered.shift()!.bytes.length;
    }
  }
}
