import { expect, test } from "vitest";
import { lockstride } from "../cli/processes.ts";
import { FAULTS, FAULTS_OF_COPIES, GAMES } from "./planted.ts";

function findingsIn(stdout: string) {
  const blocks = stdout.matchAll(/^(\S+) at tick (\d+)(?:, in (.+))?\n(?: {2}(\S+:\d+:\d+)\n)?/gm);
  return [...blocks].map(([, kind, tick, path, source]) => ({ kind, tick: Number(tick), path, source }));
}

test("names each planted fault, and exits with 1 for any", async () => {
  const runs = Object.entries({ ...FAULTS, ...FAULTS_OF_COPIES }).map(async ([name, faults]) => {
    const draw = name === "meddling" ? ["--draw", `${GAMES}/draw.ts`] : [];
    const { code, stdout, stderr } = await lockstride("check", `${GAMES}/${name}.ts`, "--ticks", "200", ...draw).ended;
    expect.soft(findingsIn(stdout), `${name}: ${stderr}`).toMatchObject(faults);
    expect.soft(code, name).toBe(faults.length > 0 ? 1 : 0);
    if (name === "sound") expect(stdout).toContain("Never ran, and so not checked: never.");
  });
  await Promise.all(runs);
});

test("passes Skirmish, in separate copies", async () => {
  const { code, stdout } = await lockstride("check", "skirmish", "--ticks", "300", "--players", "3", "--seed", "x")
    .ended;
  expect(stdout).toMatch(/no findings in 300 ticks, .* and \d\d? copies/);
  expect(stdout).not.toContain("and 1 copies");
  expect(code).toBe(0);
});

test("exits with 2 on wrong usage", async () => {
  const wrong = [
    ["--ticks", "0"],
    ["--draw", "missing.ts"],
  ];
  const runs = await Promise.all(wrong.map((flags) => lockstride("check", "skirmish", ...flags).ended));
  expect(runs.map(({ code }) => code)).toEqual([2, 2]);
});
