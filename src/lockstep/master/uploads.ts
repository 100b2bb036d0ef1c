import { sha256 } from "@noble/hashes/sha2.js";
import type { Alarm } from "../../base/alarm.ts";
import { LockstrideError } from "../../base/errors.ts";
import { Stream } from "../../link/link.ts";
import { Compressor } from "../../state/compress.ts";
import { encodeMessage, type RefusedCommands } from "../../wire/messages.ts";
import { ContentSupply } from "../content/supply.ts";
import type { Machine } from "../machine.ts";
import { voterAt } from "../succession/directory.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";
import { Stalls } from "./stalls.ts";

/** Joiners who come within this time share a snapshot. */
const SHARE_FOR_MS = 1000;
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

/** Sends content, snapshots and large turns to the members that need them: a few at a time, and compressed in slices between the ticks. */
export class Uploads {
  readonly content: ContentSupply;
  private snapshot: Snapshot | undefined;
  private isAnticipated = false;
  /** Each large turn is encoded once for all. */
  private readonly largeTurns = new WeakMap<Uint8Array, Uint8Array>();
  private readonly stalls: Stalls;
  private readonly alarm: Alarm;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {
    this.content = new ContentSupply(machine.content);
    this.stalls = new Stalls(machine);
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
    const members = [...this.master.members.values()];
    const uploadCount = members.filter(({ link }) => link.backlog(Stream.transfers) > 0).length;
    for (const member of members) {
      if (wantsSlot(member) || member.stage === "fetching") this.serveSoon();
      const rejection = this.stalls.judge(member, uploadCount, now);
      if (rejection) this.master.dismiss(member, rejection);
    }
  }

  stop(): void {
    this.alarm.stop();
  }

  private serve(): void {
    const { content } = this;
    const members = [...this.master.members.values()];
    const next = this.nextInLine(members);
    for (const member of next) {
      if (member.stage !== "queued") this.sendLargeTurns(member);
      else if (content.owes(member.link)) member.enter("fetching");
    }
    const fetching = members.filter(({ stage }) => stage === "fetching");
    if (content.send(fetching.map(({ link }) => link))) this.serveSoon();

    // The snapshot comes last, so that a long download leaves no more turns to catch up on than a short one.
    const ready = [
      ...fetching.filter(({ link }) => !content.owes(link) && link.backlog(Stream.transfers) <= CONTENT_TAIL_BYTES),
      ...next.filter(({ stage }) => stage === "queued"),
    ];
    if (ready.length === 0 && !this.isAnticipated) return;
    if (!this.prepareSnapshot()) return;
    this.isAnticipated = false;
    for (const member of ready) this.send(member, this.snapshot!);
  }

  /** One address gets half of the slots at most, so that it cannot keep everyone out by downloading slowly. */
  private nextInLine(members: readonly Member[]): Member[] {
    const { uploadSlots } = this.machine.charter!;
    // Not the voter's address, by which all who come through a proxy would share that half.
    const voterOf = ({ link }: Member) => voterAt(link, false);
    const holders = members.filter(holdsSlot).map(voterOf);
    const next: Member[] = [];
    for (const member of members.filter(wantsSlot).sort((a, b) => a.stageSince - b.stageSince)) {
      if (holders.length >= uploadSlots) break;
      if (holders.filter((voter) => voter === voterOf(member)).length >= uploadSlots / 2) continue;
      holders.push(voterOf(member));
      next.push(member);
    }
    return next;
  }

  private sendLargeTurns({ feed, link }: Member): void {
    for (const { turn, bytes } of feed.largeTurns.splice(0)) {
      if (!this.largeTurns.has(bytes)) this.largeTurns.set(bytes, encodeMessage({ kind: "largeTurn", turn, bytes }));
      link.sendMessage(Stream.transfers, this.largeTurns.get(bytes)!);
    }
  }

  /** Does one slice of the work, and says whether it is finished. */
  private prepareSnapshot(): boolean {
    const { machine, snapshot } = this;
    const { log, refusals } = machine.runner;
    if (!snapshot || snapshot.turn < log.base) {
      const { turn } = machine.world!;
      try {
        // As the checkpoint too, so that an undo takes the master back to the very state that it gave out.
        const compressor = new Compressor(machine.runner.takeCheckpoint());
        this.snapshot = { turn, history: log.historyAt(turn)!, refused: refusals.all, compressor };
        this.serveSoon();
      } catch (error) {
        // Within a few ticks such a state is sound again, or stops the match for everyone. The next review tries again.
        if (!(error instanceof LockstrideError && error.code === "invalid-state")) throw error;
      }
      return false;
    }
    const world = snapshot.message ? undefined : snapshot.compressor.step();
    if (world) {
      const { turn, history, refused } = snapshot;
      const epoch = machine.epoch.number;
      snapshot.message = encodeMessage({ kind: "snapshot", epoch, turn, history, hash: sha256(world), world, refused });
      snapshot.readyAt = machine.now();
    }
    if (!snapshot.message) this.serveSoon();
    return snapshot.message !== undefined;
  }

  private send(member: Member, { turn, message }: Snapshot): void {
    member.link.sendMessage(Stream.transfers, message!);
    member.enter("downloading");
    member.feed.start(turn, this.master.broadcast);
  }
}

function wantsSlot({ stage, feed, link }: Member): boolean {
  return stage === "queued" || (feed.largeTurns.length > 0 && link.backlog(Stream.transfers) === 0);
}

function holdsSlot({ stage, feed, link }: Member): boolean {
  return (
    stage === "fetching" || ((stage === "downloading" || feed.isDownloading) && link.backlog(Stream.transfers) > 0)
  );
}
