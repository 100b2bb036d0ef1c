// Rules in a worker, on a page that Vite has built from the built library.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startCoordinator } from "lockstride/server";
import type { Page } from "playwright-core";
import { build, preview } from "vite";
import { beforeAll, expect, test } from "vitest";
import { openWindow } from "./chromium.ts";
import { eventually, hasStatus, hostFrom, press, sees } from "./ui/site.ts";

let url: string;

beforeAll(async () => {
  const coordinator = await startCoordinator({ port: 0, bind: "127.0.0.1", relay: false });
  const outDir = mkdtempSync(join(tmpdir(), "lockstride-worker-"));
  const config = { root: "test/browser/worker", configFile: false, logLevel: "error", build: { outDir } } as const;
  await build({ ...config, define: { COORDINATOR: JSON.stringify(coordinator.url) } });
  // Without the fallback to index.html, a script that is missing gives 404.
  const site = await preview({ ...config, appType: "mpa", preview: { host: "127.0.0.1", port: 0 } });
  url = site.resolvedUrls!.local[0]!;
  return async () => {
    await Promise.all([site.close(), coordinator.close()]);
    rmSync(outDir, { recursive: true });
  };
});

/** Waits for a tick to come, and compares what `Math.random` and `Math.sin` have made of it in each tab's worker. */
async function expectInSync(...tabs: Page[]): Promise<void> {
  const tick = (await tabs[0]!.evaluate(() => match.tick)) + 3;
  const noiseOf = async (tab: Page) =>
    (await tab.waitForFunction((tick) => noises.get(tick), tick, { polling: 50 })).jsonValue();
  const seen = await Promise.all(tabs.map(noiseOf));
  expect(seen).toEqual(tabs.map(() => seen[0]));
}

test("tabs with workers meet by WebRTC through the screens, predict, load a save and outlive the host", async () => {
  const openTab = await openWindow();
  const ada = await openTab(url);
  const link = `${url}?join=${await hostFrom(ada)}`;
  const bo = await openTab(link);
  await hasStatus(bo, "running");
  expect(await bo.evaluate(() => match.route)).toBe("punched");
  await expectInSync(ada, bo);
  expect(await bo.evaluate(() => match.view.wasTransferred)).toBe(true);
  await expect(bo.evaluate(() => match.state)).rejects.toThrow("The state is in the worker");
  await ada.evaluate(async () => void (await match.save(1)));

  await bo.evaluate(() => match.impair({ latency: 50 }));
  await eventually(() => bo.evaluate(() => match.predicted.tick - match.tick)).toBeGreaterThan(1);
  const confirmedWhenPredicted = await bo.evaluate(() => {
    match.setInput({ push: 1 });
    return new Promise((resolve) =>
      match.predicted.on("tick", () => match.predicted.view.places[1] > 0 && resolve(match.view.places[1])),
    );
  });
  expect(confirmedWhenPredicted).toBe(0);
  await eventually(() => ada.evaluate(() => match.view.places[1])).toBeGreaterThan(0);
  await bo.evaluate(() => match.setInput({ push: 0 }));
  await eventually(() => bo.evaluate(() => match.predicted.view.places[1] - match.view.places[1])).toBe(0);

  await ada.evaluate(() => match.load(1));
  await eventually(() => bo.evaluate(() => [match.status, match.view.places[1]])).toEqual(["running", 0]);
  for (const tab of [ada, bo]) await tab.evaluate(() => noises.clear());
  await expectInSync(ada, bo);

  await ada.evaluate(() => menu.reset());
  await eventually(() => ada.workers().filter((worker) => worker.url().includes("rules"))).toEqual([]);
  await eventually(() => bo.evaluate(() => match.master)).toBe(1);
  await ada.evaluate(async (link) => void (await menu.join(link)), link);
  await expectInSync(bo, ada);
  expect(await ada.evaluate(() => workers.length)).toBe(2);
  for (const tab of [ada, bo]) expect(await tab.evaluate(() => globalThis.steps)).toBeUndefined();
});

test("a worker that throws or is terminated closes the match with its cause, and the menu hosts again", async () => {
  const tab = await (await openWindow())(url);
  // The browser also reports a worker's error to the page, unless the page says that it has seen it.
  const deaths = {
    "Uncaught Error: out of memory.": () => {
      workers.at(-1).onerror = (event) => event.preventDefault();
      workers.at(-1).postMessage("throw");
    },
    "it was ended.": () => workers.at(-1).terminate(),
  };
  for (const [cause, die] of Object.entries(deaths)) {
    await tab.evaluate(async () => void (await menu.host({ visibility: "offline" })));
    await expectInSync(tab);
    await tab.evaluate(die);
    expect(await tab.evaluate(() => ending)).toBe(`game-error: The worker that runs the rules has stopped: ${cause}`);
    const [last, saved] = await tab.evaluate(async () => {
      const again = await host(game, { save: await match.save(), visibility: "offline", lobby: false });
      const noise = again.state.noise;
      await again.leave();
      return [match.view.noise, noise];
    });
    expect(saved).toBe(last);
    await sees(tab, "Something went wrong in the game.");
    await press(tab, "Back to the menu");
  }
});

test("a worker whose script is missing or throws is refused with its cause", async () => {
  const tab = await (await openWindow())(url);
  const refusalOf = (script: string) =>
    tab.evaluate((script) => {
      const worker = () => Object.assign(new Worker(script, { type: "module" }), { onerror: () => false });
      return host(game, { worker }).catch(({ code, message }) => `${code}: ${message}`);
    }, script);
  expect(await refusalOf("missing.js")).toMatch(
    /^game-error: The worker did not start: its script could not be loaded/,
  );
  expect(await refusalOf("data:text/javascript,throw Error('no rules')")).toMatch(/did not start: .*no rules/);
});

test("a host with a worker reloads, and plays on from where the page was", async () => {
  const tab = await (await openWindow())(url);
  await tab.evaluate(async () => void (await menu.host({ visibility: "offline" })));
  await tab.evaluate(() => match.setInput({ push: 1 }));
  await eventually(() => tab.evaluate(() => match.view.places[0])).toBeGreaterThan(2);
  await tab.reload();
  await hasStatus(tab, "running");
  expect(await tab.evaluate(() => match.view.places[0])).toBeGreaterThan(2);
});
