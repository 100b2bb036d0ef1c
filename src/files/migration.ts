// Brings what another build of the game saved up to today's.

import { LockstrideError, messageOf } from "../base/errors.ts";
import { isRecord, ownValue, type ShapeSpec } from "../game/field-spec.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { checkValue } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import { ClassRegistry, type Kind, PLAIN_OBJECT, type StateType } from "../state/classes.ts";
import { freeState } from "../state/free.ts";
import { decodeState, encodeState } from "../state/snapshot.ts";

export interface SavedClass {
  readonly name: string;
  readonly kind: Kind;
}

const BUILT_IN_PROTOTYPES: Partial<Record<Kind, object>> = {
  array: Array.prototype,
  map: Map.prototype,
  set: Set.prototype,
};

/** Today's classes, and plain stand-ins for those that have since been removed, renamed or registered another way. */
class FormerClasses extends ClassRegistry {
  private readonly kinds: Map<string, Kind>;

  constructor(
    private readonly today: ClassRegistry,
    saved: readonly SavedClass[],
    private readonly loadsForeign: boolean,
  ) {
    const { constants } = today;
    super(
      {},
      { nameOf: (value) => constants.nameOf(value), named: (name) => constants.named(name) ?? { constant: name } },
    );
    this.kinds = new Map(saved.map(({ name, kind }) => [name, kind]));
  }

  override typeOf(object: object): StateType | undefined {
    return this.today.typeOf(object);
  }

  override named(name: string): StateType | undefined {
    const kind = this.kinds.get(name);
    const current = this.today.named(name);
    if (kind === undefined || (current?.kind === kind && (kind !== "foreign" || this.loadsForeign))) return current;
    const foreign = { class: Object, save: (instance: object) => instance, load: (saved: unknown) => ({ saved }) };
    const prototype = BUILT_IN_PROTOTYPES[kind] ?? Object.prototype;
    return { ...PLAIN_OBJECT, kind, name, prototype, foreign: kind === "foreign" ? foreign : undefined };
  }
}

/**
 * Restores another version's snapshot. A foreign object that today's `load` cannot make arrives as `{ saved }`,
 * and a constant that is gone as `{ constant }`, with its name.
 */
export function decodeFormerState(bytes: Uint8Array, rules: Rulebook, saved: readonly SavedClass[]): unknown {
  try {
    return decodeState(bytes, new FormerClasses(rules.classes, saved, true));
  } catch {
    return decodeState(bytes, new FormerClasses(rules.classes, saved, false));
  }
}

export function migrateState(rules: Rulebook, old: unknown, fromVersion: string): unknown {
  try {
    const state = rules.migrate!(old, fromVersion);
    if (typeof state !== "object" || state === null || state instanceof Promise) {
      throw new TypeError(`it returned ${describe(state)}. Return the new state.`);
    }
    // Through a snapshot, so that a value which no state may hold is refused here, by its path.
    const bytes = encodeState(state, rules.classes);
    freeState([old, state], rules.classes);
    return decodeState(bytes, rules.classes);
  } catch (cause) {
    const what = `The game's migrate failed on a save of version ${fromVersion}`;
    throw new LockstrideError("incompatible", `${what}: ${messageOf(cause)}`, { cause });
  }
}

/** Keeps each saved value that still fits its field, and gives the other fields their defaults. */
export function refit(shape: ShapeSpec, saved: unknown): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const [key, field] of Object.entries(shape)) {
    const given = isRecord(saved) ? ownValue(saved, key) : undefined;
    const inner = field.kind === "optional" ? field.inner : field;
    const check = (value: unknown) => checkValue(field, value, key, "bad-file");
    let value: unknown;
    try {
      value = check(inner.kind === "object" && isRecord(given) ? refit(inner.shape, given) : given);
    } catch {
      value = check(undefined);
    }
    if (value !== undefined) values[key] = value;
  }
  return values;
}
