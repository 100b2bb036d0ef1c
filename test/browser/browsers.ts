// Chromium and Firefox behind one driver, each kept from looking for its maker.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import puppeteer, { type Browser } from "puppeteer-core";
import { onTestFinished } from "vitest";
import { CHROMIUM, CHROMIUM_FLAGS, FIREFOX, FIREFOX_PREFERENCES, pathOf } from "../support/browsers.ts";

export const BROWSERS = ["Chromium", "Firefox"] as const;
export type BrowserName = (typeof BROWSERS)[number];

/** With these the driver would spare a hidden tab what a user's browser does to it. */
const UNTHROTTLING_FLAGS = [
  "--disable-background-timer-throttling",
  "--disable-backgrounding-occluded-windows",
  "--disable-renderer-backgrounding",
];
/** Chromium's harshest throttling, one wake-up a minute, would otherwise begin after five minutes. */
const THROTTLE_AT_ONCE = "--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/1";
/** The values that Firefox ships with, and no grace period. Its remote agent would set others. */
const THROTTLING_PREFERENCES = {
  "dom.min_background_timeout_value": 1000,
  "dom.min_background_timeout_value_without_budget_throttling": 1000,
  "dom.timeout.enable_budget_timer_throttling": true,
  "dom.timeout.throttling_delay": 1,
};

/** With a `display` the browser has a real window there, in which only the front tab is visible. */
export function launch(name: BrowserName, display?: string): Promise<Browser> {
  if (!process.env.NAMESPACE_ADDRESS)
    throw new Error("Run these with npm run test:browser, which keeps them off the LAN.");
  const common = {
    headless: !display,
    env: { ...process.env, DISPLAY: display },
    timeout: 90_000,
    defaultViewport: null,
  };
  if (name === "Firefox") {
    const extraPrefsFirefox = { ...FIREFOX_PREFERENCES, ...THROTTLING_PREFERENCES };
    return puppeteer.launch({ ...common, browser: "firefox", executablePath: pathOf(FIREFOX), extraPrefsFirefox });
  }
  const args = [...CHROMIUM_FLAGS, THROTTLE_AT_ONCE];
  return puppeteer.launch({ ...common, executablePath: pathOf(CHROMIUM), args, ignoreDefaultArgs: UNTHROTTLING_FLAGS });
}

/** An X server that ends with the test. */
export async function openDisplay(): Promise<string> {
  const args = ["-displayfd", "3", "-screen", "0", "1100x700x24", "-nolisten", "tcp", "-nolisten", "unix"];
  const server = spawn(pathOf("Xvfb"), args, { stdio: ["ignore", "ignore", "ignore", "pipe"] });
  onTestFinished(() => void server.kill());
  const [number] = await once(server.stdio[3] as Readable, "data");
  return `:${`${number}`.trim()}`;
}
