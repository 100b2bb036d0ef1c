import { type Browser, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { CHROMIUM_SHELL, pathOf } from "../support/browsers.ts";
import { launchOnce } from "./running.ts";

/** Mapped to loopback. Unlike localhost it is no secure context, like a LAN address on plain HTTP. */
export const PLAIN_HOST = "game.test";
const { NAMESPACE_ADDRESS } = process.env;
const RESOLVER_RULES = `MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE ${NAMESPACE_ADDRESS}`;
/** Any warning of the library but the one that a test earns by corrupting the state. */
const LIBRARY_FAULT = /^lockstride: (?!match\.state was changed)/;

/** Without a graphics card, a few tabs that draw 60 frames a second take every core. */
const FRAME_MS = 200;

export function sharedBrowser(): Promise<Browser> {
  if (!NAMESPACE_ADDRESS) throw new Error("Run these with npm run test:browser, which keeps them off the LAN.");
  const args = [`--host-resolver-rules=${RESOLVER_RULES}`, "--no-proxy-server", "--disable-gpu", "--disable-3d-apis"];
  return launchOnce(CHROMIUM_SHELL, () => chromium.launch({ executablePath: pathOf(CHROMIUM_SHELL), args }));
}

/**
 * Returns a function that opens a tab. An uncaught error or a fault of the library in any tab fails the test.
 * End no test during a reload: Chromium may never finish closing a reloading page that listens for `pagehide`.
 */
export async function openWindow(): Promise<(url: string) => Promise<Page>> {
  const browser = await sharedBrowser();
  const context = await browser.newContext({ viewport: { width: 1200, height: 520 } });
  await context.addInitScript((frameMs) => {
    window.requestAnimationFrame = (draw) => window.setTimeout(() => draw(performance.now()), frameMs);
    window.cancelAnimationFrame = (id) => clearTimeout(id);
  }, FRAME_MS);
  const faults: string[] = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (line) => LIBRARY_FAULT.test(line.text()) && faults.push(line.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return async (url) => {
    const page = await context.newPage();
    await page.goto(url);
    return page;
  };
}
