// A game's own files become one module, whatever mix of JavaScript, TypeScript, CommonJS and JSON they are. That module
// can also be evaluated anew: a query on a URL reloads one module, but not those that it imports.

import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Loader, Plugin } from "esbuild";
import { systemCode } from "../platform/node/failures.ts";

const LIBRARY = /^lockstride($|\/)/;
const PACKAGE_SCRIPT = /[\\/]node_modules[\\/].*\.([cm]?js|node)$/;
const OWN_PLACE = /\bimport\.meta\b|\b__(dir|file)name\b/;
/** How Node fails on a package that was written for bundlers. */
const NEEDS_BUNDLER = /^ERR_(MODULE_NOT_FOUND|UNKNOWN_FILE_EXTENSION|UNSUPPORTED_|IMPORT_A|REQUIRE_)/;

export interface ModuleCopies {
  /** Evaluates the module and all of its own files anew, and returns its default export. Packages stay shared. */
  load(): Promise<unknown>;
  close(): Promise<void>;
}

interface Options {
  /** Each `**` becomes a call of Math.pow, which the check can watch. */
  readonly watchesPowers?: boolean;
}

export async function compileCopies(path: string, options: Options = {}): Promise<ModuleCopies> {
  const folder = await mkdtemp(join(tmpdir(), "lockstride-game-"));
  const outfile = join(folder, "game.mjs");
  let compiled: "own files" | "packages too" | undefined;
  let count = 0;
  process.setSourceMapsEnabled(true);

  async function load(what = compiled ?? "own files"): Promise<unknown> {
    if (what !== compiled) await writeFile(outfile, await bundle(path, outfile, what === "own files", options));
    compiled = what;
    try {
      return defaultExportOf(await import(`${pathToFileURL(outfile)}?copy=${count++}`));
    } catch (error) {
      const needsBundler = error instanceof SyntaxError || NEEDS_BUNDLER.test(systemCode(error) ?? "");
      if (needsBundler && what === "own files") return load("packages too");
      throw error;
    }
  }
  return { load: () => load(), close: () => rm(folder, { recursive: true, force: true }) };
}

/** All the exports of a module that was compiled to CommonJS sit inside `default`. */
export function defaultExportOf({ default: exported }: { default?: unknown }): unknown {
  return Object(exported).__esModule ? Object(exported).default : exported;
}

async function bundle(path: string, outfile: string, sharesPackages: boolean, options: Options): Promise<string> {
  const { build, stop } = await import("esbuild");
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
    // A file that is imported for its effects has them in Node, whatever package.json says.
    ignoreAnnotations: true,
    logLevel: "silent",
    supported: { "exponent-operator": !options.watchesPowers },
    banner: { js: `const require = process.getBuiltinModule("module").createRequire(${JSON.stringify(path)});` },
    plugins: [share(sharesPackages), keepPlaces],
    // Or its process would stay for as long as a server does.
  }).finally(stop);
  return outputFiles[0]!.text;
}

/** Leaves the library to Node, and with `sharesPackages` every other package too. */
function share(sharesPackages: boolean): Plugin {
  return {
    name: "share-packages",
    setup(build) {
      build.onResolve({ filter: /^[^./]/ }, async ({ path, kind, importer, resolveDir, pluginData }) => {
        if (kind === "entry-point" || pluginData === share) return undefined;
        let file = LIBRARY.test(path) ? installedFor(importer, path) : undefined;
        if (!file && sharesPackages) {
          const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: share });
          if (PACKAGE_SCRIPT.test(found.path)) file = found.path;
        }
        return file ? { path: kind === "require-call" ? file : pathToFileURL(file).href, external: true } : undefined;
      });
    },
  };
}

function installedFor(importer: string, name: string): string | undefined {
  try {
    return createRequire(importer).resolve(name);
  } catch {
    return undefined;
  }
}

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
