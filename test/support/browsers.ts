// Which browsers the tests start, and what keeps those from looking for their makers. WebRTC is left as users have it.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const PACKAGES = "chromium, chromium-headless-shell, firefox-esr and xvfb";

export const CHROMIUM = process.env.CHROMIUM || "chromium";
/** Chromium without its windows, which cost more than the pages in them. Playwright's own choice for headless tests. */
export const CHROMIUM_SHELL = process.env.CHROMIUM_SHELL || "chromium-headless-shell";
export const FIREFOX = process.env.FIREFOX || "firefox-esr";

/** Each of these starts a process that no test needs, for parts of the window that are web pages themselves. */
const IDLE_FEATURES = [
  ...["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI", "WebUIReloadButton"],
  ...["PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"],
];

export const CHROMIUM_FLAGS = [
  `--disable-features=${IDLE_FEATURES}`,
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ...["--disable-gpu", "--no-first-run", "--no-proxy-server"],
  ...["--disable-background-networking", "--disable-component-update", "--disable-sync"],
  "--host-resolver-rules=MAP *.com ~NOTFOUND, MAP *.org ~NOTFOUND, MAP *.net ~NOTFOUND",
];

/** No name resolves, so only a test's own addresses can be reached. The rest keeps Firefox from trying. */
export const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.normandy.enabled": false,
  "browser.newtabpage.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "browser.startup.homepage_override.mstone": "ignore",
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "dom.max_script_run_time": 0,
  // Nor does it start processes ahead of need.
  "dom.ipc.processPrelaunch.enabled": false,
  "browser.newtab.preload": false,
};

/** Drivers want a program's whole path. */
export function pathOf(program: string): string {
  const places = [program, ...process.env.PATH!.split(delimiter).map((folder) => join(folder, program))];
  const path = places.find((place) => place.includes("/") && existsSync(place));
  if (!path) throw new Error(`There is no ${program}. Install Debian's ${PACKAGES}.`);
  return path;
}
