// Makes up arguments from a command's field types.

import { isWholeNumber } from "../../base/numbers.ts";
import type { FieldSpec, ShapeSpec } from "../../game/field-spec.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import type { Random } from "../../game/types.ts";
import { isObject } from "../../state/contents.ts";
import { forEachChild } from "../../state/validity.ts";

const MAX_ELEMENTS = 8;
const FLOAT_RANGE = 100;
const SMALL_SPAN = 16;
/** With pairs that languages put in different orders. */
const LETTERS = "aAbBzZäÄiIı 1";
const MAX_ID_CANDIDATES = 50_000;
const MAX_ID_TRIES = 2000;
const ID_CANDIDATES_KEEP_TICKS = 20;

export interface GeneratorContext {
  readonly state: unknown;
  readonly tick: number;
  readonly sender: number;
  readonly seats: readonly number[];
}

export class ArgumentGenerator {
  private candidates: number[] = [];
  private candidatesTick = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly rules: Rulebook,
    private readonly random: Random,
  ) {}

  values(shape: ShapeSpec, situation: GeneratorContext): Record<string, unknown> {
    return Object.fromEntries(Object.entries(shape).map(([key, field]) => [key, this.value(field, situation)]));
  }

  private value(field: FieldSpec, situation: GeneratorContext): unknown {
    const { random } = this;
    const some = <T>(maxLength: number, make: () => T) =>
      Array.from({ length: random.int(0, Math.min(maxLength, MAX_ELEMENTS)) }, make);
    switch (field.kind) {
      case "int":
        return this.integer(field.min, field.max);
      case "float":
        return (random.float() * 2 - 1) * random.pick([1, FLOAT_RANGE]);
      case "bool":
        return random.int(0, 1) === 1;
      case "string":
        return some(field.maxLength, () => random.pick(LETTERS)).join("");
      case "bytes":
        return Uint8Array.from(some(field.maxLength, () => random.int(0, 255)));
      case "enum":
        return random.pick(field.values);
      case "list":
        return some(field.maxLength, () => this.value(field.element, situation));
      case "object":
        return this.values(field.shape, situation);
      case "optional":
        return random.int(0, 2) === 0 ? undefined : this.value(field.inner, situation);
      case "player":
        return situation.seats.length > 0 ? random.pick(situation.seats) : 0;
      default:
        return this.id(field.kind === "owned", situation);
    }
  }

  /** Often near zero, where an index into the state is likely to hit something. */
  private integer(min: number, max: number): number {
    const { random } = this;
    const roll = random.int(1, 10);
    if (roll === 1) return random.pick([min, max]);
    const near = Math.min(Math.max(0, min), max);
    const span = roll <= 4 ? SMALL_SPAN : Number.MAX_SAFE_INTEGER / 4;
    return random.int(Math.ceil(Math.max(min, near - span)), Math.floor(Math.min(max, near + span)));
  }

  /** Only `ownerOf` knows what is an id, so it is asked about the whole numbers that the state holds. */
  private id(mustOwn: boolean, { state, tick, sender }: GeneratorContext): number {
    if (tick - this.candidatesTick >= ID_CANDIDATES_KEEP_TICKS) {
      this.candidates = this.random.shuffle(wholeNumbersIn(state, this.rules));
      this.candidatesTick = tick;
    }
    const { candidates } = this;
    const first = this.random.int(0, candidates.length - 1);
    for (let i = 0; i < Math.min(candidates.length, MAX_ID_TRIES); i++) {
      const id = candidates[(first + i) % candidates.length]!;
      const owner = this.ownerOf(state, id);
      if (mustOwn ? owner === sender : owner !== undefined) return id;
    }
    return candidates[first]!;
  }

  private ownerOf(state: unknown, id: number): unknown {
    try {
      return this.rules.ownerOf?.(state, id);
    } catch {
      // Then it is no id. A command is sent with it only for want of another.
      return undefined;
    }
  }
}

/** Values, keys and indices. */
function wholeNumbersIn(state: unknown, { classes }: Rulebook): number[] {
  const numbers = new Set([0]);
  const objects = new Set([state as object]);
  const visit = (value: unknown): void => {
    if (isObject(value)) objects.add(value);
    else if (isWholeNumber(value, 1)) numbers.add(value);
  };
  for (const object of objects) {
    const type = classes.typeOf(object);
    if (!type || type.foreign || numbers.size >= MAX_ID_CANDIDATES) continue;
    if (type.kind === "object") for (const key of Object.keys(object)) visit(Number(key));
    const length = type.kind === "array" || type.kind === "view" ? ((object as unknown[]).length ?? 0) : 0;
    for (let i = 0; i < Math.min(length, MAX_ID_TRIES); i++) for (const n of [i, (object as unknown[])[i]]) visit(n);
    forEachChild(object, type, visit);
  }
  return [...numbers];
}
