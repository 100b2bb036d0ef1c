import { readFile } from "node:fs/promises";
import { openReplay } from "lockstride";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import game from "./game.ts";
import {
  buttonOf,
  dialogOf,
  enterCode,
  eventually,
  HOSTILE,
  hasStatus,
  hostFrom,
  picture,
  press,
  sees,
  startSite,
  tabTo,
} from "./site.ts";

const CYS_IDENTITY = "the same player each time";

/** Waits until the others have agreed with this host for long enough to halt its match. */
async function earnsVote(host: Page): Promise<void> {
  const tick = await host.evaluate(() => match.tick + 6 * match.stats.tickRate);
  await eventually(() => host.evaluate(() => match.tick)).toBeGreaterThan(tick);
}

/** Puts a new element in the old one's place, as a framework does. */
const remount = (page: Page) =>
  page.evaluate(() => {
    const fresh = Object.assign(document.createElement("lockstride-match"), { match, chatKey: "Enter" });
    document.querySelector("lockstride-match")!.replaceWith(fresh);
  });

test("the keyboard alone hosts, fills in the lobby, starts, chats and leaves", async () => {
  const { arrive, openTab } = await startSite();
  const ada = await arrive("Ada", { lobby: true });
  const { keyboard } = ada;
  async function use(role: Parameters<typeof tabTo>[1], name: string, ...keys: string[]): Promise<void> {
    await tabTo(ada, role, name);
    for (const key of keys) await (/^[A-Z]/.test(key) ? keyboard.press(key) : keyboard.type(key));
  }
  await use("button", "Host a game", "Enter", "Escape");
  expect(await buttonOf(ada, "Host a game").and(ada.locator(":focus")).count()).toBe(1);
  await keyboard.press("Enter");
  await picture(ada, "host");
  await use("textbox", "Title", "evening game", "Enter");
  await hasStatus(ada, "lobby");
  await use("button", "Add computer", "Enter");
  await use("combobox", "Team", "ArrowDown");
  await use("textbox", "Motto", "half ty");

  const bo = await openTab(ada.url());
  await sees(ada, "1 player is not ready.");
  await keyboard.type("ped");
  await use("spinbutton", "Goal", "13");
  await use("checkbox", "Fog of war", "Space");
  await use("checkbox", "Set time limit", "Space");
  await sees(bo, "Team: 2 · half typed");
  await eventually(() => bo.evaluate(() => match.options)).toMatchObject({ goal: 13, fogOfWar: true, timeLimit: 1 });
  expect(await bo.getByLabel("Goal").isDisabled()).toBe(true);
  await press(bo, "Ready");
  await eventually(() => ada.evaluate(() => match.players.at(-1)!.ready)).toBe(true);
  await picture(bo, "lobby-guest");
  await use("button", "Start", "Enter");
  for (const page of [ada, bo]) await sees(page, "13 is unlucky.");
  expect(await ada.getByText("Everyone is ready.").count()).toBe(0);
  await use("textbox", "Message", "one moment", "Enter");
  await picture(ada, "lobby");
  await use("spinbutton", "Goal", "20", "Enter");
  await sees(bo, "1 player is not ready.");
  await press(bo, "Ready");
  await sees(ada, "Everyone is ready.");
  await use("button", "Start", "Enter");
  await hasStatus(ada, "running");

  await keyboard.press("Enter");
  await keyboard.type("good luck\n");
  await sees(bo, "good luck");
  await ada.evaluate(() => match.send("add", { amount: 20 }));
  await sees(ada, "The goal is reached.");
  await picture(ada, "ended");
  const [saved] = await Promise.all([ada.waitForEvent("download"), use("button", "Save replay", "Enter")]);
  const replay = await openReplay(game, await readFile(await saved.path()));
  replay.seek(replay.length);
  expect([saved.suggestedFilename().split(".").at(-1), replay.state.total]).toEqual(["replay", 20]);
  await use("button", "Rematch", "Enter");
  await hasStatus(bo, "lobby");
  await use("button", "Leave", "Enter");
  await picture(ada, "leave");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await buttonOf(ada, "Host a game").waitFor();
  expect(ada.url()).not.toContain("join");
});

test("chat and names stay text, whispers stay private, and an admin mutes, promotes, kicks and bans", async () => {
  const { arrive, joinInNode } = await startSite();
  const [ada, bo] = [await arrive("Ada"), await arrive(HOSTILE)];
  const code = await hostFrom(ada);
  expect(await ada.getByRole("textbox", { name: "Invite code" }).inputValue()).toBe(code);
  await enterCode(bo, code);
  await hasStatus(bo, "running");
  const cy = await joinInNode(code, { name: "Cy", identity: CYS_IDENTITY });
  const overheard: string[] = [];
  cy.on("chat", ({ text }) => overheard.push(text));
  const say = async (page: typeof ada, text: string) => {
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
  };
  await say(bo, `<script>alert(2)</script>`);
  await sees(ada, `${HOSTILE} <script>alert(2)</script>`);
  await press(ada, "Players");
  await press(ada, `Actions for ${HOSTILE}`);
  await press(ada, "Whisper");
  await ada.keyboard.type("a secret\n");
  await sees(bo, "Ada (to you) a secret");
  cy.chat("anyone there?");
  await eventually(() => overheard).toEqual(["<script>alert(2)</script>", "anyone there?"]);
  expect(await ada.locator("img, lockstride-chat script").count()).toBe(0);
  await picture(ada, "players");

  expect(await buttonOf(ada, "Unmute").count()).toBe(0);
  await press(ada, "Mute");
  await ada.getByRole("img", { name: "Muted" }).waitFor();
  expect(await buttonOf(ada, "Mute").count()).toBe(0);
  await say(bo, "unheard");
  await sees(bo, "You are muted");
  await picture(ada, "muted");
  await press(ada, "Unmute");
  await buttonOf(ada, "Mute").waitFor();
  await say(bo, "heard again");
  await eventually(() => overheard.slice(2)).toEqual(["heard again"]);
  await press(ada, "Make admin");
  await press(ada, "Remove admin");
  await buttonOf(ada, "Make admin").waitFor();
  await ada.getByLabel("Reason").fill("<b>markup</b>");
  await press(ada, "Kick");
  await hasStatus(bo, "closed");
  await remount(bo);
  await dialogOf(bo, "You are out of the match").getByText("<b>markup</b>").waitFor();
  await sees(bo, "Ada (to you) a secret");
  await bo.keyboard.press("Space");
  await picture(bo, "closed");
  await press(bo, "Back to the menu");
  await buttonOf(bo, "Host a game").waitFor();
  await say(ada, "another secret");
  await sees(ada, `${HOSTILE} has left.`);
  expect(await ada.getByLabel("Message").inputValue()).toBe("another secret");

  await press(ada, "Actions for Cy");
  expect(await buttonOf(ada, "Vote to kick").count(), "one vote cannot pass").toBe(0);
  await ada.getByLabel("Reason").fill("for good");
  await press(ada, "Ban");
  await eventually(() => cy.status).toBe("closed");
  await expect(joinInNode(code, { name: "Cy", identity: CYS_IDENTITY })).rejects.toMatchObject({
    code: "banned",
    message: expect.stringContaining("for good"),
  });
});

test("a lost connection shows the countdown and the vote, and a desync the sides, the report and the choices", async () => {
  const { arrive, joinInNode } = await startSite();
  const [ada, bo] = [await arrive("Ada", { onDesync: "ask", pacing: "strict" }), await arrive("Bo")];
  const code = await hostFrom(ada);
  await enterCode(bo, code);
  await hasStatus(bo, "running");

  await earnsVote(ada);
  await bo.evaluate(() => Object.assign(match.state, { total: 5 }));
  const halt = dialogOf(ada, "Out of sync");
  await eventually(() => halt.getByRole("listitem").allInnerTexts()).toEqual(["Bo\nDiffers", "Ada\nIn sync"]);
  await sees(bo, "The host decides how to go on.");
  await halt.getByText("Report", { exact: true }).click();
  await sees(ada, "total: 0 against 5");
  const [file] = await Promise.all([
    ada.waitForEvent("download"),
    halt.getByRole("button", { name: /Download.*p1\.txt/ }).click(),
  ]);
  expect(await readFile(await file.path(), "utf8")).toMatch(/tick/i);
  await picture(ada, "desync");
  await press(ada, "Load save");
  await halt.locator(".alert:not(:empty)").waitFor();
  await press(ada, "Repair");
  await hasStatus(bo, "running");
  expect(await bo.evaluate(() => match.state.total)).toBe(0);
  await picture(bo, "repaired");
  expect(await bo.getByText("and play goes on").count()).toBe(0);
  const dismiss = (page: Page) =>
    dialogOf(page, "The match was out of sync").getByRole("button", { name: "Close" }).click();
  for (const page of [ada, bo]) await dismiss(page);

  const totals = () => Promise.all([ada, bo].map((page) => page.evaluate(() => match.state.total)));
  await ada.evaluate(async () => {
    await match.save(3);
    match.send("add", { amount: 7 });
  });
  await eventually(totals).toEqual([7, 7]);
  await earnsVote(ada);
  await bo.evaluate(() => Object.assign(match.state, { total: 9 }));
  await halt.getByText("Differs").waitFor();
  await halt.getByLabel("Save number").fill("3");
  await press(ada, "Load save");
  await eventually(totals).toEqual([0, 0]);
  for (const page of [ada, bo]) await dismiss(page);

  await bo.evaluate(() => match.impair({ loss: 1 }));
  await dialogOf(bo, "Reconnecting…").waitFor();
  await dialogOf(ada, "Waiting for players")
    .getByText(/Seat held for 0:5\d/)
    .waitFor();
  await picture(ada, "waiting");
  await picture(bo, "reconnecting");
  await press(ada, "Vote to kick Bo");
  await hasStatus(ada, "running");
  expect(await ada.evaluate(() => match.players.length)).toBe(1);
  expect(await ada.getByRole("dialog").count()).toBe(0);

  const cy = await joinInNode(code, { name: "Cy" });
  await earnsVote(ada);
  cy.state.total = 4;
  await press(ada, "Play on apart");
  await eventually(() => [cy.status, cy.master, cy.state.total]).toEqual(["running", cy.seat, 4]);
  const adasSide = () => ada.evaluate(() => [match.status, match.players.length, match.state.total]);
  await eventually(adasSide).toEqual(["running", 1, 0]);
});

test("a host whom the others went on without is offered its own game as a save", async () => {
  const { arrive, joinInNode, hostInNode } = await startSite();
  const ada = await arrive("Ada", { seatHoldMs: 2000 });
  const code = await hostFrom(ada);
  const [bo, cy] = [await joinInNode(code, { name: "Bo" }), await joinInNode(code, { name: "Cy" })];
  await earnsVote(ada);
  await ada.evaluate(() => match.impair({ loss: 1 }));
  await eventually(() => [bo.master, cy.master, bo.players.length]).toEqual([bo.seat, bo.seat, 2]);
  await ada.evaluate(() => match.send("add", { amount: 7 }));
  await eventually(() => ada.evaluate(() => match.state.total)).toBe(7);
  // Or the order would be recent enough to run again.
  await ada.waitForTimeout(2500);
  await ada.evaluate(() => match.impair({ loss: 0 }));

  const offer = dialogOf(ada, "The match went on without you");
  const [file] = await Promise.all([
    ada.waitForEvent("download"),
    offer.getByRole("button", { name: /^Save/ }).click(),
  ]);
  const kept = await hostInNode({ save: await readFile(await file.path()) });
  expect([kept.state.total, bo.state.total, await offer.count()]).toEqual([7, 0, 0]);
});

test("a machine that falls behind says so until it has caught up", async () => {
  const { arrive, hostInNode } = await startSite();
  const { invite } = await hostInNode({ name: "Ada" });
  const bo = await arrive("Bo");
  await enterCode(bo, invite!);
  await hasStatus(bo, "running");
  const notice = bo.locator("lockstride-notices").getByText("Catching up");
  expect(await notice.count()).toBe(0);

  await bo.evaluate(() => {
    globalThis.duringStep = () => {
      for (const until = performance.now() + 100; performance.now() < until; );
    };
  });
  await notice.waitFor();
  await bo.evaluate(() => {
    globalThis.duringStep = undefined;
  });
  await notice.waitFor({ state: "detached" });
  await hasStatus(bo, "running");
});

test("the game keeps its pointer and keys, and an offline match is opened, copied, measured and replayed", async () => {
  const { arrive, openTab } = await startSite();
  const ada = await arrive("Ada");
  await press(ada, "Play alone");
  await hasStatus(ada, "running");
  await ada.reload();
  await hasStatus(ada, "running");
  await press(ada, "Network");
  await ada.evaluate(() => heard.splice(0));
  await ada.keyboard.press("Space");
  await ada.mouse.click(600, 60);
  await ada.keyboard.type("w\nsaid\ns");
  expect(await ada.evaluate(() => heard)).toEqual([" ", "click", "w", "Enter", "s"]);
  await ada.keyboard.press("Control+Enter");
  expect(await ada.locator("lockstride-chat input:focus").count()).toBe(0);

  await press(ada, "Open to friends");
  await press(ada, "Open");
  await press(ada, "Copy link");
  await sees(ada, "Copied");
  await picture(ada, "invite");
  expect(await ada.evaluate(() => isSecureContext)).toBe(false);
  await ada.getByLabel("Message").press("Control+V");
  const link = await ada.getByLabel("Message").inputValue();
  expect(link).toBe(ada.url());
  const bo = await openTab(`${link}&predict`);
  await hasStatus(bo, "running");

  await bo.evaluate(() => Object.assign(match.state, { total: 5 }));
  await sees(bo, "Those who differ get the game of those in sync, and play goes on.");
  await bo.evaluate(() => match.impair({ latency: 120, loss: 0.1 }));
  await bo.evaluate(() => match.send("add", { amount: 1 }));
  await press(bo, "Network");
  await sees(bo, /Round trip [2-9]\d\d ms/);
  await sees(bo, /Loss [1-9]/);
  await sees(bo, /Prediction: [2-9] ticks ahead, \d+\.\d rollbacks a second, \d+\.\d ms a tick/);
  await press(ada, "Network");
  await sees(ada, /ticks a second/);
  expect(await ada.getByText("Prediction").count()).toBe(0);
  await bo.evaluate(() => match.pause());
  await sees(ada, "The match is paused.");
  await picture(bo, "network");
  await press(ada, "Resume");
  await hasStatus(ada, "running");

  const { start, length } = await ada.evaluate(async () => {
    const { game, lockstride } = window as never as { game: never; lockstride: typeof import("lockstride") };
    const replay = await lockstride.openReplay(game, await match.replay());
    document.querySelector("lockstride-match")!.match = null;
    document.body.prepend(Object.assign(document.createElement("lockstride-replay"), { replay, game }));
    return { start: replay.start, length: replay.length };
  });
  const tick = () => ada.evaluate(() => document.querySelector("lockstride-replay")!.replay!.tick);
  await ada.getByRole("slider", { name: "Position" }).fill(`${start + 20}`);
  expect(await tick()).toBe(start + 20);
  await picture(ada, "replay");
  await ada.getByRole("slider").press("ArrowLeft");
  expect(await tick()).toBe(start);
  await ada.getByLabel("Speed").selectOption("16×");
  await press(ada, "Play");
  await eventually(tick).toBe(length);
  await buttonOf(ada, "Play").waitFor();
});
