import { LockstrideError } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import type { Storage } from "../base/platform.ts";
import { describe } from "../game/wording.ts";
import { MAX_SAVE_NUMBER } from "../wire/limits.ts";

/** Of all numbered saves together, where there is no data folder. */
const MAX_MEMORY_BYTES = 256 * 2 ** 20;

/** A save is named by a number, never by a path. */
export function checkSaveNumber(value: unknown): number {
  if (isWholeNumber(value, 0, MAX_SAVE_NUMBER)) return value + 0;
  throw new LockstrideError(
    "invalid-option",
    `A save's number must be a whole number from 0 to ${MAX_SAVE_NUMBER}, not ${describe(value)}.`,
  );
}

/** One machine's numbered saves. */
export class SaveSlots {
  private readonly inMemory = new Map<number, Uint8Array>();

  constructor(private readonly storage: Storage | undefined) {}

  async write(number: number, bytes: Uint8Array): Promise<void> {
    const name = saveFileName(number);
    // A copy, since the caller hands the same bytes to the game.
    if (this.storage) return this.storage.write(name, new Uint8Array(bytes));
    let totalBytes = bytes.length;
    for (const [other, kept] of this.inMemory) if (other !== number) totalBytes += kept.length;
    if (totalBytes > MAX_MEMORY_BYTES) {
      throw new LockstrideError(
        "storage",
        `Numbered saves in memory are limited to ${MAX_MEMORY_BYTES / 2 ** 20} MiB. Use a number again, keep the ` +
          "bytes that save() returns or, outside a browser, give the match a dataDir.",
      );
    }
    this.inMemory.set(number, new Uint8Array(bytes));
  }

  async read(number: number): Promise<Uint8Array> {
    const name = saveFileName(number);
    const bytes = this.storage ? await this.storage.read(name) : this.inMemory.get(number);
    if (bytes) return bytes;
    const where = this.storage ? `as ${name} in the data folder` : "on this machine";
    throw new LockstrideError(
      "bad-file",
      `There is no save ${number} ${where}. Make it with /save ${number} or match.save(${number}).`,
    ).with({ case: "no-save", count: number });
  }
}

export function saveFileName(number: number): string {
  return `saves/${checkSaveNumber(number)}.save`;
}
