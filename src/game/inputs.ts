import { isRecord, type ShapeSpec } from "./field-spec.ts";
import type { SeatedPlayer } from "./rulebook.ts";
import { checkValues } from "./values.ts";

export type Input = Record<string, unknown>;

/** What a seat's input has been through since its last tick. */
export interface InputChange {
  readonly before: Input;
  /** What the tick sees: the latest, but a field that has gone back to `before` keeps the value that it had between. */
  readonly seen: Input;
}

/** So that a press and a release between two ticks still last one. */
export function changeInput({ before, seen }: InputChange, next: Input): InputChange {
  const merged: Input = {};
  for (const key in { ...next, ...seen }) {
    const value = isSameInput(next[key], before[key]) ? seen[key] : next[key];
    if (value !== undefined) merged[key] = value;
  }
  return { before, seen: merged };
}

export function isSameInput(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** Fields that are left out keep their value. Throws `invalid-command`. */
export function mergeInput(shape: ShapeSpec, held: Input = {}, changes: unknown = {}): Input {
  return checkValues(shape, isRecord(changes) ? { ...held, ...changes } : changes, "The input", "invalid-command");
}

/** What each seat holds down. */
export class Inputs {
  readonly held = new Map<number, Input>();
  private readonly changes = new Map<number, InputChange>();
  private readonly defaults: Input;

  constructor(shape: ShapeSpec, held: Iterable<[number, unknown]> = []) {
    this.defaults = mergeInput(shape);
    for (const [seat, input] of held) {
      try {
        this.held.set(seat, mergeInput(shape, {}, input));
      } catch {
        // It was saved by a build with other fields. Its player gives it again.
      }
    }
  }

  of(seat: number): Input {
    return this.changes.get(seat)?.seen ?? this.held.get(seat) ?? this.defaults;
  }

  set(seat: number, input: Input): void {
    const before = this.of(seat);
    this.changes.set(seat, changeInput(this.changes.get(seat) ?? { before, seen: before }, input));
    this.held.set(seat, input);
  }

  endTick(): void {
    this.changes.clear();
  }

  /** Releases the keys of all but these players, and of the silent among them. */
  keepFor(players: readonly SeatedPlayer[]): void {
    const heard = new Set(players.map(({ seat, silent }) => !silent && seat));
    for (const table of [this.held, this.changes])
      for (const seat of table.keys()) if (!heard.has(seat)) table.delete(seat);
  }
}
