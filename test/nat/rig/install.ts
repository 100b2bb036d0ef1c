// Lays the built library out as npm would, once with its optional dependency and once without. Beside each goes the
// program of a player, which imports it by name.
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type BuildOptions, build as bundle } from "esbuild";
import { BARE, FULL, PAGE_SCRIPT } from "./places.ts";

const { dependencies, optionalDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const library = (place: string) => join(place, "node_modules/lockstride");
const common: BuildOptions = { bundle: true, format: "esm", target: "es2022", tsconfigRaw: {} };

for (const place of [FULL, BARE]) {
  for (const name of ["dist", "package.json"]) cpSync(name, join(library(place), name), { recursive: true });
  for (const name of Object.keys({ ...dependencies, ...(place === FULL && optionalDependencies) })) {
    const link = join(place, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve("node_modules", name), link);
  }
  const outfile = join(place, "player.mjs");
  await bundle({ ...common, entryPoints: ["test/nat/rig/in-node.ts"], outfile, external: ["lockstride"] });
}
const alias = { lockstride: join(library(FULL), "dist/browser.js") };
await bundle({ ...common, entryPoints: ["test/nat/rig/in-page.ts"], outfile: PAGE_SCRIPT, alias });
