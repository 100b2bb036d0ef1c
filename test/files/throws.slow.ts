import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { emptyFolder, lockstride } from "../cli/processes.ts";
import brittle from "../fixtures/brittle-rules.ts";
import { Table } from "../match/harness.ts";

test("replay shows the stack of an undone command, and fails where the match did", async () => {
  const table = new Table({}, brittle);
  const match = await table.host();
  match.send("spoil");
  await table.until(() => match.closedWith);
  const file = join(emptyFolder(), "crash.replay");
  writeFileSync(file, await table.network.run(match.replay()));
  const { code, stdout, stderr } = await lockstride("replay", "test/fixtures/brittle-rules.ts", file).ended;
  expect([code, stderr]).toEqual([1, "error: The game failed at tick 40 in step: Broken\n"]);
  expect(stdout).toMatch(/^a command was undone\. .*"spoil".*\n +Error: Broken\n +at .*breakDown/);
  expect(stdout).toMatch(/\nthe rules throw after tick 39\n +Error: Broken\n +at .*breakDown/);
});
