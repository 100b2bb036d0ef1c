// Which modules share a file in dist/. A game's bundler can split a page's code only between those files.
import { resolve } from "node:path";
import type { Rolldown } from "tsdown";

/** The entries that come without the code for playing: a page's first load, and a worker's script. */
const LIGHT_ENTRIES = ["src/browser.ts", "src/ui.ts", "src/worker.ts", "src/discord.ts"];

export function chunkGroups(): Rolldown.CodeSplittingOptions {
  let groups: Record<"math" | "light" | "player", Set<string>> | undefined;
  const name = (id: string, context: Rolldown.ChunkingContext): string | undefined => {
    groups ??= {
      math: importedBy(["src/game/math.ts"], context),
      light: importedBy(LIGHT_ENTRIES, context),
      player: importedBy(["src/platform/browser/joining.ts"], context),
    };
    // The bundler of a game that does not use `math` leaves that file out.
    if (groups.math.has(id)) return "math";
    // What prediction and the worker's connection share with every player would be many small downloads, which compress worse.
    return groups.player.has(id) && !groups.light.has(id) ? "player" : undefined;
  };
  return { includeDependenciesRecursively: false, groups: [{ name }] };
}

/** These files, and all that they import statically. */
function importedBy(paths: string[], context: Rolldown.ChunkingContext): Set<string> {
  const all = new Set(paths.map((path) => resolve(path)));
  for (const id of all) for (const imported of context.getModuleInfo(id)?.importedIds ?? []) all.add(imported);
  return all;
}
