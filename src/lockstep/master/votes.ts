import type { RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { INVALID_VOTE, SKIP_VOTE_WITHOUT_SEAT } from "../../base/violations.ts";
import type { Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import type { Members } from "./members.ts";
import type { Removals } from "./removals.ts";
import type { SeatHolds } from "./seat-holds.ts";

const VOTE_LIFE_MS = 120_000;
/** Past this many open skip votes, a player's oldest lapses. */
const MAX_SKIP_VOTES = 16;

interface Vote {
  readonly castAt: number;
  /** Such a vote only says to stop waiting, and does not count against a player who is back. */
  readonly wasTargetSilent: boolean;
}

interface Deps extends Needs<"events" | "settings" | "timeline"> {
  readonly holds: SeatHolds;
  readonly members: Members;
  readonly removals: Removals;
}

/** Votes to kick and to skip a cut-scene. They go by player, since a load renumbers the seats. */
export class Votes {
  /** By target, then by voter. */
  private readonly kicks = new Map<string, Map<string, Vote>>();
  private readonly skips = new Map<string, Set<string>>();

  constructor(private readonly deps: Deps) {}

  /** The seats of those who have voted. */
  against(target: Seat): number[] {
    const votes = this.kicks.get(playerAt(target));
    return votes
      ? this.deps.timeline.session.roster.humans.filter((it) => votes.has(playerAt(it))).map(({ seat }) => seat)
      : [];
  }

  kick(voter: Seat | undefined, fingerprint: string, now: number): RuleId | undefined {
    const target = this.deps.timeline.session.roster.heldBy(fingerprint);
    if (!voter || !target || target === voter || this.deps.settings.config.house.noVotes) return INVALID_VOTE;
    const wasTargetSilent = this.isSilent(target, now);
    if (!wasTargetSilent && this.isImmune(target)) return INVALID_VOTE;
    const votes = this.kicks.get(playerAt(target)) ?? new Map<string, Vote>();
    const isStronger = votes.get(playerAt(voter))?.wasTargetSilent === false;
    votes.set(playerAt(voter), { castAt: now, wasTargetSilent: wasTargetSilent && !isStronger });
    this.kicks.set(playerAt(target), votes);
    return undefined;
  }

  skip(voter: Seat | undefined, label: string): RuleId | undefined {
    if (!voter) return SKIP_VOTE_WITHOUT_SEAT;
    const labels = this.skips.get(voter.fingerprint) ?? new Set();
    labels.add(cleanText(label));
    if (labels.size > MAX_SKIP_VOTES) labels.delete(labels.values().next().value!);
    this.skips.set(voter.fingerprint, labels);
    return undefined;
  }

  /** A vote can also pass because somebody who had not cast it is gone. */
  review(now: number): void {
    if (this.kicks.size + this.skips.size === 0) return;
    const { roster } = this.deps.timeline.session;
    const connected = roster.humans.filter((seat) => !this.isSilent(seat, now));
    for (const voter of this.skips.keys()) if (!roster.heldBy(voter)) this.skips.delete(voter);
    this.countSkips(connected);
    for (const [target, votes] of this.kicks) {
      for (const [voter, { castAt }] of votes) if (now - castAt > VOTE_LIFE_MS) votes.delete(voter);
      if (votes.size === 0) this.kicks.delete(target);
    }
    for (const target of roster.humans) {
      const votes = this.kicks.get(playerAt(target));
      if (votes) this.countKick(target, votes, connected);
    }
  }

  private countKick(target: Seat, votes: Map<string, Vote>, connected: readonly Seat[]): void {
    const isSilent = !connected.includes(target);
    for (const [voter, { wasTargetSilent }] of votes) {
      if (!isSilent && (wasTargetSilent || this.isImmune(target))) votes.delete(voter);
    }
    // Another connection from the target's address is no veto, and one from a voter's is not waited for.
    const voterOf = ({ fingerprint }: Seat) => this.deps.members.voterOf(fingerprint);
    const present = connected.filter((seat) => seat !== target);
    const apart = present.filter((seat) => voterOf(seat) !== voterOf(target));
    const others = apart.length > 0 || !isSilent ? apart : present;
    const cast = others.filter((seat) => votes.has(playerAt(seat)));
    const countOf = (seats: readonly Seat[]) => new Set(seats.map(voterOf)).size;
    if (cast.length === 0 || countOf(cast) < countOf(others)) return;
    // Pulling the cable must not spare a player the bar that the votes had earned.
    const isBarred = countOf(cast.filter((seat) => !votes.get(playerAt(seat))!.wasTargetSilent)) >= 2;
    if (!isSilent && !isBarred) return;
    this.deps.removals.remove(target.fingerprint, "voted out", isBarred);
    if (isBarred) votes.clear();
  }

  private countSkips(connected: readonly Seat[]): void {
    for (const label of this.skips.get(connected[0]?.fingerprint ?? "") ?? []) {
      if (!connected.every(({ fingerprint }) => this.skips.get(fingerprint)?.has(label))) continue;
      for (const labels of this.skips.values()) labels.delete(label);
      this.deps.members.tell({ kind: "skip", label });
      this.deps.events.heard({ kind: "skip", label });
    }
  }

  private isSilent(seat: Seat, now: number): boolean {
    return this.deps.holds.silenceOf(seat, now) !== undefined;
  }

  /** For as long as the seat is connected. */
  private isImmune(seat: Seat): boolean {
    return seat.admin || seat === this.deps.timeline.ownSeat;
  }
}

/** An account is the same player on any device. */
function playerAt({ account, fingerprint }: Seat): string {
  return account ?? fingerprint;
}
