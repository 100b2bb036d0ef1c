import type { Platform } from "../../base/platform.ts";
import { browserCache } from "./cache.ts";
import { rememberedIdentity } from "./identity.ts";
import { browserRtc } from "./rtc.ts";
import { BrowserSocket } from "./socket.ts";
import { setTimer } from "./timers.ts";
import { browserWeb } from "./web.ts";

export const browserPlatform: Platform = {
  get engine() {
    return navigator.userAgent;
  },
  now: () => performance.now(),
  setTimer,
  randomBytes: (length) => crypto.getRandomValues(new Uint8Array(length)),
  openSocket: async () => new BrowserSocket(),
  openStorage: () => undefined,
  cache: browserCache,
  rememberedIdentity,
  web: browserWeb,
  rtc: browserRtc,
  warn: (message, cause) => console.warn("lockstride:", message, ...(cause === undefined ? [] : [cause])),
};
