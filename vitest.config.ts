import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (file: string): string => fileURLToPath(new URL(`./src/${file}`, import.meta.url));

export default defineConfig(({ mode }) => ({
  resolve: {
    alias: [
      { find: /^lockstride$/, replacement: source("index.ts") },
      { find: /^lockstride\/(testing|server)$/, replacement: source("$1.ts") },
    ],
  },
  test: suite(mode),
}));

/** `--mode` picks the suite. The default one needs nothing but Node. */
function suite(mode: string) {
  const slow = { testTimeout: 120_000, hookTimeout: 600_000, fileParallelism: false };
  if (mode === "browser") return { ...slow, include: ["test/browser/**/*.test.ts", "test/**/*.browser.ts"] };
  if (mode === "nat") return { ...slow, maxConcurrency: 3, include: ["test/nat/*.test.ts"] };
  if (mode === "package") return { ...slow, include: ["test/package/**/*.test.ts"] };
  return {
    testTimeout: 60_000,
    include: ["test/**/*.test.ts"],
    exclude: ["test/browser/**", "test/package/**", "test/nat/**"],
  };
}
