import { ByteReader } from "../base/bytes.ts";
import { MalformedError } from "../base/errors.ts";
import { FIRST_TAG, MAGIC, ONE_BYTE_LIMIT, PLAIN_SHAPE, Tag } from "../state/snapshot-format.ts";

/** The root is a plain object, of the first shape. */
const ROOT = [Tag.object, 0, PLAIN_SHAPE];
/** A string that is written out, a byte for each character, has four times its length in front. */
const LENGTH_SCALE = 4;

/** The tick is the first value in a save's snapshot. The state comes after it, and only its game can restore that. */
export function tickOf(snapshot: Uint8Array): number {
  const input = new ByteReader(snapshot);
  const isSnapshot = MAGIC.every((byte) => byte === input.u8()) && input.u8() > 0;
  const keyCount = isSnapshot && ROOT.every((byte) => byte === input.u8()) ? input.varint(input.remaining) : 0;
  const keys = Array.from({ length: keyCount }, () => input.bytes(Math.floor(input.varint() / LENGTH_SCALE)));
  if (keys[0]?.length === "tick".length && String.fromCharCode(...keys[0]) === "tick") {
    const tag = input.u8();
    if (tag < ONE_BYTE_LIMIT) return tag;
    if (tag < FIRST_TAG) return ((tag - ONE_BYTE_LIMIT) << 8) | input.u8();
    if (tag === Tag.positive) return input.varint();
  }
  throw new MalformedError("it holds no game");
}
