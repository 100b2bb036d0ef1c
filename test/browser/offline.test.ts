import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { build } from "esbuild";
import type * as Lockstride from "lockstride";
import { expect, onTestFinished, test } from "vitest";
import type march from "../../examples/minimal/game.ts";
import { openWindow, PLAIN_HOST } from "./chromium.ts";

declare const library: typeof Lockstride & { game: typeof march };

async function servePage(): Promise<string> {
  const contents = 'export * from "lockstride"; export { default as game } from "./examples/minimal/game.ts";';
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: "." },
    alias: { lockstride: "./dist/browser.js" },
    bundle: true,
    globalName: "library",
    write: false,
  });
  const server = createServer((_, response) => {
    response.writeHead(200, { "content-type": "text/html; charset=utf-8", connection: "close" });
    response.end(`<script>${outputFiles[0]!.text}</script>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://${PLAIN_HOST}:${(server.address() as AddressInfo).port}/`;
}

test("a browser hosts a game with no network, saves it and goes on from the save", async () => {
  const page = await (await openWindow())(await servePage());
  await page.context().setOffline(true);
  const seen = await page.evaluate(async () => {
    const { host, game } = library;
    const match = await host(game, { name: "Ada" });
    match.send("move", { to: 45 });
    await new Promise<void>((arrived) => {
      match.on("tick", () => match.pending.length === 0 && match.state.units.get(0)?.x === 45 && arrived());
    });
    const save = await match.save();
    await match.leave();
    const resumed = await host(game, { name: "Ada", save });
    const refusal = await host(game, { visibility: "lan" }).catch((error) => error.code);
    return { port: match.port, seat: resumed.seat, unit: resumed.state.units.get(0), refusal };
  });
  expect(seen).toEqual({
    port: null,
    seat: 0,
    unit: { x: 45, goal: 45 },
    refusal: "invalid-option",
  });
});
