import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Cache, Platform } from "../../base/platform.ts";
import type { ListedFile } from "../../wire/messages.ts";

const CACHE_LIMITS = { bytes: 512 * 1024 * 1024, files: 20_000 };
const FOLDER = "content";
/** The entries' names, one a line, the last used first. It only orders eviction, so damage to it does no harm. */
const RECENT = `${FOLDER}/recent-v1`;
const ENTRY = /^[0-9a-f]{64}-(\d{1,9})$/;
const CALL_TIMEOUT_MS = 10_000;
const HASH_SLICE_BYTES = 1024 * 1024;

/** One of a platform's extras. A page has its own, which it fetches only for a match with content. */
export async function openContentCache(
  platform: Platform,
  store: Cache | undefined,
): Promise<ContentCache | undefined> {
  return store && new ContentCache(platform, store);
}

/** Downloaded files, under their hash and size. Nothing here rejects: after a failure the cache is empty and deaf. */
export class ContentCache {
  private entries: Promise<Set<string>> | undefined;
  private writes: Promise<unknown> = Promise.resolve();
  private hasFailed = false;

  constructor(
    private readonly platform: Platform,
    private readonly store: Cache,
    private readonly limits = CACHE_LIMITS,
  ) {}

  /** Settles when all that was given so far is written. */
  get settled(): Promise<unknown> {
    return this.writes;
  }

  /** Nothing for a file that is missing or damaged. */
  async find(file: ListedFile): Promise<Uint8Array | undefined> {
    this.entries ??= this.listEntries();
    if (!(await this.entries).has(entryOf(file))) return undefined;
    const bytes = await this.attempt(() => this.store.read(`${FOLDER}/${entryOf(file)}`));
    return bytes?.length === file.size && equalBytes(await hashInSlices(this.platform, bytes), file.hash)
      ? bytes
      : undefined;
  }

  /** Marks a match's files as the last used, and evicts the longest unused until all of them fit. */
  reserve(files: readonly ListedFile[]): void {
    this.writes = this.writes.then(async () => {
      const present = await this.listEntries();
      const recent = new TextDecoder().decode(await this.attempt(() => this.store.read(RECENT))).split("\n");
      const kept: string[] = [];
      let bytes = 0;
      for (const entry of new Set([...files.map(entryOf), ...recent.filter((it) => present.has(it)), ...present])) {
        bytes += Number(ENTRY.exec(entry)![1]);
        if (bytes <= this.limits.bytes && kept.length < this.limits.files) kept.push(entry);
        else await this.attempt(() => this.store.remove(`${FOLDER}/${entry}`));
      }
      await this.attempt(() => this.store.write(RECENT, utf8ToBytes(kept.join("\n"))));
    });
  }

  keep(file: ListedFile, bytes: Uint8Array): void {
    // The match may come back to this file, and the search then lists the entries anew.
    this.entries = undefined;
    this.writes = this.writes.then(() => this.attempt(() => this.store.write(`${FOLDER}/${entryOf(file)}`, bytes)));
  }

  private async listEntries(): Promise<Set<string>> {
    return new Set((await this.attempt(() => this.store.list(FOLDER)))?.filter((name) => ENTRY.test(name)));
  }

  private async attempt<T>(call: () => Promise<T>): Promise<T | undefined> {
    if (this.hasFailed) return undefined;
    let cancelTimer = (): void => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        cancelTimer = this.platform.setTimer(CALL_TIMEOUT_MS, () => reject(new Error("it does not answer")));
        call().then(resolve, reject);
      });
    } catch (error) {
      this.hasFailed = true;
      this.platform.warn("The content cache failed, so content is downloaded and not kept.", error);
      return undefined;
    } finally {
      cancelTimer();
    }
  }
}

function entryOf({ hash, size }: ListedFile): string {
  return `${bytesToHex(hash)}-${size}`;
}

/** SHA-256 with pauses, in which the peer answers its links. */
async function hashInSlices(platform: Platform, bytes: Uint8Array): Promise<Uint8Array> {
  const hash = sha256.create();
  for (let offset = 0; offset < bytes.length; offset += HASH_SLICE_BYTES) {
    if (offset > 0) await new Promise<void>((resolve) => platform.setTimer(0, resolve));
    hash.update(bytes.subarray(offset, offset + HASH_SLICE_BYTES));
  }
  return hash.digest();
}
