// In a real window, with the throttling that a user's browser has.
import { expect, onTestFinished, test } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/source.ts";
import { BROWSERS, launch, openDisplay } from "./browsers.ts";
import { arrive, begin, hostGame, startDemo } from "./demo.ts";
import { expectInSync, Tab } from "./tab.ts";

declare const match: Skirmish;

const TICKS = 80;
const TICK_MS = 50;

/** Runs in the page: how long some ticks take, and how often a timer of the page's own fires meanwhile. */
function timeTicks(ticks: number) {
  let wakeUps = 0;
  const timer = setInterval(() => wakeUps++, 20);
  const [first, startedAt] = [match.tick, performance.now()];
  return new Promise<{ ms: number; wakeUps: number; hidden: boolean }>((resolve) => {
    match.on("tick", (tick) => {
      if (tick !== first + ticks) return;
      clearInterval(timer);
      resolve({ ms: performance.now() - startedAt, wakeUps, hidden: document.hidden });
    });
  });
}

test.each(BROWSERS)(
  "in %s a hidden host and hidden guests, one without workers, keep full pace while their timers crawl",
  async (name) => {
    const [{ url }, browser] = await Promise.all([startDemo(), launch(name, await openDisplay())]);
    onTestFinished(() => browser.close());
    // Browsers spare a page that uses WebRTC or makes a sound. Without either, it gets the worst of their throttling.
    const prepare = () => {
      Reflect.deleteProperty(window, "RTCPeerConnection");
      Object.defineProperty(navigator, "userActivation", { value: undefined });
    };
    const ada = await arrive(browser, url, "Ada", { prepare });
    await ada.choose(/^If only a relay works/, "Use it");
    const link = await hostGame(ada);
    const bo = await Tab.open(browser, link, { prepare });
    await bo.find("button", "Ready");
    const cy = await Tab.open(browser, link, { prepare: `(${prepare})(); delete window.Worker` });
    const tabs = [ada, bo, cy];
    await begin(ada, bo, cy);

    await (await browser.newPage()).bringToFront();
    for (const tab of tabs) await tab.until(() => document.hidden);
    for (const { ms, wakeUps, hidden } of await Promise.all(tabs.map((tab) => tab.read(timeTicks, TICKS)))) {
      expect(hidden).toBe(true);
      expect(wakeUps, "the page's timers are throttled").toBeLessThan(ms / 200);
      expect(ms).toBeLessThan(TICKS * TICK_MS * 1.25);
    }
    await expectInSync(...tabs);
  },
  240_000,
);
