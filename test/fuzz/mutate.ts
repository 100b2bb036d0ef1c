import type { FieldSpec, ShapeSpec } from "../../src/game/field-spec.ts";
import { randomOver, seedWords } from "../../src/game/random.ts";
import type { Random } from "../../src/game/types.ts";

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
