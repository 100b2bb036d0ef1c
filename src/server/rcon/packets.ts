// Source RCON over TCP: size, id and type as little-endian int32, then the body and two zero bytes.
//
//   client                      server
//   SIGN_IN id password   ──▶
//                         ◀──   SIGNED_IN id, or SIGNED_IN -1 for a wrong password
//   COMMAND id line       ──▶
//                         ◀──   REPLY id text, or FAILED id text for a refusal if the id is OWN_CLIENT_ID
//   REPLY id              ──▶   (how some clients find the end of a reply)
//                         ◀──   REPLY id, and then REPLY id 00 01 00 00

import { MalformedError } from "../../base/errors.ts";

export const REPLY = 0;
export const FAILED = 1;
export const COMMAND = 2;
export const SIGNED_IN = 2;
export const SIGN_IN = 3;
export const REFUSED_ID = -1;
/** Source follows a mirrored empty packet with this, and python-valve waits for it. */
export const END_OF_REPLY = "\0\x01\0\0";
/** The protocol has no word for failure, so only a client that asks for one gets it. Other servers just echo the id. */
export const OWN_CLIENT_ID = 0x4b434f4c;

const SIZE_BYTES = 4;
/** What `size` counts besides the body. */
const FRAME_BYTES = 10;
const MAX_REQUEST_SIZE = 4096;
export const MAX_REPLY_SIZE = 2 ** 20;
export const MAX_BODY_BYTES = MAX_REQUEST_SIZE - FRAME_BYTES;

export interface Packet {
  readonly id: number;
  readonly type: number;
  readonly body: string;
}

export function encodePacket({ id, type, body }: Packet): Buffer {
  const size = Buffer.byteLength(body) + FRAME_BYTES;
  const bytes = Buffer.alloc(SIZE_BYTES + size);
  bytes.writeInt32LE(size, 0);
  bytes.writeInt32LE(id, 4);
  bytes.writeInt32LE(type, 8);
  bytes.write(body, 12);
  return bytes;
}

/**
 * The packets of a byte stream, however it was cut. It reads on only when asked for the next one, so TCP holds back a
 * sender who is ahead. Throws `MalformedError`, after which the stream cannot be trusted.
 */
export async function* readPackets(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  maxSize = MAX_REQUEST_SIZE,
): AsyncGenerator<Packet, void> {
  let unread = Buffer.alloc(0);
  for await (const chunk of chunks) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= SIZE_BYTES) {
      const size = unread.readInt32LE(0);
      if (size < FRAME_BYTES || size > maxSize) {
        throw new MalformedError(`a packet's size is ${size}, not ${FRAME_BYTES} to ${maxSize}`);
      }
      const end = SIZE_BYTES + size;
      if (unread.length < end) break;
      if (unread.readUInt16LE(end - 2) !== 0) throw new MalformedError("a packet does not end in two zero bytes");
      yield { id: unread.readInt32LE(4), type: unread.readInt32LE(8), body: unread.toString("utf8", 12, end - 2) };
      unread = unread.subarray(end);
    }
  }
}
