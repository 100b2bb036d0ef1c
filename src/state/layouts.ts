// Moves the fields of one object into another with the same keys, for `StateCopier`.

import type { StateType } from "./classes.ts";
import { type Fields, fieldNames, isObject } from "./contents.ts";
import { ObjectFactory } from "./object-factory.ts";
import { MAX_SHAPE_KEYS, tryCompile } from "./readers.ts";
import { ShapeNode } from "./shapes.ts";

const USES_BEFORE_COMPILING = 256;
/** Dictionaries make ever new lists of keys. */
const MAX_CACHED_KEYS = 2 ** 16;
const EMPTY = { field: (): number => 0 };

export interface FieldSource {
  field(value: unknown, holder: object, key: string): unknown;
}

/** "nested" leaves work for `link`. */
type Outcome = "unlike" | "flat" | "nested";
type Compiled = Pick<Layout, "assign" | "link">;

/** One type with one list of keys. */
export class Layout {
  private readonly factory: ObjectFactory;
  private compiled: Compiled | undefined = undefined;
  private uses = 0;

  constructor(
    private readonly type: StateType,
    private readonly keys: readonly string[],
  ) {
    this.factory = new ObjectFactory(type, keys);
  }

  /** With every key, for `link` to fill. */
  create(): object {
    const object = this.factory.create();
    this.factory.fill(object, EMPTY);
    return object;
  }

  /** Checks that both objects still have this layout, and if they hold primitives alone, makes them equal. */
  assign(source: Fields, twin: Fields): Outcome {
    if (this.compiled !== undefined) return this.compiled.assign(source, twin);
    return this.fits(source) && this.fits(twin) ? "nested" : "unlike";
  }

  link(source: Fields, twin: Fields, copier: FieldSource): void {
    const { compiled, keys, type } = this;
    if (compiled !== undefined) {
      compiled.link(source, twin, copier);
      return;
    }
    if (++this.uses === USES_BEFORE_COMPILING && type.kind === "object" && keys.length <= MAX_SHAPE_KEYS) {
      this.compiled = compile(type, keys);
    }
    for (const key of keys) {
      const value = source[key];
      twin[key] = isObject(value) ? copier.field(value, twin, key) : value;
    }
  }

  private fits(object: object): boolean {
    const keys = fieldNames(object);
    const isAlike = keys.length === this.keys.length && keys.every((key, index) => key === this.keys[index]);
    return isAlike && Object.getPrototypeOf(object) === this.type.prototype && Object.isExtensible(object);
  }
}

function compile({ prototype }: StateType, keys: readonly string[]): Compiled | undefined {
  // A JSON string is a JavaScript string literal, so no key can become code.
  const each = (statement: (key: string) => string): string =>
    keys.map((key) => statement(JSON.stringify(key))).join("\n");
  // Once an engine has checked an object's layout for a load, its prototype costs next to nothing.
  const fits = (object: string): string => `count = 0;
    for (const key in ${object}) {
      if (Object.prototype.hasOwnProperty.call(${object}, key) && key !== keys[count++]) return "unlike";
    }
    value = ${object}[${JSON.stringify(keys[0] ?? "")}];
    if (count !== ${keys.length} || Object.getPrototypeOf(${object}) !== prototype || !Object.isExtensible(${object})) return "unlike";`;
  const isNested = 'typeof value === "object" && value !== null';
  const source = `"use strict"; return {
    assign(source, twin) {
      let count, value;
      ${fits("source")} ${fits("twin")}
      ${each((key) => `value = source[${key}]; if (${isNested}) return "nested"; twin[${key}] = value;`)}
      return "flat";
    },
    link(source, twin, copier) {
      let value;
      ${each((key) => `value = source[${key}]; if (${isNested}) twin[${key}] = copier.field(value, twin, ${key}); else twin[${key}] = value;`)}
    },
  };`;
  return tryCompile(source, { keys, prototype });
}

export class Layouts {
  private readonly byType = new Map<StateType, ShapeNode<Layout>>();
  private keyCount = 0;

  of(type: StateType, keys: readonly string[]): Layout {
    if (this.keyCount > MAX_CACHED_KEYS) {
      this.byType.clear();
      this.keyCount = 0;
    }
    if (!this.byType.has(type)) this.byType.set(type, new ShapeNode());
    const node = this.byType.get(type)!.find(keys);
    if (!node.value) this.keyCount += keys.length;
    node.value ??= new Layout(type, keys);
    return node.value;
  }
}
