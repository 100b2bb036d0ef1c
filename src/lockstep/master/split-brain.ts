import { hostOf, subscriberOf } from "../../base/address.ts";
import { MAX_SUSPENDED_SEATS, MAX_SUSPENSIONS, type Suspension } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { dialAddress } from "../shared/directory.ts";
import { SILENCE_MS } from "../shared/liveness.ts";
import type { Answer } from "../shared/peer-links.ts";
import type { RoleStatus } from "../shared/role.ts";
import { branchedAtMs } from "../shared/takeovers.ts";
import { compareTimelines } from "./compare-timelines.ts";
import type { Members } from "./members.ts";

/** A master that was suspended seals again after this long without a clear answer. */
const DOUBT_TIMEOUT_MS = 2000;
/** A new master's followers need this long to arrive and be counted. */
const SETTLING_MS = 1000;
/** A rival must stay ahead for this long, so that two masters do not both yield to counts in flux. */
const CONFIRM_MS = 300;
/** Longer between two that both took over, so that they do not add up against a master whom they are about to hear. */
const CONFIRM_BETWEEN_SUCCESSORS_MS = 2500;
const MOST_SEATS_ASKED = 64;
const MOST_FOLLOWERS_NAMED = 64;

interface Deps extends Needs<"clock" | "directory" | "epochs" | "peers" | "self" | "settings" | "timeline"> {
  readonly members: Members;
}

/**
 * A player-master's watch for another timeline. It asks the seats that it has lost whom they follow, and yields to
 * a rival that more of them vouch for. A rival's word about its followers only says whom to ask.
 */
export class SplitBrainDetector {
  private suspensions: Suspension[] = [];
  private doubtingSince: number | undefined;
  private behindSince: number | undefined;
  private readonly startedAt: number;

  constructor(private readonly deps: Deps) {
    this.startedAt = deps.clock.now();
  }

  /** While true, the master must not seal: the others may have gone on without it. */
  get isInDoubt(): boolean {
    return this.doubtingSince !== undefined;
  }

  /** What the master tells the peers that ask. */
  status(): RoleStatus {
    const { epochs, members, settings } = this.deps;
    const followers = (settings.config.dedicated ? [] : members.all)
      .filter(({ seat }) => seat)
      .slice(0, MOST_FOLLOWERS_NAMED)
      .map(({ fingerprint, link, hello }) => ({ fingerprint, address: dialAddress(link, hello.port) }));
    return { role: "master", followers, takeovers: epochs.takeovers, suspensions: this.suspensions };
  }

  resumed(suspendedMs: number): void {
    if (this.deps.settings.config.dedicated || this.deps.timeline.session.roster.humans.length < 2) return;
    if (suspendedMs >= SILENCE_MS) this.noteSuspension(this.deps.clock.now() - suspendedMs);
    this.doubtingSince = this.deps.clock.now();
    this.deps.peers.forgetAnswers();
  }

  /** Returns the rival to yield to, if there is one. */
  review(now: number): Answer | undefined {
    const { peers, settings } = this.deps;
    if (settings.config.dedicated) return undefined;
    const answers = peers.answers(now);
    peers.ask(this.whomToAsk(answers), settings.config, () => this.status(), now);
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
    const members = this.deps.members.all.filter(({ link }) => since - link.lastHeardAt < SILENCE_MS);
    const seats = members.flatMap(({ seat }) => seat?.seat ?? []).slice(0, MAX_SUSPENDED_SEATS);
    const atMs = Math.round(this.deps.timeline.session.elapsedMs);
    if (seats.length > 0) this.suspensions = [...this.suspensions, { atMs, seats }].slice(-MAX_SUSPENSIONS);
  }

  private isFellowSuccessor({ status }: Answer): boolean {
    const { takeovers } = this.deps.epochs;
    return Number.isFinite(branchedAtMs(takeovers, status.takeovers) + branchedAtMs(status.takeovers, takeovers));
  }

  private whomToAsk(answers: readonly Answer[]): Set<string> {
    const wanted = new Set<string>();
    for (const { link, status } of answers) {
      if (status.role === "following" && status.epoch.master !== this.deps.self.fingerprint) {
        this.deps.peers.hint(status.epoch.master, status.masterAddress, link);
        wanted.add(status.epoch.master);
      }
      if (status.role !== "master") continue;
      wanted.add(link.fingerprint);
      for (const { fingerprint, address } of status.followers) {
        this.deps.peers.hint(fingerprint, address, link);
        wanted.add(fingerprint);
      }
    }
    let asked = 0;
    for (const { fingerprint, seat } of this.deps.directory.contacts.values()) {
      const isLost = this.isInDoubt || !this.deps.members.get(fingerprint);
      if (seat !== undefined && isLost && asked++ <= MOST_SEATS_ASKED) wanted.add(fingerprint);
    }
    return wanted;
  }

  private settleDoubt(answers: readonly Answer[], now: number): void {
    if (this.doubtingSince === undefined) return;
    const { fingerprint } = this.deps.self;
    const { roster } = this.deps.timeline.session;
    const seats = answers.filter((answer) => roster.heldBy(answer.fingerprint));
    const isRivalNamed = seats.some(({ status }) => status.epoch.master !== fingerprint && status.role !== "lost");
    const isMajority = 2 * (seats.length + 1) > Math.min(roster.humans.length, MOST_SEATS_ASKED);
    const isOver = now - this.doubtingSince >= DOUBT_TIMEOUT_MS && this.behindSince === undefined;
    if (isOver || (isMajority && !isRivalNamed)) this.doubtingSince = undefined;
  }

  /** More seats connected now, one for each address; then the timeline with the better claim; then the lower seat. */
  private isBeatenBy(rival: Answer, answers: readonly Answer[], now: number): boolean {
    const { directory, self, timeline } = this.deps;
    const { current: epoch, takeovers } = this.deps.epochs;
    const { roster } = timeline.session;
    const claim = rival.status.epoch;
    if (rival.status.role !== "master" || claim.master !== rival.fingerprint) return false;
    const vouchers = answers.filter(({ status }) => {
      return status.epoch.master === rival.fingerprint && (status.role === "following" || status.role === "master");
    });
    // A seat that timed out may play on elsewhere. One that left or was kicked is forgotten, and has no more say.
    const known = vouchers.filter(({ fingerprint }) => {
      const seat = roster.of(fingerprint);
      return seat && (seat.held || directory.contacts.has(fingerprint));
    });
    if (known.length === 0) return false;

    // Keys cost nothing, so seats that joined the other timeline alone count once for each further address.
    const listed = new Set([rival.fingerprint, ...rival.status.followers.map(({ fingerprint }) => fingerprint)]);
    const addressesOf = (some: Answer[]) => new Set(some.map(({ link }) => subscriberOf(hostOf(link.address))));
    const theirs =
      directory.countVoters(known.map(({ fingerprint }) => fingerprint)) +
      addressesOf(vouchers.filter((it) => listed.has(it.fingerprint) || known.includes(it))).size -
      addressesOf(known).size;

    const gone = new Set(vouchers.map(({ fingerprint }) => fingerprint));
    const staying = this.deps.members.all.filter((member) => {
      return member.seat && !gone.has(member.fingerprint) && now - member.link.lastHeardAt < SILENCE_MS;
    });
    const ours = directory.countVoters([self, ...staying].map(({ fingerprint }) => fingerprint));

    const order =
      theirs - ours ||
      compareTimelines(rival.status, { takeovers, suspensions: this.suspensions }) ||
      (epoch.seat ?? 0) - (claim.seat ?? 0);
    return order > 0 || (order === 0 && rival.fingerprint < this.deps.self.fingerprint);
  }
}
