import type { Refusal } from "../../base/rules.ts";
import { decodeTurn, isGameCommand, type SystemCommand, type TurnEntry } from "../../wire/commands.ts";
import type { Engine } from "./engine.ts";
import type { Session } from "./session.ts";
import { NO_SEAT, runSystemCommand } from "./system-commands.ts";

/** Applies the next turn, which must decode. The match's own commands change the session; the game's go to the engine. */
export function applyTurn(session: Session, turn: Uint8Array, engine: Engine): void {
  session.elapsedMs += session.intervalMs;
  session.turn++;
  if (turn.length > 0) for (const entry of decodeTurn(turn)) applyEntry(session, entry, engine);
}

function applyEntry(session: Session, { author, bytes }: TurnEntry, engine: Engine): void {
  const seat = author === null ? undefined : session.roster.heldAt(author);
  const sender = seat && session.roster.countCommand(seat);
  if (sender) engine.note({ kind: "sealed", sender });

  let refusal: Refusal | undefined = NO_SEAT;
  if (isGameCommand(bytes)) {
    if (sender) refusal = engine.command(sender, bytes);
  } else if (author === null || seat) {
    refusal = runSystemCommand(session, engine, seat, session.schema.codec.decode(bytes) as SystemCommand);
  }
  if (refusal) engine.note({ kind: "refused", sender, bytes, ...refusal });
}
