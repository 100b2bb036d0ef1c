import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";

const play = async (ending: string) =>
  (await promisify(execFile)(process.execPath, ["test/worker/threads.mjs", ending])).stdout.trim();

test("rules run in a thread of Node's, and the process ends when the players have left", async () => {
  expect(await play("leave")).toBe("in sync; closed: You left the match.");
});

test.each([
  ["terminate", "it exited with the code 1."],
  ["throw", "out of memory."],
])("a thread that dies by %s closes the match with its cause", async (ending, cause) => {
  expect(await play(ending)).toBe(`in sync; game-error: The worker that runs the rules has stopped: ${cause}`);
});
