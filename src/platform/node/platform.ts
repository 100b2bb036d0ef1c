import { randomFillSync } from "node:crypto";
import { clearImmediate, setImmediate } from "node:timers";
import { format } from "node:util";
import type { Platform } from "../../base/platform.ts";
import { useAead } from "../../link/cipher.ts";
import { useCurve } from "../../link/x25519.ts";
import { useKeyFinder } from "../../state/keys.ts";
import * as extras from "../extras.ts";
import { loadGlobals } from "../globals.ts";
import { loadAead } from "./aead.ts";
import { nodeCurve } from "./curve.ts";
import { nodeKeyFinder } from "./key-finder.ts";
import { nodeLan } from "./lan.ts";
import { nodeRtc } from "./rtc.ts";
import { openNodeSocket } from "./socket.ts";
import { fileStorage } from "./storage.ts";
import { printableLines } from "./terminal.ts";
import { nodeWeb } from "./web.ts";

/** Node runs a timer with a longer delay at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

let hasAskedForAead = false;

useKeyFinder(nodeKeyFinder());
useCurve(nodeCurve());
loadGlobals();

/** Bun and Deno also give a version of Node, and Bun one of V8, which it does not run. */
function engineName(): string {
  const { bun, deno, node, v8 } = process.versions;
  if (bun) return `Bun ${bun} (JavaScriptCore, ${process.arch})`;
  return `${deno ? `Deno ${deno}` : `Node ${node}`} (V8 ${v8}, ${process.arch})`;
}

export const nodePlatform: Platform = {
  engine: engineName(),
  now: () => performance.now(),
  setTimer(delayMs, callback) {
    // A timeout lasts at least a millisecond, which every command would pay.
    if (delayMs <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(callback, Math.min(Math.ceil(delayMs), MAX_DELAY_MS));
    return () => clearTimeout(timer);
  },
  randomBytes: (length) => randomFillSync(new Uint8Array(length)),
  openSocket(options) {
    // Node has no WebAssembly under --jitless.
    if ("WebAssembly" in globalThis && !hasAskedForAead) void loadAead().then(useAead);
    hasAskedForAead = true;
    return openNodeSocket(options);
  },
  openStorage: fileStorage,
  web: nodeWeb,
  lan: nodeLan,
  rtc: nodeRtc,
  extras,
  warn(message, cause) {
    console.warn(printableLines(`lockstride: ${message}${cause === undefined ? "" : `\n${format(cause)}`}`));
  },
};
