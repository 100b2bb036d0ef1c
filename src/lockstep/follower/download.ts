import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { readFromHost, unreadable } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { UNEXPECTED_MESSAGE } from "../../base/violations.ts";
import type { Link } from "../../link/link.ts";
import { decompress } from "../../state/compress.ts";
import type { Message } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { Refusals } from "../shared/refusals.ts";
import { send } from "../shared/send.ts";
import type { Timeline } from "../shared/timeline.ts";
import { TurnLog } from "../shared/turn-log.ts";
import type { ContentFetch } from "./content-fetch.ts";

/** Shorter messages arrive before anyone could read a progress bar. */
const PROGRESS_WORTHY_BYTES = 16 * 1024;
const PROGRESS_STEP_PERCENT = 5;

export interface DownloadDeps extends Needs<"content" | "events" | "membership"> {
  readonly contentFetch: ContentFetch;
}

/** A follower's wait for content and a snapshot, and its word to the player and the master on how far that is. */
export class Download {
  /** While a snapshot is awaited: the turn to catch up to afterwards, and the hash of the match's content. */
  private awaited: { readonly turn: number; readonly contentHash: Uint8Array } | undefined;
  private percentSent = 0;
  /** It travels on another stream than the welcome, and may overtake it. */
  private contentList: Message<"contentList"> | undefined;
  private hasAskedForContent = false;

  constructor(
    private readonly deps: DownloadDeps,
    private readonly link: Link,
  ) {}

  begin(turn: number, contentHash: Uint8Array): void {
    this.awaited = { turn, contentHash };
    this.note(0);
    if (this.awaitsContentList) this.planContent();
    else this.send(0);
  }

  receiveList(list: Message<"contentList">): RuleId | undefined {
    if (this.contentList || this.deps.membership.timeline) return UNEXPECTED_MESSAGE;
    this.contentList = list;
    if (this.awaitsContentList) this.planContent();
    return undefined;
  }

  receiveContent(message: Message<"content">): RuleId | undefined {
    if (!this.hasAskedForContent || !this.awaited) return UNEXPECTED_MESSAGE;
    this.deps.contentFetch.receive(message);
    this.share(this.note(0));
    return undefined;
  }

  /** Nothing if none was awaited. A master that sends a bad one cannot be followed, so that throws. */
  receiveSnapshot(message: Message<"snapshot">): { timeline: Timeline; target: number } | undefined {
    const { awaited, deps } = this;
    if (!awaited) return undefined;
    if (this.lacksContent) throw unreadable("snapshot", "its content is missing");
    if (!equalBytes(sha256(message.world), message.hash)) throw unreadable("snapshot", "its hash is wrong");
    const timeline = readFromHost("snapshot", () =>
      deps.membership.install({
        snapshot: decompress(message.world),
        content: deps.content.packed.files,
        log: new TurnLog(message.turn, message.history),
        refusals: new Refusals(message.refused),
      }),
    );
    this.awaited = undefined;
    timeline.afterRun(() => {
      if (this.awaited || !this.link.isOpen) return;
      deps.events.progress("downloading", 1);
      this.send(100);
    });
    return { timeline, target: awaited.turn };
  }

  /** A turn that loads a game is a download too. */
  moved(receivedBytes: number, totalBytes: number, lacksTurn: boolean): void {
    if (this.awaited ? this.awaitsContentList : !lacksTurn) return;
    const fraction = this.awaited ? this.note(receivedBytes / totalBytes) : receivedBytes / totalBytes;
    if (totalBytes >= PROGRESS_WORTHY_BYTES) this.share(fraction);
  }

  private get lacksContent(): boolean {
    return this.awaited !== undefined && !equalBytes(this.deps.content.packed.hash, this.awaited.contentHash);
  }

  private get awaitsContentList(): boolean {
    return this.lacksContent && !this.hasAskedForContent;
  }

  private planContent(): void {
    const { awaited, contentList, link } = this;
    if (!awaited || !contentList) return;
    this.deps.contentFetch.plan(contentList.files, awaited.contentHash, (wanted) => {
      if (!link.isOpen) return;
      this.hasAskedForContent = true;
      send(link, wanted);
      this.send(0);
    });
  }

  /** Returns how far the whole download has come, given how far the message under way has. */
  private note(ofMessage: number): number {
    const { contentFetch, events, membership } = this.deps;
    const fraction = membership.timeline ? ofMessage : contentFetch.advance(ofMessage);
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
    send(this.link, { kind: "progress", percent });
  }
}
