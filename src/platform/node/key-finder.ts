// `inspect` is Node's only public way to an array's keys that does not list its indices.
import { inspect } from "node:util";
import type { KeyFinder } from "../../state/keys.ts";

/** One line for each property, and none for what it holds. */
const OPTIONS = {
  showHidden: true,
  maxArrayLength: 0,
  maxStringLength: 0,
  depth: 0,
  compact: false,
  breakLength: Number.POSITIVE_INFINITY,
  colors: false,
  customInspect: false,
  getters: false,
  sorted: false,
};
const PROPERTY_LINE = /^ {2}(?:\[([\w$ -]+)\]|'([\w$ .-]*)'|(\w+)): /;

/** Nothing on a runtime that only resembles Node, where `inspect` prints something else. */
export function nodeKeyFinder(): KeyFinder | undefined {
  const linesOf = (array: object): string[] => inspect(array, OPTIONS).split("\n");
  const arrayLineCount = linesOf([0]).length;
  const viewLineCount = linesOf(new Uint8Array(1)).length;

  function find(array: object): string[] | undefined {
    const lines = linesOf(array).slice((Array.isArray(array) ? arrayLineCount : viewLineCount) - 1, -1);
    const keys: string[] = [];
    for (const line of lines) {
      const [, hidden, quoted, plain] = PROPERTY_LINE.exec(line) ?? [];
      const key = hidden ?? quoted ?? plain;
      if (key === undefined || key === "length" || !Object.hasOwn(array, key)) return undefined;
      keys.push(key);
    }
    return new Set(keys).size === keys.length ? keys : undefined;
  }

  const works = [[0], new Float64Array(1)].every((sample) => {
    Object.defineProperties(sample, { "a-1": { value: {}, enumerable: true }, b: { value: "\n" } });
    return find(sample)?.join() === "a-1,b";
  });
  return works ? find : undefined;
}
