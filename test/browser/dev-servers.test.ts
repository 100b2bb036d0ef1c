// In one file, so that they take turns: Vite's dev servers share node_modules/.vite, and each replaces the other's.

import { readFileSync, statSync, utimesSync } from "node:fs";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { ON_LOOPBACK, start } from "../cli/processes.ts";
import { openWindow } from "./chromium.ts";

const FOLDER = "examples/minimal";
const STARTER_RULES = "examples/starter/src/game.ts";
/** What npx would run. */
const PROGRAMS: Record<string, string> = { lockstride: "dist/cli.js", vite: "node_modules/vite/bin/vite.js" };
const CRIMSON = "220,20,60,255";
const STEEL_BLUE = "70,130,180,255";

function runAsThePageSays(program: string, ...moreArgs: string[]) {
  const [, args] = readFileSync(`${FOLDER}/index.html`, "utf8").match(new RegExp(`"npx ${program}(.*?)"`))!;
  return start(process.execPath, [resolve(PROGRAMS[program]!), ...args!.split(" ").slice(1), ...moreArgs], FOLDER);
}

function waitForPixel(page: Page, x: number, y: number, colour: string) {
  return page.waitForFunction(
    ({ x, y, colour }) =>
      `${document.querySelector("canvas")!.getContext("2d")!.getImageData(x, y, 1, 1).data}` === colour,
    { x, y, colour },
  );
}

test("the minimal game is played by following its own instructions", async () => {
  const server = runAsThePageSays("lockstride", ...ON_LOOPBACK);
  const vite = runAsThePageSays("vite", "--host", "127.0.0.1");
  await server.address();
  const url = stripVTControlCharacters((await vite.printed(/http:\S+\//))[0]);
  const openTab = await openWindow();
  const first = await openTab(url);
  await waitForPixel(first, 404, 9, CRIMSON);
  const second = await openTab(url);
  await waitForPixel(second, 404, 29, CRIMSON);
  await first.locator("canvas").click({ position: { x: 244, y: 100 } });
  await waitForPixel(first, 244, 9, CRIMSON);
  await waitForPixel(second, 244, 9, STEEL_BLUE);
  expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
});

test("the starter is multiplayer under its own dev server, and an edit brings every tab back to the menu", async () => {
  // Clean-ups run in reverse, so this one comes when no tab is left for it to reload.
  const { atime, mtime } = statSync(STARTER_RULES);
  onTestFinished(() => utimesSync(STARTER_RULES, atime, mtime));
  const vite = start(process.execPath, ["../../node_modules/vite/bin/vite.js", "--port", "0"], "examples/starter");
  const port = stripVTControlCharacters((await vite.printed(/http:\S+\//))[0]).match(/:(\d+)/)![1];
  const openTab = await openWindow();
  const [ada, bo] = [await openTab(`http://127.0.0.1:${port}/`), await openTab(`http://127.0.0.1:${port}/`)];
  await ada.getByLabel("Your name").fill("Ada");
  await ada.getByRole("button", { name: "Host a game" }).click();
  await ada.getByRole("dialog").getByRole("button", { name: "Host", exact: true }).click();
  await bo.getByLabel("Your name").fill("Bo");
  await bo.getByRole("button", { name: "Join Ada's game" }).click();
  await bo.waitForFunction(() => document.querySelector("lockstride-match").match?.status === "running");

  const { width, height } = (await bo.locator("canvas").first().boundingBox())!;
  await bo
    .locator("canvas")
    .first()
    .click({ position: { x: width / 2, y: height / 2 } });
  const goalOfBo = () => ada.evaluate(() => document.querySelector("lockstride-match").match.state.ships.get(1).goal);
  await expect.poll(goalOfBo, { timeout: 20_000 }).toEqual({ x: expect.closeTo(800, -1), y: expect.closeTo(500, -1) });

  // To Vite this is a saved file. Nobody is left to hold the match, so no tab may wait for it.
  const reloads = [ada, bo].map((tab) => tab.waitForEvent("load"));
  utimesSync(STARTER_RULES, atime, new Date());
  await Promise.all(reloads);
  for (const tab of [ada, bo]) {
    expect(new URL(tab.url()).search).toBe("");
    await tab.getByRole("button", { name: "Host a game" }).waitFor();
  }
});
