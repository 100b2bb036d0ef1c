import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Skirmish } from "../../examples/skirmish/page/match.ts";
import { expectBotsToAgree, expectInSync, inPlay, lockstride, press, startDemo } from "./demo.ts";

declare const match: Skirmish;

const MARKUP = "<img src=x><b>Ada</b>";

async function hostGame(page: Page, visibility: "Invite-only" | "Public"): Promise<string> {
  await page.getByLabel("Host a game").selectOption(visibility);
  await press(page, "Host");
  await inPlay(page);
  return (await page.locator("#invite").textContent())!;
}

async function typeCode(page: Page, code: string): Promise<Page> {
  await page.getByLabel("Have a code?").fill(code);
  await press(page, "Join");
  return page;
}

const shows = (page: Page, selector: string, text: string | RegExp) =>
  page.locator(selector, { hasText: text }).first().waitFor();

test("a tab hosts, others join by code and by link, and the match outlives its host's reload and its host", async () => {
  const { plainUrl, openTab, arrive } = await startDemo();
  const ada = await arrive("Ada", plainUrl);
  const code = await hostGame(ada, "Invite-only");
  const bo = await arrive("Bo", plainUrl);
  await shows(bo, "#games", "Open table");
  expect(await bo.locator("#games li").count()).toBe(1);

  expect(await ada.evaluate(() => "clipboard" in navigator)).toBe(false);
  await press(ada, "Copy link");
  await bo.getByLabel("Have a code?").press("Control+V");
  const link = await bo.getByLabel("Have a code?").inputValue();
  expect(link).toBe(`${plainUrl}?join=${code}`);

  await inPlay(await typeCode(bo, code.toLowerCase().replaceAll("-", " ")));
  const cy = await inPlay(await openTab(link));
  await shows(ada, "#master", "you");
  await shows(cy, "#master", "Ada");
  await shows(cy, "#route", /direct|punched/);
  await expectInSync(ada, bo, cy);

  await ada.reload();
  await inPlay(ada);
  const returned = await ada.evaluate(() => ({ seat: match.seat, master: match.master, seats: match.players.length }));
  expect(returned).toEqual({ seat: 0, master: expect.toBeOneOf([1, 2]), seats: 3 });
  await expectInSync(ada, bo, cy);

  const [heir, other] = returned.master === 1 ? [bo, cy] : [cy, bo];
  await heir.close();
  for (const page of [ada, other]) {
    await page.waitForFunction((gone) => match.master !== gone && match.status === "running", returned.master);
    expect(await page.evaluate(() => match.invite)).toBe(code);
  }
  await expectBotsToAgree([ada, other], 2, link, "--coordinator", plainUrl);
});

test("a public game is listed as text, the relay waits for both players' consent, and Leave hands the match on", async () => {
  const { openTab, arrive } = await startDemo();
  const blank = await openTab("about:blank");
  // Without WebRTC, nothing but the relay connects two tabs.
  await blank.context().addInitScript(() => Reflect.deleteProperty(window, "RTCPeerConnection"));
  const ada = await arrive(MARKUP);
  await hostGame(ada, "Public");
  const bo = await arrive("Bo");

  await press(bo, `Join ${MARKUP}'s game`);
  expect(await bo.locator("#games :is(img, b)").count()).toBe(0);
  await press(bo, "No");
  await shows(bo, "#start-status.failed", "you declined");
  await press(bo, `Join ${MARKUP}'s game`);
  await press(bo, "Use the relay");
  await press(ada, "Use the relay");
  await inPlay(bo);
  await shows(bo, "#route", "relayed");
  await shows(bo, "#master", MARKUP);
  await expectInSync(ada, bo);

  await press(ada, "Leave the match");
  await shows(bo, "#master", "you");
  await shows(ada, "#games", "1 of 16 players · Bo");
});

test("a host who reloads alone is told so, and the start screen explains wrong codes and asks for a password", async () => {
  const { url, arrive } = await startDemo();
  const server = lockstride("serve", "skirmish", "--port", "0", "--coordinator", url, "--password", "secret");
  const alone = await arrive("Ada");
  await hostGame(alone, "Invite-only");
  await alone.reload();

  const page = await arrive("Bo");
  await shows(await typeCode(page, "K7QM-2XPD"), "#start-status", "not an invite code");
  await shows(await typeCode(page, "K7QM-2XPD-9RTA"), "#start-status", "No match has the invite code");
  page.once("dialog", (question) => question.accept("secret"));
  await inPlay(await typeCode(page, (await server.printed(/invite code (\S+)\n/))[1]!));
  await server.printed(/\[join\] Bo/);

  await shows(alone, "#notice", "Nobody holds this match");
  await press(alone, "Start screen");
  await shows(alone, "#games", "Open table");
  expect(await alone.getByLabel("Your name").inputValue()).toBe("Ada");
});
