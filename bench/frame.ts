import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { host, join } from "lockstride";
import type { Page } from "playwright-core";
import game from "../examples/arena/src/game.ts";
import { launchChromium, nameOf } from "./browser/chromium.ts";
import { type Files, scriptOf, serveFiles } from "./browser/site.ts";
import { percentile, print } from "./figures.ts";
import type { Probe, Sample } from "./frame/page.ts";
import { Wire } from "./network/wire.ts";
import { ROUND_TRIP_MS } from "./sockets.ts";

declare const probe: Probe;

const PRESSES = 40;
const FRAME_MS = 1000 / 60;
/** Until the jitter buffer has forgotten the stalls of opening the page. */
const CALM_MS = 8000;
/** Small, since the processor draws it where there is no graphics card. */
const VIEWPORT = { width: 640, height: 400 };

const at = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** Arena's own page, with the probe in its script. */
async function pageFiles(): Promise<Files> {
  return {
    "/": ["text/html", readFileSync(at("../examples/arena/index.html"), "utf8")],
    "/src/style.css": ["text/css", readFileSync(at("../examples/arena/src/style.css"), "utf8")],
    "/src/main.ts": ["text/javascript", await scriptOf("frame/page.ts")],
  };
}

/** A second player who keeps changing direction, so that the page keeps rolling back. */
async function addRival(address: string, bind: string) {
  const rival = await join(game, address, { name: "Rival", bind });
  const ship = () => rival.state.ships.get(rival.seat!)!;
  const home = ship().y;
  rival.on("tick", (tick) => tick % 6 === 0 && rival.setInput({ y: ship().y > home ? -1 : 1 }));
  return rival;
}

async function press(page: Page): Promise<Sample> {
  const key = await page.evaluate(() => probe.ready());
  // At any moment between two frames and two ticks.
  await sleep(Math.random() * 2 * FRAME_MS);
  await page.keyboard.down(key);
  const sample = await page.evaluate(() => probe.sample);
  await page.keyboard.up(key);
  return sample!;
}

export async function run(): Promise<void> {
  const wire = await Wire.open({ latencyMs: ROUND_TRIP_MS / 2 });
  const { near, far } = wire.ends;
  const table = await host(game, { dedicated: true, port: 0, bind: near });
  const rival = await addRival(`${far}:${table.port}`, near);
  const site = await serveFiles(await pageFiles(), near);
  const browser = await launchChromium(wire.ends);
  try {
    const page = await browser.newPage({ viewport: VIEWPORT });
    await page.goto(site.url);
    await page.evaluate((address) => probe.join(address), `${far}:${table.port}`);
    await sleep(CALM_MS);

    console.log(`Key press to drawn frame in ${nameOf(browser)}, Arena at 60 Hz, ${ROUND_TRIP_MS} ms round trip`);
    for (const isPredicted of [true, false]) {
      await page.locator("#predict").setChecked(isPredicted);
      const samples: Sample[] = [];
      while (samples.length < PRESSES) samples.push(await press(page));
      const { roundTrip, framesPerSecond } = await page.evaluate(() => probe.conditions());
      if (roundTrip < 0.9 * ROUND_TRIP_MS) throw new Error("The page found a way around the wire.");

      const row = isPredicted ? "with prediction" : "without";
      const [times, frames] = [samples.map(({ ms }) => ms), samples.map(({ frames }) => frames)];
      print(`${row}: median`, percentile(times, 0.5), "ms", isPredicted ? 2 * FRAME_MS : undefined);
      print(`${row}: p95`, percentile(times, 0.95), "ms");
      print(`${row}: frames, median`, percentile(frames, 0.5), "");
      print(`${row}: frames, p95`, percentile(frames, 0.95), "", isPredicted ? 2 : undefined);
      print(`${row}: frames a second`, framesPerSecond, "");
    }
  } finally {
    await browser.close();
    await rival.leave();
    await table.leave();
    site.close();
    wire.close();
  }
}
