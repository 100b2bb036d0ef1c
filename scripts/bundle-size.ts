// Prints, as JSON, the gzipped bytes that a Vite page gets from the built library: at its first load, until a
// joiner plays, and in all; and what held input or prediction adds, and an upload of content, which no other page fetches.
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build, type Rolldown } from "vite";

const CORE = `import { browse, defineGame, host, join, t } from "${resolve("dist/browser.js")}";
globalThis.core = { browse, defineGame, host, join, t };`;
const ROOT = resolve("node_modules/.cache/bundle-size");

async function sizeOf(
  source: string,
): Promise<Record<"first" | "joiner" | "whole" | "prediction" | "uploads", number>> {
  mkdirSync(ROOT, { recursive: true });
  writeFileSync(`${ROOT}/main.js`, source);
  const options = { write: false, rolldownOptions: { input: `${ROOT}/main.js` } };
  const built = (await build({
    root: ROOT,
    configFile: false,
    logLevel: "error",
    build: options,
  })) as Rolldown.RolldownOutput;
  const chunks = built.output.filter((file) => file.type === "chunk");
  const withImports = (roots: typeof chunks) => {
    const all = new Set(roots);
    for (const { imports } of all) for (const chunk of chunks) if (imports.includes(chunk.fileName)) all.add(chunk);
    return all;
  };
  const first = withImports(chunks.filter(({ isEntry }) => isEntry));
  const fetchedFor = (name: string) => {
    const found = chunks.filter(({ isDynamicEntry, exports }) => isDynamicEntry && exports.includes(name));
    if (found.length !== 1) throw new Error(`${name} is in no chunk of its own.`);
    return found;
  };
  const joiner = withImports([...first, ...fetchedFor("followMatch")]);
  const whole = withImports([...joiner, ...fetchedFor("hostMatch")]);
  const predicting = withImports([...whole, ...fetchedFor("controlsFor")]);
  const uploading = withImports([...whole, ...fetchedFor("Uploads")]);
  if (new Set([...predicting, ...uploading]).size < chunks.length) throw new Error("A chunk is not accounted for.");
  const gzipped = (some: Iterable<{ code: string }>) =>
    [...some].reduce((sum, { code }) => sum + gzipSync(code).length, 0);
  return {
    first: gzipped(first),
    joiner: gzipped(joiner),
    whole: gzipped(whole),
    prediction: gzipped(predicting) - gzipped(whole),
    uploads: gzipped(uploading) - gzipped(whole),
  };
}

const core = await sizeOf(CORE);
const withScreens = await sizeOf(`${CORE} import "${resolve("dist/ui.js")}";`);
console.log(JSON.stringify({ core, withScreens }));
