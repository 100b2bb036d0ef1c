import { lookup } from "node:dns/promises";
import { isIP, SocketAddress } from "node:net";
import { type Address, formatAddress, isDialable, type SocketOptions } from "../../base/address.ts";
import { invalidOption, LockstrideError } from "../../base/errors.ts";
import { isWholeNumber } from "../../base/numbers.ts";
import type { Socket } from "../../base/platform.ts";
import { localHosts } from "./interfaces.ts";
import { listenOn, type Receiver, UdpPort } from "./udp.ts";
import { WebSocketPeers } from "./websocket-peers.ts";
import { unmapped, WebSocketListener } from "./websockets.ts";

const familyOf = (host: string): 4 | 6 => (host.includes(":") ? 6 : 4);

export async function openNodeSocket({ port, bind }: SocketOptions): Promise<Socket> {
  if (!isWholeNumber(port, 0, 65_535)) {
    throw invalidOption(`The port must be a whole number from 0 to 65535, not ${port}.`);
  }
  return listenOn({ port, bind }, async () => {
    const socket = new NodeSocket();
    await socket.listen(await interfaceFor(bind), port).catch(async (error) => {
      await socket.close();
      throw error;
    });
    return socket;
  });
}

/** UDP and WebSocket on one port number. */
class NodeSocket implements Socket {
  port = 0;
  onDatagram: Receiver = () => {};
  private udp: UdpPort | undefined;
  private host: string | undefined;
  private closing: Promise<void> | undefined;
  private readonly receive: Receiver = (datagram, from) => {
    if (!this.closing) this.onDatagram(datagram, from);
  };
  private readonly webSockets = new WebSocketPeers(this.receive);
  private readonly listener = new WebSocketListener(this.webSockets);

  async listen(host: string | undefined, port: number): Promise<void> {
    this.host = host;
    this.udp = await UdpPort.open(host, port, this.receive);
    this.port = this.udp.port;
    await this.listener.listen(host, this.port);
  }

  async resolve(host: string, port: number, secure: boolean): Promise<Address[]> {
    if (secure) {
      throw new LockstrideError(
        "invalid-address",
        `Node joins over encrypted UDP, not through TLS. Join "${host}:PORT" with the match's own port instead.`,
      );
    }
    const found = await addressesOf(host).catch((cause) => {
      const message = `Cannot find the host ${JSON.stringify(host)}. Check its spelling and the network connection.`;
      throw new LockstrideError("unreachable", message, { cause });
    });
    const usable = found.filter((address) => this.udp!.reaches(address));
    if (usable.length > 0) return usable.map((address) => formatAddress(address, port));
    const family = this.udp!.reaches("0.0.0.0") ? "IPv4" : "IPv6";
    throw new LockstrideError(
      "unreachable",
      `${host} has no ${family} address, and this socket has ${family} alone. Use another address, or leave bind out.`,
    );
  }

  send(datagram: Uint8Array, to: Address): void {
    if (isDialable(to)) this.udp!.sendTo(datagram, to);
    else this.webSockets.send(datagram, to);
  }

  localAddresses(): Address[] {
    return localHosts(this.udp!.reaches("::") ? this.host : (this.host ?? "0.0.0.0")).map((host) =>
      formatAddress(host, this.port),
    );
  }

  release(address: Address): void {
    this.webSockets.release(address);
  }

  close(): Promise<void> {
    this.closing ??= Promise.all([this.udp?.close(), this.listener.close()]).then(() => {});
    return this.closing;
  }
}

/** The numeric address to listen on, or `undefined` for all. */
export async function interfaceFor(bind: string | undefined): Promise<string | undefined> {
  if (bind === undefined) return undefined;
  // An empty name, as from an unset variable, must not open the port to everyone.
  if (bind === "") throw new LockstrideError("invalid-address", "bind is empty. Give an address, or leave it out.");
  const [host] = await addressesOf(bind.replace(/^\[(.*)\]$/, "$1"));
  return host === "::" ? undefined : host;
}

/** IPv4 first, each spelled as the system spells a sender, so that an answer's address equals the one dialled. */
async function addressesOf(host: string): Promise<string[]> {
  const found = isIP(host) ? [host] : (await lookup(host, { all: true })).map(({ address }) => address);
  const spelled = found.map((text) => {
    const [address, ...zone] = text.split("%") as [string, ...string[]];
    return [unmapped(new SocketAddress({ address, family: `ipv${familyOf(address)}` }).address), ...zone].join("%");
  });
  return [...new Set(spelled)].sort((a, b) => familyOf(a) - familyOf(b));
}
