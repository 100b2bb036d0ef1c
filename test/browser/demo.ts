// The built demo, as a player meets it.
import type { Page } from "playwright-core";
import { expect } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/match.ts";
import { start, verdicts } from "../cli/processes.ts";
import { openWindow } from "./chromium.ts";

declare const match: Skirmish;
declare const checksums: Map<number, number>;

export const lockstride = (...args: string[]) => start(process.execPath, ["dist/cli.js", ...args]);

/** Listens on all addresses, as it does for a user. The tests' namespace has loopback and one more, which is no secure context. */
export async function startDemo() {
  const demo = lockstride("demo", "--port", "0");
  const [, port, tablePort] = await demo.printed(/localhost:(\d+)\/.*bot skirmish localhost:(\d+) --count 4/s);
  const plainUrl = (await demo.printed(/From other machines: +(\S+)/))[1]!;
  const url = `http://127.0.0.1:${port}/`;
  const openTab = await openWindow();
  async function arrive(name: string, at = url): Promise<Page> {
    const page = await openTab(at);
    await page.getByLabel("Your name").fill(name);
    return page;
  }
  return { demo, url, plainUrl, table: `127.0.0.1:${tablePort}`, openTab, arrive };
}

export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

export async function sitAtTable(page: Page): Promise<Page> {
  await press(page, "Join Open table");
  return inPlay(page);
}

export async function inPlay(page: Page): Promise<Page> {
  await page.locator("#status", { hasText: "running" }).waitFor();
  await page.locator("#notice").waitFor({ state: "hidden" });
  await page.evaluate(() => {
    Object.assign(window, { checksums: new Map() });
    match.on("tick", (tick) => checksums.set(tick, match.checksum));
  });
  return page;
}

export async function checksumAt(page: Page, tick: number): Promise<number> {
  await page.waitForFunction((tick) => checksums.has(tick), tick);
  return page.evaluate((tick) => checksums.get(tick)!, tick);
}

export async function expectInSync(...pages: Page[]): Promise<void> {
  const tick = Math.max(...(await Promise.all(pages.map((page) => page.evaluate(() => match.tick))))) + 10;
  const seen = await Promise.all(pages.map((page) => checksumAt(page, tick)));
  expect(seen).toEqual(pages.map(() => seen[0]));
}

/** Lets bots play until the tabs have seen them all, and compares the checksums that they print with the tabs'. */
export async function expectBotsToAgree(pages: Page[], count: number, ...target: string[]): Promise<void> {
  const bots = lockstride("bot", "skirmish", ...target, "--count", `${count}`);
  await bots.printed(new RegExp(`bot-${count} joined`));
  for (const page of pages) await page.locator("#players tr", { hasText: `bot-${count}` }).waitFor();
  await expectInSync(...pages);
  const { code, stdout, stderr } = await bots.stop();
  expect([code, stderr]).toEqual([0, ""]);
  const tick = Number(stdout.match(/tick (\d+)/)![1]);
  for (const page of pages) {
    expect(verdicts(stdout)).toEqual(Array(count).fill(`tick ${tick} checksum ${await checksumAt(page, tick)}`));
  }
}
