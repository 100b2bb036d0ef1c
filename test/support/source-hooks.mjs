// Module hooks that run the source as plain ES modules. Under Vitest's runner or tsx, which wrap every import or every
// closure, a simulated match takes several times as long.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const ROOT = new URL("../../", import.meta.url);
const CACHE = new URL("node_modules/.cache/lockstride-source/", ROOT);
const CACHED_X25519 = new URL("cached-x25519.mjs", import.meta.url).href;
const ENTRIES = {
  lockstride: "index",
  "lockstride/testing": "testing",
  "lockstride/server": "server",
  "lockstride/worker": "worker",
  "lockstride/discord": "discord",
};
const isOwn = (url) => ["src/", "examples/"].some((folder) => url?.startsWith(new URL(folder, ROOT).href));

export function resolve(specifier, context, next) {
  if (isOwn(context.parentURL) && specifier.endsWith("/x25519.ts")) return next(CACHED_X25519, context);
  const entry = isOwn(context.parentURL) && ENTRIES[specifier];
  return next(entry ? new URL(`src/${entry}.ts`, ROOT).href : specifier, context);
}

export function load(url, context, next) {
  if (!isOwn(url) || !url.endsWith(".ts")) return next(url, context);
  return { format: "module", source: compile(fileURLToPath(url)), shortCircuit: true };
}

function compile(path) {
  const text = readFileSync(path, "utf8");
  const cached = new URL(createHash("sha1").update(path).update(text).digest("hex"), CACHE);
  try {
    return readFileSync(cached, "utf8");
  } catch {
    const { transformSync } = createRequire(import.meta.url)("esbuild");
    const tsconfigRaw = { compilerOptions: { verbatimModuleSyntax: true, useDefineForClassFields: true } };
    const options = { loader: "ts", target: "es2022", sourcefile: path, sourcemap: "inline", sourcesContent: false };
    const { code } = transformSync(text, { ...options, tsconfigRaw });
    const draft = new URL(`${cached.href}.${process.pid}`);
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(draft, code);
    renameSync(draft, cached);
    return code;
  }
}
