// Builds dist/: the library and the command line with their types, then the Skirmish page.
// With --if-stale it does so only when a source differs from the last build's.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SOURCE_FOLDERS = ["src", "examples/skirmish"];
const SETTINGS = ["package.json", "package-lock.json", "tsconfig.json", "tsconfig.build.json", "tsdown.config.ts"];
const LAST_OUTPUT = "dist/skirmish/index.html";
/** Outside dist/, all of which is published. */
const RECORD = ".dist-hash";

function hashOfSources(): string {
  const filesIn = (folder: string): string[] =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  const hash = createHash("sha256");
  for (const path of ["scripts/build.ts", ...SETTINGS, ...SOURCE_FOLDERS.flatMap(filesIn).sort()]) {
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(`\0${path}\0`).update(readFileSync(path));
  }
  return hash.digest("hex");
}

const sources = hashOfSources();
const isFresh = existsSync(LAST_OUTPUT) && existsSync(RECORD) && readFileSync(RECORD, "utf8") === sources;
if (!process.argv.includes("--if-stale") || !isFresh) {
  rmSync(RECORD, { force: true });
  const [tsdown, vite] = await Promise.all([import("tsdown"), import("vite")]);
  await tsdown.build({ logLevel: "warn" });
  await vite.build({
    configFile: false,
    root: "examples/skirmish",
    base: "./",
    logLevel: "warn",
    resolve: {
      alias: [
        { find: /^lockstride$/, replacement: join(process.cwd(), "dist/browser.js") },
        { find: /^lockstride\/ui$/, replacement: join(process.cwd(), "dist/ui.js") },
      ],
    },
    build: {
      outDir: "../../dist/skirmish",
      emptyOutDir: true,
      chunkSizeWarningLimit: 1000,
      license: { fileName: "licenses.md" },
    },
  });
  writeFileSync(RECORD, sources);
}
