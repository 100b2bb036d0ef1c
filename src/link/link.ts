import type { Address } from "../base/address.ts";
import { NO_BYTES } from "../base/bytes.ts";
import type { RuleId } from "../base/rules.ts";
import { Timer } from "../base/timer.ts";
import { MALFORMED, REPLAYED, UNAUTHENTIC, WRONG_ADDRESS } from "../base/violations.ts";
import {
  type Accept,
  Code,
  type CookieOffer,
  FINISH_OVERHEAD_BYTES,
  SEALED_OVERHEAD_BYTES,
  type Sealed,
  type WrongVersion,
} from "../wire/datagrams.ts";
import { CHALLENGE_BYTES, decodeFrames, type Frames } from "../wire/frames.ts";
import type { CloseCause, Context } from "./context.ts";
import { Dial } from "./dial.ts";
import type { Session } from "./handshake.ts";
import { fingerprintOf } from "./keys.ts";
import { SMALL_DATAGRAM_BYTES } from "./path-size.ts";
import { Rebinding } from "./rebinding.ts";
import { type MessageSink, ReceiveStream } from "./receive-stream.ts";
import { SendStream } from "./send-stream.ts";
import { Sender } from "./sender.ts";
import { Stream } from "./streams.ts";

export { Stream };

const CLOSE_WAIT_MS = 1000;
/** Nobody acknowledges the notice of closing. */
const CLOSE_NOTICES = 3;
const MIN_PACKET_ROOM = SMALL_DATAGRAM_BYTES - SEALED_OVERHEAD_BYTES - FINISH_OVERHEAD_BYTES;

/** One handler for all links. It is never called from inside a call to the endpoint or a link. */
export interface EndpointEvents {
  /** The handshake is done, dialled or accepted. Precedes the link's packets and messages. */
  opened(link: Link): void;
  packet(link: Link, bytes: Uint8Array): void;
  message(link: Link, stream: Stream, bytes: Uint8Array): void;
  /** Part of a message of several fragments has arrived. */
  progress(link: Link, stream: Stream, receivedBytes: number, totalBytes: number): void;
  /** Not raised after the link's own `close()` or `abort()`. */
  closed(link: Link, cause: CloseCause): void;
  dropped(rule: RuleId): void;
}

export interface LinkContext extends Context {
  /** These never throw. */
  readonly events: EndpointEvents;
  /** The link is closing, or closed. */
  unlist(link: Link): void;
  /** The link will send and raise nothing more. */
  forget(link: Link): void;
}

/** An encrypted, authenticated connection. It has no idle timeout: when idle, it sends nothing and holds no timer. */
export class Link {
  readonly createdAt: number;
  /** A packet that goes with the notice of closing, should the queued messages not get through in time. */
  lastPacket: Uint8Array | undefined;
  private heardAt: number;
  private remote = { fingerprint: "", handshakeHash: NO_BYTES };
  private phase: "live" | "closing" | "ended" = "live";
  private closeBy = Number.POSITIVE_INFINITY;
  /** Why the link ended inside a call of its owner, who is told on the next timer turn. */
  private untoldCause: CloseCause | undefined;
  private dial: Dial | undefined;
  private sender: Sender | undefined;
  private rebinding: Rebinding | undefined;
  private readonly outgoing = Object.values(Stream).map((id) => new SendStream(id));
  private readonly incoming: ReceiveStream[];
  private readonly timer: Timer;

  /** @internal Links come from an `Endpoint`. */
  constructor(
    private readonly context: LinkContext,
    readonly id: number,
    readonly dialled: boolean,
    private readonly firstAddress: Address,
  ) {
    const { platform, events } = context;
    this.createdAt = this.heardAt = platform.now();
    this.timer = new Timer(platform, () => this.work());
    const sink: MessageSink = {
      message: (stream, bytes) => this.isOpen && events.message(this, stream, bytes),
      progress: (stream, received, total) => this.isOpen && events.progress(this, stream, received, total),
    };
    this.incoming = Object.values(Stream).map((stream) => new ReceiveStream(stream, sink));
  }

  /** While dialling, the first address tried. */
  get address(): Address {
    return this.sender?.address ?? this.firstAddress;
  }

  get isOpen(): boolean {
    return this.phase === "live" && this.sender !== undefined;
  }

  /** True from the moment of `close()`, although the link may still be delivering. */
  get isClosed(): boolean {
    return this.phase !== "live";
  }

  /** Of the peer's identity key, once open. */
  get fingerprint(): string {
    return this.remote.fingerprint;
  }

  /** The same at both ends and on no other link, once open. */
  get handshakeHash(): Uint8Array {
    return this.remote.handshakeHash;
  }

  /** When the last authentic datagram came from the link's own address. */
  get lastHeardAt(): number {
    return this.heardAt;
  }

  get rttMs(): number {
    return this.sender?.recovery.roundTrip.smoothedMs ?? 0;
  }

  /** From 0 to 1, in the worse direction, leaving out outages. */
  get loss(): number {
    return this.sender?.loss ?? 0;
  }

  /** Datagrams wait in a queue on the way, so sending more would only make it longer. */
  get isCongested(): boolean {
    return this.sender?.recovery.roundTrip.isQueued ?? false;
  }

  /** The most that `sendPacket` takes now. */
  get packetRoom(): number {
    return this.sender?.packetRoom ?? MIN_PACKET_ROOM;
  }

  /** Unreliable, and leaves at once. Messages queued just before it share its datagram. Ignored unless open. */
  sendPacket(bytes: Uint8Array): void {
    if (!this.sender || this.isClosed) return;
    if (bytes.length > this.packetRoom) {
      throw new RangeError(`a packet of ${bytes.length} bytes exceeds the link's room of ${this.packetRoom}`);
    }
    const now = this.context.platform.now();
    this.sender.sendPacket(bytes, now);
    this.timer.setBy(this.sender.dueAt(now));
  }

  /**
   * Reliable and ordered within its stream. The bytes are not copied, so leave them unchanged. With `awaitsPacket` it
   * waits for the next datagram either way, and may then share a packet's.
   */
  sendMessage(stream: Stream, bytes: Uint8Array, awaitsPacket = false): void {
    if (this.isClosed) return;
    if (this.sender) this.sender.hasBacklog = true;
    if (!this.outgoing[stream]!.push(bytes)) {
      this.untoldCause = "overflow";
      this.end(true);
    }
    if (!awaitsPacket || this.untoldCause) this.timer.setIn(0);
  }

  /** Bytes queued and not yet acknowledged, with a byte or more per message for its length. */
  backlog(stream: Stream): number {
    return this.outgoing[stream]?.backlog ?? 0;
  }

  /** Rises for as long as the stream moves at all. */
  arrivedBytes(stream: Stream): number {
    return this.outgoing[stream]?.arrivedBytes ?? 0;
  }

  /** A larger message closes the link with "overflow". Raise it before the peer has reason to send one. */
  setReceiveLimit(stream: Stream, maxMessageBytes: number): void {
    const incoming = this.incoming[stream];
    if (incoming) incoming.maxMessageBytes = maxMessageBytes;
  }

  /** Adds an address to the race, while dialling. */
  dialAlso(address: Address): void {
    this.dial?.add(address);
  }

  /** Moves this end to an address that is known to reach the peer, who sees a rebinding and challenges it. */
  moveTo(address: Address): void {
    const { sender, context } = this;
    if (!sender || this.isClosed) return;
    const now = context.platform.now();
    this.move(sender, address, now);
    sender.notify({ challenge: context.platform.randomBytes(CHALLENGE_BYTES) }, now);
  }

  /** Delivers queued messages and turns for up to a second, drops transfers, then tells the peer. */
  close(): void {
    if (this.phase === "closing") return;
    this.outgoing.splice(Stream.transfers);
    if (this.phase === "ended" || this.isDrained) {
      this.abort();
      return;
    }
    this.phase = "closing";
    this.closeBy = this.context.platform.now() + CLOSE_WAIT_MS;
    this.context.unlist(this);
    this.work();
  }

  /** Ends the link at once, with a notice that may get lost. */
  abort(): void {
    this.untoldCause = undefined;
    this.end(true);
  }

  /** @internal */
  startDial(addresses: readonly Address[], expectedFingerprint: string | undefined): void {
    this.dial = new Dial(this.context, this.id, addresses, expectedFingerprint, {
      established: (session) => {
        this.context.retain(session.address);
        this.establish(session);
        this.work();
      },
      refused: (cause) => this.fail(cause),
    });
  }

  /** @internal Takes over the session's retained address. */
  establish(session: Session): void {
    this.stopDial();
    this.sender = new Sender(this.context, session, this.outgoing);
    this.remote = { fingerprint: fingerprintOf(session.keys.remoteKey), handshakeHash: session.keys.handshakeHash };
    this.heardAt = this.context.platform.now();
    if (this.isOpen) this.context.events.opened(this);
  }

  /** @internal Once the link is open, these are late answers to its own retries. */
  receiveHandshake(datagram: CookieOffer | Accept | WrongVersion, from: Address): void {
    this.dial?.receive(datagram, from);
  }

  /** @internal Returns the rule that drops the datagram, if one does. */
  receive(sealed: Sealed, datagramBytes: number, from: Address): RuleId | undefined {
    const { sender } = this;
    if (this.phase === "ended") return undefined;
    if (!sender) return UNAUTHENTIC;
    const counter = sender.acks.window.expand(sealed.counterLow);
    const plaintext = sender.cipher.open(sealed, counter);
    if (!plaintext) return UNAUTHENTIC;
    if (!sender.acks.window.isFresh(counter)) return REPLAYED;
    const frames = sealed.code === Code.packet ? { packet: plaintext } : this.check(plaintext, sender);
    if (!frames) return MALFORMED;

    const now = this.context.platform.now();
    sender.confirm();
    if (from !== sender.address) {
      this.rebinding ??= new Rebinding(this.context.platform);
      if (!frames.answer || !this.rebinding.isProved(from, frames.answer)) {
        const isNewest = counter > sender.acks.window.highest;
        const challenge = isNewest && this.rebinding.challengeFor(from, counter, datagramBytes);
        if (challenge) sender.notify({ challenge }, now, from);
        return WRONG_ADDRESS;
      }
      this.move(sender, from, now);
    }
    this.heardAt = now;
    sender.heard(counter, frames, datagramBytes, now);
    if (frames.challenge) sender.notify({ answer: frames.challenge }, now);
    this.deliver(frames);
    this.work();
    return undefined;
  }

  private check(plaintext: Uint8Array, sender: Sender): Frames | undefined {
    let frames: Frames;
    try {
      frames = decodeFrames(plaintext);
    } catch {
      return undefined;
    }
    if (frames.ack && !sender.recovery.isPossible(frames.ack)) return undefined;
    if (frames.fragment && !this.incoming[frames.fragment.stream]!.isInWindow(frames.fragment)) return undefined;
    return frames;
  }

  private deliver({ fragment, packet, close }: Frames): void {
    if (fragment && !this.incoming[fragment.stream]!.add(fragment)) this.fail("overflow");
    if (packet && this.isOpen) this.context.events.packet(this, packet);
    if (close) this.fail("peer");
  }

  private move(sender: Sender, to: Address, now: number): void {
    this.context.retain(to);
    this.context.release(sender.address);
    sender.address = to;
    sender.recovery.congestion.restart(now);
  }

  private get isDrained(): boolean {
    return this.outgoing.every((stream) => stream.backlog === 0);
  }

  private work(): void {
    const now = this.context.platform.now();
    if (this.phase === "ended") {
      const cause = this.untoldCause;
      this.abort();
      if (cause) this.context.events.closed(this, cause);
    } else if (this.phase === "closing" && (now >= this.closeBy || this.isDrained)) {
      this.end(true);
    } else {
      this.sender?.flush(now);
      this.timer.setBy(Math.min(this.closeBy, this.sender?.dueAt(now) ?? this.closeBy));
    }
  }

  private fail(cause: CloseCause): void {
    const wasLive = this.phase === "live";
    this.end(cause !== "peer");
    if (wasLive) this.context.events.closed(this, cause);
  }

  private end(tellPeer: boolean): void {
    if (this.phase !== "ended") {
      this.phase = "ended";
      this.stopDial();
      const packet = this.isDrained ? undefined : this.lastPacket;
      this.outgoing.length = this.incoming.length = 0;
      this.context.unlist(this);
      if (this.sender) {
        const now = this.context.platform.now();
        for (let count = 0; tellPeer && count < CLOSE_NOTICES; count++)
          this.sender.notify({ packet, close: true }, now);
        this.context.release(this.sender.address);
      }
    }
    if (this.untoldCause) return;
    this.timer.stop();
    this.context.forget(this);
  }

  private stopDial(): void {
    this.dial?.stop();
    this.dial = undefined;
  }
}
