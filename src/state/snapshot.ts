import { LockstrideError, MalformedError, messageOf } from "../base/errors.ts";
import type { ClassRegistry } from "./classes.ts";
import { Decoder } from "./decoder.ts";
import { type EncodeOptions, Encoder } from "./encoder.ts";
import { explainInvalid } from "./validity.ts";

export { MAX_SNAPSHOT_BYTES } from "./limits.ts";

const WARM_UP_RUNS = 10;
/** V8 discards optimised code once it has collected the last object of a class that the code handles. */
let keptAlive: Encoder | undefined;

/**
 * A large state is mostly one kind of object. V8 would optimise the encoder for that kind alone, give up on the root of
 * the next snapshot, and take longer than a tick over it. So it is first shown some of every kind.
 */
function warmUp(classes: ClassRegistry): Encoder {
  const values = [0, 200, 1e6, 2 ** 40, -1, 0.5, 0.1, Number.NaN, "a", "a", true, null, undefined];
  const objects = values.map((value, index) => ({ [`key${index}`]: value, values }));
  const sample = [
    objects,
    objects,
    [0],
    [0.5],
    [{ a: 0 }, { a: 0 }],
    new Map([[0, 0]]),
    new Set(),
    new Uint8Array(2048),
  ];
  const encoder = new Encoder(classes);
  for (let round = 0; round < WARM_UP_RUNS; round++) new Encoder(classes).run(sample);
  encoder.run(sample);
  return encoder;
}

/**
 * The state as bytes. Equal states give equal bytes on every engine.
 * Throws `invalid-state`, naming the path, for a value that a state cannot hold.
 */
export function encodeState(value: unknown, classes: ClassRegistry, options?: EncodeOptions): Uint8Array {
  if (!keptAlive) keptAlive = warmUp(classes);
  try {
    return new Encoder(classes, options).run(value);
  } catch (failure) {
    throw explainInvalid(value, classes, failure, options?.name);
  }
}

/**
 * Restores a state from untrusted bytes, with which it shares no memory.
 * Throws `incompatible` for a newer format, and `MalformedError` for anything else that is wrong.
 */
export function decodeState(bytes: Uint8Array, classes: ClassRegistry): unknown {
  try {
    return new Decoder(bytes, classes).run();
  } catch (cause) {
    if (cause instanceof MalformedError || cause instanceof LockstrideError) throw cause;
    // Engines have limits of their own, such as the size of a bigint or of a Map.
    throw new MalformedError(`the snapshot cannot be restored: ${messageOf(cause)}`, { cause });
  }
}
