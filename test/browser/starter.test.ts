import { statSync, utimesSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { start } from "../cli/processes.ts";
import { openWindow } from "./chromium.ts";

const RULES = "examples/starter/src/game.ts";

test("the starter is multiplayer under its own dev server, and an edit brings every tab back to the menu", async () => {
  // Clean-ups run in reverse, so this one comes when no tab is left for it to reload.
  const { atime, mtime } = statSync(RULES);
  onTestFinished(() => utimesSync(RULES, atime, mtime));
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
  utimesSync(RULES, atime, new Date());
  await Promise.all(reloads);
  for (const tab of [ada, bo]) {
    expect(new URL(tab.url()).search).toBe("");
    await tab.getByRole("button", { name: "Host a game" }).waitFor();
  }
});
