// Finds the line that writes to a place in the state, by setting a trap there and running the code again.

import type { ClassRegistry } from "../../state/classes.ts";
import { type Fields, isObject } from "../../state/contents.ts";
import { fieldStep } from "../../state/format.ts";
import { forEachChild } from "../../state/validity.ts";
import { callerOf } from "./call-site.ts";

const MUTATORS = "push pop shift unshift splice sort reverse fill copyWithin set add delete clear".split(" ");

/** The last line of `work` that changes `path`, or the nearest container on the way to it. */
export function findWriter(root: unknown, path: string, classes: ClassRegistry, work: () => void): string | undefined {
  const writers: (string | undefined)[] = [];
  const undo: (() => void)[] = [];
  for (const [depth, [holder, step]] of holdersAlong(root, path, classes).entries()) {
    const report = (callee: (...args: never[]) => unknown) => {
      writers[depth] = callerOf(callee).source;
    };
    const key = ArrayBuffer.isView(holder) ? undefined : Object.keys(holder).find((key) => fieldStep(key) === step);
    if (key !== undefined) undo.push(trapField(holder, key, report));
    if (classes.typeOf(holder)?.kind === "object") continue;
    for (const name of MUTATORS) if (name in holder) undo.push(trapMethod(holder, name, report));
  }
  try {
    work();
  } catch {
    // What it wrote before it failed still counts.
  } finally {
    for (const step of undo) step();
  }
  return writers.findLast((writer) => writer !== undefined);
}

/** Each object on the path, with the step that leaves it. The last one's step is empty if it leads nowhere yet. */
function holdersAlong(root: unknown, path: string, classes: ClassRegistry): [object, string][] {
  const holders: [object, string][] = [];
  let rest = path.startsWith("[") ? path : `.${path}`;
  for (let holder = root; isObject(holder); ) {
    const type = classes.typeOf(holder);
    if (!type || type.foreign) break;
    let next: [unknown, string] = [undefined, ""];
    forEachChild(holder, type, (child, stepOf) => {
      const step = stepOf();
      if (rest.startsWith(step) && !/^[\w$]/.test(rest.slice(step.length))) next = [child, step];
    });
    holders.push([holder, next[1]]);
    rest = rest.slice(next[1].length);
    holder = next[0];
  }
  return holders;
}

type Report = (callee: (...args: never[]) => unknown) => void;

function trapField(holder: object, key: string, report: Report): () => void {
  let value = (holder as Fields)[key];
  function set(next: unknown): void {
    report(set);
    value = next;
  }
  Reflect.defineProperty(holder, key, { get: () => value, set });
  return () => {
    if (Object.getOwnPropertyDescriptor(holder, key)?.set === set) {
      Reflect.defineProperty(holder, key, { value, writable: true });
    }
  };
}

function trapMethod(holder: object, name: string, report: Report): () => void {
  const original = Reflect.get(holder, name) as (...args: unknown[]) => unknown;
  function method(...args: unknown[]): unknown {
    const result = original.apply(holder, args);
    // Last, because the method itself springs the traps on elements.
    report(method);
    return result;
  }
  Reflect.defineProperty(holder, name, { value: method, configurable: true });
  return () => Reflect.deleteProperty(holder, name);
}
