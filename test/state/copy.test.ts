import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { StateCopier } from "../../src/state/copy.ts";
import {
  anyDetailedState,
  anyPrimitive,
  anyState,
  classes,
  detailed,
  restore,
  sameGraph,
  sampler,
  slotsOf,
  Unit,
  Vault,
} from "./states.ts";

const objectsOf = (state) => [state, ...slotsOf(state).map(({ value }) => value)].filter((it) => it === Object(it));

test.each([
  ["one of everything", sampler],
  ["hidden and locked properties", detailed],
])("a copy has %s, and shares no object", (_, make) => {
  const state = make();
  const copier = new StateCopier(classes);
  for (let round = 0; round < 3; round++) {
    const copy = copier.copy(state);
    expect(sameGraph(copy, state)).toBe(true);
    expect(objectsOf(copy).filter((object) => objectsOf(state).includes(object))).toEqual([]);
  }
});

test("any state is copied as a snapshot restores it", () => {
  const copier = new StateCopier(classes);
  fc.assert(
    fc.property(fc.oneof(anyState, anyDetailedState), (state) => {
      for (let round = 0; round < 2; round++) expect(sameGraph(copier.copy(state), restore(state))).toBe(true);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("whatever happens to the state or to its last copy, the next copy is right", () => {
  const edit = fc.tuple(fc.boolean(), fc.nat(), fc.nat(), fc.option(anyPrimitive));
  fc.assert(
    fc.property(anyState, fc.array(edit, { minLength: 1, maxLength: 6 }), (original, edits) => {
      const state = restore(original);
      const copier = new StateCopier(classes);
      let copy = copier.copy(state);
      for (const [isOfCopy, at, other, primitive] of edits) {
        const slots = slotsOf(isOfCopy ? copy : state);
        slots[at % slots.length]?.set(primitive ?? slots[other % slots.length]!.value);
        const before = restore(state);
        copy = copier.copy(state);
        expect([sameGraph(copy, before), sameGraph(state, before)]).toEqual([true, true]);
      }
    }),
    { seed: 2, numRuns: 200 },
  );
});

const CHANGES = {
  "gets a field": (unit) => Object.assign(unit, { burning: true }),
  "loses a field": (unit) => delete unit.hp,
  "has its fields reordered": (unit) => delete unit.x && Object.assign(unit, { x: 1 }),
  "gets an object": (unit) => Object.assign(unit, { hp: { left: 1 } }),
  "gets a foreign object": (unit) => Object.assign(unit, { hp: new Vault(1) }),
  "gets another class": (unit) => Object.setPrototypeOf(unit, Unit.prototype),
  "is frozen": Object.freeze,
};

test.each(Object.entries(CHANGES))("among many objects of one shape, one that %s is still copied", (_, change) => {
  for (const side of ["state", "copy"]) {
    const state = Array.from({ length: 400 }, (_, x) => ({ x, hp: 1.5 }));
    const copier = new StateCopier(classes);
    const [first, kept] = [copier.copy(state), copier.copy(state)[0]];
    change((side === "state" ? state : first)[300]);
    Reflect.set(state[300], "x", -1);
    const copy = copier.copy(state);
    expect([sameGraph(copy, state), copy[0] === kept]).toEqual([true, true]);
  }
});

test("a field of the last copy that was locked does not keep its value", () => {
  const state = Array.from({ length: 400 }, (_, x) => ({ x }));
  const copier = new StateCopier(classes);
  Object.defineProperty(copier.copy(state)[300], "x", { value: -1, writable: false });
  expect(sameGraph(copier.copy(state), state)).toBe(true);
});

test("a long chain takes no stack", () => {
  let chain = { next: null };
  for (let link = 0; link < 50_000; link++) chain = { next: chain };
  expect(sameGraph(new StateCopier(classes).copy(chain), chain)).toBe(true);
});

test("what no state may hold is named", () => {
  expect(() => new StateCopier(classes).copy({ at: [new Date(0)] })).toThrow("state.at[0] is an instance of Date");
});

test("a page that may compile nothing gets the same copy", () => {
  vi.stubGlobal("Function", undefined);
  onTestFinished(() => vi.unstubAllGlobals());
  const state = Array.from({ length: 400 }, (_, x) => ({ x, goal: { x } }));
  const copier = new StateCopier(classes);
  copier.copy(state)[399].goal.x = 0;
  const copy = copier.copy(state);
  vi.unstubAllGlobals();
  expect(sameGraph(copy, state)).toBe(true);
});
