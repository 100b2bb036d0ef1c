import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Command } from "commander";
import { LockstrideError } from "../base/errors.ts";
import { decodeReportFile, reportFileName } from "../files/report/file.ts";
import { summarize } from "../files/report/summary.ts";
import { print } from "./output.ts";
import { readFileArgument } from "./read-file.ts";

/** A log's name, with whatever a browser adds to a second download. */
const LOG_NAME = /^desync(\d+)_.*\.txt$/i;

export function addDesync(program: Command): void {
  program
    .command("desync")
    .description("explain a desync report")
    .argument("<file>", "a desync<tick>.report file, or one of the logs beside it")
    .action(async (file: string) => {
      const bytes = await readFileArgument(file, "a desync report");
      const report = reportBeside(file);
      const { facts } = decodeReportFile(report ? await readFileArgument(report, "a desync report") : bytes);
      for (const line of summarize(facts).split("\n")) print(line);
    });
}

/** Nothing unless the file is a log. */
function reportBeside(file: string): string | undefined {
  const tick = LOG_NAME.exec(basename(file))?.[1];
  if (tick === undefined) return undefined;
  const path = join(dirname(file), reportFileName(tick));
  if (existsSync(path)) return path;
  throw new LockstrideError(
    "bad-file",
    `${file} is one machine's log. Put ${reportFileName(tick)} in the same folder.`,
  );
}
