import { expect, test } from "vitest";
import { buttonOf, eventually, hasStatus, picture, press, sees, startSite } from "./site.ts";

declare const ui: typeof import("lockstride/ui");
declare const lockstride: typeof import("lockstride");
declare const game: typeof import("./game.ts").default;

test("texts, theme and the match itself are replaced in what is already shown", async () => {
  const page = await (await startSite()).arrive("Ada");
  const colour = (name: string) => buttonOf(page, name).evaluate((button) => getComputedStyle(button).backgroundColor);
  await page.evaluate(() => document.documentElement.style.setProperty("--lockstride-scheme", "light"));
  await sees(page, "Nobody is hosting");
  await picture(page, "light");
  await page.evaluate(() => {
    ui.setTexts({ hostGame: "Eröffnen", gamesFound: (count) => `${count} Partien`, field: (path) => `[${path}]` });
    document.documentElement.style.setProperty("--lockstride-accent", "rgb(1, 2, 3)");
    document.styleSheets[0]!.insertRule("lockstride-menu::part(dialog) { border-radius: 33px }");
  });
  await sees(page, "0 Partien");
  expect(await colour("Eröffnen")).toBe("rgb(1, 2, 3)");
  await press(page, "Eröffnen");
  await page.getByLabel("[goal]").fill("42");
  expect(await page.getByRole("dialog").evaluate((dialog) => getComputedStyle(dialog).borderRadius)).toBe("33px");
  await picture(page, "light-host");
  await press(page, "Host");
  await hasStatus(page, "running");
  expect(await page.evaluate(() => match.options.goal)).toBe(42);

  const leaveLabel = buttonOf(page, "Leave").getByText("Leave");
  expect(await leaveLabel.isVisible()).toBe(true);
  await page.evaluate(() => document.documentElement.style.setProperty("--lockstride-inset", "0 60% 0 0"));
  expect(await leaveLabel.isVisible(), "the toolbar folds by the room that it has").toBe(false);
  await page.evaluate(() => document.documentElement.style.removeProperty("--lockstride-inset"));

  // In a small window, chat takes no room from a panel, and a notice does not cover it.
  await page.setViewportSize({ width: 375, height: 400 });
  await page.evaluate(() => {
    match.chat("W".repeat(200));
    match.pause();
  });
  await sees(page, "WWW");
  const notice = (await buttonOf(page, "Resume").boundingBox())!;
  const panel = page.getByRole("region", { name: "Invite" });
  expect((await panel.boundingBox())!.y).toBeGreaterThan(notice.y + notice.height);
  expect(await panel.evaluate(({ scrollHeight, clientHeight }) => scrollHeight - clientHeight)).toBe(0);

  await page.getByLabel("Message").fill("meant for the first match");
  await press(page, "Leave");
  await page.evaluate(async () => {
    const other = await lockstride.host(game, { visibility: "offline" });
    document.querySelector("lockstride-match")!.match = other;
    other.chat("another match");
  });
  await eventually(() => page.getByRole("log").innerText()).toBe("Player another match");
  expect([await page.getByLabel("Message").inputValue(), await page.getByRole("dialog").count()]).toEqual(["", 0]);
});

test("with 500 players few rows are drawn and kept across updates, and removal releases every listener", async () => {
  const page = await (await startSite()).arrive("Ada");
  await page.evaluate(async () => {
    const match = (await document
      .querySelector("lockstride-menu")!
      .host({ visibility: "offline", lobby: true, maxPlayers: 600 }))!;
    for (let count = 1; count < 500; count++) match.addComputer({ name: `Unit ${count}` });
  });
  const rows = page.locator("lockstride-players li");
  await buttonOf(page, "Show more (450)").waitFor();
  expect(await rows.count()).toBe(50);
  await page.getByLabel("Find a player").fill("unit 499");
  await press(page, "Actions for Unit 499");
  await buttonOf(page, "Remove").hover();
  await page.mouse.down();
  await page.evaluate(() => match.addComputer({ name: "Unit 4990" }));
  await eventually(() => rows.count()).toBe(2);
  await page.mouse.up();
  await eventually(() => rows.locator("strong").allTextContents()).toEqual(["Unit 4990"]);

  const screens = await page.locator("lockstride-match").elementHandle();
  const counts = await screens!.evaluate(async (element) => {
    const listeners = new Set<unknown>();
    const on = match.on.bind(match);
    match.on = (event, listener) => {
      const off = on(event, listener);
      listeners.add(off);
      return () => listeners.delete(off) && off();
    };
    const counts = [];
    element.remove();
    for (const move of [
      () => document.body.append(element),
      () => element.remove(),
      () => document.body.append(element),
    ]) {
      move();
      await new Promise((resolve) => setTimeout(resolve));
      counts.push(listeners.size);
    }
    return counts;
  });
  expect(counts[0]).toBeGreaterThan(0);
  expect(counts).toEqual([counts[0], 0, counts[0]]);
  await page.evaluate(() => match.chat("still here"));
  await sees(page, "still here");
  expect(await page.getByText("still here").count()).toBe(1);
});

test("of 500 games few rows are drawn, and they keep their order when the coordinator's changes", async () => {
  const { arrive, hostInNode, coordinator } = await startSite();
  await hostInNode({ visibility: "public" });
  const [real] = (await (await fetch(`${coordinator}v1/games?game=tally`)).json()).games;
  const games = Array.from({ length: 500 }, (_, index) => {
    return { ...real, invite: `0000-0000-${`${index}`.padStart(4, "0")}`, title: `Game ${index}`, compatible: true };
  });
  games[1].players = ["אב", "גד"];
  const page = await arrive("Ada");
  await page.route(`${coordinator}v1/games?*`, (route) => {
    return route.fulfill({ json: { games }, headers: { "access-control-allow-origin": "*" } });
  });
  await page.reload();
  await sees(page, "500 games");
  await press(page, "Details of Game 1");
  const [first, second] = await page.getByText(/^Players: /).evaluate((line) => {
    const text = [...line.childNodes].find((node) => node.textContent!.includes("אב"))!;
    return ["א", "ג"].map((letter) => {
      const [range, at] = [new Range(), text.textContent!.indexOf(letter)];
      range.setStart(text, at);
      range.setEnd(text, at + 1);
      return range.getBoundingClientRect().x;
    });
  });
  expect(first, "right-to-left names keep their places in a list").toBeLessThan(second!);
  await press(page, "Show more (450)");
  const titles = () => page.locator("lockstride-games li strong").allTextContents();
  const shown = await titles();
  expect(shown).toHaveLength(100);
  games.reverse().shift();
  await page.getByLabel("Search games").fill("game");
  await buttonOf(page, "Join Game 7").focus();
  await sees(page, "499 games");
  expect(await titles()).toEqual(shown);
  expect(await page.locator("lockstride-games button:focus").getAttribute("aria-label")).toBe("Join Game 7");
});
