// From a differing checksum to a repair:
//
//   master -> log        inquire          every machine captures its world on that turn
//   each -> master       testimony        a hash of the capture, and recent checksums; these decide who is right
//   master -> some       evidenceWanted   and `resync` to those in the wrong, who are repaired meanwhile
//   some -> master       evidence         the trace log, and from one machine of each side the capture
//   master -> all        report

import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import type { Alarm } from "../../base/alarm.ts";
import type { RuleId } from "../../base/rules.ts";
import { type Link, Stream } from "../../link/link.ts";
import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import type { Master } from "../master/master.ts";
import type { Member } from "../master/member.ts";
import { Remedies } from "./remedies.ts";
import { commandsBefore, compileReport, evidenceLimit, type Findings, readWorld, unpackWorld } from "./report.ts";
import { judge, seatsOf, type Verdict, type Witnessed } from "./verdict.ts";

/** The vote waits this long for everyone, and longer for the machine whose checksum differed, which may be behind. */
const TESTIMONY_TIMEOUT_MS = 1500;
const SUSPECT_TIMEOUT_MS = 35_000;
const EVIDENCE_TIMEOUT_MS = 20_000;
/** Up to this many machines, each gives its log. In a larger match one does for each side. */
const MOST_LOGS = 8;
const MOST_SIDES_COMPARED = 4;

export type Choice = "repair" | "continue";

interface Inquiry {
  /** The turn that holds the `inquire` command. */
  readonly turn: number;
  readonly openedAt: number;
  /** The member whose checksum differed, or nobody when the inquiry is about ending a halt. */
  readonly suspect: Member | undefined;
  readonly testimonies: Map<Member, Message<"testimony">>;
  findings?: Findings & { readonly evidence: Map<string, Message<"evidence">> };
  readonly awaitedEvidence: Set<Member>;
  evidenceAskedAt: number;
  /** The master is in the wrong, and needs the right side's capture. */
  isOwnRepairDue: boolean;
  /** Once the evidence is in. */
  reporting?: ReturnType<typeof compileReport>;
}

/** The master's handling of desyncs, one at a time. */
export class Inquiries {
  private inquiry: Inquiry | undefined;
  private choice: Choice | undefined;
  /** Differences on earlier turns have been dealt with. */
  private settledThrough = 0;
  /** Who played when the last inquiry was opened. */
  private inquiredSeats = "";
  private readonly remedies: Remedies;
  private readonly alarm: Alarm;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {
    this.remedies = new Remedies(machine, master);
    this.alarm = machine.alarm(() => this.workOnReport());
  }

  compare(member: Member, turn: number, checksum: number): void {
    const { charter, runner, world } = this.machine;
    const own = runner.log.checksumAt(turn);
    if (own === undefined || turn < member.trustedFromTurn) return;
    if (own === checksum) this.master.probation.agreed(member, runner.log.tickAt(turn)!);
    if (own === checksum || turn <= this.settledThrough) return;
    if (this.inquiry || world!.controls.halted || this.remedies.isHaltPending) return;
    if (this.remedies.isGivenUp(member.fingerprint) || this.remedies.isGivenUp(this.machine.fingerprint)) return;
    this.open(member);
    if (charter!.onDesync === "ask" && this.voterOf(member)) this.remedies.halt();
  }

  /** The sides are found afresh, since machines may have come and gone, and the master changed, during the halt. */
  choose(choice: Choice): void {
    this.choice = choice;
    this.review(this.machine.now());
  }

  /** A load is about to give every machine the same state. */
  abandon(): void {
    this.inquiry = undefined;
    this.choice = undefined;
    this.remedies.reportSent(this.machine.now());
    this.settledThrough = this.machine.world!.turn;
  }

  receive(member: Member, message: Message<"testimony" | "evidence">): RuleId | undefined {
    const { inquiry } = this;
    // One that was catching up, or slow, answers an inquiry that is over.
    if (message.turn !== inquiry?.turn) return message.turn > this.machine.world!.turn ? "M2" : undefined;
    if (message.kind === "testimony") {
      if (member.isCompared) inquiry.testimonies.set(member, message);
    } else if (inquiry.awaitedEvidence.delete(member)) {
      inquiry.findings!.evidence.set(member.fingerprint, message);
      member.link.setReceiveLimit(Stream.transfers, 0);
    } else return "M2";
    this.review(this.machine.now());
    return undefined;
  }

  /** A report can do without slow evidence. The master's own repair is a download, and takes as long as it takes. */
  evidenceMoved(link: Link): void {
    const { inquiry, machine } = this;
    if (!inquiry?.isOwnRepairDue || link.fingerprint !== inquiry.findings!.verdict.sides[0]![0]!.fingerprint) return;
    inquiry.evidenceAskedAt = machine.now();
    machine.witness.renew(machine.now());
  }

  review(now: number): void {
    this.machine.runner.log.keepsAfter = this.inquiry?.isOwnRepairDue ? this.inquiry.turn : Number.POSITIVE_INFINITY;
    this.remedies.review(now);
    if (!this.inquiry && (this.choice || this.hasHaltChanged())) this.open(undefined);
    const { inquiry, machine } = this;
    if (!inquiry || inquiry.reporting || machine.world!.turn < inquiry.turn) return;
    if (!inquiry.findings && this.hasHeardEnough(inquiry, now)) this.decide(inquiry, now);
    if (!inquiry.findings || this.inquiry !== inquiry) return;

    if (inquiry.isOwnRepairDue) this.repairSelf(inquiry, inquiry.findings);
    for (const member of inquiry.awaitedEvidence)
      if (!this.master.owns(member.link)) inquiry.awaitedEvidence.delete(member);
    if (machine.isClosed || (inquiry.awaitedEvidence.size > 0 && now - inquiry.evidenceAskedAt < EVIDENCE_TIMEOUT_MS))
      return;
    if (inquiry.suspect) {
      inquiry.reporting = compileReport(machine, inquiry.findings);
      this.alarm.ringIn(0);
      return;
    }
    this.inquiry = undefined;
    if (inquiry.isOwnRepairDue) this.choice = "repair";
  }

  stop(): void {
    this.machine.runner.log.keepsAfter = Number.POSITIVE_INFINITY;
    this.alarm.stop();
  }

  private workOnReport(): void {
    const { inquiry, machine, master } = this;
    const step = inquiry?.reporting?.next();
    if (step?.done === false) this.alarm.ringIn(0);
    if (!step?.done) return;
    this.inquiry = undefined;
    master.tell(master.members.values(), step.value, Stream.transfers);
    machine.events.heard(step.value);
    this.remedies.reportSent(machine.now(), step.value.differences[0]?.path);
  }

  /** Those who differed may have left. That can be told once all who remain are there to testify. */
  private hasHaltChanged(): boolean {
    const { fingerprint: own, world } = this.machine;
    if (!world!.controls.halted || this.master.hasOrders || this.seats() === this.inquiredSeats) return false;
    const isThere = (fingerprint: string) => this.master.members.get(fingerprint)?.stage === "active";
    return world!.roster.humans.every(({ fingerprint }) => fingerprint === own || isThere(fingerprint));
  }

  private seats(): string {
    return this.machine.world!.roster.humans.map(({ fingerprint, session }) => fingerprint + session).join();
  }

  private voterOf(member: Member): string | undefined {
    return member.seat && this.master.probation.isProven(member) ? this.master.voterOf(member.fingerprint) : undefined;
  }

  private open(suspect: Member | undefined): void {
    this.inquiredSeats = this.seats();
    this.master.order({ kind: "inquire" });
    this.inquiry = {
      turn: this.machine.world!.turn + 1,
      openedAt: this.machine.now(),
      suspect,
      testimonies: new Map(),
      awaitedEvidence: new Set(),
      evidenceAskedAt: 0,
      isOwnRepairDue: false,
    };
  }

  private hasHeardEnough({ openedAt, suspect, testimonies }: Inquiry, now: number): boolean {
    const unheard = [...this.master.members.values()].filter((it) => it.isCompared && !testimonies.has(it));
    const isSuspectUnheard = suspect !== undefined && unheard.includes(suspect);
    const timeoutMs = isSuspectUnheard ? SUSPECT_TIMEOUT_MS : TESTIMONY_TIMEOUT_MS;
    return unheard.every((member) => member.isSpectator && member !== suspect) || now - openedAt >= timeoutMs;
  }

  private decide(inquiry: Inquiry, now: number): void {
    const { machine, master } = this;
    const { suspect, turn } = inquiry;
    const { log } = machine.runner;
    const ownTestimony = machine.witness.testimony;
    this.settledThrough = turn - 1;
    const verdict = ownTestimony?.turn === turn ? this.vote(inquiry, ownTestimony) : undefined;
    const choice = suspect ? undefined : this.choice;
    if (!suspect) this.choice = undefined;
    if (!suspect && !choice) {
      this.inquiry = undefined;
      const agreeing = verdict?.sides.find((side) => side.some((it) => it.fingerprint === machine.fingerprint)) ?? [];
      if (seatsOf(agreeing).length === machine.world!.roster.humans.length) this.remedies.playOn();
      return;
    }
    if (!verdict || verdict.sides.length === 1) {
      this.inquiry = undefined;
      // Its report and its testimony contradict each other, or it gave none.
      if (suspect && master.owns(suspect.link)) this.remedies.repairMember(suspect);
      if (choice) this.remedies.playOn();
      return;
    }

    const firstTurn = Math.max(log.base, verdict.firstTurn);
    const tick = log.tickAt(firstTurn)!;
    const commands = commandsBefore(machine, firstTurn);
    inquiry.findings = { verdict, tick, comparedAtTick: log.tickAt(turn) ?? tick, commands, evidence: new Map() };
    inquiry.evidenceAskedAt = now;
    const isRepairing = choice ? choice === "repair" : this.remedies.mayRepair(verdict);
    const isMasterWrong = !verdict.sides[0]!.some(({ fingerprint }) => fingerprint === machine.fingerprint);
    inquiry.isOwnRepairDue = isRepairing && isMasterWrong;
    if (suspect || inquiry.isOwnRepairDue) this.askForEvidence(inquiry, verdict, tick);
    if (choice === "continue") this.remedies.part(verdict);
    else if (!isRepairing) this.remedies.halt();
    else if (!isMasterWrong) this.remedies.repair(verdict, choice !== undefined);
  }

  private vote({ testimonies }: Inquiry, testimony: Message<"testimony">): Verdict {
    const { fingerprint, occupant, seat } = this.machine;
    const name = seat?.name ?? occupant.name;
    const own: Witnessed = { fingerprint, seat: seat?.seat, voter: this.master.voterOf(fingerprint), name, testimony };
    const others = [...testimonies]
      .filter(([member]) => this.master.owns(member.link))
      .map(([member, testimony]) => {
        const { fingerprint, seat, hello } = member;
        return {
          fingerprint,
          seat: seat?.seat,
          voter: this.voterOf(member),
          name: seat?.name ?? hello.name,
          testimony,
        };
      });
    return judge([own, ...others], own);
  }

  private askForEvidence(inquiry: Inquiry, { sides }: Verdict, fromTick: number): void {
    const { machine } = this;
    const isSmall = sides.flat().length <= MOST_LOGS;
    sides.slice(0, isSmall ? MOST_LOGS : MOST_SIDES_COMPARED).forEach((side, sideIndex) => {
      // The master is first on its side, so its own capture is the one used.
      side.slice(0, isSmall ? MOST_LOGS : 1).forEach(({ fingerprint }, index) => {
        const world = index === 0 && sideIndex < MOST_SIDES_COMPARED;
        const wanted = { kind: "evidenceWanted", turn: inquiry.turn, fromTick, world } as const;
        const member = this.master.members.get(fingerprint);
        if (!member) {
          inquiry.findings!.evidence.set(fingerprint, machine.witness.evidence({ ...wanted, world: false })!);
          return;
        }
        inquiry.awaitedEvidence.add(member);
        member.link.setReceiveLimit(Stream.transfers, evidenceLimit(machine));
        machine.send(member.link, wanted);
      });
    });
  }

  /** Takes the right side's capture, which must be what that side vouched for, and runs the log on from it. */
  private repairSelf(inquiry: Inquiry, { verdict, evidence }: Findings): void {
    const { machine } = this;
    const source = verdict.sides[0]![0]!;
    const bytes = unpackWorld(machine, evidence.get(source.fingerprint)?.world);
    const world = bytes && equalBytes(sha256(bytes), source.testimony.hash) ? readWorld(machine, bytes) : undefined;
    if (world?.turn !== inquiry.turn || inquiry.turn < machine.runner.log.base) return;
    inquiry.isOwnRepairDue = false;
    this.remedies.repairMaster(world);
    if (!machine.isClosed) this.remedies.repair(verdict, !inquiry.suspect);
  }
}
