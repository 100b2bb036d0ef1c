import { Alarm } from "../base/alarm.ts";
import { ByteReader } from "../base/bytes.ts";
import { LockstrideError } from "../base/errors.ts";
import type { Platform, RememberedIdentity, Socket } from "../base/platform.ts";
import { noDrops, type RuleId } from "../base/rules.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { Endpoint } from "../link/endpoint.ts";
import { fingerprintOf, type KeyPair } from "../link/keys.ts";
import { type Link, Stream } from "../link/link.ts";
import { type Command, CommandCodec } from "../wire/commands.ts";
import {
  type Charter,
  type Epoch,
  encodeMessage,
  type Message,
  type Spectator,
  type Takeover,
} from "../wire/messages.ts";
import type { Padlock } from "../wire/verification.ts";
import { ChatLog } from "./chat-log.ts";
import type { ContentFetch } from "./content/fetch.ts";
import { type PackedContent, packContent } from "./content/list.ts";
import { Witness } from "./desync/witness.ts";
import { addressDialler, type Dialler } from "./dialler.ts";
import type { MachineEvents } from "./events.ts";
import type { Prover } from "./follower/prover.ts";
import { Lists } from "./house/lists.ts";
import type { HouseRecord, Journal } from "./house/records.ts";
import type { Master, Predecessor } from "./master/master.ts";
import type { Member } from "./master/member.ts";
import { Outbox } from "./outbox.ts";
import { rejectUnsent } from "./own-commands.ts";
import { Presence } from "./presence.ts";
import { Receiver } from "./receiver.ts";
import type { Request, Role } from "./role.ts";
import { Runner } from "./runner.ts";
import { Scenario } from "./scenario.ts";
import { Departures } from "./succession/departures.ts";
import { Directory } from "./succession/directory.ts";
import { Peers } from "./succession/peers.ts";
import type { Seat } from "./world/roster.ts";
import type { World, WorldContext } from "./world/world.ts";

const REVIEW_EVERY_MS = 100;
/** A gap this long in this machine's own work is its own fault, not the others' silence. */
const FROZEN_MS = 1500;
/** Chat lines that can wait for a master, and votes likewise. */
const MAX_WAITING_REQUESTS = 32;
const MAX_MASTERS_ORDERS = 256;

/** Who is at this machine. */
export interface Occupant {
  readonly keys: KeyPair;
  /** The identity outlives the process. */
  readonly lasting: boolean;
  /** The fingerprints of the same browser's other identities. */
  readonly otherKeys: string[];
  readonly remembered: Pick<RememberedIdentity, "visit" | "release"> | undefined;
  readonly name: string;
  readonly profile: Record<string, unknown>;
  /** Ends when an admin hands it a seat. */
  spectate: boolean;
  readonly hasAccount: boolean;
  readonly passwordKey: Uint8Array | undefined;
}

/** One machine of a match: all that lasts while its role changes between master, follower and seeker. */
export class Machine {
  readonly codec: CommandCodec;
  readonly scenario: Scenario;
  readonly endpoint: Endpoint;
  readonly fingerprint: string;
  readonly session: number;
  readonly chat: ChatLog;
  readonly dropped = noDrops();
  readonly outbox = new Outbox();
  /** What its player last did as the master, outside the outbox, with the match time. */
  readonly mastersOrders: { atMs: number; name: string; args: unknown }[] = [];
  readonly presence = new Presence();
  readonly audience = new Map<string, Spectator>();
  readonly directory = new Directory();
  readonly departures = new Departures(this);
  readonly runner = new Runner(this);
  readonly witness = new Witness(this);
  readonly peers = new Peers(this);

  role!: Role;
  dialler: Dialler;
  content: PackedContent = packContent({});
  /** On a machine that joins. */
  contentFetch: ContentFetch | undefined;
  /** Absent until a master has welcomed this machine. */
  charter: Charter | undefined;
  /** The epoch that it leads or last followed, and the newest one that it has promised itself to. */
  epoch: Epoch = { number: 0, master: "" };
  promised: Epoch = this.epoch;
  /** The latest on this machine's timeline, oldest first. */
  takeovers: Takeover[] = [];
  /** Kept by every machine of a player-hosted match, so that a successor has them. */
  lists = new Lists();
  /** On a machine with a coordinator: its padlock, once it has one. */
  padlock: (() => Padlock | undefined) | undefined;
  /** On a machine that joins with an account. */
  prover: Prover | undefined;
  /** Absent until the code for leading is here. A page that joins fetches it once it plays. */
  newMaster: ((epochNumber: number, predecessor?: Predecessor) => Master) | undefined;
  /** Answers a member's console line, while this machine is the master. */
  answer: ((member: Member, line: string) => Promise<string>) | undefined;
  /** On a dedicated server. */
  journal: Journal | undefined;
  record: ((record: HouseRecord) => void) | undefined;
  hasJoined = false;
  closedBy: LockstrideError | undefined;
  /** Settles when nothing of the machine is left running. */
  stopped: Promise<void> = Promise.resolve();

  private readonly waitingRequests: Request[] = [];
  private readonly reviews: Alarm;
  private awakeAt: number;
  private thawedAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly platform: Platform,
    private readonly socket: Socket,
    readonly rules: Rulebook,
    readonly occupant: Occupant,
    readonly events: MachineEvents,
  ) {
    this.codec = new CommandCodec(rules);
    this.scenario = new Scenario(rules);
    this.fingerprint = fingerprintOf(occupant.keys.publicKey);
    this.session = new ByteReader(platform.randomBytes(4)).u32() || 1;
    this.chat = new ChatLog(this.fingerprint, this.session);
    this.endpoint = new Endpoint(platform, socket, occupant.keys, new Receiver(this));
    this.dialler = addressDialler(this.endpoint);
    this.awakeAt = this.now();
    this.reviews = this.alarm(() => {
      this.reviews.ringIn(REVIEW_EVERY_MS);
      this.review();
    });
  }

  get port(): number | null {
    return this.socket.port;
  }

  get world(): World | undefined {
    return this.runner.world;
  }

  get worldContext(): WorldContext {
    return { rules: this.rules, codec: this.codec, content: this.content.files, observer: this.runner };
  }

  /** Its role, while it leads. */
  get master(): Master | undefined {
    return this.role?.isMaster && (this.role as Master);
  }

  get seat(): Seat | undefined {
    return this.occupant.spectate ? undefined : this.world?.roster.heldBy(this.fingerprint);
  }

  get isClosed(): boolean {
    return this.closedBy !== undefined;
  }

  now(): number {
    return this.platform.now();
  }

  alarm(ring: () => void): Alarm {
    return new Alarm(this.platform, () => this.work(ring));
  }

  /** How long a link has been silent, not counting time in which this machine could not have heard it. */
  silenceOf(link: Link, now: number): number {
    return now - Math.max(link.lastHeardAt, this.thawedAt);
  }

  /** Runs what a timer or a datagram set off. Nothing is thrown back into the platform. */
  work(task: () => void): void {
    if (this.isClosed) return;
    try {
      this.wake();
      task();
    } catch (error) {
      if (error instanceof LockstrideError) this.close(error);
      else this.platform.warn("Lockstride met an internal error and went on. Please report it.", error);
    }
    this.flush();
  }

  /** Notices whether the process has just been suspended. A call by the game can come before any timer does. */
  wake(): void {
    const now = this.now();
    const frozenMs = now - this.awakeAt;
    this.awakeAt = now;
    if (frozenMs < FROZEN_MS) return;
    this.thawedAt = now;
    this.role.thawed?.(frozenMs);
  }

  flush(): void {
    this.events.flush();
  }

  assume(role: Role): void {
    if (this.isClosed) return;
    this.role?.stop();
    this.role = role;
    this.reviews.ringIn(REVIEW_EVERY_MS);
    this.events.changed();
    role.start();
  }

  review(): void {
    const now = this.now();
    this.role.review(now);
    if (this.isClosed) return;
    this.peers.review(now);
    this.witness.review(now);
    this.sendChat();
    while (this.waitingRequests[0] && this.role.request(this.waitingRequests[0])) this.waitingRequests.shift();
  }

  drop(rule: RuleId | undefined): void {
    if (rule) this.dropped[rule]++;
  }

  send(link: Link, message: Message, stream: Stream = Stream.messages): void {
    link.sendMessage(stream, encodeMessage(message));
  }

  /** Gives a command as this machine's player. */
  issue(command: Command): void {
    const deferred = this.world!.deferred.usageOf(this.seat?.seat ?? -1);
    this.outbox.add(this.codec.encode(command), this.now(), this.world!.loadedTurn, deferred);
    this.role.commandAdded?.();
  }

  say(text: string, to: number[] | undefined): void {
    if (this.role.condition === "reconnecting" && this.chat.unheardCount >= MAX_WAITING_REQUESTS) {
      throw new LockstrideError("queue-full", "Too much chat waits for the connection. Try again once it is back.");
    }
    this.chat.write({ text, to, loadedTurn: this.world!.loadedTurn });
    this.sendChat();
  }

  sendChat(): void {
    if (this.role.isLinked) {
      for (const chat of this.chat.takeDue(this.now())) this.role.request(chat);
    }
  }

  noteMastersOrder(name: string, args: unknown): void {
    const order = { atMs: this.world!.elapsedMs, name, args };
    if (this.mastersOrders.push(order) > MAX_MASTERS_ORDERS) this.mastersOrders.shift();
  }

  /** For votes, which wait for a master. */
  request(request: Request): void {
    if (this.role.request(request)) return;
    const isSame = (waiting: Request) => JSON.stringify(waiting) === JSON.stringify(request);
    if (this.waitingRequests.some(isSame)) return;
    if (this.waitingRequests.length >= MAX_WAITING_REQUESTS) {
      throw new LockstrideError("queue-full", "Too many votes wait for the connection. Try again once it is back.");
    }
    this.waitingRequests.push(request);
  }

  markJoined(): void {
    if (this.hasJoined) return;
    this.hasJoined = true;
    this.events.joined();
  }

  close(cause: LockstrideError): void {
    if (this.isClosed) return;
    this.closedBy = cause;
    this.role?.signOff?.();
    // The seat of a replaced machine lives on in the other.
    if (cause.code !== "replaced") this.departures.announce();
    this.role?.stop();
    this.reviews.stop();
    this.stopped = this.endpoint.close();
    this.occupant.remembered?.release();
    rejectUnsent(this);
    this.events.closed(cause);
    // A call by the game that closes the machine may throw before it has flushed.
    void Promise.resolve().then(() => this.flush());
  }
}
