#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { LockstrideError } from "../base/errors.ts";
import { printableLines } from "../platform/node/terminal.ts";
import { addAccount } from "./account.ts";
import { addBot } from "./bot.ts";
import { addBrowse } from "./browse.ts";
import { addCheck } from "./check.ts";
import { addCoordinator } from "./coordinator.ts";
import { addDemo } from "./demo.ts";
import { addDesync } from "./desync.ts";
import { dropLineEndings, inFlags } from "./flags.ts";
import { addFleet } from "./fleet.ts";
import { addInit } from "./init.ts";
import { packageVersion } from "./installation.ts";
import { addMoveAccounts } from "./move-accounts.ts";
import { printFailure } from "./output.ts";
import { addRcon } from "./rcon.ts";
import { addRelay } from "./relay.ts";
import { addReplay } from "./replay.ts";
import { addResetPassword } from "./reset-password.ts";
import { addServe } from "./serve.ts";

const EXIT_FAILURE = 1;
const EXIT_USAGE = 2;

dropLineEndings(process.env);
const program = new Command("lockstride")
  .description("Deterministic lockstep multiplayer for strategy and simulation games")
  .version(packageVersion())
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride();
addDemo(program);
addInit(program);
addServe(program);
addFleet(program);
addRcon(program);
addCoordinator(program);
addRelay(program);
addMoveAccounts(program);
addResetPassword(program);
addAccount(program);
addBrowse(program);
addBot(program);
addCheck(program);
addReplay(program);
addDesync(program);

let running = program;
program.hook("preAction", (_, command) => {
  running = command;
});

// A log that nobody reads any more, as behind `| head`, must not end a match.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
// A game module may have left timers or sockets of its own.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_USAGE;
  if (error instanceof LockstrideError) {
    printFailure(error.code === "invalid-option" ? inFlags(error.message, running) : error.message);
    return error.code === "invalid-option" || error.code === "invalid-address" ? EXIT_USAGE : EXIT_FAILURE;
  }
  // Anything else is a bug, and its stack trace is what a report of it needs.
  console.error(printableLines(error instanceof Error && error.stack ? error.stack : String(error)));
  return EXIT_FAILURE;
}
