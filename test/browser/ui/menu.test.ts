import { randomBytes } from "node:crypto";
import { defineGame, signUp } from "lockstride";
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
  PASSWORD,
  picture,
  press,
  sees,
  startSite,
} from "./site.ts";

const titles = (page: Page) =>
  page
    .locator("lockstride-games li strong")
    .allTextContents()
    .then((all) => all.sort());
const whoAmI = (page: Page) => page.evaluate(() => match.players.find(({ seat }) => seat === match.seat)!);

async function typePassword(page: Page, password: string): Promise<void> {
  await dialogOf(page, "This match needs a password").getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

async function reload(page: Page, status = "running"): Promise<void> {
  await page.reload();
  await hasStatus(page, status);
}

test("the list shows strangers' words as text, searches and filters, and a seat or a spectator's place outlasts a reload", async () => {
  const { arrive, hostInNode } = await startSite();
  const visibility = "public";
  const hostile = { name: HOSTILE, title: HOSTILE, description: "<b>Bold</b> plans", tags: ["<i>ranked</i>"] };
  await hostInNode({ visibility, ...hostile, password: PASSWORD });
  const solitaire = await hostInNode({ visibility, title: "Solitaire", maxPlayers: 1 });
  await hostInNode({ visibility, title: "From the future" }, defineGame({ ...game, version: "2.0.0" }));
  const page = await arrive("Bo");
  await eventually(() => titles(page)).toEqual([HOSTILE, "From the future", "Solitaire"]);
  expect(await buttonOf(page, "Join From the future").isDisabled()).toBe(true);
  await press(page, `Details of ${HOSTILE}`);
  for (const text of [hostile.description, `Players: ${HOSTILE}`, hostile.tags[0]!]) await sees(page, text);
  expect(await page.locator("img, i").count()).toBe(0);
  await picture(page, "menu");

  await page.getByLabel("Not full").check();
  await page.getByLabel("My version").check();
  expect(await titles(page)).toEqual([HOSTILE]);
  await page.getByLabel("Search games").fill("solitaire");
  await sees(page, "No game fits your search.");
  await page.getByLabel("Search games").fill("plans");
  await press(page, `Join ${HOSTILE}`);
  await typePassword(page, "wrong");
  await sees(page, "That password is wrong.");
  await picture(page, "password");
  await typePassword(page, PASSWORD);
  await hasStatus(page, "running");
  await reload(page);
  expect(await whoAmI(page)).toMatchObject({ seat: 1, name: "Bo" });

  await page.evaluate(() => document.querySelector("lockstride-menu")!.reset());
  await press(page, "Details of Solitaire");
  await press(page, "Watch");
  await sees(page, /^Watching$/);
  await reload(page);
  await picture(page, "watching");
  expect(await page.evaluate(() => [match.seat, match.invite])).toEqual([null, solitaire.invite]);
});

test("bad codes and links are explained, a join and a download can be cancelled, and an address is joined", async () => {
  const { openTab, url, hostInNode } = await startSite();
  const server = await hostInNode({ visibility: "lan", name: "Ada" });
  const page = await openTab(`${url}?join=ABCD`);
  await sees(page, "cut short or mistyped");
  await enterCode(page, "ABCD");
  await sees(page, "neither an invite code");
  await enterCode(page, "ABCD-EFGH-JKMN");
  await sees(page, "Nobody holds this match.");
  await picture(page, "failure");

  server.impair({ loss: 1 });
  await enterCode(page, `127.0.0.1:${server.port}`);
  await sees(page, "Joining the match…");
  await picture(page, "progress");
  await page.keyboard.press("Tab");
  await buttonOf(page, "Cancel").and(page.locator(":focus")).press("Enter");
  server.impair({});

  const content = { map: randomBytes(2_000_000) };
  const distant = await hostInNode({ visibility: "lan", content, uploadBytesPerSecond: 100_000 });
  await enterCode(page, `127.0.0.1:${distant.port}`);
  const bar = page.getByRole("progressbar", { name: "Downloading" });
  await eventually(async () => Number(await bar.getAttribute("value"))).toBeGreaterThan(0.02);
  await sees(page, /^[1-9]\d?%$/);
  await picture(page, "download");
  await press(page, "Cancel");
  await bar.waitFor({ state: "hidden" });
  await eventually(() => distant.players.length).toBe(1);
  expect(await page.evaluate(() => "match" in window)).toBe(false);

  await enterCode(page, `127.0.0.1:${server.port}`);
  await hasStatus(page, "running");
  expect(new URL(page.url()).searchParams.get("server")).toBe(`127.0.0.1:${server.port}`);
  await reload(page);
  expect(server.players.map(({ seat }) => seat)).toEqual([0, 1]);
});

test("a first visitor by link is asked for a name, also by a menu that is moved or replaced, and a damaged store is ignored", async () => {
  const { openTab, url, hostInNode } = await startSite();
  const hosted = await hostInNode({ name: "Ada" });
  const page = await openTab(`${url}?join=${hosted.invite!.toLowerCase()}`);
  const field = dialogOf(page, "You are invited to a match").getByLabel("Your name");
  await field.fill("Moved");
  await page.evaluate(() => document.body.append(document.querySelector("lockstride-menu")!));
  expect(await field.inputValue()).toBe("Moved");
  const replaceMenu = () =>
    page.evaluate(() => {
      const old = document.querySelector("lockstride-menu")!;
      old.replaceWith(Object.assign(old.cloneNode(), { game: old.game }));
    });
  await replaceMenu();
  await field.fill("Bo");
  await picture(page, "name");
  hosted.impair({ loss: 1 });
  await page.keyboard.press("Enter");
  await sees(page, "Joining the match…");
  await replaceMenu();
  hosted.impair({});
  await hasStatus(page, "running");
  expect(await page.evaluate(() => document.querySelector("lockstride-menu")!.match === match)).toBe(true);
  await page.evaluate(() => {
    const own = Object.keys(sessionStorage).filter((key) => key.startsWith("lockstride.ui."));
    for (const [index, key] of own.entries()) sessionStorage.setItem(key, ["{", "null", "[1]"][index % 3]!);
  });
  await reload(page);
  expect(await whoAmI(page)).toMatchObject({ seat: 1, name: "Bo" });
});

test("a host takes another admin's map, and has it after a reload", async () => {
  const { arrive, joinInNode } = await startSite();
  const ada = await arrive("Ada", { lobby: true });
  const code = await hostFrom(ada, "lobby");
  const bo = await joinInNode(code, { name: "Bo" });
  await ada.evaluate(() => match.console("/promote Bo"));
  await eventually(() => bo.players[1]!.admin).toBe(true);
  await bo.setContent({ map: new Uint8Array(50_000) });
  await bo.leave();
  await eventually(() => ada.evaluate(() => match.players.length)).toBe(1);
  await reload(ada, "lobby");
  await expect(joinInNode(code, { maxContentBytes: 0 })).rejects.toThrow("a download of 50000 bytes");
});

test("a host who reloads gets the same seat and code, alone in the lobby, alone in play and in company", async () => {
  const { arrive, openTab } = await startSite();
  const ada = await arrive("Ada", { lobby: true, password: PASSWORD });
  const code = await hostFrom(ada, "lobby");
  await ada.getByLabel("Map size").selectOption("Large");
  await press(ada, "Add computer");
  await ada.evaluate(() => match.console("/config set max-players 2"));
  await press(ada, "Add computer");
  await sees(ada, "Every seat is taken.");
  await ada.evaluate(() => match.console("/config set max-players 8"));
  await reload(ada, "lobby");
  expect(await ada.evaluate(() => [match.invite, match.options.mapSize, match.players.length])).toEqual([
    code,
    "large",
    2,
  ]);

  await press(ada, "Start");
  await ada.evaluate(() => match.send("add", { amount: 7 }));
  await eventually(() => ada.evaluate(() => match.state.total)).toBe(7);
  await reload(ada);
  expect(await ada.evaluate(() => [match.invite, match.seat, match.state.total])).toEqual([code, 0, 7]);

  const bo = await openTab(ada.url());
  await typePassword(bo, PASSWORD);
  await hasStatus(bo, "running");
  await ada.reload();
  await sees(bo, "You are now the host.");
  await picture(bo, "new-host");
  await hasStatus(ada, "running");
  expect(await ada.evaluate(() => [match.invite, match.seat, match.master])).toEqual([code, 0, 2]);
});

test("friends are asked, accepted, removed and joined in one step, and a second tab is a guest", async () => {
  const { arrive, coordinator, hostInNode, url } = await startSite();
  const ada = await signUp({ coordinator, username: "Ada", password: PASSWORD });
  const cy = await signUp({ coordinator, username: "Cyril", password: PASSWORD });
  const page = await arrive("Nobody");
  await press(page, "Sign in");
  await page.getByLabel("Username").fill("Bodil");
  await page.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.locator("lockstride-sign-in .alert:not(:empty)").waitFor();
  await picture(page, "sign-in");
  await press(page, "I need an account");
  await page.getByLabel("Stay signed in").check();
  await press(page, "Create account");
  await press(page, "I have saved it");
  await page.getByLabel("Friend's username").fill("Ada");
  await press(page, "Add");
  await sees(page, "Has not answered yet");
  await ada.acceptFriend("Bodil");
  await cy.requestFriend("Bodil");
  const hosted = await hostInNode({ account: ada, visibility: "public", title: "Ada's island" });
  await page.getByLabel("Show friends what I play").uncheck();
  await eventually(() => page.evaluate(() => document.querySelector("lockstride-menu")!.account!.presence())).toBe(
    false,
  );
  await page.reload();
  await sees(page, "Friends: Ada");
  await sees(page, "In Ada's island");
  await picture(page, "friends");
  await press(page, "Accept Cyril");
  await eventually(() => cy.friends()).toMatchObject([{ username: "Bodil", status: "friend" }]);
  await press(page, "Actions for Cyril");
  await press(page, "Remove Cyril");
  await page.getByText("Cyril").waitFor({ state: "detached" });
  expect(await cy.friends()).toEqual([]);
  await press(page, "Join Ada");
  await hasStatus(page, "running");
  await press(page, "Players");
  expect(await page.getByRole("img", { name: "Signed in" }).count()).toBe(2);

  // A tab that a page opens starts with a copy of its sessionStorage.
  const [twin] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(location.href))]);
  await hasStatus(twin, "running");
  await reload(page);
  expect(hosted.players.map(({ name, verified }) => [name, verified])).toEqual([
    ["Ada", true],
    ["Bodil", true],
    ["Nobody", false],
  ]);
  expect((await whoAmI(page)).seat).toBe(1);

  const context = page.context();
  await Promise.all([page.close(), twin.close()]);
  const later = await context.newPage();
  await later.goto(url);
  await press(later, "Sign out");
  expect(await later.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain("token");
});

test("a match for accounts alone leads to signing in, and then lets the player in", async () => {
  const { arrive, coordinator, hostInNode } = await startSite({ login: "required" });
  const account = await signUp({ coordinator, username: "Ada", password: PASSWORD });
  const hosted = await hostInNode({ account, verifiedOnly: true });
  const page = await arrive("Guest");
  await sees(page, "Public games here need an account.");
  await sees(page, "Sign in to see the public games.");
  await enterCode(page, hosted.invite!);
  await sees(page, "You need an account for this.");
  await press(page, "I need an account");
  await page.getByLabel("Username").fill("Bodil");
  await page.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await press(page, "Create account");
  await press(page, "I have saved it");
  await hasStatus(page, "running");
  expect(await whoAmI(page)).toMatchObject({ name: "Bodil", verified: true });
});

test("host and joiner are both asked before a relay is used, the host only while somebody waits, and a remembered answer can be taken back", async () => {
  const { arrive } = await startSite();
  const [ada, bo] = [await arrive("Ada"), await arrive("Bo")];
  // No candidate reaches the other side, so no direct route opens.
  for (const page of [ada, bo]) {
    await page.evaluate(() => {
      RTCPeerConnection.prototype.setRemoteDescription = () => Promise.reject(new Error("blocked"));
    });
  }
  const code = await hostFrom(ada);
  await enterCode(bo, code);
  await bo.getByLabel("Remember my answer").check();
  await picture(bo, "relay");
  await press(bo, "No");
  await sees(bo, "only through the relay");
  const choice = bo.getByLabel("If only a relay works");
  expect(await choice.inputValue()).toBe("Never use it");
  await choice.selectOption("Ask me");

  await enterCode(bo, code);
  await press(bo, "Use the relay");
  await dialogOf(ada, "Use the relay?").waitFor();
  expect(await ada.evaluate(() => match.players.length)).toBe(1);
  await press(bo, "Cancel");
  await dialogOf(ada, "Use the relay?").waitFor({ state: "hidden" });
  await enterCode(bo, code);
  await press(bo, "Use the relay");
  await press(ada, "Use the relay");
  await hasStatus(bo, "running");
  expect(await bo.evaluate(() => match.route)).toBe("relayed");
});

test("the relay question goes once a direct route has opened, and returns when the connection is lost", async () => {
  const { arrive } = await startSite();
  const [ada, bo] = [await arrive("Ada"), await arrive("Bo")];
  // The direct route is held up until the question is there.
  await bo.evaluate(() => {
    const { prototype } = RTCPeerConnection;
    const describe = prototype.setRemoteDescription;
    prototype.setRemoteDescription = async function (...given: never[]) {
      while (!document.querySelector("lockstride-relay")) await new Promise((resolve) => setTimeout(resolve, 20));
      return Reflect.apply(describe, this, given);
    };
  });
  await enterCode(bo, await hostFrom(ada));
  await hasStatus(bo, "running");
  await dialogOf(bo, "Use the relay?").waitFor({ state: "hidden" });
  expect(await bo.locator("lockstride-relay").count()).toBe(1);
  await bo.evaluate(() => match.impair({ loss: 1 }));
  await dialogOf(bo, "Use the relay?").waitFor();
});
