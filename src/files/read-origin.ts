import { LockstrideError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { decodeValues } from "../wire/fields.ts";
import type { FileKind } from "./container-format.ts";
import { ORIGIN_SHAPE, type Origin } from "./origin.ts";

/** Of any game. Its texts are not clean. */
export function readOrigin(bytes: Uint8Array): Origin {
  return decodeValues(ORIGIN_SHAPE, bytes);
}

/** Throws `incompatible` for another game's file. */
export function decodeOrigin(kind: FileKind, bytes: Uint8Array, rules: Rulebook): Origin {
  const origin = decodeValues(ORIGIN_SHAPE, bytes);
  if (origin.game === rules.name) return { ...origin, version: cleanText(origin.version) };
  throw new LockstrideError(
    "incompatible",
    `The ${kind} is of the game "${cleanText(origin.game)}", not of "${rules.name}". Open it with that game.`,
  );
}
