import { hostOf } from "../../base/address.ts";
import type { Link } from "../../link/link.ts";
import type { Message, Vitals } from "../../wire/messages.ts";
import type { Visitor } from "../house/lists.ts";
import type { Machine } from "../machine.ts";
import { type Seat, visitorOf } from "../world/roster.ts";
import type { CommandQueue } from "./command-queue.ts";
import { otherKeysOf } from "./identification.ts";
import { TurnFeed } from "./turn-feed.ts";

/**
 * From hello to play, in order. A machine that resumes by turns starts at "catching-up".
 * "told" has been told to expect a snapshot, and "queued" has said that it is ready for one. "fetching" is
 * for those that lack content. "differing" is a newcomer whose first ticks came out wrong, and who gets no further.
 */
export type Stage = "told" | "queued" | "fetching" | "downloading" | "catching-up" | "differing" | "seating" | "active";

/** What the master knows of one attached machine. It lasts as long as the link. */
export class Member {
  readonly fingerprint: string;
  readonly feed: TurnFeed;
  /** What it goes by while it has no seat. A guest's is for the house to settle. */
  name: string;
  stage: Stage = "told";
  stageSince = 0;
  /** Exists from "seating" on. */
  queue: CommandQueue | undefined;
  /** The last turn that it reported having run. */
  ranTurn = -1;
  /** Its checksums of earlier turns may be from before a repair. */
  trustedFromTurn = 0;
  progress: number | undefined;
  vitals: Vitals = { delayMs: 0, bufferMs: 0, simulationTenthsMs: 0 };
  /** Loading a save can renumber a seat while its packets are on their way. */
  readonly seatNumbers = new Set<number>();
  /** When its player last gave a command or said something. */
  busyAt: number;
  /** It has been active on this link before. */
  hasArrived = false;
  private contestedAt: number | undefined;

  constructor(
    private readonly machine: Machine,
    readonly link: Link,
    readonly hello: Message<"hello">,
    private readonly admittedAs: Visitor,
    readonly profile: Record<string, unknown>,
  ) {
    this.fingerprint = link.fingerprint;
    this.name = admittedAs.verified ? admittedAs.name : "";
    this.busyAt = machine.now();
    this.feed = new TurnFeed(link, machine);
  }

  /** Its seat may have been renamed since it was admitted. */
  get visitor(): Visitor {
    const seat = this.hasArrived ? this.seat : undefined;
    const visitor = { ...this.admittedAs, ...(seat && visitorOf(seat)), address: hostOf(this.link.address) };
    return { ...visitor, otherKeys: otherKeysOf(this.machine, visitor, this.hello) };
  }

  get isSpectator(): boolean {
    return this.hello.spectate;
  }

  /** Whether other members could open a link to it, as they must if it is to lead. */
  get isReachable(): boolean {
    return this.hello.port > 0 || this.hello.signalled;
  }

  get seat(): Seat | undefined {
    return this.isSpectator ? undefined : this.machine.world!.roster.heldBy(this.fingerprint);
  }

  get hasWorld(): boolean {
    return this.stage === "catching-up" || this.stage === "seating" || this.isCompared;
  }

  /** Whether its checksums are compared with the master's. */
  get isCompared(): boolean {
    return this.stage === "active" || this.stage === "differing";
  }

  /**
   * Another process returns with the same identity. It may be the newer one, back from another timeline, so this one
   * keeps its place only by being heard again. Until then the other is left to dial again.
   */
  defendsPlace(): boolean {
    this.contestedAt ??= this.machine.now();
    return this.link.lastHeardAt > this.contestedAt + this.link.rttMs;
  }

  enter(stage: Stage): void {
    this.stage = stage;
    this.stageSince = this.machine.now();
  }
}
