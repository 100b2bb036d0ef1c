import { decodeFile } from "../../src/files/container.ts";
import { encodeFile, type FileKind } from "../../src/files/container-format.ts";
import type { FieldSpec, ShapeSpec } from "../../src/game/field-spec.ts";
import { randomOver, seedWords } from "../../src/game/random.ts";
import type { Random } from "../../src/game/types.ts";
import { decodeKeyframe, keyframeRecord, RecordKind } from "../../src/replay/format.ts";
import { compress, decompress } from "../../src/state/compress.ts";

const EDGE_BYTES = [0, 1, 2, 0x7f, 0x80, 0xfe, 0xff];
const MOST_EDITS = 4;
const LONGEST_INVENTED = 5;

export function seeded(seed: number | string): Random {
  return randomOver(Uint32Array.from(seedWords(seed)), () => {});
}

export function oneOf<T>(random: Random, items: readonly T[]): T {
  return items[random.int(0, items.length - 1)]!;
}

/** A few edits of the kinds that break parsers. `donor` is another valid input, to splice from. */
export function mutate(random: Random, input: Uint8Array, donor = input): Uint8Array {
  let bytes: Uint8Array = input.slice();
  for (let left = random.int(1, random.int(1, MOST_EDITS)); left > 0; left--) bytes = edit(random, bytes, donor);
  return bytes;
}

function edit(random: Random, bytes: Uint8Array, donor: Uint8Array): Uint8Array {
  const at = random.int(0, Math.max(0, bytes.length - 1));
  const splice = (removed: number, added: ArrayLike<number>) =>
    new Uint8Array(Buffer.concat([bytes.subarray(0, at), Uint8Array.from(added), bytes.subarray(at + removed)]));
  const from = random.int(0, donor.length);
  switch (random.int(0, 9)) {
    case 0:
      return bytes.slice(0, at);
    case 1:
      return splice(random.int(1, 8), []);
    case 2:
      return splice(random.int(0, 8), donor.subarray(from, from + random.int(1, 32)));
    case 3:
      // A varint of up to 56 bits, where a length may have stood.
      return splice(1, [...Array(random.int(1, 7)).fill(0xff), random.int(0, 0x7f)]);
    case 4:
      return bytes.fill(oneOf(random, EDGE_BYTES), at, at + random.int(1, 4));
    case 5:
      return bytes.fill(random.int(0, 0xff), at, at + 1);
    case 6:
      return bytes.fill(bytes[at]! + oneOf(random, [-1, 1]), at, at + 1);
    default:
      return bytes.fill(bytes[at]! ^ (1 << random.int(0, 7)), at, at + 1);
  }
}

/** Values that fit a shape, often at its bounds. Text is sometimes one of `words`, such as a real fingerprint. */
export function invent(random: Random, shape: ShapeSpec, words: readonly string[] = ["word"]): Record<string, unknown> {
  const some = <T>(most: number, make: () => T) =>
    Array.from({ length: random.int(0, Math.min(most, LONGEST_INVENTED)) }, make);

  function inventValue(field: FieldSpec): unknown {
    switch (field.kind) {
      case "int": {
        const { min, max } = field;
        const [near, any] = [4, max - min].map((span) => Math.min(max, min + Math.floor(random.float() * span)));
        return oneOf(random, [min, max, near, near, any]);
      }
      case "float":
        return oneOf(random, [0, -0, 1e308, random.float()]);
      case "bool":
        return random.int(0, 1) === 1;
      case "string": {
        const noise = String.fromCharCode(...some(field.maxLength, () => random.int(0, oneOf(random, [127, 0xffff]))));
        return oneOf(random, [noise, ...words]).slice(0, field.maxLength);
      }
      case "bytes":
        return Uint8Array.from(some(field.maxLength, () => random.int(0, 0xff)));
      case "enum":
        return oneOf(random, field.values);
      case "list":
        return [...new Set(some(field.maxLength, () => inventValue(field.element)))];
      case "object":
        return invent(random, field.shape, words);
      case "optional":
        return random.int(0, 1) ? inventValue(field.inner) : undefined;
      default:
        return random.int(0, 4);
    }
  }

  return Object.fromEntries(Object.entries(shape).map(([key, field]) => [key, inventValue(field)]));
}

const ODD_TEXTS = ["", " ", "\0", "\ud800", "\u202eab\n", "__proto__", "../..", "%", "'; --", "İß🚂", "x".repeat(3000)];
const ODD_VALUES = [null, true, 0, -1, 0.5, 2 ** 53, 1e308, [], [[]], [null], {}, { toString: 0, valueOf: 0 }];

export function mutateText(random: Random, text: string): string {
  if (random.int(0, 2) === 0) return oneOf(random, ODD_TEXTS);
  return Buffer.from(mutate(random, new TextEncoder().encode(text))).toString();
}

/** One part of a JSON value is dropped, damaged or given another type. */
export function mutateValue(random: Random, value: unknown): unknown {
  const keys = typeof value === "object" && value !== null ? Object.keys(value) : [];
  if (keys.length > 0 && random.int(0, 7)) {
    const key = oneOf(random, keys);
    const copy = Object.assign(Array.isArray(value) ? [] : {}, value) as Record<string, unknown>;
    copy[key] = random.int(0, 5) ? mutateValue(random, copy[key]) : undefined;
    return copy;
  }
  if (typeof value === "string" && random.int(0, 2)) return mutateText(random, value);
  return oneOf<unknown>(random, [...ODD_VALUES, ...ODD_TEXTS]);
}

/** Mostly still JSON, so that the checks behind the parser are reached. */
export function mutateJson(random: Random, value: unknown): Uint8Array {
  const bytesOf = (it: unknown) => new TextEncoder().encode(JSON.stringify(it));
  return random.int(0, 4) ? bytesOf(mutateValue(random, value)) : mutate(random, bytesOf(value));
}

/** Damage to the packed form rarely gets past inflating, so most goes underneath. */
export function mutatePacked(random: Random, packed: Uint8Array): Uint8Array {
  return random.int(0, 3) ? compress(mutate(random, decompress(packed))) : mutate(random, packed);
}

/** Likewise a file's hashes are mostly made right again. */
export function mutateFile(random: Random, kind: FileKind, file: Uint8Array): Uint8Array {
  if (random.int(0, 7) === 0) return mutate(random, file);
  const { records } = decodeFile(kind, file);
  const at = random.int(0, records.length - 1);
  const record = records[at]!;
  if (random.int(0, 7) === 0) return encodeFile(kind, records.toSpliced(at, random.int(0, 1), oneOf(random, records)));
  if (kind === "replay" && record.kind === RecordKind.keyframe && random.int(0, 3)) {
    const keyframe = decodeKeyframe(record.payload);
    const world = keyframe.compressed ? mutatePacked(random, keyframe.world) : mutate(random, keyframe.world);
    return encodeFile(kind, records.with(at, keyframeRecord({ ...keyframe, world })));
  }
  const payload = kind === "save" && at > 0 ? mutatePacked(random, record.payload) : mutate(random, record.payload);
  return encodeFile(kind, records.with(at, { ...record, payload }));
}
