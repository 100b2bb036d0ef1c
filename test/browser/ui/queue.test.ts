import { readFile } from "node:fs/promises";
import { findMatch, joinOrHost } from "lockstride";
import { startFleet } from "lockstride/server";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import game from "./game.ts";
import { buttonOf, dialogOf, eventually, hasStatus, picture, press, sees, startSite, tabTo } from "./site.ts";

declare const lockstride: typeof import("lockstride");

const fleetSecret = "a fleet secret for the tests";
/** After a second at least. */
const ALONE = /^0:(?!00)\d\d · 1 player waiting$/;

async function siteWithFleet() {
  const site = await startSite({ fleetSecret });
  const network = { coordinator: site.coordinator, bind: "127.0.0.1" };
  const fleet = await startFleet(game, {
    ...network,
    fleetSecret,
    port: 0,
    ephemeral: true,
    queues: { duel: {}, trio: { players: 3 } },
  });
  onTestFinished(() => fleet.close());
  return { ...site, fleet, network };
}

async function queueUp(site: Awaited<ReturnType<typeof startSite>>, name: string, query: string): Promise<Page> {
  const page = await site.openTab(`${site.url}?${query}`);
  await page.getByLabel("Your name").fill(name);
  await press(page, "Quick match");
  return page;
}

const namesOn = (page: Page) => page.evaluate(() => match.players.map(({ name }) => name).sort());

test("a page and a Node player meet on a fleet, a reload keeps the seat, and the result outlasts the server", async () => {
  const site = await siteWithFleet();
  const page = await queueUp(site, "Ada", "queue=duel&predict");
  const sockets: string[] = [];
  page.on("websocket", (socket) => sockets.push(new URL(socket.url()).port));
  await sees(page, "Looking for players");
  await sees(page, ALONE);
  await picture(page, "queue");
  const bo = await findMatch(game, { ...site.network, queue: "duel", name: "Bo" });
  onTestFinished(() => bo.leave());
  await hasStatus(page, "running");
  expect(await namesOn(page)).toEqual(["Ada", "Bo"]);
  expect(sockets).toContain(`${site.fleet.port}`);
  await page.evaluate(() => match.send("add", { amount: 7 }));
  await eventually(() => bo.state.total).toBe(7);
  await eventually(() => page.evaluate(() => match.predicted.tick > match.tick)).toBe(true);

  const seat = await page.evaluate(() => match.seat);
  await page.reload();
  await hasStatus(page, "running");
  expect(await page.evaluate(() => [match.seat, match.state.total])).toEqual([seat, 7]);
  await buttonOf(page, "Players").waitFor();
  expect(await buttonOf(page, "Invite").count(), "nobody else could join").toBe(0);

  bo.send("add", { amount: 100 });
  const result = dialogOf(page, "The match is over");
  await result.waitFor();
  expect(await result.getByRole("button").allTextContents()).toEqual(["Save replay", "Leave"]);
  const closed = new Promise((resolve) => bo.on("closed", (_, { message }) => resolve(message)));
  await site.fleet.close();
  expect(await closed).toBe("The match is over.");
  await hasStatus(page, "closed");
  await sees(page, "The goal is reached.");
  await picture(page, "queue-over");
  expect(await page.getByRole("dialog").count()).toBe(1);
  expect(await page.getByRole("textbox").count(), "nobody would hear a chat").toBe(0);
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save replay")]);
  expect((await readFile(await download.path())).length).toBeGreaterThan(100);
  await result.getByRole("button", { name: "Leave" }).click();
  await buttonOf(page, "Quick match").waitFor();
  expect(page.url()).not.toContain("join=");
});

test("whoever cancels or closes the tab is out of the queue, and two pages meet without a fleet", async () => {
  const site = await startSite();
  const ada = await site.arrive("Ada", { lobby: true, maxPlayers: 6, password: "not for a queue" });
  expect(await buttonOf(ada, "Quick match").count()).toBe(0);
  await ada.locator("lockstride-menu").evaluate((menu) => menu.setAttribute("queue", "duel"));
  await tabTo(ada, "button", "Quick match");
  await ada.keyboard.press("Enter");
  await sees(ada, "Looking for players");
  await ada.keyboard.press("Escape");
  expect(await ada.locator("lockstride-queue section, .alert:not(:empty)").count()).toBe(0);

  // Each would be matched at once with whoever had stayed in the queue.
  const bo = await queueUp(site, "Bo", "queue=duel");
  await sees(bo, ALONE);
  await bo.close();
  await press(ada, "Quick match");
  await sees(ada, ALONE);

  const cy = await queueUp(site, "Cy", "queue=duel");
  for (const page of [ada, cy]) await hasStatus(page, "running");
  expect(await namesOn(cy)).toEqual(["Ada", "Cy"]);
  await cy.evaluate(() => match.send("add", { amount: 5 }));
  await eventually(() => ada.evaluate(() => [match.state.total, match.master === match.seat])).toEqual([5, true]);
});

test("the element searches by itself, gives the focus back, and says what failed", async () => {
  const site = await siteWithFleet();
  const page = await site.arrive("Ada");
  await page.evaluate(async (coordinator) => {
    const play = Object.assign(document.createElement("button"), { textContent: "Play" });
    const queue = document.createElement("lockstride-queue");
    document.body.replaceChildren(play, queue);
    const script = URL.createObjectURL(await (await fetch("rules.worker.js")).blob());
    const worker = new Worker(script, { type: "module" });
    play.onclick = async () => {
      const { game } = window as never;
      const match = await queue.findMatch(game, { coordinator, queue: play.value, name: "Ada", worker });
      Object.assign(window, { match });
    };
  }, site.coordinator);
  const play = async (queue: string) => {
    await buttonOf(page, "Play").evaluate((button, queue) => button.setAttribute("value", queue), queue);
    await press(page, "Play");
  };
  const other = new AbortController();
  const waiting = findMatch(game, { ...site.network, queue: "trio", signal: other.signal });
  await play("trio");
  await page.getByRole("status").getByText("Looking for players").waitFor();
  await sees(page, "2 players waiting");
  other.abort();
  await expect(waiting).rejects.toMatchObject({ code: "aborted" });
  await press(page, "Cancel");
  await page.waitForFunction(() => match === null && document.activeElement!.textContent === "Play");

  await play("ranked");
  await page.getByRole("alert").getByText("The game does not offer this kind of match just now.").waitFor();

  await play("duel");
  const bo = await findMatch(game, { ...site.network, queue: "duel", name: "Bo" });
  onTestFinished(() => bo.leave());
  bo.send("add", { amount: 3 });
  await eventually(() => page.evaluate(() => match?.view)).toEqual({ total: 3 });
  expect(await page.locator("lockstride-queue").locator("section, .alert:not(:empty)").count()).toBe(0);
});

test.each([
  ["on a fleet", siteWithFleet],
  ["without one", startSite],
])("joinOrHost puts a page and a Node player into one match, %s", async (_, start) => {
  const { arrive, coordinator } = await start();
  const page = await arrive("Ada");
  await page.evaluate(async (coordinator) => {
    const { game } = window as never;
    Object.assign(window, { match: await lockstride.joinOrHost(game, { coordinator, key: "table-7", name: "Ada" }) });
  }, coordinator);
  const bo = await joinOrHost(game, { coordinator, bind: "127.0.0.1", key: "table-7", name: "Bo" });
  onTestFinished(() => bo.leave());
  await eventually(() => namesOn(page)).toEqual(["Ada", "Bo"]);
  expect(await page.evaluate(() => match.master)).toBe(start === startSite ? 0 : null);
});
