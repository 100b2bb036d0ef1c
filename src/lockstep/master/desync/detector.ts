// From a differing checksum to a repair:
//
//   master -> log        inquire          every peer captures its world on that turn
//   each -> master       stateDigest      a hash of the capture, and recent checksums; these decide who is right
//   master -> some       evidenceWanted   and `resync` to those in the wrong, who are repaired meanwhile
//   some -> master       evidence         the trace log, and from one peer of each side the capture
//   master -> all        report

import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import type { RuleId } from "../../../base/rules.ts";
import type { Timer } from "../../../base/timer.ts";
import { UNEXPECTED_MESSAGE } from "../../../base/violations.ts";
import { type Link, Stream } from "../../../link/link.ts";
import type { Message } from "../../../wire/messages.ts";
import type { Needs } from "../../shared/context.ts";
import { send } from "../../shared/send.ts";
import type { Member } from "../member.ts";
import type { Members } from "../members.ts";
import type { Probation } from "../probation.ts";
import type { Sequencer } from "../sequencer.ts";
import {
  commandsBefore,
  compileReport,
  evidenceLimit,
  type Findings,
  type ReportDeps,
  readWorld,
  unpackWorld,
} from "./report.ts";
import type { Resync } from "./resync.ts";
import { type Ballot, judge, seatsOf, type Verdict } from "./verdict.ts";

/** The vote waits this long for everyone, and longer for the peer whose checksum differed, which may be behind. */
const DIGEST_TIMEOUT_MS = 1500;
const SUSPECT_TIMEOUT_MS = 35_000;
const EVIDENCE_TIMEOUT_MS = 20_000;
/** Up to this many peers, each gives its log. In a larger match one does for each side. */
const MOST_LOGS = 8;
const MOST_SIDES_COMPARED = 4;

export type Choice = "repair" | "continue";

interface Inquiry {
  /** The turn that holds the `inquire` command. */
  readonly turn: number;
  readonly openedAt: number;
  /** The member whose checksum differed, or nobody when the inquiry is about ending a halt. */
  readonly suspect: Member | undefined;
  readonly digests: Map<Member, Message<"stateDigest">>;
  findings?: Findings & { readonly evidence: Map<string, Message<"evidence">> };
  readonly awaitedEvidence: Set<Member>;
  evidenceAskedAt: number;
  /** The master is in the wrong, and needs the right side's capture. */
  isOwnRepairDue: boolean;
  /** Once the evidence is in. */
  reporting?: ReturnType<typeof compileReport>;
}

interface Deps extends ReportDeps, Needs<"clock" | "events" | "settings" | "timeline"> {
  readonly members: Members;
  readonly probation: Probation;
  readonly resync: Resync;
  readonly sequencer: Readonly<Sequencer>;
}

/** The master's handling of desyncs, one at a time. */
export class DesyncDetector {
  private inquiry: Inquiry | undefined;
  private choice: Choice | undefined;
  /** Differences on earlier turns have been dealt with. */
  private settledThrough = 0;
  /** Who played when the last inquiry was opened. */
  private inquiredSeats = "";
  private isStopped = false;
  private readonly timer: Timer;

  constructor(private readonly deps: Deps) {
    this.timer = deps.clock.timer(() => this.workOnReport());
  }

  compare(member: Member, turn: number, checksum: number): void {
    const { members, probation, resync, self, settings, timeline } = this.deps;
    const { log, ran, session } = timeline;
    if (!member.isCompared || turn > session.turn || turn < member.trustedFromTurn) return;
    if (turn > ran.turn) {
      // The member was quicker than this peer's own replica. It may be under repair by then.
      timeline.afterRun(() => !this.isStopped && members.at(member.link) && this.compare(member, turn, checksum));
      return;
    }
    const own = log.checksumAt(turn);
    if (own === undefined) return;
    if (own === checksum) probation.agreed(member, log.tickAt(turn)!);
    if (own === checksum || turn <= this.settledThrough) return;
    if (this.inquiry || session.controls.halted || resync.isHaltPending) return;
    if (resync.isGivenUp(member.fingerprint) || resync.isGivenUp(self.fingerprint)) return;
    this.open(member);
    if (settings.config.onDesync === "ask" && this.voterOf(member)) resync.halt();
  }

  /** The sides are found afresh, since peers may have come and gone, and the master changed, during the halt. */
  choose(choice: Choice): void {
    this.choice = choice;
    this.review(this.deps.clock.now());
  }

  /** A load is about to give every peer the same state. */
  abandon(): void {
    // So that it frees the worlds that it has read.
    this.inquiry?.reporting?.return(undefined as never);
    this.inquiry = undefined;
    this.choice = undefined;
    this.deps.resync.reportSent(this.deps.clock.now());
    this.settledThrough = this.deps.timeline.session.turn;
  }

  receive(member: Member, message: Message<"stateDigest" | "evidence">): RuleId | undefined {
    const { inquiry } = this;
    // One that was catching up, or slow, answers an inquiry that is over.
    if (message.turn !== inquiry?.turn)
      return message.turn > this.deps.timeline.session.turn ? UNEXPECTED_MESSAGE : undefined;
    if (message.kind === "stateDigest") {
      if (member.isCompared) inquiry.digests.set(member, message);
    } else if (inquiry.awaitedEvidence.delete(member)) {
      inquiry.findings!.evidence.set(member.fingerprint, message);
      member.link.setReceiveLimit(Stream.transfers, 0);
    } else return UNEXPECTED_MESSAGE;
    this.review(this.deps.clock.now());
    return undefined;
  }

  /** A report can do without slow evidence. The master's own repair is a download, and takes as long as it takes. */
  evidenceMoved(link: Link): void {
    const { inquiry } = this;
    if (!inquiry?.isOwnRepairDue || link.fingerprint !== inquiry.findings!.verdict.sides[0]![0]!.fingerprint) return;
    inquiry.evidenceAskedAt = this.deps.clock.now();
    this.deps.capture.renew();
  }

  review(now: number): void {
    const { timeline } = this.deps;
    timeline.pin(this.inquiry?.isOwnRepairDue ? this.inquiry.turn : undefined);
    this.deps.resync.review(now);
    if (!this.inquiry && (this.choice || this.hasHaltChanged())) this.open(undefined);
    const { inquiry } = this;
    if (!inquiry || inquiry.reporting || timeline.ran.turn < inquiry.turn) return;
    if (!inquiry.findings && this.hasHeardEnough(inquiry, now)) this.decide(inquiry, now);
    if (!inquiry.findings || this.inquiry !== inquiry) return;

    if (inquiry.isOwnRepairDue) this.repairSelf(inquiry, inquiry.findings);
    for (const member of inquiry.awaitedEvidence)
      if (!this.deps.members.at(member.link)) inquiry.awaitedEvidence.delete(member);
    if (inquiry.awaitedEvidence.size > 0 && now - inquiry.evidenceAskedAt < EVIDENCE_TIMEOUT_MS) return;
    if (inquiry.suspect) {
      inquiry.reporting = compileReport(this.deps, inquiry.findings);
      this.timer.setIn(0);
      return;
    }
    this.inquiry = undefined;
    if (inquiry.isOwnRepairDue) this.choice = "repair";
  }

  stop(): void {
    this.isStopped = true;
    this.abandon();
    this.deps.timeline.pin();
    this.timer.stop();
  }

  private workOnReport(): void {
    const { inquiry } = this;
    const step = inquiry?.reporting?.next();
    if (step?.done === false) this.timer.setIn(0);
    if (!step?.done) return;
    this.inquiry = undefined;
    this.deps.members.tell(step.value, undefined, Stream.transfers);
    this.deps.events.heard(step.value);
    this.deps.resync.reportSent(this.deps.clock.now(), step.value.differences[0]?.path);
  }

  /** Those who differed may have left. That can be told once all who remain are there to send a digest. */
  private hasHaltChanged(): boolean {
    const own = this.deps.self.fingerprint;
    const { session } = this.deps.timeline;
    if (!session.controls.halted || this.deps.sequencer.hasOrders || this.seats() === this.inquiredSeats) return false;
    const isThere = (fingerprint: string) => this.deps.members.get(fingerprint)?.stage === "active";
    return session.roster.humans.every(({ fingerprint }) => fingerprint === own || isThere(fingerprint));
  }

  private seats(): string {
    return this.deps.timeline.session.roster.humans
      .map(({ fingerprint, incarnation }) => fingerprint + incarnation)
      .join();
  }

  private voterOf(member: Member): string | undefined {
    return member.seat && this.deps.probation.isProven(member)
      ? this.deps.members.voterOf(member.fingerprint)
      : undefined;
  }

  private open(suspect: Member | undefined): void {
    this.inquiredSeats = this.seats();
    this.deps.sequencer.order({ kind: "inquire" });
    this.inquiry = {
      turn: this.deps.timeline.session.turn + 1,
      openedAt: this.deps.clock.now(),
      suspect,
      digests: new Map(),
      awaitedEvidence: new Set(),
      evidenceAskedAt: 0,
      isOwnRepairDue: false,
    };
  }

  private hasHeardEnough({ openedAt, suspect, digests }: Inquiry, now: number): boolean {
    const unheard = this.deps.members.all.filter((it) => it.isCompared && !digests.has(it));
    const isSuspectUnheard = suspect !== undefined && unheard.includes(suspect);
    const timeoutMs = isSuspectUnheard ? SUSPECT_TIMEOUT_MS : DIGEST_TIMEOUT_MS;
    return unheard.every((member) => member.isSpectator && member !== suspect) || now - openedAt >= timeoutMs;
  }

  private decide(inquiry: Inquiry, now: number): void {
    const { suspect, turn } = inquiry;
    const { log } = this.deps.timeline;
    const ownDigest = this.deps.capture.latest?.digest;
    this.settledThrough = turn - 1;
    const verdict = ownDigest?.turn === turn ? this.vote(inquiry, ownDigest) : undefined;
    const choice = suspect ? undefined : this.choice;
    if (!suspect) this.choice = undefined;
    if (!suspect && !choice) {
      this.inquiry = undefined;
      const agreeing =
        verdict?.sides.find((side) => side.some((it) => it.fingerprint === this.deps.self.fingerprint)) ?? [];
      if (seatsOf(agreeing).length === this.deps.timeline.session.roster.humans.length) this.deps.resync.playOn();
      return;
    }
    if (!verdict || verdict.sides.length === 1) {
      this.inquiry = undefined;
      // Its report and its digest contradict each other, or it gave none.
      if (suspect && this.deps.members.at(suspect.link)) this.deps.resync.repairMember(suspect);
      if (choice) this.deps.resync.playOn();
      return;
    }

    const firstTurn = Math.max(log.base, verdict.firstTurn);
    const tick = log.tickAt(firstTurn)!;
    const commands = commandsBefore(log, firstTurn);
    inquiry.findings = { verdict, tick, comparedAtTick: log.tickAt(turn) ?? tick, commands, evidence: new Map() };
    inquiry.evidenceAskedAt = now;
    const isRepairing = choice ? choice === "repair" : this.deps.resync.mayRepair(verdict);
    const isMasterWrong = !verdict.sides[0]!.some(({ fingerprint }) => fingerprint === this.deps.self.fingerprint);
    inquiry.isOwnRepairDue = isRepairing && isMasterWrong;
    if (suspect || inquiry.isOwnRepairDue) this.askForEvidence(inquiry, verdict, tick);
    if (choice === "continue") this.deps.resync.split(verdict);
    else if (!isRepairing) this.deps.resync.halt();
    else if (!isMasterWrong) this.deps.resync.repair(verdict, choice !== undefined);
  }

  private vote({ digests }: Inquiry, digest: Message<"stateDigest">): Verdict {
    const { fingerprint, options } = this.deps.self;
    const seat = this.deps.timeline.ownSeat;
    const name = seat?.name ?? options.name;
    const own: Ballot = { fingerprint, seat: seat?.seat, voter: this.deps.members.voterOf(fingerprint), name, digest };
    const others = [...digests]
      .filter(([member]) => this.deps.members.at(member.link))
      .map(([member, digest]) => {
        const { fingerprint, seat, hello } = member;
        return {
          fingerprint,
          seat: seat?.seat,
          voter: this.voterOf(member),
          name: seat?.name ?? hello.name,
          digest,
        };
      });
    return judge([own, ...others], own);
  }

  private askForEvidence(inquiry: Inquiry, { sides }: Verdict, fromTick: number): void {
    const isSmall = sides.flat().length <= MOST_LOGS;
    sides.slice(0, isSmall ? MOST_LOGS : MOST_SIDES_COMPARED).forEach((side, sideIndex) => {
      // The master is first on its side, so its own capture is the one used.
      side.slice(0, isSmall ? MOST_LOGS : 1).forEach(({ fingerprint }, index) => {
        const world = index === 0 && sideIndex < MOST_SIDES_COMPARED;
        const wanted = { kind: "evidenceWanted", turn: inquiry.turn, fromTick, world } as const;
        const member = this.deps.members.get(fingerprint);
        if (!member) {
          inquiry.findings!.evidence.set(fingerprint, this.deps.capture.evidence({ ...wanted, world: false })!);
          return;
        }
        inquiry.awaitedEvidence.add(member);
        member.link.setReceiveLimit(Stream.transfers, evidenceLimit(this.deps));
        send(member.link, wanted);
      });
    });
  }

  /** Takes the right side's capture, which must be what that side vouched for, and runs the log on from it. */
  private repairSelf(inquiry: Inquiry, { verdict, evidence }: Findings): void {
    const source = verdict.sides[0]![0]!;
    const bytes = unpackWorld(this.deps, evidence.get(source.fingerprint)?.world);
    const world = bytes && equalBytes(sha256(bytes), source.digest.hash) ? readWorld(this.deps, bytes) : undefined;
    world?.free();
    if (!bytes || world?.session.turn !== inquiry.turn || inquiry.turn < this.deps.timeline.log.base) return;
    inquiry.isOwnRepairDue = false;
    this.deps.resync.repairMaster(bytes);
    this.deps.resync.repair(verdict, !inquiry.suspect);
  }
}
