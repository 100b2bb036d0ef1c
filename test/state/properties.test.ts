import fc from "fast-check";
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { nodeKeyFinder } from "../../src/platform/node/key-finder.ts";
import { checksumState } from "../../src/state/checksum.ts";
import { diffStates } from "../../src/state/diff.ts";
import { useKeyFinder } from "../../src/state/keys.ts";
import { encodeState } from "../../src/state/snapshot.ts";
import { anyDetailedState, classes, detailed, Route, restore, sameGraph } from "./states.ts";

const sum = (state: unknown): number => checksumState(state, classes);
const bytes = (state: unknown): Uint8Array => encodeState(state, classes);

describe("extra, hidden and locked properties", () => {
  it("come back, one of each", () => {
    const copy = restore(detailed());
    expect(sameGraph(copy, detailed())).toBe(true);
    const view = copy.extras[1] as Uint8Array;
    expect(Reflect.get(view.buffer, "owner")).toBe(view);
  });

  it("come back in any state, with its checksum and its bytes", () => {
    fc.assert(
      fc.property(anyDetailedState, (state) => {
        const copy = restore(state);
        expect(sameGraph(copy, state)).toBe(true);
        expect(sum(copy)).toBe(sum(state));
        expect(bytes(copy)).toEqual(bytes(state));
        expect(diffStates([state, copy], classes)).toEqual([]);
      }),
      { seed: 5, numRuns: 300 },
    );
  });

  it("include a read-only element", () => {
    const state = Object.defineProperty([1, 2], 1, { writable: false });
    expect(sameGraph(restore(state), state)).toBe(true);
  });
});

describe.each([
  ["with Node's help", nodeKeyFinder()],
  ["in a browser", undefined],
])("the keys of long arrays, %s", (_, finder) => {
  beforeAll(() => useKeyFinder(finder));
  const kinds = () => [new Array(100).fill(0), new Array(100), new Float32Array(100), Route.from(new Array(100))];

  it.each(["width", "-2x", "a b", "a: b", "it's", "a\nb", "[x]", "é", "", "4294967295x"])("include %j", (key) => {
    for (const enumerable of [true, false]) {
      const state = kinds().map((array) =>
        Object.defineProperty(Object.assign(array, { first: "1,\n  last: 2" }), key, { value: [{}], enumerable }),
      );
      expect(sameGraph(restore(restore(state)), state)).toBe(true);
    }
  });

  it("include one that is added after a snapshot, even in the place of a hole", () => {
    const state = kinds();
    bytes(state);
    for (const array of state) Object.assign(array, { late: 1 });
    expect(sameGraph(restore(state), state)).toBe(true);
  });

  it("are found without listing a million indices", () => {
    const lists = [vi.spyOn(Object, "getOwnPropertyNames"), vi.spyOn(Object, "keys"), vi.spyOn(Reflect, "ownKeys")];
    onTestFinished(() => void vi.restoreAllMocks());
    const state = { tiles: new Uint8Array(2 ** 20), costs: new Array(2 ** 17).fill(1) };
    bytes(state);
    sum(state);
    const listed = new Set(lists.flatMap((list) => list.mock.calls.flat()));
    expect([state, state.tiles, state.costs].map((object) => listed.has(object))).toEqual([true, false, false]);
  });
});

it("Node names the keys of an array of any length", () => {
  const tiles = Object.defineProperty(Object.assign(new Uint8Array(2 ** 24), { width: 1 }), "seed", { value: 2 });
  expect(nodeKeyFinder()?.(tiles)).toEqual(["width", "seed"]);
});

describe("bytes that no view reaches", () => {
  const within = (filler: number) => {
    const { buffer } = new Uint8Array(21).fill(filler);
    return [new Uint8Array(buffer, 13, 2).fill(1), new Float32Array(buffer, 4, 1).fill(Number.NaN)] as const;
  };

  it("are in neither the snapshot nor the checksum, and stay as they are", () => {
    const state = within(9);
    expect([bytes(state), sum(state)]).toEqual([bytes(within(0)), sum(within(0))]);
    expect(restore(state)[0].buffer).toEqual(within(0)[0].buffer);
    expect(restore(state).map((view) => view.byteOffset)).toEqual([13, 4]);
    expect(state[0].buffer).toEqual(within(9)[0].buffer);
  });

  it("are none when the state holds the buffer, before its views or after them", () => {
    const first = (filler: number) => [within(filler)].flatMap((views) => [views[0].buffer, ...views]);
    const last = (filler: number) => [within(filler)].flatMap((views) => [...views, [[[views[0].buffer]]]]);
    for (const make of [first, last]) {
      expect(sum(make(9))).not.toBe(sum(make(0)));
      expect(sum(restore(make(9)))).toBe(sum(make(9)));
    }
    expect(new Uint8Array(restore(first(9))[0] as ArrayBuffer)[20]).toBe(9);
  });

  it("are exactly those outside every view, in a buffer of any size", () => {
    const range = fc.tuple(fc.nat(12), fc.nat(4));
    fc.assert(
      fc.property(fc.array(range, { minLength: 1, maxLength: 6 }), fc.constantFrom(1, 4096, 5001), (ranges, unit) => {
        const viewsOf = ({ buffer }: Uint8Array) =>
          ranges.map(([start, length]) => new Uint8Array(buffer, start * unit, length * unit));
        const views = viewsOf(new Uint8Array(16 * unit + 1).fill(1));
        const expected = new Uint8Array(16 * unit + 1);
        for (const view of viewsOf(expected)) view.fill(1);
        expect(Buffer.from(restore(views)[0]!.buffer).equals(expected)).toBe(true);
        expect(sum(views)).toBe(checksumState(viewsOf(expected), classes, { isVersion1: true }));
      }),
      { seed: 6 },
    );
  });
});
