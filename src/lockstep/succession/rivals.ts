import { hostOf, subscriberOf } from "../../base/address.ts";
import { MAX_SUSPENDED_SEATS, MAX_SUSPENSIONS, type Suspension } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import type { Master } from "../master/master.ts";
import { SILENCE_MS } from "../role.ts";
import type { Answer } from "./peers.ts";
import { branchedAtMs, compareTimelines } from "./timelines.ts";

/** A thawed master seals again after this long without a clear answer. */
const DOUBT_TIMEOUT_MS = 2000;
/** A new master's followers need this long to arrive and be counted. */
const SETTLING_MS = 1000;
/** A rival must stay ahead for this long, so that two masters do not both yield to counts in flux. */
const CONFIRM_MS = 300;
/** Longer between two that both took over, so that they do not add up against a master whom they are about to hear. */
const CONFIRM_BETWEEN_SUCCESSORS_MS = 2500;
const MOST_SEATS_ASKED = 64;

/**
 * A player-master's look-out for another timeline. It asks the seats that it has lost whom they follow, and yields to
 * a rival that more of them vouch for. A rival's word about its followers only says whom to ask.
 */
export class Rivals {
  suspensions: Suspension[] = [];
  private doubtingSince: number | undefined;
  private behindSince: number | undefined;
  private readonly startedAt: number;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {
    this.startedAt = machine.now();
  }

  /** While true, the master must not seal: the others may have gone on without it. */
  get isInDoubt(): boolean {
    return this.doubtingSince !== undefined;
  }

  thawed(frozenMs: number): void {
    if (this.machine.charter!.dedicated || this.machine.world!.roster.humans.length < 2) return;
    if (frozenMs >= SILENCE_MS) this.noteSuspension(this.machine.now() - frozenMs);
    this.doubtingSince = this.machine.now();
    this.machine.peers.forgetAnswers();
  }

  /** Returns the rival to yield to, if there is one. */
  review(now: number): Answer | undefined {
    const { machine } = this;
    if (machine.charter!.dedicated) return undefined;
    const answers = machine.peers.answers(now);
    machine.peers.ask(this.whomToAsk(answers), now);
    this.settleDoubt(answers, now);

    const winners = answers.filter((answer) => this.isBeatenBy(answer, answers, now));
    const elder = winners.find((winner) => !this.isFellowSuccessor(winner));
    const winner = elder ?? winners[0];
    this.behindSince = winner && (this.behindSince ?? now);
    const confirmMs = elder ? CONFIRM_MS : CONFIRM_BETWEEN_SUCCESSORS_MS;
    const isConfirmed = now - (this.behindSince ?? now) >= confirmMs && now - this.startedAt >= SETTLING_MS;
    return isConfirmed ? winner : undefined;
  }

  /** Match time alone would not do, since it stands still while a strict match waits for a seat that is long gone. */
  private noteSuspension(since: number): void {
    const members = [...this.master.members.values()].filter(({ link }) => since - link.lastHeardAt < SILENCE_MS);
    const seats = members.flatMap(({ seat }) => seat?.seat ?? []).slice(0, MAX_SUSPENDED_SEATS);
    const atMs = Math.round(this.machine.world!.elapsedMs);
    if (seats.length > 0) this.suspensions = [...this.suspensions, { atMs, seats }].slice(-MAX_SUSPENSIONS);
  }

  private isFellowSuccessor({ stance }: Answer): boolean {
    const { takeovers } = this.machine;
    return Number.isFinite(branchedAtMs(takeovers, stance.takeovers) + branchedAtMs(stance.takeovers, takeovers));
  }

  private whomToAsk(answers: readonly Answer[]): Set<string> {
    const { machine, master } = this;
    const wanted = new Set<string>();
    for (const { link, stance } of answers) {
      if (stance.role === "following" && stance.epoch.master !== machine.fingerprint) {
        machine.peers.hint(stance.epoch.master, stance.masterAddress, link);
        wanted.add(stance.epoch.master);
      }
      if (stance.role !== "master") continue;
      wanted.add(link.fingerprint);
      for (const { fingerprint, address } of stance.followers) {
        machine.peers.hint(fingerprint, address, link);
        wanted.add(fingerprint);
      }
    }
    let asked = 0;
    for (const { fingerprint, seat } of machine.directory.contacts.values()) {
      const isLost = this.isInDoubt || !master.members.has(fingerprint);
      if (seat !== undefined && isLost && asked++ <= MOST_SEATS_ASKED) wanted.add(fingerprint);
    }
    return wanted;
  }

  private settleDoubt(answers: readonly Answer[], now: number): void {
    if (this.doubtingSince === undefined) return;
    const { fingerprint, world } = this.machine;
    const seats = answers.filter((answer) => world!.roster.heldBy(answer.fingerprint));
    const isRivalNamed = seats.some(({ stance }) => stance.epoch.master !== fingerprint && stance.role !== "lost");
    const isMajority = 2 * (seats.length + 1) > Math.min(world!.roster.humans.length, MOST_SEATS_ASKED);
    const isOver = now - this.doubtingSince >= DOUBT_TIMEOUT_MS && this.behindSince === undefined;
    if (isOver || (isMajority && !isRivalNamed)) this.doubtingSince = undefined;
  }

  /** More seats connected now, one for each address; then the timeline with the better claim; then the lower seat. */
  private isBeatenBy(rival: Answer, answers: readonly Answer[], now: number): boolean {
    const { directory, epoch, takeovers, world } = this.machine;
    const claim = rival.stance.epoch;
    if (rival.stance.role !== "master" || claim.master !== rival.fingerprint) return false;
    const vouchers = answers.filter(({ stance }) => {
      return stance.epoch.master === rival.fingerprint && (stance.role === "following" || stance.role === "master");
    });
    // A seat that timed out may play on elsewhere. One that left or was kicked is forgotten, and has no more say.
    const known = vouchers.filter(({ fingerprint }) => {
      const seat = world!.roster.of(fingerprint);
      return seat && (seat.held || directory.contacts.has(fingerprint));
    });
    if (known.length === 0) return false;

    // Keys cost nothing, so seats that joined the other timeline alone count once for each further address.
    const listed = new Set([rival.fingerprint, ...rival.stance.followers.map(({ fingerprint }) => fingerprint)]);
    const addressesOf = (some: Answer[]) => new Set(some.map(({ link }) => subscriberOf(hostOf(link.address))));
    const theirs =
      directory.countVoters(known.map(({ fingerprint }) => fingerprint)) +
      addressesOf(vouchers.filter((it) => listed.has(it.fingerprint) || known.includes(it))).size -
      addressesOf(known).size;

    const gone = new Set(vouchers.map(({ fingerprint }) => fingerprint));
    const staying = [...this.master.members.values()].filter((member) => {
      return member.seat && !gone.has(member.fingerprint) && now - member.link.lastHeardAt < SILENCE_MS;
    });
    const ours = directory.countVoters([this.machine, ...staying].map(({ fingerprint }) => fingerprint));

    const order =
      theirs - ours ||
      compareTimelines(rival.stance, { takeovers, suspensions: this.suspensions }) ||
      (epoch.seat ?? 0) - (claim.seat ?? 0);
    return order > 0 || (order === 0 && rival.fingerprint < this.machine.fingerprint);
  }
}
