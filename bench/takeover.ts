import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { startCoordinator } from "lockstride/server";
import { now } from "../test/processes/remote.ts";
import { bundleChild, kill, type Peer, playTogether, Rig, until } from "../test/processes/rig.ts";
import { print } from "./figures.ts";
import { ROUND_TRIP_MS } from "./sockets.ts";

const LOOPBACK = "127.0.0.1";
const ROUNDS = 3;
const STALL_MS = 1500;
const TARGET_MS = 1000;

/** Passes TCP on to `port` half a round trip late, each way, and its end too. */
async function delayTcp(port: number): Promise<Server> {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: LOOPBACK, noDelay: true });
    for (const [from, to] of [[near, far] as const, [far, near] as const]) {
      from.on("data", (data) => setTimeout(() => to.write(data), ROUND_TRIP_MS / 2));
      from.on("error", () => {}).on("close", () => setTimeout(() => to.destroy(), ROUND_TRIP_MS / 2));
    }
  }).listen(0, LOOPBACK);
  await once(server, "listening");
  return server;
}

async function seat(rig: Rig, count: number, coordinator: string): Promise<[Peer, ...Peer[]]> {
  const host = await rig.host({ coordinator });
  const peers: [Peer, ...Peer[]] = [host];
  while (peers.length < count) {
    peers.push(rig.machine());
    await peers.at(-1)!.join((await host.invite())!, { bind: LOOPBACK, coordinator });
  }
  // A datagram is delayed at both of its ends.
  for (const peer of peers) await peer.impair({ latency: ROUND_TRIP_MS / 4 });
  await playTogether(peers, 60);
  return peers;
}

/** How many seats left the host for its stall. */
async function stall(host: Peer, others: readonly Peer[]): Promise<number> {
  const since = now();
  host.child.kill("SIGSTOP");
  await sleep(STALL_MS);
  host.child.kill("SIGCONT");
  await playTogether(others, 60);
  const ticks = await Promise.all(others.map((peer) => peer.ticks(since)));
  return ticks.filter((own) => own.some(({ master }) => master !== 0)).length;
}

/** From `end` until the last survivor runs a tick that the old host cannot have sealed. */
export async function timeTakeover(
  [host, ...survivors]: readonly [Peer, ...Peer[]],
  end: (host: Peer) => Promise<void>,
): Promise<number> {
  const lastTick = (await host.view()).tick + 1;
  const endedAt = now();
  await end(host);
  await until(survivors, ({ master }) => master === 1);
  await playTogether(survivors, 10);
  const resumedAt = survivors.map(async (peer) => {
    const ticks = await peer.ticks(endedAt);
    return ticks.find(({ tick, master, status }) => tick > lastTick && master === 1 && status === "running")!.at;
  });
  return Math.max(...(await Promise.all(resumedAt))) - endedAt;
}

export async function run(): Promise<void> {
  console.log(`A host with a coordinator, ${ROUNDS} times`);
  const child = await bundleChild();
  const coordinator = await startCoordinator({ port: 0, bind: LOOPBACK, login: "optional" });
  const cable = await delayTcp(coordinator.port);
  const url = `http://${LOOPBACK}:${(cable.address() as AddressInfo).port}`;
  try {
    for (const count of [2, 4]) {
      const timesMs: number[] = [];
      let deposedBy = 0;
      while (timesMs.length < ROUNDS) {
        const rig = new Rig(child, LOOPBACK);
        try {
          const peers = await seat(rig, count, url);
          deposedBy += await stall(peers[0], peers.slice(1));
          timesMs.push(await timeTakeover(peers, kill));
        } finally {
          await rig.close();
        }
      }
      print(`${count} seats: slowest takeover after it is killed`, Math.max(...timesMs), "ms", TARGET_MS);
      print(`${count} seats: seats that left it for a stall of ${STALL_MS / 1000} s`, deposedBy, "", 0);
    }
  } finally {
    cable.close();
    await coordinator.close();
    child.remove();
  }
}
