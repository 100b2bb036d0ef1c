// What an encrypted datagram holds: acknowledgements, fragments of messages, and a packet.

import { ByteReader, ByteWriter, NO_BYTES, varintLength } from "../base/bytes.ts";
import { MalformedError } from "../base/errors.ts";
import { MAX_DATAGRAM_BYTES } from "./datagrams.ts";

const STREAM_COUNT = 3;
export const CHALLENGE_BYTES = 8;
export const MAX_ACK_BITMAP_BYTES = 32;
/** An acknowledgement held this long says nothing about the round trip. */
export const MAX_ACK_DELAY_MS = 1000;
/** The flags, a fragment's position and its length, at their longest. */
export const FRAGMENT_OVERHEAD_BYTES = 11;

export interface Ack {
  /** The low 16 bits of the highest counter received. */
  readonly highestLow: number;
  readonly delayMs: number;
  /** The share of datagrams that did not arrive, in 255ths. */
  readonly loss: number;
  /** Bit `i` says that counter `highest - 1 - i` arrived. */
  readonly bitmap: Uint8Array;
}

export interface Fragment {
  readonly stream: number;
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** What one datagram of code `frames` holds. */
export interface Frames {
  ack?: Ack | undefined;
  /** Asks for an acknowledgement at once. */
  ping?: boolean;
  close?: boolean;
  challenge?: Uint8Array;
  answer?: Uint8Array;
  fragment?: Fragment | undefined;
  packet?: Uint8Array;
}

const ACK = 1;
const BITMAP = 2;
const PING = 4;
const CLOSE = 8;
const CHALLENGE = 16;
const ANSWER = 32;
const FRAGMENT = 64;
const PACKET = 128;

export function ackLength(ack: Ack | undefined): number {
  if (!ack) return 0;
  return 3 + varintLength(ack.delayMs) + (ack.bitmap.length > 0 ? 1 + ack.bitmap.length : 0);
}

// Encoding never nests, so one buffer serves every link.
const writer = new ByteWriter(MAX_DATAGRAM_BYTES);

/** A ping without fragment or packet may be padded to a length, to try whether the route carries it. */
export function encodeFrames(frames: Frames, paddedLength = 0): Uint8Array {
  const { ack, challenge, answer, fragment, packet } = frames;
  writer.length = 0;
  writer.u8(
    (ack ? ACK : 0) |
      (ack?.bitmap.length ? BITMAP : 0) |
      (frames.ping ? PING : 0) |
      (frames.close ? CLOSE : 0) |
      (challenge ? CHALLENGE : 0) |
      (answer ? ANSWER : 0) |
      (fragment ? FRAGMENT : 0) |
      (packet ? PACKET : 0),
  );
  if (ack) writer.u16(ack.highestLow).varint(ack.delayMs).u8(ack.loss);
  if (ack?.bitmap.length) writer.block(ack.bitmap);
  if (challenge) writer.bytes(challenge);
  if (answer) writer.bytes(answer);
  if (fragment) {
    writer.varint(fragment.offset * STREAM_COUNT + fragment.stream);
    if (packet) writer.varint(fragment.bytes.length);
    writer.bytes(fragment.bytes);
  }
  if (packet) writer.bytes(packet);
  while (writer.length < paddedLength) writer.u8(0);
  return writer.finish();
}

/** Throws `MalformedError`. The result holds views of `bytes`. */
export function decodeFrames(bytes: Uint8Array): Frames {
  const reader = new ByteReader(bytes);
  const flags = reader.u8();
  if (flags === 0 || (flags & (ACK | BITMAP)) === BITMAP) throw new MalformedError("the flags make no sense");
  const frames: Frames = {};
  if (flags & ACK) {
    frames.ack = {
      highestLow: reader.u16(),
      delayMs: reader.varint(MAX_ACK_DELAY_MS),
      loss: reader.u8(),
      bitmap: flags & BITMAP ? reader.block(MAX_ACK_BITMAP_BYTES) : NO_BYTES,
    };
  }
  if (flags & PING) frames.ping = true;
  if (flags & CLOSE) frames.close = true;
  if (flags & CHALLENGE) frames.challenge = reader.bytes(CHALLENGE_BYTES);
  if (flags & ANSWER) frames.answer = reader.bytes(CHALLENGE_BYTES);
  if (flags & FRAGMENT) {
    const position = reader.varint();
    const stream = position % STREAM_COUNT;
    const content = flags & PACKET ? reader.block() : reader.rest();
    if (content.length === 0) throw new MalformedError("a fragment is empty");
    frames.fragment = { stream, offset: (position - stream) / STREAM_COUNT, bytes: content };
  }
  if (flags & PACKET) frames.packet = reader.rest();
  if (!frames.ping) reader.end();
  return frames;
}
