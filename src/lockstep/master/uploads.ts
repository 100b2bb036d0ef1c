import { sha256 } from "@noble/hashes/sha2.js";
import type { Alarm } from "../../base/alarm.ts";
import { Stream } from "../../link/link.ts";
import { Compressor } from "../../state/compress.ts";
import { encodeMessage, type RefusedCommands } from "../../wire/messages.ts";
import { ContentSupply } from "../content/supply.ts";
import type { Machine } from "../machine.ts";
import { encodeWorld } from "../world/snapshot.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

/** Joiners who come within this time share a snapshot. */
const SHARE_FOR_MS = 1000;
/** A download that moves less than this in this time has stalled. */
const STALL_BYTES = 8 * 1024;
const STALL_MS = 10_000;
/** For decoding the snapshot, and for catching up after it. */
const STAGE_TIMEOUT_MS = 60_000;
/** The snapshot is queued behind this much content, so that the link does not fall idle between them. */
const CONTENT_TAIL_BYTES = 256 * 1024;

interface Snapshot {
  readonly turn: number;
  readonly history: number;
  readonly refused: RefusedCommands[];
  readonly compressor: Compressor;
  message?: Uint8Array;
  readyAt?: number;
}

/** Sends content and snapshots to the members that need them: a few at a time, and compressed in slices between the ticks. */
export class Uploads {
  readonly content: ContentSupply;
  private snapshot: Snapshot | undefined;
  private isAnticipated = false;
  private readonly lastMoved = new WeakMap<Member, { at: number; backlog: number }>();
  private readonly alarm: Alarm;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {
    this.content = new ContentSupply(machine.content);
    this.alarm = machine.alarm(() => this.serve());
    machine.endpoint.setBulkRate(machine.charter!.uploadBytesPerSecond ?? Number.POSITIVE_INFINITY);
  }

  serveSoon(): void {
    this.alarm.ringIn(0);
  }

  /** Starts on a snapshot during the round trip in which the member gets ready for it. */
  anticipate({ link }: Member): void {
    this.isAnticipated ||= !this.content.owes(link);
    this.serveSoon();
  }

  /** The next member gets the state as it is then. */
  discardSnapshot(): void {
    this.snapshot = undefined;
  }

  review(now: number): void {
    if (now - (this.snapshot?.readyAt ?? now) > SHARE_FOR_MS) this.snapshot = undefined;
    for (const member of this.master.members.values()) {
      if (member.stage === "queued" || member.stage === "fetching") this.serveSoon();
      if (holdsSlot(member) && this.hasStalled(member, now)) {
        this.master.dismiss(member, { code: "timed-out", reason: "The download of the match stalled. Join again." });
      } else if (["told", "catching-up"].includes(member.stage) && now - member.stageSince > STAGE_TIMEOUT_MS) {
        const reason = "This machine was too slow to catch up with the match. Close other programs and join again.";
        this.master.dismiss(member, { code: "too-slow", reason });
      }
    }
  }

  stop(): void {
    this.alarm.stop();
  }

  private serve(): void {
    const { content } = this;
    const members = [...this.master.members.values()];
    const freeSlots = this.machine.charter!.uploadSlots - members.filter(holdsSlot).length;
    const next = members
      .filter(({ stage }) => stage === "queued")
      .sort((a, b) => a.stageSince - b.stageSince)
      .slice(0, Math.max(0, freeSlots));
    for (const member of next) if (content.owes(member.link)) this.begin(member, "fetching");
    const fetching = members.filter(({ stage }) => stage === "fetching");
    if (content.send(fetching.map(({ link }) => link))) this.serveSoon();

    // The snapshot comes last, so that a long download leaves no more turns to catch up on than a short one.
    const ready = [
      ...fetching.filter(({ link }) => !content.owes(link) && link.backlog(Stream.transfers) <= CONTENT_TAIL_BYTES),
      ...next.filter(({ stage }) => stage === "queued"),
    ];
    if (ready.length === 0 && !this.isAnticipated) return;
    if (!this.prepareSnapshot()) {
      this.serveSoon();
      return;
    }
    this.isAnticipated = false;
    for (const member of ready) this.send(member, this.snapshot!);
  }

  /** Does one slice of the work, and says whether it is finished. */
  private prepareSnapshot(): boolean {
    const { machine, snapshot } = this;
    const { log, refusals } = machine.runner;
    if (!snapshot || snapshot.turn < log.base) {
      const { turn } = machine.world!;
      const compressor = new Compressor(encodeWorld(machine.world!));
      this.snapshot = { turn, history: log.historyAt(turn)!, refused: refusals.all, compressor };
      return false;
    }
    const world = snapshot.message ? undefined : snapshot.compressor.step();
    if (world) {
      const { turn, history, refused } = snapshot;
      const epoch = machine.epoch.number;
      snapshot.message = encodeMessage({ kind: "snapshot", epoch, turn, history, hash: sha256(world), world, refused });
      snapshot.readyAt = machine.now();
    }
    return snapshot.message !== undefined;
  }

  private send(member: Member, { turn, message }: Snapshot): void {
    member.link.sendMessage(Stream.transfers, message!);
    this.begin(member, "downloading");
    member.feed.start(turn, this.master.broadcast);
  }

  private begin(member: Member, stage: "fetching" | "downloading"): void {
    member.enter(stage);
    this.lastMoved.delete(member);
  }

  private hasStalled(member: Member, now: number): boolean {
    // Content is queued bit by bit, which must not hide what has moved.
    const backlog = member.link.backlog(Stream.transfers) - this.content.sentBytes(member.link);
    const last = this.lastMoved.get(member);
    // Under a low upload limit, a full set of slots moves slowly through no fault of theirs.
    const share = (this.machine.charter!.uploadBytesPerSecond ?? Number.POSITIVE_INFINITY) / this.master.members.size;
    if (last && last.backlog - backlog < Math.min(STALL_BYTES, share)) return now - last.at > STALL_MS;
    this.lastMoved.set(member, { at: now, backlog });
    return false;
  }
}

function holdsSlot({ stage }: Member): boolean {
  return stage === "fetching" || stage === "downloading";
}
