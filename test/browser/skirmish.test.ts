import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/match.ts";
import { constants } from "../../examples/skirmish/rules/constants.ts";
import type { Point } from "../../examples/skirmish/rules/geometry.ts";
import { emptyFolder } from "../cli/processes.ts";
import { checksumAt, expectBotsToAgree, expectInSync, inPlay, lockstride, sitAtTable, startDemo } from "./demo.ts";

declare const match: Skirmish;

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

test("two tabs fight by mouse at the open table, four bots join over UDP, and all have the same checksum", async () => {
  const { demo, table, arrive } = await startDemo();
  const [ada, bo] = [await sitAtTable(await arrive("Ada")), await sitAtTable(await arrive("Bo"))];
  expect(await ada.locator("#master").textContent()).toBe("a dedicated server");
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

  await expectBotsToAgree([ada, bo], 4, table);
  expect((await demo.stop()).stdout).not.toMatch(/\[desync\]/);
});

test("on plain HTTP, which is no secure context, a reload returns to the same seat and army", async () => {
  const { plainUrl, arrive } = await startDemo();
  const [ada, bo] = [await sitAtTable(await arrive("Ada", plainUrl)), await sitAtTable(await arrive("Bo", plainUrl))];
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

test("of two tabs that joined by address, a corrupted one is repaired, and both offer the report", async () => {
  const { url, table, openTab } = await startDemo();
  const enter = async (name: string) => inPlay(await openTab(`${url}?server=${table}&name=${name}`));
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
  const { demo, arrive } = await startDemo();
  const page = await sitAtTable(await arrive("Ada"));
  demo.signal("SIGSTOP");
  await page.locator("#notice", { hasText: "Reconnecting" }).waitFor();
  demo.signal("SIGCONT");
  await inPlay(page);
  await checksumAt(page, (await page.evaluate(() => match.tick)) + 10);
  await demo.stop();
  await page.locator("#notice", { hasText: "The server has shut down." }).waitFor();
  expect(await page.getByRole("button", { name: "Try again" }).isVisible()).toBe(true);
});
