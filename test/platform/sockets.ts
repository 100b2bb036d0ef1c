import { onTestFinished } from "vitest";
import type { Socket } from "../../src/base/platform.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";

/** Hands out a socket's datagrams one by one, and closes it after the test. */
export function inbox(socket: Socket) {
  const arrived: { bytes: Uint8Array; from: string }[] = [];
  let notify = (): void => {};
  socket.onDatagram = (bytes, from) => {
    arrived.push({ bytes, from });
    notify();
  };
  onTestFinished(() => socket.close());
  async function next() {
    if (arrived.length === 0) await new Promise<void>((resolve) => (notify = resolve));
    return arrived.shift()!;
  }
  return { socket, next };
}

export async function openOnLoopback(bind = "127.0.0.1") {
  return inbox(await nodePlatform.openSocket({ port: 0, bind }));
}
