import { NO_BYTES } from "../base/bytes.ts";
import type { Fragment } from "../wire/frames.ts";
import { STREAM_LIMITS, type Stream } from "./streams.ts";

/** Early bytes wait in pages, so that neither tiny nor overlapping fragments can take more room than the window. */
const PAGE_BYTES = 2048;
const MAX_LENGTH_SCALE = 2 ** 49;

export interface MessageSink {
  message(stream: Stream, bytes: Uint8Array): void;
  progress(stream: Stream, receivedBytes: number, totalBytes: number): void;
}

/** The receiving end of a stream: puts fragments in order and cuts them into messages. */
export class ReceiveStream {
  maxMessageBytes: number;
  private offset = 0;
  /** The first half of a page holds bytes; the second holds a 1 for each of them that has arrived. */
  private readonly pages = new Map<number, Uint8Array>();
  private totalBytes = 0;
  /** The weight of the length's next byte, or 0 once the length is complete. */
  private lengthScale = 1;
  private message = NO_BYTES;
  private receivedBytes = 0;

  constructor(
    private readonly id: Stream,
    private readonly sink: MessageSink,
  ) {
    this.maxMessageBytes = STREAM_LIMITS[id]!.defaultMessageBytes;
  }

  isInWindow({ offset, bytes }: Fragment): boolean {
    // A stream that takes no messages has no use for early bytes, which would only hold memory.
    if (this.maxMessageBytes === 0 && offset > this.offset) return false;
    return offset + bytes.length <= this.offset + STREAM_LIMITS[this.id]!.windowBytes;
  }

  /** Returns false if a message is over the limit, after which the stream is useless. */
  add({ offset, bytes }: Fragment): boolean {
    if (offset + bytes.length <= this.offset) return true;
    if (offset > this.offset) {
      this.keep(offset, bytes);
      return true;
    }
    for (let next = bytes.subarray(this.offset - offset); next.length > 0; next = this.kept()) {
      const firstPage = Math.floor(this.offset / PAGE_BYTES);
      this.offset += next.length;
      for (let page = firstPage; (page + 1) * PAGE_BYTES <= this.offset; page++) this.pages.delete(page);
      if (!this.consume(next)) return false;
    }
    if (this.lengthScale === 0) this.sink.progress(this.id, this.receivedBytes, this.totalBytes);
    return true;
  }

  private keep(offset: number, bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      const index = Math.floor((offset + done) / PAGE_BYTES);
      const start = (offset + done) % PAGE_BYTES;
      const part = bytes.subarray(done, done + PAGE_BYTES - start);
      const page = this.pages.get(index) ?? new Uint8Array(2 * PAGE_BYTES);
      this.pages.set(index, page);
      page.set(part, start);
      page.fill(1, PAGE_BYTES + start, PAGE_BYTES + start + part.length);
      done += part.length;
    }
  }

  /** The early bytes that now follow on, up to the end of their page. */
  private kept(): Uint8Array {
    const page = this.pages.get(Math.floor(this.offset / PAGE_BYTES));
    if (!page) return NO_BYTES;
    const start = this.offset % PAGE_BYTES;
    const gap = page.indexOf(0, PAGE_BYTES + start);
    return page.subarray(start, gap < 0 ? PAGE_BYTES : gap - PAGE_BYTES);
  }

  private consume(bytes: Uint8Array): boolean {
    for (let at = 0; at < bytes.length; ) {
      if (this.lengthScale > 0) {
        const byte = bytes[at++]!;
        this.totalBytes += (byte & 0x7f) * this.lengthScale;
        this.lengthScale = byte < 0x80 ? 0 : this.lengthScale * 0x80;
        if (this.totalBytes > this.maxMessageBytes || this.lengthScale > MAX_LENGTH_SCALE) return false;
      } else {
        const part = bytes.subarray(at, at + this.totalBytes - this.receivedBytes);
        this.append(part);
        at += part.length;
      }
      if (this.lengthScale === 0 && this.receivedBytes === this.totalBytes) this.deliver();
    }
    return true;
  }

  /** Grows with what has arrived, never to the declared length at once. */
  private append(part: Uint8Array): void {
    const needed = this.receivedBytes + part.length;
    if (needed > this.message.length) {
      const grown = new Uint8Array(Math.min(this.totalBytes, 2 * needed));
      grown.set(this.message);
      this.message = grown;
    }
    this.message.set(part, this.receivedBytes);
    this.receivedBytes = needed;
  }

  private deliver(): void {
    const { message } = this;
    this.message = NO_BYTES;
    this.totalBytes = this.receivedBytes = 0;
    this.lengthScale = 1;
    this.sink.message(this.id, message);
  }
}
