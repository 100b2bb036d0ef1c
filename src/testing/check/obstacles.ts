// Lists all that keeps a state out of a snapshot, by cause. A match names only the first thing that it meets.

import type { ClassRegistry, StateType } from "../../state/classes.ts";
import { isObject } from "../../state/contents.ts";
import { formatPath, formatValue, ownClassName } from "../../state/format.ts";
import { problemOf } from "../../state/validity.ts";
import { entryLines } from "./entry-lines.ts";
import type { Finding } from "./findings.ts";
import { classesEntry, describeClass, typeIfRegistered } from "./missing-classes.ts";
import { findingPath, type Place, placesIn } from "./places.ts";

const WRAP = "If it is a library's, keep the library's world in a class registered as { class, save, load }.";

/** For each cause, what is said before the list of places and after it. */
const CAUSES = {
  class: [
    "The state holds instances of classes that are not registered:",
    "Store plain data, or add this to the game. Where it says save and load, a snapshot cannot read the class:",
  ],
  function: [
    "The state holds functions that are not in the game's `constants`:",
    "Store a name for each, or add them to the game, if their modules make them as they load:",
  ],
  closure: [
    "The state holds closures or bound functions:",
    "One that is made as its module loads may go in the game's `constants`. For any other, use a method of a " +
      "registered class, or store a name and the values that it needs. If a constructor makes them, give its class a " +
      `save that leaves them out and a load that calls the constructor. ${WRAP}`,
  ],
  accessor: [
    "The state holds objects with getters or setters of their own:",
    "Define them on the prototype of a registered class, and keep their values in fields.",
  ],
  symbol: ["The state holds symbols:", `Use strings. ${WRAP}`],
  unreadable: [
    "The state holds objects whose contents nothing can read:",
    `Use a Map, a Set or a plain value. ${WRAP}`,
  ],
  pointer: [
    "The state holds pointers into a WebAssembly module's memory:",
    "Register the object that owns them as { class, save, load, free }, and store handles for its parts.",
  ],
  other: ["The state holds what a snapshot cannot:"],
} as const;

type Cause = keyof typeof CAUSES;

const UNREADABLE = [WeakMap, WeakSet, WeakRef, Promise];
const MAX_PLACES_SHOWN = 50;

/** The first place of one class, one function or one problem. */
interface Obstacle {
  readonly value: unknown;
  readonly place: string;
  readonly problem: string;
  readonly tick: number;
}

export class Obstacles {
  private readonly byCause = new Map<Cause, Map<unknown, Obstacle>>();
  private readonly guessedTypes = new Map<object, StateType | undefined>();
  private tick = 0;

  constructor(private readonly classes: ClassRegistry) {}

  get isEmpty(): boolean {
    return this.byCause.size === 0;
  }

  /** Returns how many objects it looked at. */
  look(roots: { state: unknown; result: unknown }, tick: number): number {
    this.tick = tick;
    const places = placesIn(roots, (object) => this.typeOf(object));
    for (const place of places) {
      if (this.classes.constants.nameOf(place.value)) continue;
      if (isObject(place.value)) this.lookAtObject(place.value, place);
      else if (typeof place.value === "function") this.lookAtFunction(place.value as () => unknown, place);
      else this.note("symbol", String(place.value), place, () => "is a symbol");
    }
    return places.length;
  }

  /** One for each cause. */
  findings(): [cause: string, finding: Finding][] {
    return [...this.byCause].flatMap(([cause, byKey]) => {
      const obstacles = [...byKey.values()];
      if (obstacles.length === 0) return [];
      const [opening, ...advice] = CAUSES[cause];
      const list = obstacles.slice(0, MAX_PLACES_SHOWN).map(({ place, problem }) => `${place} ${problem}`);
      if (obstacles.length > list.length) list.push(`and ${obstacles.length - list.length} more`);
      const indented = (lines: string[]) => lines.map((line) => `  ${line}`);
      const message = [opening, ...indented(list), ...advice, ...indented(this.entryFor(cause, obstacles))].join("\n");
      const { tick, place } = obstacles[0]!;
      return [[cause, { kind: "invalid-state", message, tick, path: findingPath(place) }]];
    });
  }

  /** An unregistered class is looked into as if it were registered, so that what it holds is listed too. */
  private typeOf(object: object): StateType | undefined {
    if (this.classes.constants.nameOf(object)) return undefined;
    const type = this.classes.typeOf(object);
    if (type) return type;
    const prototype = Object.getPrototypeOf(object);
    if (!this.guessedTypes.has(prototype)) this.guessedTypes.set(prototype, typeIfRegistered(prototype));
    return this.guessedTypes.get(prototype);
  }

  private lookAtObject(object: object, place: Place): void {
    const type = this.classes.typeOf(object);
    const prototype = Object.getPrototypeOf(object);
    if (type?.foreign) return;
    const isInstance = () => `is an instance of ${describeClass(object)}`;
    if (!type && !ArrayBuffer.isView(object)) {
      // The field that wasm-bindgen gives each of its objects.
      if (Object.hasOwn(object, "__wbg_ptr")) this.note("pointer", prototype, place, isInstance);
      else if (UNREADABLE.some((kind) => object instanceof kind)) this.note("unreadable", prototype, place, isInstance);
      else this.note("class", prototype, place, isInstance);
      if (!this.typeOf(object)) return;
    }
    const { accessors } = place;
    if (accessors.length > 0) {
      const problem = `has ${accessors.map((key) => describeAccessor(object, key)).join(", ")}`;
      this.note("accessor", `${ownClassName(object)} ${problem}`, place, () => problem);
    }
    const symbols = Object.getOwnPropertySymbols(object).map(String).join(", ");
    if (symbols) this.note("symbol", symbols, place, () => `has ${symbols} as a key`);
    if (symbols || accessors.length > 0 || (!type && !ArrayBuffer.isView(object))) return;
    const problem = problemOf(object, this.classes);
    if (problem) this.note("other", problem, place, () => `${problem}.`);
  }

  private lookAtFunction(value: () => unknown, place: Place): void {
    const name = nameOf(value);
    const key = `${name} ${Function.prototype.toString.call(value)}`;
    const problem = () => (name ? `is the function ${formatValue(name)}` : "is a function without a name");
    // Two functions with one text come from a function that makes them.
    const functions = this.byCause.get("function");
    const twin = functions?.get(key);
    const isClosure =
      name.startsWith("bound ") || this.byCause.get("closure")?.has(key) || (twin && twin.value !== value);
    if (isClosure) functions?.delete(key);
    this.note(isClosure ? "closure" : "function", key, place, problem);
  }

  private note(cause: Cause, key: unknown, { value, path }: Place, problem: () => string): void {
    const byKey = this.byCause.get(cause) ?? new Map<unknown, Obstacle>();
    this.byCause.set(cause, byKey);
    if (!byKey.has(key)) byKey.set(key, { value, place: formatPath(path), problem: problem(), tick: this.tick });
  }

  private entryFor(cause: Cause, obstacles: readonly Obstacle[]): string[] {
    if (cause === "class") {
      return classesEntry(
        obstacles.map(({ value, place }) => [value as object, place]),
        this.classes,
      );
    }
    if (cause !== "function") return [];
    const members = obstacles.map(({ value, place }) => {
      const name = nameOf(value as () => unknown);
      return name ? `${name},` : `/* the function at ${place} */`;
    });
    return entryLines("constants", [...new Set(members)]);
  }
}

/** A class's static member, or a proxy that stands in for the DOM, can make `name` anything. */
function nameOf({ name }: { name: unknown }): string {
  return typeof name === "string" ? name : "";
}

function describeAccessor(object: object, key: string): string {
  return `the ${Object.getOwnPropertyDescriptor(object, key)!.get ? "getter" : "setter"} ${formatValue(key)}`;
}
