// The built demo, as a player meets it.
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/match.ts";
import { constants } from "../../examples/skirmish/rules/constants.ts";
import type { Point } from "../../examples/skirmish/rules/geometry.ts";
import { emptyFolder, ON_A_FREE_PORT, ON_LOOPBACK, start, verdicts } from "../cli/processes.ts";
import { openWindow, PLAIN_HOST } from "./chromium.ts";

declare const match: Skirmish;
declare const checksums: Map<number, number>;

const lockstride = (...args: string[]) => start(process.execPath, ["dist/cli.js", ...args]);

async function startDemo() {
  const demo = lockstride("demo", ...ON_A_FREE_PORT);
  const [url] = await demo.printed(/http:\S+\//);
  const openTab = await openWindow();
  return { demo, url, enter: async (name: string, at = url) => inPlay(await openTab(`${at}?name=${name}`)) };
}

async function inPlay(page: Page): Promise<Page> {
  await page.locator("#status", { hasText: "running" }).waitFor();
  await page.locator("#notice").waitFor({ state: "hidden" });
  await page.evaluate(() => {
    Object.assign(window, { checksums: new Map() });
    match.on("tick", (tick) => checksums.set(tick, match.checksum));
  });
  return page;
}

async function checksumAt(page: Page, tick: number): Promise<number> {
  await page.waitForFunction((tick) => checksums.has(tick), tick);
  return page.evaluate((tick) => checksums.get(tick)!, tick);
}

async function expectInSync(a: Page, b: Page): Promise<void> {
  const tick = Math.max(await a.evaluate(() => match.tick), await b.evaluate(() => match.tick)) + 10;
  expect(await checksumAt(a, tick)).toBe(await checksumAt(b, tick));
}

/** The mouse of one tab, in the map's coordinates. */
async function mouseOf(page: Page) {
  const box = (await page.locator("canvas").boundingBox())!;
  const scale = Math.min(box.width / constants.width, box.height / constants.height);
  const onScreen = ({ x, y }: Point): [number, number] => [
    box.x + box.width / 2 + (x - constants.width / 2) * scale,
    box.y + box.height / 2 + (y - constants.height / 2) * scale,
  ];
  return {
    rightClick: (at: Point) => page.mouse.click(...onScreen(at), { button: "right" }),
    async selectAll() {
      await page.mouse.move(...onScreen({ x: 5, y: 5 }));
      await page.mouse.down();
      await page.mouse.move(...onScreen({ x: constants.width - 5, y: constants.height - 5 }));
      await page.mouse.up();
    },
  };
}

const firstUnitOf = (page: Page, seat: number) =>
  page.evaluate((seat) => [...match.state.units.values()].find(({ owner }) => owner === seat)!, seat);

test("two tabs fight by mouse, four bots join over UDP, and all have the same checksum", async () => {
  const { demo, enter } = await startDemo();
  const [ada, bo] = [await enter("Ada"), await enter("Bo")];
  const [adasMouse, bosMouse] = [await mouseOf(ada), await mouseOf(bo)];

  const { id } = await firstUnitOf(ada, 1);
  await bosMouse.selectAll();
  await bosMouse.rightClick({ x: 800, y: 450 });
  await ada.waitForFunction((id) => {
    const { x, y, goal } = match.state.units.get(id)!;
    return goal === null && Math.hypot(x - 800, y - 450) < 150;
  }, id);

  await adasMouse.selectAll();
  await adasMouse.rightClick(await firstUnitOf(ada, 1));
  await bo.waitForFunction(() => [...match.state.units.values()].some((unit) => unit.owner === 0 && unit.quarry));
  await bo.waitForFunction(() => [...match.state.armies.values()].some(({ kills }) => kills > 0));

  const bots = lockstride("bot", "skirmish", await demo.address(), "--count", "4", ...ON_LOOPBACK);
  await bots.printed(/bot-4 joined/);
  await ada.locator("#players tr", { hasText: "bot-4" }).waitFor();
  expect(await ada.locator("#players tr").count()).toBe(6);
  await expectInSync(ada, bo);
  const { code, stdout, stderr } = await bots.stop();
  expect([code, stderr]).toEqual([0, ""]);
  const tick = Number(stdout.match(/tick (\d+)/)![1]);
  for (const page of [ada, bo]) {
    expect(verdicts(stdout)).toEqual(Array(4).fill(`tick ${tick} checksum ${await checksumAt(page, tick)}`));
  }
  expect((await demo.stop()).stdout).not.toMatch(/\[desync\]/);
});

test("on plain HTTP, which is no secure context, a reload returns to the same seat and army", async () => {
  const { url, enter } = await startDemo();
  const plainUrl = url.replace("127.0.0.1", PLAIN_HOST);
  const [ada, bo] = [await enter("Ada", plainUrl), await enter("Bo", plainUrl)];
  expect(await bo.evaluate(() => [isSecureContext, "subtle" in crypto])).toEqual([false, false]);
  const { id } = await firstUnitOf(bo, 1);
  await bo.reload();
  await inPlay(bo);
  expect(await bo.evaluate(() => [match.seat, match.players.map(({ name }) => name)])).toEqual([1, ["Ada", "Bo"]]);
  await bo.keyboard.press("a");
  await (await mouseOf(bo)).rightClick({ x: 800, y: 450 });
  await ada.waitForFunction((id) => Math.abs(match.state.units.get(id)!.x - 800) < 150, id);
  await expectInSync(ada, bo);
});

test("a corrupted tab is repaired, and every tab offers the report", async () => {
  const { enter } = await startDemo();
  const [ada, bo] = [await enter("Ada"), await enter("Bo")];
  await bo.evaluate(() => {
    match.state.units.get(0)!.hp = 41;
  });
  await bo.waitForFunction(() => match.state.units.get(0)!.hp !== 41 && match.status === "running");
  await expectInSync(ada, bo);
  expect(await bo.locator("#desync-text").textContent()).toMatch(/^You differed .*units.*hp/);

  await ada.locator("#desync", { hasText: "Bo differed" }).waitFor();
  const folder = emptyFolder();
  const names: string[] = [];
  for (const link of await ada.locator("#desync a").all()) {
    const [download] = await Promise.all([ada.waitForEvent("download"), link.click()]);
    names.push(download.suggestedFilename());
    await download.saveAs(join(folder, download.suggestedFilename()));
  }
  expect(names).toContainEqual(expect.stringMatching(/^desync\d+_p1\.txt$/));
  const { stdout } = await lockstride("desync", join(folder, names.find((name) => !name.endsWith(".txt"))!)).ended;
  expect(stdout).toMatch(/hp: 120 against 41/);
});

test("the page says when the server is silent, plays on when it answers, and says when it has stopped", async () => {
  const { demo, enter } = await startDemo();
  const page = await enter("Ada");
  demo.signal("SIGSTOP");
  await page.locator("#notice", { hasText: "Reconnecting" }).waitFor();
  demo.signal("SIGCONT");
  await inPlay(page);
  await checksumAt(page, (await page.evaluate(() => match.tick)) + 10);
  await demo.stop();
  await page.locator("#notice", { hasText: "The server has shut down." }).waitFor();
  expect(await page.getByRole("button", { name: "Try again" }).isVisible()).toBe(true);
});
