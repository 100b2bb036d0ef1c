import { MAX_WAITING_BYTES, MAX_WAITING_COMMANDS } from "../../wire/limits.ts";
import type { Origin } from "../session/engine.ts";

export interface DeferredCommand extends Origin {
  readonly bytes: Uint8Array;
}

/** Game commands that were sealed while the game stood still. They run, in order, on its next tick. */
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
    this.commands.push({ ...command, bytes: command.bytes.slice() });
    return true;
  }

  /** All of them, or one seat's. */
  take(seat?: number): DeferredCommand[] {
    const taken = this.commands.filter((command) => seat === undefined || command.seat === seat);
    this.commands = this.commands.filter((command) => seat !== undefined && command.seat !== seat);
    for (const command of taken) this.usage.delete(command.seat);
    return taken;
  }
}
