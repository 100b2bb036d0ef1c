// Prints, as JSON, the gzipped bytes that a Vite page gets from the built library: at its first load, until a
// joiner plays, and in all; and what each feature adds that only a page which uses it fetches.
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build, type Rolldown } from "vite";

const CORE = `import { browse, defineGame, host, join, t } from "${resolve("dist/browser.js")}";
globalThis.core = { browse, defineGame, host, join, t };`;
/** Each by a name that its chunk exports. */
const OPTIONAL = {
  prediction: "controlsFor",
  globals: "loadGlobals",
  worker: "withWorker",
  uploads: "Uploads",
  admit: "Door",
};
/** The menu can search too. Without it, and without a call of its own, a page does not even have that chunk. */
const WITH_SCREENS = { ...OPTIONAL, matchmaking: "searchAndPlay", discord: "leaveForDiscord" };
/** Words from each part of matchmaking, by which to notice one that has got into a chunk for every player. */
const SEARCH_WORDS = [
  "The search was cancelled",
  "There is no queue",
  "waitProof",
  "players did not arrive",
  "ratingWindow",
];
const ROOT = resolve("node_modules/.cache/bundle-size");

function gzipped(chunks: Iterable<{ code: string }>): number {
  return [...chunks].reduce((sum, { code }) => sum + gzipSync(code).length, 0);
}

async function sizeOf(source: string, features: Record<string, string>): Promise<Record<string, number>> {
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
  const optional = Object.entries(features).map(([name, exported]) => ({
    name,
    all: withImports([...whole, ...fetchedFor(exported)]),
  }));
  if (new Set(optional.flatMap(({ all }) => [...all])).size < chunks.length)
    throw new Error("A chunk is not accounted for.");
  for (const words of SEARCH_WORDS) {
    const has = (some: Iterable<{ code: string }>) => [...some].some(({ code }) => code.includes(words));
    for (const { name, all } of optional) {
      if (has(all) !== (name === "matchmaking")) throw new Error(`"${words}" is misplaced for a page with ${name}.`);
    }
  }
  const extra = Object.fromEntries(optional.map(({ name, all }) => [name, gzipped(all) - gzipped(whole)]));
  return {
    first: gzipped(first),
    joiner: gzipped(joiner),
    whole: gzipped(whole),
    ...extra,
  };
}

const core = await sizeOf(CORE, OPTIONAL);
const withScreens = await sizeOf(`${CORE} import "${resolve("dist/ui.js")}";`, WITH_SCREENS);
console.log(JSON.stringify({ core, withScreens }));
