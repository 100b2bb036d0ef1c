import type { RuleId } from "../../base/rules.ts";
import type { Link } from "../../link/link.ts";
import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { installSnapshot } from "./install.ts";

/** Shorter messages arrive before anyone could read a progress bar. */
const PROGRESS_WORTHY_BYTES = 16 * 1024;
const PROGRESS_STEP_PERCENT = 5;

/** A follower's wait for content and a snapshot, and its word to the player and the master on how far that is. */
export class Download {
  /** While a snapshot is awaited: the turn to catch up to afterwards. */
  awaitedTurn: number | undefined;
  private percentSent = 0;
  /** It travels on another stream than the welcome, and may overtake it. */
  private contentList: Message<"contentList"> | undefined;
  private hasAskedForContent = false;

  constructor(
    private readonly machine: Machine,
    private readonly link: Link,
  ) {}

  begin(turn: number): void {
    this.awaitedTurn = turn;
    this.note(0);
    if (this.awaitsContentList) this.planContent();
    else this.send(0);
  }

  receiveList(list: Message<"contentList">): RuleId | undefined {
    if (this.contentList || this.machine.world) return "M2";
    this.contentList = list;
    if (this.awaitedTurn !== undefined && this.awaitsContentList) this.planContent();
    return undefined;
  }

  receiveContent(message: Message<"content">): RuleId | undefined {
    if (!this.hasAskedForContent || this.awaitedTurn === undefined) return "M2";
    this.machine.contentFetch!.receive(message);
    this.share(this.note(0));
    return undefined;
  }

  /** A turn that loads a game is a download too. */
  moved(receivedBytes: number, totalBytes: number, lacksTurn: boolean): void {
    const isSnapshot = this.awaitedTurn !== undefined;
    if (isSnapshot ? this.awaitsContentList : !lacksTurn) return;
    const fraction = isSnapshot ? this.note(receivedBytes / totalBytes) : receivedBytes / totalBytes;
    if (totalBytes >= PROGRESS_WORTHY_BYTES) this.share(fraction);
  }

  finish(snapshot: Message<"snapshot">): void {
    const { machine } = this;
    installSnapshot(machine, snapshot);
    if (machine.isClosed) return;
    machine.witness.needsSnapshot = false;
    machine.events.progress("downloading", 1);
    this.awaitedTurn = undefined;
    this.send(100);
  }

  private get awaitsContentList(): boolean {
    return this.machine.contentFetch?.isComplete === false && !this.hasAskedForContent;
  }

  private planContent(): void {
    const { machine, link, contentList } = this;
    if (!contentList) return;
    machine.contentFetch!.plan(contentList.files, (wanted) => {
      if (!machine.role.owns(link)) return;
      this.hasAskedForContent = true;
      machine.send(link, wanted);
      this.send(0);
    });
  }

  /** Returns how far the whole download has come, given how far the message under way has. */
  private note(ofMessage: number): number {
    const { contentFetch, events, world } = this.machine;
    const fraction = contentFetch && !world ? contentFetch.advance(ofMessage) : ofMessage;
    events.progress("downloading", fraction);
    return fraction;
  }

  private share(fraction: number): void {
    // 0 and 100 have meanings of their own.
    const percent = Math.min(99, Math.ceil(100 * fraction));
    if (Math.abs(percent - this.percentSent) >= PROGRESS_STEP_PERCENT) this.send(percent);
  }

  private send(percent: number): void {
    this.percentSent = percent;
    this.machine.send(this.link, { kind: "progress", percent });
  }
}
