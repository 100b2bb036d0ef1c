import { fileURLToPath } from "node:url";
import { defineGame, host } from "lockstride";
import { build, type Rolldown } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { PLAIN_HOST, sharedBrowser } from "../browser/chromium.ts";
import { servePage } from "./page-server.ts";

declare const library: typeof import("../../src/browser.ts");

test("a page on plain HTTP keeps content across a reload, and fetches a damaged file again", async () => {
  const entry = fileURLToPath(new URL("../../src/browser.ts", import.meta.url));
  const lib = { entry, name: "library", formats: ["iife" as const] };
  const built = await build({ configFile: false, logLevel: "error", build: { write: false, lib } });
  const bundle = (built as Rolldown.RolldownOutput[])[0]!.output[0].code;
  const pagePort = await servePage(bundle);
  const game = defineGame({ name: "maps", version: "1", setup: () => ({}), step() {}, commands: () => ({}) });
  const content = { map: Uint8Array.from({ length: 200_000 }, (_, index) => index % 251) };
  const match = await host(game, { port: 0, bind: "127.0.0.1", content });
  onTestFinished(() => match.leave());
  const page = await (await sharedBrowser()).newPage();

  /** With a limit of 0, only the cache can supply the map. Returns a byte of it, or the error's code. */
  async function visit(maxContentBytes: number) {
    await page.goto(`http://${PLAIN_HOST}:${pagePort}/`);
    return page.evaluate(
      async ({ maxContentBytes, target }) => {
        let byte: number | undefined;
        const game = library.defineGame({
          name: "maps",
          version: "1",
          setup: () => ({}),
          step(_state, ctx) {
            byte = ctx.content.map![199_999];
          },
          commands: () => ({}),
        });
        try {
          const joined = await library.join(game, target, { maxContentBytes });
          await new Promise((resolve) => joined.on("tick", resolve));
          await joined.leave();
          return byte;
        } catch (error) {
          return (error as { code: string }).code;
        }
      },
      { maxContentBytes, target: `${PLAIN_HOST}:${match.port}` },
    );
  }

  const byte = content.map[199_999];
  expect([await visit(0), await visit(200_000), await visit(0)]).toEqual(["too-large", byte, byte]);
  await page.evaluate(async () => {
    const opening = indexedDB.open("lockstride-cache");
    await new Promise((resolve) => opening.addEventListener("success", resolve));
    const transaction = opening.result.transaction("files", "readwrite");
    const names = transaction.objectStore("files").getAllKeys();
    names.onsuccess = () =>
      names.result.map((name) => transaction.objectStore("files").put(new Uint8Array(200_000), name));
    await new Promise((resolve) => transaction.addEventListener("complete", resolve));
  });
  expect([await visit(0), await visit(200_000), await visit(0)]).toEqual(["too-large", byte, byte]);
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
});
