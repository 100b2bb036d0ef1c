import type { World } from "../lockstep/replica/world.ts";
import { isGameCommand, ticksUntil } from "../wire/commands.ts";
import type { Intent } from "./forecast.ts";

/** A command or an input that is known, and has not run in a confirmed tick. */
export interface Planned {
  readonly key: string;
  readonly seat: number;
  readonly bytes: Uint8Array;
  readonly tick: number;
}

export function keyOf({ seat, sequence }: { readonly seat: number; readonly sequence: number }): string {
  return `${seat}:${sequence}`;
}

/** Everyone's sealed commands that wait for their tick, and then the local player's unsealed ones. */
export function planFor(world: World, intent: Intent): Planned[] {
  const { engine, session, tick } = world;
  const own = session.roster.heldBy(intent.fingerprint);
  const unsealed = intent.unsealed.flatMap((command) => {
    const isNews = own?.incarnation === intent.incarnation && command.sequence > own.lastSequence;
    return isNews && isGameCommand(command.bytes) ? { ...command, seat: own.seat } : [];
  });
  // As in the engine, no command overtakes an earlier one of its seat.
  const latest = new Map<number, number>();
  return [...engine.deferred.all, ...unsealed].map((command) => {
    const { seat, bytes } = command;
    latest.set(seat, Math.max(latest.get(seat) ?? tick + 1, tick + ticksUntil(bytes, tick)));
    return { key: keyOf(command), seat, bytes, tick: latest.get(seat)! };
  });
}
