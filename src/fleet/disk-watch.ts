import { join } from "node:path";
import { messageOf } from "../base/errors.ts";
import { requireWritable } from "../server/data-folder.ts";

const PROBE_EVERY_MS = 2000;

/** Remembers that a write failed, until one works again. Else an empty fleet on a broken disk would attract every match. */
export class DiskWatch {
  fault: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly dataDir: string | undefined) {}

  failed(cause: unknown): void {
    this.fault = messageOf(cause);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.probe(), PROBE_EVERY_MS).unref();
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private probe(): void {
    try {
      requireWritable(join(this.dataDir!, "matches"));
      this.fault = undefined;
    } catch (error) {
      this.failed(Object(error).cause);
    }
  }
}
