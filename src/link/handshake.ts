// What both ends of a handshake share.
//
//   dialler                              acceptor
//   hello                     ->         keeps nothing
//                             <-         cookie (or wrongVersion)
//   open: cookie, Noise 1     ->         half-open
//   open                      <-         accept: Noise 2
//   finish: Noise 3, data     ->         open
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Address } from "../base/address.ts";
import { ByteWriter } from "../base/bytes.ts";
import { type DialName, LINK_VERSION } from "../wire/datagrams.ts";
import type { SessionKeys } from "./noise.ts";

const STAMPS_PER_MS = 16;

/** The outcome of a handshake. */
export interface Session {
  readonly keys: SessionKeys;
  readonly address: Address;
  readonly remoteLinkId: number;
  readonly rttMs: number;
  /** The dialler's last handshake message, which precedes all it sends until it hears from the acceptor. */
  readonly third?: Uint8Array;
}

/** Binds what the handshake says in the clear to its keys. */
export function prologueOf(dial: DialName): Uint8Array {
  return new ByteWriter().bytes(utf8ToBytes("lockstride")).u8(LINK_VERSION).u16(dial.linkId).u32(dial.token).finish();
}

/** A time of which the low 32 bits travel and come back. */
export function stampOf(now: number): number {
  return Math.floor(now * STAMPS_PER_MS);
}

export function ageOfStampMs(stamp: number, now: number): number {
  return ((stampOf(now) - stamp) >>> 0) / STAMPS_PER_MS;
}
