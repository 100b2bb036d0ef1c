import type { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import {
  HALT_NOT_FROM_THE_MASTER,
  NOT_FROM_THE_MASTER,
  NOT_THE_SENDERS_SEAT,
  UNEXPECTED_MESSAGE,
  UNFOUNDED_CLAIM_TO_LEAD,
} from "../../base/violations.ts";
import { type Link, Stream } from "../../link/link.ts";
import { CROWD, MAX_SEAT } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import type { Packet } from "../../wire/packets.ts";
import type { PeerContext } from "../shared/context.ts";
import type { Reaction, Request, Role, RoleStatus, ToMaster, Transition } from "../shared/role.ts";
import { beginEpoch } from "./epoch.ts";
import type { Member } from "./member.ts";
import { buildParts, type MasterParts } from "./parts.ts";
import { handBack, signOff, stepDown } from "./stepping-down.ts";

/** A review looks at every member, so in a crowd it comes less often. */
const REVIEW_MS_PER_MEMBER = 1;
const MOST_REVIEW_GAP_MS = 500;

/** The role of the peer that seals turns. It hands each input to the part whose job that is; `parts.ts` lists them. */
export class Master implements Role {
  readonly kind = "master";
  readonly isLinked = true;
  readonly parts: MasterParts;
  private reviewedAt = Number.NEGATIVE_INFINITY;

  constructor(
    context: PeerContext,
    private readonly term: ToMaster,
  ) {
    context.commands.reconcile(term);
    this.parts = buildParts(context, term);
  }

  get condition(): Role["condition"] {
    return this.parts.splitBrain.isInDoubt ? "reconnecting" : "settled";
  }

  get nextTurnAt(): number {
    return this.parts.pacing.dueAt(this.parts.timeline.session);
  }

  status(): RoleStatus {
    return this.parts.splitBrain.status();
  }

  owns(link: Link): boolean {
    return this.parts.members.at(link) !== undefined || !!this.parts.door?.holds(link);
  }

  start(): undefined {
    const { parts, term } = this;
    const { chatLog, directory, membership, moderation, peers, timeline, turnLoop } = parts;
    timeline.markOutOfSync(false);
    // It may have heard of a change of content, and not have got the files.
    parts.settings.amend({ contentHash: parts.content.packed.hash });
    peers.forgetAnswers();
    for (const fingerprint of term.splitFrom ?? []) directory.remove(fingerprint);
    directory.learnSeats(timeline.session.roster);
    beginEpoch(
      parts,
      term.epoch,
      peers.links().map((link) => ({ link })),
    );
    this.takeTheLead();
    this.removeThoseLeftBehind();
    moderation.enforceLists();
    chatLog.resend(timeline.session.elapsedMs, true);
    turnLoop.sealSoon();
    timeline.afterRun(() => membership.markJoined(term));
  }

  resumed(suspendedMs: number): void {
    const { holds, pacing, splitBrain } = this.parts;
    for (const part of [holds, pacing, splitBrain]) part.resumed(suspendedMs);
  }

  review(now: number): Transition | undefined {
    const { parts } = this;
    const rival = parts.splitBrain.review(now);
    if (rival) return stepDown(parts, rival.link);
    const gapMs = Math.min(MOST_REVIEW_GAP_MS, parts.members.size * REVIEW_MS_PER_MEMBER);
    if (parts.members.size > CROWD && now - this.reviewedAt < gapMs) return void parts.turnLoop.review(now);
    this.reviewedAt = now;
    for (const part of [
      parts.admission,
      parts.loader,
      parts.removals,
      parts.transfers,
      parts.strictTiming,
      parts.votes,
      parts.moderation,
      parts.hostRights,
      parts.gathering,
      parts.desync,
      parts.silences,
      parts.turnLoop,
      parts.presenceTracker,
      parts.spectators,
      parts.introductions,
    ]) {
      part.review(now);
    }
    return undefined;
  }

  packet(link: Link, packet: Packet): RuleId | undefined {
    const { intake, members } = this.parts;
    const member = members.at(link);
    if (packet.kind === "turns") return NOT_FROM_THE_MASTER;
    if (!member) return packet.kind === "commands" ? NOT_THE_SENDERS_SEAT : UNEXPECTED_MESSAGE;
    if (packet.kind === "commands") return intake.commands(member, packet);
    if (packet.kind === "caughtUp") return intake.caughtUp(member, packet);
    return packet.kind === "handOver" ? UNFOUNDED_CLAIM_TO_LEAD : intake.signOff(member);
  }

  message(link: Link, message: Message): Reaction {
    const { parts } = this;
    const member = parts.members.at(link);
    if (["candidacy", "promise", "announce", "follow"].includes(message.kind)) return UNFOUNDED_CLAIM_TO_LEAD;
    if (parts.door?.holds(link)) return parts.door.receive(link, message);
    if (!member) return message.kind === "hello" ? parts.admission.admit(link, message) : UNEXPECTED_MESSAGE;
    switch (message.kind) {
      case "chat":
      case "voteKick":
      case "voteSkip":
      case "waitLonger":
      case "console":
        member.noteBusy(parts.clock.now());
        return this.serve(member, message);
      case "progress":
        return parts.transfers.noteProgress(member, message.percent);
      case "contentWanted":
        return parts.transfers.content.takeOrder(link, message);
      case "upload":
        return void parts.events.uploaded?.(link, message);
      // It can cross the welcome of one who was admitted over an earlier link.
      case "ticket":
        return undefined;
      case "vitals":
        return void member.noteVitals(message);
      case "stateDigest":
      case "evidence":
        return parts.desync.receive(member, message);
      case "reclaim":
        if (member.fingerprint !== parts.settings.config.host) return UNFOUNDED_CLAIM_TO_LEAD;
        return member.seat && parts.hostRights.mayHandBack() ? handBack(parts, link, member.seat.seat) : undefined;
      case "split":
        return HALT_NOT_FROM_THE_MASTER;
      default:
        return UNEXPECTED_MESSAGE;
    }
  }

  progress(link: Link, stream: Stream): void {
    if (stream === Stream.transfers) this.parts.desync.evidenceMoved(link);
  }

  commandAdded(): void {
    this.parts.turnLoop.takeOwnCommands();
  }

  request(request: Request): boolean {
    const violation = this.serve(undefined, request);
    if (violation) this.parts.countDrop(violation);
    return true;
  }

  signOff(): void {
    signOff(this.parts);
  }

  stop(cause?: LockstrideError): void {
    const { desync, loader, transfers, turnLoop } = this.parts;
    for (const part of [loader, desync, transfers]) part.stop();
    turnLoop.stop(cause?.message);
  }

  /** `member` is absent for the master's own player. */
  private serve(member: Member | undefined, request: Request): RuleId | undefined {
    const { chat, clock, presenceTracker, votes } = this.parts;
    if (request.kind === "chat") return chat.pass(member, request);
    if (request.kind === "console") return member && chat.answer(member, request);
    const voter = chat.seatOf(member);
    if (request.kind === "voteSkip") return votes.skip(voter, request.label);
    if (request.kind === "waitLonger") return presenceTracker.waitLonger(voter, request.player);
    return votes.kick(voter, request.player, clock.now());
  }

  /** The `lead` command marks where timelines part, for the replays of those who ran further. */
  private takeTheLead(): void {
    const { commands, moderation, self, sequencer, settings, timeline } = this.parts;
    const { predecessor } = this.term;
    const seat = timeline.ownSeat;
    if (!seat) return;
    const { fingerprint, incarnation } = self;
    const { lasting, name, profile, verified, admin } = seat;
    const lastSequence = commands.outbox.nextUnsealedSequence - 1;
    sequencer.order({ kind: "seat", fingerprint, lasting, incarnation, lastSequence, name, profile, verified, admin });
    const isHandedOver = predecessor?.removal === "left" && predecessor.fingerprint === settings.config.host;
    if (isHandedOver) moderation.amend({ host: fingerprint });
    // The seat that it names becomes an admin, and no seat has the highest number.
    sequencer.order({ kind: "lead", seat: settings.config.host === fingerprint ? seat.seat : MAX_SEAT });
  }

  private removeThoseLeftBehind(): void {
    const { chat, introductions, removals, self, sequencer, timeline } = this.parts;
    const { predecessor, splitFrom } = this.term;
    if (splitFrom) {
      for (const fingerprint of splitFrom) if (fingerprint !== self.fingerprint) removals.remove(fingerprint, "left");
      sequencer.order({ kind: "playOn" });
    }
    if (!predecessor?.removal) return;
    const { fingerprint, removal } = predecessor;
    // A master that signs off seals its own removal, and is gone before it can tell anyone.
    const gone = removal === "left" && timeline.session.roster.of(fingerprint);
    if (gone && !gone.held) chat.notify("left", gone.name, gone.seat);
    removals.remove(fingerprint, removal);
    if (removal === "left") introductions.forget(fingerprint);
  }
}
