import { defineGame } from "lockstride";
import { checkDeterminism, simulate } from "lockstride/testing";
import { describe, expect, test } from "vitest";

const gameOf = (rules) => defineGame({ name: "ported", version: "1", ...rules });
const check = async (rules, ticks = 20) => (await checkDeterminism(gameOf(rules), { ticks })).findings;

/** The entry at the end of a message, evaluated where these names are known. */
function paste({ message }, names) {
  const entry = message.slice(message.search(/^ {2}(classes|constants): \{/m));
  return Function(...Object.keys(names), `return { ${entry} }`)(...Object.values(names));
}

describe("one run lists", () => {
  test("all classes and functions, also those inside others and those that come later, with entries that cure it", async () => {
    class Town {
      units = new Map([[1, new Unit()]]);
    }
    class Unit {
      born = new Date(0);
      order = march;
    }
    class Ruin {}
    class Herd extends Array {}
    function march() {}
    function rest() {}
    const rules = {
      setup: () => ({ town: new Town(), herds: [Herd.of(new Unit())] }),
      step(state, ctx) {
        if (ctx.tick === 12) Object.assign(state, { ruin: new Ruin(), idle: rest });
        if (ctx.tick === 13) state.ruin = null;
      },
    };
    const findings = await check(rules);
    expect(findings).toMatchObject([
      { kind: "invalid-state", tick: 0, path: "town" },
      { kind: "invalid-state", tick: 0, path: "town.units.get(1).order" },
    ]);
    expect(findings[0].message).toContain("state.ruin is an instance of Ruin");
    const entries = findings.map((finding) => paste(finding, { Town, Unit, Ruin, Herd, march, rest }));
    expect(await check(Object.assign(rules, ...entries))).toEqual([]);
  });

  test("each cause once, beside the calls and the error that come after", async () => {
    const later = (n) => () => n;
    class Secret {
      #n = 0;
      read() {
        return this.#n;
      }
    }
    class Body {
      __wbg_ptr = 8;
    }
    const findings = await check({
      setup: () => ({
        secret: new Secret(),
        timers: [later(1), later(2), later.bind(null)],
        sprites: [1, 2].map(() => Object.defineProperties({}, { x: { get: () => 1 }, y: { set() {} } })),
        kind: Symbol("tank"),
        world: { [Symbol("internal")]: 1 },
        cache: new WeakMap(),
        body: new Body(),
        file: Buffer.alloc(1),
      }),
      step(_, { tick }) {
        if (tick === 5) Math.random();
        if (tick === 9) throw new Error("no more");
      },
    });
    const said = (path) => findings.find((finding) => finding.path === path).message;
    expect(said("secret")).toContain("Secret: { class: Secret, save, load },");
    expect(said("timers[1]")).toMatch(/closures or bound functions:\n.*timers\[1\].*\n.*timers\[2\].*"bound later"/);
    expect(said("sprites[0]")).toMatch(/\n {2}state.sprites\[0\] has the getter "x", the setter "y"\nDefine them/);
    expect(said("kind")).toContain("state.kind is a symbol\n  state.world has Symbol(internal) as a key");
    expect(said("cache")).toContain("nothing can read");
    expect(said("body")).toContain("WebAssembly");
    expect(said("file")).toContain("Copy it into a standard typed array");
    expect(findings.slice(7)).toMatchObject([
      { kind: "random", tick: 5 },
      { kind: "game-error", tick: 9 },
    ]);
  });

  test("methods that a constructor makes, and the manual's cure works where instances refer to each other", async () => {
    function Ship() {
      this.x = 0;
      this.chase = () => (this.x += 1 + (this.prey.x % 3));
    }
    const rules = {
      setup() {
        const ships = [new Ship(), new Ship()];
        [ships[1].prey, ships[0].prey] = ships;
        return { ships };
      },
      step: ({ ships }) => ships.map((ship) => ship.chase()).length,
    };
    const [finding] = await check({ ...rules, classes: { Ship } });
    expect(finding.message).toContain("a load that calls the constructor");
    const save = (ship) => Object.fromEntries(Object.entries(ship).filter(([, value]) => typeof value !== "function"));
    const load = (fields) => Object.assign(new Ship(), fields);
    expect(await check({ ...rules, classes: { Ship: { class: Ship, save, load } } }, 100)).toEqual([]);
  });

  test("what a result holds, and a save that throws", async () => {
    class Score {}
    class World {}
    const ends = await check({ setup: () => ({}), step: (_, ctx) => ctx.end({ score: new Score() }) });
    expect(ends).toMatchObject([{ tick: 1, path: "result.score" }]);
    const classes = { World: { class: World, save: () => JSON.parse("{"), load: () => new World(), free() {} } };
    const broken = {
      get x() {
        throw new Error("no x");
      },
    };
    const findings = await check({ classes, setup: () => ({ world: new World(), score: new Score(), broken }) });
    expect(findings.map(({ path }) => path)).toEqual(["world", "score", "broken"]);
  });
});

describe("names", () => {
  const Anonymous = (() =>
    class {
      funds = 0;
    })();
  class Base {}
  function Heir() {}
  Heir.prototype = Object.create(Base.prototype);

  test("a class that has none, or only its parent's, is called anonymous and gets one from its place", async () => {
    const setup = () => ({ _budget: new Anonymous(), units: new Map([["x", new Heir()]]) });
    const [finding] = await check({ setup });
    expect(finding.message).toContain("state._budget is an instance of an anonymous class { funds }");
    expect(await check({ setup, ...paste(finding, { Budget: Anonymous, Units: Heir }) })).toEqual([]);
    for (const Class of [Anonymous, Heir]) {
      expect(() => simulate(gameOf({ setup: () => ({ a: new Class() }) }))).toThrow(
        "an instance of an anonymous class",
      );
    }
  });

  test("heirs of one class are told apart by their texts", async () => {
    const heirs = ["ship", "rock"].map((kind) => Object.assign(Object.create(new Base()), { kind, x: 0 }));
    const [finding] = await check({ setup: () => ({ heirs }) });
    expect(finding.message).toMatch(/\{ kind: "ship", x \}\n.*\{ kind: "rock", x \}/);
  });

  test("a stand-in for the DOM, whose name is no text, is a function without one", async () => {
    const nothing = new Proxy(() => {}, { get: () => nothing });
    const [finding] = await check({ setup: () => ({ pen: nothing }) });
    expect(finding.message).toContain("state.pen is a function without a name");
  });

  test("two classes of one name get two keys", async () => {
    const [first, second] = [1, 2].map(() => class Unit {});
    const [finding] = await check({ classes: { Unit: first }, setup: () => ({ a: new first(), b: new second() }) });
    expect(finding.message).toContain("Unit2 /* the class of state.b */,");
  });

  test("a registered class's own getter is sent to the prototype", async () => {
    const rules = { classes: { Base }, setup: () => ({ s: Object.defineProperty(new Base(), "x", { get: () => 1 }) }) };
    expect(await check(rules)).toMatchObject([{ path: "s", message: expect.stringContaining("on the prototype") }]);
    expect(() => simulate(gameOf(rules))).toThrow(`has the getter "x". Define it on a class's prototype`);
  });
});

describe("a rule that returns", () => {
  const next = (state) => ({ ...state, n: state.n + 1 });

  test("a new state is reported, whichever rule it is", async () => {
    const commands = (command) => ({ add: command({ run: next }) });
    const findings = await check({ setup: () => ({ n: 0 }), step: next, onJoin: next, onLeave: next, commands }, 200);
    expect(new Set(findings.map(({ kind }) => kind))).toEqual(new Set(["returned-state"]));
    const rules = findings.map(({ message }) => message.split(" returned")[0]);
    expect(rules.sort()).toEqual(['The command "add"', "onJoin", "onLeave", "step"]);
    const ofMap = await check({ setup: () => new Map([[1, 1]]), step: (state) => new Map(state).set(2, 2) });
    expect(ofMap).toMatchObject([{ kind: "returned-state", tick: 1 }]);
  });

  test.each([
    ["the state", (state) => Object.assign(state, { n: 1 })],
    ["a copy that the state keeps", (state) => (state.last = { ...state, last: null })],
    ["what it has removed", (state) => state.units.pop()],
  ])("%s is not", async (_, step) => {
    expect(await check({ setup: () => ({ n: 0, last: null, units: [{ n: 1 }] }), step })).toEqual([]);
  });
});
