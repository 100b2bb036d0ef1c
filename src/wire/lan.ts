// LAN search:
//
//   searcher -> broadcast   question   a game, and which part of each host's notice it wants
//   host     -> searcher    answer     that part, and how many there are
//
// A question is padded to the size of the longest answer, so a forged one gains its sender nothing.

import { ByteReader, ByteWriter } from "../base/bytes.ts";
import { unlessMalformed } from "../base/errors.ts";
import { t, type ValuesOf } from "../game/fields.ts";
import { counter, uint32 } from "./common-fields.ts";
import { NOTICE } from "./coordinator.ts";
import { decodeValues, encodeValues } from "./fields.ts";

/** UDP. All hosts on a computer share it. */
export const LAN_PORT = 7339;
const QUESTION_BYTES = 1200;
const MAX_NOTICE_PARTS = 16;

const Code = { question: 0xf4, answer: 0xf5 } as const;
const VERSION = 2;
/** With an answer's other fields, still less than a question. */
const PART_BYTES = 1150;

const partNumber = t.int(0, MAX_NOTICE_PARTS - 1);

export const QUESTION = { nonce: uint32, gameHash: uint32, part: partNumber };
export const ANSWER = {
  nonce: uint32,
  /** The same on every subnet that the host is on. */
  hostId: uint32,
  port: t.int(1, 0xffff),
  elapsedMs: counter,
  /** Of the whole notice, which may change between two questions. */
  noticeHash: uint32,
  part: partNumber,
  lastPart: partNumber,
  bytes: t.bytes(PART_BYTES),
};

export type Question = ValuesOf<typeof QUESTION>;
export type Answer = ValuesOf<typeof ANSWER>;
/** What a host says of its match. */
export type Notice = ValuesOf<typeof NOTICE>;

export function encodeQuestion(question: Question): Uint8Array {
  const datagram = new Uint8Array(QUESTION_BYTES);
  datagram.set(frame(Code.question, encodeValues(QUESTION, question)));
  return datagram;
}

export function decodeQuestion(datagram: Uint8Array): Question | undefined {
  if (datagram.length !== QUESTION_BYTES || !opensWith(Code.question, datagram)) return undefined;
  return unlessMalformed(() => decodeValues(QUESTION, new ByteReader(datagram.subarray(2)).block()));
}

export function encodeAnswer(answer: Answer): Uint8Array {
  return frame(Code.answer, encodeValues(ANSWER, answer));
}

export function decodeAnswer(datagram: Uint8Array): Answer | undefined {
  if (!opensWith(Code.answer, datagram)) return undefined;
  return unlessMalformed(() => {
    const input = new ByteReader(datagram.subarray(2));
    const answer = decodeValues(ANSWER, input.block());
    input.end();
    return answer.part <= answer.lastPart ? answer : undefined;
  });
}

/** Leaves out the last players of a notice that would take too many parts. */
export function encodeNotice(notice: Notice): Uint8Array {
  for (let count = notice.players.length; ; count = Math.floor(count * 0.9)) {
    const bytes = encodeValues(NOTICE, { ...notice, players: notice.players.slice(0, count) });
    if (bytes.length <= MAX_NOTICE_PARTS * PART_BYTES || count === 0) return bytes;
  }
}

export function partsOf(notice: Uint8Array): Uint8Array[] {
  const length = Math.ceil(notice.length / PART_BYTES);
  return Array.from({ length }, (_, part) => notice.subarray(part * PART_BYTES, (part + 1) * PART_BYTES));
}

export function decodeNotice(bytes: Uint8Array): Notice | undefined {
  return unlessMalformed(() => decodeValues(NOTICE, bytes));
}

function frame(code: number, fields: Uint8Array): Uint8Array {
  return new ByteWriter().u8(code).u8(VERSION).block(fields).finish();
}

function opensWith(code: number, datagram: Uint8Array): boolean {
  return datagram[0] === code && datagram[1] === VERSION;
}
