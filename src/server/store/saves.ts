import { readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Storage } from "../../base/platform.ts";
import { saveFileName } from "../../files/save-slots.ts";
import { fileStorage } from "../../platform/node/storage.ts";
import { MAX_SAVE_NUMBER } from "../../wire/limits.ts";
import { requireRoom } from "./journal-file.ts";

export const FIRST_AUTOSAVE = 901;
const MAX_SLOTS = MAX_SAVE_NUMBER - FIRST_AUTOSAVE + 1;

export interface ListedSave {
  readonly number: number;
  readonly path: string;
  readonly writtenAt: number;
  readonly size: number;
  /** It has another hard link, as archived saves have. */
  readonly isShared: boolean;
}

/** The folder's numbered saves, the newest first. */
export function listSaves(folder: string): ListedSave[] {
  const saves: ListedSave[] = [];
  if (!statSync(join(folder, "saves"), { throwIfNoEntry: false })?.isDirectory()) return saves;
  for (const name of readdirSync(join(folder, "saves"))) {
    if (!/^(0|[1-9]\d{0,2})\.save$/.test(name)) continue;
    const path = join(folder, "saves", name);
    const file = statSync(path, { throwIfNoEntry: false });
    if (file?.isFile())
      saves.push({
        number: Number.parseInt(name, 10),
        path,
        writtenAt: file.mtimeMs,
        size: file.size,
        isShared: file.nlink > 1,
      });
  }
  return saves.sort((a, b) => b.writtenAt - a.writtenAt || b.number - a.number);
}

export async function holds({ path, size }: ListedSave, bytes: Uint8Array): Promise<boolean> {
  return size === bytes.length && (await readFile(path)).equals(bytes);
}

/** Writes each autosave to a free slot, or else over the oldest. */
export class Autosaves {
  private readonly storage: Storage;
  /** Kept here once read, so that a clock which is set back cannot spoil the rotation. */
  private oldestFirst: number[];

  constructor(private readonly folder: string) {
    this.storage = fileStorage(folder);
    this.oldestFirst = listSaves(folder)
      .map(({ number }) => number)
      .reverse();
  }

  /** Resolves to the save's number. */
  async write(save: Uint8Array, slotCount: number): Promise<number> {
    const length = Math.max(1, Math.min(MAX_SLOTS, slotCount));
    const slots = Array.from({ length }, (_, index) => FIRST_AUTOSAVE + index);
    const number = slots.sort((a, b) => this.oldestFirst.indexOf(a) - this.oldestFirst.indexOf(b))[0]!;
    await requireRoom(this.folder, save.length);
    await this.storage.write(saveFileName(number), save);
    this.oldestFirst = [...this.oldestFirst.filter((other) => other !== number), number];
    return number;
  }
}
