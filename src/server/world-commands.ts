// The console commands of a server that has a data folder.

import { PLAY_COMMANDS, saveCommand } from "../console/play.ts";
import { type CommandTable, refusal } from "../console/request.ts";
import { readNumber } from "../console/words.ts";
import { MAX_WORLD_NUMBER } from "./options.ts";
import { FIRST_AUTOSAVE } from "./store/saves.ts";
import type { WorldStore } from "./store/world-store.ts";

export function worldCommands(store: WorldStore): CommandTable {
  const [save, load] = [saveCommand(true), PLAY_COMMANDS.load!];
  async function withRestoreHint(replace: () => string | Promise<string>): Promise<string> {
    const before = store.flushArchive();
    const reply = await replace();
    const kept = store.latestArchived;
    return kept === before ? reply : `${reply} /restore ${kept} brings back the world that it replaced.`;
  }
  return {
    save: {
      ...save,
      run(request) {
        const slot = Number(request.words.unread) - FIRST_AUTOSAVE;
        if (slot >= 0 && slot < store.autosaveSlots) {
          throw refusal(`An autosave would overwrite that number. Take one below ${FIRST_AUTOSAVE}.`);
        }
        store.flushArchive();
        return save.run(request);
      },
    },
    load: { ...load, run: (request) => withRestoreHint(() => load.run(request)) },
    worlds: {
      help: "Lists the worlds that were replaced and set aside",
      access: "admins",
      run({ words }) {
        words.end();
        return store.describeArchive();
      },
    },
    restore: {
      usage: "NUMBER",
      help: "Replaces the game with a world that was set aside, for everyone",
      access: "admins",
      run({ match, words }) {
        const number = readNumber(words.rest(), 1, MAX_WORLD_NUMBER);
        return withRestoreHint(async () => {
          await store.restore(number);
          return `Restored world ${number}, at tick ${match.tick}.`;
        });
      },
    },
  };
}
