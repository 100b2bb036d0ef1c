import type { LockstrideError } from "../base/errors.ts";
import type { Message } from "../wire/messages.ts";

/**
 * What a machine tells the match above it. The calls come in the middle of its work, so the receiver only takes
 * note, and calls the game's listeners in `flush`, when everything is in order again.
 */
export interface MachineEvents {
  /** A turn has run; `tick` is given if it was one. */
  ran(turn: Uint8Array, tick: number | undefined): void;
  /** The game's state is a new object. `bySnapshot` is false when a turn replaced it. */
  replaced(bySnapshot: boolean): void;
  /** The world is about to give way to another timeline's, which lacks what was played here. */
  undone(): void;
  /** The state may not be what the turns alone lead to, and the match goes on from it all the same. */
  doubted(): void;
  emitted(event: unknown): void;
  rejected(name: string, args: unknown, reason: string): void;
  /** Seats, options or presence may have changed. */
  changed(): void;
  heard(message: Message<"said" | "skip" | "report" | "reply">): void;
  progress(stage: "connecting" | "downloading" | "catching-up", fraction: number): void;
  /** In the match for the first time: seated, or watching. */
  joined(): void;
  closed(cause: LockstrideError): void;
  flush(): void;
}
