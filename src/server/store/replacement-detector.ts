import { NO_BYTES } from "../../base/bytes.ts";
import type { SessionView } from "../../lockstep/session/session.ts";
import { checkPermission } from "../../lockstep/session/system-commands.ts";
import { type CommandCodec, decodeTurn } from "../../wire/commands.ts";

/** Tells, before a turn runs, whether it ends the game in play. */
export class ReplacementDetector {
  /** Of the commands that do, so that most turns need no decoding. */
  private readonly firstBytes: readonly (number | undefined)[];

  constructor(private readonly codec: CommandCodec) {
    this.firstBytes = [codec.encode({ kind: "rematch" })[0], codec.encode({ kind: "load", world: NO_BYTES })[0]];
  }

  /** What replaces it, if anything. */
  in(turn: Uint8Array, session: SessionView): string | undefined {
    if (turn.length === 0 || !session.hasGame) return undefined;
    const entries = decodeTurn(turn);
    if (!entries.some(({ bytes }) => this.firstBytes.includes(bytes[0]))) return undefined;
    let hasNewAdmin = false;
    for (const { author, bytes } of entries) {
      const command = this.codec.decode(bytes);
      if (author === null && "admin" in command && command.admin) hasNewAdmin = true;
      if (command.kind !== "load" && command.kind !== "rematch") continue;
      const seat = author === null ? undefined : session.roster.heldAt(author);
      // Or any player could fill the disk with orders that are refused.
      const isAllowed = author === null || hasNewAdmin || (seat && !checkPermission(session, seat, command.kind));
      if (!isAllowed) continue;
      if (command.kind === "rematch") return "a rematch";
      return command.save === undefined ? "/restore" : `save ${command.save}`;
    }
    return undefined;
  }
}
