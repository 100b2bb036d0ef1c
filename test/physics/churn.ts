// Prints by how many bytes the WebAssembly memory grows over many restores, when the worlds are dropped and when kept.

import { setImmediate } from "node:timers/promises";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { decodeState, encodeState } from "../../src/state/snapshot.ts";
import { simulate } from "../../src/testing/simulate.ts";

const ROUNDS = 10;
const RESTORES_PER_ROUND = 50;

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

async function growthOver(use: (state: unknown) => void): Promise<number> {
  const before = memory.buffer.byteLength;
  for (let round = 0; round < ROUNDS; round++) {
    for (let i = 0; i < RESTORES_PER_ROUND; i++) {
      const state = decodeState(snapshot, classes) as typeof original.state;
      state.world.step();
      use(state);
    }
    globalThis.gc!();
    // Rapier has a FinalizationRegistry for each of its classes, and the engine serves one per turn of the event loop.
    for (let turn = 0; turn < 100; turn++) await setImmediate();
  }
  return memory.buffer.byteLength - before;
}

await growthOver(() => {});
const dropped = await growthOver(() => {});
const states: unknown[] = [];
console.log(JSON.stringify({ dropped, kept: await growthOver((state) => states.push(state)) }));
