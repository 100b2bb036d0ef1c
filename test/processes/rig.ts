import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { formatAddress } from "../../src/base/address.ts";
import { type Bundle, bundle } from "./bundle.ts";
import type { Hosting, Joining, Player } from "./player.ts";
import type { UdpProxy } from "./proxy.ts";
import { now, type Remote, spawn } from "./remote.ts";

const POLL_MS = 100;
const PATIENCE_MS = 40_000;

export type Peer = Remote<Player>;
export type View = ReturnType<Player["view"]>;

export function bundleChild(): Promise<Bundle> {
  return bundle({ entryPoints: [fileURLToPath(new URL("child.ts", import.meta.url))] });
}

/** One match on loopback, with a process for each machine. */
export class Rig {
  proxy: Remote<UdpProxy> | undefined;
  private readonly processes: Remote<unknown>[] = [];

  constructor(
    private readonly child: Bundle,
    readonly loopback: string,
  ) {}

  /** From now on everything goes through a proxy. */
  addProxy(): Remote<UdpProxy> {
    this.proxy = this.start<UdpProxy>("proxy");
    return this.proxy;
  }

  /** A process that is in no match yet. */
  machine(): Peer {
    return this.start<Player>("player");
  }

  async host(options: Hosting = {}): Promise<Peer> {
    const peer = this.machine();
    await peer.host({ port: 0, bind: this.loopback, ...options });
    return peer;
  }

  async join(master: Peer, options: Joining = {}): Promise<Peer> {
    const peer = this.machine();
    await peer.join(await this.addressOf(master), { bind: this.loopback, ...options });
    return peer;
  }

  /** A host and its players, by seat, once they have played together for a while. */
  async seat(count: number, options: Hosting = {}): Promise<[Peer, Peer, Peer, ...Peer[]]> {
    const peers = [await this.host(options)];
    while (peers.length < count) peers.push(await this.join(peers[0]!));
    await playTogether(peers, 30);
    return peers as [Peer, Peer, Peer];
  }

  async addressOf(peer: Peer): Promise<string> {
    const port = await portOf(peer);
    return formatAddress(this.loopback, (await this.proxy?.outsidePort(port)) ?? port);
  }

  async close(): Promise<void> {
    await Promise.all(this.processes.map(kill));
  }

  private start<Api>(role: string): Remote<Api> {
    const remote = spawn<Api>(this.child.path, [role, this.loopback]);
    this.processes.push(remote);
    return remote;
  }
}

export async function kill({ child, exited }: Remote<unknown>): Promise<void> {
  child.kill("SIGKILL");
  await exited;
}

export async function portOf(peer: Peer): Promise<number> {
  return (await peer.view()).port!;
}

/** Waits until the condition holds on all these machines at once. */
export async function until(peers: readonly Peer[], condition: (view: View) => boolean): Promise<View[]> {
  for (const startedAt = now(); ; await sleep(POLL_MS)) {
    const views = await Promise.all(peers.map((peer) => peer.view()));
    if (views.every(condition)) return views;
    if (now() - startedAt > PATIENCE_MS) throw new Error(`Still false: ${condition}\n${JSON.stringify(views)}`);
  }
}

/** Plays on for some ticks, and returns each machine's checksum after them. */
export async function playTogether(peers: readonly Peer[], ticks: number): Promise<(number | undefined)[]> {
  const views = await until(peers, ({ status }) => status === "running");
  const last = Math.max(...views.map(({ tick }) => tick)) + ticks;
  await until(peers, ({ tick }) => tick >= last);
  return Promise.all(peers.map(async (peer) => (await peer.ticks()).findLast(({ tick }) => tick === last)?.checksum));
}
