import type { Socket } from "../../src/base/platform.ts";
import { createNetwork, type NetworkOptions } from "../../src/testing/network.ts";

/** Two machines with a socket on port 1 each. Datagrams carry a number, and each side records what it gets. */
export async function pair(options: NetworkOptions = {}) {
  const network = createNetwork(options);
  async function side(name: string, peer: string) {
    const machine = network.machine(name);
    const socket: Socket = await machine.openSocket({ port: 1 });
    const got: { id: number; from: string; time: number }[] = [];
    socket.onDatagram = (bytes, from) => {
      got.push({ id: new DataView(bytes.buffer).getUint32(0), from, time: network.now });
    };
    function send(id: number, size = 4, to = `${peer}:1`): void {
      const bytes = new Uint8Array(size);
      new DataView(bytes.buffer).setUint32(0, id);
      socket.send(bytes, to);
    }
    return { machine, socket, got, send, ids: () => got.map(({ id }) => id), times: () => got.map(({ time }) => time) };
  }
  return { network, a: await side("a", "b"), b: await side("b", "a") };
}
