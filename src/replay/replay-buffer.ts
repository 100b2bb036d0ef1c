import { encodeFile, type FileRecord, sizeOf } from "../files/container-format.ts";
import { END_RECORD, RecordKind } from "./format.ts";

/** What an array and a record cost beside their bytes. */
const RECORD_OVERHEAD_BYTES = 200;

/** One game's replay in memory. Past its limit the oldest keyframes go, with their turns; the newest always stays. */
export class ReplayBuffer {
  private readonly segments: FileRecord[][] = [];
  private usedBytes = 0;

  constructor(
    private readonly header: readonly FileRecord[],
    private readonly maxBytes: number,
  ) {}

  add(record: FileRecord): void {
    const { segments } = this;
    if (record.kind === RecordKind.keyframe) segments.push([]);
    segments.at(-1)!.push(record);
    this.usedBytes += sizeOf(record) + RECORD_OVERHEAD_BYTES;
    while (this.usedBytes > this.maxBytes && segments.length > 1) {
      for (const old of segments.shift()!) this.usedBytes -= sizeOf(old) + RECORD_OVERHEAD_BYTES;
    }
  }

  /** The file as it is now, to be put together only if it is needed. */
  freeze(): () => Uint8Array {
    const records = [...this.header, ...this.segments.flat(), END_RECORD];
    return () => encodeFile("replay", records);
  }
}
