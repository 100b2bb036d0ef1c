import { close, closeSync, fdatasync, fdatasyncSync, openSync, rmSync, write, writeSync } from "node:fs";
import { statfs } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { renameNow } from "../../platform/node/rename.ts";
import { syncFolder, unfinishedPath } from "../../platform/node/storage.ts";

const writeAsync = promisify(write);
const flushAsync = promisify(fdatasync);
/** It holds the whole game, and the match's id, which is a pass. */
const OWNER_ONLY = 0o600;

/**
 * The journal on disk. It is only ever appended to or replaced by a rename, so a crash at any moment leaves a whole
 * snapshot and some of the turns after it.
 */
export class JournalFile {
  /** Absent after a failure, since nothing may follow a record that is perhaps torn. */
  private descriptor: number | undefined;
  /** The turns since the snapshot that is on its way to the disk. */
  private tail: Uint8Array[] | undefined;
  private isUnflushed = false;
  private isFlushWaiting = false;
  /** Flushes and closes, in order. */
  private background: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly path: string,
    private readonly failed: (cause: unknown) => void,
  ) {}

  /** Once this returns the system has the record, and the death of the process cannot lose it. */
  append(record: Uint8Array): void {
    this.tail?.push(record);
    if (this.descriptor === undefined) return;
    try {
      writeAll(this.descriptor, record);
      this.isUnflushed = true;
    } catch (cause) {
      this.use(undefined);
      this.failed(cause);
    }
  }

  /** Starts to make what was appended safe from a power cut. */
  flush(): void {
    if (!this.isUnflushed || this.isFlushWaiting) return;
    this.isFlushWaiting = true;
    this.later(async () => {
      const { descriptor } = this;
      this.isFlushWaiting = this.isUnflushed = false;
      if (descriptor === undefined) return;
      await flushAsync(descriptor).catch((cause) => {
        if (descriptor !== this.descriptor) return;
        this.use(undefined);
        this.failed(cause);
      });
    });
  }

  /** The file takes no more turns, and a snapshot that is on its way is dropped. It stays as it is until it is replaced. */
  abandon(): void {
    this.tail = undefined;
    this.use(undefined);
  }

  /** Blocks, so it is for the start, the stop and the lobby. Throws with the old file as it was. */
  replaceNow(snapshot: Uint8Array): void {
    const temp = new TempFile(this.path);
    try {
      writeAll(temp.descriptor, snapshot);
      fdatasyncSync(temp.descriptor);
      this.adopt(temp);
    } catch (error) {
      temp.discard();
      throw error;
    }
  }

  /**
   * Call in the turn of which `coming` is the snapshot. Turns go on to the old file until the new one has them all.
   * False if it was abandoned meanwhile.
   */
  async replace(coming: Promise<Uint8Array>): Promise<boolean> {
    const tail: Uint8Array[] = [];
    this.tail = tail;
    let temp: TempFile | undefined;
    try {
      const snapshot = await coming;
      await requireRoom(dirname(this.path), snapshot.length);
      temp = new TempFile(this.path);
      await temp.write(snapshot);
      // Twice, so that the rename does not trade turns that are safe for ones that are not.
      await temp.write(Buffer.concat(tail.splice(0)));
      if (this.tail !== tail) {
        temp.discard();
        return false;
      }
      writeAll(temp.descriptor, Buffer.concat(tail));
      this.adopt(temp);
      this.isUnflushed = true;
      this.flush();
      return true;
    } catch (error) {
      temp?.discard();
      throw error;
    } finally {
      this.tail = undefined;
    }
  }

  /** Settles once all that was appended is safe. */
  async close(): Promise<void> {
    this.flush();
    await this.background;
    this.use(undefined);
    await this.background;
  }

  private adopt(temp: TempFile): void {
    // Windows replaces no file that is open. Elsewhere an open one is freed later, off this thread.
    if (process.platform === "win32" && this.descriptor !== undefined) {
      closeSync(this.descriptor);
      this.descriptor = undefined;
    }
    renameNow(temp.path, this.path);
    this.use(temp.descriptor);
    this.later(() => syncFolder(dirname(this.path)));
  }

  private use(descriptor: number | undefined): void {
    const old = this.descriptor;
    this.descriptor = descriptor;
    if (old !== undefined) this.later(() => promisify(close)(old));
  }

  private later(work: () => Promise<void>): void {
    this.background = this.background.then(work).catch(() => {});
  }
}

class TempFile {
  readonly path: string;
  readonly descriptor: number;

  constructor(finalPath: string) {
    this.path = unfinishedPath(finalPath);
    this.descriptor = openSync(this.path, "wx", OWNER_ONLY);
  }

  async write(bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length; )
      done += (await writeAsync(this.descriptor, bytes.subarray(done))).bytesWritten;
    await flushAsync(this.descriptor);
  }

  discard(): void {
    closeSync(this.descriptor);
    rmSync(this.path, { force: true });
  }
}

function writeAll(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; ) done += writeSync(descriptor, bytes, done);
}

/** A write that is bound to fail would first take the room that the journal's turns need. */
export async function requireRoom(folder: string, byteCount: number): Promise<void> {
  const disk = await statfs(folder).catch(() => undefined);
  if (disk && disk.blocks > 0 && disk.bfree * disk.bsize < byteCount) {
    throw new Error(`ENOSPC: no space left on device for ${byteCount} bytes`);
  }
}
