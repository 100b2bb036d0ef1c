import { MalformedError } from "../base/errors.ts";
import { PLAIN_OBJECT, type StateType } from "./classes.ts";
import { type Fields, isIndex } from "./contents.ts";

/** A longer key is not parsed once for each object, which would cost time out of proportion to the snapshot. */
const MAX_PARSED_KEY_LENGTH = 64;
const MAX_BATCH_FIELDS = 1024;

/**
 * Makes the objects of one shape of a snapshot.
 *
 * An object that grows key by key becomes a slow dictionary in V8, and one integer key can reserve kilobytes.
 * `JSON.parse` has neither fault: it lays objects out as literals are, and makes `__proto__` an ordinary key.
 */
export class ObjectFactory {
  private readonly json: string;
  /** How many leading keys a new object has already. */
  private readonly parsedCount: number;
  /** Keys that an assignment would hand to the prototype, such as a setter's or `__proto__`. */
  private readonly inherited: readonly boolean[];
  private stock: object[] = [];
  private created = 0;
  private filledAny = false;

  constructor(
    readonly type: StateType,
    readonly keys: readonly string[],
  ) {
    checkKeys(type, keys);
    const parsable = (key: string): boolean =>
      type === PLAIN_OBJECT ? key.length <= MAX_PARSED_KEY_LENGTH : type.kind === "object" && isIndex(key);
    const firstOther = keys.findIndex((key) => !parsable(key));
    this.parsedCount = firstOther < 0 ? keys.length : firstOther;
    this.json = `{${keys.slice(0, this.parsedCount).map((key) => `${JSON.stringify(key)}:0`)}}`;
    this.inherited = keys.map((key) => type.prototype !== null && key in type.prototype);
  }

  /** An object with the right prototype, made without running a constructor of the game's. */
  create(): object {
    const { kind, prototype } = this.type;
    if (this.type === PLAIN_OBJECT) return this.parse();
    if (kind === "array") return Object.setPrototypeOf([], prototype);
    if (kind === "map") return Object.setPrototypeOf(new Map(), prototype);
    if (kind === "set") return Object.setPrototypeOf(new Set(), prototype);
    return this.parsedCount > 0 ? Object.setPrototypeOf(this.parse(), prototype) : Object.create(prototype);
  }

  /** Sets all fields, in order, to what `source` gives. */
  fill(object: object, source: { field(object: object, key: string): unknown }): void {
    const { keys, parsedCount, inherited, filledAny } = this;
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i]!;
      const value = source.field(object, key);
      // Defining the first object's fields lays down a fast layout, which assignments to the others then follow.
      if (i < parsedCount || (filledAny && !inherited[i])) (object as Fields)[key] = value;
      else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
    }
    this.filledAny = true;
  }

  private parse(): object {
    if (this.stock.length === 0) {
      const count = Math.max(1, Math.min(this.created, Math.floor(MAX_BATCH_FIELDS / (this.parsedCount + 1))));
      this.stock = JSON.parse(`[${`${this.json},`.repeat(count - 1)}${this.json}]`).reverse();
      this.created += count;
    }
    return this.stock.pop()!;
  }
}

/** Accepts only what `Object.keys` can return: no repeats, and indices first, ascending. */
function checkKeys({ kind }: StateType, keys: readonly string[]): void {
  let lowestIndex = kind === "array" ? Number.POSITIVE_INFINITY : 0;
  for (const key of keys) {
    const index = isIndex(key) ? Number(key) : Number.POSITIVE_INFINITY;
    if (index < lowestIndex) throw new MalformedError("an object's keys are out of order");
    lowestIndex = index;
  }
  if (new Set(keys).size < keys.length) throw new MalformedError("an object has a key twice");
  if (kind === "foreign" && keys.length > 0) throw new MalformedError("a foreign object has fields");
}
