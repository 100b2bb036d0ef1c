// Evidence of a desync is another peer's word. These give nothing if it is unreadable, which must not stop a repair.

import { LockstrideError, MalformedError } from "../../base/errors.ts";
import { decompress } from "../../state/compress.ts";
import { MAX_TRACE_LOG_BYTES } from "../../wire/messages.ts";

export function readLog(compressed: Uint8Array | undefined): string | undefined {
  return unlessUnreadable(() => compressed && new TextDecoder().decode(decompress(compressed, MAX_TRACE_LOG_BYTES)));
}

export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof MalformedError || error instanceof LockstrideError) return undefined;
    throw error;
  }
}
