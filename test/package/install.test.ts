import { lstatSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Rolldown } from "vite";
import { beforeAll, describe, expect, test } from "vitest";
import { ON_A_FREE_PORT, ON_LOOPBACK, start, verdicts } from "../cli/processes.ts";
import { install, run } from "./commands.ts";
import { checkout, expectPageAt, scratch, tarball } from "./installing.ts";

const COUNTER = readFileSync("test/cli/games/counter.ts", "utf8");

test("npm install && npm start prints the URL of a page", async () => {
  // With exec, the shell that npm starts passes the signal on.
  const shell = join(scratch, "exec-shell");
  writeFileSync(shell, '#!/bin/sh\nexec sh -c "exec $2"\n', { mode: 0o755 });
  const demo = start("npm", ["start", `--script-shell=${shell}`, "--", ...ON_A_FREE_PORT], checkout);
  try {
    await expectPageAt((await demo.printed(/http:\S+\//))[0]);
  } finally {
    await demo.stop();
  }
});

test("a page gets at most 35 kB of the core at first load and 120 kB before a joiner plays, gzipped", async () => {
  // The script fails if a page that does not use a feature would get its code.
  const { core } = JSON.parse(await run(checkout, "npx", "tsx", "scripts/bundle-size.ts"));
  expect(core.first).toBeLessThanOrEqual(35_000);
  expect(core.joiner).toBeLessThanOrEqual(120_000);
  expect(core.whole).toBeLessThanOrEqual(172_000);
});

test("the tarball passes publint and attw", async () => {
  await run(".", "npx", "publint", "run", "--strict", tarball);
  await run(".", "npx", "attw", tarball, "--profile", "esm-only", "--no-definitely-typed");
});

describe.each([
  ["npm pack", tarball],
  ["a git URL", `git+${pathToFileURL(checkout)}`],
])("installed from %s", (_, source) => {
  const project = mkdtempSync(join(scratch, "project-"));
  const lockstride = (...args: string[]) => start(join(project, "node_modules/.bin/lockstride"), args, project);
  function write(files: Record<string, string>): string {
    const folder = mkdtempSync(join(project, "folder-"));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return folder;
  }

  beforeAll(async () => {
    writeFileSync(join(project, "package.json"), "{}");
    await install(project, source);
  });

  async function expectBotsToAgree(game: string): Promise<void> {
    const server = lockstride("serve", game, ...ON_A_FREE_PORT);
    const flags = ["--count", "2", "--seconds", "1", ...ON_LOOPBACK];
    const { code, stdout, stderr } = await lockstride("bot", game, await server.address(), ...flags).ended;
    expect(code, stderr).toBe(0);
    expect(verdicts(stdout)).toEqual([expect.any(String), verdicts(stdout)[0]]);
    expect((await server.stop()).code).toBe(0);
  }

  test("ships its notices and no sources, and bundles the maths", () => {
    const shipped = readdirSync(join(project, "node_modules/lockstride"));
    expect(shipped).toEqual(expect.arrayContaining(["LICENSE", "THIRD-PARTY-NOTICES.md", "dist"]));
    expect(shipped).not.toContain("src");
    for (const name of ["@stdlib", "phaser", "three"])
      expect(readdirSync(join(project, "node_modules"))).not.toContain(name);
  });

  test("names the licence of each package that it bundles", () => {
    const licenses = readFileSync(join(project, "node_modules/lockstride/dist/licenses.md"), "utf8");
    for (const name of ["@noble/hashes", "lit-html", "kysely", "pg-protocol"])
      expect(licenses).toContain(`## ${name} `);
  });

  test("comes to at most 14 packages and 52 MB", () => {
    const modules = join(project, "node_modules");
    const { packages } = JSON.parse(readFileSync(join(modules, ".package-lock.json"), "utf8"));
    expect(Object.keys(packages).length).toBeLessThanOrEqual(14);
    const entries = readdirSync(modules, { recursive: true, encoding: "utf8" }).map((it) =>
      lstatSync(join(modules, it)),
    );
    // esbuild links its program to a second name.
    const sizes = new Map(entries.filter((it) => it.isFile()).map(({ ino, size }) => [ino, size]));
    expect([...sizes.values()].reduce((sum, size) => sum + size)).toBeLessThanOrEqual(52e6);
  });

  test("serves Skirmish to bots", () => expectBotsToAgree("skirmish"));

  test("finds nothing wrong with Skirmish", async () => {
    const { code, stdout, stderr } = await lockstride("check", "skirmish").ended;
    expect(code, stdout + stderr).toBe(0);
  });

  test("serves the demo's pages", async () => {
    const address = await lockstride("demo", ...ON_A_FREE_PORT).address();
    for (const path of ["/", "/arena/"]) await expectPageAt(`http://${address}${path}`);
  });

  test("writes a starter project", async () => {
    expect(await lockstride("init", "starter").ended).toMatchObject({ code: 0, stderr: "" });
    expect(readdirSync(join(project, "starter/vendor"))).toEqual([expect.stringMatching(/^lockstride-.*\.tgz$/)]);
  });

  test.each([
    ["game.ts", "module"],
    ["game.ts", undefined],
    ["game.js", "module"],
    ["game.js", "commonjs"],
  ])("serves %s from a folder of type %s", (name, type) =>
    expectBotsToAgree(join(write({ "package.json": JSON.stringify({ type }), [name]: COUNTER }), name)),
  );

  test("says so when a game's folder lacks the library", async () => {
    writeFileSync(join(scratch, "stray.ts"), COUNTER);
    const { code, stderr } = await lockstride("serve", join(scratch, "stray.ts"), ...ON_A_FREE_PORT).ended;
    expect([code, stderr]).toEqual([1, expect.stringContaining('imports "lockstride", which is not installed')]);
  });

  test("imports with types, and runs", async () => {
    const read = (name: string) =>
      readFileSync(`test/package/${name}`, "utf8").replace("../cli/games/counter.ts", "./game.js");
    const folder = write({
      "package.json": '{"type":"module"}',
      "game.ts": COUNTER,
      "main.ts": read("consumer.ts"),
      "rules.ts": read("rules.ts"),
      "threads.js": read("threads.js"),
    });
    const tsc = [resolve("node_modules/typescript/bin/tsc"), "--strict", "--target", "es2022", "main.ts", "rules.ts"];
    await run(folder, "node", ...tsc, "--module", "esnext", "--moduleResolution", "bundler", "--noEmit");
    await run(folder, "node", ...tsc, "--module", "nodenext");
    expect(await run(folder, "node", "main.js")).toBe("total 7, sine 0, listed Tally\n");
    expect(await run(folder, "node", "threads.js")).toBe("view 7,0\n");
  });

  test("bundles for a browser without anything from Node", async () => {
    const root = write({ "main.js": 'export * from "lockstride"; export * from "lockstride/testing";' });
    const options = { write: false, lib: { entry: "main.js", formats: ["es" as const] } };
    const built = await build({
      root,
      configFile: false,
      logLevel: "error",
      build: { ...options, rolldownOptions: { external: [/^node:/, "ws"] } },
    });
    const chunks = (built as Rolldown.RolldownOutput[])[0]!.output;
    const outside = chunks.flatMap((it) => it.imports).filter((name) => !chunks.some((it) => it.fileName === name));
    expect(outside).toEqual([]);
    expect(chunks[0].exports).toEqual(expect.arrayContaining(["join", "browse", "createNetwork"]));
  });
});
