import { inspect } from "node:util";
import type { Command } from "commander";
import { LockstrideError } from "../base/errors.ts";
import { rulebookOf } from "../game/rulebook.ts";
import { SERVER_SEAT } from "../game/simulation.ts";
import { Playhead, type RanCommand, type Step } from "../replay/playhead.ts";
import { readTimeline } from "../replay/timeline.ts";
import { GAME_HELP } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { print } from "./output.ts";
import { readFileArgument } from "./read-file.ts";

export function addReplay(program: Command): void {
  program
    .command("replay")
    .description("play a replay through, and verify the checksum of every tick")
    .argument("<game>", GAME_HELP)
    .argument("<file>", "what match.replay() returned, or a file from a data folder's replays/")
    .option("--commands", "list each command that ran, with its tick and its player")
    .action(async (argument: string, file: string, { commands = false }: { commands?: boolean }) => {
      const rules = rulebookOf(await loadGame(argument));
      verify(new Playhead(rules, readTimeline(await readFileArgument(file, "a replay"), rules)), commands);
    });
}

/** Throws at the first tick that differs, or on which the rules throw. */
function verify(playhead: Playhead, listsCommands: boolean): void {
  const start = playhead.simulation.tick;
  let verified = 0;
  let wrongFromTick: number | undefined;
  while (!playhead.isAtEnd) {
    const before = playhead.simulation.tick;
    const { jumped, excused, undone, commands } = step(playhead);
    if (listsCommands) for (const command of commands) printCommand(playhead, command);
    for (const error of undone) printWithStack(`a command was undone. ${error.message}`, error);
    if (playhead.isAtEnd && playhead.timeline.failedTurn) {
      print(`the rules stopped the match after tick ${before}, but these rules do not throw there`);
      break;
    }
    if (excused) wrongFromTick ??= playhead.simulation.tick;
    else if (!jumped) verified++;
    if (!jumped) continue;
    if (wrongFromTick !== undefined) print(`the recording machine was out of sync from tick ${wrongFromTick}`);
    print(`after tick ${before} the recording goes on from a snapshot of tick ${playhead.simulation.tick}`);
    wrongFromTick = undefined;
  }
  if (!playhead.timeline.isComplete) print("the file is cut short, or still being written; it plays up to the cut");
  const { simulation, world } = playhead;
  print(
    `verified ${verified} checksums from tick ${start} to tick ${simulation.tick}; last checksum ${world.checksum}`,
  );
}

function step(playhead: Playhead): Step {
  try {
    return playhead.step();
  } catch (error) {
    if (error instanceof LockstrideError && error.code === "game-error") {
      printWithStack(`the rules throw after tick ${playhead.simulation.tick}`, error);
    }
    throw error;
  }
}

/** Whole, and on one line. `inspect` quotes a player's text, and `print` drops what is left for a terminal to act on. */
function printCommand({ world }: Playhead, { tick, seat, name, args }: RanCommand): void {
  const sender =
    seat === SERVER_SEAT ? "the server" : `seat ${seat} (${world.session.roster.at(seat)?.name ?? "gone"})`;
  const whole = { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity, compact: true };
  print(`tick ${tick}, ${sender}: ${name} ${inspect(args, whole)}`);
}

function printWithStack(message: string, { cause }: LockstrideError): void {
  print(message);
  if (cause instanceof Error) for (const line of String(cause.stack).split("\n")) print(`  ${line}`);
}
