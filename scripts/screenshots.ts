// Takes the pictures in docs/images, of each example game in play: `npx tsx scripts/screenshots.ts [NAME...]`, after a build.
// It needs Linux and Chromium, and runs in a network namespace that has only loopback.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join as joinPath } from "node:path";
import { type AnyGame, host, join, joinOrHost, type Match } from "lockstride";
import { createNetwork } from "lockstride/testing";
import type { LockstrideMenu } from "lockstride/ui";
import { chromium, type Page } from "playwright-core";
import { createServer } from "vite";
import turf from "../examples/activity/src/game.ts";
import arena from "../examples/arena/src/game.ts";
import march from "../examples/minimal/game.ts";
import crates from "../examples/physics/game.ts";
import roundup from "../examples/roundup/src/game.ts";
import skirmish from "../examples/skirmish/game.ts";
import type { Camera } from "../examples/skirmish/page/camera.ts";
import starChase from "../examples/starter/src/game.ts";
import { createRandom } from "../src/game/random.ts";
import { rulebookOf } from "../src/game/rulebook.ts";
import { CHROMIUM_SHELL, pathOf } from "../test/support/browsers.ts";

declare const camera: Camera;
declare const match: Match<typeof skirmish>;

const SERVER = "127.0.0.1:7340";
const OTHERS = ["Bo", "Cy", "Di"];
const matches: { leave(): Promise<void> }[] = [];

/** Each opens its example at `url`, and returns when there is something to see. */
const SCENES: Record<string, { folder: string; play(page: Page, url: string): Promise<void> }> = {
  skirmish: { folder: "skirmish", play: playSkirmish },
  arena: {
    folder: "arena",
    async play(page, url) {
      await serveWithBots(arena);
      await joinFromMenu(page, url);
      await page.keyboard.down("Space");
      await page.waitForTimeout(8000);
    },
  },
  roundup: {
    folder: "roundup",
    async play(page, url) {
      await serveWithBots(roundup);
      await joinFromMenu(page, url);
      await page.waitForTimeout(4000);
    },
  },
  "star-chase": {
    folder: "starter",
    async play(page, url) {
      await serveWithBots(starChase);
      await joinFromMenu(page, url);
      await page.mouse.click(500, 300);
      await page.waitForTimeout(4000);
    },
  },
  turf: {
    folder: "activity",
    async play(page, url) {
      for (const name of OTHERS) addBot(turf, await joinOrHost(turf, { coordinator: url, key: "dev", name, port: 0 }));
      await page.goto(url);
      for (let tile = 20; tile < 50; tile += 3) {
        await page.getByRole("button", { name: `Tile ${tile}` }).click();
        await page.waitForTimeout(1000);
      }
    },
  },
  crates: { folder: "physics", play: (page, url) => playWithoutMenu(crates, page, url, 540) },
  march: { folder: "minimal", play: (page, url) => playWithoutMenu(march, page, url, 150) },
};

function addBot<G extends AnyGame>(game: G, player: Match<G>): void {
  const bot = player as unknown as Match<AnyGame>;
  const { testBot } = rulebookOf(game);
  const random = createRandom(`bot ${bot.seat}`);
  matches.push(bot);
  bot.on("tick", () => {
    const order = bot.status === "running" && testBot?.(bot.state, bot.seat!, random);
    if (order && "input" in order) bot.setInput(order.input as object);
    else if (order) bot.send(order[0], order[1] as never);
  });
}

async function serveWithBots(game: AnyGame): Promise<void> {
  matches.push(await host(game, { dedicated: true, seed: 1 }));
  for (const name of OTHERS) addBot(game, await join(game, SERVER, { name }));
}

async function joinFromMenu(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await page.getByLabel("Your name").fill("Ada");
  await page.evaluate(async (address) => {
    await document.querySelector<LockstrideMenu<AnyGame>>("lockstride-menu")!.join(address);
  }, SERVER);
}

async function playWithoutMenu(game: AnyGame, page: Page, url: string, height: number): Promise<void> {
  await page.setViewportSize({ width: 960, height });
  await serveWithBots(game);
  await page.goto(url);
  await page.waitForFunction(() => document.querySelector("canvas")!.onclick);
  await page.waitForTimeout(2000);
}

/** The first minutes are played in virtual time, and the page goes on from a save of the first big fight. */
async function playSkirmish(page: Page, url: string): Promise<void> {
  const network = createNetwork();
  const options = { opening: "fortress", computers: "hard" } as const;
  const platform = network.machine("ada");
  const first = await network.run(host(skirmish, { name: "Ada", lobby: true, seed: 1, options, platform }));
  for (const name of OTHERS.slice(1)) first.addComputer({ name });
  await network.advance(1000);
  first.start();
  addBot(skirmish, first);
  matches.pop();
  let fight: { x: number; y: number } | undefined;
  while (!fight) {
    await network.advance(1000);
    if (first.status === "ended") throw new Error("Skirmish ended without a big fight. Try another seed.");
    const units = [...first.state.units.values()];
    fight = units.find(({ x, y, owner }) => {
      const near = units.filter((unit) => Math.hypot(unit.x - x, unit.y - y) < 260);
      const friends = near.filter((unit) => unit.owner === owner).length;
      return Math.min(friends, near.length - friends) >= 10;
    });
  }
  const save = [...(await network.run(first.save()))];
  await page.goto(url);
  await page.getByLabel("Your name").fill("Ada");
  await page.evaluate(async (bytes) => {
    const menu = document.querySelector<LockstrideMenu<AnyGame>>("lockstride-menu")!;
    await menu.host({ visibility: "offline", save: Uint8Array.from(bytes) });
  }, save);
  await page.waitForFunction(() => "camera" in window && match.status === "running");
  await page.evaluate(({ x, y }) => {
    camera.lookAt({ x, y });
    camera.zoomBy(1.5);
  }, fight);
  await page.waitForTimeout(1500);
}

async function takePictures(names: string[]): Promise<void> {
  const cacheDir = mkdtempSync(joinPath(tmpdir(), "lockstride-vite-"));
  const browser = await chromium.launch({ executablePath: pathOf(CHROMIUM_SHELL), args: ["--no-proxy-server"] });
  for (const name of names) {
    const scene = SCENES[name];
    if (!scene) throw new Error(`There is no picture "${name}". There are: ${Object.keys(SCENES).join(", ")}.`);
    const vite = await createServer({ root: `examples/${scene.folder}`, cacheDir, server: { host: "127.0.0.1" } });
    await vite.listen();
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: 0.625 });
    page.setDefaultTimeout(120_000);
    await scene.play(page, vite.resolvedUrls!.local[0]!);
    await page.screenshot({ path: `docs/images/${name}.jpg`, quality: 80 });
    console.log(`docs/images/${name}.jpg`);
    await page.close();
    for (const each of matches.splice(0).reverse()) await each.leave();
    await vite.close();
  }
  await browser.close();
  rmSync(cacheDir, { recursive: true });
}

if (process.env.IN_NAMESPACE) {
  await takePictures(process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENES));
} else {
  const namespaces = ["--net", "--pid", "--mount-proc", "--kill-child", "--map-root-user"];
  const script = ["sh", "-c", 'ip link set lo up && "$@"; exit', "sh", process.execPath, ...process.execArgv];
  const env = { ...process.env, IN_NAMESPACE: "1" };
  const run = spawnSync("unshare", [...namespaces, ...script, ...process.argv.slice(1)], { stdio: "inherit", env });
  process.exitCode = run.status ?? 1;
}
