import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Storage } from "../base/platform.ts";
import { encodeFile, encodeRecords, type FileRecord, sizeOf } from "../files/container-format.ts";
import type { Needs } from "../lockstep/shared/context.ts";
import { END_RECORD, RecordKind } from "./format.ts";

const FOLDER = "replays";
const FILE_NAME = /^(\d{8})-[0-9a-f]{8}\.replay$/;
const MOST_FILES = 8;
/** Past this size a replay goes on in a new file, from its next keyframe. */
const MAX_FILE_BYTES = 256 * 2 ** 20;
/** What may wait for a slow disk. */
const MAX_WAITING_BYTES = 512 * 2 ** 20;
const RETRY_AFTER_MS = 5 * 60_000;

/** The replay files in a data folder. After a failure it rests, then begins a new file. The match never notices. */
export class ReplayFiles {
  private last: Promise<void> = Promise.resolve();
  private failedAt: number | undefined;
  private hasWarned = false;
  private waitingBytes = 0;
  private name = "";
  private fileBytes = 0;
  private header: readonly FileRecord[] = [];
  /** Whether the open file holds its game from the first keyframe on. */
  private isWhole = true;

  constructor(
    private readonly deps: Needs<"platform" | "self">,
    private readonly storage: Storage,
    private readonly maxFileBytes = MAX_FILE_BYTES,
  ) {}

  /** Ends the open file. The next keyframe begins another, which opens with these records. */
  begin(header: readonly FileRecord[]): void {
    void this.end();
    this.header = header;
    this.isWhole = true;
  }

  add(record: FileRecord): void {
    if (record.kind === RecordKind.keyframe) this.retryIfDue();
    if (this.failedAt !== undefined) return;
    if (record.kind === RecordKind.keyframe && this.fileBytes >= this.maxFileBytes) {
      void this.end();
      this.isWhole = false;
    }
    const isFirst = this.fileBytes === 0;
    const bytes = isFirst ? encodeFile("replay", [...this.header, record]) : encodeRecords([record]);
    this.fileBytes += sizeOf(record);
    this.waitingBytes += bytes.length;
    if (this.waitingBytes > MAX_WAITING_BYTES) this.fail(new LockstrideError("storage", "The disk cannot keep up."));
    void this.inOrder(() => (isFirst ? this.create(bytes) : this.storage.append(this.name, bytes))).then(() => {
      this.waitingBytes -= bytes.length;
    });
  }

  /** Settles when all is written. */
  end(): Promise<void> {
    if (this.fileBytes > 0) this.add(END_RECORD);
    this.fileBytes = 0;
    return this.last;
  }

  /** The latest game's replay as far as it was added, if one file holds it. */
  async read(): Promise<Uint8Array | undefined> {
    if (!this.isWhole) return undefined;
    const ending = this.fileBytes > 0 ? [END_RECORD] : [];
    const bytes = await this.inOrder(() => this.storage.read(this.name));
    return bytes && encodeRecords(ending, bytes);
  }

  private retryIfDue(): void {
    const { failedAt } = this;
    if (failedAt === undefined || this.waitingBytes > 0 || this.deps.platform.now() - failedAt < RETRY_AFTER_MS) return;
    this.failedAt = undefined;
    this.fileBytes = 0;
    this.isWhole = false;
  }

  private async create(bytes: Uint8Array): Promise<void> {
    const { storage } = this;
    const names = (await storage.list(FOLDER)).filter((name) => FILE_NAME.test(name));
    const number = String(Number.parseInt(names.at(-1) ?? "0", 10) + 1).padStart(8, "0");
    // The session tells apart two matches that share a folder.
    this.name = `${FOLDER}/${number}-${this.deps.self.incarnation.toString(16).padStart(8, "0")}.replay`;
    await storage.write(this.name, bytes);
    for (const name of names.slice(0, 1 - MOST_FILES)) await storage.remove(`${FOLDER}/${name}`);
  }

  private inOrder<T>(work: () => Promise<T>): Promise<T | undefined> {
    const result = this.last
      .then(() => (this.failedAt === undefined ? work() : undefined))
      .catch((cause) => this.fail(cause));
    this.last = result.then(() => {});
    return result;
  }

  private fail(cause: unknown): undefined {
    const { platform } = this.deps;
    this.failedAt ??= platform.now();
    if (!this.hasWarned)
      platform.warn(`The replay is kept in memory only, until it can be written. ${messageOf(cause)}`);
    this.hasWarned = true;
  }
}
