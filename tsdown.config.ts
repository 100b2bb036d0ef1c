import { fileURLToPath } from "node:url";
import { defineConfig } from "tsdown";
import { licenses, rolldownWorkarounds, withoutRequire } from "./scripts/bundled-packages.ts";
import { chunkGroups } from "./scripts/chunk-groups.ts";
import { shortenPrivateNames } from "./scripts/private-names.ts";

// One build for all entry points, so that they and Skirmish's rules share one copy of the library.
export default defineConfig({
  entry: {
    index: "src/index.ts",
    browser: "src/browser.ts",
    testing: "src/testing.ts",
    server: "src/server.ts",
    ui: "src/ui.ts",
    worker: "src/worker.ts",
    discord: "src/discord.ts",
    cli: "src/cli/main.ts",
  },
  alias: { lockstride: fileURLToPath(new URL("src/index.ts", import.meta.url)), fflate: "fflate/browser" },
  platform: "neutral",
  target: "es2022",
  tsconfig: "tsconfig.build.json",
  dts: true,
  plugins: [shortenPrivateNames(), withoutRequire(), rolldownWorkarounds(), licenses()],
  deps: { alwaysBundle: ["lockstride"], onlyBundle: false },
  inputOptions: {
    checks: { pluginTimings: false },
    // Unlike its build for browsers, lit-html's for Node loads in both, as a page that is rendered on a server needs.
    resolve: { mainFields: ["module", "main"], conditionNames: ["node", "default"] },
    // Rolldown asks for this where a chunk group names its modules one by one.
    preserveEntrySignatures: "allow-extension",
    // A limit's number is smaller than its passage from one of a page's chunks to another.
    optimization: { inlineConst: { mode: "all", pass: 3 } },
  },
  outputOptions: {
    chunkFileNames: "chunks/[name]-[hash].js",
    codeSplitting: chunkGroups(),
  },
});
