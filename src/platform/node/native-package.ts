// A bundler that follows an import into a package with native code fails on it. So these are found while running, by
// calls that no bundler reads.
import { resolve } from "node:path";
import { systemCode } from "./failures.ts";

function requireFrom(file: string): NodeJS.Require {
  return process.getBuiltinModule("module").createRequire(file);
}

/** The package's main file, if it is installed for this library or for the program that bundles it. */
export function findNativePackage(name: string): string | undefined {
  // In a bundle the first may be missing, or name the machine that built it.
  for (const file of [import.meta.url, process.argv[1] && resolve(process.argv[1])]) {
    try {
      if (file) return requireFrom(file).resolve(name);
    } catch (error) {
      if (systemCode(error) !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return undefined;
}

export function loadNativePackage(name: string): unknown {
  const path = findNativePackage(name);
  return path && requireFrom(path)(path);
}
