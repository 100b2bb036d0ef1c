// Runs a journal's turns under rules other than those that wrote it, so that the players' commands outlast an edit.

import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { decodeSave } from "../../files/save-file.ts";
import { encodeSave } from "../../files/save-format.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { describeScenario, type ScenarioPart } from "../../game/scenario.ts";
import { Checkpoint } from "../../lockstep/replica/checkpoint.ts";
import { decodeContent } from "../../lockstep/replica/content.ts";
import type { GameContext } from "../../lockstep/replica/game-engine.ts";
import { World } from "../../lockstep/replica/world.ts";
import { decompress } from "../../state/compress.ts";
import {
  type Command,
  CommandCodec,
  decodeTurn,
  encodeTurn,
  FIRST_GAME_KIND,
  INPUT_KIND,
  isGameCommand,
  TICK_PREFIX,
} from "../../wire/commands.ts";
import type { JournalContents } from "./journal-format.ts";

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
  private readonly hasSameInput: boolean;
  private readonly indexes: number[];

  constructor(rules: Rulebook, recovered: readonly ScenarioPart[]) {
    super(rules);
    const present = describeScenario(rules);
    const isCommand = ({ label }: ScenarioPart): boolean => label.startsWith('command "');
    const like = (part: ScenarioPart) => (other: ScenarioPart) =>
      other.label === part.label && other.hash === part.hash;
    this.indexes = recovered.filter(isCommand).map((part) => present.filter(isCommand).findIndex(like(part)));
    this.hasSameInput = recovered.some((part) => part.label === "the input" && present.some(like(part)));
    this.hasSameFields = recovered
      .filter(({ label }) => label === "the options" || label === "the profile")
      .every((part) => present.some(like(part)));
  }

  override decode(bytes: Uint8Array): Command {
    const input = new ByteReader(bytes);
    const kind = input.varint();
    if (kind === TICK_PREFIX) return this.decode(input.rest().subarray(2));
    if (kind === INPUT_KIND && !this.hasSameInput) return NOTHING;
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
  let world: World | undefined;
  try {
    const saved = journal.save.length > 0 ? decodeSave(journal.save, rules) : undefined;
    const content = saved?.content ?? decodeContent(decompress(journal.content));
    const codec = new PreviousBuildCodec(rules, recovered);
    const context = { rules, codec, content };
    world = worldFromFrame(journal, context, codec.hasSameFields);
    if (world?.simulation) world.replaceState(saved!.game.simulation, saved!.game.checksum);
    world ??= World.playing(saved!.game, context);
    commands = world.engine.deferred.all.length;
    const checkpoint = new Checkpoint(world);
    for (const { tick, bytes } of journal.turns) {
      const { simulation } = world;
      const isTick = simulation !== undefined && tick > simulation.tick;
      // Without the frame, only the turns tell whether the game stood still.
      if (simulation && !simulation.ended && isTick !== world.session.isStepping) {
        world.override({ phase: "playing", paused: !isTick, idle: false, halted: false });
        checkpoint.take();
      }
      const entries = decodeTurn(bytes).map((entry) => {
        if (!isGameCommand(entry.bytes)) return entry;
        commands++;
        if (codec.decode(entry.bytes) !== NOTHING) return entry;
        leftOut++;
        return { ...entry, bytes: codec.encode(NOTHING) };
      });
      const { notes } = checkpoint.apply(encodeTurn(entries));
      leftOut += notes.filter((note) => note.kind === "refused" && isGameCommand(note.bytes)).length;
    }
    // A save has no place for commands that wait for a pause to end.
    leftOut += world.engine.deferred.all.length;
    const game = world.savedGame;
    return game && { save: encodeSave(rules, game, content), tick: game.simulation.tick, commands, leftOut };
  } catch {
    return undefined;
  } finally {
    world?.free();
  }
}

/** The frame has what a save lacks: who is an admin, and the commands that waited in a pause. */
function worldFromFrame({ frame }: JournalContents, context: GameContext, isReadable: boolean): World | undefined {
  try {
    return isReadable ? World.decode(frame, context) : undefined;
  } catch {
    return undefined;
  }
}
