import { ticksUntil } from "../../wire/commands.ts";
import { MAX_TICKS_EARLY, MAX_WAITING_BYTES, MAX_WAITING_COMMANDS } from "../../wire/limits.ts";
import type { Origin } from "../session/engine.ts";

export interface DeferredCommand extends Origin {
  readonly bytes: Uint8Array;
}

/** Game commands that were sealed before the tick that they name, or while the game stood still. */
export class DeferredCommands {
  private commands: DeferredCommand[] = [];
  private readonly usage = new Map<number, { count: number; bytes: number }>();

  get all(): readonly DeferredCommand[] {
    return this.commands;
  }

  usageOf(seat: number): { readonly count: number; readonly bytes: number } {
    return this.usage.get(seat) ?? { count: 0, bytes: 0 };
  }

  /** False when the seat has no room left. */
  add(command: DeferredCommand): boolean {
    const { count, bytes } = this.usageOf(command.seat);
    if (count >= MAX_WAITING_COMMANDS || bytes + command.bytes.length > MAX_WAITING_BYTES) return false;
    this.usage.set(command.seat, { count: count + 1, bytes: bytes + command.bytes.length });
    this.commands.push(command);
    return true;
  }

  /** All of them, or one seat's. */
  take(seat?: number): DeferredCommand[] {
    return this.takeWhere((command) => seat === undefined || command.seat === seat);
  }

  /** Those that a tick runs. None overtakes an earlier one of its seat. */
  takeDue(tick: number): DeferredCommand[] {
    const waiting = new Set<number>();
    return this.takeWhere(({ seat, bytes }) => !(isEarly(bytes, tick) ? waiting.add(seat) : waiting).has(seat));
  }

  private takeWhere(isTaken: (command: DeferredCommand) => boolean): DeferredCommand[] {
    const all = this.commands;
    this.commands = [];
    this.usage.clear();
    return all.filter((command) => isTaken(command) || !this.add(command));
  }
}

export function isEarly(bytes: Uint8Array, tick: number): boolean {
  const ticksLeft = ticksUntil(bytes, tick);
  return ticksLeft > 0 && ticksLeft <= MAX_TICKS_EARLY;
}
