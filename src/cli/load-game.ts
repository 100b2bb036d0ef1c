import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { systemCode } from "../platform/node/failures.ts";

interface Module {
  readonly default?: unknown;
  readonly __esModule?: boolean;
}

const MISSING_LIBRARY = /Cannot find (package|module) 'lockstride'/;

/** The checked game that a GAME argument stands for. */
export async function loadGame(argument: string): Promise<AnyGame> {
  if (argument === "skirmish") return (await import("../../examples/skirmish/game.ts")).default;
  const path = resolve(argument);
  if (!/\.([cm]?[jt]s|[jt]sx)$/.test(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw invalidOption(`There is no game module at ${path}. Give the path of a .js or .ts file, or "skirmish".`);
  }
  const game = defaultExportOf(await importModule(path).catch((error) => explain(error, path)));
  if (game === undefined) {
    throw new LockstrideError("invalid-game", `${path} has no default export. Write: export default defineGame({...})`);
  }
  rulebookOf(game as AnyGame);
  return game as AnyGame;
}

async function importModule(path: string): Promise<Module> {
  const url = pathToFileURL(path).href;
  if (/\.[cm]?js$/.test(path)) {
    try {
      return await import(url);
    } catch (error) {
      if (!needsCompiler(error)) throw error;
    }
  }
  (await import("tsx/cjs/api")).register();
  (await import("tsx/esm/api")).register();
  // Node remembers a failed import by its URL.
  return import(`${url}?compiled`);
}

/** JavaScript that imports TypeScript, leaves out extensions, or uses `import` in a CommonJS folder. */
function needsCompiler(error: unknown): boolean {
  const codes = ["ERR_UNKNOWN_FILE_EXTENSION", "ERR_MODULE_NOT_FOUND", "ERR_UNSUPPORTED_DIR_IMPORT"];
  return error instanceof SyntaxError || codes.includes(systemCode(error) ?? "");
}

/** In a CommonJS folder the module is compiled to one whose exports all sit inside `default`. */
function defaultExportOf(module: Module): unknown {
  const inner = module.default as Module | undefined;
  return inner?.__esModule ? inner.default : inner;
}

function explain(cause: unknown, path: string): never {
  const problem = MISSING_LIBRARY.test(messageOf(cause))
    ? `it imports "lockstride", which is not installed for ${dirname(path)}. Install it there with npm.`
    : messageOf(cause);
  throw new LockstrideError("invalid-game", `Cannot load ${path}: ${problem}`, { cause });
}
