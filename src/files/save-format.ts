import { t } from "../game/fields.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { Content } from "../lockstep/replica/content.ts";
import { encodeContent } from "../lockstep/replica/content.ts";
import type { SavedGame } from "../lockstep/replica/world.ts";
import { MAX_FORMER_SEATS } from "../lockstep/session/roster.ts";
import { ClassRegistry } from "../state/classes.ts";
import { compress } from "../state/compress.ts";
import { encodeState } from "../state/snapshot.ts";
import { accountId } from "../wire/account-ids.ts";
import { bulk, fingerprint, playerName, seatNumber, uint32 } from "../wire/common-fields.ts";
import { encodeValues } from "../wire/fields.ts";
import { MAX_PLAYERS, MAX_SEED_LENGTH } from "../wire/limits.ts";
import { encodeWholeFile } from "./container-format.ts";
import { encodeOrigin } from "./origin.ts";

export const RECORD_COUNT = 4;
export const NO_CLASSES = new ClassRegistry();
const flag = t.bool();
const classKind = t.enum(["object", "array", "map", "set", "foreign"]);

/** Options and profiles are in the snapshot format, which names their fields. */
export function matchShape(hasIds: boolean) {
  const added = { account: t.optional(accountId) };
  const seat = t.object({
    seat: seatNumber,
    name: playerName,
    profile: bulk,
    fingerprint,
    computer: flag,
    ready: flag,
    held: flag,
    played: flag,
    lasting: flag,
    reserved: flag,
    ...((hasIds ? added : {}) as typeof added),
  });
  return {
    seed: t.string(MAX_SEED_LENGTH),
    checksum: uint32,
    options: bulk,
    nextSeat: seatNumber,
    seats: t.list(seat, 2 * (MAX_PLAYERS + MAX_FORMER_SEATS)),
    classes: t.list(t.object({ name: t.string(0xffff), kind: classKind }), 0xffff),
  };
}

export function encodeSave(rules: Rulebook, game: SavedGame, content: Content): Uint8Array {
  const match = encodeValues(matchShape(true), {
    seed: game.seed,
    checksum: game.checksum,
    options: encodeState(game.options, NO_CLASSES),
    nextSeat: game.roster.nextSeat,
    seats: game.roster.all.map((seat) => ({ ...seat, profile: encodeState(seat.profile, NO_CLASSES) })),
    classes: rules.classNames.map((name) => ({ name, kind: rules.classes.named(name)!.kind as "object" })),
  });
  const parts = [match, encodeState(game.simulation, rules.classes, { name: "" }), encodeContent(content)];
  return encodeWholeFile("save", [encodeOrigin(rules), ...parts.map(compress)]);
}
