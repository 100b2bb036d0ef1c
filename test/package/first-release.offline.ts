// The examples of 0.1.0, as they were released, against the package as it is now.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { openWindow } from "../browser/chromium.ts";
import { ON_A_FREE_PORT, ON_LOOPBACK, verdicts } from "../cli/processes.ts";
import { run } from "./commands.ts";
import { expectIn, hostFrom, inProject, joinFrom, project, succeeds, tool } from "./playing.ts";

const examples = join(project, "examples");
/** What they import besides Lockstride. */
const PACKAGES = ["@dimforge/rapier2d-deterministic-compat", "@types/node", "vite", "vitest"];

beforeAll(async () => {
  await run(project, "tar", "-xzf", resolve("test/fixtures/v1/examples.tar.gz"));
  for (const name of PACKAGES) {
    const link = join(examples, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve("node_modules", name), link);
  }
});

test("they compile", async () => {
  const { paths, ...compilerOptions } = JSON.parse(readFileSync("tsconfig.json", "utf8")).compilerOptions;
  writeFileSync(join(examples, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  await succeeds(inProject("node", resolve("node_modules/typescript/bin/tsc"), "--project", examples));
});

test.each(["minimal", "physics", "skirmish", "starter/src"])("bots play %s on a server, and agree", async (folder) => {
  const game = join(examples, folder, "game.ts");
  const server = tool("lockstride", "serve", game, ...ON_A_FREE_PORT);
  const flags = ["--count", "2", "--seconds", "1", ...ON_LOOPBACK];
  const said = verdicts(await succeeds(tool("lockstride", "bot", game, await server.address(), ...flags)));
  expect(said).toEqual([expect.any(String), said[0]]);
});

test("the starter's page builds, and two players meet on it", async () => {
  const starter = join(examples, "starter");
  await succeeds(inProject("node", resolve("node_modules/vite/bin/vite.js"), "build", starter));
  const address = await tool(
    "lockstride",
    "coordinator",
    "--page",
    join(starter, "dist"),
    "--login",
    "optional",
    ...ON_A_FREE_PORT,
  ).address();
  const open = async () => (await (await openWindow())(`http://${address}/`)).mainFrame();
  const [host, joiner] = await Promise.all([open(), open()]);
  await host.getByLabel("Your name").fill("Ada");
  await joiner.getByLabel("Your name").fill("Bo");
  await joinFrom(joiner, await hostFrom(host));
  await expectIn(joiner, "match.tick > 10", true);
});
