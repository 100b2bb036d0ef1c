import { execFileSync } from "node:child_process";
import type { Browser } from "playwright-core";
import type { Ends, Wire } from "../network/wire.ts";

/** One that reaches the two ends of a wire, and nothing else. */
export async function launchChromium({ near, far }: Ends): Promise<Browser> {
  // Playwright cannot be bundled, and esbuild does not follow a name in a variable.
  const library = "playwright-core";
  const { chromium }: typeof import("playwright-core") = await import(library);
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: [
      `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${near}, EXCLUDE ${far}`,
      ...["--no-proxy-server", "--disable-gpu", "--disable-3d-apis"],
    ],
  });
}

export function nameOf(browser: Browser): string {
  return `Chromium ${browser.version().split(".")[0]}`;
}

/** Chromium uses the default route's interface alone. With the short way shut, tabs meet by what STUN tells them. */
export function routeWebRtcThrough({ device }: Wire): void {
  execFileSync("ip", ["route", "add", "default", "dev", device]);
  const rules = 'table ip bench { chain out { type filter hook output priority 0; oif "lo" meta l4proto udp drop; }; }';
  execFileSync("nft", [rules]);
}
