import { mkdir, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { unlessMalformed } from "../base/errors.ts";
import { salvageFile } from "../files/container.ts";
import { encodeFile, type FileRecord } from "../files/container-format.ts";
import { retryWhileHeld } from "../platform/node/rename.ts";
import { ifMissing, removeUnfinished, writeAtomically } from "../platform/node/storage.ts";
import { decodeKeyframe, END_RECORD, keyframeRecord, RecordKind } from "../replay/format.ts";

export const REPLAYS_PATH = "replays";

/** The replays of ended matches, and their desync reports. Past a size in all, the oldest go. */
export class ReplayArchive {
  private readonly folder: string;
  /** By name, oldest first. */
  private readonly sizes = new Map<string, number>();
  private bytes = 0;

  constructor(
    dataDir: string,
    private readonly maxBytes: number,
  ) {
    this.folder = join(dataDir, REPLAYS_PATH);
  }

  async open(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await removeUnfinished(this.folder);
    const files = [];
    for (const name of await readdir(this.folder)) files.push({ name, stats: await stat(join(this.folder, name)) });
    for (const { name, stats } of files.sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)) {
      if (/^[\da-f]{32}-/.test(name) && stats.isFile()) this.count(name, stats.size);
    }
  }

  /** Nothing unless that is a replay which is kept here. */
  pathOf(name: string): string | undefined {
    return name.endsWith(".replay") && this.sizes.has(name) ? join(this.folder, name) : undefined;
  }

  /** Joins what each process recorded of one match. False if that is nothing. */
  async add(name: string, paths: readonly string[]): Promise<boolean> {
    const records: FileRecord[] = [];
    for (const path of paths) append(records, recordsOf(await readFile(path)));
    if (records.length === 0) return false;
    const bytes = encodeFile("replay", [...records, END_RECORD]);
    await writeAtomically(join(this.folder, name), bytes, { mode: 0o600 });
    this.count(name, bytes.length);
    await this.prune();
    return true;
  }

  async takeDesyncReports(id: string, matchPath: string): Promise<void> {
    const source = join(matchPath, "desyncs");
    for (const name of (await readdir(source).catch(ifMissing)) ?? []) {
      if (name === "index") continue;
      const { size } = await stat(join(source, name));
      await retryWhileHeld(() => rename(join(source, name), join(this.folder, `${id}-${name}`)));
      this.count(`${id}-${name}`, size);
    }
    await this.prune();
  }

  private count(name: string, size: number): void {
    this.bytes += size - (this.sizes.get(name) ?? 0);
    this.sizes.set(name, size);
  }

  private async prune(): Promise<void> {
    for (const [name, size] of this.sizes) {
      if (this.bytes <= this.maxBytes || this.sizes.size === 1) return;
      this.sizes.delete(name);
      this.bytes -= size;
      await rm(join(this.folder, name), { force: true });
    }
  }
}

/** A part that cannot be read costs only its own ticks. */
function recordsOf(part: Uint8Array): FileRecord[] {
  try {
    return salvageFile("replay", part).records;
  } catch {
    return [];
  }
}

/** A later part begins with a jump, as a player's replay does after a reconnection. */
function append(records: FileRecord[], part: readonly FileRecord[]): void {
  const start = part.findIndex(({ kind }) => kind === RecordKind.keyframe);
  const keyframe = start >= 0 && unlessMalformed(() => decodeKeyframe(part[start]!.payload));
  if (!keyframe) return;
  if (records.length === 0) records.push(...part.slice(0, start + 1));
  else records.push(keyframeRecord({ ...keyframe, undoesFromTick: keyframe.tick }));
  for (const record of part.slice(start + 1)) if (record.kind !== RecordKind.end) records.push(record);
}
