// What every engine runs, bundled as for a browser.

import "./text-codecs.ts";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { LockstrideError, math, openReplay } from "lockstride";
import skirmish from "../../examples/skirmish/game.ts";
import { ClassRegistry } from "../../src/state/classes.ts";
import { encodeState } from "../../src/state/snapshot.ts";
import inputs from "../math/inputs.json";

type Functions = Record<keyof typeof math, (...args: number[]) => number>;
/** For each name, the bits of its results. */
export type Bits = Record<string, string[]>;

export interface Outcome {
  readonly math: Bits;
  /** The engine's own functions, on the same inputs. */
  readonly builtIn: Bits;
  readonly replay: { readonly checksums: string[]; readonly state: string[] };
  /** How often the replay took a keyframe, which would cover up a difference. */
  readonly resetCount: number;
  readonly noticesOneBit: boolean;
}

export async function run(replayHex: string): Promise<Outcome> {
  const bytes = hexToBytes(replayHex);
  const replay = await openReplay(skirmish, bytes);
  const checksums: string[] = [];
  let resetCount = 0;
  replay.on("reset", () => resetCount++);
  while (replay.step()) checksums.push(replay.checksum.toString(16));
  const state = [bytesToHex(sha256(encodeState(replay.state, new ClassRegistry())))];
  const noticesOneBit = await failsWithOneBitWrong(bytes);
  return { math: bitsOf(math), builtIn: bitsOf(Math), replay: { checksums, state }, resetCount, noticesOneBit };
}

function bitsOf(functions: Functions): Bits {
  const view = new DataView(new ArrayBuffer(8));
  const hex = (value: number) => {
    view.setFloat64(0, value);
    return bytesToHex(new Uint8Array(view.buffer));
  };
  const names = Object.keys(math) as (keyof Functions)[];
  return Object.fromEntries(names.map((name) => [name, inputs[name].map((args) => hex(functions[name](...args)))]));
}

async function failsWithOneBitWrong(bytes: Uint8Array): Promise<boolean> {
  const replay = await openReplay(skirmish, bytes);
  replay.seek(100);
  for (const unit of replay.state.units.values()) unit.x *= 1 + Number.EPSILON;
  try {
    for (let i = 0; i < 100; i++) replay.step();
    return false;
  } catch (error) {
    return error instanceof LockstrideError && error.code === "out-of-sync";
  }
}
