// A coordinator, and a site that serves page.ts under a strict Content Security Policy.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import { type HostOptions, host, type JoinOptions, join, type Match } from "lockstride";
import { type CoordinatorOptions, startCoordinator } from "lockstride/server";
import type { Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { openWindow, PLAIN_HOST } from "../chromium.ts";
import game from "./game.ts";

declare global {
  const match: Match<typeof game>;
  /** The clicks and keys that reached the game. */
  const heard: string[];
}

export const HOSTILE = "<img src=x onerror=alert(1)>";
export const PASSWORD = "correct horse";
const POLICY =
  "default-src 'self'; connect-src *; worker-src blob:; require-trusted-types-for 'script'; trusted-types lit-html default";
const STYLE = "body { margin: 0 } canvas { display: block; width: 100vw; height: 100vh; background: #35523c }";

const bundle = build({
  entryPoints: ["test/browser/ui/page.ts", "test/browser/ui/rules.worker.ts"],
  outdir: "/",
  alias: { lockstride: "./src/browser.ts", "lockstride/ui": "./src/ui.ts", "lockstride/worker": "./src/worker.ts" },
  bundle: true,
  minify: true,
  format: "esm",
  write: false,
});

/** The coordinator's options may depend on the page's URL. */
export async function startSite(
  options: CoordinatorOptions | ((url: string) => CoordinatorOptions) = {},
  hostName = PLAIN_HOST,
) {
  const site = createServer().listen(0, "127.0.0.1");
  await once(site, "listening");
  const url = `http://${hostName}:${(site.address() as AddressInfo).port}/`;
  const service = await startCoordinator({
    port: 0,
    bind: "127.0.0.1",
    limitScale: 100,
    login: "optional",
    ...(typeof options === "function" ? options(url) : options),
  });
  const coordinator = `http://127.0.0.1:${service.port}/`;
  const files: Record<string, [type: string, body: string]> = {
    "/page.js": ["text/javascript", (await bundle).outputFiles[0]!.text],
    "/rules.worker.js": ["text/javascript", (await bundle).outputFiles[1]!.text],
    "/page.css": ["text/css", STYLE],
    "/": [
      "text/html",
      `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="page.css"><canvas></canvas>
      <lockstride-menu coordinator="${coordinator}" ask-name><button>Play alone</button></lockstride-menu>
      <lockstride-match chat-key="Enter"><p slot="result">The goal is reached.</p></lockstride-match>
      <script type="module" src="page.js"></script>`,
    ],
  };
  site.on("request", (request, response) => {
    const [type, body] = files[request.url!.split("?")[0]!] ?? ["text/plain", ""];
    response.writeHead(200, { "content-type": type, "content-security-policy": POLICY }).end(body);
  });
  onTestFinished(async () => {
    site.close();
    await service.close();
  });
  const openTab = await openWindow();
  const network = { coordinator, bind: "127.0.0.1" };
  function untilFinished<M extends { leave(): Promise<void> }>(match: M): M {
    onTestFinished(() => match.leave());
    return match;
  }

  return {
    url,
    coordinator,
    openTab,
    /** A tab at the menu, whose game gives these `hostOptions`. */
    async arrive(name: string, hostOptions?: HostOptions<typeof game>): Promise<Page> {
      const page = await openTab(
        hostOptions ? `${url}?options=${encodeURIComponent(JSON.stringify(hostOptions))}` : url,
      );
      await page.getByLabel("Your name").fill(name);
      return page;
    },
    hostInNode: (more: HostOptions<typeof game>, rules = game) =>
      host(rules, { ...network, port: 0, ...more }).then(untilFinished),
    joinInNode: (invite: string, more: JoinOptions<typeof game>) =>
      join(game, invite, { ...network, ...more }).then(untilFinished),
  };
}

export const buttonOf = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const press = (page: Page, name: string) => buttonOf(page, name).click();
export const dialogOf = (page: Page, name: string) => page.getByRole("dialog", { name, exact: true });
export const sees = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();
export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

export async function hasStatus(page: Page, status: string): Promise<void> {
  const read = () => page.evaluate(() => (window as { match?: typeof match }).match?.status);
  // Without a match, what the page says is the better clue.
  await eventually(async () => (await read()) ?? page.locator(".alert:not(:empty)").allTextContents()).toBe(status);
}

export async function hostFrom(page: Page, status = "running"): Promise<string> {
  await press(page, "Host a game");
  await press(page, "Host");
  await hasStatus(page, status);
  return page.evaluate(() => match.invite!);
}

export async function enterCode(page: Page, code: string): Promise<void> {
  await page.getByLabel("Invite code, link or address").fill(code);
  await page.keyboard.press("Enter");
}

/** Presses Tab until the control with this name has the focus. */
export async function tabTo(page: Page, role: Parameters<Page["getByRole"]>[0], name: string): Promise<void> {
  const control = page.getByRole(role, { name, exact: true }).and(page.locator(":focus"));
  for (let presses = 0; (await control.count()) === 0; presses++) {
    expect(presses, `presses of Tab to reach "${name}"`).toBeLessThan(40);
    await page.keyboard.press("Tab");
  }
}

/** With SCREENSHOTS=FOLDER, saves the page as it looks on a phone, held either way, and on a desktop. */
export async function picture(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  for (const width of [375, 740, 1280]) {
    await page.setViewportSize({ width, height: width === 740 ? 360 : 760 });
    await page.screenshot({ path: `${folder}/${name}-${width}.png` });
  }
}
