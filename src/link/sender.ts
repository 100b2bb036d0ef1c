import type { Address } from "../base/address.ts";
import {
  Code,
  encodeFinish,
  FINISH_OVERHEAD_BYTES,
  MAX_DATAGRAM_BYTES,
  SEALED_OVERHEAD_BYTES,
  type Sealed,
} from "../wire/datagrams.ts";
import { ackLength, encodeFrames, FRAGMENT_OVERHEAD_BYTES, type Frames, MAX_ACK_BITMAP_BYTES } from "../wire/frames.ts";
import { Acks, PAIR_WAIT_MS, PIGGYBACK_WAIT_MS, SIZE_WAIT_MS } from "./acks.ts";
import { Cipher } from "./cipher.ts";
import type { Context } from "./context.ts";
import type { Session } from "./handshake.ts";
import { SMALL_DATAGRAM_BYTES } from "./path-size.ts";
import { Recovery } from "./recovery.ts";
import type { Piece, SendStream } from "./send-stream.ts";
import { Stream } from "./streams.ts";

/** This much of messages and turns may be under way regardless of a window that transfers have filled. */
const URGENT_ALLOWANCE_BYTES = 4 * MAX_DATAGRAM_BYTES;
/** Then the event loop gets a turn. */
const MAX_BURST_DATAGRAMS = 32;
const MAX_ACK_FRAME_BYTES = 7 + MAX_ACK_BITMAP_BYTES;
/** Packets count as flowing for this long after one. */
const FLOW_GAP_MS = 120;
/** Above this loss, the next packet repeats a short fragment rather than wait to hear that it was lost. */
const LOSSY = 0.015;
const MAX_REPEATED_BYTES = 128;
const NEVER = Number.POSITIVE_INFINITY;

/** Decides what goes into each datagram of an open link, and when it leaves. */
export class Sender {
  address: Address;
  readonly cipher: Cipher;
  readonly acks = new Acks();
  readonly recovery: Recovery;
  /** False only while every stream is empty, which spares a master a look at three of them for each packet. */
  hasBacklog = true;
  private third: Uint8Array | undefined;
  private packetSentAt = Number.NEGATIVE_INFINITY;
  private bulkReadyAt = Number.NEGATIVE_INFINITY;
  private mustPing: boolean;
  private toRepeat: Piece | undefined;

  constructor(
    private readonly context: Context,
    session: Session,
    private readonly streams: readonly SendStream[],
  ) {
    this.address = session.address;
    this.cipher = new Cipher(session.keys, session.remoteLinkId);
    this.recovery = new Recovery(session.rttMs, context.platform.now());
    this.third = session.third;
    this.mustPing = session.third !== undefined;
  }

  get packetRoom(): number {
    return this.recovery.pathSize.datagramBytes - this.overheadBytes;
  }

  get loss(): number {
    return Math.max(this.acks.window.loss, this.recovery.reportedLoss);
  }

  /** When `flush` next has something to do. */
  dueAt(now: number): number {
    let dueAt = Math.min(this.acks.dueAt, this.recovery.dueAt(this.peerAckWaitMs(now)));
    if (this.hasBacklog) for (const stream of this.streams) dueAt = Math.min(dueAt, this.readyAt(stream));
    return dueAt;
  }

  /** Anything authentic from the peer shows that it has finished the handshake. */
  confirm(): void {
    this.third = undefined;
  }

  /** Notes a datagram that was accepted, and what acknowledgement it is owed. */
  heard(counter: number, frames: Frames, datagramBytes: number, now: number): void {
    const { acks } = this;
    const mayRide = now - this.packetSentAt < FLOW_GAP_MS && frames.fragment?.stream !== Stream.transfers;
    acks.arrived(counter, now);
    if (frames.ping) acks.owe(counter, 0, now);
    else if (frames.fragment) acks.owe(counter, mayRide ? PIGGYBACK_WAIT_MS : PAIR_WAIT_MS, now);
    else if (datagramBytes > SMALL_DATAGRAM_BYTES) acks.oweForSize(counter, this.packetSentAt + SIZE_WAIT_MS);
    if (frames.ack) this.recovery.acknowledge(frames.ack, now);
    if (!frames.packet) return;
    this.recovery.packetHeardAt = now;
    if (!mayRide) acks.countUnanswered(now);
  }

  /** What else is waiting rides along, as long as the datagram stays small enough for every route. */
  sendPacket(packet: Uint8Array, now: number): void {
    this.packetSentAt = now;
    const repeated = this.toRepeat;
    if (repeated && this.loss > LOSSY) repeated.stream.markLost(repeated);
    const isLarge = packet.length > SMALL_DATAGRAM_BYTES - this.overheadBytes;
    const room = (isLarge ? this.packetRoom : SMALL_DATAGRAM_BYTES - this.overheadBytes) - packet.length;
    const ack = room >= MAX_ACK_FRAME_BYTES && this.acks.wantsPiggyback(now) ? this.acks.take(now, false) : undefined;
    const stream = this.readyStream(now);
    const fragmentRoom = room - ackLength(ack) - FRAGMENT_OVERHEAD_BYTES;
    const piece = stream && stream.readyBytes <= fragmentRoom ? stream.take(fragmentRoom) : undefined;
    if (ack || piece) this.sendFrames({ ack, packet }, piece, now);
    else this.transmit(Code.packet, packet, undefined, false, now);
    if (this.toRepeat === repeated) this.toRepeat = undefined;
  }

  flush(now: number): void {
    if (this.recovery.expire(this.peerAckWaitMs(now), now)) this.askAgain(now);
    for (let count = 0; count < MAX_BURST_DATAGRAMS; count++) {
      const stream = this.readyStream(now);
      if (!stream) break;
      this.sendFragment(stream, false, now);
    }
    if (this.mustPing) this.sendFrames({ ping: true }, undefined, now);
    if (now >= this.acks.dueAt) this.sendFrames({ ack: this.acks.take(now, true) }, undefined, now);
  }

  /** Sends frames that nobody acknowledges. */
  notify(frames: Frames, now: number, to = this.address): void {
    this.transmit(Code.frames, encodeFrames(frames), undefined, false, now, to);
  }

  private get overheadBytes(): number {
    return SEALED_OVERHEAD_BYTES + (this.third ? FINISH_OVERHEAD_BYTES : 0);
  }

  private peerAckWaitMs(now: number): number {
    const isFlowing = now - this.recovery.packetHeardAt < 2 * FLOW_GAP_MS;
    return isFlowing && this.recovery.timeoutsInARow === 0 ? PIGGYBACK_WAIT_MS : PAIR_WAIT_MS;
  }

  private readyAt(stream: SendStream): number {
    if (stream.readyBytes === 0) return NEVER;
    const { congestion, urgentBytes } = this.recovery;
    if (stream.id === Stream.transfers) {
      // One datagram may always be under way, or a crowd's turns could fill the window and starve a download for good.
      const isStarved = urgentBytes > 0 && congestion.inFlightBytes === urgentBytes;
      return isStarved ? this.bulkReadyAt : Math.max(congestion.readyAt, this.bulkReadyAt);
    }
    return urgentBytes < URGENT_ALLOWANCE_BYTES ? Number.NEGATIVE_INFINITY : congestion.readyAt;
  }

  private readyStream(now: number): SendStream | undefined {
    if (!this.hasBacklog) return undefined;
    for (const stream of this.streams) if (this.readyAt(stream) <= now) return stream;
    this.hasBacklog = this.streams.some(({ backlog }) => backlog > 0);
    return undefined;
  }

  /** Repeats the most urgent unacknowledged piece, past a full window. Its answer shows what else was lost. */
  private askAgain(now: number): void {
    const stream = this.streams.find((candidate) => candidate.backlog > 0);
    stream?.retryOldest();
    if (stream?.readyBytes && (stream.id !== Stream.transfers || now >= this.bulkReadyAt)) {
      this.sendFragment(stream, true, now);
    } else {
      this.mustPing = true;
    }
  }

  private sendFragment(stream: SendStream, ping: boolean, now: number): void {
    const ack = this.acks.dueAt === NEVER ? undefined : this.acks.take(now, false);
    // While the peer is silent, size may be the reason.
    const room = this.recovery.timeoutsInARow > 0 ? SMALL_DATAGRAM_BYTES - this.overheadBytes : this.packetRoom;
    this.sendFrames({ ack, ping }, stream.take(room - ackLength(ack) - FRAGMENT_OVERHEAD_BYTES), now);
  }

  private sendFrames(frames: Frames, piece: Piece | undefined, now: number): void {
    frames.fragment = piece?.stream.fragmentOf(piece);
    if (piece && piece.end - piece.start <= MAX_REPEATED_BYTES) this.toRepeat = piece;
    if (piece || frames.ping) this.mustPing = false;
    this.transmit(Code.frames, encodeFrames(frames), piece, frames.ping === true, now);
  }

  private transmit(
    code: Sealed["code"],
    plaintext: Uint8Array,
    piece: Piece | undefined,
    isPing: boolean,
    now: number,
    to = this.address,
  ): void {
    const { counter } = this.cipher;
    const sealed = this.cipher.seal(code, plaintext);
    const datagram = this.third ? encodeFinish(this.third, sealed) : sealed;
    this.recovery.sent(counter, datagram.length, piece, isPing, now);
    if (piece?.stream.id === Stream.transfers) this.bulkReadyAt = this.context.bulk.charge(datagram.length, now);
    this.context.send(datagram, to);
    if (this.recovery.pathSize.takeProbe(datagram.length, now)) {
      const probe = encodeFrames({ ping: true }, MAX_DATAGRAM_BYTES - this.overheadBytes);
      this.transmit(Code.frames, probe, undefined, true, now);
    }
  }
}
