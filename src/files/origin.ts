// The first record of a save or a replay: which game made it.

import { VERSION } from "../base/version.ts";
import { t, type ValuesOf } from "../game/fields.ts";
import { MAX_NAME_LENGTH, type Rulebook } from "../game/rulebook.ts";
import { describeScenario } from "../game/scenario.ts";
import { uint32 } from "../wire/common-fields.ts";
import { encodeValues } from "../wire/fields.ts";
import { MAX_LABEL_LENGTH } from "../wire/limits.ts";

const name = t.string(MAX_NAME_LENGTH);
export const ORIGIN_SHAPE = {
  game: name,
  version: name,
  library: name,
  scenario: t.list(t.object({ label: t.string(MAX_LABEL_LENGTH), hash: uint32 }), 256),
};

export type Origin = ValuesOf<typeof ORIGIN_SHAPE>;

export function encodeOrigin(rules: Rulebook, scenario = describeScenario(rules)): Uint8Array {
  return encodeValues(ORIGIN_SHAPE, { game: rules.name, version: rules.version, library: VERSION, scenario });
}
