// The console at the server's standard input. Nothing that happens to the terminal may stop the server.

import { execFileSync } from "node:child_process";
import { closeSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import { LockstrideError } from "../base/errors.ts";
import { scriptLines } from "./script.ts";

const FOREGROUND_POLL_MS = 1000;

/** Lets the process go on when its terminal closes, and end properly afterwards. */
export function outliveTerminal(): void {
  const descriptors = [0, 1, 2].filter(isatty);
  process.on("SIGHUP", () => {});
  // Node restores a terminal's modes as it exits, and aborts if that fails.
  process.on("exit", () => {
    for (const descriptor of descriptors) if (!isatty(descriptor)) closeSync(descriptor);
  });
}

/** Hands each line to `run`, one after the other. Returns the function that stops reading. */
export function readTerminal(run: (line: string) => Promise<void>, refuse: (message: string) => void): () => void {
  const { stdin } = process;
  // The terminal keeps its own line editing, so that Ctrl-C and Ctrl-Z stay signals and log lines need no redrawing.
  const typed = isatty(0) ? createInterface({ input: stdin, terminal: false }) : undefined;
  let isStopped = false;
  async function runLines(): Promise<void> {
    for await (const line of typed ?? scriptLines()) {
      if (isStopped) return;
      if (line.trim()) await run(line.trim());
      // Lets turns be sealed between the lines of a long script.
      await new Promise(setImmediate);
    }
  }
  // Under nohup it cannot be read at all.
  for (const source of [stdin, typed]) source?.on("error", () => {});
  runLines().catch((error) => error instanceof LockstrideError && refuse(`${error.message} No more of it is run.`));

  // The system suspends a background job that reads its terminal.
  let poll: NodeJS.Timeout | undefined;
  function followJobControl(): void {
    clearTimeout(poll);
    if (isInForeground()) stdin.resume();
    else {
      stdin.pause();
      poll = setTimeout(followJobControl, FOREGROUND_POLL_MS).unref();
    }
  }
  if (isatty(0) && process.platform !== "win32") {
    process.on("SIGCONT", followJobControl);
    followJobControl();
  }
  return () => {
    process.off("SIGCONT", followJobControl);
    clearTimeout(poll);
    isStopped = true;
    typed?.close();
  };
}

function isInForeground(): boolean {
  try {
    const [own, foreground] = processGroups();
    // With no controlling terminal there is no job control.
    return own === foreground || !(foreground! > 0);
  } catch {
    return true;
  }
}

/** This process's group, and the one that has the terminal. */
function processGroups(): number[] {
  if (process.platform === "linux") {
    const stat = readFileSync("/proc/self/stat", "latin1");
    const [, , group, , , foreground] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return [Number(group), Number(foreground)];
  }
  const row = execFileSync("ps", ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
  return row.trim().split(/\s+/).map(Number);
}
