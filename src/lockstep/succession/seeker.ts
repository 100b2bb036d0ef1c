import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import type { Link } from "../../link/link.ts";
import type { Charter, Contact, Message } from "../../wire/messages.ts";
import type { Packet } from "../../wire/packets.ts";
import { Follower } from "../follower/follower.ts";
import { extensionOf, isHoldStopped, MAX_HOLD_MS } from "../hold.ts";
import type { Machine } from "../machine.ts";
import { type Request, type Role, SILENCE_MS, type Stance } from "../role.ts";
import { canDial } from "./directory.ts";
import { Election, MOST_SEATS_ASKED, type Outage } from "./election.ts";
import { type Answer, STANDBY_COUNT } from "./peers.ts";

/** One more seat is asked each time this passes. */
const WIDEN_EVERY_MS = 300;
/** After this long, a master that only a minority follows is better than none. */
const TRUST_MINORITY_AFTER_MS = 5000;
/** Time for another machine to take over once the hold has run out. */
const GRACE_MS = 10_000;
/** A machine that never got into the match has no seat to wait for. */
const JOINER_PATIENCE_MS = 10_000;
const RUN_SLICE_MS = 10;

/** How long a machine that is in the match looks for a master. */
export function patienceMsOf({ seatHoldMs }: Charter): number {
  return Math.max(seatHoldMs, SILENCE_MS) + GRACE_MS;
}

/** How a master was lost. It lasts until a master has welcomed this machine. */
export interface Loss {
  heardAt: number;
  readonly roundTripMs: number;
  /** Whether this machine was caught up and in sync. */
  readonly wasFit: boolean;
  /** The master said goodbye, or stepped down. */
  readonly ended?: "left" | "stepped down";
  /** Whom it named to follow. */
  readonly heir?: string;
  votesOut?: boolean;
  /** How much longer than the hold the players chose to wait for it. */
  extraMs?: number;
}

/** The role between two masters: asks around until the old one answers, a new one is found, or this machine is it. */
export class Seeker implements Role {
  readonly condition = "reconnecting";
  outage: Outage = "unknown";
  private readonly election: Election;
  private shown = "";
  private mayBeWaitedFor = false;

  constructor(
    private readonly machine: Machine,
    private readonly loss: Loss,
  ) {
    this.election = new Election(machine, loss);
  }

  stance(): Pick<Stance, "role"> & Partial<Stance> {
    const { election, loss } = this;
    const role = election.lostForMs(this.machine.now()) >= 0 ? "lost" : "doubting";
    return {
      role,
      fitness: election.fitness,
      backs: election.backs,
      votesOutMaster: loss.votesOut ?? false,
      extraMs: loss.extraMs,
    };
  }

  owns(): boolean {
    return false;
  }

  start(): void {
    const { machine, loss } = this;
    if (loss.ended && loss.heir === machine.fingerprint && machine.world) this.election.takeOver();
    else this.review(machine.now());
  }

  thawed(frozenMs: number): void {
    this.loss.heardAt += frozenMs;
  }

  review(now: number): void {
    const { machine, election } = this;
    while (machine.role === this && !machine.isClosed && machine.runner.backlog > 0) {
      machine.runner.runNext();
      if (machine.now() - now > RUN_SLICE_MS) break;
    }
    if (machine.role !== this || machine.isClosed) return;

    if (machine.world) machine.directory.learnSeats(machine.world.roster);
    const answers = machine.peers.answers(now);
    const master = election.isUnderWay(now) ? this.promisedMaster(answers) : this.believableMaster(answers, now);
    if (master) {
      this.follow(master.link);
      return;
    }
    this.waitWithOthers(answers, now);
    this.outage = election.outage(answers, now);
    election.review(answers, now);
    if (machine.role !== this) return;
    machine.peers.ask(this.whomToAsk(answers, now), now);
    this.showSilence(answers, now);
    const cause = this.reasonToGiveUp(now);
    if (cause) machine.close(cause);
  }

  packet(_link: Link, packet: Packet): RuleId {
    return packet.kind === "turns" ? "P7" : "P3";
  }

  message(link: Link, message: Message): RuleId | undefined {
    if (message.kind === "candidacy") return this.election.consider(link, message);
    if (message.kind === "promise") return this.election.collect(link, message);
    if (message.kind !== "announce") return "M2";
    // Any other announcement has to be borne out by the seats, which the next review asks.
    const { fingerprint } = link;
    const isBelieved = fingerprint === this.machine.promised.master || fingerprint === this.loss.heir;
    if (!isBelieved || message.epoch.master !== fingerprint) return "M8";
    this.follow(link);
    return undefined;
  }

  progress(link: Link): void {
    this.election.promiseArriving(link);
  }

  request(request: Request): boolean {
    const { machine, loss } = this;
    if (!("player" in request) || request.player !== machine.epoch.master) return false;
    if (request.kind === "voteKick") loss.votesOut = true;
    else loss.extraMs = (loss.extraMs ?? 0) + extensionOf(this.holdMs(machine.now()));
    return true;
  }

  stop(): void {}

  private follow(link: Link): void {
    this.machine.assume(new Follower(this.machine, link, this.loss));
  }

  private promisedMaster(answers: readonly Answer[]): Answer | undefined {
    const { master } = this.machine.promised;
    return answers.find(({ fingerprint, stance }) => fingerprint === master && stance.role === "master");
  }

  /** M8. */
  private believableMaster(answers: readonly Answer[], now: number): Answer | undefined {
    const { epoch, promised } = this.machine;
    const masters = answers.filter(({ fingerprint, stance }) => {
      return stance.role === "master" && stance.epoch.master === fingerprint;
    });
    const named = [this.loss.heir, promised.master, epoch.master];
    const known = masters.find(({ fingerprint }) => named.includes(fingerprint));
    if (known) return known;

    const { electorate } = this.election;
    const isPatienceOver =
      this.machine.peers.hearsMastersOnly || this.election.lostForMs(now) >= TRUST_MINORITY_AFTER_MS;
    const lastResorts = this.lastResorts(now);
    const vouchers = answers.filter(({ fingerprint, stance }) => {
      return (
        (electorate.has(fingerprint) || lastResorts.has(fingerprint)) &&
        (stance.role === "following" || stance.role === "master")
      );
    });
    const support = ({ fingerprint }: Answer) => vouchers.filter((it) => it.stance.epoch.master === fingerprint).length;
    const best = masters.sort((a, b) => support(b) - support(a))[0];
    if (!best || support(best) === 0) return undefined;
    // A seat that has lost its master could have promised itself to this one, so it counts towards the majority.
    const ownVote = Number(electorate.has(this.machine.fingerprint) && this.election.lostForMs(now) >= 0);
    return isPatienceOver || 2 * (support(best) + ownVote) > electorate.size ? best : undefined;
  }

  /**
   * The seats that timed out here may be the only ones left, playing on in another timeline. A machine that cannot go
   * on by itself also turns to those who had no seat yet when it last heard.
   */
  private lastResorts(now: number): Set<string> {
    const { directory, seat } = this.machine;
    if (this.election.lostForMs(now) < TRUST_MINORITY_AFTER_MS) return new Set();
    const contacts = seat ? directory.seated : [...directory.contacts.values()];
    return new Set(contacts.map(({ fingerprint }) => fingerprint));
  }

  private whomToAsk(answers: readonly Answer[], now: number): Set<string> {
    const { machine, loss, election } = this;
    const { directory, epoch, promised } = machine;
    const wanted = new Set([promised.master, epoch.master, loss.heir ?? epoch.master]);
    if (loss.ended === "left") wanted.delete(epoch.master);
    if (machine.charter!.dedicated) return wanted;

    const seated = directory.seated.filter(({ fingerprint }) => fingerprint !== epoch.master);
    seated.sort((a, b) => Number(b.eligible) - Number(a.eligible));
    const widened = STANDBY_COUNT + Math.floor(Math.max(0, election.lostForMs(now)) / WIDEN_EVERY_MS);
    const count = election.backs === machine.fingerprint ? seated.length : Math.min(widened, MOST_SEATS_ASKED);
    for (const { fingerprint } of seated.slice(0, count)) wanted.add(fingerprint);
    for (const fingerprint of this.lastResorts(now)) if (wanted.size < MOST_SEATS_ASKED) wanted.add(fingerprint);
    for (const { link, stance } of answers) {
      if (stance.role !== "following") continue;
      machine.peers.hint(stance.epoch.master, stance.masterAddress, link);
      wanted.add(stance.epoch.master);
    }
    if (election.backs) wanted.add(election.backs);
    return wanted;
  }

  /** What is left of the lost master's hold. */
  private holdMs(now: number): number {
    const { charter, world } = this.machine;
    const silentMs = world && isHoldStopped(world) ? SILENCE_MS : now - this.loss.heardAt;
    return Math.max(0, Math.round(charter!.seatHoldMs + (this.loss.extraMs ?? 0) - silentMs));
  }

  private waitWithOthers(answers: readonly Answer[], now: number): void {
    const { machine, loss } = this;
    for (const { fingerprint, stance } of answers) {
      if (!stance.extraMs || stance.epoch.master !== machine.epoch.master) continue;
      if (!machine.world?.roster.heldBy(fingerprint)) continue;
      const mostMs = Math.round(now - loss.heardAt) + MAX_HOLD_MS;
      loss.extraMs = Math.max(loss.extraMs ?? 0, Math.min(stance.extraMs, mostMs));
    }
  }

  /** Nobody else is left to say that the master is silent, and who has voted to drop it. */
  private showSilence(answers: readonly Answer[], now: number): void {
    const { machine, loss } = this;
    const { seat } = machine.epoch;
    if (seat === undefined || this.election.lostForMs(now) < 0) return;
    const voters = answers.filter(({ stance }) => stance.votesOutMaster).map(({ fingerprint }) => fingerprint);
    if (loss.votesOut) voters.push(machine.fingerprint);
    const votes = voters.flatMap((voter) => machine.world?.roster.heldBy(voter)?.seat ?? []).sort((a, b) => a - b);
    const summary = `[${votes}] ${loss.extraMs}`;
    if (this.shown === summary) return;
    this.shown = summary;
    const hold = { leftMs: this.holdMs(now), isStopped: machine.world !== undefined && isHoldStopped(machine.world) };
    machine.presence.update(
      { ...machine.presence.of(seat, now), silentMs: Math.round(now - loss.heardAt), hold, votes },
      now,
    );
    machine.events.changed();
  }

  /** A master names its heir among the seats that it has a link to. One that is away, or on its way back, may do. */
  private couldAnyoneLead(): boolean {
    const { departures, directory, epoch, fingerprint: own } = this.machine;
    const isAble = ({ fingerprint, address, signalled }: Contact) =>
      ![own, epoch.master].includes(fingerprint) && !departures.has(fingerprint) && (signalled || canDial(address));
    return this.election.fitness > 0 || directory.seated.some(isAble);
  }

  private reasonToGiveUp(now: number): LockstrideError | undefined {
    const { machine, loss } = this;
    const charter = machine.charter!;
    const hasHeir = loss.heir !== undefined && !machine.departures.has(loss.heir);
    if (loss.ended === "left" && !hasHeir && !this.couldAnyoneLead()) {
      const cause = charter.dedicated ? "The server has shut down." : "The host left, and nobody could take over.";
      return new LockstrideError("closed", cause).with({ case: charter.dedicated ? "server-stopped" : "host-left" });
    }
    // The others may be waiting for this machine, in a pause or by choice, and it would not have heard.
    this.mayBeWaitedFor ||= machine.hasJoined && this.outage === "own";
    const extraMs = (loss.extraMs ?? 0) + (this.mayBeWaitedFor ? MAX_HOLD_MS : 0);
    const patienceMs = machine.hasJoined ? patienceMsOf(charter) + extraMs : JOINER_PATIENCE_MS;
    if (now - loss.heardAt < patienceMs) return undefined;
    return new LockstrideError(
      "unreachable",
      `The host has not answered for ${Math.round(patienceMs / 1000)} s. Check your connection, then join again.`,
    ).with({ case: "connection-lost" });
  }
}
