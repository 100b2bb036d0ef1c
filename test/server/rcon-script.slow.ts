import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { openRcon } from "../../src/server/rcon/listener.ts";
import { recordingLog } from "./rig.ts";

test.each([
  ["UTF-16", Buffer.from("\ufeff/kick Zoë\r\n/time\r\n", "utf16le"), 0, ["/kick Zoë", "/time"], /^$/],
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
