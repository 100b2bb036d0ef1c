// Prints by how many bytes the WebAssembly memory grows over many restores, when the worlds are freed and when kept.

import { rulebookOf } from "../../src/game/rulebook.ts";
import { freeState } from "../../src/state/free.ts";
import { decodeState, encodeState } from "../../src/state/snapshot.ts";
import { simulate } from "../../src/testing/simulate.ts";

const RESTORES = 500;

// Rapier does not export its memory.
let memory: WebAssembly.Memory;
const { instantiate } = WebAssembly;
WebAssembly.instantiate = (async (bytes: BufferSource, imports?: WebAssembly.Imports) => {
  const made = await instantiate(bytes, imports);
  // Node's own HTTP parser comes by here too, from a compiled module.
  if (made.instance) memory = made.instance.exports.memory as WebAssembly.Memory;
  return made;
}) as typeof instantiate;

const { default: game } = await import("../../examples/physics/game.ts");
const { classes } = rulebookOf(game);
const original = simulate(game, { players: 4, bots: true });
original.step(60);
const snapshot = encodeState(original.state, classes);

/** It never yields, so the garbage collector's finalizers cannot be what frees a world. */
function growthOver(use: (state: unknown) => void): number {
  const before = memory.buffer.byteLength;
  for (let i = 0; i < RESTORES; i++) {
    const state = decodeState(snapshot, classes) as typeof original.state;
    state.world.step();
    use(state);
  }
  return memory.buffer.byteLength - before;
}

growthOver((state) => freeState(state, classes));
const dropped = growthOver((state) => freeState(state, classes));
const states: unknown[] = [];
console.log(JSON.stringify({ dropped, kept: growthOver((state) => states.push(state)) }));
