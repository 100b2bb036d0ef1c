import { setTimeout as sleep } from "node:timers/promises";
import { startCoordinator } from "../src/coordinator/start.ts";
import { LATE_MS } from "./army/player.ts";
import { launchChromium, nameOf, routeWebRtcThrough } from "./browser/chromium.ts";
import { blankPageWith, serveFiles } from "./browser/site.ts";
import { draw, print } from "./figures.ts";
import { Wire } from "./network/wire.ts";
import { ROUND_TRIP_MS } from "./sockets.ts";
import { LINKS, SETTLE_MS, summarise } from "./systems/session.ts";
import type { Tab } from "./webrtc/page.ts";

declare const tab: Tab;

const GUESTS = 4;
/** As many orders in all as 8 players give. */
const ORDER_EVERY_MS = 250;
/** Until the jitter buffers have forgotten the stalls of opening tabs. */
const CALM_MS = 8000;
const PHASES = [
  ["clean", 10_000],
  ["5% loss, 10 ms jitter", 30_000],
  ["20% loss", 30_000],
] as const;

export async function run(): Promise<void> {
  const wire = await Wire.open({ latencyMs: ROUND_TRIP_MS / 2 });
  const { near, far } = wire.ends;
  routeWebRtcThrough(wire);
  const coordinator = await startCoordinator({ port: 0, bind: near, relay: false });
  const url = `http://${far}:${coordinator.port}`;
  const site = await serveFiles(await blankPageWith("webrtc/page.ts"), near);
  const browser = await launchChromium(wire.ends);
  async function openTab() {
    const page = await browser.newPage();
    await page.goto(site.url);
    return page;
  }

  try {
    const invite = await (await openTab()).evaluate((url) => tab.host(url), url);
    const guests: Awaited<ReturnType<typeof openTab>>[] = [];
    while (guests.length < GUESTS) {
      const page = await openTab();
      const route = await page.evaluate((args) => tab.join(...args), [url, invite, `p${guests.length}`] as const);
      if (route === "relayed") throw new Error("A tab did not connect by WebRTC.");
      guests.push(page);
    }

    console.log(`WebRTC in ${nameOf(browser)}, a tab hosting ${GUESTS} others`);
    await sleep(CALM_MS);
    const bars = [];
    for (const [link, durationMs] of PHASES) {
      await wire.set({ jitterMs: 0, ...LINKS[link] });
      await sleep(SETTLE_MS);
      const played = guests.map((page) =>
        page.evaluate((args) => tab.play(...args), [durationMs, ORDER_EVERY_MS] as const),
      );
      const { medianMs, p99Ms, latePercent, orders, ordersLeft } = summarise(await Promise.all(played));
      if (medianMs < ROUND_TRIP_MS) throw new Error("The tabs found a way around the wire.");
      print(`${link}: median`, medianMs, "ms");
      print(`${link}: p99`, p99Ms, "ms");
      print(`${link}: ticks over ${LATE_MS} ms late`, latePercent, "%");
      print(`${link}: orders`, orders, "");
      if (ordersLeft > 0) print(`${link}: orders that never ran`, ordersLeft, "", 0);
      bars.push({ label: `Lockstride, ${link}`, value: medianMs, upTo: p99Ms });
    }
    const title = "Command delay over WebRTC in ms, median and p99 (logarithmic)";
    draw({ kind: "bars", file: "webrtc", title, groups: [{ bars }] });
  } finally {
    await browser.close();
    await coordinator.close();
    site.close();
    wire.close();
  }
}
