// Most of a snapshot's time goes into two questions: has a field attributes, and was an object met before? The answer is
// nearly always no. So a snapshot may assume that of common objects, and be proved right in slices while the game goes on.
import type { StateType } from "./classes.ts";
import { attributesOf, ORDINARY } from "./properties.ts";
import { type Shape, tryCompile } from "./readers.ts";

/** About 2 ms. */
const FIELDS_PER_STEP = 32_768;

/** What may be assumed of an object: nothing, that it has no attributes, or also that it occurs only once. */
export const Assumed = { nothing: 0, ordinary: 1, single: 2 } as const;

/** One replica's assumptions about the objects with one list of keys. They shrink for good when one proves wrong. */
export interface Assumption {
  readonly keys: readonly string[];
  readonly screen: ((object: object, prototype: object | null) => number) | undefined;
  most: number;
}

export type Assumptions = WeakMap<Shape, Assumption>;

/** Objects of one type and shape, of which the same was assumed. */
interface Batch {
  readonly type: StateType;
  readonly assumption: Assumption;
  readonly assumed: number;
  readonly objects: object[];
}

/** Checks what one snapshot has assumed. */
export class Inspection {
  /** The objects that the encoder has numbered. */
  readonly ids = new Map<object, number>();
  private readonly batches: Batch[] = [];
  private isRight = true;

  constructor(private readonly assumptions: Assumptions) {}

  /** Whether the snapshot is exact. Nothing until that is known. */
  get outcome(): boolean | undefined {
    return this.batches.length > 0 ? undefined : this.isRight;
  }

  /** Returns a function that says what is assumed of any object: nothing, unless it has this type and shape. */
  assumer(type: StateType, shape: Shape): (object: object) => number {
    const { keys } = shape;
    const assumption = this.assumptions.get(shape) ?? { keys, screen: compileScreen(keys), most: Assumed.single };
    this.assumptions.set(shape, assumption);
    const lists: object[][] = [];
    return (object) => {
      let assumed = 0;
      try {
        assumed = assumption.most && Math.min(assumption.most, assumption.screen?.(object, type.prototype) ?? 0);
      } catch {
        assumption.most = Assumed.nothing;
      }
      if (assumed === Assumed.nothing) return assumed;
      if (lists[assumed]) lists[assumed]!.push(object);
      else {
        lists[assumed] = [object];
        this.batches.push({ type, assumption, assumed, objects: lists[assumed]! });
      }
      return assumed;
    };
  }

  /** Does a slice of the work, and returns the outcome. */
  step(): boolean | undefined {
    const { batches, ids } = this;
    for (let left = FIELDS_PER_STEP; left > 0 && batches.length > 0; ) {
      const { type, assumption, assumed, objects } = batches.at(-1)!;
      const object = objects.pop()!;
      if (objects.length === 0) batches.pop();
      left -= assumption.keys.length + 8;
      // It may have got its attributes after the snapshot, but nobody can tell.
      if (attributesOf(object, type, assumption.keys, 0) !== ORDINARY) assumption.most = Assumed.nothing;
      else if (assumed === Assumed.single && ids.size === ids.set(object, 0).size) assumption.most &&= Assumed.ordinary;
      else continue;
      this.isRight = false;
    }
    if (batches.length === 0) ids.clear();
    return this.outcome;
  }

  finish(): boolean {
    while (this.step() === undefined);
    return this.isRight;
  }
}

/**
 * Rules out at once what the game could undo before the inspection gets there: a hidden field, and by throwing, a read-only
 * one. A field that is not configurable stays so. Only a flat object is taken to be single, since it is part of no cycle.
 */
function compileScreen(keys: readonly string[]): Assumption["screen"] {
  // A JSON string is a JavaScript string literal, so no key can become code.
  const fields = keys.map((key) => `object[${JSON.stringify(key)}]`);
  const source = `"use strict"; return (object, prototype) => {
    if (Array.isArray(object) || ArrayBuffer.isView(object)) return 0;
    let count = 0, assumed = 2;
    for (const key in object) {
      if (Object.prototype.hasOwnProperty.call(object, key) && key !== keys[count++]) return 0;
    }
    if (count !== ${keys.length}) return 0;
    ${fields.map((field, i) => `const v${i} = ${field}; if (typeof v${i} === "object" && v${i} !== null) assumed = 1;`).join("")}
    if (Object.getPrototypeOf(object) !== prototype || !Object.isExtensible(object)) return 0;
    if (Object.getOwnPropertyNames(object).length !== count) return 0;
    ${fields.map((field, i) => `${field} = v${i};`).join("")}
    return assumed;
  };`;
  return tryCompile(source, { keys });
}
