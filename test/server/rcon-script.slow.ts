import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openRcon } from "../../src/server/rcon/listener.ts";
import { AS_INSTALLED, CLI, keepingNothing, ON_A_FREE_PORT } from "../cli/processes.ts";
import { recordingLog } from "./rig.ts";

test.each([
  ["UTF-16", Buffer.from("\ufeff/kick Zoë\r\n/time\r\n", "utf16le"), 0, ["/kick Zoë", "/time"], /^$/],
  ["UTF-8 with a mark", Buffer.from("\ufeff/kick Zoë\r\r\ufeff/time"), 0, ["/kick Zoë", "/time"], /^$/],
  ["UTF-8 with comments", Buffer.from("# Mondays\n  #/kick Bo\n#1 wins\n"), 0, ["#1 wins"], /^$/],
  ["Latin-1", Buffer.from("/kick Zoë\n", "latin1"), 1, [], /neither UTF-8 nor UTF-16/],
])("a script in %s is run as it was typed, or refused with the cause", async (_, script, code, lines, complaint) => {
  const run: string[] = [];
  const console = async (line: string) => String(run.push(line));
  const { port, close } = await openRcon({ bind: "127.0.0.1", port: 0, password: "pw", console, log: recordingLog() });
  onTestFinished(close);
  const args = ["src/cli/main.ts", "rcon", "--port", String(port), "--password", "pw"];
  const child = spawn(process.execPath, ["--import", "./test/support/source.mjs", ...args]);
  onTestFinished(() => void child.kill());
  child.stdin.end(script);
  const [[exitCode], stderr] = await Promise.all([once(child, "close"), text(child.stderr)]);
  expect([exitCode, run, stderr]).toEqual([code, lines, expect.stringMatching(complaint)]);
});

test.each([
  ["UTF-16", Buffer.from("\ufeff/config set password hunter2\r\n", "utf16le"), /password: set/],
  ["Latin-1", Buffer.from("/config set password hunter2ë\n", "latin1"), /neither UTF-8 nor UTF-16/],
])("so is a script in %s at a server's own standard input", async (_, script, answer) => {
  const env = { ...keepingNothing(), ...AS_INSTALLED };
  const child = spawn(process.execPath, [CLI, "serve", "skirmish", ...ON_A_FREE_PORT], { env });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  child.stdin.end(script);
  await expect.poll(() => output, { timeout: 60_000 }).toMatch(answer);
  expect(output).not.toContain("hunter2");
});
