// What a page fetches and when, as a game's bundler splits the built library.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { host, type join, type Match } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { build, type Rolldown } from "vite";
import { expect, onTestFinished, test } from "vitest";
import march from "../../examples/minimal/game.ts";
import { sharedBrowser } from "./chromium.ts";

declare const library: { game: typeof march; join: typeof join };
declare const window: Window & { match: Match<typeof march> };

const ROOT = resolve("node_modules/.cache/download-test");
const PAGE = `import { browse, host, join } from "lockstride";
import game from "${resolve("examples/minimal/game.ts")}";
globalThis.library = { browse, game, host, join };`;

const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 45_000 });

/** While `refusesLeading`, it answers a request for the code for leading with an error. */
async function startSite() {
  mkdirSync(ROOT, { recursive: true });
  writeFileSync(`${ROOT}/main.js`, PAGE);
  const { output } = (await build({
    root: ROOT,
    configFile: false,
    logLevel: "error",
    resolve: { alias: { lockstride: resolve("dist/browser.js") } },
    build: { write: false, rolldownOptions: { input: `${ROOT}/main.js` } },
  })) as Rolldown.RolldownOutput;
  const chunks = output.filter((file) => file.type === "chunk");
  const server = createServer((request, response) => {
    const chunk = chunks.find(({ fileName }) => request.url!.split("?")[0] === `/${fileName}`);
    const html = `<script type="module" src="/${chunks.find(({ isEntry }) => isEntry)!.fileName}"></script>`;
    const isLeading = chunk?.exports.includes("equipToLead");
    if (isLeading && site.refusesLeading) return void response.writeHead(503).end();
    const body = gzipSync(chunk?.code ?? html);
    if (chunk) site.sentBytes += body.length;
    response.writeHead(200, { "content-type": chunk ? "text/javascript" : "text/html", "content-encoding": "gzip" });
    response.end(body, () => (site.hasSentLeading ||= isLeading === true));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const site = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    refusesLeading: true,
    hasSentLeading: false,
    sentBytes: 0,
    close: () => void server.close(),
  };
  onTestFinished(site.close);
  return site;
}

test("a joiner plays on 120 kB, fetches the rest in spite of a failure, and takes over once its site has gone", async () => {
  const site = await startSite();
  const service = await startCoordinator({ port: 0, bind: "127.0.0.1", login: "optional" });
  onTestFinished(() => service.close());
  const coordinator = `http://127.0.0.1:${service.port}/`;
  const ada = await host(march, { name: "Ada", coordinator, bind: "127.0.0.1", port: 0 });
  onTestFinished(() => ada.leave());
  const context = await (await sharedBrowser()).newContext();
  onTestFinished(() => context.close());
  const page = await context.newPage();
  const warnings: string[] = [];
  page.on("console", (line) => line.text().startsWith("lockstride:") && warnings.push(line.text()));
  page.on("pageerror", (error) => warnings.push(error.message));

  await page.goto(site.url);
  expect(site.sentBytes).toBeLessThanOrEqual(35_000);
  await page.evaluate(
    async ({ invite, coordinator }) => {
      window.match = await library.join(library.game, invite, { name: "Bo", coordinator });
      window.match.send("move", { to: 3 });
    },
    { invite: ada.invite!, coordinator },
  );
  await eventually(() => page.evaluate(() => window.match.state.units.get(1)?.goal)).toBe(3);
  const bytesToPlay = site.sentBytes;
  await eventually(() => warnings).toEqual([expect.stringMatching(/cannot take over.*could not be loaded/)]);

  site.refusesLeading = false;
  await eventually(() => site.hasSentLeading).toBe(true);
  site.close();
  const startedAt = ada.tick;
  // Until the host has heard that this page can lead.
  await eventually(() => ada.tick).toBeGreaterThan(startedAt + 40);
  await ada.leave();
  await eventually(() => page.evaluate(() => [window.match.master, window.match.status])).toEqual([1, "running"]);
  await page.evaluate(() => window.match.send("move", { to: 9 }));
  await eventually(() => page.evaluate(() => window.match.state.units.get(1)?.goal)).toBe(9);
  expect(warnings).toHaveLength(1);
  expect(bytesToPlay).toBeLessThanOrEqual(120_000);
});
