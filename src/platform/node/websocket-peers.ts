import type { WebSocket } from "ws";
import type { Address } from "../../base/address.ts";
import type { Receiver } from "./udp.ts";

export const FIRST_MESSAGE_TIMEOUT_MS = 10_000;
export const IDLE_TIMEOUT_MS = 60_000;
/** Above the largest datagram, so that the link layer sees and counts an oversized one. */
export const MAX_MESSAGE_BYTES = 4096;
const MAX_BUFFERED_BYTES = 256 * 1024;
const CLOSE_TIMEOUT_MS = 500;
const CLOSE_GOING_AWAY = 1001;

/** Accepted WebSockets that carry a datagram in each binary message. */
export class WebSocketPeers {
  private readonly peers = new Map<Address, WebSocket>();

  constructor(private readonly receive: Receiver) {}

  send(datagram: Uint8Array, to: Address): void {
    const peer = this.peers.get(to);
    if (peer && hasRoom(peer)) peer.send(datagram);
  }

  release(address: Address): void {
    const peer = this.peers.get(address);
    if (!peer) return;
    this.peers.delete(address);
    void closeGracefully(peer);
  }

  async close(): Promise<void> {
    await Promise.all([...this.peers.values()].map(closeGracefully));
  }

  accept(peer: WebSocket, address: Address): void {
    this.release(address);
    this.peers.set(address, peer);
    const drop = (): void => peer.terminate();
    let deadline = setTimeout(drop, FIRST_MESSAGE_TIMEOUT_MS);
    peer.once("message", () => {
      clearTimeout(deadline);
      deadline = setTimeout(drop, IDLE_TIMEOUT_MS);
    });
    peer.on("message", (bytes: Buffer, isBinary) => {
      if (this.peers.get(address) !== peer) return;
      if (!isBinary) return drop();
      deadline.refresh();
      this.receive(new Uint8Array(bytes), address);
    });
    peer.on("ping", (bytes) => hasRoom(peer) && peer.pong(bytes));
    peer.on("error", drop);
    peer.on("close", () => {
      clearTimeout(deadline);
      if (this.peers.get(address) === peer) this.peers.delete(address);
    });
  }
}

function hasRoom(peer: WebSocket): boolean {
  return peer.readyState === peer.OPEN && peer.bufferedAmount < MAX_BUFFERED_BYTES;
}

/** Closes behind what was sent, and does not wait long for a peer that is gone. */
function closeGracefully(peer: WebSocket): Promise<void> {
  return new Promise((resolve) => {
    const deadline = setTimeout(() => peer.terminate(), CLOSE_TIMEOUT_MS);
    peer.once("close", () => resolve(clearTimeout(deadline)));
    peer.close(CLOSE_GOING_AWAY);
  });
}
