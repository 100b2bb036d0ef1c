// Runs a journal's turns under rules other than those that wrote it, so that the players' commands outlast an edit.

import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { decodeSave, encodeSave } from "../../files/save-file.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { describeScenario, type ScenarioPart } from "../../game/scenario.ts";
import { Checkpoint, DEAF } from "../../lockstep/world/checkpoint.ts";
import { savedGameOf } from "../../lockstep/world/loading.ts";
import { decodeContent, decodeWorld, type SavedGame } from "../../lockstep/world/snapshot.ts";
import { leastLookAhead, MAX_TICK_RATE } from "../../lockstep/world/timing.ts";
import { World, type WorldContext } from "../../lockstep/world/world.ts";
import { decompress } from "../../state/compress.ts";
import { type Command, CommandCodec, decodeTurn } from "../../wire/commands.ts";
import type { JournalContents } from "./journal-format.ts";

/** As in the replay format. */
const FIRST_GAME_KIND = 32;
/** Stands in for a command that cannot be read. */
const NOTHING: Command = { kind: "noop" };

export interface MigratedJournal {
  readonly save: Uint8Array;
  readonly tick: number;
  /** The players' commands that the game was given, and those of them that did not run. */
  readonly commands: number;
  readonly leftOut: number;
}

/** Finds the other build's commands by their names, where their arguments are still the same. */
class PreviousBuildCodec extends CommandCodec {
  /** Whether options and profiles, which several of the match's own commands hold, are packed as they were. */
  readonly hasSameFields: boolean;
  private readonly indexes: number[];

  constructor(rules: Rulebook, recovered: readonly ScenarioPart[]) {
    super(rules);
    const present = describeScenario(rules);
    const isCommand = ({ label }: ScenarioPart): boolean => label.startsWith('command "');
    const like = (part: ScenarioPart) => (other: ScenarioPart) =>
      other.label === part.label && other.hash === part.hash;
    this.indexes = recovered.filter(isCommand).map((part) => present.filter(isCommand).findIndex(like(part)));
    this.hasSameFields = recovered
      .filter(({ label }) => label === "the options" || label === "the profile")
      .every((part) => present.some(like(part)));
  }

  override decode(bytes: Uint8Array): Command {
    const input = new ByteReader(bytes);
    const kind = input.varint();
    if (kind >= FIRST_GAME_KIND) {
      const index = this.indexes[kind - FIRST_GAME_KIND] ?? -1;
      if (index < 0) return NOTHING;
      const renumbered = new ByteWriter().varint(FIRST_GAME_KIND + index).bytes(input.rest());
      return super.decode(renumbered.finish());
    }
    if (this.hasSameFields) return super.decode(bytes);
    try {
      return super.decode(bytes);
    } catch {
      return NOTHING;
    }
  }
}

/** Nothing if no game comes of it: the rules throw, or the journal ends in a lobby. */
export function migrateJournal(
  rules: Rulebook,
  journal: JournalContents,
  recovered: readonly ScenarioPart[],
): MigratedJournal | undefined {
  let [commands, leftOut] = [0, 0];
  const isGames = (bytes: Uint8Array): boolean => bytes[0]! >= FIRST_GAME_KIND;
  const observer = {
    ...DEAF,
    skipped(_origin: unknown, bytes: Uint8Array): void {
      if (isGames(bytes)) leftOut++;
    },
  };
  try {
    const saved = journal.save.length > 0 ? decodeSave(journal.save, rules) : undefined;
    const content = saved?.content ?? decodeContent(decompress(journal.content));
    const codec = new PreviousBuildCodec(rules, recovered);
    const context = { rules, codec, content, observer };
    const world = worldFromFrame(journal, context, codec.hasSameFields) ?? worldOf(saved!.game, context);
    if (world.simulation) world.install(saved!.game.simulation, saved!.game.checksum);
    commands = world.deferred.all.length;
    const checkpoint = new Checkpoint(world, DEAF);
    for (const { tick, bytes } of journal.turns) {
      const { simulation, controls } = world;
      const isTick = simulation !== undefined && tick > simulation.tick;
      // Without the frame, only the turns tell whether the game stood still.
      if (simulation && !simulation.ended && isTick !== world.isStepping) {
        Object.assign(controls, { phase: "playing", paused: !isTick, idle: false, halted: false });
        checkpoint.take();
      }
      for (const entry of decodeTurn(bytes).filter((entry) => isGames(entry.bytes))) {
        commands++;
        if (codec.decode(entry.bytes) === NOTHING) leftOut++;
      }
      checkpoint.apply(bytes);
    }
    // A save has no place for commands that wait for a pause to end.
    leftOut += world.deferred.all.length;
    const game = savedGameOf(world);
    return game && { save: encodeSave(rules, game, content), tick: game.simulation.tick, commands, leftOut };
  } catch {
    return undefined;
  }
}

/** A world in which a saved game plays on, away from any machine. */
export function worldOf(game: SavedGame, context: WorldContext): World {
  const world = new World(context, {
    phase: "playing",
    paused: false,
    idle: false,
    halted: false,
    speed: 0,
    margin: 0,
    timing: { tickRate: MAX_TICK_RATE, period: 1, lookAhead: leastLookAhead(1) },
    batched: true,
    adminsOnly: true,
    onlyAdminsPause: true,
    options: game.options,
  });
  world.seed = game.seed;
  world.roster = game.roster;
  world.install(game.simulation, game.checksum);
  return world;
}

/** The frame has what a save lacks: who is an admin, and the commands that waited in a pause. */
function worldFromFrame({ frame }: JournalContents, context: WorldContext, isReadable: boolean): World | undefined {
  try {
    return isReadable ? decodeWorld(frame, context) : undefined;
  } catch {
    return undefined;
  }
}
