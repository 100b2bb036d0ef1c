// The built demo, as a player meets it.
import type { Browser } from "puppeteer-core";
import { expect } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/source.ts";
import { lockstride, verdicts } from "../cli/processes.ts";
import { type BrowserName, launch } from "./browsers.ts";
import { launchOnce } from "./running.ts";
import { expectInSync, Tab, type TabOptions } from "./tab.ts";

declare const match: Skirmish;

export const shared = (name: BrowserName): Promise<Browser> => launchOnce(name, () => launch(name));

/** Listens on all addresses, as it does for a user. The tests' namespace has loopback and one more, which is no secure context. */
export async function startDemo() {
  const demo = lockstride("demo", "--port", "0");
  const [, port, tablePort] = await demo.printed(/localhost:(\d+)\/.*bot skirmish localhost:(\d+) --count 4/s);
  const plainUrl = (await demo.printed(/From other machines: +(\S+)/))[1]!;
  return { demo, url: `http://127.0.0.1:${port}/`, plainUrl, table: `127.0.0.1:${tablePort}` };
}

export async function arrive(browser: Browser, url: string, name: string, options?: TabOptions): Promise<Tab> {
  const tab = await Tab.open(browser, url, options);
  await tab.fill("Your name", name);
  return tab;
}

/** Returns the link that the lobby shows. */
export async function hostGame(tab: Tab, visibility: "Invite only" | "Public" = "Invite only"): Promise<string> {
  await tab.press("Host a game");
  await (await tab.find("input", new RegExp(`^${visibility}`))).click();
  await tab.press("Host");
  return (await tab.find("input", "Invite link")).evaluate((input) => input.value);
}

/** Everyone gets ready, the host starts, and all vote the intro away. */
export async function begin(host: Tab, ...guests: Tab[]): Promise<void> {
  for (const guest of guests) await guest.press("Ready");
  await host.press("Start");
  for (const tab of [host, ...guests]) await tab.inPlay();
  for (const tab of [host, ...guests]) await tab.read(() => document.getElementById("skip")!.click());
  for (const tab of [host, ...guests]) await tab.until(() => !document.body.classList.contains("intro"));
}

export async function openDeveloperPanel(tab: Tab): Promise<void> {
  await tab.press("Game");
  await tab.press("Developer panel");
}

/** Lets bots play until the tabs have seen them all, and compares the checksums that they print with the tabs'. */
export async function expectBotsToAgree(tabs: Tab[], count: number, ...target: string[]): Promise<void> {
  const bots = lockstride("bot", "skirmish", ...target, "--count", `${count}`);
  await bots.printed(new RegExp(`bot-${count} joined`));
  for (const tab of tabs) await tab.until((name) => match.players.some((it) => it.name === name), `bot-${count}`);
  await expectInSync(...tabs);
  const { code, stdout, stderr } = await bots.stop();
  expect([code, stderr]).toEqual([0, ""]);
  const tick = Number(stdout.match(/tick (\d+)/)![1]);
  for (const tab of tabs) {
    expect(verdicts(stdout)).toEqual(Array(count).fill(`tick ${tick} checksum ${await tab.checksumAt(tick)}`));
  }
}
