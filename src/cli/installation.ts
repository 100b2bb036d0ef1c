// Finds the files of the installed package.

import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// By the package's own name, which works from src/ and from dist/ alike.
const require = createRequire(import.meta.url);
const MANIFEST = "lockstride/package.json";

export function packageVersion(): string {
  return require(MANIFEST).version;
}

export function demoPageFolder(): string {
  return join(packageFolder(), "dist", "demo");
}

export function packageFolder(): string {
  return dirname(require.resolve(MANIFEST));
}
