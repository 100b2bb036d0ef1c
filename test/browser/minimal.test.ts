import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { ON_LOOPBACK, start } from "../cli/processes.ts";
import { openWindow } from "./chromium.ts";

const FOLDER = "examples/minimal";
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
