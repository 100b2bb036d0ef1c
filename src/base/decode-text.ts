import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { LockstrideError } from "./errors.ts";

export const NOT_TEXT = "neither UTF-8 nor UTF-16. Save it as UTF-8";

/** For a file that begins with these bytes, by its byte order mark. It throws a `TypeError` on what is not valid. */
export function textDecoderFor(start: Uint8Array): TextDecoder {
  // Stored settings, lists and keys may be UTF-16 without a mark. They begin with an ASCII character.
  const unmarked = start[1] === 0 ? "utf-16le" : start[0] === 0 ? "utf-16be" : "utf-8";
  return new TextDecoder(getBOMEncoding(start) ?? unmarked, { fatal: true });
}

/** The text of a whole file, or a "bad-file" error that begins with `name`. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return textDecoderFor(bytes).decode(bytes);
  } catch {
    throw notText(name);
  }
}

/** Piece by piece, so that a program which keeps a pipe open gets its replies. */
export async function* decodeStream(chunks: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  try {
    for await (const chunk of chunks) {
      decoder ??= textDecoderFor(chunk);
      yield decoder.decode(chunk, { stream: true });
    }
    decoder?.decode();
  } catch (error) {
    throw error instanceof TypeError ? notText(name) : error;
  }
}

function notText(name: string): LockstrideError {
  return new LockstrideError("bad-file", `${name} is ${NOT_TEXT}.`);
}
