import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

export const NOT_TEXT = "neither UTF-8 nor UTF-16. Save it as UTF-8";

/** For a file that begins with these bytes, by its byte order mark. It throws a `TypeError` on what is not valid. */
export function textDecoderFor(start: Uint8Array): TextDecoder {
  // Stored settings, lists and keys may be UTF-16 without a mark. They begin with an ASCII character.
  const unmarked = start[1] === 0 ? "utf-16le" : start[0] === 0 ? "utf-16be" : "utf-8";
  return new TextDecoder(getBOMEncoding(start) ?? unmarked, { fatal: true });
}
