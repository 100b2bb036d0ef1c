// Opening a data folder, and finding the one that a command uses when it is given none.

import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LockstrideError, messageOf } from "../base/errors.ts";
import { unfinishedPath } from "../platform/node/storage.ts";
import { JOURNAL_FILE } from "./store/journal-format.ts";
import { lockFolder } from "./store/lock.ts";

export const DEFAULT_ROOT = ".lockstride";
const OWNER_FILE = "owner.txt";
const OWNER_ONLY = 0o700;
/** A file watcher may start a server again while the last one is still saving. */
const HANDOVER_MS = 3000;

export interface FolderOwner {
  /** Such as "coordinator". */
  readonly name: string;
  readonly port: number;
  /** What tells two apart that have one name and one port number. */
  readonly traits: readonly unknown[];
}

export interface DefaultFolder {
  readonly path: string;
  /** For the log. */
  readonly notices: readonly { readonly level: "info" | "warn"; readonly message: string }[];
  release(): void;
  /** After a start that failed, which should leave no new folder. */
  abandon(): void;
}

/** Makes the folder, for its owner alone, and throws unless files can be written in it. */
export function requireWritable(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: OWNER_ONLY });
    const inner = ["saves", "aside"].map((name) => join(folder, name));
    for (const path of [folder, ...inner.filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())]) {
      const probe = unfinishedPath(join(path, "probe"));
      try {
        writeFileSync(probe, "probe");
      } finally {
        if (existsSync(probe)) rmSync(probe);
      }
    }
  } catch (cause) {
    throw unusable(folder, cause);
  }
}

export function unusable(folder: string, cause: unknown): LockstrideError {
  if (cause instanceof LockstrideError) return cause;
  const fix =
    "It must be a folder that this user may read and write, on a disk with room. " +
    "Give another with --data-dir, or --ephemeral to keep nothing.";
  return new LockstrideError("storage", `Cannot use the data folder ${folder} (${messageOf(cause)}). ${fix}`, {
    cause,
  });
}

/** Locks the folder under the working directory that this claimant had before, or else a new one. */
export async function claimDefaultFolder({ name, port, traits }: FolderOwner): Promise<DefaultFolder> {
  const root = resolve(DEFAULT_ROOT);
  const notices: DefaultFolder["notices"][number][] = [];
  const lock = (path: string): Promise<() => void> =>
    lockFolder(path, (message) => notices.push({ level: "warn", message }));
  const owner = digest(JSON.stringify(traits));
  function claimed(path: string, release: () => void, abandon = release): DefaultFolder {
    if (ownerOf(path) !== owner) writeFileSync(join(path, OWNER_FILE), `${owner}\n`);
    return { path, notices: [{ level: "info", message: `data folder ${path}` }, ...notices], release, abandon };
  }
  try {
    requireWritable(root);
    if (!existsSync(join(root, ".gitignore"))) writeFileSync(join(root, ".gitignore"), "*\n");
    const stem = stemOf(name);
    const all = readdirSync(root)
      .flatMap((entry) => {
        const [, itsPort, number] = new RegExp(`^${stem}\\.(\\d+)\\.(\\d+)\\.[0-9a-f]{12}$`).exec(entry) ?? [];
        return number ? { path: join(root, entry), port: Number(itsPort), number: Number(number) } : [];
      })
      .sort((a, b) => a.number - b.number || a.path.localeCompare(b.path));
    const ofPort = all.filter((folder) => folder.port === port);
    // Where there has only ever been one, other traits are that one's with a flag changed.
    for (const { path } of ofPort.filter(({ path }) => ofPort.length === 1 || ownerOf(path) === owner)) {
      const isSameServer = port !== 0 && ownerOf(path) === owner;
      const release = await (isSameServer ? retryLock(() => lock(path)) : lock(path).catch(unlessInUse));
      if (release) return claimed(path, release);
    }

    // A development web server hands out any file under the project whose path can be guessed.
    const path = join(root, `${stem}.${port}.${(ofPort.at(-1)?.number ?? 0) + 1}.${randomBytes(6).toString("hex")}`);
    const other = all.at(-1)?.path;
    if (other) notices.push({ level: "info", message: `It is new. To go on with another, give --data-dir ${other}` });
    mkdirSync(path, { mode: OWNER_ONLY });
    const release = await lock(path).catch(unlessInUse);
    // Another start has found it in the moment before its lock.
    if (!release) return await claimDefaultFolder({ name, port, traits });
    return claimed(path, release, () => {
      release();
      if (existsSync(join(path, JOURNAL_FILE))) return;
      rmSync(path, { recursive: true, force: true });
      if (readdirSync(root).length > 1) return;
      rmSync(join(root, ".gitignore"), { force: true });
      rmdirSync(root);
    });
  } catch (cause) {
    throw unusable(root, cause);
  }
}

async function retryLock(lock: () => Promise<() => void>): Promise<() => void> {
  for (const end = Date.now() + HANDOVER_MS; Date.now() < end; await sleep(100)) {
    const release = await lock().catch(unlessInUse);
    if (release) return release;
  }
  return lock();
}

function unlessInUse(error: unknown): undefined {
  if (!(error instanceof LockstrideError)) throw error;
}

function ownerOf(folder: string): string | undefined {
  const path = join(folder, OWNER_FILE);
  return existsSync(path) ? readFileSync(path, "utf8").trim() : undefined;
}

/** A name that every file system takes, and that no other name shares. */
function stemOf(name: string): string {
  const plain = name.toLowerCase().replace(/[^a-z0-9_-]+/g, "-");
  return plain === name && name.length <= 40 ? name : `${plain.slice(0, 40)}-${digest(name).slice(0, 8)}`;
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
