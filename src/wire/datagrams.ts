// The link layer's datagrams: those of the handshake, and the encrypted ones after it.

import { ByteReader, ByteWriter } from "../base/bytes.ts";

export const LINK_VERSION = 2;
export const MAX_DATAGRAM_BYTES = 1200;
export const TAG_BYTES = 16;
export const COOKIE_MAC_BYTES = 16;
export const SEALED_HEADER_BYTES = 5;
export const SEALED_OVERHEAD_BYTES = SEALED_HEADER_BYTES + TAG_BYTES;

const NOISE_FIRST_BYTES = 32;
const NOISE_SECOND_BYTES = 98;
const NOISE_THIRD_BYTES = 64;
export const FINISH_OVERHEAD_BYTES = 1 + NOISE_THIRD_BYTES;
/** Padded, so that no answer to a stranger is longer than the question. */
const HELLO_BYTES = 32;

/** A datagram's first byte. STUN, which may share the socket, starts below 0x40. */
export const Code = {
  hello: 0x40,
  wrongVersion: 0x41,
  cookie: 0x42,
  open: 0x43,
  accept: 0x44,
  finish: 0x45,
  packet: 0x46,
  frames: 0x47,
} as const;

/** Names one dial. The token is random, so that only who saw the question can answer it. */
export interface DialName {
  readonly linkId: number;
  readonly token: number;
}

export interface Cookie {
  readonly issuedStamp: number;
  readonly mac: Uint8Array;
}

/** Where many matches share a port, this says which one is dialled: the start of its fingerprint. 0 is any. */
export function hintOf(fingerprint = "0"): number {
  return Number.parseInt(fingerprint.slice(0, 8), 16);
}

export interface Hello extends DialName {
  readonly hint: number;
  readonly code: typeof Code.hello;
  readonly version: number;
  readonly stamp: number;
}

export interface WrongVersion extends DialName {
  readonly code: typeof Code.wrongVersion;
  readonly version: number;
}

export interface CookieOffer extends DialName {
  readonly code: typeof Code.cookie;
  /** The stamp of the question. */
  readonly stamp: number;
  readonly cookie: Cookie;
}

export interface Open extends DialName {
  readonly hint: number;
  readonly code: typeof Code.open;
  readonly stamp: number;
  /** How long the dialler has had the cookie; the rest of its age is a round trip. */
  readonly heldMs: number;
  readonly cookie: Cookie;
  readonly noise: Uint8Array;
}

export interface Accept extends DialName {
  readonly code: typeof Code.accept;
  readonly noise: Uint8Array;
}

export interface Finish {
  readonly code: typeof Code.finish;
  readonly noise: Uint8Array;
  readonly sealed: Sealed;
}

export interface Sealed {
  readonly code: typeof Code.packet | typeof Code.frames;
  readonly linkId: number;
  readonly counterLow: number;
  /** The whole datagram, header and tag included. */
  readonly bytes: Uint8Array;
}

export type Datagram = Hello | WrongVersion | CookieOffer | Open | Accept | Finish | Sealed;

const EXACT_BYTES: Readonly<Record<number, number>> = {
  [Code.wrongVersion]: 8,
  [Code.cookie]: 15 + COOKIE_MAC_BYTES,
  [Code.open]: 21 + COOKIE_MAC_BYTES + NOISE_FIRST_BYTES,
  [Code.accept]: 7 + NOISE_SECOND_BYTES,
};

/** Nothing for a malformed datagram. It never throws, because junk must be cheap. */
export function decodeDatagram(bytes: Uint8Array): Datagram | undefined {
  const code = bytes[0] ?? 0;
  if (code === Code.packet || code === Code.frames) return decodeSealed(bytes);
  if (code === Code.finish) {
    const sealed = decodeSealed(bytes.subarray(FINISH_OVERHEAD_BYTES));
    return sealed && { code, noise: bytes.subarray(1, FINISH_OVERHEAD_BYTES), sealed };
  }
  if (code === Code.hello ? bytes.length < HELLO_BYTES : bytes.length !== EXACT_BYTES[code]) return undefined;

  const reader = new ByteReader(bytes);
  reader.u8();
  const linkId = reader.u16();
  const token = reader.u32();
  switch (code) {
    case Code.hello: {
      // Another version may have a longer hello, and must still learn why it is refused.
      const version = reader.u8();
      if (version === LINK_VERSION && bytes.length > HELLO_BYTES) return undefined;
      return { code, linkId, token, version, stamp: reader.u32(), hint: reader.u32() };
    }
    case Code.wrongVersion:
      return { code, linkId, token, version: reader.u8() };
    case Code.cookie:
      return { code, linkId, token, stamp: reader.u32(), cookie: readCookie(reader) };
    case Code.open: {
      const [stamp, hint] = [reader.u32(), reader.u32()];
      return {
        code,
        linkId,
        token,
        stamp,
        hint,
        heldMs: reader.u16(),
        cookie: readCookie(reader),
        noise: reader.rest(),
      };
    }
    default:
      return { code: Code.accept, linkId, token, noise: reader.rest() };
  }
}

export function encodeDatagram(datagram: Hello | WrongVersion | CookieOffer | Open | Accept): Uint8Array {
  const writer = new ByteWriter().u8(datagram.code).u16(datagram.linkId).u32(datagram.token);
  switch (datagram.code) {
    case Code.hello:
      writer.u8(datagram.version).u32(datagram.stamp).u32(datagram.hint);
      return writer.bytes(new Uint8Array(HELLO_BYTES - writer.length)).finish();
    case Code.wrongVersion:
      return writer.u8(datagram.version).finish();
    case Code.cookie:
      return writeCookie(writer.u32(datagram.stamp), datagram.cookie).finish();
    case Code.open:
      return writeCookie(writer.u32(datagram.stamp).u32(datagram.hint).u16(datagram.heldMs), datagram.cookie)
        .bytes(datagram.noise)
        .finish();
    case Code.accept:
      return writer.bytes(datagram.noise).finish();
  }
}

export function encodeFinish(noise: Uint8Array, sealed: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(FINISH_OVERHEAD_BYTES + sealed.length);
  bytes[0] = Code.finish;
  bytes.set(noise, 1);
  bytes.set(sealed, FINISH_OVERHEAD_BYTES);
  return bytes;
}

export function writeSealedHeader(header: Uint8Array, code: Sealed["code"], linkId: number, counter: number): void {
  header[0] = code;
  header[1] = linkId;
  header[2] = linkId >>> 8;
  header[3] = counter;
  header[4] = counter >>> 8;
}

function decodeSealed(bytes: Uint8Array): Sealed | undefined {
  const code = bytes[0];
  if ((code !== Code.packet && code !== Code.frames) || bytes.length < SEALED_OVERHEAD_BYTES) return undefined;
  return { code, linkId: bytes[1]! | (bytes[2]! << 8), counterLow: bytes[3]! | (bytes[4]! << 8), bytes };
}

function readCookie(reader: ByteReader): Cookie {
  return { issuedStamp: reader.u32(), mac: reader.bytes(COOKIE_MAC_BYTES) };
}

function writeCookie(writer: ByteWriter, cookie: Cookie): ByteWriter {
  return writer.u32(cookie.issuedStamp).bytes(cookie.mac);
}
