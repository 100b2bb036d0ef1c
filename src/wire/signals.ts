// What two machines tell each other through the coordinator to find a route, and the datagrams that try one.
//
//   caller -> callee   offer    its addresses; the callee beckons to them
//   callee -> caller   answer   its addresses; the caller knocks at them
//   either way         rtc      WebRTC's own signals
//   caller -> callee   relay    a ticket, when nothing else has worked, and another when the relay fails or drains
//   callee -> caller   relayReply   whether its player consents
//   either way         turn     WebRTC's signals for a connection through TURN, once both have consented

import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js";
import { t, type ValueOf } from "../game/fields.ts";
import { uint32 } from "./common-fields.ts";
import { codecOf, type MessageOf } from "./fields.ts";

const VERSION = 1;
export const CALL_ID_BYTES = 8;
export const MAX_CANDIDATES = 8;

/** Random, in hex. Only the two ends and the coordinator know it. */
const call = t.string(2 * CALL_ID_BYTES);
const addresses = t.list(t.string(64), MAX_CANDIDATES);

/** How a machine might be reached. */
const candidates = t.object({
  udp: t.bool(),
  rtc: t.bool(),
  /** On its own networks. */
  local: addresses,
  /** As the coordinator sees it. */
  outside: addresses,
  /** The coordinator's probe got through unasked. */
  isOpen: t.bool(),
});

// The position in this table is the kind on the wire: append, never reorder.
export const SHAPES = {
  /** `pass` is the invite code, or among members the match's id. */
  offer: { call, round: uint32, pass: t.string(32), candidates },
  answer: { call, round: uint32, candidates },
  rtc: { call, round: uint32, text: t.string(8192) },
  relay: { call, ticket: t.optional(t.bytes(512)), isUrgent: t.bool() },
  relayReply: { call, reply: t.enum(["asking", "accepted", "refused"]) },
  turn: { call, round: uint32, text: t.string(8192) },
};

export type Candidates = ValueOf<typeof candidates>;
export type Signal<Kind extends keyof typeof SHAPES = keyof typeof SHAPES> = MessageOf<typeof SHAPES, Kind>;

const codec = codecOf(SHAPES);

export function encodeSignal(signal: Signal): Uint8Array {
  return concatBytes(Uint8Array.of(VERSION), codec.encode(signal));
}

export function decodeSignal(bytes: Uint8Array): Signal | undefined {
  return bytes[0] === VERSION ? codec.decode(bytes.subarray(1)) : undefined;
}

/**
 * A beckon opens the callee's router and shows the caller a port. A knock opens the caller's, and its echo proves
 * that the route works both ways. All are the same size, so none amplifies.
 */
export const Punch = { beckon: 0xf0, knock: 0xf1, echo: 0xf2 } as const;
export type Punch = (typeof Punch)[keyof typeof Punch];

export function encodePunch(punch: Punch, id: string): Uint8Array {
  return Uint8Array.of(punch, ...hexToBytes(id));
}

export function decodePunch(bytes: Uint8Array): { punch: Punch; call: string } | undefined {
  const punch = bytes[0] as Punch;
  const isPunch = bytes.length === 1 + CALL_ID_BYTES && punch >= Punch.beckon && punch <= Punch.echo;
  return isPunch ? { punch, call: bytesToHex(bytes.subarray(1)) } : undefined;
}
