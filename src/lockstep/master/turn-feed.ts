import { type Link, Stream } from "../../link/link.ts";
import { decodeTurn } from "../../wire/commands.ts";
import { costInPacket, encodePacket, MAX_TURNS_PER_PACKET, PACKET_HEADER_BYTES } from "../../wire/packets.ts";
import type { SessionView } from "../session/session.ts";
import type { Epochs } from "../shared/epochs.ts";
import { repeatsOn } from "../shared/repeats.ts";
import type { TurnLogView } from "../shared/turn-log.ts";

/** Empty turns cost nothing to repeat, so a packet reaches back over this many more of them. */
const FREE_REPEATS = 8;
/** Without quick repeats, a turn rides in one more packet for each of these that the link's loss exceeds. */
const LOSS_STEPS = [0.09, 0.16];
/** Above this loss, a turn that is cheap to repeat is sent once more than the others. */
const SLIGHT_LOSS = 0.02;
const CHEAP_TURN_BYTES = 24;
/** Where packets are closer together than this, the next one is repeat enough. */
const LEAST_REPEATED_GAP_MS = 30;
/** For this long after a gap, packets carry up to this many unreported turns, so that the next gap closes by itself. */
const GAP_MEMORY_MS = 30_000;
const MOST_UNREPORTED_TURNS = 16;
const RESEND_LEAST_GAP_MS = 20;
const STREAM_CHUNK_BYTES = 128 * 1024;
const MAX_STREAM_BACKLOG_BYTES = 1024 * 1024;
const LARGE_TURN_BYTES = 4096;
/** Once a download has taken this long, its link is narrow enough for a packet each turn to slow it down. */
const LONG_DOWNLOAD_MS = 2000;
const LONG_DOWNLOAD_GAP_MS = 300;

type Pace = Pick<SessionView, "intervalMs" | "period">;

/** The master's newest turn at one moment, and the packets that carry it, each encoded once for all who get it. */
export class Broadcast {
  private readonly packets = new Map<number, Uint8Array>();
  private packetsEpoch = 0;

  constructor(
    private readonly log: TurnLogView,
    private readonly epochs: Readonly<Epochs>,
    private readonly sealedAt: number,
  ) {}

  /** With the turns after `after`, through `through`. */
  encode(after: number, through: number): Uint8Array {
    const { log } = this;
    return encodePacket({
      kind: "turns",
      epoch: this.epochs.current.number,
      newest: log.last,
      clock: Math.round(this.sealedAt) % 0x10000,
      first: after + 1,
      turns: log.slice(after, through),
    });
  }

  newest(count: number): Uint8Array {
    const { last } = this.log;
    if (this.packetsEpoch !== this.epochs.current.number) this.packets.clear();
    this.packetsEpoch = this.epochs.current.number;
    if (!this.packets.has(count)) this.packets.set(count, this.encode(last - count, last));
    return this.packets.get(count)!;
  }
}

/**
 * Gets the turns to one member. Each goes out at least twice in plain packets, and again when reported missing, so a
 * loss costs a tick at most, and never a timeout. What does not fit a packet goes on the reliable stream, once.
 */
export class TurnFeed {
  /** Those that wait for `Transfers` to send them. */
  private readonly largeTurns: { turn: number; bytes: Uint8Array }[] = [];
  private lastLargeTurn = 0;
  private heldThrough = 0;
  /** The member has every turn through this one, or will get it from the stream. */
  private safeThrough = 0;
  /** Turns through this one must go by the stream. */
  private owedThrough = 0;
  private sentThrough = 0;
  /** Turns after `safeThrough` that are on the stream already. */
  private readonly streamed = new Set<number>();
  private resentAt = Number.NEGATIVE_INFINITY;
  private isStarted = false;
  private sparedUntil = Number.NEGATIVE_INFINITY;
  private downloadingSince: number | undefined;

  constructor(
    private readonly link: Link,
    private readonly log: TurnLogView,
  ) {}

  /** The log no longer has the turns that the member needs. */
  get hasFallenBehind(): boolean {
    return this.isStarted && this.safeThrough < this.log.base;
  }

  /** The member lacks a large turn, and cannot report on any after it. */
  get isDownloading(): boolean {
    return this.heldThrough < this.lastLargeTurn;
  }

  get hasLargeTurns(): boolean {
    return this.largeTurns.length > 0;
  }

  takeLargeTurns(): { turn: number; bytes: Uint8Array }[] {
    return this.largeTurns.splice(0);
  }

  /** The member has, or is being sent, the world of `turn`. */
  start(turn: number, broadcast: Broadcast): void {
    this.isStarted = true;
    this.safeThrough = this.sentThrough = turn;
    this.streamed.clear();
    this.streamAll(broadcast);
  }

  stop(): void {
    this.isStarted = false;
    this.largeTurns.length = this.lastLargeTurn = 0;
  }

  /** Whether to leave out this sending, for a member that could not run its turns yet. */
  isSpared(isDownloading: boolean, now: number): boolean {
    this.downloadingSince = isDownloading ? (this.downloadingSince ?? now) : undefined;
    if (now - (this.downloadingSince ?? now) < LONG_DOWNLOAD_MS) return false;
    if (now < this.sparedUntil) return true;
    this.sparedUntil = now + LONG_DOWNLOAD_GAP_MS;
    return false;
  }

  /** Returns how many quick repeats the newest turns should get. */
  send(broadcast: Broadcast, { intervalMs, period }: Pace, now: number): number {
    const { link, log } = this;
    const { loss } = link;
    const isNews = this.isStarted && log.last > this.sentThrough;
    const repeats = isNews && period * intervalMs >= LEAST_REPEATED_GAP_MS ? repeatsOn(link) : 0;
    const copies = 2 + (repeats > 0 ? 0 : LOSS_STEPS.filter((step) => loss > step).length);
    const hasGaps = now - this.resentAt < GAP_MEMORY_MS && !link.isCongested;
    const unreported = hasGaps ? Math.min(log.last - this.safeThrough, MOST_UNREPORTED_TURNS) : 0;
    const count = this.countThatFits(Math.max(period * copies, unreported), repeats === 0 && loss > SLIGHT_LOSS);
    const isCovered = log.last - count <= this.sentThrough;
    if (!isCovered && count === 0 && this.mayStreamNewest) {
      this.streamed.add(log.last);
      link.sendMessage(Stream.turns, broadcast.newest(1));
    } else {
      link.sendPacket(broadcast.newest(count));
      if (!isCovered) this.owedThrough = log.last - count;
    }
    this.sentThrough = log.last;
    this.stream(broadcast);
    return isCovered && !this.isDownloading ? repeats : 0;
  }

  repeat(broadcast: Broadcast, period: number): void {
    const count = this.countThatFits(period, false);
    if (count > 0) this.link.sendPacket(broadcast.newest(count));
  }

  /** For a member that cannot report yet, or never will again. */
  streamAll(broadcast: Broadcast): void {
    this.owedThrough = this.sentThrough = this.log.last;
    this.stream(broadcast);
  }

  /** The member holds every turn through `held`, and knows of `missing` more. */
  reported(held: number, missing: number, broadcast: Broadcast, now: number): void {
    this.markSafe(Math.min(held, this.log.last));
    this.heldThrough = Math.max(this.heldThrough, held);
    // A report that lacks a turn on the stream says nothing of those after it.
    if (missing === 0 || this.safeThrough > held || this.hasFallenBehind) return;
    const through = Math.min(held + missing, this.sentThrough);
    if (through <= held || now - this.resentAt < RESEND_LEAST_GAP_MS || held < this.owedThrough) return;
    this.resentAt = now;
    const room = this.link.packetRoom - PACKET_HEADER_BYTES;
    if (this.lastThatFits(room, through) === through) this.link.sendPacket(broadcast.encode(held, through));
    else this.streamAll(broadcast);
  }

  /** By itself, without the turns before it that the member has not reported yet, but most likely has. */
  private get mayStreamNewest(): boolean {
    const { link, log } = this;
    const isNext = this.isStarted && log.last === this.sentThrough + 1 && this.safeThrough >= this.owedThrough;
    const hasRoom = this.streamed.size < MAX_TURNS_PER_PACKET && link.backlog(Stream.turns) <= MAX_STREAM_BACKLOG_BYTES;
    return isNext && hasRoom && log.last > log.base && !isLarge(log.at(log.last));
  }

  private markSafe(through: number): void {
    this.safeThrough = Math.max(this.safeThrough, through);
    for (const turn of this.streamed) {
      if (turn > this.safeThrough + 1) break;
      this.safeThrough = Math.max(this.safeThrough, turn);
      this.streamed.delete(turn);
    }
  }

  /** Of the newest turns: up to `wanted`, the empty ones before those, and with `takesCheap` one short one. */
  private countThatFits(wanted: number, takesCheap: boolean): number {
    const { log } = this;
    let count = 0;
    let room = this.link.packetRoom - PACKET_HEADER_BYTES;
    for (; this.isStarted && count < wanted + FREE_REPEATS && log.last - count > log.base; count++) {
      const cost = costInPacket(log.at(log.last - count));
      const spare = count === wanted && takesCheap ? CHEAP_TURN_BYTES : 0;
      if (cost > room || (count >= wanted && cost > spare)) break;
      room -= cost;
    }
    return count;
  }

  private stream(broadcast: Broadcast): void {
    while (this.isStarted && this.safeThrough < this.owedThrough && !this.hasFallenBehind) {
      const next = this.log.at(this.safeThrough + 1);
      if (isLarge(next)) {
        this.lastLargeTurn = ++this.safeThrough;
        this.largeTurns.push({ turn: this.lastLargeTurn, bytes: next });
        continue;
      }
      if (this.link.backlog(Stream.turns) > MAX_STREAM_BACKLOG_BYTES) return;
      const through = Math.max(this.safeThrough + 1, this.lastThatFits(STREAM_CHUNK_BYTES, this.owedThrough));
      this.link.sendMessage(Stream.turns, broadcast.encode(this.safeThrough, through));
      this.safeThrough = through;
    }
  }

  private lastThatFits(bytes: number, atMost: number): number {
    const { log } = this;
    const end = Math.min(atMost, this.safeThrough + MAX_TURNS_PER_PACKET);
    let turn = this.safeThrough;
    for (let room = bytes; turn < end; turn++) {
      room -= costInPacket(log.at(turn + 1));
      if (room < 0 || isLarge(log.at(turn + 1))) break;
    }
    return turn;
  }
}

/** Players' commands are never held back, however long. A load has its turn to itself. */
function isLarge(turn: Uint8Array): boolean {
  return (
    turn.length > LARGE_TURN_BYTES && decodeTurn(turn).every(({ author }, index) => author === null && index === 0)
  );
}
