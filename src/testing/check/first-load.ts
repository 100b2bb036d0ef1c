// Packages load once, and all copies of the game share them. So what they do as they load can be seen only then.

import { HazardRecorder } from "./hazard-recorder.ts";
import { patchGlobals } from "./patches.ts";

/**
 * Loads with the stand-ins in place, so that a later check sees the calls of a function that a package keeps. Also
 * gives, for each package, the inexact functions that it called: no copy can be misled about those to see where they lead.
 */
export async function watchFirstLoad<T>(load: () => Promise<T>): Promise<[T, Map<string, string[]>]> {
  const recorder = new HazardRecorder();
  const restoreGlobals = patchGlobals();
  const loaded = await recorder.recordLoading(load).finally(restoreGlobals);
  const computing = new Map<string, string[]>();
  for (const { packageName, hazard } of recorder.hazardCalls) {
    if (!packageName || /^(lockstride|tsx|esbuild)$/.test(packageName)) continue;
    computing.set(packageName, [...new Set(computing.get(packageName)).add(hazard.name)]);
  }
  return [loaded, computing];
}
