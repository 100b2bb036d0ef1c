// Follows the seats from a replay's last keyframe through the turns after it, without the game.

import { ByteReader } from "../../base/bytes.ts";
import { MalformedError } from "../../base/errors.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { NO_ENGINE } from "../../lockstep/session/engine.ts";
import type { Roster, Seat } from "../../lockstep/session/roster.ts";
import { Session } from "../../lockstep/session/session.ts";
import { runSystemCommand } from "../../lockstep/session/system-commands.ts";
import { accountId } from "../../wire/account-ids.ts";
import { ACCOUNT_PREFIX, CommandCodec, decodeTurn, type SystemCommand, type SystemKind } from "../../wire/commands.ts";
import { decodeValues } from "../../wire/fields.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import { decodeTurns, worldOf } from "../format.ts";
import type { Segment } from "../timeline.ts";
import { BitCursor } from "./bit-cursor.ts";
import { COUNTER_BITS, KEY_LENGTH, SEAT_BITS, seatsIn } from "./keyframe-seats.ts";

/** The commands that change who holds a seat, or who may remove a computer, by their place in the table of `wire/commands.ts`. */
const KINDS: Readonly<Record<number, SystemKind>> = {
  7: "addComputer",
  8: "removeComputer",
  10: "seat",
  11: "remove",
  12: "lead",
  20: "amend",
  26: "handOver",
};

/** Held and former, at the segment's last tick. Throws `MalformedError`. */
export function lastSeatsOf({ keyframe, turns, lastTick }: Segment): Seat[] {
  const rules = { options: {}, profile: {}, tickRate: 1 };
  const session = new Session({ rules, codec: new CommandCodec(rules as Rulebook) }, { phase: "playing" });
  session.roster = seatsIn(worldOf(keyframe), keyframe.tick);
  let { tick } = keyframe;
  for (const record of turns) {
    for (const { bytes, checksum } of decodeTurns(record).turns) {
      if (tick === lastTick) break;
      if (checksum !== undefined) tick++;
      for (const entry of decodeTurn(bytes)) {
        const author = entry.author === null ? undefined : session.roster.heldAt(entry.author);
        const command = (author || entry.author === null) && readCommand(entry.bytes, session);
        if (command) runSystemCommand(session, NO_ENGINE, author, command);
      }
    }
  }
  return session.roster.all;
}

function readCommand(bytes: Uint8Array, { roster, schema }: Session): SystemCommand | undefined {
  const input = new ByteReader(bytes);
  const first = input.varint();
  const account = first === ACCOUNT_PREFIX ? decodeValues({ accountId }, input.block()).accountId : undefined;
  const kind = KINDS[account === undefined ? first : input.varint()];
  if (kind === "seat") return readSeat(new BitCursor(input.rest()), roster, account);
  if (kind === "addComputer")
    return { kind, name: readText(new BitCursor(input.rest()), MAX_NAME_LENGTH), profile: {} };
  return kind && (schema.codec.decode(bytes) as SystemCommand);
}

/** Its last fields follow a profile, and up to seven bits of padding follow them. */
function readSeat(cursor: BitCursor, roster: Roster, account: string | undefined): SystemCommand<"seat"> {
  const fingerprint = readText(cursor, KEY_LENGTH);
  cursor.at += 1 + 32 + COUNTER_BITS;
  const name = readText(cursor, MAX_NAME_LENGTH);
  const unread = { lasting: false, incarnation: 0, lastSequence: 0, profile: {}, verified: account !== undefined };
  const command = { kind: "seat", fingerprint, name, accountId: account, ...unread } as const;
  for (let padding = 0; padding < 8; padding++) {
    const bits = cursor.remaining - padding - SEAT_BITS - 1;
    const end = cursor.ahead(bits);
    const claimed = bits >= 2 && end.flag() ? roster.at(end.bits(SEAT_BITS)) : undefined;
    if (!claimed || claimed.computer || end.bits(padding) > 0) continue;
    // The end of a profile can look like a claim. A real one is to a seat that was this player's.
    const isOwn = claimed.fingerprint === fingerprint || (account ? claimed.account === account : false);
    if (isOwn || claimed.name === name)
      return { ...command, admin: cursor.ahead(bits - 1).flag(), claims: claimed.seat };
  }
  // Whether it is an admin's cannot be told from the padding. `Match` sends no admin's order for anyone else.
  return { ...command, admin: true };
}

function readText(cursor: BitCursor, maxLength: number): string {
  const text = cursor.string(maxLength);
  if (text === undefined) throw new MalformedError("a command names no player");
  return text;
}
