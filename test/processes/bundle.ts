import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type BuildOptions, build, type Plugin } from "esbuild";

/** Inside node_modules, from where a bundle finds the packages that stay outside it. */
const CACHE = fileURLToPath(new URL("../../node_modules/.cache", import.meta.url));
const REQUIRE_SHIM = `import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);`;

/** A module that looks for a file beside itself goes on doing so from its source's place. */
const keepModuleUrls: Plugin = {
  name: "keep module URLs",
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/](bench|test)[\\/].*\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replaceAll(/import\.meta\.url/g, JSON.stringify(pathToFileURL(path))),
      loader: "ts",
    }));
  },
};

export interface Bundle {
  readonly path: string;
  remove(): void;
}

/** One program as one file. It starts at once and runs as fast as the published library, which tsx's output does not. */
export async function bundle(source: Pick<BuildOptions, "entryPoints" | "stdin">): Promise<Bundle> {
  mkdirSync(CACHE, { recursive: true });
  const folder = mkdtempSync(join(CACHE, "lockstride-"));
  const path = join(folder, "main.mjs");
  const remove = () => rmSync(folder, { recursive: true, force: true });
  await build({
    ...source,
    outfile: path,
    bundle: true,
    platform: "node",
    format: "esm",
    target: "es2022",
    external: ["esbuild", "jsonc-parser", "tsx"],
    banner: { js: REQUIRE_SHIM },
    plugins: [keepModuleUrls],
  }).catch((error) => {
    remove();
    throw error;
  });
  return { path, remove };
}
