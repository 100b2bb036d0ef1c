import { equalBytes } from "@noble/ciphers/utils.js";
import { LockstrideError, MalformedError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import type { LeaveReason } from "../../game/types.ts";
import { type Link, Stream } from "../../link/link.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import { decodeValues } from "../../wire/fields.ts";
import { WINDOW_BYTES } from "../../wire/limits.ts";
import { encodeMessage, type Message } from "../../wire/messages.ts";
import { encodePacket, type Packet } from "../../wire/packets.ts";
import { Inquiries } from "../desync/inquiries.ts";
import type { Machine } from "../machine.ts";
import type { Request, Role, Stance } from "../role.ts";
import { dialAddress } from "../succession/directory.ts";
import { MAX_EPOCH_LEAD } from "../succession/election.ts";
import type { Answer } from "../succession/peers.ts";
import { Rivals } from "../succession/rivals.ts";
import { Seeker } from "../succession/seeker.ts";
import { loadCommand } from "../world/loading.ts";
import type { SavedGame } from "../world/snapshot.ts";
import { canResumeByTurns, FAREWELLS, judgeHello, REPLACED, type Rejection } from "./admission.ts";
import { Attendance } from "./attendance.ts";
import { Chat } from "./chat.ts";
import { takeCaughtUp, takeCommands } from "./intake.ts";
import { Introductions } from "./introductions.ts";
import { Member } from "./member.ts";
import { Sealer } from "./sealer.ts";
import { StrictPace } from "./strict-pace.ts";
import type { Broadcast } from "./turn-feed.ts";
import { Uploads } from "./uploads.ts";
import { Votes } from "./votes.ts";

/** A full window of commands, with their headers. */
const MAX_COMMANDS_MESSAGE_BYTES = WINDOW_BYTES + 4096;
const MOST_FOLLOWERS_NAMED = 64;
/** How many epoch numbers hellos may have the match skip. Without a rate, a liar could use them all up. */
const EPOCH_LEAPS_PER_SECOND = 10;

/** The master that this one took over from. */
export interface Predecessor {
  readonly fingerprint: string;
  readonly heardAt: number;
  /** Given if its seat is not to be held. */
  readonly removal: LeaveReason | undefined;
}

/** The role of the machine that seals turns. It keeps the members, and leaves each job to a part of its own. */
export class Master implements Role {
  readonly members = new Map<string, Member>();
  readonly attendance: Attendance;
  readonly inquiries: Inquiries;
  readonly introductions: Introductions;
  readonly pace: StrictPace | undefined;
  readonly rivals: Rivals;
  readonly sealer: Sealer;
  readonly uploads: Uploads;
  readonly votes: Votes;
  private readonly chat: Chat;
  private readonly epochLeaps = new TokenBucket(EPOCH_LEAPS_PER_SECOND, MAX_EPOCH_LEAD);
  /** Of the pending removals, those that bar a return. */
  private readonly barring = new Set<string>();
  /** The turn in which each pending removal will be sealed, by fingerprint. */
  private readonly removals = new Map<string, number>();

  constructor(
    private readonly machine: Machine,
    private readonly epochNumber: number,
    private readonly predecessor?: Predecessor,
  ) {
    machine.runner.reconcileOutbox();
    this.attendance = new Attendance(machine, this, predecessor);
    this.chat = new Chat(machine, this);
    this.inquiries = new Inquiries(machine, this);
    this.introductions = new Introductions(machine, this);
    this.pace = machine.charter!.pacing === "strict" ? new StrictPace(machine, this) : undefined;
    this.rivals = new Rivals(machine, this);
    this.sealer = new Sealer(machine, this);
    this.uploads = new Uploads(machine, this);
    this.votes = new Votes(machine, this);
  }

  get condition(): Role["condition"] {
    return this.rivals.isInDoubt ? "reconnecting" : "settled";
  }

  get broadcast(): Broadcast {
    return this.sealer.broadcast;
  }

  get hasOrders(): boolean {
    return this.sealer.hasOrders;
  }

  stance(): Pick<Stance, "role"> & Partial<Stance> {
    const followers = [...this.members.values()]
      .filter(({ seat }) => seat)
      .slice(0, MOST_FOLLOWERS_NAMED)
      .map(({ fingerprint, link, hello }) => ({ fingerprint, address: dialAddress(link, hello.port) }));
    return { role: "master", followers: this.machine.charter!.dedicated ? [] : followers };
  }

  owns(link: Link): boolean {
    return this.members.get(link.fingerprint)?.link === link;
  }

  start(): void {
    const { machine, predecessor } = this;
    const { fingerprint, outbox, session, seat } = machine;
    machine.witness.needsSnapshot = false;
    machine.peers.forgetAnswers();
    machine.directory.learnSeats(machine.world!.roster);
    this.beginEpoch(this.epochNumber, machine.peers.links());
    if (seat) {
      const { lasting, name, profile } = seat;
      const lastSequence = outbox.nextUnsealedSequence - 1;
      this.order({ kind: "seat", fingerprint, lasting, session, lastSequence, name, profile });
      this.order({ kind: "lead", seat: seat.seat });
    }
    if (predecessor?.removal) this.remove(predecessor.fingerprint, predecessor.removal);
    if (predecessor?.removal === "left") this.introductions.forget(predecessor.fingerprint);
    this.sealer.sealSoon();
    machine.markJoined();
  }

  thawed(frozenMs: number): void {
    this.attendance.thawed(frozenMs);
    this.rivals.thawed();
  }

  review(now: number): void {
    const winner = this.rivals.review(now);
    if (winner) {
      this.stepDown(winner, now);
      return;
    }
    for (const member of this.members.values()) if (member.feed.hasFallenBehind) this.resync(member);
    for (const [fingerprint, turn] of this.removals)
      if (turn <= this.machine.world!.turn) this.removals.delete(fingerprint);
    for (const fingerprint of this.barring) if (!this.removals.has(fingerprint)) this.barring.delete(fingerprint);
    for (const part of [
      this.uploads,
      this.pace,
      this.votes,
      this.inquiries,
      this.sealer,
      this.attendance,
      this.introductions,
    ]) {
      if (!this.machine.isClosed) part?.review(now);
    }
  }

  packet(link: Link, packet: Packet): RuleId | undefined {
    const member = this.owns(link) ? this.members.get(link.fingerprint) : undefined;
    if (packet.kind === "turns") return "P7";
    if (!member) return packet.kind === "commands" ? "P3" : "M2";
    if (packet.kind === "commands") return takeCommands(this.machine, this, member, packet);
    if (packet.kind === "caughtUp") return takeCaughtUp(this.machine, this, member, packet);
    if (member.seat && member.stage === "active") this.sealer.drain(member.seat.seat, member.queue);
    this.detach(member);
    this.remove(member.fingerprint, "left");
    return undefined;
  }

  message(link: Link, message: Message): RuleId | undefined {
    if (message.kind === "hello") return this.owns(link) ? "M2" : this.admit(link, message);
    if (["candidacy", "promise", "announce"].includes(message.kind)) return "M8";
    const member = this.members.get(link.fingerprint)!;
    switch (message.kind) {
      case "chat":
      case "voteKick":
      case "voteSkip":
        return this.serve(member, message);
      case "progress":
        return this.noteProgress(member, message.percent);
      case "contentWanted":
        return this.uploads.content.takeOrder(link, message);
      case "vitals":
        member.vitals = message;
        return;
      case "testimony":
      case "evidence":
        return this.inquiries.receive(member, message);
      case "part":
        return "M6";
      case "follow":
        return "M8";
      default:
        return "M2";
    }
  }

  commandAdded(): void {
    this.sealer.takeOwnCommands();
  }

  request(request: Request): boolean {
    this.machine.drop(this.serve(undefined, request));
    return true;
  }

  signOff(cause: LockstrideError): void {
    const { machine, sealer } = this;
    const { seat } = machine;
    // After a fault in the game's code the world is half way through a turn, and nothing more can be based on it.
    if (seat && machine.runner.backlog === 0) {
      sealer.takeOwnCommands();
      sealer.drain(seat.seat);
      const isVotedOut = cause.code === "kicked";
      this.order({ kind: "remove", seat: seat.seat, reason: isVotedOut ? "voted out" : "left", barred: isVotedOut });
      sealer.sealLast();
    }
    const now = machine.now();
    const successor = this.introductions.heir(now);
    // The heir's seat may be news to the others, and its address too.
    this.introductions.review(now);
    for (const { feed, link } of this.members.values()) {
      feed.streamAll(sealer.broadcast);
      link.sendMessage(Stream.turns, encodePacket({ kind: "signOff", successor }));
    }
  }

  stop(): void {
    this.sealer.stop();
    this.uploads.stop();
  }

  order(command: SystemCommand): void {
    this.sealer.order(command);
  }

  /** Starts play, or replaces the game in play, for everyone. */
  load(game: SavedGame, saveNumber?: number): void {
    const { machine, sealer } = this;
    // The command names the seats as they are, so nothing that changes them may be pending.
    if (sealer.hasOrders) sealer.sealNow();
    if (machine.isClosed) return;
    const command = loadCommand(machine.world!, game, saveNumber);
    this.inquiries.abandon();
    sealer.sealNow(command);
    if (machine.seat?.seat !== machine.epoch.seat) this.beginEpoch(machine.epoch.number + 1);
  }

  tell(members: Iterable<Member>, message: Message, stream: Stream = Stream.messages): void {
    const bytes = encodeMessage(message);
    for (const { link } of members) link.sendMessage(stream, bytes);
  }

  activate(member: Member): void {
    member.enter("active");
    if (!member.isSpectator) this.pace?.count(member);
  }

  /** Has a member start again from a snapshot. */
  resync(member: Member): void {
    // One from before the desync would lead into it again, if it was the master's own state that changed.
    this.uploads.discardSnapshot();
    this.awaitSnapshot(member);
    this.machine.send(member.link, { kind: "resync", turn: this.machine.world!.turn });
  }

  /** Ends a member's link. Its seat, if it has one, is held. */
  detach(member: Member): void {
    if (!this.owns(member.link)) return;
    this.members.delete(member.fingerprint);
    this.attendance.detached(member);
    member.link.close();
  }

  /** Ends a member's link and tells it why, so that it does not come back by itself. */
  dismiss(member: Member, rejection: Rejection): void {
    this.machine.send(member.link, { kind: "refusal", ...rejection });
    this.detach(member);
  }

  isBeingRemoved(fingerprint: string): boolean {
    return (this.removals.get(fingerprint) ?? 0) > this.machine.world!.turn;
  }

  /** C8. A player who is `barred` cannot return for a while. */
  remove(fingerprint: string, reason: LeaveReason, barred = false): void {
    const { machine } = this;
    const farewell = FAREWELLS[reason];
    if (fingerprint === machine.fingerprint) {
      machine.close(new LockstrideError("kicked", farewell?.reason ?? "You were removed from the match."));
      return;
    }
    const seat = machine.world!.roster.heldBy(fingerprint);
    const member = this.members.get(fingerprint);
    const isHeard = member && seat && this.attendance.silenceOf(seat, machine.now()) === undefined;
    if (member && farewell && isHeard) this.dismiss(member, farewell);
    else if (member) this.detach(member);
    // One that was only silent may be playing on in another timeline, and is still to be asked.
    if (!farewell || isHeard) this.introductions.forget(fingerprint);
    this.pace?.discount(fingerprint);
    if (!seat || this.isBeingRemoved(fingerprint)) return;
    this.removals.set(fingerprint, machine.world!.turn + 1);
    if (barred) this.barring.add(fingerprint);
    this.order({ kind: "remove", seat: seat.seat, reason, barred });
  }

  private admit(link: Link, hello: Message<"hello">): RuleId | undefined {
    const { machine } = this;
    const rejection = judgeHello(machine, this.members, link, hello);
    if (rejection) {
      const isFinal = rejection !== REPLACED || this.members.get(link.fingerprint)!.defendsPlace();
      if (isFinal) machine.send(link, { kind: "refusal", ...rejection });
      link.close();
      return undefined;
    }
    // Neither is a refusal for good, so an honest machine dials again.
    const leap = Math.max(0, (hello.returning?.promised.number ?? 0) - machine.epoch.number - 1);
    if (this.barring.has(link.fingerprint) || !this.epochLeaps.take(machine.now(), leap)) {
      link.close();
      return "M1";
    }
    let member: Member;
    try {
      member = new Member(machine, link, hello, decodeValues(machine.rules.profile, hello.profile));
    } catch (error) {
      if (error instanceof MalformedError) return "D3";
      throw error;
    }
    const previous = this.members.get(link.fingerprint);
    if (previous && previous.hello.session !== hello.session) this.dismiss(previous, REPLACED);
    else if (previous) this.detach(previous);
    // It refuses older epochs, and has chosen this master all the same: a new number lets it keep its word.
    const promised = hello.returning?.promised ?? machine.epoch;
    const isPromisedAway = promised.number === machine.epoch.number && promised.master !== machine.fingerprint;
    if (isPromisedAway || promised.number > machine.epoch.number) this.beginEpoch(promised.number + 1);

    this.members.set(link.fingerprint, member);
    link.setReceiveLimit(Stream.turns, MAX_COMMANDS_MESSAGE_BYTES);
    const hasContent = equalBytes(hello.contentHash, machine.content.hash);
    const byTurns = hasContent && canResumeByTurns(machine, hello);
    if (!hasContent) this.uploads.content.offer(link);
    const { charter, epoch, world } = machine;
    machine.send(link, { kind: "welcome", charter: charter!, epoch, byTurns, turn: world!.turn });
    this.introductions.attached(member);
    if (byTurns) {
      member.enter("catching-up");
      member.feed.start(hello.resume!.turn, this.broadcast);
    } else this.awaitSnapshot(member);
    this.attendance.attached(member);
    return undefined;
  }

  private awaitSnapshot(member: Member): void {
    member.enter("told");
    member.feed.stop();
    member.queue = undefined;
    member.progress = 0;
    member.ranTurn = -1;
    member.trustedFromTurn = this.machine.world!.turn;
    this.pace?.discount(member.fingerprint);
  }

  private noteProgress(member: Member, percent: number): RuleId | undefined {
    if (percent > 100) return "M5";
    member.progress = percent;
    if (percent === 0 && member.stage === "told") member.enter("queued");
    if (percent === 100 && member.stage === "downloading") member.enter("catching-up");
    if (percent === 100) member.progress = undefined;
    this.uploads.serveSoon();
    return undefined;
  }

  /** `member` is absent for the master's own player. */
  private serve(member: Member | undefined, request: Request): RuleId | undefined {
    if (request.kind === "chat") return this.chat.pass(member, request);
    const voter = member ? member.seat : this.machine.seat;
    if (request.kind === "voteSkip") return this.votes.skip(voter, request.label);
    return this.votes.kick(voter, request.seat, this.machine.now());
  }

  private beginEpoch(number: number, links = [...this.members.values()].map(({ link }) => link)): void {
    const { machine } = this;
    machine.epoch = machine.promised = { number, master: machine.fingerprint, seat: machine.seat?.seat };
    for (const link of links) machine.send(link, { kind: "announce", epoch: machine.epoch });
    machine.events.changed();
  }

  private stepDown({ fingerprint, link }: Answer, now: number): void {
    const { machine } = this;
    this.tell(this.members.values(), { kind: "follow", master: fingerprint, address: link.address });
    for (const member of this.members.values()) member.link.close();
    const loss = {
      heardAt: now,
      roundTripMs: link.rttMs,
      wasFit: true,
      ended: "stepped down",
      heir: fingerprint,
    } as const;
    machine.assume(new Seeker(machine, loss));
  }
}
