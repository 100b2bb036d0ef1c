import { Stream } from "../../link/link.ts";
import { MAX_DATAGRAM_BYTES } from "../../wire/datagrams.ts";
import type { Needs } from "../shared/context.ts";
import type { Member } from "./member.ts";
import type { Rejection } from "./rejections.ts";

/** A download of which not one byte arrives in this time has stalled. */
const STALL_MS = 20_000;
/** For searching the cache, for decoding the snapshot, and for gaining on the match after it. */
const WORK_TIMEOUT_MS = 60_000;

const STALLED: Rejection = { code: "timed-out", reason: "The download of the match stalled. Join again." };
const TOO_SLOW: Rejection = {
  code: "too-slow",
  reason: "This machine was too slow to catch up with the match. Close other programs and join again.",
};

interface Progress {
  readonly at: number;
  readonly arrivedBytes: number;
  readonly turnsBehind: number;
}

/** Finds the members that have stopped getting anywhere. How slowly one gets on is never held against it. */
export class Stalls {
  private readonly progress = new WeakMap<Member, Progress>();

  constructor(private readonly deps: Needs<"settings" | "timeline">) {}

  /** `uploadCount` downloads share the upload cap. */
  judge(member: Member, uploadCount: number, now: number): Rejection | undefined {
    const { settings, timeline } = this.deps;
    const { link, stage } = member;
    const isSending = link.backlog(Stream.transfers) > 0;
    const isWaitedFor =
      stage === "active" ? isSending && member.feed.isDownloading : stage !== "queued" && stage !== "seating";
    const arrivedBytes = link.arrivedBytes(Stream.transfers);
    const turnsBehind =
      member.ranTurn < 0 || isSending ? Number.POSITIVE_INFINITY : timeline.session.turn - member.ranTurn;
    const last = this.progress.get(member);
    const isFresh = !last || !isWaitedFor || last.at < member.stageSince;
    if (isFresh || arrivedBytes > last.arrivedBytes || turnsBehind < last.turnsBehind) {
      this.progress.set(member, { at: now, arrivedBytes, turnsBehind });
      return undefined;
    }
    if (!isSending) return now - last.at > WORK_TIMEOUT_MS ? TOO_SLOW : undefined;
    const turnMs =
      (1000 * uploadCount * MAX_DATAGRAM_BYTES) / (settings.config.uploadBytesPerSecond ?? Number.POSITIVE_INFINITY);
    return now - last.at > STALL_MS + 3 * turnMs ? STALLED : undefined;
  }
}
