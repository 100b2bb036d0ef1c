// Prints, as JSON, the gzipped bytes that a Vite page gets from the built library: at its first load, until a
// joiner plays, and in all; and what each feature adds that only a page which uses it fetches.
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build, type Rolldown } from "vite";

const CORE = `import { browse, defineGame, host, join, t } from "${resolve("dist/browser.js")}";
globalThis.core = { browse, defineGame, host, join, t };`;
interface Feature {
  /** A name that each of its chunks exports. */
  readonly exports: readonly string[];
  /** Words from its parts, by which to notice one that has got into a page that does not use it. */
  readonly words?: readonly string[];
}

const SEARCH_WORDS = [
  "The search was cancelled",
  "There is no queue",
  "waitProof",
  "players did not arrive",
  "ratingWindow",
];
const FEATURES: Record<string, Feature> = {
  prediction: { exports: ["controlsFor"], words: ["A prediction failed"] },
  worker: { exports: ["withWorker"], words: ["The worker did not start"] },
  globals: { exports: ["loadGlobals"] },
  uploads: { exports: ["Uploads"] },
  content: { exports: ["openBrowserCache"] },
  admit: { exports: ["Door"] },
  // Without the screens, and without a call of its own, a page does not even have the chunks of these two.
  matchmaking: { exports: ["searchAndPlay", "searchCard"], words: [...SEARCH_WORDS, ".waitingForParty"] },
  discord: { exports: ["discordButton"], words: ["v1/sign-in/discord", "authorizeUrl", ".signInWithDiscord"] },
};
const ROOT = resolve("node_modules/.cache/bundle-size");

function gzipped(chunks: Iterable<{ code: string }>): number {
  return [...chunks].reduce((sum, { code }) => sum + gzipSync(code).length, 0);
}

async function sizeOf(source: string, features: string[]): Promise<Record<string, number>> {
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
  const optional = features.map((name) => ({
    name,
    all: withImports([...whole, ...FEATURES[name]!.exports.flatMap(fetchedFor)]),
  }));
  if (new Set(optional.flatMap(({ all }) => [...all])).size < chunks.length)
    throw new Error("A chunk is not accounted for.");
  for (const [owner, { words = [] }] of Object.entries(FEATURES)) {
    for (const { name, all } of optional) {
      const misplaced = words.find((it) => [...all].some(({ code }) => code.includes(it)) !== (name === owner));
      if (misplaced) throw new Error(`"${misplaced}" is misplaced for a page with ${name}.`);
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

const core = await sizeOf(CORE, ["prediction", "worker", "globals", "uploads", "content", "admit"]);
const withScreens = await sizeOf(`${CORE} import "${resolve("dist/ui.js")}";`, Object.keys(FEATURES));
console.log(JSON.stringify({ core, withScreens }));
