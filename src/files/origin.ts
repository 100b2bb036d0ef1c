// The first record of a save or a replay: which game made it.

import { LockstrideError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { t, type ValuesOf } from "../game/fields.ts";
import { MAX_NAME_LENGTH, type Rulebook } from "../game/rulebook.ts";
import { describeScenario } from "../game/scenario.ts";
import { uint32 } from "../wire/common-fields.ts";
import { decodeValues, encodeValues } from "../wire/fields.ts";
import { MAX_LABEL_LENGTH } from "../wire/limits.ts";
import type { FileKind } from "./container-format.ts";

const name = t.string(MAX_NAME_LENGTH);
const SHAPE = {
  game: name,
  version: name,
  library: name,
  scenario: t.list(t.object({ label: t.string(MAX_LABEL_LENGTH), hash: uint32 }), 256),
};

export type Origin = ValuesOf<typeof SHAPE>;

export function encodeOrigin(rules: Rulebook, scenario = describeScenario(rules)): Uint8Array {
  return encodeValues(SHAPE, { game: rules.name, version: rules.version, library: VERSION, scenario });
}

/** Of any game. Its texts are not clean. */
export function readOrigin(bytes: Uint8Array): Origin {
  return decodeValues(SHAPE, bytes);
}

/** Throws `incompatible` for another game's file. */
export function decodeOrigin(kind: FileKind, bytes: Uint8Array, rules: Rulebook): Origin {
  const origin = decodeValues(SHAPE, bytes);
  if (origin.game === rules.name) return { ...origin, version: cleanText(origin.version) };
  throw new LockstrideError(
    "incompatible",
    `The ${kind} is of the game "${cleanText(origin.game)}", not of "${rules.name}". Open it with that game.`,
  );
}
