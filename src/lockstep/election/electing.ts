import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import {
  NOT_FROM_THE_MASTER,
  NOT_THE_SENDERS_SEAT,
  UNEXPECTED_MESSAGE,
  UNFOUNDED_CLAIM_TO_LEAD,
} from "../../base/violations.ts";
import type { Link } from "../../link/link.ts";
import type { Contact, MatchConfig, Message } from "../../wire/messages.ts";
import type { Packet } from "../../wire/packets.ts";
import type { Needs } from "../shared/context.ts";
import { canDial } from "../shared/directory.ts";
import { SILENCE_MS } from "../shared/liveness.ts";
import { type Answer, MOST_SEATS_ASKED, STANDBY_COUNT } from "../shared/peer-links.ts";
import type { Loss, Outage, Reaction, Request, Role, RoleStatus, Transition } from "../shared/role.ts";
import { extensionOf, isHoldStopped, MAX_HOLD_MS } from "../shared/seat-hold.ts";
import { Election, type ElectionDeps } from "./election.ts";
import { LostMaster } from "./lost-master.ts";

/** One more seat is asked each time this passes. */
const WIDEN_EVERY_MS = 300;
/** After this long, a master that only a minority follows is better than none. */
const TRUST_MINORITY_AFTER_MS = 5000;
/** Time for another peer to take over once the hold has run out. */
const GRACE_MS = 10_000;
/** A peer that never got into the match has no seat to wait for. */
const JOINER_PATIENCE_MS = 10_000;
const RUN_SLICE_MS = 10;

/** How long a peer that is in the match looks for a master. */
function patienceMsOf({ seatHoldMs }: MatchConfig): number {
  return Math.max(seatHoldMs, SILENCE_MS) + GRACE_MS;
}

type Deps = ElectionDeps & Needs<"clock" | "events" | "membership" | "peers" | "presence">;

/** The role between two masters: asks around until the old one answers, a new one is found, or this peer is it. */
export class Electing implements Role {
  readonly kind = "electing";
  readonly condition = "reconnecting";
  outage: Outage = "unknown";
  private readonly lost: LostMaster;
  private readonly election: Election;
  private shown = "";
  private mayBeWaitedFor = false;
  private isStopped = false;

  constructor(
    private readonly deps: Deps,
    loss: Loss,
  ) {
    this.lost = new LostMaster(loss);
    this.election = new Election(deps, this.lost);
  }

  status(): RoleStatus {
    const { fitness, backs } = this.election;
    const { votesOut = false, extraMs } = this.lost.loss;
    const role = this.lost.forMs(this.deps.clock.now()) >= 0 ? "lost" : "doubting";
    return { role, fitness, backs, votesOutMaster: votesOut, extraMs };
  }

  owns(): boolean {
    return false;
  }

  start(now: number): Transition | undefined {
    const { ended, successor } = this.lost.loss;
    const isNamed = ended && successor === this.deps.self.fingerprint && this.deps.timeline;
    return isNamed ? this.election.takeOver(now) : this.review(now);
  }

  resumed(suspendedMs: number): void {
    this.lost.update({ heardAt: this.lost.loss.heardAt + suspendedMs });
  }

  review(now: number): Transition | undefined {
    const { election } = this;
    const { directory, peers, settings, timeline } = this.deps;
    if (election.hasWon) return election.takeOver(now);
    this.runBacklog(now);
    if (timeline) directory.learnSeats(timeline.session.roster);
    const answers = peers.answers(now);
    const master = election.isUnderWay(now) ? this.promisedMaster(answers) : this.believableMaster(answers, now);
    if (master) return this.follow(master.link);
    this.waitWithOthers(answers, now);
    this.outage = election.outage(answers, now);
    const takeover = election.review(answers, now);
    if (takeover) return takeover;
    peers.ask(this.whomToAsk(answers, now), settings.config, () => this.status(), now);
    this.showSilence(answers, now);
    // The last turns may hold the end of the game.
    const cause = timeline?.isIdle === false ? undefined : this.reasonToGiveUp(now);
    return cause && { to: "closed", cause };
  }

  packet(_link: Link, packet: Packet): RuleId {
    return packet.kind === "turns" ? NOT_FROM_THE_MASTER : NOT_THE_SENDERS_SEAT;
  }

  message(link: Link, message: Message): Reaction {
    const now = this.deps.clock.now();
    if (message.kind === "candidacy") return this.election.consider(link, message, now);
    if (message.kind === "promise") {
      const outcome = this.election.collect(link, message);
      return outcome === "counted" ? this.review(now) : outcome;
    }
    if (message.kind !== "announce") return UNEXPECTED_MESSAGE;
    // Any other announcement has to be borne out by the seats, which the next review asks.
    const isBelieved = [this.deps.epochs.promised.master, this.lost.loss.successor].includes(link.fingerprint);
    return isBelieved && message.epoch.master === link.fingerprint ? this.follow(link) : UNFOUNDED_CLAIM_TO_LEAD;
  }

  progress(link: Link): void {
    this.election.promiseArriving(link, this.deps.clock.now());
  }

  request(request: Request): boolean {
    const { deps, lost } = this;
    if (!("player" in request) || request.player !== deps.epochs.current.master) return false;
    if (request.kind === "voteKick") lost.update({ votesOut: true });
    else lost.update({ extraMs: (lost.loss.extraMs ?? 0) + extensionOf(this.holdMs(deps.clock.now())) });
    return true;
  }

  stop(): void {
    this.isStopped = true;
  }

  /** The turns that came before the master went, for a slice of time. */
  private runBacklog(startedAt: number): void {
    const { clock, timeline } = this.deps;
    if (this.isStopped || !timeline?.hasNext || timeline.isReplicaBehind) return;
    timeline.runNext();
    if (!timeline.hasNext) timeline.afterRun(this.deps.reviewSoon);
    else clock.defer(() => clock.now() - startedAt <= RUN_SLICE_MS && this.runBacklog(startedAt));
  }

  private follow(link: Link): Transition {
    return { to: "follower", link, fallback: { to: "electing", settings: this.deps.settings, loss: this.lost.loss } };
  }

  private promisedMaster(answers: readonly Answer[]): Answer | undefined {
    const { master } = this.deps.epochs.promised;
    return answers.find(({ fingerprint, status }) => fingerprint === master && status.role === "master");
  }

  /** One that this peer knows to lead, or that enough seats follow. */
  private believableMaster(answers: readonly Answer[], now: number): Answer | undefined {
    const { current: epoch, promised } = this.deps.epochs;
    const masters = answers.filter(({ fingerprint, status }) => {
      return status.role === "master" && status.epoch.master === fingerprint;
    });
    const named = [this.lost.loss.successor, promised.master, epoch.master];
    const known = masters.find(({ fingerprint }) => named.includes(fingerprint));
    if (known) return known;

    const { electorate } = this.election;
    const isPatienceOver = this.deps.peers.hearsMastersOnly || this.lost.forMs(now) >= TRUST_MINORITY_AFTER_MS;
    const lastResorts = this.lastResorts(now);
    const vouchers = answers.filter(({ fingerprint, status }) => {
      return (
        (electorate.has(fingerprint) || lastResorts.has(fingerprint)) &&
        (status.role === "following" || status.role === "master")
      );
    });
    const support = ({ fingerprint }: Answer) => vouchers.filter((it) => it.status.epoch.master === fingerprint).length;
    const best = masters.sort((a, b) => support(b) - support(a))[0];
    if (!best || support(best) === 0) return undefined;
    // A seat that has lost its master could have promised itself to this one, so it counts towards the majority.
    const ownVote = Number(electorate.has(this.deps.self.fingerprint) && this.lost.forMs(now) >= 0);
    return isPatienceOver || 2 * (support(best) + ownVote) > electorate.size ? best : undefined;
  }

  /**
   * The seats that timed out here may be the only ones left, playing on in another timeline. A peer that cannot go
   * on by itself also turns to those who had no seat yet when it last heard.
   */
  private lastResorts(now: number): Set<string> {
    const { directory, timeline } = this.deps;
    if (this.lost.forMs(now) < TRUST_MINORITY_AFTER_MS) return new Set();
    const contacts = timeline?.ownSeat ? directory.seated : [...directory.contacts.values()];
    return new Set(contacts.map(({ fingerprint }) => fingerprint));
  }

  private whomToAsk(answers: readonly Answer[], now: number): Set<string> {
    const { election } = this;
    const { loss } = this.lost;
    const { directory, peers, settings } = this.deps;
    const { current: epoch, promised } = this.deps.epochs;
    const wanted = new Set([promised.master, epoch.master, loss.successor ?? epoch.master]);
    if (loss.ended === "left") wanted.delete(epoch.master);
    if (settings.config.dedicated) return wanted;

    const seated = directory.seated.filter(({ fingerprint }) => fingerprint !== epoch.master);
    seated.sort((a, b) => Number(b.eligible) - Number(a.eligible));
    const widened = STANDBY_COUNT + Math.floor(Math.max(0, this.lost.forMs(now)) / WIDEN_EVERY_MS);
    const count = election.backs === this.deps.self.fingerprint ? seated.length : Math.min(widened, MOST_SEATS_ASKED);
    for (const { fingerprint } of seated.slice(0, count)) wanted.add(fingerprint);
    for (const fingerprint of this.lastResorts(now)) if (wanted.size < MOST_SEATS_ASKED) wanted.add(fingerprint);
    for (const { link, status } of answers) {
      if (status.role !== "following") continue;
      peers.hint(status.epoch.master, status.masterAddress, link);
      wanted.add(status.epoch.master);
    }
    if (election.backs) wanted.add(election.backs);
    return wanted;
  }

  private get isHoldStopped(): boolean {
    const { timeline } = this.deps;
    return timeline !== undefined && isHoldStopped(timeline.session);
  }

  /** What is left of the lost master's hold. */
  private holdMs(now: number): number {
    const { heardAt, extraMs = 0 } = this.lost.loss;
    const silentMs = this.isHoldStopped ? SILENCE_MS : now - heardAt;
    return Math.max(0, Math.round(this.deps.settings.config.seatHoldMs + extraMs - silentMs));
  }

  private waitWithOthers(answers: readonly Answer[], now: number): void {
    const { epochs, timeline } = this.deps;
    for (const { fingerprint, status } of answers) {
      if (!status.extraMs || status.epoch.master !== epochs.current.master) continue;
      if (!timeline?.session.roster.heldBy(fingerprint)) continue;
      const { heardAt, extraMs = 0 } = this.lost.loss;
      const mostMs = Math.round(now - heardAt) + MAX_HOLD_MS;
      this.lost.update({ extraMs: Math.max(extraMs, Math.min(status.extraMs, mostMs)) });
    }
  }

  /** Nobody else is left to say that the master is silent, and who has voted to drop it. */
  private showSilence(answers: readonly Answer[], now: number): void {
    const { epochs, events, presence, self, timeline } = this.deps;
    const { loss } = this.lost;
    const { seat } = epochs.current;
    if (seat === undefined || this.lost.forMs(now) < 0) return;
    const voters = answers.filter(({ status }) => status.votesOutMaster).map(({ fingerprint }) => fingerprint);
    if (loss.votesOut) voters.push(self.fingerprint);
    const votes = voters.flatMap((voter) => timeline?.session.roster.heldBy(voter)?.seat ?? []).sort((a, b) => a - b);
    const summary = `[${votes}] ${loss.extraMs}`;
    if (this.shown === summary) return;
    this.shown = summary;
    const hold = { leftMs: this.holdMs(now), isStopped: this.isHoldStopped };
    presence.update({ ...presence.of(seat, now), silentMs: Math.round(now - loss.heardAt), hold, votes }, now);
    events.changed();
  }

  /** A master names its successor among the seats that it has a link to. One that is away, or on its way back, may do. */
  private couldAnyoneLead(): boolean {
    const { departures, directory, epochs, self } = this.deps;
    const isAble = ({ fingerprint, address, signalled }: Contact): boolean =>
      ![self.fingerprint, epochs.current.master].includes(fingerprint) &&
      !departures.has(fingerprint) &&
      (signalled || canDial(address));
    return this.election.fitness > 0 || directory.seated.some(isAble);
  }

  private reasonToGiveUp(now: number): LockstrideError | undefined {
    const { departures, membership } = this.deps;
    const { config } = this.deps.settings;
    const { loss } = this.lost;
    const hasSuccessor = loss.successor !== undefined && !departures.has(loss.successor);
    if (loss.ended === "left" && !hasSuccessor && !this.couldAnyoneLead()) {
      if (this.deps.timeline?.session.hasEnded) return new LockstrideError("closed", "The match is over.");
      const cause = config.dedicated ? "The server has shut down." : "The host left, and nobody could take over.";
      return new LockstrideError("closed", cause).with({ case: config.dedicated ? "server-stopped" : "host-left" });
    }
    // The others may be waiting for this peer, in a pause or by choice, and it would not have heard.
    this.mayBeWaitedFor ||= membership.joined !== undefined && this.outage === "own";
    const extraMs = (loss.extraMs ?? 0) + (this.mayBeWaitedFor ? MAX_HOLD_MS : 0);
    const patienceMs = membership.joined ? patienceMsOf(config) + extraMs : JOINER_PATIENCE_MS;
    if (now - loss.heardAt < patienceMs) return undefined;
    return new LockstrideError(
      "unreachable",
      `The host has not answered for ${Math.round(patienceMs / 1000)} s. Check your connection, then join again.`,
    ).with({ case: "connection-lost" });
  }
}
