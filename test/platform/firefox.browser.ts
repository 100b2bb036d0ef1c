import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test } from "vitest";
import type { Platform } from "../../src/base/platform.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { launch } from "../browser/browsers.ts";
import { freePort } from "../support/free-port.ts";
import { servePage } from "./page-server.ts";

declare const library: { browserPlatform: Platform };
declare const window: Window & { reached: Set<string>; dials: string[] };

const bind = "127.0.0.1";
/** Each WebSocket that fails makes Firefox hold the next back 1.5 times longer. Redialling fails about nine in this time. */
const AWAY_MS = 16_000;

/** Runs in the page: sends to each port, and keeps a channel to the coordinator, as eagerly as a match would. */
async function keepDialling(ports: number[], coordinator: string) {
  Object.assign(window, { reached: new Set(), dials: [] });
  globalThis.WebSocket = class extends WebSocket {
    constructor(url: string) {
      super(url);
      window.dials.push(url);
    }
  } as typeof WebSocket;
  const socket = await library.browserPlatform.openSocket({ port: 0 });
  socket.onDatagram = (_, from) => window.reached.add(from);
  for (const port of ports) setInterval(() => socket.send(Uint8Array.of(1), `127.0.0.1:${port}`), 100);
  (function open() {
    const opened = () => void window.reached.add(coordinator);
    library.browserPlatform.web!.openChannel(coordinator, {
      opened,
      message() {},
      closed: () => setTimeout(open, 250),
    });
  })();
}

async function echoAt(port: number) {
  const socket = await nodePlatform.openSocket({ port, bind });
  onTestFinished(() => socket.close());
  socket.onDatagram = (bytes, from) => socket.send(bytes, from);
}

test("Firefox fails few WebSockets while servers are away, and so is back as soon as they are", async () => {
  const entryPoints = ["src/platform/browser/platform.ts"];
  const [browser, { outputFiles }] = await Promise.all([
    launch("Firefox"),
    build({ entryPoints, bundle: true, globalName: "library", write: false }),
  ]);
  onTestFinished(() => browser.close());
  const [direct, proxied, coordinatorPort] = [await freePort(), await freePort(), await freePort()];
  const proxy = createServer((_, response) => response.writeHead(502, { "access-control-allow-origin": "*" }).end());
  await once(proxy.listen(proxied, bind), "listening");
  async function visit(policy: string, name: string) {
    const page = await browser.newPage();
    // Firefox counts failures by the page's site.
    await page.goto(`http://${name}:${await servePage(outputFiles[0]!.text, policy)}/`);
    await page.evaluate(keepDialling, [direct, proxied], `ws://${bind}:${coordinatorPort}/v1/connect`);
    return page;
  }
  const withoutFetch = await visit("connect-src ws:", "localhost");
  const page = await visit("", bind);
  await sleep(AWAY_MS);

  const dials = await page.evaluate(() => window.dials);
  expect(new Set(dials).size).toBe(3);
  for (const url of dials) expect(dials.filter((other) => other === url).length, url).toBeLessThanOrEqual(5);
  proxy.close().closeAllConnections();
  const [coordinator] = await Promise.all([
    startCoordinator({ port: coordinatorPort, bind }),
    echoAt(direct),
    echoAt(proxied),
  ]);
  onTestFinished(() => coordinator.close());
  // Sooner than the next dial that would not ask first, 30 s after the first.
  await expect.poll(() => page.evaluate(() => window.reached.size), { timeout: 10_000 }).toBe(3);
  await expect.poll(() => withoutFetch.evaluate(() => window.reached.size), { timeout: 60_000 }).toBe(3);
});
