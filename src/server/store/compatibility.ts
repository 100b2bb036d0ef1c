// Whether an edited game can still play a world that an earlier build began.

import { messageOf } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { decodeSave } from "../../files/save-file.ts";
import { isRecord } from "../../game/field-spec.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import type { Content } from "../../lockstep/replica/content.ts";
import { newGame } from "../../lockstep/replica/new-game.ts";
import type { SavedGame } from "../../lockstep/replica/world.ts";
import { World } from "../../lockstep/replica/world.ts";
import { freeState } from "../../state/free.ts";
import { CommandCodec } from "../../wire/commands.ts";

const MAX_FIELDS = 500;
const MAX_DEPTH = 4;
const TRIAL_TICKS = 3;
const NO_COMMANDS = new Uint8Array();

/** The paths of the fields that `setup` makes for a world like this one. Nothing if it throws. */
export function setupFields(world: World): string[] | undefined {
  try {
    const { simulation } = newGame(world.context, world.session, "0");
    const fields = fieldsOf(simulation.state);
    freeState(simulation, world.context.rules.classes);
    return fields;
  } catch {
    return undefined;
  }
}

/** Why the game cannot play this save, though it could play a new world. `known` is what `setup` made before. */
export function incompatibilityOf(
  rules: Rulebook,
  save: Uint8Array,
  known: readonly string[] | undefined,
): string | undefined {
  const { game, content } = decodeSave(save, rules);
  const world = playing(rules, game, content);
  try {
    return game.simulation.ended ? "its game has ended" : troubleWith(world, known);
  } finally {
    world.free();
  }
}

function troubleWith(world: World, known: readonly string[] | undefined): string | undefined {
  const { rules, content } = world.context;
  const isAdded = (path: string): boolean => known !== undefined && !known.includes(path);
  const lacking = setupFields(world)?.filter((path) => isAdded(path) && !has(world.simulation!.state, path)) ?? [];
  // A second time, since setup may draw its keys from Math.random.
  const added = lacking.length > 0 && setupFields(world)?.find((path) => lacking.includes(path));
  if (added) return `setup makes state.${cleanText(added)}, which that world lacks`;
  const failure = tryTicks(() => world);
  if (failure === undefined) return undefined;
  return tryTicks(() => playing(rules, newGame(world.context, world.session, "0"), content)) === undefined
    ? failure
    : undefined;
}

function playing(rules: Rulebook, game: SavedGame, content: Content): World {
  return World.playing(game, { rules, content, codec: new CommandCodec(rules) });
}

/** What goes wrong in a world's next ticks. */
function tryTicks(make: () => World): string | undefined {
  let world: World | undefined;
  try {
    world = make();
    for (let tick = 0; tick < TRIAL_TICKS; tick++) world.apply(NO_COMMANDS);
    return undefined;
  } catch (error) {
    return `the game throws on it (${messageOf(error)})`;
  } finally {
    world?.free();
  }
}

/** The shallowest first. Keys that are data, such as numbers and coordinates, are left out. */
function fieldsOf(state: unknown): string[] {
  const found: { path: string[]; value: unknown }[] = [{ path: [], value: state }];
  for (const { path, value } of found) {
    if (!isRecord(value) || ArrayBuffer.isView(value) || path.length === MAX_DEPTH) continue;
    for (const [key, inner] of Object.entries(value)) {
      const isField = /^[a-z_$][\w$]*$/i.test(key) && inner !== undefined;
      if (isField && found.length <= MAX_FIELDS) found.push({ path: [...path, key], value: inner });
    }
  }
  return found.slice(1).map(({ path }) => path.join("."));
}

/** A field whose parent has become something else in play, such as null, counts as there. */
function has(state: unknown, path: string): boolean {
  let value = state;
  for (const key of path.split(".")) {
    if (!isRecord(value)) return true;
    if (!(key in value)) return false;
    value = value[key];
  }
  return true;
}
