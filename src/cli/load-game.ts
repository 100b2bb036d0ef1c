import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { compileCopies, defaultExportOf } from "./module-copies.ts";

const MISSING_LIBRARY = /Could not resolve "lockstride"/;

/** The checked game that a GAME argument stands for. */
export async function loadGame(argument: string): Promise<AnyGame> {
  if (argument === "skirmish") return (await import("../../examples/skirmish/game.ts")).default;
  const path = resolve(argument);
  if (!/\.([cm]?[jt]s|[jt]sx)$/.test(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw invalidOption(`There is no game module at ${path}. Give the path of a .js or .ts file, or "skirmish".`);
  }
  const game = await importDefault(path).catch((error) => explain(error, path));
  if (game === undefined) {
    throw new LockstrideError("invalid-game", `${path} has no default export. Write: export default defineGame({...})`);
  }
  rulebookOf(game as AnyGame);
  return game as AnyGame;
}

/** JavaScript that Node can run by itself needs no compiler. */
async function importDefault(path: string): Promise<unknown> {
  const native = /\.[cm]?js$/.test(path) && (await import(pathToFileURL(path).href).catch(() => undefined));
  if (native) return defaultExportOf(native);
  // Node fails in too many ways on a mix of languages to tell those from the module's own errors, which come again here.
  const copies = await compileCopies(path);
  return copies.load().finally(copies.close);
}

function explain(cause: unknown, path: string): never {
  const problem = MISSING_LIBRARY.test(messageOf(cause))
    ? `it imports "lockstride", which is not installed for ${dirname(path)}. Install it there with npm.`
    : messageOf(cause);
  throw new LockstrideError("invalid-game", `Cannot load ${path}: ${problem}`, { cause });
}
