import { bytesToHex } from "@noble/hashes/utils.js";
import { LockstrideError } from "../../base/errors.ts";
import type { Machine } from "../machine.ts";
import type { Master } from "../master/master.ts";
import type { Member } from "../master/member.ts";
import type { World } from "../world/world.ts";
import { seatsOf, type Verdict, type Witnessed } from "./verdict.ts";

/** A machine that needs this many repairs in this time is not going to stay in sync. */
const MOST_REPAIRS = 3;
const REPAIR_MEMORY_MS = 60_000;
/** Time for the report to reach a machine that is about to be dropped. */
const REPORT_GRACE_MS = 1000;

const TOO_MANY_REPAIRS =
  "This machine fell out of sync three times in a minute and was dropped. The desync report names the fields that differ.";

const OTHER_RULES =
  "This machine's game comes out differently from the host's, although it has the same version. Use the same build; " +
  "if it is the same, its rules are not deterministic: run `lockstride check`.";

/** What the master does about a verdict: repair, halt, part ways, or drop a machine that cannot be kept in sync. */
export class Remedies {
  private repairs: { fingerprint: string; at: number }[] = [];
  private haltTurn = -1;
  /** When each machine that cannot be kept in sync is to go. That is after its report, so at first never. */
  private readonly hopeless = new Map<string, number>();
  /** Why those among them that are newcomers go. */
  private readonly otherRules = new Map<string, string>();

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  get isHaltPending(): boolean {
    return this.haltTurn > this.machine.world!.turn;
  }

  /** Whether the machines in the wrong are repaired without asking. One without a vote never halts the match. */
  mayRepair({ sides, undecided }: Verdict): boolean {
    const wrongSeats = sides.slice(1).flatMap((side) => side.filter(({ voter }) => voter !== undefined));
    if (wrongSeats.length === 0) return true;
    if (this.machine.charter!.onDesync === "ask") return false;
    return !undecided || !wrongSeats.some(({ fingerprint }) => this.isLastChance(fingerprint));
  }

  /** `isChosen` when the master's player asked for it: that ends the halt, and counts against nobody. */
  repair({ sides }: Verdict, isChosen: boolean): void {
    if (isChosen) this.repairs = [];
    for (const { fingerprint } of sides.slice(1).flat()) {
      const member = this.master.members.get(fingerprint);
      const hasOtherRules = member && !isChosen && !this.master.probation.allowsRepair(member);
      if (hasOtherRules) this.otherRules.set(fingerprint, OTHER_RULES);
      if (hasOtherRules || (!isChosen && !this.countRepair(fingerprint))) {
        this.hopeless.set(fingerprint, Number.POSITIVE_INFINITY);
      } else if (member) this.master.reception.resync(member);
    }
    if (isChosen) this.playOn();
  }

  /** For a member that is wrong with no other side to show for it. */
  repairMember(member: Member): void {
    const hasOtherRules = !this.master.probation.allowsRepair(member);
    if (hasOtherRules) this.otherRules.set(member.fingerprint, OTHER_RULES);
    if (!hasOtherRules && this.countRepair(member.fingerprint)) this.master.reception.resync(member);
    else this.drop(member.fingerprint);
  }

  repairMaster(world: World): void {
    const { machine, master } = this;
    const { runner } = machine;
    master.uploads.discardSnapshot();
    runner.isQuiet = true;
    runner.install(world, runner.log);
    while (runner.backlog > 0 && !machine.isClosed) runner.runNext();
    runner.isQuiet = false;
    // They were compared with a state that was wrong.
    for (const member of master.members.values()) if (member.stage === "differing") master.reception.resync(member);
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
    if (this.machine.world!.controls.halted || this.isHaltPending) return;
    this.haltTurn = this.machine.world!.turn + 1;
    this.master.order({ kind: "halt" });
  }

  playOn(): void {
    this.master.order({ kind: "playOn" });
  }

  /** M6. The master's side keeps this match, and each other side gets one of its own. */
  part({ sides }: Verdict): void {
    const { fingerprint: own } = this.machine;
    for (const side of sides) if (!side.some(({ fingerprint }) => fingerprint === own)) this.sendAway(side);
    this.playOn();
  }

  private sendAway(side: readonly Witnessed[]): void {
    const { machine, master } = this;
    const seats = seatsOf(side);
    const members = side.flatMap(({ fingerprint }) => master.members.get(fingerprint) ?? []);
    const leader = members
      .filter(({ seat, isReachable }) => seat && !machine.charter!.dedicated && (isReachable || seats.length === 1))
      .sort((a, b) => a.seat!.seat - b.seat!.seat)[0];
    const matchId = bytesToHex(machine.platform.randomBytes(16));
    const reason = "This machine was out of sync, and the host chose to play on without it. Join again to get back in.";
    for (const member of members) {
      if (seats.length === 0) {
        master.reception.resync(member);
        continue;
      }
      if (leader) machine.send(member.link, { kind: "part", matchId, leader: leader.fingerprint, seats });
      else master.dismiss(member, { code: "out-of-sync", reason });
      master.remove(member.fingerprint, "left");
    }
  }

  private drop(fingerprint: string): void {
    const { machine, master } = this;
    if (fingerprint === machine.fingerprint) {
      machine.close(new LockstrideError("out-of-sync", TOO_MANY_REPAIRS));
      return;
    }
    const member = master.members.get(fingerprint);
    const reason = this.otherRules.get(fingerprint);
    this.otherRules.delete(fingerprint);
    if (member)
      master.dismiss(member, { code: reason ? "incompatible" : "out-of-sync", reason: reason ?? TOO_MANY_REPAIRS });
    master.remove(fingerprint, "kicked");
  }

  /** False if this repair would be one too many. */
  private countRepair(fingerprint: string): boolean {
    if (this.isLastChance(fingerprint)) return false;
    this.repairs.push({ fingerprint, at: this.machine.now() });
    return true;
  }

  private isLastChance(fingerprint: string): boolean {
    const now = this.machine.now();
    this.repairs = this.repairs.filter(({ at }) => now - at < REPAIR_MEMORY_MS);
    return this.repairs.filter((repair) => repair.fingerprint === fingerprint).length >= MOST_REPAIRS - 1;
  }
}
