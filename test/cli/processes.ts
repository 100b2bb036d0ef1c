import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { onTestFinished } from "../support/concurrent.ts";

/** The built command line, which starts in a third of the time that its source takes. */
export const CLI = resolve("dist/cli.js");
/** With this a game's module gets the built library too, and not the source that tsconfig.json points to. */
export const AS_INSTALLED = { TSX_TSCONFIG_PATH: resolve("test/cli/tsconfig.installed.json") };

export const ON_LOOPBACK = ["--bind", "127.0.0.1"];
export const ON_A_FREE_PORT = ["--port", "0", ...ON_LOOPBACK];

export function emptyFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "lockstride-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** So that no server leaves a default folder in the repository, or finds another test's. `--data-dir` wins over it. */
export function keepingNothing(env = process.env) {
  return env.LOCKSTRIDE_DATA_DIR ? env : { LOCKSTRIDE_EPHEMERAL: "true", ...env };
}

/** Starts a process that ends with the test at the latest. */
export function start(command: string, args: string[], cwd?: string, env = {}) {
  const child = spawn(command, args, { cwd, env: { ...keepingNothing(), ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const ended = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
  onTestFinished(() => void child.kill("SIGKILL"));

  function printed(pattern: RegExp): Promise<RegExpMatchArray> {
    return new Promise((resolve, reject) => {
      function look(): void {
        const found = output.stdout.match(pattern);
        if (found) resolve(found);
      }
      child.stdout.on("data", look);
      look();
      ended.then(() => reject(new Error(`Ended before ${pattern}:\n${output.stdout}${output.stderr}`)), reject);
    });
  }

  return {
    ended,
    printed,
    /** The address of a server, once it is ready. */
    address: async () => `127.0.0.1:${(await printed(/listening on port (\d+)/))[1]}`,
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return ended;
    },
  };
}

/** Not for `npm test`, which builds nothing. */
export function lockstride(...args: string[]) {
  return start(process.execPath, [CLI, ...args], undefined, AS_INSTALLED);
}

/** What the bots printed at their end, without their names. */
export function verdicts(stdout: string): string[] {
  return stdout.match(/tick \d+ checksum \w+/g) ?? [];
}
