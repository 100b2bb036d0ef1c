// A foreign object exists only once `load` has run, and `load` needs the saved value whole. So the decoder leaves a
// placeholder wherever one belongs, and the objects are loaded and put in place at the end.
import { MalformedError, messageOf } from "../base/errors.ts";
import { checksumState } from "./checksum.ts";
import type { ClassRegistry, StateType } from "./classes.ts";
import { addItems, type Fields, isObject } from "./contents.ts";
import { forEachChild } from "./validity.ts";

export class Placeholder {
  saved: unknown;
  instance: object | undefined;
  readonly uses: (() => void)[] = [];

  constructor(readonly type: StateType) {}

  /** Has the loaded object put into a field or an element. */
  standsAt(holder: object, key: string | number): void {
    this.uses.push(() => {
      (holder as Fields)[key] = this.instance;
    });
  }
}

export class ForeignLoader {
  private readonly placeholders: Placeholder[] = [];
  /** The items of maps and sets that stay empty until every foreign object in them exists, to keep their order. */
  private readonly withheld = new Map<object, unknown[]>();

  constructor(private readonly classes: ClassRegistry) {}

  add(type: StateType): Placeholder {
    const placeholder = new Placeholder(type);
    this.placeholders.push(placeholder);
    return placeholder;
  }

  fillCollection(collection: object, kind: "map" | "set", items: unknown[]): void {
    const awaited = this.placeholders.length > 0 ? items.filter((item) => item instanceof Placeholder) : [];
    let missing = awaited.length;
    if (missing === 0) addItems(collection, kind, items);
    else this.withheld.set(collection, items);
    for (const placeholder of awaited) {
      placeholder.uses.push(() => {
        if (--missing === 0) addItems(collection, kind, items.map(resolve));
      });
    }
  }

  /** Loads every foreign object and returns the root. `isShared` tells the objects that occur more than once. */
  finish(root: unknown, isShared: (object: object) => boolean): unknown {
    if (this.placeholders.length === 0) return root;
    // Each loads after all it can reach. In a cycle, what its saved value alone holds matters most, so that goes last.
    const { order: rough, cyclic } = this.sort(this.placeholders, () => true);
    const { order } = cyclic ? this.sort(rough, (object) => !isShared(object)) : { order: rough };
    try {
      for (const placeholder of order) load(placeholder, cyclic);
      const state = resolve(root);
      if (cyclic) this.checkNoneLeft(state);
      return state;
    } catch (error) {
      for (const { instance, type } of order) if (instance) type.foreign!.free?.(instance);
      throw error;
    }
  }

  /** Depth first, listing each placeholder after those that it reaches through objects that `follows` allows. */
  private sort(starts: readonly Placeholder[], follows: (object: object) => boolean) {
    const order: Placeholder[] = [];
    const done = new Map<object, boolean>();
    const stack = starts.map((object): [object, boolean] => [object, false]).reverse();
    let cyclic = false;
    const push = (child: unknown): void => {
      if (isObject(child) && (child instanceof Placeholder || follows(child))) stack.push([child, false]);
    };
    while (stack.length > 0) {
      const [object, leaving] = stack.pop()!;
      if (leaving) {
        done.set(object, true);
        if (object instanceof Placeholder) order.push(object);
      } else if (done.has(object)) {
        cyclic ||= !done.get(object);
      } else {
        done.set(object, false);
        stack.push([object, true]);
        if (object instanceof Placeholder) push(object.saved);
        else if (!this.classes.constants.nameOf(object)) forEachChild(object, this.classes.typeOf(object)!, push);
        this.withheld.get(object)?.forEach(push);
      }
    }
    return { order, cyclic };
  }

  private checkNoneLeft(state: unknown): void {
    try {
      checksumState(state, this.classes);
    } catch (cause) {
      const advice = "A load() in a cycle must keep what is not loaded yet in a public field";
      throw new MalformedError(`foreign objects could not be restored. ${advice}: ${messageOf(cause)}`, { cause });
    }
  }
}

function resolve(value: unknown): unknown {
  return value instanceof Placeholder ? (value.instance ?? value) : value;
}

function load(placeholder: Placeholder, cyclic: boolean): void {
  const { foreign, name, prototype } = placeholder.type;
  let instance: object;
  try {
    instance = foreign!.load(resolve(placeholder.saved));
  } catch (cause) {
    throw new MalformedError(`classes.${name}.load failed: ${messageOf(cause)}`, { cause });
  }
  if (!isObject(instance) || Object.getPrototypeOf(instance) !== prototype) {
    throw new MalformedError(`classes.${name}.load must return an instance of its class`);
  }
  if (cyclic && !ArrayBuffer.isView(instance)) {
    for (const [key, value] of Object.entries(instance))
      if (value instanceof Placeholder) value.standsAt(instance, key);
  }
  placeholder.instance = instance;
  for (const use of placeholder.uses) use();
}
