import { statSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { watchFirstLoad } from "../testing/check/first-load.ts";
import { DEFAULT_PLAYERS, DEFAULT_TICKS, MAX_FIRST_PLAYERS, MAX_TICKS } from "../testing/check/options.ts";
import { patchGlobals } from "../testing/check/patches.ts";
import { type CheckResult, checkDeterminism, type Finding } from "../testing/check.ts";
import { GAME_HELP, wholeNumber } from "./flags.ts";
import { loadGame } from "./load-game.ts";
import { compileCopies } from "./module-copies.ts";
import { print } from "./output.ts";

interface CheckFlags {
  ticks: number;
  players: number;
  seed: string;
  draw?: string;
}

export function addCheck(program: Command): void {
  program
    .command("check")
    .description("play a game against itself, and report what would put machines out of sync")
    .argument("<game>", GAME_HELP)
    .option("--ticks <number>", "how long to play", wholeNumber(1, MAX_TICKS), DEFAULT_TICKS)
    .option("--players <number>", "how many play from the start", wholeNumber(1, MAX_FIRST_PLAYERS), DEFAULT_PLAYERS)
    .option("--seed <text>", "decides the match and the players' commands", "0")
    .option("--draw <file>", "a module whose default export reads the state between ticks, as drawing code does")
    .action(check);
}

async function check(argument: string, { ticks, players, seed, draw: drawFile }: CheckFlags): Promise<void> {
  const [{ game, path }, computing] = await watchFirstLoad(() => locate(argument));
  const draw = drawFile === undefined ? undefined : await loadDraw(resolve(drawFile));
  const copies = await compileCopies(path, { watchesPowers: true });
  try {
    // The check watches each load for hazards, and must not see the compiler's. The stand-in for Math.pow is needed
    // all the same, since `**` on bigints has become a call of it.
    const restore = patchGlobals();
    await copies.load().finally(restore);
    const result = await checkDeterminism(copies.load as () => Promise<AnyGame>, { ticks, players, seed, draw });
    for (const finding of result.findings) printFinding(finding);
    for (const [name, calls] of computing) {
      print(
        `Not checked: ${name} calls ${calls.join(", ")} as it loads. If the rules use the results, engines may differ.`,
      );
    }
    printSummary(game, result);
    if (!result.ok) process.exitCode = 1;
  } finally {
    await copies.close();
  }
}

async function locate(argument: string): Promise<{ game: AnyGame; path: string }> {
  // First as every command loads it, so that a module which cannot be played is refused in the same words.
  if (argument !== "skirmish") return { game: await loadGame(argument), path: resolve(argument) };
  // The build keeps only the exports that are used here, and the copies need the default one.
  const { default: game, url } = await import("./skirmish-module.ts");
  return { game, path: fileURLToPath(url) };
}

async function loadDraw(path: string): Promise<(state: unknown) => void> {
  const module = statSync(path, { throwIfNoEntry: false })?.isFile() ? await compileCopies(path) : undefined;
  const draw = await module
    ?.load()
    .catch((cause) => {
      throw new LockstrideError("invalid-game", `Cannot load ${path}: ${messageOf(cause)}`, { cause });
    })
    .finally(module.close);
  if (typeof draw === "function") return draw as (state: unknown) => void;
  throw invalidOption(`--draw needs a module whose default export is a function, not ${path}.`);
}

function printFinding({ kind, tick, path, source, message }: Finding): void {
  print(`${kind} at tick ${tick}${path ? `, in ${path}` : ""}`);
  if (source) print(`  ${isAbsolute(source) && source.startsWith(process.cwd()) ? relative(".", source) : source}`);
  for (const line of message.split("\n")) print(`  ${line}`);
  print("");
}

function printSummary(game: AnyGame, { findings, ticks, restores, copies, commands }: CheckResult): void {
  const unused = Object.keys(commands).filter((name) => commands[name] === 0);
  if (unused.length > 0) print(`Never ran, and so not checked: ${unused.join(", ")}. Have testBot give them.`);
  const commandCount = Object.values(commands).reduce((sum, count) => sum + count, 0);
  const verdict = findings.length === 1 ? "1 finding" : `${findings.length || "no"} findings`;
  const work = [
    ...(Object.keys(rulebookOf(game).input).length > 0 ? ["held input"] : []),
    ...(Object.keys(commands).length > 0 ? [`${commandCount} commands`] : []),
    `${restores} restores and ${copies} copies`,
  ];
  print(`${game.name} ${game.version}: ${verdict} in ${ticks} ticks, with ${work.join(", ")}`);
}
