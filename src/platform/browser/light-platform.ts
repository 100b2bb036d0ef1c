import type { Platform } from "../../base/platform.ts";
import { BrowserSocket } from "./socket.ts";
import { setTimer } from "./timers.ts";
import { browserWeb } from "./web.ts";

/** Enough to browse and to sign in, and so all that a page's first load has of `browserPlatform`. */
export const lightPlatform: Platform = {
  get engine() {
    return globalThis.navigator?.userAgent;
  },
  now: () => performance.now(),
  setTimer,
  randomBytes: (length) => crypto.getRandomValues(new Uint8Array(length)),
  openSocket: async () => new BrowserSocket(),
  openStorage: () => undefined,
  web: browserWeb,
  warn: (message, cause) => console.warn("lockstride:", message, ...(cause === undefined ? [] : [cause])),
};
