import { equalBytes } from "@noble/ciphers/utils.js";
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
  /** While a snapshot is awaited: the turn to catch up to afterwards. */
  private target: number | undefined;
  private percentSent = 0;
  /** It travels on another stream than the welcome, and may overtake it. */
  contentList: Message<"contentList"> | undefined;
  /** How far the content is that has to come before the snapshot, if any does. */
  private content: "lacking" | "listed" | "asked" | undefined;

  constructor(
    private readonly deps: DownloadDeps,
    private readonly link: Link,
  ) {}

  /** `contentHash` is a welcome's. If it is not that of this peer's content, a list is on its way. */
  begin(turn: number, contentHash?: Uint8Array): void {
    const { contentList, deps, link } = this;
    this.target = Math.max(turn, this.target ?? 0);
    this.contentList = undefined;
    if (contentList) {
      deps.contentFetch.plan(contentList.files, (wanted) => {
        if (!link.isOpen) return;
        this.content = "asked";
        send(link, wanted);
        this.send(0);
      });
    } else if (contentHash && !equalBytes(deps.content.packed.hash, contentHash)) this.content = "lacking";
    else this.send(0);
    this.note(0);
  }

  /** False if the last one has not been answered. `begin` takes it up. */
  receiveList(list: Message<"contentList">): boolean {
    if (this.content === "listed") return false;
    this.content = "listed";
    this.contentList = list;
    return true;
  }

  receiveContent(message: Message<"content">): RuleId | undefined {
    if (this.content !== "asked") return UNEXPECTED_MESSAGE;
    this.deps.contentFetch.receive(message);
    this.share(this.note(0));
    return undefined;
  }

  /** Nothing if none was awaited. A master that sends a bad one cannot be followed, so that throws. */
  receiveSnapshot(message: Message<"snapshot">): { timeline: Timeline; target: number } | undefined {
    const { content, deps, target } = this;
    if (target === undefined) return undefined;
    if (content === "asked") deps.contentFetch.install();
    else if (content) throw unreadable("snapshot", "its content is missing");
    const timeline = readFromHost("snapshot", () =>
      deps.membership.install({
        snapshot: decompress(message.world),
        content: deps.content.packed.files,
        log: new TurnLog(message.turn, message.history),
        refusals: new Refusals(message.refused),
      }),
    );
    this.target = this.content = undefined;
    timeline.afterRun(() => {
      if (this.target !== undefined || !this.link.isOpen) return;
      deps.events.progress("downloading", 1, !!content);
      this.send(100);
    });
    return { timeline, target };
  }

  /** A turn that loads a game is a download too. */
  moved(receivedBytes: number, totalBytes: number, lacksTurn: boolean): void {
    const isAwaited = this.target !== undefined;
    if (isAwaited ? this.content && this.content !== "asked" : !lacksTurn) return;
    // A snapshot's head is among the short ones.
    if (totalBytes < PROGRESS_WORTHY_BYTES && !this.content) return;
    const fraction = isAwaited ? this.note(receivedBytes / totalBytes) : receivedBytes / totalBytes;
    if (totalBytes >= PROGRESS_WORTHY_BYTES) this.share(fraction);
  }

  /** Returns how far the whole download has come, given how far the message under way has. */
  private note(ofMessage: number): number {
    const { contentFetch, events, membership } = this.deps;
    const fraction = membership.timeline && !this.content ? ofMessage : contentFetch.advance(ofMessage);
    events.progress("downloading", fraction, !!this.content);
    return fraction;
  }

  private share(fraction: number): void {
    // 0 and 100 have meanings of their own.
    const percent = Math.min(99, Math.ceil(100 * fraction) || 1);
    if (Math.abs(percent - this.percentSent) >= PROGRESS_STEP_PERCENT) this.send(percent);
  }

  private send(percent: number): void {
    this.percentSent = percent;
    send(this.link, { kind: "progress", percent });
  }
}
