import { extrasOf, type Storage } from "../base/platform.ts";
import { MALFORMED } from "../base/violations.ts";
import type { readReport } from "../files/report/read.ts";
import type * as Saving from "../files/report/save.ts";
import { encodeSave } from "../files/save-format.ts";
import type * as Undone from "../files/undone-saves.ts";
import type { QueuedListeners } from "../game/listeners.ts";
import type { AnyGame } from "../game/types.ts";
import type { ShownReplica } from "../lockstep/replica/shown.ts";
import type { Needs } from "../lockstep/shared/context.ts";
import type { Recorder } from "../replay/recorder.ts";
import type { Message } from "../wire/messages.ts";
import type { MatchEvents } from "./match.ts";

/** Each can hold whole worlds. The earliest tell most about the cause. */
const MOST_UNREAD = 4;

/** The two events that also leave a file in the data folder: a desync's report, and a game that was undone. */
export class Reports {
  /** Settles when everything is written that has been started so far. */
  written: Promise<unknown> = Promise.resolve();
  private read: typeof readReport | undefined;
  /** What came while a page was still fetching `read`. */
  private readonly unread: Message<"report">[] = [];

  constructor(
    private readonly deps: Needs<"codec" | "countDrop" | "platform" | "rules">,
    private readonly replica: ShownReplica,
    private readonly listeners: QueuedListeners<MatchEvents<AnyGame>>,
    private readonly storage: Storage | undefined,
    private readonly recorder: Pick<Recorder, "doubted">,
  ) {}

  equip(read: typeof readReport): void {
    this.read = read;
    for (const message of this.unread.splice(0)) this.announceDesync(message);
  }

  offerUndoneGame(): void {
    const { simulation, tick } = this.replica.world;
    if (!simulation) return;
    const save = this.replica.withWorld(({ context, savedGame }) =>
      encodeSave(context.rules, savedGame!, context.content),
    );
    this.listeners.add("undone", { tick, save });
    const { keepUndoneSave } = extrasOf<typeof Undone>(this.deps.platform);
    if (this.storage) this.write("The game that was undone", keepUndoneSave!(this.storage, save.slice()));
  }

  announceDesync(message: Message<"report">): void {
    if (!this.read) {
      if (this.unread.length < MOST_UNREAD) this.unread.push(message);
      return;
    }
    const report = this.read(message, this.deps);
    if (!report) return void this.deps.countDrop(MALFORMED);
    this.listeners.add("desync", report);
    const { saveReport } = extrasOf<typeof Saving>(this.deps.platform);
    if (this.storage) this.write("The desync report", saveReport!(this.storage, report));
    if (report.undecided) this.recorder.doubted();
  }

  private write(what: string, writing: Promise<void>): void {
    const write = writing.catch((error) => this.deps.platform.warn(`${what} could not be saved.`, error));
    this.written = Promise.all([this.written, write]);
  }
}
