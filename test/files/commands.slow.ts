import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { decodeFile } from "../../src/files/container.ts";
import { RecordKind } from "../../src/replay/format.ts";
import { emptyFolder, lockstride, ON_A_FREE_PORT } from "../cli/processes.ts";
import { Farm } from "./farm.ts";
import talk from "./talk.ts";

const GAME = "test/fixtures/herd.ts";
const V1 = "test/fixtures/v1";

test("replay verifies every checksum, or names the first tick that differs", async () => {
  const [same, edited] = await Promise.all(
    [GAME, "test/fixtures/herd-edited.ts"].map((game) => lockstride("replay", game, `${V1}/herd.replay`).ended),
  );
  expect(same).toEqual({
    code: 0,
    stdout: "verified 134 checksums from tick 0 to tick 134; last checksum 1367162587\n",
    stderr: "",
  });
  expect(edited).toMatchObject({ code: 1, stdout: "", stderr: expect.stringMatching(/differs .* at tick 30:/) });
});

test("replay says from which tick a repaired machine was wrong", async () => {
  const farm = new Farm();
  await farm.host("Ada");
  const bo = await farm.join("Bo");
  await farm.advance(1000);
  const wrongTick = bo.tick + 1;
  bo.state.map++;
  await farm.advance(3000);
  const file = join(emptyFolder(), "bo.replay");
  writeFileSync(file, await farm.run(bo.replay()));
  const { code, stdout } = await lockstride("replay", GAME, file).ended;
  expect([code, stdout]).toEqual([0, expect.stringContaining(`out of sync from tick ${wrongTick}\n`)]);
});

test("replay lists the commands, and a player's text stays text", async () => {
  const farm = new Farm(talk);
  const ada = await farm.host("Ada");
  await farm.advance(500);
  const tick = ada.tick + 1;
  ada.send("say", { text: "hi\n\u001b[2J\u009b\u202e!" });
  await farm.advance(500);
  const file = join(emptyFolder(), "talk.replay");
  writeFileSync(file, await farm.run(ada.replay()));
  const { stdout } = await lockstride("replay", "test/files/talk.ts", file, "--commands").ended;
  expect(stdout.split("\n")[0]).toBe(`tick ${tick}, seat 0 (Ada): say { text: 'hi\\n\\x1B[2J\\x9B!' }`);
});

test("replay plays what a killed server left", async () => {
  const folder = join(emptyFolder(), "replays");
  const server = lockstride("serve", GAME, ...ON_A_FREE_PORT, "--data-dir", join(folder, ".."));
  await server.address();
  const file = () => join(folder, readdirSync(folder).find((name) => name.endsWith(".replay"))!);
  const kinds = () => decodeFile("replay", readFileSync(file())).records.map(({ kind }) => kind);
  await vi.waitFor(() => expect(kinds()).toContain(RecordKind.turns), 30_000);
  await server.stop("SIGKILL");
  const { code, stdout } = await lockstride("replay", GAME, file()).ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/cut short.*\nverified [1-9]\d* checksums from tick 0/)]);
});

test("desync explains a version-1 report, given it or one of its logs", async () => {
  const [report, log] = await Promise.all(
    ["desync60.report", "desync60_p2.txt"].map((name) => lockstride("desync", `${V1}/${name}`).ended),
  );
  expect(report).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Desync at tick 60 .* wrong: seat 2\.\n/) });
  expect(report!.stdout).toContain("\n  units[2].hp: 100 against 41\n");
  expect(log).toEqual(report);
});

test("desync says what is wrong with another file", async () => {
  const lonely = join(emptyFolder(), "desync60_p2 (1).txt");
  copyFileSync(`${V1}/desync60_p2.txt`, lonely);
  const results = await Promise.all([lonely, `${V1}/herd.save`, V1].map((file) => lockstride("desync", file).ended));
  expect(results).toMatchObject([
    { code: 1, stderr: expect.stringContaining("Put desync60.report in the same folder") },
    { code: 1, stderr: expect.stringContaining("a save, not a desync report") },
    { code: 2, stderr: expect.stringContaining("There is no file") },
  ]);
});
