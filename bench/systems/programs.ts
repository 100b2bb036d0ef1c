import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { type Bundle, bundle } from "../../test/processes/bundle.ts";
import { type Remote, spawn } from "../../test/processes/remote.ts";

const at = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const PEERS = at("../peers/");

export const SYSTEMS = {
  Lockstride: at("lockstride.ts"),
  "WebSocket relay": at("turn-relay.ts"),
  Colyseus: `${PEERS}colyseus.js`,
  netplayjs: `${PEERS}netplayjs.js`,
};
export type SystemName = keyof typeof SYSTEMS;

export const ROLLBACKS = { Lockstride: at("../prediction/lockstride.ts"), netplayjs: `${PEERS}netplayjs-rollback.js` };

/** A program that answers calls on the object which `api` makes. `imports` are relative to bench/. */
export function stdinOf(imports: string, api: string) {
  const contents = `${imports}; import { expose } from "../test/processes/remote.ts"; expose(${api});
    process.on("disconnect", () => process.exit());`;
  return { contents, resolveDir: at("..") };
}

/** The program behind a system's processes. */
export function programOf(name: SystemName): Promise<Bundle> {
  return programFor(SYSTEMS[name], 'import { Side } from "./systems/system.ts"', "new Side(system)");
}

export function duelProgramOf(name: keyof typeof ROLLBACKS): Promise<Bundle> {
  return programFor(ROLLBACKS[name], 'import { Duel } from "./prediction/duel.ts"', "new Duel(system)");
}

/** A process with one object of the class `name` from `file`, relative to bench/. All its threads get the one `core`, if given. */
export async function startObject<Api>(file: string, name: string, core?: number): Promise<Remote<Api>> {
  const path = resolve(at(".."), file);
  const program = await bundleFor(
    path,
    stdinOf(`import { ${name} } from ${JSON.stringify(path)}`, `new ${name}()`),
    name,
  );
  const remote = spawn<Api>(program.path, []);
  void remote.exited.finally(program.remove);
  if (core !== undefined)
    execFileSync("taskset", ["--all-tasks", "--pid", "--cpu-list", `${core}`, `${remote.child.pid}`]);
  return remote;
}

/** `file` exports the `system` that `api` may use. */
function programFor(file: string, imports: string, api: string): Promise<Bundle> {
  return bundleFor(file, stdinOf(`import { system } from ${JSON.stringify(file)}; ${imports}`, api));
}

async function bundleFor(
  file: string,
  stdin: ReturnType<typeof stdinOf>,
  name = basename(file, ".js"),
): Promise<Bundle> {
  if (!file.startsWith(PEERS)) return bundle({ stdin });
  const path = `${PEERS}node_modules/.cache/${name}.mjs`;
  await build({ stdin, outfile: path, bundle: true, packages: "external", platform: "node", format: "esm" });
  return { path, remove() {} };
}

/** Needs the registry, so it runs before a section enters its namespace. */
export function installPeers(): void {
  const installed = `${PEERS}node_modules/.package-lock.json`;
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(`${PEERS}package-lock.json`).mtimeMs) return;
  console.log("Installing the peers into bench/peers.");
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--engine-strict=false"];
  execFileSync("npm", ["ci", "--prefix", PEERS, ...flags], { stdio: "inherit" });
}
