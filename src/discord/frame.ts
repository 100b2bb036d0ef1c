import type { Platform, Socket } from "../base/platform.ts";
import { browserWeb } from "../platform/browser/web.ts";

/** The platform inside Discord's frame: no WebRTC, no address to dial, and the pass on every request. */
export function inFrame(platform: Platform, pass: string): Platform {
  return {
    ...platform,
    rtc: undefined,
    openSocket: async () => closedSocket(),
    web: {
      ...browserWeb,
      get: (url, timeoutMs) => browserWeb.get(url, timeoutMs, pass),
      // The server's answer repeats the first of them.
      openChannel: (url, events) => browserWeb.openChannel(url, events, ["lockstride", pass]),
    },
  };
}

function closedSocket(): Socket {
  return { port: null, onDatagram() {}, resolve: async () => [], send() {}, release() {}, async close() {} };
}
