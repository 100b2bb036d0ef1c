// The template's page, built on the built library and Discord's real SDK, in a frame.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startRelay } from "lockstride/server";
import type { Frame } from "playwright-core";
import { build } from "vite";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import game from "../../examples/activity/src/game.ts";
import { pageHandler } from "../../src/cli/page.ts";
import { coordinator } from "../coordinator/rig.ts";
import { FLEET_SECRET, fleetAt, idleProcess } from "../fleet/rig.ts";
import { discordApp } from "./frame.ts";
import { CLIENT_ID, discordStandIn, INSTANCE, tooFast, user } from "./stand-in.ts";

const RELAY_SECRET = "a relay secret for the tests";
const built = mkdtempSync(join(tmpdir(), "lockstride-activity-"));

idleProcess();
beforeAll(async () => {
  await build({
    root: "examples/activity",
    configFile: false,
    logLevel: "error",
    base: "./",
    define: { CLIENT_ID: JSON.stringify(CLIENT_ID) },
    build: { outDir: built, emptyOutDir: true },
  });
});
afterAll(() => rmSync(built, { recursive: true }));

async function launch(options = {}) {
  const discord = await discordStandIn();
  const { url } = await coordinator({ ...discord.options, ...options }, { fallback: pageHandler(built) });
  return { discord, url, ...(await discordApp(discord, { "/lockstride": url, "/": url })) };
}

async function expectScores(frame: Frame, ...scores: string[]): Promise<void> {
  const read = () => frame.locator("#scores li, #start:not([hidden]) #news").allTextContents();
  await expect.poll(read, { timeout: 40_000 }).toEqual(scores);
}

const paint = (frame: Frame, tile: number) => frame.getByRole("button", { name: `Tile ${tile}`, exact: true }).click();

test("three users play, one reloads, the first leaves, a late comer gets in, and a stranger does not", async () => {
  const { discord, open, urls } = await launch();
  discord.trouble = (route) => (route === "token" && discord.statuses(route).length === 0 ? tooFast(0.2) : undefined);
  const adaOnDiscord = discord.enter(user("Ada L.", "ada"));
  const ada = await open(adaOnDiscord);
  await expectScores(ada.frame, "Ada L.: 0");
  await ada.frame.goto(ada.frame.url());
  await expectScores(ada.frame, "Ada L.: 0");
  await ada.frame.getByRole("button", { name: "Invite", exact: true }).click();
  await expect.poll(() => ada.page.title()).toBe("Invite friends");
  expect(await ada.frame.getByLabel("Invite code").count()).toBe(0);

  const bo = await open(discord.enter(user("<b>Bo</b>", "bo")));
  await paint(bo.frame, 1);
  await expectScores(ada.frame, "Ada L.: 0", "<b>Bo</b>: 1");
  await bo.frame.goto(bo.frame.url());
  await expectScores(bo.frame, "Ada L.: 0", "<b>Bo</b>: 1");

  await ada.page.close();
  discord.instances.get(INSTANCE)!.delete(adaOnDiscord);
  const cy = await open(discord.enter(user("Cy")));
  await paint(cy.frame, 40);
  for (const { frame } of [bo, cy]) {
    await expect
      .poll(() => frame.locator("#scores li").allTextContents())
      .toEqual(expect.arrayContaining(["<b>Bo</b>: 1", "Cy: 1"]));
  }

  if (process.env.SCREENSHOTS) await cy.page.screenshot({ path: `${process.env.SCREENSHOTS}/activity.png` });

  const eve = await open(user("Eve"));
  await expectScores(eve.frame, "You were not let into this match.");
  expect(await bo.frame.locator("#scores").textContent()).not.toContain("Eve");
  expect(urls.filter((url) => /\/v1\b/.test(url) && !/^\/lockstride\/v1\/[a-z/-]+$/.test(url))).toEqual([]);
});

test("on a fleet, through a separate relay, the match outlives its first player", async () => {
  const { discord, open, url } = await launch({ fleetSecret: FLEET_SECRET, relay: false, relaySecret: RELAY_SECRET });
  const relay = await startRelay({ coordinator: url, relaySecret: RELAY_SECRET, port: 0, bind: "127.0.0.1" });
  onTestFinished(() => relay.close());
  await fleetAt(url, { queues: undefined }, game);
  const ada = await open(discord.enter(user("Alex", "ada")));
  await expectScores(ada.frame, "Alex: 0");
  const bo = await open(discord.enter(user("Alex", "bo")));
  await paint(bo.frame, 1);
  await expectScores(ada.frame, "Alex: 0", "bo: 1");
  await ada.frame.getByRole("button", { name: "Leave", exact: true }).click();
  await ada.frame.getByRole("dialog").getByRole("button", { name: "Leave", exact: true }).click();
  const cy = await open(discord.enter(user("Cy")));
  await expectScores(cy.frame, "bo: 1", "Cy: 0");
  await ada.frame.getByRole("button", { name: "Join", exact: true }).click();
  await expectScores(ada.frame, "Alex: 0", "bo: 1", "Cy: 0");
  expect(await (await fetch(`${relay.url}/metrics`)).text()).toMatch(/^lockstride_relay_pipes [1-9]/m);
});
