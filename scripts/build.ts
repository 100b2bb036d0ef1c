// Builds dist/: the library and the command line with their types, then the demo's pages.
// With --if-stale it does so only when a source differs from the last build's.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SOURCE_FOLDERS = ["src", "scripts", "examples/skirmish", "examples/arena"];
const SETTINGS = ["package.json", "package-lock.json", "tsconfig.json", "tsconfig.build.json", "tsdown.config.ts"];
const LAST_OUTPUT = "dist/demo/index.html";
/** Outside dist/, all of which is published. */
const RECORD = ".dist-hash";

function hashOfSources(): string {
  const filesIn = (folder: string): string[] =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  const hash = createHash("sha256");
  for (const path of [...SETTINGS, ...SOURCE_FOLDERS.flatMap(filesIn).sort()]) {
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(`\0${path}\0`).update(readFileSync(path));
  }
  return hash.digest("hex");
}

/** Added here, because a project that starts from Arena has no Skirmish beside it. */
function linkToSkirmish(html: string, { path }: { path: string }): string {
  const link = '<a slot="footer" href="../">Play Skirmish, the strategy game</a>';
  return path === "/arena/index.html" ? html.replace("</lockstride-menu>", `${link}$&`) : html;
}

const sources = hashOfSources();
const isFresh = existsSync(LAST_OUTPUT) && existsSync(RECORD) && readFileSync(RECORD, "utf8") === sources;
if (!process.argv.includes("--if-stale") || !isFresh) {
  rmSync(RECORD, { force: true });
  const [tsdown, vite] = await Promise.all([import("tsdown"), import("vite")]);
  await tsdown.build({ logLevel: "warn" });
  // One build for both pages, so that they share one copy of the library.
  await vite.build({
    configFile: false,
    root: "examples",
    base: "./",
    define: { COORDINATOR: JSON.stringify("../") },
    plugins: [{ name: "link to Skirmish", transformIndexHtml: linkToSkirmish }],
    logLevel: "warn",
    resolve: {
      alias: [
        { find: /^lockstride$/, replacement: join(process.cwd(), "dist/browser.js") },
        { find: /^lockstride\/ui$/, replacement: join(process.cwd(), "dist/ui.js") },
      ],
    },
    build: {
      outDir: "../dist/demo",
      rolldownOptions: {
        checks: { pluginTimings: false },
        input: ["examples/skirmish/index.html", "examples/arena/index.html"],
      },
      emptyOutDir: true,
      chunkSizeWarningLimit: 2000,
      license: { fileName: "licenses.md" },
    },
  });
  // Skirmish is the front page.
  writeFileSync(
    LAST_OUTPUT,
    readFileSync("dist/demo/skirmish/index.html", "utf8").replaceAll('"../assets/', '"./assets/'),
  );
  rmSync("dist/demo/skirmish", { recursive: true });
  writeFileSync(RECORD, sources);
}
