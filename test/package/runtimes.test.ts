// Installs the tarball beside other runtimes and bundlers. The `*.offline.ts` files then try them, with no network.
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { vitestInNamespace } from "../support/namespace.ts";
import { install } from "./commands.ts";
import { scratch, tarball } from "./installing.ts";

test("the package plays on other runtimes, through bundlers and without", { timeout: 900_000 }, async () => {
  const project = join(scratch, "runtimes");
  cpSync("test/package/runtimes", project, { recursive: true });
  await install(project, "--ignore-scripts", tarball);
  const run = vitestInNamespace(["--mode", "installed"], {
    env: { INSTALLED_IN: project },
    stdio: ["ignore", "inherit", "inherit"],
  });
  onTestFinished(() => void run.kill("SIGKILL"));
  expect((await once(run, "exit"))[0], "the exit code of the run that is printed above").toBe(0);
});
