// Runs `lockstride check` once for each argument. Starting a process from source costs more than a check.

import { Command } from "commander";
import { addCheck } from "../../src/cli/check.ts";

for (const line of process.argv.slice(2)) {
  const program = new Command();
  addCheck(program);
  await program.parseAsync(["check", ...line.split(" ")], { from: "user" });
  console.log(`exit code ${process.exitCode ?? 0}`);
  process.exitCode = undefined;
}
