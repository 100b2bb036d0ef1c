// A peer gets the content that it lacks:
//
//   master -> follower   contentList     with the welcome, or when an admin changes it: each file's name, size and hash
//   follower -> master   contentWanted   the files that it has nowhere: as a copy, in its cache, or from before
//   master -> follower   content         their pieces, in order, and then the snapshot

import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { LockstrideError, readFromHost, unreadable } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { decompress } from "../../state/compress.ts";
import { MAX_CONTENT_BYTES } from "../../wire/limits.ts";
import type { ListedFile, Message } from "../../wire/messages.ts";
import { hashOfList, type PackedContent, PIECE_BYTES, sizeOf } from "../shared/content.ts";
import type { Needs } from "../shared/context.ts";
import type { ContentCache } from "./content-cache.ts";

const DEFAULT_MAX_BYTES = 64 * 1024 * 1024;
/** Well within the master's patience. What a slow cache has not found by then is downloaded. */
const CACHE_SEARCH_MS = 20_000;
/** The snapshot's size is not known until the content is through, so the progress bar assumes this one. */
const ASSUMED_SNAPSHOT_BYTES = 256 * 1024;
const MOST_FILES_NAMED = 8;

export interface ContentSources {
  /** The player's own copies. */
  readonly local?: PackedContent | undefined;
  /** Set from `openCache` once a match has any content. */
  cache?: ContentCache | undefined;
  openCache?(): Promise<ContentCache | undefined> | undefined;
  readonly maxBytes?: number | undefined;
}

interface Download {
  /** In the list. */
  readonly index: number;
  readonly file: ListedFile;
  readonly bytes: Uint8Array;
  readonly hash: ReturnType<typeof sha256.create>;
  receivedBytes: number;
}

/** Gathers a match's content. It outlasts links and masters, so a broken download goes on where it stopped. */
export class ContentFetch {
  private list: ListedFile[] = [];
  /** Verified files, by `keyOf`. */
  private readonly gathered = new Map<string, Uint8Array>();
  private downloads: Download[] = [];
  private planned: Promise<void> | undefined;
  private totalBytes = 0;
  private receivedBytes = 0;
  private fraction = 0;
  private isStopped = false;

  constructor(
    private readonly deps: Needs<"clock" | "content" | "membership">,
    private readonly sources: ContentSources,
  ) {}

  stop(): void {
    this.isStopped = true;
  }

  /** Given how much has arrived of the piece or the snapshot under way, returns a fraction of all that never falls. */
  advance(ofMessage: number): number {
    const [download] = this.downloads;
    const arrivingBytes = download ? nextPieceBytes(download) : ASSUMED_SNAPSHOT_BYTES;
    const fraction = (this.receivedBytes + ofMessage * arrivingBytes) / (this.totalBytes + ASSUMED_SNAPSHOT_BYTES);
    this.fraction = Math.max(this.fraction, fraction);
    return this.fraction;
  }

  /** Checks the list and searches the cache. Then it calls back with what to ask for, unless the content is refused. */
  plan(list: ListedFile[], ask: (wanted: Message<"contentWanted">) => void): void {
    const { clock } = this.deps;
    if (!this.planned || !equalBytes(hashOfList(this.list), hashOfList(list))) {
      this.begin(list);
      this.planned = this.searchCache().then(() => clock.dispatch(() => this.list === list && this.planDownloads()));
    }
    void this.planned.then(() =>
      clock.dispatch(() => {
        const files = this.downloads.map(({ index }) => index);
        ask({ kind: "contentWanted", files, skippedPieces: (this.downloads[0]?.receivedBytes ?? 0) / PIECE_BYTES });
      }),
    );
  }

  receive({ piece }: Message<"content">): void {
    const download = this.downloads[0] ?? fail("content", "there is more of it than was asked for");
    const { file, bytes, hash } = download;
    const what = `content file ${quote(file)}`;
    const plain = readFromHost(what, () => decompress(piece, PIECE_BYTES));
    if (plain.length !== nextPieceBytes(download)) fail(what, "its size is wrong");
    bytes.set(plain, download.receivedBytes);
    hash.update(plain);
    download.receivedBytes += plain.length;
    this.receivedBytes += plain.length;
    if (download.receivedBytes < file.size) return;
    if (!equalBytes(hash.digest(), file.hash)) fail(what, "its hash is wrong");
    this.gathered.set(keyOf(file), bytes);
    this.sources.cache?.keep(file, bytes);
    this.downloads.shift();
  }

  /** Makes it the peer's content. Call with the snapshot, so that the replica never has other content than the peer. */
  install(): void {
    const { list, gathered } = this;
    const used = new Set<Uint8Array>();
    const entries = list.map((file) => {
      const bytes = gathered.get(keyOf(file)) ?? fail("snapshot", "its content is missing");
      // Equal files are separate objects on the host, and the rules could tell if they were one here.
      const own = used.has(bytes) ? bytes.slice() : bytes;
      used.add(bytes);
      return [file.name, own] as const;
    });
    this.deps.content.install({ files: Object.fromEntries(entries), list, hash: hashOfList(list) });
  }

  /** Keeps what is at hand of a new list, and lets go of the rest. */
  private begin(list: ListedFile[]): void {
    const { content, membership } = this.deps;
    const { local } = this.sources;
    const { gathered } = this;
    checkList(list);
    // Whoever came with the right copies is not turned out when an admin picks other files.
    if (local && !this.planned && !membership.timeline) checkCopies(list, local);
    for (const copies of [local, content.packed, content.offered]) {
      for (const file of copies?.list ?? []) gathered.set(keyOf(file), copies!.files[file.name]!);
    }
    const keys = new Set(list.map(keyOf));
    for (const key of gathered.keys()) if (!keys.has(key)) gathered.delete(key);
    this.list = list;
    this.downloads = [];
    this.receivedBytes = this.fraction = 0;
  }

  private async searchCache(): Promise<void> {
    const { gathered, list, sources } = this;
    const { clock } = this.deps;
    const giveUpAt = clock.now() + CACHE_SEARCH_MS;
    if (list.length > 0) sources.cache ??= await sources.openCache?.();
    for (const file of list) {
      if (!sources.cache || this.isStopped || clock.now() > giveUpAt) return;
      const bytes = gathered.has(keyOf(file)) ? undefined : await sources.cache.find(file);
      if (bytes) gathered.set(keyOf(file), bytes);
    }
  }

  private planDownloads(): void {
    const { cache, maxBytes = DEFAULT_MAX_BYTES } = this.sources;
    const lacking = new Map<string, number>();
    for (const [index, file] of this.list.entries()) {
      const key = keyOf(file);
      if (file.size === 0) this.gathered.set(key, new Uint8Array(0));
      if (!this.gathered.has(key) && !lacking.has(key)) lacking.set(key, index);
    }
    this.totalBytes = sizeOf([...lacking.values()].map((index) => this.list[index]!));
    if (this.totalBytes > maxBytes) {
      throw new LockstrideError(
        "too-large",
        `This match needs a download of ${this.totalBytes} bytes of content, and the limit is ${maxBytes}. Raise the ` +
          "option maxContentBytes, or give copies of the files as the content option.",
      );
    }
    cache?.reserve(this.list);
    this.downloads = [...lacking.values()].map((index) => {
      const file = this.list[index]!;
      return { index, file, bytes: new Uint8Array(file.size), hash: sha256.create(), receivedBytes: 0 };
    });
  }
}

function fail(what: string, cause: string): never {
  throw unreadable(what, cause);
}

function checkList(list: ListedFile[]): void {
  const isSound = list.every(({ name, hash }, at) => hash.length === 32 && (at === 0 || list[at - 1]!.name < name));
  if (!isSound) fail("content list", "a name is out of order, or a hash is cut short");
  if (sizeOf(list) > MAX_CONTENT_BYTES) fail("content list", "it is larger than any match's");
}

function checkCopies(list: ListedFile[], local: PackedContent): void {
  const keys = new Map(local.list.map((file) => [file.name, keyOf(file)]));
  const differing = list.filter((file) => (keys.get(file.name) ?? keyOf(file)) !== keyOf(file));
  if (differing.length === 0) return;
  const more = differing.length > MOST_FILES_NAMED ? ` and ${differing.length - MOST_FILES_NAMED} more` : "";
  throw new LockstrideError(
    "incompatible",
    `Your content differs from the host's in: ${differing.slice(0, MOST_FILES_NAMED).map(quote).join(", ")}${more}. ` +
      "Use the same files, or leave them out of the content option to get the host's.",
  );
}

function nextPieceBytes({ file, receivedBytes }: Download): number {
  return Math.min(PIECE_BYTES, file.size - receivedBytes);
}

function keyOf({ hash, size }: ListedFile): string {
  return `${bytesToHex(hash)} ${size}`;
}

function quote({ name }: ListedFile): string {
  return `"${cleanText(name)}"`;
}
