import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { LongFilesFirst } from "./test/browser/order.ts";

const BUILD = "test/support/build.ts";
const source = (file: string): string => fileURLToPath(new URL(`./src/${file}`, import.meta.url));

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^lockstride$/, replacement: source("index.ts") },
      { find: /^lockstride\/(testing|server|ui|worker|discord)$/, replacement: source("$1.ts") },
    ],
  },
  // The default of a second is less than a busy machine may take.
  test: { expect: { poll: { timeout: 20_000 } }, ...suite(mode) },
}));

/** `--mode` picks the suite. The default one needs nothing but Node. */
function suite(mode: string) {
  const slow = { testTimeout: 120_000, hookTimeout: 600_000, fileParallelism: false };
  // Node loads the source itself, once for each worker; test/support/source-hooks.mjs says why.
  const nativeSource = {
    execArgv: ["--import", new URL("./test/support/source.mjs", import.meta.url).href],
    server: { deps: { external: [new RegExp(`^${source("").replace(/\W/g, "\\$&")}`)] } },
  };
  if (mode === "browser") {
    const include = ["test/browser/**/*.test.ts", "test/**/*.browser.ts"];
    const running = { isolate: false, setupFiles: "test/browser/setup.ts", sequence: { sequencer: LongFilesFirst } };
    // Its hooks only start and stop browsers and servers, so one that takes longer hangs.
    return { ...slow, ...nativeSource, ...running, hookTimeout: 120_000, include };
  }
  if (mode === "nat") return { ...slow, maxConcurrency: 3, include: ["test/nat/*.test.ts"] };
  if (mode === "package") {
    return { ...slow, globalSetup: [BUILD, "test/package/setup.ts"], include: ["test/package/*.test.ts"] };
  }
  // The package suite starts this one, in a network namespace. It runs at a low priority.
  if (mode === "installed") {
    const running = { isolate: false, setupFiles: "test/browser/setup.ts", testTimeout: 400_000 };
    return { ...slow, ...running, include: ["test/package/*.offline.ts"] };
  }
  // These mostly wait for other processes, so their files overlap.
  const overlapping = {
    ...slow,
    ...nativeSource,
    globalSetup: BUILD,
    isolate: false,
    fileParallelism: true,
    maxWorkers: availableParallelism() + 1,
  };
  if (mode === "slow") return { ...overlapping, include: ["test/**/*.slow.ts"] };
  if (mode === "services") return { ...overlapping, maxWorkers: 2, include: ["test/**/*.service.ts"] };
  const common = { testTimeout: 60_000, hookTimeout: 60_000, maxWorkers: availableParallelism() + 1 };
  // These load fresh copies of the source, which only Vitest's own runner can do.
  const reloading = ["test/state/checksum.test.ts"];
  const rest = {
    ...nativeSource,
    name: "rest",
    include: ["test/**/*.test.ts"],
    exclude: [...reloading, "test/browser/**", "test/package/**", "test/nat/**"],
    isolate: false,
  };
  const projects = [{ name: "reloading", include: reloading }, rest];
  return { ...common, projects: projects.map((test) => ({ extends: true as const, test })) };
}
