import type Phaser from "phaser";
import { expect, test } from "vitest";
import type { ArenaMatch } from "../../examples/arena/src/page/view.ts";
import { arrive, shared, startDemo } from "./demo.ts";

declare const match: ArenaMatch;
declare const scene: Phaser.Scene;

test("Arena is joined with one click, flown by key and by thumb, shows lag and prediction, and has a quick match", async () => {
  const { url } = await startDemo();
  const phone = { width: 390, height: 760, hasTouch: true };
  const tab = await arrive(await shared("Chromium"), url, "<b>Ada</b>", phone);
  const { page } = tab;
  const hosts = new Set<string>();
  page.on("request", (request) => request.url().startsWith("http") && hosts.add(new URL(request.url()).hostname));
  await Promise.all([page.waitForNavigation(), (await tab.find("a", /Arena/)).click()]);
  expect(await (await tab.find("a", /Skirmish/)).evaluate((link) => link.href)).toBe(url);
  await tab.press("Join the open table");
  await tab.until(() => "scene" in window && scene.children?.getByName(`ship ${match.seat}`)?.active);
  await tab.find("#scores .own bdi", "<b>Ada</b>");
  expect(await tab.read(() => match.players.map(({ computer }) => computer))).toEqual([true, true, true, false]);

  // In the confirmed state, so the server has had it.
  const holds = (changes: object) =>
    tab.until(
      (expected) => JSON.stringify(match.state.ships.get(match.seat!)!.input) === expected,
      JSON.stringify({ x: 0, y: 0, fire: false, dash: false, ...changes }),
    );
  await page.keyboard.down("KeyD");
  await holds({ x: 1 });
  await tab.until(() => match.state.ships.get(match.seat!)!.heading === 0);
  await tab.read(() => dispatchEvent(new Event("blur")));
  await holds({});
  await page.keyboard.up("KeyD");

  await page.keyboard.press("Enter");
  await page.keyboard.type("a sad was");
  expect(await (await tab.find("input:focus")).evaluate((input) => input.value)).toBe("a sad was");

  const middleOf = async (selector: string) => {
    const { x, y, width, height } = (await (await tab.find(selector)).boundingBox())!;
    return [x + width / 2, y + height / 2] as const;
  };
  const [x, y] = await middleOf("#stick");
  const thumbs = [
    await page.touchscreen.touchStart(x, y),
    await page.touchscreen.touchStart(...(await middleOf("#fire"))),
  ];
  await thumbs[0].move(x - 30, y + 30);
  await holds({ x: -1, y: 1, fire: true });
  for (const thumb of thumbs) await thumb.end();
  await holds({});

  await page.mouse.click(...(await middleOf("#lag")));
  await tab.find("#lag-value", "120 ms");
  await tab.until(() => match.stats.roundTrip > 100);
  await tab.until(() => scene.view.state === match.predicted.state && scene.view.state !== match.state);
  await (await tab.find("#predict")).click();
  await tab.until(() => scene.view.state === match.state && match.predicted.state !== match.state);
  await tab.until(() => document.activeElement === document.body);

  await tab.read(() => document.querySelector("lockstride-match")!.leave());
  await tab.press("Play the computer");
  await tab.find("#hosting", /You are the host/);
  await tab.until(() => scene.children?.getByName("ship 3") && document.querySelectorAll("canvas").length === 1);

  await tab.read(() => document.querySelector("lockstride-match")!.leave());
  await tab.press("Quick match");
  await tab.until(() => match.status === "running" && match.master === null && !!scene.children?.getByName("ship 3"));
  expect(await tab.read(() => match.players.map(({ computer }) => computer))).toEqual([false, true, true, true]);
  expect([...hosts]).toEqual(["127.0.0.1"]);
});
