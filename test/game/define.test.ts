import { describe, expect, test } from "vitest";
import { defineGame } from "../../src/game/define.ts";
import { type Shape, t } from "../../src/game/fields.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { describeScenario } from "../../src/game/scenario.ts";

const base = { name: "test", version: "1", setup: () => ({}) };
const define = (changes: object) => defineGame({ ...base, ...changes });
const withMove = (move: unknown) => ({ commands: (command: (c: unknown) => unknown) => ({ move: command(move) }) });
const failure = (code: string, message: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(message) });
const run = () => {};

describe("a faulty definition names its cause", () => {
  test.each<[object, string]>([
    [{ name: "" }, "name must be a string of 1 to 64"],
    [{ name: "a\x1b[2J" }, "printable"],
    [{ version: 1 }, 'as in "1.0.0", not 1'],
    [{ tickRate: 0 }, "tickRate must be a whole number from 1 to 60"],
    [{ tickRate: 61 }, "not 61"],
    [{ checksumEvery: 1.5 }, "checksumEvery"],
    [{ setup: undefined }, "setup must be a function"],
    [{ step: async () => {} }, "step must not be async"],
    [{ onjoin() {} }, 'unknown key "onjoin". Did you mean "onJoin"?'],
    [{ options: { size: 5 } }, '"size" must be a field, not 5'],
    [{ options: t.object({}) }, "not a single field"],
    [{ profile: { ready: t.bool } }, "a function. Call it"],
    [{ events: t.bool() }, "t.type<T>()"],
    [{ constants: { damage: Symbol("x") } }, "damage"],
    [{ classes: { Unit: 5 } }, "Unit"],
    [{ commands: {} }, "commands must be a function"],
    [withMove(run), 'The command "move" must be command({ args, run })'],
    [withMove({}), "run must be a function"],
    [withMove({ run, arg: {} }), 'Did you mean "args"?'],
    [withMove({ run, admin: "yes" }), "admin must be true or false"],
    [withMove({ run, args: { what: t.type() } }), "for events and result only"],
    [withMove({ run, args: { units: t.list(t.owned(), 5) } }), "need ownerOf"],
  ])("%#: %o", (changes, message) => {
    expect(() => define(changes)).toThrow(failure("invalid-game", message));
  });

  test.each<[() => unknown, string]>([
    [() => t.int(9, 0), "the lower one first"],
    [() => t.int(0, Number.POSITIVE_INFINITY), "safe integers"],
    [() => t.string(undefined as never), "t.string(100)"],
    [() => t.list(t.bool(), -1), "maximum length"],
    [() => t.enum([]), "one or more"],
    [() => t.enum(["a", "a"]), '"a" twice'],
    [() => t.object({ ["__proto__"]: t.bool() }), "Rename it"],
    [() => t.int(0, 9).default(10), "The default of t.int"],
    [() => rulebookOf(undefined as never), "what defineGame({...}) returns"],
    [() => rulebookOf({ default: define({}) } as never), "default export"],
  ])("%#: %s", (make, message) => {
    expect(make).toThrow(failure("invalid-game", message));
  });
});

test("the rulebook has defaults, and numbers commands by name", () => {
  const rulebook = rulebookOf(
    defineGame({ ...base, commands: (command) => ({ stop: command({ run }), move: command({ run }) }) }),
  );
  expect(rulebook).toMatchObject({ tickRate: 20, checksumEvery: 1, commands: [{ name: "move" }, { name: "stop" }] });
  expect(rulebook.commandIndex("stop")).toBe(1);
  expect(() => rulebook.commandIndex("mvoe")).toThrow(failure("invalid-command", 'Did you mean "move"?'));
  expect(() => rulebook.commandIndex("toString")).toThrow('Use one of "move", "stop".');
  expect([1, 60].map((tickRate) => define({ tickRate }).tickRate)).toEqual([1, 60]);
});

describe("the scenario", () => {
  const move = (args: Shape, admin = false) => withMove({ args, admin, run });
  const original = { ...move({ x: t.int(0, 9), y: t.int(0, 9) }), constants: { unitSpeed: 2, range: [1] } };
  const partsOf = (changes: object) => describeScenario(rulebookOf(define({ ...original, ...changes })));
  const coordinate = t.int(0, 9);

  test.each<[object, string[]]>([
    [{ version: "2", step() {}, constants: { range: [1], unitSpeed: 2 } }, []],
    [move({ x: coordinate, y: coordinate }), []],
    [move({ x: coordinate, y: t.int(0, 10) }), ['command "move"']],
    [move({ y: coordinate, x: coordinate }), ['command "move"']],
    [move({ x: coordinate, y: coordinate }, true), ['command "move"']],
    [{ constants: { unitSpeed: 3, range: [1] } }, ["constants.unitSpeed"]],
    [{ tickRate: 30, checksumEvery: 2 }, ["the tick rate", "checksumEvery"]],
    [{ options: { a: t.bool() }, profile: { a: t.bool() } }, ["the options", "the profile"]],
    [{ classes: { Unit: class {} } }, ["the classes"]],
  ])("names what differs (%#)", (changes, labels) => {
    const before = partsOf({});
    const changed = partsOf(changes).filter((part, index) => part.hash !== before[index]!.hash);
    expect(changed.map((part) => part.label)).toEqual(labels);
  });

  test("is bounded, and still covers everything", () => {
    const constants = Object.fromEntries(Array.from({ length: 400 }, (_, index) => ["x".repeat(70) + index, index]));
    const parts = partsOf({ constants });
    expect(new Set(parts.map((part) => part.label)).size).toBe(256);
    expect(Math.max(...parts.map((part) => part.label.length))).toBe(60);
    expect(partsOf({ constants: { ...constants, z: 1 } }).at(-1)).not.toEqual(parts.at(-1));
  });
});
