// How a seeker picks a successor, or becomes it:
//
//   all -> first successors   stance: lost, backs S       nothing is promised yet, so a false alarm costs nothing
//   S   -> its backers        candidacy: a new number     once they are a quorum
//   each -> S                 promise: the turns S lacks  from now on it refuses older epochs
//   S   -> all                announce                    once the promises are a quorum

import { equalBytes } from "@noble/ciphers/utils.js";
import { MalformedError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { type Link, Stream } from "../../link/link.ts";
import { MAX_SNAPSHOT_BYTES } from "../../state/snapshot.ts";
import { MAX_TAKEOVERS, type Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { SILENCE_MS } from "../role.ts";
import { MAX_LOGGED_TURNS } from "../turn-log.ts";
import { Patience } from "./patience.ts";
import type { Answer } from "./peers.ts";
import type { Loss } from "./seeker.ts";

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
export const MOST_SEATS_ASKED = 32;
/** Nobody honest is this many epochs ahead. The bound keeps a liar from using up the numbers. */
export const MAX_EPOCH_LEAD = 1000;

/** What is known of why the master is not heard. `Match` says what each means. */
export type Outage = "host" | "link" | "own" | "unknown";

interface Candidacy {
  readonly message: Message<"candidacy">;
  readonly asked: Set<Link>;
  readonly promises: Set<string>;
}

export class Election {
  /** The machine that this one would have as master. */
  backs: string | undefined;
  private candidacy: Candidacy | undefined;
  private promisedAt = Number.NEGATIVE_INFINITY;
  /** When a long promise, to or from this machine, was last seen on its way. */
  private movedAt = Number.NEGATIVE_INFINITY;
  private promisedOn: Link | undefined;
  private readonly patience = new Patience();
  private confirmAt = Number.NEGATIVE_INFINITY;
  /** When the question was asked to which the coordinator said that the master is gone. */
  private confirmedAt = Number.NEGATIVE_INFINITY;
  /** When the last question was asked that it answered at all. */
  private answeredAt = Number.NEGATIVE_INFINITY;
  private isMasterOnline = false;

  constructor(
    private readonly machine: Machine,
    private readonly loss: Loss,
  ) {}

  /** The seats that a majority is counted among: the silent master's too, but not one that has left. */
  get electorate(): Set<string> {
    const { world, departures, directory, epoch } = this.machine;
    const seats = new Set((world?.roster.humans ?? directory.seated).map(({ fingerprint }) => fingerprint));
    if (this.loss.ended === "left") seats.delete(epoch.master);
    for (const fingerprint of seats) if (departures.has(fingerprint)) seats.delete(fingerprint);
    return seats;
  }

  get fitness(): number {
    const { charter, dialler, epoch, fingerprint, port, seat } = this.machine;
    if (!seat || charter!.dedicated) return 0;
    const isAlone = [...this.electorate].every((other) => other === fingerprint || other === epoch.master);
    if (port === null && !dialler.isSignalled && !isAlone) return 0;
    return this.loss.wasFit && this.machine.newMaster ? 2 : 1;
  }

  /** Negative while the master may still be there. */
  lostForMs(now: number): number {
    return now - this.loss.heardAt - (this.loss.ended ? 0 : SILENCE_MS);
  }

  outage(answers: readonly Answer[], now: number): Outage {
    const { charter, directory, epoch, fingerprint } = this.machine;
    if (this.loss.ended || this.isConfirmed(now)) return "host";
    const peers = answers.filter(({ stance }) => stance.epoch.master === epoch.master);
    if (this.isMasterOnline || peers.some(({ stance }) => stance.role === "following")) return "link";
    const lost = peers.filter(({ stance }) => stance.role === "lost").map((peer) => peer.fingerprint);
    if (directory.countVoters([fingerprint, ...lost]) > 1) return "host";
    const hasAsked = !charter!.dedicated && this.lostForMs(now) >= CONFIRM_EVERY_MS;
    return hasAsked && this.isCutOff(new Set(peers.map((peer) => peer.fingerprint)), now) ? "own" : "unknown";
  }

  /** A promise was given, and its candidate still has time. */
  isUnderWay(now: number): boolean {
    if (this.promisedOn?.isOpen && this.promisedOn.backlog(Stream.transfers) > 0) this.movedAt = now;
    return this.idleMs(now) < CANDIDACY_TIMEOUT_MS + 2 * this.loss.roundTripMs;
  }

  promiseArriving(link: Link): void {
    if (this.candidacy?.asked.has(link)) this.movedAt = this.machine.now();
  }

  review(answers: readonly Answer[], now: number): void {
    if (this.lostForMs(now) < 0 || this.machine.charter!.dedicated) return;
    if (now >= this.confirmAt) this.askCoordinator(now);
    const { electorate } = this;
    const seats = answers.filter(({ fingerprint, link }) => {
      return electorate.has(fingerprint) && this.machine.directory.identify(link);
    });
    const lost = seats.filter(({ stance }) => stance.role === "lost");
    const isMajorityHere = 2 * (lost.length + 1) > Math.min(electorate.size, MOST_SEATS_ASKED);
    this.patience.note(isMajorityHere ? this.backs : undefined, now - this.movedAt < CANDIDACY_TIMEOUT_MS, now);
    if (this.patience.isSpent(this.backs)) this.promisedAt = Number.NEGATIVE_INFINITY;
    if (!this.isUnderWay(now)) {
      this.candidacy = undefined;
      this.backs = this.favourite(seats, now);
      if (this.backs === this.machine.fingerprint) this.stand(seats, now);
    }
    if (this.candidacy) this.campaign(this.candidacy, seats, now);
  }

  consider(link: Link, { number, turn, history }: Message<"candidacy">): RuleId | undefined {
    const { machine } = this;
    const now = machine.now();
    const seat = machine.directory.identify(link)?.seat;
    const { promised } = machine;
    const isNewer = number > promised.number && number <= promised.number + MAX_EPOCH_LEAD;
    const isRepeat = number === promised.number && link.fingerprint === promised.master;
    if (this.backs !== link.fingerprint || this.lostForMs(now) < 0 || !(isNewer || isRepeat)) return "M8";

    machine.promised = { number, master: link.fingerprint, seat };
    this.promisedAt = now;
    this.promisedOn = link;
    this.candidacy = undefined;
    const { log } = machine.runner;
    const turns = machine.world && log.historyAt(turn) === history ? log.slice(turn, turn + MAX_LOGGED_TURNS) : [];
    machine.send(link, { kind: "promise", number, after: turn, turns }, Stream.transfers);
    return undefined;
  }

  collect(link: Link, { number, after, turns }: Message<"promise">): RuleId | undefined {
    const { machine, candidacy } = this;
    if (!candidacy?.asked.has(link) || number !== candidacy.message.number) return undefined;
    if (after !== candidacy.message.turn || turns.length > MAX_LOGGED_TURNS) return "P1";
    const { log } = machine.runner;
    const known = log.slice(after);
    try {
      for (const turn of turns.slice(known.length)) machine.codec.checkTurn(turn);
    } catch (error) {
      if (error instanceof MalformedError) return "P1";
      throw error;
    }
    // Supporters who last followed different masters may go on differently from here. The first to answer wins.
    const isSameTimeline = known.every((turn, index) => equalBytes(turn, turns[index] ?? turn));
    if (isSameTimeline) for (const turn of turns.slice(known.length)) log.append(turn);
    candidacy.promises.add(link.fingerprint);
    machine.review();
    return undefined;
  }

  takeOver(): void {
    const { machine, loss } = this;
    // The election goes on, and comes back here unless a fitter seat wins it.
    if (!machine.newMaster) return;
    while (machine.runner.backlog > 0 && !machine.isClosed) machine.runner.runNext();
    if (machine.isClosed || !machine.seat) return;
    const isOwnPromise = machine.promised.master === machine.fingerprint && this.candidacy !== undefined;
    const number = machine.promised.number + (isOwnPromise ? 0 : 1);
    const hasMajority = this.isMajority(this.candidacy?.promises ?? new Set());
    const removal = loss.ended === "left" ? "left" : loss.votesOut && !hasMajority ? "voted out" : undefined;
    const predecessor = { fingerprint: machine.epoch.master, heardAt: loss.heardAt, removal } as const;
    // A majority shows as well as the coordinator does that it was the master who was cut off.
    const isConfirmed = !loss.ended && (hasMajority || this.isConfirmed(machine.now()));
    const takeover = { atMs: Math.round(machine.world!.elapsedMs), seat: machine.seat.seat, isConfirmed };
    machine.takeovers = [...machine.takeovers, takeover].slice(-MAX_TAKEOVERS);
    machine.assume(machine.newMaster(number, loss.ended === "stepped down" ? undefined : predecessor));
  }

  /** The fittest seat that has lost the master too; among equals the one with the newest epoch, then the lowest. */
  private favourite(seats: readonly Answer[], now: number): string | undefined {
    const { machine, loss } = this;
    const { departures, directory, epoch, fingerprint } = machine;
    const rivals = seats
      .filter(({ stance }) => stance.role === "lost")
      .map(({ fingerprint, stance }) => ({ fingerprint, fitness: stance.fitness, epoch: stance.epoch.number }));
    const seatOf = (of: string) => machine.world?.roster.of(of)?.seat ?? directory.contacts.get(of)?.seat ?? 0;
    const able = [...rivals, { fingerprint, fitness: this.fitness, epoch: epoch.number }].filter(
      (it) => it.fitness > 0,
    );
    const best = this.patience
      .among(able)
      .sort((a, b) => b.fitness - a.fitness || b.epoch - a.epoch || seatOf(a.fingerprint) - seatOf(b.fingerprint))[0];
    if (!best) return undefined;

    // A named heir takes over by itself, and the others are given time to answer.
    const isHeirComing = loss.heir !== undefined && !departures.has(loss.heir);
    const patienceMs = LOWER_SEAT_PATIENCE_MS + loss.roundTripMs + (isHeirComing ? CANDIDACY_TIMEOUT_MS : 0);
    const heard = new Set([fingerprint, epoch.master, ...rivals.map((rival) => rival.fingerprint)]);
    const isBetterOneUnheard = directory.seated.some((contact) => {
      const isUnheard = !heard.has(contact.fingerprint) && !departures.has(contact.fingerprint);
      return contact.eligible && isUnheard && contact.seat! < seatOf(best.fingerprint);
    });
    const shouldWait = isBetterOneUnheard || isHeirComing || best.fitness < 2;
    return shouldWait && this.lostForMs(now) < patienceMs ? undefined : best.fingerprint;
  }

  private stand(seats: readonly Answer[], now: number): void {
    const { machine } = this;
    const backers = seats.filter(({ stance }) => stance.backs === machine.fingerprint);
    if (!this.isQuorum(new Set(backers.map(({ fingerprint }) => fingerprint)), seats, now)) return;
    const own = machine.promised.number;
    // A backer that claims more would lead to a number that the others refuse.
    const promises = backers.map(({ stance }) => stance.promised).filter((it) => it <= own + MAX_EPOCH_LEAD / 2);
    const number = 1 + Math.max(own, ...promises);
    const { log } = machine.runner;
    machine.promised = { number, master: machine.fingerprint, seat: machine.seat!.seat };
    this.promisedAt = now;
    this.candidacy = {
      message: { kind: "candidacy", number, turn: log.last, history: log.historyAt(log.last)! },
      asked: new Set(),
      promises: new Set(),
    };
  }

  private campaign({ message, asked, promises }: Candidacy, seats: readonly Answer[], now: number): void {
    const { machine } = this;
    for (const { link, stance } of seats) {
      if (stance.backs !== machine.fingerprint || asked.has(link)) continue;
      asked.add(link);
      link.setReceiveLimit(Stream.transfers, MAX_SNAPSHOT_BYTES);
      machine.send(link, message);
    }
    if (!this.isQuorum(promises, seats, now)) return;
    const mayStillPromise = seats.some(({ fingerprint }) => !promises.has(fingerprint));
    if (!mayStillPromise || this.idleMs(now) >= LATE_PROMISE_MS + this.loss.roundTripMs) this.takeOver();
  }

  /** Whether this machine and these others may go on without the master. */
  private isQuorum(others: ReadonlySet<string>, seats: readonly Answer[], now: number): boolean {
    if (this.isMajority(others)) return true;
    if (this.isCutOff(others, now)) return false;
    if (2 * (others.size + 1) > this.electorate.size) return true;
    if (seats.some(({ stance }) => stance.role !== "lost")) return false;
    // Seats without a standby link need a handshake before they can be heard, and their vote counts too.
    const hasHeardAll = seats.length + 2 >= this.electorate.size || this.lostForMs(now) >= CANDIDACY_TIMEOUT_MS;
    if (now - this.loss.heardAt >= this.machine.charter!.seatHoldMs + (this.loss.extraMs ?? 0)) return hasHeardAll;
    const allVote = seats.every(({ fingerprint, stance }) => stance.votesOutMaster && others.has(fingerprint));
    return hasHeardAll && (this.isConfirmed(now) || (allVote && this.loss.votesOut === true));
  }

  /** Of the seats, and of the addresses too: several seats behind one router lose the master together. */
  private isMajority(others: ReadonlySet<string>): boolean {
    const { directory, fingerprint } = this.machine;
    const { electorate } = this;
    const side = [fingerprint, ...others];
    return 2 * side.length > electorate.size && 2 * directory.countVoters(side) > directory.countVoters(electorate);
  }

  private isConfirmed(now: number): boolean {
    return now - this.confirmedAt < CONFIRMATION_LIFE_MS;
  }

  /** Whoever hears neither another address nor the coordinator has most likely lost their own connection. */
  private isCutOff(others: ReadonlySet<string>, now: number): boolean {
    const { dialler, directory, fingerprint } = this.machine;
    const isAlone = directory.countVoters([fingerprint, ...others]) === 1;
    return isAlone && dialler.isSignalled && now - this.answeredAt >= CONFIRMATION_LIFE_MS;
  }

  private askCoordinator(now: number): void {
    const { dialler, epoch } = this.machine;
    this.confirmAt = Number.POSITIVE_INFINITY;
    void dialler.checkMaster?.(epoch.master).then((verdict) => {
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
