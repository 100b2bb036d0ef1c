import { ByteWriter, varintLength } from "../base/bytes.ts";
import type { Fragment } from "../wire/frames.ts";
import { STREAM_LIMITS, type Stream } from "./streams.ts";

/** A range of the stream that was sent as one fragment. Pieces form a list in stream order. */
export interface Piece {
  readonly stream: SendStream;
  readonly start: number;
  end: number;
  state: "sent" | "lost" | "arrived";
  next: Piece | undefined;
}

interface Part {
  readonly start: number;
  readonly bytes: Uint8Array;
}

/** The sending end of a stream of bytes, in which each message follows its length. */
export class SendStream {
  /** All that the peer has acknowledged, in order or not. */
  arrivedBytes = 0;
  private readonly parts: Part[] = [];
  private firstLivePart = 0;
  private queuedEnd = 0;
  private sentEnd = 0;
  private oldest: Piece | undefined;
  private newest: Piece | undefined;
  private readonly lost: Piece[] = [];

  constructor(readonly id: Stream) {}

  get backlog(): number {
    return this.queuedEnd - this.arrivedEnd;
  }

  /** The length of the longest piece that `take` could give now. */
  get readyBytes(): number {
    while (this.lost.length > 0 && this.lost[0]!.state !== "lost") this.lost.shift();
    const lost = this.lost[0];
    if (lost) return lost.end - lost.start;
    return Math.min(this.queuedEnd, this.arrivedEnd + STREAM_LIMITS[this.id]!.windowBytes) - this.sentEnd;
  }

  /** Returns false, and queues nothing, if the backlog would pass its limit. */
  push(message: Uint8Array): boolean {
    const lengthBytes = varintLength(message.length);
    if (this.backlog + lengthBytes + message.length > STREAM_LIMITS[this.id]!.backlogBytes) return false;
    this.append(new ByteWriter(lengthBytes).varint(message.length).finish());
    if (message.length > 0) this.append(message);
    return true;
  }

  /** The next piece to send, lost ones first. `readyBytes` must be above 0. */
  take(maxBytes: number): Piece {
    const length = Math.min(maxBytes, this.readyBytes);
    const lost = this.lost[0];
    if (!lost) {
      const start = this.sentEnd;
      this.sentEnd += length;
      const piece: Piece = { stream: this, start, end: this.sentEnd, state: "sent", next: undefined };
      if (this.oldest) this.newest!.next = piece;
      else this.oldest = piece;
      this.newest = piece;
      return piece;
    }
    if (lost.start + length < lost.end) {
      lost.next = this.lost[0] = { ...lost, start: lost.start + length };
      lost.end = lost.next.start;
      if (this.newest === lost) this.newest = lost.next;
    } else {
      this.lost.shift();
    }
    lost.state = "sent";
    return lost;
  }

  fragmentOf({ start, end }: Piece): Fragment {
    let index = this.partAt(start);
    const first = this.parts[index]!;
    let bytes = first.bytes.subarray(start - first.start, end - first.start);
    if (bytes.length < end - start) {
      let filled = 0;
      for (bytes = new Uint8Array(end - start); filled < bytes.length; index++) {
        const part = this.parts[index]!;
        const content = part.bytes.subarray(start + filled - part.start, end - part.start);
        bytes.set(content, filled);
        filled += content.length;
      }
    }
    return { stream: this.id, offset: start, bytes };
  }

  markArrived(piece: Piece): void {
    if (piece.state !== "arrived") this.arrivedBytes += piece.end - piece.start;
    piece.state = "arrived";
    while (this.oldest?.state === "arrived") this.oldest = this.oldest.next;
    if (this.backlog === 0) {
      this.parts.length = this.firstLivePart = 0;
      return;
    }
    // Each message is let go at once, and the list is shortened only now and then.
    for (const live = this.partAt(this.arrivedEnd); this.firstLivePart < live; )
      delete this.parts[this.firstLivePart++];
    if (this.firstLivePart > this.parts.length / 2) {
      this.parts.splice(0, this.firstLivePart);
      this.firstLivePart = 0;
    }
  }

  markLost(piece: Piece): void {
    if (piece.state !== "sent") return;
    piece.state = "lost";
    this.lost.push(piece);
  }

  /** Makes the piece that holds everything up the next to be sent. */
  retryOldest(): void {
    if (!this.oldest || this.lost[0] === this.oldest) return;
    this.oldest.state = "lost";
    this.lost.unshift(this.oldest);
  }

  private get arrivedEnd(): number {
    return this.oldest?.start ?? this.sentEnd;
  }

  private append(bytes: Uint8Array): void {
    this.parts.push({ start: this.queuedEnd, bytes });
    this.queuedEnd += bytes.length;
  }

  private partAt(offset: number): number {
    let low = this.firstLivePart;
    for (let high = this.parts.length - 1; low < high; ) {
      const middle = (low + high + 1) >>> 1;
      if (this.parts[middle]!.start <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
