import { join, resolve } from "node:path";
import { rulebookOf } from "../../game/rulebook.ts";
import type { AnyGame } from "../../game/types.ts";
import type { Machine } from "../../lockstep/machine.ts";
import { toBytes } from "../../match/files/container.ts";
import { removeUnfinished } from "../../platform/node/storage.ts";
import type { Charter } from "../../wire/messages.ts";
import { requireWritable, unusable } from "../data-folder.ts";
import { chooseWorld } from "./choice.ts";
import { FolderKeeper } from "./folder-keeper.ts";
import { lockFolder } from "./lock.ts";
import { listSaves } from "./saves.ts";

type LogMethod = (message: string, fields?: Record<string, string | number | boolean | undefined>) => void;

export interface KeeperOptions {
  readonly game: AnyGame;
  readonly dataDir: string;
  readonly log: { readonly info: LogMethod; readonly warn: LogMethod; readonly error: LogMethod };
  readonly autosaveMs: number;
  readonly autosaveSlots: number;
  /** The operator's save. It starts the world once; a later start with the same one goes on with that world. */
  readonly save?: Uint8Array | undefined;
  /** Sets the folder's world aside and begins another. */
  readonly fresh?: boolean | undefined;
  /** The number of a world that was set aside. Like a save, it comes back once. */
  readonly restore?: number | undefined;
  /** It is a default folder, which the caller has locked. A world that an edited game cannot play gives way there. */
  readonly isDefault?: boolean | undefined;
}

/** Keeps a dedicated server's world in its data folder. */
export interface Keeper {
  /** For the host option `save`, if play is to start from one. */
  readonly save: Uint8Array | undefined;
  /** 0 is off. */
  autosaveMs: number;
  autosaveSlots: number;
  /** Why the disk is not being written. */
  readonly fault: string | undefined;
  attach(machine: Machine): void;
  resume(machine: Machine, charter: Charter, choices?: { readonly batched: boolean }): boolean;
  /** Rejects if the world is not on the disk. */
  started(): Promise<void>;
  /** The number of the world that was last set aside since the start. */
  readonly latestAside: number | undefined;
  /** Throws unless every world that was replaced is on the disk. Returns `latestAside`. */
  settleAside(): number | undefined;
  describeAside(): string;
  /** Replaces the game in play with a world that was set aside. */
  restore(number: number): Promise<void>;
  /**
   * Saves, and releases the folder. Call it just before `match.leave()`, and also when the start fails. Rejects if
   * something could not be saved.
   */
  close(): Promise<void>;
}

/** Takes the folder's lock, and finds out what there is to go on from. */
export async function openKeeper(options: KeeperOptions): Promise<Keeper> {
  const { game, log, fresh = false, isDefault } = options;
  const save = options.save && toBytes("save", options.save);
  const rules = rulebookOf(game);
  const folder = resolve(options.dataDir);
  let release: (() => void) | undefined;
  try {
    requireWritable(folder);
    release = isDefault ? () => {} : await lockFolder(folder, (message) => log.warn(message));
    const request = { rules, folder, saves: listSaves(folder), save, fresh, mayStartOver: isDefault };
    const plan = await chooseWorld(request, options.restore);
    for (const { level, message } of plan.notes) log[level](message);
    for (const name of ["", "saves", "replays", "aside"]) await removeUnfinished(join(folder, name)).catch(() => {});
    return new FolderKeeper(options, { folder, plan, release });
  } catch (cause) {
    release?.();
    throw unusable(folder, cause);
  }
}
