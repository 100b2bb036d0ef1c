import { hostOf } from "../../base/address.ts";
import type { Link } from "../../link/link.ts";
import type { Message, Vitals } from "../../wire/messages.ts";
import type { Identity } from "../session/identity.ts";
import { identityOf, type Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import { CommandQueue } from "./command-queue.ts";
import { otherKeysOf } from "./identification.ts";
import { TurnFeed } from "./turn-feed.ts";

/**
 * From hello to play, in order. A peer that resumes by turns starts at "catching-up".
 * "told" has been told to expect a snapshot, and "queued" has said that it is ready for one. "fetching" is
 * for those that lack content. "differing" is a newcomer whose first ticks came out wrong, and who gets no further.
 */
export type Stage = "told" | "queued" | "fetching" | "downloading" | "catching-up" | "differing" | "seating" | "active";

export type Member = Readonly<MemberState>;

/** What the master knows of one attached peer. It lasts as long as the link. Others see it as a `Member`. */
export class MemberState {
  readonly fingerprint: string;
  readonly feed: TurnFeed;
  /** What it goes by while it has no seat. A guest's is settled once it is admitted. */
  name: string;
  stage: Stage = "told";
  stageSince = 0;
  /** When it came, or last ceased to be active. */
  inactiveSince: number;
  /** Exists from "seating" on. */
  queue: CommandQueue | undefined;
  /** The last turn that it reported having run. */
  ranTurn = -1;
  /** Its checksums of earlier turns may be from before a repair. */
  trustedFromTurn = 0;
  progress: number | undefined;
  vitals: Vitals = { delayMs: 0, bufferMs: 0, simulationTenthsMs: 0 };
  /** When its player last gave a command or said something. */
  busyAt: number;
  /** It has been active on this link before. */
  hasArrived = false;
  private readonly seatNumbers = new Set<number>();
  private contestedAt: number | undefined;

  constructor(
    private readonly deps: Needs<"clock" | "settings" | "timeline">,
    readonly link: Link,
    readonly hello: Message<"hello">,
    private readonly admittedAs: Identity,
    readonly profile: Record<string, unknown>,
  ) {
    this.fingerprint = link.fingerprint;
    this.name = admittedAs.verified ? admittedAs.name : "";
    this.busyAt = this.inactiveSince = deps.clock.now();
    this.feed = new TurnFeed(link, deps.timeline.log);
  }

  /** Its seat may have been renamed since it was admitted. */
  get identity(): Identity {
    const seat = this.hasArrived ? this.seat : undefined;
    const identity = { ...this.admittedAs, ...(seat && identityOf(seat)), address: hostOf(this.link.address) };
    return { ...identity, otherKeys: otherKeysOf(this.deps, identity, this.hello) };
  }

  get isSpectator(): boolean {
    return this.hello.spectate;
  }

  /** Whether other members could open a link to it, as they must if it is to lead. */
  get isReachable(): boolean {
    return this.hello.port > 0 || this.hello.signalled;
  }

  get seat(): Seat | undefined {
    return this.isSpectator ? undefined : this.deps.timeline.session.roster.heldBy(this.fingerprint);
  }

  get hasWorld(): boolean {
    return this.stage === "catching-up" || this.stage === "seating" || this.isCompared;
  }

  /** Whether its checksums are compared with the master's. */
  get isCompared(): boolean {
    return this.stage === "active" || this.stage === "differing";
  }

  /** Loading a save can renumber a seat while its packets are on their way, so its former numbers count too. */
  maySpeakFor(seat: number): boolean {
    const own = this.isSpectator ? undefined : this.deps.timeline.session.roster.of(this.fingerprint);
    if (own) this.seatNumbers.add(own.seat);
    return this.seatNumbers.has(seat);
  }

  /**
   * Another process returns with the same identity. It may be the newer one, back from another timeline, so this one
   * keeps its place only by being heard again. Until then the other is left to dial again.
   */
  defendsPlace(): boolean {
    this.contestedAt ??= this.deps.clock.now();
    return this.link.lastHeardAt > this.contestedAt + this.link.rttMs;
  }

  enter(stage: Stage): void {
    this.stageSince = this.deps.clock.now();
    if (this.stage === "active") this.inactiveSince = this.stageSince;
    this.stage = stage;
  }

  awaitSnapshot(): void {
    this.enter("told");
    this.feed.stop();
    this.queue = undefined;
    this.progress = 0;
    this.ranTurn = -1;
    this.trustedFromTurn = this.deps.timeline.session.turn;
  }

  /** 0 says that it is ready for a snapshot, and 100 that it has loaded it. */
  noteProgress(percent: number): void {
    this.progress = percent === 100 ? undefined : percent;
    if (percent === 0 && this.stage === "told") this.enter("queued");
    if (percent === 100 && this.stage === "downloading") this.enter("catching-up");
  }

  noteCaughtUp(turn: number): void {
    this.trustedFromTurn = turn;
    this.progress = undefined;
  }

  takeCommandsFrom(nextSequence: number): void {
    this.queue = new CommandQueue(nextSequence);
  }

  noteRan(turn: number): void {
    this.ranTurn = turn;
  }

  noteBusy(now: number): void {
    this.busyAt = now;
  }

  noteVitals(vitals: Vitals): void {
    this.vitals = vitals;
  }

  noteArrival(): void {
    this.hasArrived = true;
  }

  rename(name: string): void {
    this.name = name;
  }
}
