import type { RuleId } from "../../base/rules.ts";
import type { Timer } from "../../base/timer.ts";
import { INVALID_PROGRESS } from "../../base/violations.ts";
import { Stream } from "../../link/link.ts";
import { Compressor } from "../../state/compress.ts";
import type { Inspection } from "../../state/inspection.ts";
import { encodeMessage, type RefusedCommands, SNAPSHOT_HEAD_BYTES } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { voterAt } from "../shared/directory.ts";
import { send } from "../shared/send.ts";
import { ContentSupply } from "./content-supply.ts";
import type { Fanout } from "./fanout.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { Pacing } from "./pacing.ts";
import type { Sequencer } from "./sequencer.ts";
import { Stalls } from "./stalls.ts";

/** Joiners who come within this time share a snapshot. */
const SHARE_FOR_MS = 1000;
/** The snapshot is queued behind this much content, so that the link does not fall idle between them. */
const CONTENT_TAIL_BYTES = 256 * 1024;
/** Encoding a state takes about as long as so many of its ticks, at most. */
const TICKS_PER_SNAPSHOT = 5;

interface Snapshot {
  readonly turn: number;
  readonly history: number;
  /** Once the replica has answered. */
  taken?: {
    readonly refused: RefusedCommands[];
    readonly compressor: Compressor;
    readonly inspection: Inspection | undefined;
  };
  /** Compressed. */
  world?: Uint8Array | undefined;
  /** Those who have been sent its head, and not the rest. */
  readonly headed: Set<Member>;
  /** The whole one, and the one for them. */
  readonly messages: Uint8Array[];
  readyAt?: number;
}

interface Deps extends Needs<"clock" | "content" | "cost" | "settings" | "timeline"> {
  readonly fanout: Readonly<Fanout>;
  readonly members: Members;
  readonly pacing: Readonly<Pacing>;
  readonly sequencer: Readonly<Sequencer>;
}

/** Sends content, snapshots and large turns to the members that need them: a few at a time, and compressed in slices between the ticks. */
export class Transfers {
  content: ContentSupply;
  /** The content changed while they owed an answer. They hear of it after that, so that no answer is ambiguous. */
  private readonly outdated = new WeakSet<Member>();
  private snapshot: Snapshot | undefined;
  private isAnticipated = false;
  /** The turn in which a snapshot began to wait for the next. */
  private waitingTurn: number | undefined;
  /** The turn after which the state may be tried again. */
  private triedTurn = 0;
  /** Each large turn is encoded once for all. */
  private readonly largeTurns = new WeakMap<Uint8Array, Uint8Array>();
  private readonly stalls: Stalls;
  private readonly timer: Timer;

  constructor(private readonly deps: Deps) {
    this.content = new ContentSupply(deps.content.packed);
    this.stalls = new Stalls(deps);
    this.timer = deps.clock.timer(() => this.serve());
  }

  serveSoon(): void {
    this.timer.setIn(0);
  }

  /** For a member that has the world of that turn. */
  startByTurns(member: Member, turn: number): void {
    member.enter("catching-up");
    member.feed.start(turn, this.deps.fanout.broadcast);
  }

  /** Work on the snapshot begins during the round trip in which the member gets ready for it. */
  startBySnapshot(member: Member): void {
    member.awaitSnapshot();
    this.deps.pacing.discount(member.fingerprint);
    this.isAnticipated ||= !this.content.owes(member.link);
    this.serveSoon();
  }

  /** Has a member start again from a snapshot. */
  resync(member: Member): void {
    // One from before the desync would lead into it again, if it was the master's own state that changed.
    this.discardSnapshot();
    this.startBySnapshot(member);
    send(member.link, { kind: "resync", turn: this.deps.timeline.session.turn });
  }

  /** Stops every member's turns, and has it start again on the peer's new content. */
  changeContent(): void {
    this.content = new ContentSupply(this.deps.content.packed);
    this.discardSnapshot();
    for (const member of this.deps.members) {
      if (member.stage === "told") this.outdated.add(member);
      else this.offerContent(member);
    }
  }

  noteProgress(member: Member, percent: number): RuleId | undefined {
    if (percent > 100) return INVALID_PROGRESS;
    if (percent === 0 && this.outdated.delete(member)) this.offerContent(member);
    else member.noteProgress(percent);
    this.serveSoon();
    return undefined;
  }

  /** The next member gets the state as it is then. */
  discardSnapshot(): void {
    this.snapshot = undefined;
  }

  review(now: number): void {
    if (now - (this.snapshot?.readyAt ?? now) > SHARE_FOR_MS) this.snapshot = undefined;
    if (this.isTrialDue) this.serveSoon();
    const members = this.deps.members.all;
    for (const member of members) if (member.feed.hasFallenBehind) this.resync(member);
    const uploadCount = members.filter(isSending).length;
    for (const member of members) {
      if (wantsSlot(member) || member.stage === "fetching") this.serveSoon();
      const rejection = this.stalls.judge(member, uploadCount, now);
      if (rejection) this.deps.members.dismiss(member, rejection);
    }
  }

  stop(): void {
    this.timer.stop();
  }

  private offerContent(member: Member): void {
    this.content.offer(member.link);
    this.startBySnapshot(member);
  }

  private get isTrialDue(): boolean {
    const { isTrialDue, turn } = this.deps.timeline.ran;
    return !!isTrialDue && turn > this.triedTurn;
  }

  /** A large state is tried here alone, between ticks. Only if that fails does every machine try it. */
  private tryState(): void {
    const { sequencer, timeline } = this.deps;
    this.triedTurn = timeline.session.turn;
    timeline.takeSnapshot((draft) => draft || sequencer.order({ kind: "trial" }));
  }

  /** Whether a snapshot might now hold up the next tick, and would not right after it. If so, this waits for that. */
  private waitsForTick(): boolean {
    const { clock, cost, pacing, timeline } = this.deps;
    const { isStepping, turn } = timeline.session;
    const leftMs = pacing.dueAt(timeline.session) - clock.now();
    const isCramped =
      isStepping && pacing.blockedSince === undefined && leftMs < TICKS_PER_SNAPSHOT * cost.simulationMs;
    // Just after a tick there is as much time as there will ever be.
    const waits = isCramped && this.waitingTurn !== turn - 1;
    this.waitingTurn = waits ? turn : undefined;
    if (waits) this.timer.setIn(Math.max(leftMs, 0) + 1);
    return waits;
  }

  private serve(): void {
    if (this.isTrialDue && !this.waitsForTick()) this.tryState();
    const { content } = this;
    const members = this.deps.members.all;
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
    const snapshot = this.prepareSnapshot();
    this.sendHeads(members);
    if (!snapshot) return;
    this.isAnticipated = false;
    for (const member of ready) {
      member.link.sendMessage(Stream.transfers, messageFor(member, snapshot));
      member.enter("downloading");
      member.feed.start(snapshot.turn, this.deps.fanout.broadcast);
    }
  }

  /** A link needs several round trips to get up to speed. The first is the one in which its member gets ready. */
  private sendHeads(members: readonly Member[]): void {
    const { snapshot } = this;
    const bytes = snapshot?.taken?.compressor.head(SNAPSHOT_HEAD_BYTES);
    if (!snapshot || !bytes) return;
    let slotsLeft = this.deps.settings.config.uploadSlots - members.filter(isSending).length;
    for (const member of members) {
      const isDue = member.stage === "told" && !isSending(member) && !this.content.isOpenFor(member.link);
      if (!isDue || snapshot.headed.has(member) || slotsLeft-- <= 0) continue;
      snapshot.headed.add(member);
      member.link.sendMessage(Stream.transfers, encodeMessage({ kind: "snapshotHead", bytes }));
    }
  }

  /** One address gets half of the slots at most, so that it cannot keep everyone out by downloading slowly. */
  private nextInLine(members: readonly Member[]): Member[] {
    const { uploadSlots } = this.deps.settings.config;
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
    for (const { turn, bytes } of feed.takeLargeTurns()) {
      if (!this.largeTurns.has(bytes)) this.largeTurns.set(bytes, encodeMessage({ kind: "largeTurn", turn, bytes }));
      link.sendMessage(Stream.transfers, this.largeTurns.get(bytes)!);
    }
  }

  /** Does one slice of the work, and returns the snapshot once it is finished. */
  private prepareSnapshot(): Snapshot | undefined {
    const { clock, timeline } = this.deps;
    const { snapshot } = this;
    if (!snapshot || snapshot.turn < timeline.log.base) return void (this.waitsForTick() || this.takeSnapshot());
    const { taken } = snapshot;
    if (!taken) return undefined;
    if (snapshot.readyAt !== undefined) return snapshot;
    snapshot.world ??= taken.compressor.step();
    const isExact = !taken.inspection || taken.inspection.step();
    if (isExact === false) this.discardSnapshot();
    if (!isExact || !snapshot.world) return void this.serveSoon();
    snapshot.readyAt = clock.now();
    return snapshot;
  }

  private takeSnapshot(): void {
    const { timeline } = this.deps;
    const { turn } = timeline.session;
    const snapshot: Snapshot = { turn, history: timeline.log.historyAt(turn)!, headed: new Set(), messages: [] };
    this.snapshot = snapshot;
    timeline.takeSnapshot((draft, refused) => {
      if (draft) {
        snapshot.taken = { refused, compressor: new Compressor(draft.bytes), inspection: draft.inspection };
        this.serveSoon();
      }
      // The next review tries again.
      else if (this.snapshot === snapshot) this.discardSnapshot();
    });
  }
}

function messageFor(member: Member, { turn, history, taken, world, headed, messages }: Snapshot): Uint8Array {
  const hasHead = headed.delete(member);
  const rest = world!.subarray(hasHead ? SNAPSHOT_HEAD_BYTES : 0);
  messages[+hasHead] ??= encodeMessage({
    kind: "snapshot",
    turn,
    history,
    hasHead,
    world: rest,
    refused: taken!.refused,
  });
  return messages[+hasHead]!;
}

function isSending({ link }: Member): boolean {
  return link.backlog(Stream.transfers) > 0;
}

function wantsSlot({ stage, feed, link }: Member): boolean {
  return stage === "queued" || (feed.hasLargeTurns && link.backlog(Stream.transfers) === 0);
}

function holdsSlot({ stage, feed, link }: Member): boolean {
  return (
    stage === "fetching" || ((stage === "downloading" || feed.isDownloading) && link.backlog(Stream.transfers) > 0)
  );
}
