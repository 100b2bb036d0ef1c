// Reads a save, of this version of the game or of another.

import { LockstrideError, MalformedError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { Simulation } from "../game/simulation.ts";
import type { Content } from "../lockstep/replica/content.ts";
import { decodeContent } from "../lockstep/replica/content.ts";
import { encodeGame } from "../lockstep/replica/new-game.ts";
import type { SavedGame } from "../lockstep/replica/world.ts";
import type { Game } from "../lockstep/session/engine.ts";
import { rosterOf } from "../lockstep/session/format.ts";
import { fromVersionOne, newSeat } from "../lockstep/session/roster.ts";
import { checksumState } from "../state/checksum.ts";
import { decompress } from "../state/compress.ts";
import { decodeState } from "../state/snapshot.ts";
import { decodeValues } from "../wire/fields.ts";
import { MAX_PLAYERS, MAX_SEAT } from "../wire/limits.ts";
import { decodeWholeFile, reading, versionOf } from "./container.ts";
import { decodeFormerState, migrateState, refit, type SavedClass } from "./migration.ts";
import { decodeOrigin } from "./read-origin.ts";
import { matchShape, NO_CLASSES, RECORD_COUNT } from "./save-format.ts";

/** Runs `migrate` on another version's save. Throws `bad-file` or `incompatible`. */
export function decodeSave(bytes: Uint8Array, rules: Rulebook): { game: SavedGame; content: Content } {
  const [origin, packedMatch, state, content] = decodeWholeFile("save", bytes, RECORD_COUNT);
  return reading("save", () => {
    const { version } = decodeOrigin("save", origin!, rules);
    const isCurrent = version === rules.version;
    if (!isCurrent && !rules.migrate) {
      throw new LockstrideError(
        "incompatible",
        `The save is of ${rules.name} ${version}, and this is ${rules.version}. Load it with that version, or add ` +
          "migrate(old, fromVersion) to the game.",
      );
    }
    const hasIds = versionOf("save", bytes) > 1;
    const match = decodeValues(matchShape(hasIds), decompress(packedMatch!));
    const seats = match.seats.map((saved) => {
      const profile = refit(rules.profile, decodeState(saved.profile, NO_CLASSES));
      const seat = { ...newSeat(saved.seat, saved.name, profile), ...saved, profile };
      return hasIds ? seat : fromVersionOne(seat);
    });
    const roster = rosterOf(seats, match.nextSeat);
    if (roster.nextSeat > MAX_SEAT - MAX_PLAYERS) throw new MalformedError("it leaves no seat for a player");
    const options = refit(rules.options, decodeState(match.options, NO_CLASSES));

    const saved = (isCurrent ? decodeCurrentState : decodeFormerState)(decompress(state!), rules, match.classes);
    if (!Simulation.isData(saved)) throw new MalformedError("it holds no game");
    const simulation = isCurrent ? saved : { ...saved, state: migrateState(rules, saved.state, version) };
    const checksum = isCurrent ? match.checksum : checksumState(simulation.state, rules.classes);
    return {
      game: { seed: match.seed, checksum, options, roster, simulation },
      content: decodeContent(decompress(content!)),
    };
  });
}

/** The same, with the game as a `load` command takes it. */
export function saveToLoad(bytes: Uint8Array, rules: Rulebook): { game: Game; content: Content; tick: number } {
  const { game, content } = decodeSave(bytes, rules);
  return { game: encodeGame(game, rules), content, tick: game.simulation.tick };
}

function decodeCurrentState(bytes: Uint8Array, { classes }: Rulebook, saved: readonly SavedClass[]): unknown {
  try {
    return decodeState(bytes, classes);
  } catch (cause) {
    const changed = saved.find(({ name, kind }) => classes.named(name)?.kind !== kind);
    if (!changed) throw cause;
    throw new LockstrideError(
      "incompatible",
      `The save holds the class "${cleanText(changed.name)}", which this build has removed or registers another way. ` +
        "Give the game a new version and a migrate function.",
      { cause },
    );
  }
}
