// A WebAssembly module with its own memory. Each state has an instance of its own, and a snapshot has all of its memory.
// A snapshot cannot reach a global that the module does not export, so between calls the module must keep none.

import { defineGame, t } from "lockstride";

interface Exports {
  readonly memory: WebAssembly.Memory;
  /** Adds to the whole number at an address, and returns the sum. */
  add(address: number, amount: number): number;
}

const compiled = await WebAssembly.compile(assemble());

// The glue

const PAGE_BYTES = 65_536;

class Engine {
  readonly exports = new WebAssembly.Instance(compiled).exports as unknown as Exports;
}

const save = ({ exports }: Engine) => new Uint8Array(exports.memory.buffer);

function load(bytes: Uint8Array): Engine {
  const engine = new Engine();
  const { memory } = engine.exports;
  memory.grow((bytes.length - memory.buffer.byteLength) / PAGE_BYTES);
  new Uint8Array(memory.buffer).set(bytes);
  return engine;
}

const classes = { Engine: { class: Engine, save, load } };

// The game: the players' wind piles sand up in the module's memory, which grows once.

export default defineGame({
  name: "wasm-dunes",
  version: "1.0.0",
  classes,
  input: { wind: t.int(-1, 1) },
  setup: () => ({ engine: new Engine() }),
  step({ engine: { exports } }, { players }) {
    const wind = players.reduce((sum, { input }) => sum + input.wind, 0);
    const cell = 1 + (exports.add(0, wind + 1) & 0xff);
    exports.add(4 * cell, 1);
  },
  commands: (command) => ({
    spawn: command({
      run({ engine: { exports } }, _, { random }) {
        if (exports.memory.buffer.byteLength === PAGE_BYTES) exports.memory.grow(1);
        exports.add(PAGE_BYTES + 4 * random.int(0, 255), 100);
      },
    }),
  }),
});

/**
 * Stands in for a compiler's output:
 *
 *     (module
 *       (memory (export "memory") 1)
 *       (func (export "add") (param $address i32) (param $amount i32) (result i32)
 *         (i32.store (local.get $address) (i32.add (i32.load (local.get $address)) (local.get $amount)))
 *         (i32.load (local.get $address))))
 */
function assemble(): Uint8Array<ArrayBuffer> {
  const sized = (...bytes: number[]) => [bytes.length, ...bytes];
  const text = (name: string) => sized(...new TextEncoder().encode(name));
  const [i32, func, add, end] = [0x7f, 0x60, 0x6a, 0x0b];
  const address = [0x20, 0];
  const amount = [0x20, 1];
  const read = [0x28, 2, 0];
  const write = [0x36, 2, 0];
  const body = [0, ...address, ...address, ...read, ...amount, add, ...write, ...address, ...read, end];
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const types = [1, ...sized(1, func, ...sized(i32, i32), ...sized(i32))];
  const functions = [3, ...sized(1, 0)];
  const memories = [5, ...sized(1, 0, 1)];
  const exports = [7, ...sized(2, ...text("memory"), 2, 0, ...text("add"), 0, 0)];
  const code = [10, ...sized(1, ...sized(...body))];
  return Uint8Array.from([header, types, functions, memories, exports, code].flat());
}
