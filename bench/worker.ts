// The processor time of a page's own thread for each tick of a heavy game, with its rules on the page and in a worker.
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { startCoordinator } from "../src/coordinator/start.ts";
import { launchChromium, nameOf, routeWebRtcThrough } from "./browser/chromium.ts";
import { blankPageWith, scriptOf, serveFiles } from "./browser/site.ts";
import { print } from "./figures.ts";
import { Wire } from "./network/wire.ts";
import { ROUND_TRIP_MS } from "./sockets.ts";
import { STEP_MS } from "./worker/game.ts";
import type { Place, Setting, Tab } from "./worker/page.ts";

declare const tab: Tab;

const TARGET_MS = 2;
const WARM_UP_MS = 5000;
const MEASURED_MS = 15_000;
const ROLES = ["the host", "a guest", "a guest who predicts"] as const;

/** Chromium's own count covers all that the thread does, also unpacking messages and collecting garbage. */
async function measure(page: Page): Promise<{ msPerTick: number; ticksPerSecond: number }> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const read = async () => {
    const tick = await page.evaluate(() => tab.tick());
    const { metrics } = await session.send("Performance.getMetrics");
    const secondsOf = (wanted: string) => metrics.find(({ name }) => name === wanted)!.value;
    return { tick, busy: secondsOf("ThreadTime"), at: secondsOf("Timestamp") };
  };
  await sleep(WARM_UP_MS);
  const before = await read();
  await sleep(MEASURED_MS);
  const after = await read();
  const ticks = after.tick - before.tick;
  return { msPerTick: (1000 * (after.busy - before.busy)) / ticks, ticksPerSecond: ticks / (after.at - before.at) };
}

export async function run(): Promise<void> {
  const wire = await Wire.open({ latencyMs: ROUND_TRIP_MS / 2 });
  const { near, far } = wire.ends;
  routeWebRtcThrough(wire);
  const service = await startCoordinator({ port: 0, bind: near, relay: false });
  const coordinator = `http://${far}:${service.port}`;
  const files = await blankPageWith("worker/page.ts");
  files["/rules.js"] = ["text/javascript", await scriptOf("worker/rules.ts")];
  const site = await serveFiles(files, near);
  const browser = await launchChromium(wire.ends);

  /** Each tab has a context of its own, and so a thread of its own. */
  async function play(role: (typeof ROLES)[number], place: Place) {
    const [host, guest] = [await browser.newPage(), await browser.newPage()];
    const measured = role === "the host" ? host : guest;
    const settingOf = (page: Page): Setting =>
      page === measured
        ? { coordinator, place, predict: role === "a guest who predicts" }
        : { coordinator, place: "nowhere" };
    for (const page of [host, guest]) await page.goto(site.url);
    const invite = await host.evaluate((setting) => tab.host(setting), settingOf(host));
    await guest.evaluate((args) => tab.join(...args), [settingOf(guest), invite] as const);
    const result = await measure(measured);
    const ticksAhead = await measured.evaluate(() => tab.ticksAhead());
    for (const page of [host, guest]) await page.close();
    return { ...result, ticksAhead };
  }

  try {
    console.log(`The page's thread for each tick in ${nameOf(browser)}, with a step of ${STEP_MS} ms`);
    for (const role of ROLES) {
      const [onPage, inWorker] = [await play(role, "page"), await play(role, "worker")];
      print(`${role}: rules on the page`, onPage.msPerTick, "ms");
      print(`${role}: in a worker`, inWorker.msPerTick, "ms", { under: TARGET_MS });
      print(`${role}: ticks a second`, inWorker.ticksPerSecond, "");
      if (role === "a guest who predicts") print(`${role}: ticks ahead`, inWorker.ticksAhead, "");
    }
  } finally {
    await browser.close();
    await service.close();
    site.close();
    wire.close();
  }
}
