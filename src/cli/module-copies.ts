// A query on a URL reloads one module, but not those that it imports. So the game's own files become one module.

import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Loader, Plugin } from "esbuild";
import { LockstrideError, messageOf } from "../base/errors.ts";

const LIBRARY = /^lockstride($|\/)/;
const PACKAGE_FILE = /[\\/]node_modules[\\/]/;
const OWN_PLACE = /\bimport\.meta\b|\b__(dir|file)name\b/;

export interface ModuleCopies {
  /** Evaluates the module and all of its own files anew, and returns its default export. Packages stay shared. */
  load(): Promise<unknown>;
  close(): Promise<void>;
}

export async function compileCopies(path: string): Promise<ModuleCopies> {
  const folder = await mkdtemp(join(tmpdir(), "lockstride-check-"));
  const close = () => rm(folder, { recursive: true, force: true });
  const outfile = join(folder, "game.mjs");
  try {
    await writeFile(outfile, await bundle(path, outfile));
  } catch (cause) {
    await close();
    throw new LockstrideError("invalid-game", `Cannot compile ${path}: ${messageOf(cause)}`, { cause });
  }
  process.setSourceMapsEnabled(true);
  let count = 0;
  return {
    async load() {
      const { default: exported } = await import(`${pathToFileURL(outfile)}?copy=${count++}`);
      return exported?.__esModule ? exported.default : exported;
    },
    close,
  };
}

async function bundle(path: string, outfile: string): Promise<string> {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [path],
    outfile,
    write: false,
    bundle: true,
    format: "esm",
    platform: "node",
    target: `node${process.versions.node}`,
    // As Node resolves packages, not as bundlers do.
    conditions: [],
    sourcemap: "inline",
    keepNames: true,
    logLevel: "silent",
    // Each `**` becomes a call of Math.pow, which the check can watch.
    supported: { "exponent-operator": false },
    banner: { js: `const require = process.getBuiltinModule("module").createRequire(${JSON.stringify(path)});` },
    plugins: [sharePackages, keepPlaces],
  });
  return outputFiles[0]!.text;
}

const sharePackages: Plugin = {
  name: "share-packages",
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
      if (kind === "entry-point" || pluginData === sharePackages) return undefined;
      const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: sharePackages });
      const isShared = LIBRARY.test(path) || (PACKAGE_FILE.test(found.path) && !found.path.endsWith(".json"));
      if (found.external || found.errors.length > 0 || !isShared) return undefined;
      return { path: kind === "require-call" ? found.path : pathToFileURL(found.path).href, external: true };
    });
  },
};

/** A module that reads a file beside itself must still find it. */
const keepPlaces: Plugin = {
  name: "keep-places",
  setup(build) {
    build.onLoad({ filter: /\.[cm]?[jt]sx?$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      if (!OWN_PLACE.test(source)) return undefined;
      const places = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path) };
      const define = {
        ...Object.fromEntries(
          Object.entries(places).map(([key, text]) => [`import.meta.${key}`, JSON.stringify(text)]),
        ),
        __filename: JSON.stringify(places.filename),
        __dirname: JSON.stringify(places.dirname),
      };
      const loader = extname(path).replace(/^\.[cm]?/, "") as Loader;
      const { code } = await build.esbuild.transform(source, { loader, define, sourcefile: path, sourcemap: "inline" });
      return { contents: code };
    });
  },
};
