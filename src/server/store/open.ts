import { join, resolve } from "node:path";
import { toBytes } from "../../files/container.ts";
import { rulebookOf } from "../../game/rulebook.ts";
import { removeUnfinished } from "../../platform/node/storage.ts";
import { requireWritable, unusable } from "../data-folder.ts";
import { lockFolder } from "./lock.ts";
import { listSaves } from "./saves.ts";
import { planStartup } from "./startup-plan.ts";
import { WorldStore, type WorldStoreOptions } from "./world-store.ts";

/** Takes the folder's lock, and finds out what there is to go on from. */
export async function openWorldStore(options: WorldStoreOptions): Promise<WorldStore> {
  const { game, log, fresh = false, isDefault } = options;
  const save = options.save && toBytes("save", options.save);
  const rules = rulebookOf(game);
  const folder = resolve(options.dataDir);
  let release: (() => void) | undefined;
  try {
    requireWritable(folder);
    release = isDefault ? () => {} : await lockFolder(folder, (message) => log.warn(message));
    const request = { rules, folder, saves: listSaves(folder), save, fresh, mayStartOver: isDefault };
    const plan = await planStartup(request, options.restore);
    for (const { level, message } of plan.notes) log[level](message);
    for (const name of ["", "saves", "replays", "aside"]) await removeUnfinished(join(folder, name)).catch(() => {});
    return new WorldStore(options, { folder, plan, release });
  } catch (cause) {
    release?.();
    throw unusable(folder, cause);
  }
}
