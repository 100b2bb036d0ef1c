import { setImmediate as nextTask } from "node:timers/promises";
import { expect } from "vitest";
import type { Socket } from "../../src/base/platform.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { udpSocket } from "../coordinator/rig.ts";
import { mutate, oneOf, seeded } from "../fuzz/mutate.ts";
import { concurrentTest } from "../support/concurrent.ts";
import { find, idleProcess, playsOn, service, until } from "./rig.ts";

idleProcess();

/** A player's platform that remembers what it sends, and can change its port as a router does. */
function behindRouter() {
  const sent: Uint8Array[] = [];
  let outer: Socket;
  const socket = {
    port: 1,
    onDatagram() {},
    resolve: (...target) => outer.resolve(...target),
    send(datagram, to) {
      sent.push(datagram.slice());
      outer.send(datagram, to);
    },
    release() {},
    close: async () => {},
  };
  async function rebind() {
    const next = await udpSocket();
    next.onDatagram = (datagram, from) => outer === next && socket.onDatagram(datagram, from);
    outer = next;
  }
  return { sent, rebind, platform: { ...nodePlatform, openSocket: () => rebind().then(() => socket) } };
}

async function dropped(fleet, cause) {
  const metrics = await (await fetch(`${fleet.url}/metrics`)).text();
  return Number(new RegExp(`dropped_total\\{cause="${cause}"\\} (\\d+)`).exec(metrics)![1]);
}

concurrentTest("a player whose port changes stays in the match", async () => {
  const { url } = await service();
  const { platform, rebind } = behindRouter();
  const [ada] = await Promise.all([find(url, "Ada", { queue: "solo", platform }), find(url, "Bo", { queue: "solo" })]);
  await playsOn(ada);
  const statuses = [];
  ada.on("status", (status) => statuses.push(status));
  await rebind();
  ada.send("score");
  await until(() => ada.state.points.get(0) === 1);
  expect([statuses, ada.route]).toEqual([[], "direct"]);
});

concurrentTest("a flood of repeated and damaged datagrams is cut off, and harms no match", async () => {
  const { url, fleet } = await service();
  const { platform, sent } = behindRouter();
  const ada = await find(url, "Ada", { queue: "solo", platform });
  ada.send("score");
  await playsOn(ada);
  const [random, stranger, samples] = [seeded(1), await udpSocket(), [...sent, new Uint8Array(1200)]];
  do {
    for (let count = 0; count < 2000; count++) {
      const sample = oneOf(random, samples);
      const datagram = count % 8 ? mutate(random, sample, oneOf(random, samples)) : sample;
      stranger.send(count % 2 ? datagram : new Uint8Array(8000).fill(count), `127.0.0.1:${fleet.port}`);
      if (count % 16 === 0) await nextTask();
    }
  } while ((await dropped(fleet, "flood")) === 0);
  expect(await dropped(fleet, "stray")).toBeGreaterThan(0);
  ada.send("win");
  await find(url, "Bo", { queue: "solo" });
  await until(() => fleet.results.length > 0);
  expect(fleet.results).toMatchObject([{ ending: "finished", result: { points: new Map([[0, 1]]) } }]);
});
