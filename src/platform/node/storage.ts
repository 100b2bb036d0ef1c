import { randomUUID } from "node:crypto";
import { appendFile, closeSync, fsyncSync, openSync, renameSync } from "node:fs";
import { mkdir, open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import type { Storage } from "../../base/platform.ts";
import { checkFileName } from "../file-name.ts";
import { rethrowIfMissing, systemCode } from "./failures.ts";
import { retryWhileHeld } from "./rename.ts";

const UNFINISHED_SUFFIX = ".unfinished";
const UNFINISHED_NAME = /\.[0-9a-f-]{36}\.unfinished$/;
/** Saves and replays hold the whole game, and lie beside keys. */
const PRIVATE_FOLDER = { recursive: true, mode: 0o700 };
/** A fleet appends for each match every second, and this one needs no `FileHandle`. */
const append = promisify(appendFile);

export function fileStorage(dataDir: string): Storage {
  const root = resolve(dataDir);
  let last: Promise<unknown> = Promise.resolve();

  function inOrder<T>(verb: string, name: string, work: (path: string) => Promise<T>): Promise<T> {
    const result = last.then(async () => {
      if (verb !== "list" || name !== "") checkFileName(name);
      const path = join(root, name);
      return work(path).catch((cause) => {
        const fix = "Check that the data folder is a folder that this user may write to, on a disk with room.";
        throw new LockstrideError("storage", `Cannot ${verb} ${path} (${messageOf(cause)}). ${fix}`, { cause });
      });
    });
    last = result.catch(() => {});
    return result;
  }

  return {
    read: (name) => inOrder("read", name, (path) => readFile(path).then((bytes) => new Uint8Array(bytes), ifMissing)),
    write: (name, bytes, options) =>
      inOrder("write", name, async (path) => {
        await mkdir(dirname(path), PRIVATE_FOLDER);
        await writeAtomically(path, bytes, { mode: options?.secret ? 0o600 : 0o666 });
      }),
    append: (name, bytes) =>
      inOrder("append to", name, async (path) => {
        await append(path, bytes).catch(async (error) => {
          ifMissing(error);
          await mkdir(dirname(path), PRIVATE_FOLDER);
          await append(path, bytes);
        });
      }),
    list: (folder) =>
      inOrder("list", folder, async (path) => {
        const names = (await readdir(path).catch(ifMissing)) ?? [];
        return names.filter((name) => !name.endsWith(UNFINISHED_SUFFIX)).sort();
      }),
    remove: (name) => inOrder("remove", name, (path) => rm(path, { recursive: true, force: true })),
  };
}

/** Where a file is written before it takes its name. */
export function unfinishedPath(path: string): string {
  return `${path}.${randomUUID()}${UNFINISHED_SUFFIX}`;
}

/** Removes what writers that were killed left in a folder. Only for one who knows that none is at work. */
export async function removeUnfinished(folder: string): Promise<void> {
  const names = (await readdir(folder).catch(ifMissing)) ?? [];
  for (const name of names)
    if (UNFINISHED_NAME.test(name)) await rm(join(folder, name), { recursive: true, force: true });
}

/** Makes a rename outlast a power cut, on the systems that can. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, "r").catch(rethrowIfMissing);
  await handle?.sync().catch(rethrowIfMissing);
  await handle?.close();
}

export function syncFolderNow(folder: string): void {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(folder, "r");
    fsyncSync(descriptor);
  } catch (error) {
    // Windows cannot.
    rethrowIfMissing(error);
  }
  if (descriptor !== undefined) closeSync(descriptor);
}

export function ifMissing(error: unknown): undefined {
  if (systemCode(error) !== "ENOENT") throw error;
}

interface AtomicWriteOptions {
  /** The new file's permissions, less the umask. */
  readonly mode?: number;
  /** Gives it exactly those of the file that it replaces, if there is one. */
  readonly keepsMode?: boolean;
  /** Is asked at the last moment. */
  readonly mayReplace?: (() => boolean) | undefined;
}

/** Once this resolves to true, the bytes outlast a power cut. Until then the old ones do. */
export async function writeAtomically(path: string, bytes: Uint8Array, options: AtomicWriteOptions): Promise<boolean> {
  const old = options.keepsMode ? await stat(path).catch(ifMissing) : undefined;
  const unfinished = unfinishedPath(path);
  const file = await open(unfinished, "wx", options.mode);
  try {
    try {
      if (old) await file.chmod(old.mode);
      await file.writeFile(bytes);
      // Or a power cut could leave the new name on an empty file.
      await file.sync();
    } finally {
      await file.close();
    }
    const isReplaced = await retryWhileHeld(async () => {
      if (!options.mayReplace) await rename(unfinished, path);
      // In the same task as the answer, so that it still holds.
      else if (options.mayReplace()) renameSync(unfinished, path);
      else return false;
      return true;
    });
    if (!isReplaced) return false;
  } finally {
    await rm(unfinished, { force: true });
  }
  await syncFolder(dirname(path));
  return true;
}
