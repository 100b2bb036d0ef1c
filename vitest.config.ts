import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (file: string): string => fileURLToPath(new URL(`./src/${file}`, import.meta.url));

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^lockstride$/, replacement: source("index.ts") },
      { find: /^lockstride\/(testing|server|ui)$/, replacement: source("$1.ts") },
    ],
  },
  test: suite(mode),
}));

/** `--mode` picks the suite. The default one needs nothing but Node. */
function suite(mode: string) {
  const slow = { testTimeout: 120_000, hookTimeout: 600_000, fileParallelism: false };
  if (mode === "browser") {
    // Its hooks only start and stop browsers and servers, so one that takes longer hangs.
    return { ...slow, hookTimeout: 120_000, include: ["test/browser/**/*.test.ts", "test/**/*.browser.ts"] };
  }
  if (mode === "nat") return { ...slow, maxConcurrency: 3, include: ["test/nat/*.test.ts"] };
  if (mode === "package") return { ...slow, globalSetup: "test/package/setup.ts", include: ["test/package/*.test.ts"] };
  // Node loads the source itself, once for each worker; test/support/source-hooks.mjs says why.
  const nativeSource = {
    execArgv: ["--import", new URL("./test/support/source.mjs", import.meta.url).href],
    server: { deps: { external: [new RegExp(`^${source("").replace(/\W/g, "\\$&")}`)] } },
  };
  // These mostly wait for other processes, so their files overlap.
  const overlapping = { ...slow, ...nativeSource, fileParallelism: true, maxWorkers: availableParallelism() + 1 };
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
