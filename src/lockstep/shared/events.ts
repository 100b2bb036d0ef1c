import type { LockstrideError } from "../../base/errors.ts";
import type { Link } from "../../link/link.ts";
import type { Message } from "../../wire/messages.ts";
import type { AuditRecord } from "./audit.ts";
import type { Joined } from "./membership.ts";

/**
 * What a peer tells the match above it. The calls come in the middle of its work, so the receiver only takes note, and
 * calls the game's listeners in `deliver`, when everything is in order again.
 */
export interface PeerEvents {
  ticked(tick: number): void;
  /** The game's state is a new object. */
  reset(): void;
  /** The world is about to give way to another timeline's, which lacks what was played here. */
  undone(): void;
  emitted(event: unknown): void;
  rejected(name: string, args: unknown, reason: string): void;
  /** Seats, options or presence may have changed. */
  changed(): void;
  heard(message: Message<"said" | "skip" | "report" | "reply">): void;
  progress(stage: "connecting" | "downloading" | "catching-up", fraction: number, isContent?: boolean): void;
  /** On a master: the member at that link wants to change the content. */
  uploaded?: ((link: Link, upload: Message<"upload">) => void) | undefined;
  /** On a master: the member at that link has typed a console line. */
  asked(link: Link, line: string, reply: (text: string) => void): void;
  audited(record: AuditRecord): void;
  /** In the match for the first time: seated, or watching. */
  joined(joined: Joined): void;
  closed(cause: LockstrideError): void;
  deliver(): void;
}
