import type { Command } from "commander";
import { rulebookOf } from "../game/rulebook.ts";
import { Playhead } from "../match/replay/playhead.ts";
import { readTimeline } from "../match/replay/timeline.ts";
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
    .action(async (argument: string, file: string) => {
      const rules = rulebookOf(await loadGame(argument));
      verify(new Playhead(rules, readTimeline(await readFileArgument(file, "a replay"), rules)));
    });
}

/** Throws at the first tick that differs. */
function verify(playhead: Playhead): void {
  const start = playhead.simulation.tick;
  let verified = 0;
  let wrongFromTick: number | undefined;
  while (playhead.simulation.tick < playhead.lastTick) {
    const before = playhead.simulation.tick;
    const { jumped, excused } = playhead.step();
    if (excused) wrongFromTick ??= playhead.simulation.tick;
    else if (!jumped) verified++;
    if (!jumped) continue;
    if (wrongFromTick !== undefined) print(`the recording machine was out of sync from tick ${wrongFromTick}`);
    print(`after tick ${before} the recording goes on from a snapshot of tick ${playhead.simulation.tick}`);
    wrongFromTick = undefined;
  }
  if (!playhead.timeline.isComplete) print("the file is cut short, or still being written; it plays up to the cut");
  const { lastTick, world } = playhead;
  print(`verified ${verified} checksums from tick ${start} to tick ${lastTick}; last checksum ${world.checksum}`);
}
