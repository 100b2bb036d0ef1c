import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import type { LeaveReason } from "../../game/types.ts";
import { type Link, Stream } from "../../link/link.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import { MAX_SEAT } from "../../wire/limits.ts";
import { encodeMessage, type Message } from "../../wire/messages.ts";
import type { Packet } from "../../wire/packets.ts";
import { Inquiries } from "../desync/inquiries.ts";
import { Probation } from "../desync/probation.ts";
import type { Machine } from "../machine.ts";
import { reconcileOutbox } from "../own-commands.ts";
import type { Request, Role, Stance } from "../role.ts";
import { dialAddress, voterAt } from "../succession/directory.ts";
import { Rivals } from "../succession/rivals.ts";
import { visitorOf } from "../world/roster.ts";
import type { SavedGame } from "../world/snapshot.ts";
import { FAREWELLS, REPLACED, type Rejection, seatsTaken } from "./admission.ts";
import { Attendance } from "./attendance.ts";
import { Audience } from "./audience.ts";
import { Chat } from "./chat.ts";
import { Gathering } from "./gathering.ts";
import { HostRights } from "./host-rights.ts";
import { House } from "./house.ts";
import { takeCaughtUp, takeCommands } from "./intake.ts";
import { Introductions } from "./introductions.ts";
import { Loader } from "./loader.ts";
import type { Member } from "./member.ts";
import { Reception } from "./reception.ts";
import { Sealer } from "./sealer.ts";
import { barCommand, verifyOwnSeat } from "./seating.ts";
import { handBack, signOff, stepDown } from "./stepping-down.ts";
import { StrictPace } from "./strict-pace.ts";
import type { Broadcast } from "./turn-feed.ts";
import { Uploads } from "./uploads.ts";
import { Votes } from "./votes.ts";

const MOST_FOLLOWERS_NAMED = 64;

/** The master that this one took over from. */
export interface Predecessor {
  readonly fingerprint: string;
  readonly heardAt: number;
  /** Given if its seat is not to be held. */
  readonly removal: LeaveReason | undefined;
}

/** The role of the machine that seals turns. It keeps the members, and leaves each job to a part of its own. */
export class Master implements Role {
  readonly isLinked = true;
  readonly isMaster = true;
  readonly members = new Map<string, Member>();
  readonly attendance: Attendance;
  readonly audience: Audience;
  readonly chat: Chat;
  readonly house: House;
  readonly inquiries: Inquiries;
  readonly introductions: Introductions;
  readonly pace: StrictPace | undefined;
  readonly probation: Probation;
  readonly reception: Reception;
  readonly rivals: Rivals;
  readonly sealer: Sealer;
  readonly uploads: Uploads;
  readonly votes: Votes;
  readonly gathering: Gathering;
  private readonly hostRights: HostRights;
  private readonly loader: Loader;
  /** The turn in which each pending removal will be sealed, by fingerprint. */
  private readonly removals = new Map<string, { turn: number; barred: boolean }>();

  constructor(
    private readonly machine: Machine,
    private readonly epochNumber: number,
    private readonly predecessor?: Predecessor,
  ) {
    reconcileOutbox(machine);
    this.attendance = new Attendance(machine, this, predecessor);
    this.audience = new Audience(machine, this);
    this.chat = new Chat(machine, this, epochNumber);
    this.house = new House(machine, this);
    this.inquiries = new Inquiries(machine, this);
    this.introductions = new Introductions(machine, this);
    this.pace = machine.charter!.pacing === "strict" ? new StrictPace(machine, this) : undefined;
    this.gathering = new Gathering(machine, this);
    this.hostRights = new HostRights(machine, this, predecessor);
    this.loader = new Loader(machine, this);
    this.probation = new Probation(machine);
    this.reception = new Reception(machine, this);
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
    const { charter, takeovers } = this.machine;
    const { suspensions } = this.rivals;
    return { role: "master", followers: charter!.dedicated ? [] : followers, takeovers, suspensions };
  }

  get seatsTaken(): number {
    return seatsTaken(this.machine, [...this.members.values()]);
  }

  verifyOwnSeat(username: string): void {
    verifyOwnSeat(this.machine, this, username);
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
      const { lasting, name, profile, verified, admin } = seat;
      const lastSequence = outbox.nextUnsealedSequence - 1;
      this.order({ kind: "seat", fingerprint, lasting, session, lastSequence, name, profile, verified, admin });
      const isHandedOver = predecessor?.removal === "left" && predecessor.fingerprint === machine.charter!.host;
      if (isHandedOver) this.house.amend({ host: fingerprint });
      // The seat that it names becomes an admin, and no seat has the highest number.
      this.order({ kind: "lead", seat: machine.charter!.host === fingerprint ? seat.seat : MAX_SEAT });
    }
    // A master that signs off seals its own removal, and is gone before it can tell anyone.
    const gone = predecessor?.removal === "left" && machine.world!.roster.of(predecessor.fingerprint);
    if (gone && !gone.held) this.chat.notify("left", gone.name, gone.seat);
    if (predecessor?.removal) this.remove(predecessor.fingerprint, predecessor.removal);
    if (predecessor?.removal === "left") this.introductions.forget(predecessor.fingerprint);
    this.house.enforceLists();
    machine.chat.resend(machine.world!.elapsedMs, true);
    this.sealer.sealSoon();
    machine.markJoined();
  }

  thawed(frozenMs: number): void {
    this.attendance.thawed(frozenMs);
    this.pace?.thawed();
    this.rivals.thawed(frozenMs);
  }

  review(now: number): void {
    const winner = this.rivals.review(now);
    if (winner) {
      stepDown(this.machine, this, winner);
      return;
    }
    this.loader.review();
    for (const member of this.members.values()) if (member.feed.hasFallenBehind) this.reception.resync(member);
    for (const fingerprint of this.removals.keys())
      if (!this.isBeingRemoved(fingerprint)) this.removals.delete(fingerprint);
    for (const part of [
      this.uploads,
      this.pace,
      this.votes,
      this.house,
      this.hostRights,
      this.gathering,
      this.inquiries,
      this.sealer,
      this.attendance,
      this.audience,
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
    if (packet.kind === "handOver") return "M8";
    if (member.seat && member.stage === "active") this.sealer.drain(member.seat.seat, member.queue);
    this.detach(member);
    this.remove(member.fingerprint, "left");
    return undefined;
  }

  message(link: Link, message: Message): RuleId | undefined {
    if (message.kind === "hello") return this.owns(link) ? "M2" : this.reception.admit(link, message);
    if (["candidacy", "promise", "announce"].includes(message.kind)) return "M8";
    const member = this.members.get(link.fingerprint)!;
    switch (message.kind) {
      case "chat":
      case "voteKick":
      case "voteSkip":
      case "waitLonger":
      case "console":
        return this.serve(member, message);
      case "progress":
        return this.reception.noteProgress(member, message.percent);
      case "contentWanted":
        return this.uploads.content.takeOrder(link, message);
      case "vitals":
        member.vitals = message;
        return;
      case "testimony":
      case "evidence":
        return this.inquiries.receive(member, message);
      case "reclaim":
        if (member.fingerprint !== this.machine.charter!.host) return "M8";
        if (this.hostRights.mayHandBack()) handBack(this.machine, this, member);
        return;
      case "part":
        return "M6";
      case "follow":
        return "M8";
      default:
        return "M2";
    }
  }

  progress(link: Link, stream: Stream): void {
    if (stream === Stream.transfers) this.inquiries.evidenceMoved(link);
  }

  commandAdded(): void {
    this.sealer.takeOwnCommands();
  }

  gameLoaded(): void {
    this.sealer.clearQueues();
  }

  request(request: Request): boolean {
    this.machine.drop(this.serve(undefined, request));
    return true;
  }

  signOff(): void {
    signOff(this.machine, this);
  }

  stop(): void {
    this.loader.stop();
    this.inquiries.stop();
    this.sealer.stop();
    this.uploads.stop();
  }

  order(command: SystemCommand): void {
    this.sealer.order(command);
  }

  load(game: SavedGame, saveNumber?: number, waits = false): Promise<boolean> {
    return this.loader.load(game, saveNumber, waits);
  }

  /** Equal for machines that have one vote between them. */
  voterOf(fingerprint: string): string {
    const member = this.members.get(fingerprint);
    return (
      this.machine.directory.contacts.get(fingerprint)?.voter ??
      (member ? voterAt(member.link, this.machine.charter!.dedicated) : fingerprint)
    );
  }

  tell(members: Iterable<Member>, message: Message, stream: Stream = Stream.messages): void {
    const bytes = encodeMessage(message);
    for (const { link } of members) link.sendMessage(stream, bytes);
  }

  activate(member: Member): void {
    member.enter("active");
    if (!member.isSpectator) this.pace?.count(member);
  }

  /** Ends a member's link. Its seat, if it has one, is held. */
  detach(member: Member): void {
    if (!this.owns(member.link)) return;
    this.members.delete(member.fingerprint);
    this.attendance.detached(member);
    member.link.close();
  }

  /** Ends a machine's part in the match, because its seat has gone to another key of the same account. */
  replace(fingerprint: string): void {
    const member = this.members.get(fingerprint);
    if (member) this.dismiss(member, REPLACED);
    this.introductions.forget(fingerprint);
    this.pace?.discount(fingerprint);
  }

  /** Ends a member's link and tells it why, so that it does not come back by itself. */
  dismiss(member: Member, rejection: Rejection): void {
    this.machine.send(member.link, { kind: "refusal", ...rejection });
    this.detach(member);
  }

  isBeingRemoved(fingerprint: string): boolean {
    return (this.removals.get(fingerprint)?.turn ?? 0) > this.machine.world!.turn;
  }

  isBeingBarred(fingerprint: string): boolean {
    return this.removals.get(fingerprint)?.barred ?? false;
  }

  /** C8. A player who is `barred` cannot return for a while, and their browser's other tabs go with them. */
  remove(fingerprint: string, reason: LeaveReason, barred = false, farewell = FAREWELLS[reason]): void {
    const { machine } = this;
    if (fingerprint === machine.fingerprint) {
      machine.close(
        new LockstrideError("kicked", farewell?.reason ?? "You were removed from the match.").with(farewell?.detail),
      );
      return;
    }
    const seat = machine.world!.roster.heldBy(fingerprint);
    const member = this.members.get(fingerprint);
    const isHeard = member && seat && this.attendance.silenceOf(seat, machine.now()) === undefined;
    if (member && farewell && (isHeard || !seat)) this.dismiss(member, farewell);
    else if (member) this.detach(member);
    // One that was only silent may be playing on in another timeline, and is still to be asked.
    if (!farewell || isHeard) this.introductions.forget(fingerprint);
    this.pace?.discount(fingerprint);
    this.audience.remove(fingerprint, reason);
    if (!(seat || barred) || this.isBeingRemoved(fingerprint)) return;
    if (seat && reason === "left" && this.gathering.keeps(seat)) {
      this.gathering.noteLeaving(seat);
      return;
    }
    this.removals.set(fingerprint, { turn: machine.world!.turn + 1, barred });
    if (barred) this.order(barCommand(fingerprint, seat, member));
    if (seat) {
      this.order({ kind: "remove", seat: seat.seat, reason });
      this.chat.notify(reason, seat.name, seat.seat);
      machine.record?.({ kind: "left", ...member?.visitor, ...visitorOf(seat), seat: seat.seat, reason });
    }
    for (const tab of barred ? [...this.members.values()] : []) {
      if (tab.visitor.otherKeys?.includes(fingerprint)) this.remove(tab.fingerprint, reason, false, farewell);
    }
  }

  /** `member` is absent for the master's own player. */
  private serve(member: Member | undefined, request: Request): RuleId | undefined {
    if (member) member.busyAt = this.machine.now();
    if (request.kind === "chat") return this.chat.pass(member, request);
    if (request.kind === "console") return member && this.chat.answer(member, request);
    const voter = member ? member.seat : this.machine.seat;
    if (request.kind === "voteSkip") return this.votes.skip(voter, request.label);
    if (request.kind === "waitLonger") return this.attendance.waitLonger(voter, request.player);
    return this.votes.kick(voter, request.player, this.machine.now());
  }

  beginEpoch(number: number, links = [...this.members.values()].map(({ link }) => link)): void {
    const { machine } = this;
    machine.epoch = machine.promised = { number, master: machine.fingerprint, seat: machine.seat?.seat };
    for (const link of links) machine.send(link, { kind: "announce", epoch: machine.epoch });
    machine.events.changed();
  }
}
