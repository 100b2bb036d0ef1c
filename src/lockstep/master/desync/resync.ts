import { bytesToHex } from "@noble/hashes/utils.js";
import { LockstrideError } from "../../../base/errors.ts";
import type { Needs } from "../../shared/context.ts";
import { send } from "../../shared/send.ts";
import type { Member } from "../member.ts";
import type { Members } from "../members.ts";
import type { Probation } from "../probation.ts";
import type { Removals } from "../removals.ts";
import type { Sequencer } from "../sequencer.ts";
import type { Transfers } from "../transfers.ts";
import { type Ballot, seatsOf, type Verdict } from "./verdict.ts";

/** A peer that needs this many repairs in this time is not going to stay in sync. */
const MOST_REPAIRS = 3;
const REPAIR_MEMORY_MS = 60_000;
/** Time for the report to reach a peer that is about to be dropped. */
const REPORT_GRACE_MS = 1000;

const TOO_MANY_REPAIRS =
  "This machine fell out of sync three times in a minute and was dropped. The desync report names the fields that differ.";

const OTHER_RULES =
  "This machine's game comes out differently from the host's, although it has the same version. Use the same build; " +
  "if it is the same, its rules are not deterministic: run `lockstride check`.";

interface Deps extends Needs<"clock" | "content" | "platform" | "self" | "settings" | "timeline"> {
  readonly members: Members;
  readonly probation: Probation;
  readonly removals: Removals;
  readonly sequencer: Readonly<Sequencer>;
  readonly transfers: Transfers;
}

/** What the master does about a verdict: repair, halt, split the match, or drop a peer that cannot be kept in sync. */
export class Resync {
  private repairs: { fingerprint: string; at: number; member: Member | undefined }[] = [];
  private haltTurn = -1;
  /** When each peer that cannot be kept in sync is to go. That is after its report, so at first never. */
  private readonly hopeless = new Map<string, number>();
  /** Why those among them that are newcomers go. */
  private readonly otherRules = new Map<string, string>();

  constructor(private readonly deps: Deps) {}

  get isHaltPending(): boolean {
    return this.haltTurn > this.deps.timeline.session.turn;
  }

  /** Whether the peers in the wrong are repaired without asking. One without a vote never halts the match. */
  mayRepair({ sides, undecided }: Verdict): boolean {
    const wrongSeats = sides.slice(1).flatMap((side) => side.filter(({ voter }) => voter !== undefined));
    if (wrongSeats.length === 0) return true;
    if (this.deps.settings.config.onDesync === "ask") return false;
    return !undecided || !wrongSeats.some(({ fingerprint }) => this.isLastChance(fingerprint));
  }

  /** `isChosen` when the master's player asked for it: that ends the halt, and counts against nobody. */
  repair({ sides }: Verdict, isChosen: boolean): void {
    if (isChosen) this.repairs = [];
    for (const { fingerprint } of sides.slice(1).flat()) {
      const member = this.deps.members.get(fingerprint);
      if (!isChosen && !this.allowsRepair(fingerprint, member))
        this.hopeless.set(fingerprint, Number.POSITIVE_INFINITY);
      else if (member) this.deps.transfers.resync(member);
    }
    if (isChosen) this.playOn();
  }

  /** For a member that is wrong with no other side to show for it. */
  repairMember(member: Member): void {
    if (this.allowsRepair(member.fingerprint, member)) this.deps.transfers.resync(member);
    else this.drop(member.fingerprint);
  }

  /** Runs the log on from the right side's snapshot. */
  repairMaster(snapshot: Uint8Array): void {
    const { content, members, timeline, transfers } = this.deps;
    transfers.discardSnapshot();
    timeline.install({ snapshot, content: content.packed.files });
    while (timeline.hasNext) timeline.runNext(true);
    // They were compared with a state that was wrong.
    for (const member of members) if (member.stage === "differing") transfers.resync(member);
  }

  isGivenUp(fingerprint: string): boolean {
    return this.hopeless.has(fingerprint);
  }

  /** `path` is the first field that the report found to differ. */
  reportSent(now: number, path?: string): void {
    for (const fingerprint of path ? this.otherRules.keys() : []) {
      this.otherRules.set(fingerprint, `${OTHER_RULES} The first difference is ${path}.`);
    }
    for (const [fingerprint, at] of this.hopeless) this.hopeless.set(fingerprint, Math.min(at, now + REPORT_GRACE_MS));
  }

  review(now: number): void {
    for (const [fingerprint, at] of this.hopeless) {
      if (now < at) continue;
      this.hopeless.delete(fingerprint);
      this.drop(fingerprint);
    }
  }

  halt(): void {
    if (this.deps.timeline.session.controls.halted || this.isHaltPending) return;
    this.haltTurn = this.deps.timeline.session.turn + 1;
    this.deps.sequencer.order({ kind: "halt" });
  }

  playOn(): void {
    this.deps.sequencer.order({ kind: "playOn" });
  }

  /** The master's side keeps this match, and each other side gets one of its own. */
  split({ sides }: Verdict): void {
    const own = this.deps.self.fingerprint;
    for (const side of sides) if (!side.some(({ fingerprint }) => fingerprint === own)) this.sendAway(side);
    this.playOn();
  }

  private sendAway(side: readonly Ballot[]): void {
    const seats = seatsOf(side);
    const members = side.flatMap(({ fingerprint }) => this.deps.members.get(fingerprint) ?? []);
    const leader = members
      .filter(
        ({ seat, isReachable }) => seat && !this.deps.settings.config.dedicated && (isReachable || seats.length === 1),
      )
      .sort((a, b) => a.seat!.seat - b.seat!.seat)[0];
    const matchId = bytesToHex(this.deps.platform.randomBytes(16));
    const reason = "This machine was out of sync, and the host chose to play on without it. Join again to get back in.";
    for (const member of members) {
      if (seats.length === 0) {
        this.deps.transfers.resync(member);
        continue;
      }
      if (leader) send(member.link, { kind: "split", matchId, leader: leader.fingerprint, seats });
      else this.deps.members.dismiss(member, { code: "out-of-sync", reason });
      this.deps.removals.remove(member.fingerprint, "left");
    }
  }

  private drop(fingerprint: string): void {
    if (fingerprint === this.deps.self.fingerprint) throw new LockstrideError("out-of-sync", TOO_MANY_REPAIRS);
    const member = this.deps.members.get(fingerprint);
    const reason = this.otherRules.get(fingerprint);
    this.otherRules.delete(fingerprint);
    if (member)
      this.deps.members.dismiss(member, {
        code: reason ? "incompatible" : "out-of-sync",
        reason: reason ?? TOO_MANY_REPAIRS,
      });
    this.deps.removals.remove(fingerprint, "kicked");
  }

  /** Counts a repair. False if the peer has other rules, or if this one would be too many. */
  private allowsRepair(fingerprint: string, member: Member | undefined): boolean {
    if (member && !this.deps.probation.allowsRepair(member)) {
      this.otherRules.set(fingerprint, OTHER_RULES);
      return false;
    }
    if (this.isLastChance(fingerprint)) return false;
    this.repairs.push({ fingerprint, at: this.deps.clock.now(), member });
    return true;
  }

  private isLastChance(fingerprint: string): boolean {
    const now = this.deps.clock.now();
    this.repairs = this.repairs.filter(({ at }) => now - at < REPAIR_MEMORY_MS);
    const own = this.repairs.filter((repair) => repair.fingerprint === fingerprint);
    // One that an outage prevented counts half. Were it free, cutting the link would be a way around the limit.
    return own.reduce((sum, { member }) => sum + (member?.hasWorld === false ? 0.5 : 1), 0) >= MOST_REPAIRS - 1;
  }
}
