import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Command, Option } from "commander";
import { LockstrideError, messageOf } from "../base/errors.ts";
import { packageFolder } from "./installation.ts";
import { print } from "./output.ts";
import { packOwnCopy } from "./own-copy.ts";

/** What a folder may hold and still count as empty. */
const HARMLESS = [".git", ".DS_Store", "Thumbs.db"];
const TOOLS = ["@types/node", "typescript", "vite", "vitest"];

/** Each is a folder of examples/, which package.json must list under `files`, and the packages that it imports. */
const TEMPLATES = {
  canvas: { example: "starter", packages: [] },
  phaser: { example: "arena", packages: ["phaser"] },
  three: { example: "roundup", packages: ["@types/three", "miniplex", "three"] },
  discord: { example: "activity", packages: ["@discord/embedded-app-sdk"] },
} satisfies Record<string, Template>;

interface Template {
  readonly example: string;
  readonly packages: readonly string[];
}

const TSCONFIG = {
  compilerOptions: {
    target: "ES2022",
    lib: ["ES2023", "DOM", "DOM.Iterable"],
    module: "ESNext",
    moduleResolution: "bundler",
    types: ["node", "vite/client"],
    strict: true,
    noUncheckedIndexedAccess: true,
    allowImportingTsExtensions: true,
    noEmit: true,
    skipLibCheck: true,
  },
  include: ["src", "vite.config.ts"],
};

export function addInit(program: Command): void {
  program
    .command("init")
    .description("write a small multiplayer project to start from")
    .argument("<dir>", "a new or empty folder")
    .addOption(
      new Option("--template <name>", "the game to start from").choices(Object.keys(TEMPLATES)).default("canvas"),
    )
    .action(init);
}

function init(given: string, flags: { template: keyof typeof TEMPLATES }): void {
  const folder = resolve(given);
  const existed = existsSync(folder);
  const isEmpty = () => statSync(folder).isDirectory() && readdirSync(folder).every((name) => HARMLESS.includes(name));
  if (existed && !isEmpty()) {
    throw new LockstrideError(
      "not-allowed",
      `${given} exists and is not an empty folder. Nothing was written. Name a new one.`,
    );
  }
  try {
    writeProject(folder, TEMPLATES[flags.template]);
  } catch (cause) {
    // Half a project would be in the way of the next attempt.
    const written = existsSync(folder) ? readdirSync(folder).filter((name) => !HARMLESS.includes(name)) : [];
    for (const name of written) rmSync(join(folder, name), { recursive: true });
    if (cause instanceof LockstrideError) throw cause;
    throw new LockstrideError("storage", `The project could not be written to ${given}: ${messageOf(cause)}`, {
      cause,
    });
  }
  print(`Wrote a project to ${folder}. Next:`);
  if (folder !== process.cwd()) print(`  cd ${/^[\w./-]+$/.test(given) ? given : JSON.stringify(given)}`);
  print("  npm install");
  print("  npm run dev");
}

function writeProject(folder: string, { example, packages }: Template): void {
  const write = (name: string, value: object) =>
    writeFileSync(join(folder, name), `${JSON.stringify(value, null, 2)}\n`);
  const own = JSON.parse(readFileSync(join(packageFolder(), "package.json"), "utf8"));
  mkdirSync(join(folder, "vendor"), { recursive: true });
  const tarball = packOwnCopy(join(folder, "vendor"));
  cpSync(join(packageFolder(), "examples", example), folder, { recursive: true });
  write("tsconfig.json", TSCONFIG);
  write("package.json", {
    name: packageNameOf(basename(folder)),
    version: "1.0.0",
    private: true,
    type: "module",
    scripts: {
      dev: "vite",
      test: "vitest run",
      check: "lockstride check src/game.ts",
      build: "tsc && vite build",
      start: "lockstride coordinator --page dist --login optional",
    },
    dependencies: { lockstride: `file:vendor/${tarball}` },
    devDependencies: Object.fromEntries(
      [...TOOLS, ...packages].sort().map((name) => [name, own.devDependencies[name]]),
    ),
  });
  // npm leaves files of this name out of a package, so it cannot come with the others.
  writeFileSync(join(folder, ".gitignore"), "node_modules\ndist\n.env\n");
}

function packageNameOf(folderName: string): string {
  const name = folderName
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 200);
  return name === "" || name === "lockstride" ? "my-game" : name;
}
