// The console commands of a server that has a data folder.

import { PLAY_COMMANDS, saveCommand } from "../match/console/play.ts";
import { type CommandTable, refusal } from "../match/console/request.ts";
import { readNumber } from "../match/console/words.ts";
import type { Keeper } from "./keeper/keeper.ts";
import { FIRST_AUTOSAVE } from "./keeper/saves.ts";
import { MAX_WORLD_NUMBER } from "./options.ts";

export function worldCommands(keeper: Keeper): CommandTable {
  const [save, load] = [saveCommand(true), PLAY_COMMANDS.load!];
  async function withWayBack(replace: () => string | Promise<string>): Promise<string> {
    const before = keeper.settleAside();
    const reply = await replace();
    const kept = keeper.latestAside;
    return kept === before ? reply : `${reply} /restore ${kept} brings back the world that it replaced.`;
  }
  return {
    save: {
      ...save,
      run(request) {
        const slot = Number(request.words.unread) - FIRST_AUTOSAVE;
        if (slot >= 0 && slot < keeper.autosaveSlots) {
          throw refusal(`An autosave would overwrite that number. Take one below ${FIRST_AUTOSAVE}.`);
        }
        keeper.settleAside();
        return save.run(request);
      },
    },
    load: { ...load, run: (request) => withWayBack(() => load.run(request)) },
    worlds: {
      help: "Lists the worlds that were replaced and set aside",
      access: "admins",
      run({ words }) {
        words.end();
        return keeper.describeAside();
      },
    },
    restore: {
      usage: "NUMBER",
      help: "Replaces the game with a world that was set aside, for everyone",
      access: "admins",
      run({ match, words }) {
        const number = readNumber(words.rest(), 1, MAX_WORLD_NUMBER);
        return withWayBack(async () => {
          await keeper.restore(number);
          return `Restored world ${number}, at tick ${match.tick}.`;
        });
      },
    },
  };
}
