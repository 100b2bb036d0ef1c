import { rmSync } from "node:fs";
import { messageOf } from "../base/errors.ts";
import type { ServedMatch } from "../match/server-hooks.ts";
import type { Log } from "../platform/node/log.ts";
import { JournalWriter } from "../server/store/journal-writer.ts";
import { Snapshotter } from "../server/store/snapshotter.ts";

/** A match's journal. Unlike a lone server's, it never waits for the disk, since every other match would wait too. */
export class MatchJournal {
  /** Why the disk is not being written. */
  fault: string | undefined;
  /** Settles when the snapshot that is on its way is on the disk. */
  writing: Promise<void> | undefined;
  private readonly writer: JournalWriter;
  private isClosed = false;

  constructor(match: ServedMatch, path: string, log: Log) {
    this.writer = new JournalWriter(match, new Snapshotter(match, undefined, undefined), path, {
      failed: (cause) => {
        if (!this.fault) {
          log.error(`The journal cannot be written (${messageOf(cause)}). A crash would end this match.`);
          discard(path);
        }
        this.fault = messageOf(cause);
      },
      wrote: () => (this.fault = undefined),
      replacing() {},
    });
    this.writer.hasBegun = true;
    this.compact();
  }

  sealed(turn: Uint8Array, seatsChange: boolean): void {
    if (!this.isClosed) this.writer.sealed(turn, seatsChange);
  }

  maintain(): void {
    if (this.isClosed) return;
    this.writer.flush();
    if (!this.writing && this.writer.isCompactionDue) this.compact();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.writing;
    await this.writer.close();
    // Its match may linger, and nothing would find that the disk is back.
    this.fault = undefined;
  }

  private compact(): void {
    this.writing = this.writer.compact().then(() => (this.writing = undefined));
  }
}

/** A restart from a journal that has fallen behind would undo what was played since, and report the outcome as true. */
function discard(path: string): void {
  try {
    rmSync(path, { force: true });
  } catch {
    // The error in the log is all that can be done.
  }
}
