import type { Platform } from "../../src/base/platform.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { ROUND_TRIP_MS } from "../sockets.ts";

/** Holds what is sent for the whole round trip. A forwarder for so many datagrams would need a third core. */
export function delayedPlatform(): Platform {
  const held: { dueAt: number; send(): void }[] = [];
  setInterval(() => {
    const now = performance.now();
    const early = held.findIndex(({ dueAt }) => dueAt > now);
    for (const { send } of held.splice(0, early < 0 ? held.length : early)) send();
  }, 1);
  return {
    ...nodePlatform,
    async openSocket(options) {
      const socket = await nodePlatform.openSocket(options);
      const send = socket.send.bind(socket);
      socket.send = (bytes, to) => held.push({ dueAt: performance.now() + ROUND_TRIP_MS, send: () => send(bytes, to) });
      return socket;
    },
  };
}
