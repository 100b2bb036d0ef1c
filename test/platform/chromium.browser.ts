import { fileURLToPath } from "node:url";
import type { Browser, Page } from "playwright-core";
import { build, type Rolldown } from "vite";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import type { Platform, RememberedIdentity, Socket } from "../../src/base/platform.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { PLAIN_HOST, sharedBrowser } from "../browser/chromium.ts";
import { servePage } from "./page-server.ts";
import { inbox } from "./sockets.ts";

declare const library: { browserPlatform: Platform };
declare const window: Window & { socket: Socket; got: number[]; target: string; identity: RememberedIdentity };

let browser: Browser;
let bundle: string;

beforeAll(async () => {
  const entry = fileURLToPath(new URL("../../src/platform/browser/platform.ts", import.meta.url));
  const lib = { entry, name: "library", formats: ["iife" as const] };
  const built = await build({ configFile: false, logLevel: "error", build: { write: false, lib } });
  bundle = (built as Rolldown.RolldownOutput[])[0]!.output[0].code;
  browser = await sharedBrowser();
});

async function openPage(policy = "") {
  const server = inbox(await nodePlatform.openSocket({ port: 0, bind: "127.0.0.1" }));
  const context = await browser.newContext();
  onTestFinished(() => context.close());
  const page = await context.newPage();
  await page.goto(`http://${PLAIN_HOST}:${await servePage(bundle, policy)}/`);
  await page.evaluate(async (target) => {
    window.target = target;
    window.got = [];
    window.socket = await library.browserPlatform.openSocket({ port: 0 });
    window.socket.onDatagram = (bytes) => window.got.push(...bytes);
  }, `${PLAIN_HOST}:${server.socket.port}`);
  return { page, server };
}

const keepSending = (page: Page) =>
  page.evaluate(() => setInterval(() => window.socket.send(Uint8Array.of(99), window.target), 50));
const identityOf = (page: Page, place?: string) =>
  page.evaluate(async (place) => {
    window.identity = await library.browserPlatform.rememberedIdentity!({ place });
    return window.identity.secret;
  }, place);

async function tabBeside(page: Page): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  return tab;
}

test("holds the newest datagrams while it opens, and opens again after a close and after silence", async () => {
  const { page, server } = await openPage();
  expect(await page.evaluate(() => [isSecureContext, window.socket.port])).toEqual([false, null]);
  await page.evaluate(() => {
    for (let id = 0; id < 20; id++) window.socket.send(Uint8Array.of(id), window.target);
  });
  const first = await server.next();
  expect(first.bytes).toEqual(Uint8Array.of(12));
  server.socket.send(Uint8Array.of(7), first.from);
  server.socket.release(first.from);
  await keepSending(page);
  const senders = new Set([first.from]);
  while (senders.size < 3) senders.add((await server.next()).from);
  expect(await page.evaluate(() => window.got)).toEqual([7]);
});

test("a page holds a lock while it has a socket, so that Energy Saver does not freeze it", async () => {
  const { page } = await openPage();
  await page.goto(page.url().replace(PLAIN_HOST, "localhost"));
  const locks = () => page.evaluate(async () => (await navigator.locks.query()).held!.length);
  await page.evaluate(async () => {
    window.socket = await library.browserPlatform.openSocket({ port: 0 });
  });
  await expect.poll(locks).toBe(1);
  await page.evaluate(() => window.socket.close());
  await expect.poll(locks).toBe(0);
});

test.each([
  { policy: "", stalled: true, by: "the worker, when the page's own stand still" },
  { policy: "worker-src 'none'", stalled: false, by: "the page, where workers are forbidden" },
])("timers are kept by $by", async ({ policy, stalled }) => {
  const { page } = await openPage(policy);
  const rung = await page.evaluate((stalled) => {
    if (stalled) Object.assign(window, { setTimeout: () => 0 });
    const rung: number[] = [];
    const set = (ms: number) => library.browserPlatform.setTimer(ms, () => rung.push(ms));
    [200, 0, 100].map(set);
    set(50)();
    return new Promise((resolve) => library.browserPlatform.setTimer(300, () => resolve(rung)));
  }, stalled);
  expect(rung).toEqual([0, 100, 200]);
});

test("with neither, arriving messages keep the timers going", async () => {
  const { page, server } = await openPage("worker-src 'none'");
  server.socket.onDatagram = (bytes, from) => server.socket.send(bytes, from);
  await keepSending(page);
  const result = page.evaluate(() => {
    Object.assign(window, { setTimeout: () => 0 });
    return new Promise((resolve) => library.browserPlatform.setTimer(100, () => resolve("rang")));
  });
  expect(await result).toBe("rang");
});

test("an identity survives a reload, and a tab that copies the storage gets its own", async () => {
  const { page } = await openPage();
  async function copyTab(): Promise<Page> {
    const [copy] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void open(location.href))]);
    await copy.waitForFunction("window.library");
    return copy;
  }
  const original = await identityOf(page);
  const copiedInUse = await copyTab();
  await page.reload();
  const copiedUnused = await copyTab();
  expect(await identityOf(page)).toBe(original);
  const others = [await identityOf(copiedInUse), await identityOf(copiedUnused)];
  expect(new Set([original, ...others]).size).toBe(3);
  await copiedInUse.reload();
  expect(await identityOf(copiedInUse)).toBe(others[0]);
  await page.goto(`${page.url()}?again`);
  expect(await identityOf(page)).toBe(original);
});

test("tabs that ask at once get an identity each, name each other's, and a link finds the one that was there", async () => {
  const { page } = await openPage();
  await identityOf(page);
  await page.evaluate(() => window.identity.release());
  const tabs = [await tabBeside(page), await tabBeside(page), await tabBeside(page)];
  const secrets = await Promise.all(tabs.map((tab, index) => identityOf(tab, `place ${index}`)));
  expect(new Set(secrets).size).toBe(3);
  expect(await tabs[0]!.evaluate(() => window.identity.others)).toEqual(expect.arrayContaining(secrets.slice(1)));
  for (const tab of tabs) await tab.close();
  for (const index of [2, 1, 0]) expect(await identityOf(await tabBeside(page), `place ${index}`)).toBe(secrets[index]);
});

test("the identity of a tab of the first release becomes the browser's, and outlasts a crash and damage", async () => {
  const { page } = await openPage();
  const secret = "ab".repeat(32);
  await page.evaluate((secret) => {
    sessionStorage.setItem("lockstride.identity.1", secret);
    sessionStorage.setItem("lockstride.identity.1.in-use", "");
    localStorage.setItem("lockstride.identities.1", "[null");
  }, secret);
  expect(await identityOf(page)).toBe(secret);
  // A new browser with this one's storage is what a crash and a restart leave.
  const restarted = await browser.newContext({ storageState: await page.context().storageState() });
  onTestFinished(() => restarted.close());
  const tab = await restarted.newPage();
  await tab.goto(page.url());
  expect([await identityOf(tab), await tab.evaluate(() => window.identity.isLasting)]).toEqual([secret, true]);
});

test("where storage is forbidden, an identity lasts as long as the page", async () => {
  const { page } = await openPage("sandbox allow-scripts");
  const secret = await identityOf(page);
  await page.evaluate(() => window.identity.release());
  expect([await identityOf(page), await page.evaluate(() => window.identity.isLasting)]).toEqual([secret, false]);
});
