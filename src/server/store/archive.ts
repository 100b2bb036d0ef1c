// The archive of worlds that were replaced. Each is a numbered folder under aside/, laid out like a data folder, and is
// never removed.

import {
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { LockstrideError } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { renameNow } from "../../platform/node/rename.ts";
import { syncFolderNow, unfinishedPath } from "../../platform/node/storage.ts";
import { JOURNAL_FILE } from "./journal-format.ts";
import { FIRST_AUTOSAVE, listSaves } from "./saves.ts";

const FOLDER = "aside";
const ABOUT_FILE = "about.txt";
const MAX_LISTED_WORLDS = 50;
/** Worlds that wait in memory for room on the disk. */
const MAX_WAITING = 8;
const PRIVATE = { mode: 0o600, flush: true };

export interface ReplacedWorld {
  /** What took its place, as in "replaced by --fresh". */
  readonly why: string;
  /** A snapshot of the world in play, or the folder's journal as it is. Without either, only the saves are kept. */
  readonly journal?: Uint8Array | "file" | undefined;
}

export class WorldArchive {
  /** The number of the world that was last set aside. */
  latest: number | undefined;
  private readonly waiting: ReplacedWorld[] = [];

  constructor(
    private readonly folder: string,
    private readonly kept: (number: number, path: string) => void,
  ) {}

  /** False if too many wait already. */
  add(world: ReplacedWorld): boolean {
    return this.waiting.length < MAX_WAITING && this.waiting.push(world) > 0;
  }

  /** Call before the journal or a save is replaced. Throws while a world is not safe. */
  flush(): void {
    for (; this.waiting[0]; this.waiting.shift()) {
      this.latest = this.write(this.waiting[0]);
      this.kept(this.latest, archivedPath(this.folder, this.latest));
    }
  }

  /** Gives the data folder the saves of a world that returns. Its own must have been set aside. */
  restoreSaves(number: number): void {
    const returning = listSaves(archivedPath(this.folder, number));
    const saves = join(this.folder, "saves");
    for (const save of listSaves(this.folder)) if (save.number >= FIRST_AUTOSAVE) rmSync(save.path);
    for (const { path } of returning) {
      mkdirSync(saves, { recursive: true });
      rmSync(join(saves, basename(path)), { force: true });
      linkOrCopy(path, join(saves, basename(path)));
    }
  }

  /** Hard links and not moves: the data folder is whole at every moment, and its saves can still be loaded. */
  private write({ why, journal }: ReplacedWorld): number {
    const { folder } = this;
    const last = numbersIn(folder).at(-1) ?? 0;
    const present = join(folder, JOURNAL_FILE);
    // A start that was killed at this point has kept it already.
    if (journal === "file" && isSameFile(present, join(archivedPath(folder, last), JOURNAL_FILE))) return last;
    const path = archivedPath(folder, last + 1);
    const temp = unfinishedPath(path);
    try {
      mkdirSync(join(temp, "saves"), { recursive: true, mode: 0o700 });
      if (journal === "file") linkOrCopy(present, join(temp, JOURNAL_FILE));
      else if (journal) writeFileSync(join(temp, JOURNAL_FILE), journal, PRIVATE);
      for (const save of listSaves(folder)) linkOrCopy(save.path, join(temp, "saves", basename(save.path)));
      writeFileSync(join(temp, ABOUT_FILE), `${new Date().toISOString()} ${why}\n`, PRIVATE);
      for (const written of [join(temp, "saves"), temp]) syncFolderNow(written);
      renameNow(temp, path);
      for (const written of [join(folder, FOLDER), folder]) syncFolderNow(written);
    } finally {
      if (existsSync(temp)) rmSync(temp, { recursive: true });
    }
    return last + 1;
  }
}

/** The folder of a world that was set aside. If there is none of that number, the error lists those there are. */
export function findArchived(folder: string, number: number): string {
  if (numbersIn(folder).includes(number)) return archivedPath(folder, number);
  throw new LockstrideError("invalid-option", `There is no world ${number} in ${folder}. ${describeArchive(folder)}`);
}

export function describeArchive(folder: string): string {
  const numbers = numbersIn(folder);
  if (numbers.length === 0) return "No world has been set aside.";
  const lines = numbers
    .slice(-MAX_LISTED_WORLDS)
    .map((number) => `  ${number}: ${aboutOf(archivedPath(folder, number))}`);
  const shown = numbers.length > MAX_LISTED_WORLDS ? `the latest ${MAX_LISTED_WORLDS} of ` : "";
  return [`Worlds set aside (${shown}${numbers.length}):`, ...lines].join("\n");
}

function archivedPath(folder: string, number: number): string {
  return join(folder, FOLDER, String(number));
}

function numbersIn(folder: string): number[] {
  const path = join(folder, FOLDER);
  const names = statSync(path, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(path) : [];
  return names
    .filter((name) => /^[1-9]\d{0,8}$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);
}

function aboutOf(path: string): string {
  try {
    return cleanText(readFileSync(join(path, ABOUT_FILE), "utf8").slice(0, 200)).trim();
  } catch {
    return `it has no ${ABOUT_FILE}`;
  }
}

function isSameFile(...paths: [string, string]): boolean {
  const [a, b] = paths.map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return a !== undefined && a.ino !== 0n && a.ino === b?.ino && a.dev === b.dev;
}

function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch {
    const { atime, mtime } = statSync(from);
    copyFileSync(from, to);
    // Saves are ordered by their times.
    utimesSync(to, atime, mtime);
  }
}
