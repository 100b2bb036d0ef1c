// Evaluates a recipe and its library anew for each machine, since some libraries keep counters and worlds in their modules.

import { build } from "esbuild";
import { defineGame, t } from "lockstride";
import { onTestFinished } from "vitest";

const AsyncFunction = (async () => {}).constructor;

const givenLockstride = {
  name: "given-lockstride",
  setup(build) {
    build.onResolve({ filter: /^lockstride$/ }, ({ path }) => ({ path, namespace: "given" }));
    build.onLoad({ filter: /./, namespace: "given" }, () => ({ contents: "export const { defineGame, t } = given" }));
  },
};

/** Returns what makes a copy: its game, and the instances of its foreign class that have not been freed. */
export async function compileRecipe(name: string, edit = (code: string) => code) {
  const contents = `import game from "./examples/recipes/${name}.ts"; given.game = game`;
  const options = { bundle: true, write: false, format: "esm", plugins: [givenLockstride] } as const;
  const { outputFiles } = await build({ stdin: { contents, resolveDir: "." }, ...options });
  const evaluate = AsyncFunction("given", `"use strict"; ${edit(outputFiles[0].text)}`);
  const builtIn = new Set(Object.getOwnPropertyNames(Number.prototype));
  const addedKeys = () => Object.getOwnPropertyNames(Number.prototype).filter((key) => !builtIn.has(key));
  onTestFinished(() => {
    for (const key of addedKeys()) delete Number.prototype[key];
  });

  return async () => {
    const given = { defineGame, t, game: undefined };
    await evaluate(given);
    // koota puts its entities' methods on Number.prototype, where one copy's would serve all.
    const methods = Object.fromEntries(addedKeys().map((key) => [key, Number.prototype[key]]));
    function own(rule) {
      return (...args) => {
        Object.assign(Number.prototype, methods);
        return rule(...args);
      };
    }
    return { ...track(given.game, own), own };
  };
}

function track(game, own) {
  const live = new Set();
  const classes = {};
  for (const [name, spec] of Object.entries(game.classes ?? {})) {
    function load(saved) {
      const instance = spec.load(saved);
      live.add(instance);
      return instance;
    }
    function free(instance) {
      if (!live.delete(instance)) throw new Error("freed twice");
      spec.free?.(instance);
    }
    classes[name] = { class: spec.class, save: own(spec.save), load: own(load), free: own(free) };
  }
  function setup(ctx) {
    const state = game.setup(ctx);
    for (const value of Object.values(state))
      if (Object.values(classes).some((spec) => value instanceof spec.class)) live.add(value);
    return state;
  }
  const commands = (command) => game.commands((rule) => command({ ...rule, run: own(rule.run) }));
  return { game: defineGame({ ...game, classes, setup: own(setup), step: own(game.step), commands }), live };
}
