// `lockstride init`, and the tutorial followed step by step in the project that it writes.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ON_A_FREE_PORT, start } from "../cli/processes.ts";
import { install, run } from "./commands.ts";
import { expectPageAt, scratch, tarball } from "./installing.ts";

const user = join(scratch, "user");
const project = join(scratch, "My First Game");
const arena = join(scratch, "arena");
const roundup = join(scratch, "roundup");
const activity = join(scratch, "activity");
const init = (...args: string[]) => start(join(user, "node_modules/.bin/lockstride"), ["init", ...args], scratch).ended;
const toolIn = (folder: string, name: string, ...args: string[]) =>
  start(join(folder, "node_modules/.bin", name), args, folder);
const TEMPLATES = [
  ["canvas", project, "star-chase"],
  ["phaser", arena, "arena"],
];

beforeAll(async () => {
  mkdirSync(user);
  writeFileSync(join(user, "package.json"), "{}");
  await install(user, tarball);
});

test("init leaves a folder alone that holds anything", async () => {
  expect(await init("user")).toMatchObject({ code: 1, stderr: expect.stringContaining("not an empty folder") });
  expect(readdirSync(user)).not.toContain("src");
});

test("init names the templates when it is given an unknown one", async () => {
  const { code, stderr } = await init("--template", "unity", "arena");
  expect([code, stderr, existsSync(arena)]).toEqual([2, expect.stringContaining("canvas, phaser, three"), false]);
});

test.each([
  ["phaser", arena],
  ["three", roundup],
  ["discord", activity],
])("the template %s installs, and passes its tests, the check and the build", async (template, folder) => {
  expect(await init("--template", template, folder)).toMatchObject({ code: 0, stderr: "" });
  await install(folder);
  expect(await run(folder, "npm", "test", "--", "--no-color")).toMatch(/Tests +\d+ passed/);
  await run(folder, "npm", "run", "check", "--", "--ticks", "300");
  await run(folder, "npm", "run", "build");
});

test("npm run dev prepares the worker's imports at once, since finding them in a match would reload the page", async () => {
  const dev = toolIn(roundup, "vite", "--port", "0", "--host", "127.0.0.1");
  const prepared = join(roundup, "node_modules/.vite/deps/_metadata.json");
  await expect.poll(() => existsSync(prepared)).toBe(true);
  expect(JSON.parse(readFileSync(prepared, "utf8")).optimized).toHaveProperty(["lockstride/worker"]);
  await dev.stop();
});

test("npm run dev serves an Activity's coordinator at the page's address, and keeps the secrets of .env", async () => {
  writeFileSync(
    join(activity, ".env"),
    readFileSync(join(activity, ".env.example"), "utf8").replace(
      /(ID|SECRET|TOKEN)=/g,
      (it, name) => it + (name === "ID" ? "42" : "hush"),
    ),
  );
  const dev = toolIn(activity, "vite", "--port", "0", "--host", "127.0.0.1");
  const url = (await dev.printed(/http:\S+\//))[0].replace(/\p{Cc}\[\d+m/gu, "");
  expect(await (await fetch(`${url}v1`)).json()).toMatchObject({ discord: { clientId: "42" } });
  for (const path of ["@vite/env", "src/main.ts", ".env"])
    expect(await (await fetch(url + path)).text()).not.toContain("hush");
  await dev.stop();
});

test("init writes a project that installs without the copy that wrote it", async () => {
  expect(await init("My First Game")).toMatchObject({ code: 0, stdout: expect.stringContaining('cd "My First Game"') });
  rmSync(user, { recursive: true });
  await install(project);
  expect(existsSync(join(project, "node_modules/lockstride/docs/tutorial.md"))).toBe(true);
});

test.each(TEMPLATES)("npm run dev has a coordinator, in the template %s", async (_, folder) => {
  const dev = toolIn(folder, "vite", "--port", "0", "--host", "127.0.0.1");
  const url = (await dev.printed(/http:\S+\//))[0].replace(/\p{Cc}\[\d+m/gu, "");
  const [, port] = (await (await fetch(`${url}@vite/env`)).text()).match(/\{host\}:(\d+)/)!;
  expect(await (await fetch(`http://127.0.0.1:${port}/v1`)).json()).toMatchObject({ login: "optional" });
  await dev.stop();
});

test("the tutorial's code applies, and then passes the tests, the check and the build", async () => {
  const blocks = [...readFileSync("docs/tutorial.md", "utf8").matchAll(/^```(ts|diff)(.*)\n([\s\S]*?)^```/gm)];
  expect(blocks.length).toBeGreaterThan(0);
  for (const [, kind, name, code] of blocks) {
    const path = join(project, name.trim());
    const without = (sign: string) => code.replace(new RegExp(`^\\${sign}.*\n`, "gm"), "").replace(/^./gm, "");
    if (kind === "diff") expect(readFileSync(path, "utf8")).toContain(without("+"));
    writeFileSync(path, kind === "diff" ? readFileSync(path, "utf8").replace(without("+"), without("-")) : code);
  }
  expect(await run(project, "npm", "test", "--", "--no-color")).toMatch(/Tests +4 passed/);
  await run(project, "npm", "run", "check");
  await run(project, "npm", "run", "build");
});

test.each(TEMPLATES)(
  "npm start serves the built page with a coordinator, in the template %s",
  async (_, folder, game) => {
    const [name, ...args] = JSON.parse(readFileSync(join(folder, "package.json"), "utf8")).scripts.start.split(" ");
    const server = toolIn(folder, name, ...args, ...ON_A_FREE_PORT);
    const url = `http://${await server.address()}/`;
    await expectPageAt(url);
    expect((await fetch(`${url}v1/games?game=${game}`)).status).toBe(200);
  },
);

test("the check names the line that the tutorial has the reader spoil", async () => {
  const path = join(project, "src/game.ts");
  writeFileSync(path, readFileSync(path, "utf8").replace(": SPEED;", ": Math.random() * SPEED;"));
  const { code, stdout } = await toolIn(project, "lockstride", "check", "src/game.ts").ended;
  expect([code, stdout]).toEqual([1, expect.stringMatching(/src\/game\.ts:\d+:\d+\s+Math\.random/)]);
});
