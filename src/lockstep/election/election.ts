// How a peer without a master picks a successor, or becomes it:
//
//   all -> first successors   status: lost, backs S       nothing is promised yet, so a false timer costs nothing
//   S   -> its backers        candidacy: a new number     once they are a quorum
//   each -> S                 promise: the turns S lacks  from now on it refuses older epochs
//   S   -> all                announce                    once the promises are a quorum

import { equalBytes } from "@noble/ciphers/utils.js";
import type { RuleId } from "../../base/rules.ts";
import { MALFORMED_COMMAND, UNFOUNDED_CLAIM_TO_LEAD } from "../../base/violations.ts";
import { type Link, Stream } from "../../link/link.ts";
import { MAX_SNAPSHOT_BYTES } from "../../state/snapshot.ts";
import type { Message } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { MAX_EPOCH_LEAD } from "../shared/epochs.ts";
import { type Answer, MOST_SEATS_ASKED } from "../shared/peer-links.ts";
import type { Outage, ToMaster } from "../shared/role.ts";
import { send } from "../shared/send.ts";
import type { Timeline } from "../shared/timeline.ts";
import { MAX_LOGGED_TURNS } from "../shared/turn-log.ts";
import { CandidateTimeout } from "./candidate-timeout.ts";
import type { LostMaster } from "./lost-master.ts";

/** How long, beyond a round trip, a lower seat has to show that it is there. */
const LOWER_SEAT_PATIENCE_MS = 350;
/** How long a candidate with a quorum waits for the other promises, each of which may save a rewind. */
const LATE_PROMISE_MS = 300;
const CANDIDACY_TIMEOUT_MS = 1500;
/** A promise can carry a whole game that was being loaded. While one is on its way, this much time is added. */
const LONG_PROMISE_MS = 20_000;
/** How often the coordinator is asked about a silent master, and how long its word counts. */
const CONFIRM_EVERY_MS = 1000;
const CONFIRMATION_LIFE_MS = 4000;

export interface ElectionDeps
  extends Needs<
    | "canLead"
    | "codec"
    | "departures"
    | "dialler"
    | "directory"
    | "epochs"
    | "port"
    | "reviewSoon"
    | "self"
    | "settings"
  > {
  /** A peer that lost its master before it had a world can still back another. */
  readonly timeline: Timeline | undefined;
}

interface Candidacy {
  readonly message: Message<"candidacy">;
  readonly asked: Set<Link>;
  readonly promises: Set<string>;
}

/** One peer's part in choosing a new master. Time is a parameter, and it sends only on the links that it is given. */
export class Election {
  /** The peer that this one would have as master. */
  backs: string | undefined;
  /** It is to lead once its replica has run the turns that it has. */
  hasWon = false;
  private candidacy: Candidacy | undefined;
  private promisedAt = Number.NEGATIVE_INFINITY;
  /** When a long promise, to or from this peer, was last seen on its way. */
  private movedAt = Number.NEGATIVE_INFINITY;
  private promisedOn: Link | undefined;
  private readonly timeout = new CandidateTimeout();
  private confirmAt = Number.NEGATIVE_INFINITY;
  /** When the question was asked to which the coordinator said that the master is gone. */
  private confirmedAt = Number.NEGATIVE_INFINITY;
  /** When the last question was asked that it answered at all. */
  private answeredAt = Number.NEGATIVE_INFINITY;
  private isMasterOnline = false;

  constructor(
    private readonly deps: ElectionDeps,
    private readonly lost: Readonly<LostMaster>,
  ) {}

  /** The seats that a majority is counted among: the silent master's too, but not one that has left. */
  get electorate(): Set<string> {
    const { departures, directory, epochs, timeline } = this.deps;
    const seats = new Set((timeline?.session.roster.humans ?? directory.seated).map(({ fingerprint }) => fingerprint));
    if (this.lost.loss.ended === "left") seats.delete(epochs.current.master);
    for (const fingerprint of seats) if (departures.has(fingerprint)) seats.delete(fingerprint);
    return seats;
  }

  get fitness(): number {
    const { dialler, epochs, self, settings, timeline } = this.deps;
    if (!timeline?.ownSeat || settings.config.dedicated) return 0;
    const isAlone = [...this.electorate].every((other) => [self.fingerprint, epochs.current.master].includes(other));
    if (this.deps.port() === null && !dialler.isSignalled && !isAlone) return 0;
    return this.lost.loss.wasFit && this.deps.canLead() ? 2 : 1;
  }

  outage(answers: readonly Answer[], now: number): Outage {
    const { directory, epochs, self, settings } = this.deps;
    if (this.lost.loss.ended || this.isConfirmed(now)) return "host";
    const peers = answers.filter(({ status }) => status.epoch.master === epochs.current.master);
    if (this.isMasterOnline || peers.some(({ status }) => status.role === "following")) return "link";
    const lost = peers.filter(({ status }) => status.role === "lost").map((peer) => peer.fingerprint);
    if (directory.countVoters([self.fingerprint, ...lost]) > 1) return "host";
    const hasAsked = !settings.config.dedicated && this.lost.forMs(now) >= CONFIRM_EVERY_MS;
    return hasAsked && this.isCutOff(new Set(peers.map((peer) => peer.fingerprint)), now) ? "own" : "unknown";
  }

  /** A promise was given, and its candidate still has time. */
  isUnderWay(now: number): boolean {
    if (this.promisedOn?.isOpen && this.promisedOn.backlog(Stream.transfers) > 0) this.movedAt = now;
    return this.idleMs(now) < CANDIDACY_TIMEOUT_MS + 2 * this.lost.loss.roundTripMs;
  }

  promiseArriving(link: Link, now: number): void {
    if (this.candidacy?.asked.has(link)) this.movedAt = now;
  }

  review(answers: readonly Answer[], now: number): ToMaster | undefined {
    if (this.lost.forMs(now) < 0 || this.deps.settings.config.dedicated) return undefined;
    if (now >= this.confirmAt) this.askCoordinator(now);
    const { electorate } = this;
    const seats = answers.filter(({ fingerprint, link }) => {
      return electorate.has(fingerprint) && this.deps.directory.identify(link);
    });
    const lost = seats.filter(({ status }) => status.role === "lost");
    const isMajorityHere = 2 * (lost.length + 1) > Math.min(electorate.size, MOST_SEATS_ASKED);
    this.timeout.note(isMajorityHere ? this.backs : undefined, now - this.movedAt < CANDIDACY_TIMEOUT_MS, now);
    if (this.timeout.isSpent(this.backs)) this.promisedAt = Number.NEGATIVE_INFINITY;
    if (!this.isUnderWay(now)) {
      this.candidacy = undefined;
      this.backs = this.favourite(seats, now);
      if (this.backs === this.deps.self.fingerprint) this.stand(seats, now);
    }
    return this.candidacy && this.campaign(this.candidacy, seats, now);
  }

  consider(link: Link, { number, turn, history }: Message<"candidacy">, now: number): RuleId | undefined {
    const { directory, epochs, timeline } = this.deps;
    const seat = directory.identify(link)?.seat;
    const { promised } = epochs;
    const isNewer = number > promised.number && number <= promised.number + MAX_EPOCH_LEAD;
    const isRepeat = number === promised.number && link.fingerprint === promised.master;
    const isBacked = this.backs === link.fingerprint && this.lost.forMs(now) >= 0;
    if (!isBacked || !(isNewer || isRepeat)) return UNFOUNDED_CLAIM_TO_LEAD;

    epochs.promise({ number, master: link.fingerprint, seat });
    this.promisedAt = now;
    this.promisedOn = link;
    this.candidacy = undefined;
    const turns = timeline?.log.historyAt(turn) === history ? timeline.log.slice(turn, turn + MAX_LOGGED_TURNS) : [];
    send(link, { kind: "promise", number, after: turn, turns }, Stream.transfers);
    return undefined;
  }

  /** Says "counted" if the promise is one more for this peer's candidacy. */
  collect(link: Link, { number, after, turns }: Message<"promise">): RuleId | "counted" | undefined {
    const { candidacy } = this;
    const { codec, timeline } = this.deps;
    if (!timeline || !candidacy?.asked.has(link) || number !== candidacy.message.number) return undefined;
    if (after !== candidacy.message.turn || turns.length > MAX_LOGGED_TURNS) return MALFORMED_COMMAND;
    const known = timeline.log.slice(after);
    const further = turns.slice(known.length);
    if (!further.every((turn) => codec.isTurn(turn))) return MALFORMED_COMMAND;
    // Supporters who last followed different masters may go on differently from here. The first to answer wins.
    const isSameTimeline = known.every((turn, index) => equalBytes(turn, turns[index] ?? turn));
    if (isSameTimeline) for (const turn of further) timeline.append(turn);
    candidacy.promises.add(link.fingerprint);
    return "counted";
  }

  /** Nothing if this peer cannot lead yet. The election then goes on, and comes back here unless a fitter seat wins it. */
  takeOver(now: number): ToMaster | undefined {
    const { epochs, self, settings, timeline } = this.deps;
    const { ended, heardAt, votesOut } = this.lost.loss;
    if (!timeline || !this.deps.canLead()) return undefined;
    this.hasWon = !timeline.isIdle;
    if (this.hasWon) {
      while (timeline.hasNext) timeline.runNext();
      timeline.afterRun(this.deps.reviewSoon);
      return undefined;
    }
    const { ownSeat, session } = timeline;
    if (!ownSeat) return undefined;
    const isOwnPromise = epochs.promised.master === self.fingerprint && this.candidacy !== undefined;
    const epoch = epochs.promised.number + (isOwnPromise ? 0 : 1);
    const hasMajority = this.isMajority(this.candidacy?.promises ?? new Set());
    const removal = ended === "left" ? "left" : votesOut && !hasMajority ? "voted out" : undefined;
    const predecessor = { fingerprint: epochs.current.master, heardAt, removal } as const;
    // A majority shows as well as the coordinator does that it was the master who was cut off.
    const isConfirmed = !ended && (hasMajority || this.isConfirmed(now));
    epochs.noteTakeover({ atMs: Math.round(session.elapsedMs), seat: ownSeat.seat, isConfirmed });
    return { to: "master", settings, timeline, epoch, predecessor: ended === "stepped down" ? undefined : predecessor };
  }

  /** The fittest seat that has lost the master too; among equals the one with the newest epoch, then the lowest. */
  private favourite(seats: readonly Answer[], now: number): string | undefined {
    const { departures, directory, timeline } = this.deps;
    const { fingerprint } = this.deps.self;
    const epoch = this.deps.epochs.current;
    const { loss } = this.lost;
    const rivals = seats
      .filter(({ status }) => status.role === "lost")
      .map(({ fingerprint, status }) => ({ fingerprint, fitness: status.fitness, epoch: status.epoch.number }));
    const seatOf = (of: string) => timeline?.session.roster.of(of)?.seat ?? directory.contacts.get(of)?.seat ?? 0;
    const able = [...rivals, { fingerprint, fitness: this.fitness, epoch: epoch.number }].filter(
      (it) => it.fitness > 0,
    );
    const best = this.timeout
      .among(able)
      .sort((a, b) => b.fitness - a.fitness || b.epoch - a.epoch || seatOf(a.fingerprint) - seatOf(b.fingerprint))[0];
    if (!best) return undefined;

    // A named successor takes over by itself, and the others are given time to answer.
    const isSuccessorComing = loss.successor !== undefined && !departures.has(loss.successor);
    const patienceMs = LOWER_SEAT_PATIENCE_MS + loss.roundTripMs + (isSuccessorComing ? CANDIDACY_TIMEOUT_MS : 0);
    const heard = new Set([fingerprint, epoch.master, ...rivals.map((rival) => rival.fingerprint)]);
    const isBetterOneUnheard = directory.seated.some((contact) => {
      const isUnheard = !heard.has(contact.fingerprint) && !departures.has(contact.fingerprint);
      return contact.eligible && isUnheard && contact.seat! < seatOf(best.fingerprint);
    });
    const shouldWait = isBetterOneUnheard || isSuccessorComing || best.fitness < 2;
    return shouldWait && this.lost.forMs(now) < patienceMs ? undefined : best.fingerprint;
  }

  private stand(seats: readonly Answer[], now: number): void {
    const { epochs, self, timeline } = this.deps;
    if (!timeline) return;
    const backers = seats.filter(({ status }) => status.backs === self.fingerprint);
    if (!this.isQuorum(new Set(backers.map(({ fingerprint }) => fingerprint)), seats, now)) return;
    const own = epochs.promised.number;
    // A backer that claims more would lead to a number that the others refuse.
    const promises = backers.map(({ status }) => status.promised).filter((it) => it <= own + MAX_EPOCH_LEAD / 2);
    const number = 1 + Math.max(own, ...promises);
    const { log } = timeline;
    epochs.promise({ number, master: self.fingerprint, seat: timeline.ownSeat?.seat });
    this.promisedAt = now;
    this.candidacy = {
      message: { kind: "candidacy", number, turn: log.last, history: log.historyAt(log.last)! },
      asked: new Set(),
      promises: new Set(),
    };
  }

  private campaign(
    { message, asked, promises }: Candidacy,
    seats: readonly Answer[],
    now: number,
  ): ToMaster | undefined {
    for (const { link, status } of seats) {
      if (status.backs !== this.deps.self.fingerprint || asked.has(link)) continue;
      asked.add(link);
      link.setReceiveLimit(Stream.transfers, MAX_SNAPSHOT_BYTES);
      send(link, message);
    }
    if (!this.isQuorum(promises, seats, now)) return undefined;
    const mayStillPromise = seats.some(({ fingerprint }) => !promises.has(fingerprint));
    const isOver = !mayStillPromise || this.idleMs(now) >= LATE_PROMISE_MS + this.lost.loss.roundTripMs;
    return isOver ? this.takeOver(now) : undefined;
  }

  /** Whether this peer and these others may go on without the master. */
  private isQuorum(others: ReadonlySet<string>, seats: readonly Answer[], now: number): boolean {
    if (this.isMajority(others)) return true;
    if (this.isCutOff(others, now)) return false;
    if (2 * (others.size + 1) > this.electorate.size) return true;
    if (seats.some(({ status }) => status.role !== "lost")) return false;
    // Seats without a standby link need a handshake before they can be heard, and their vote counts too.
    const hasHeardAll = seats.length + 2 >= this.electorate.size || this.lost.forMs(now) >= CANDIDACY_TIMEOUT_MS;
    const { heardAt, extraMs = 0, votesOut = false } = this.lost.loss;
    if (now - heardAt >= this.deps.settings.config.seatHoldMs + extraMs) return hasHeardAll;
    const allVote = seats.every(({ fingerprint, status }) => status.votesOutMaster && others.has(fingerprint));
    return hasHeardAll && (this.isConfirmed(now) || (allVote && votesOut));
  }

  /** Of the seats, and of the addresses too: several seats behind one router lose the master together. */
  private isMajority(others: ReadonlySet<string>): boolean {
    const { directory, self } = this.deps;
    const { electorate } = this;
    const side = [self.fingerprint, ...others];
    return 2 * side.length > electorate.size && 2 * directory.countVoters(side) > directory.countVoters(electorate);
  }

  private isConfirmed(now: number): boolean {
    return now - this.confirmedAt < CONFIRMATION_LIFE_MS;
  }

  /** Whoever hears neither another address nor the coordinator has most likely lost their own connection. */
  private isCutOff(others: ReadonlySet<string>, now: number): boolean {
    const { dialler, directory, self } = this.deps;
    const isAlone = directory.countVoters([self.fingerprint, ...others]) === 1;
    return isAlone && dialler.isSignalled && now - this.answeredAt >= CONFIRMATION_LIFE_MS;
  }

  private askCoordinator(now: number): void {
    const { dialler, epochs } = this.deps;
    this.confirmAt = Number.POSITIVE_INFINITY;
    void dialler.coordinator?.checkMaster(epochs.current.master).then((verdict) => {
      this.confirmedAt = verdict === "gone" ? now : Number.NEGATIVE_INFINITY;
      this.isMasterOnline = verdict === "answers";
      this.answeredAt = verdict ? now : Number.NEGATIVE_INFINITY;
      this.confirmAt = now + CONFIRM_EVERY_MS;
    });
  }

  private idleMs(now: number): number {
    return now - Math.max(this.promisedAt, Math.min(this.movedAt, this.promisedAt + LONG_PROMISE_MS));
  }
}
