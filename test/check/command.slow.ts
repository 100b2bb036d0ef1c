import { expect, test } from "vitest";
import { lockstride, start } from "../cli/processes.ts";
import { FAULTS, FAULTS_OF_COPIES, GAMES } from "./planted.ts";

function findingsIn(stdout: string) {
  const blocks = stdout.matchAll(/^(\S+) at tick (\d+)(?:, in (.+))?\n(?: {2}(\S+:\d+:\d+)\n)? {2}(.*)/gm);
  return [...blocks].map(([, kind, tick, path, source, message]) => ({
    kind,
    tick: Number(tick),
    path,
    source,
    message,
  }));
}

test("names each planted fault, and fails for any", async () => {
  const planted = Object.entries({ ...FAULTS, ...FAULTS_OF_COPIES });
  const lines = planted.map(([name]) => {
    return `${GAMES}/${name}.ts --ticks 200${name === "meddling" ? ` --draw ${GAMES}/draw.ts` : ""}`;
  });
  const { stdout, stderr } = await start(process.execPath, ["--import", "tsx", "test/check/batch.ts", ...lines]).ended;
  const outputs = stdout.split(/(?<=^exit code \d\n)/m);
  expect(outputs, stderr).toHaveLength(planted.length);
  for (const [index, [name, faults]] of planted.entries()) {
    expect(findingsIn(outputs[index]!), name).toMatchObject(faults);
    expect(outputs[index], name).toContain(`exit code ${faults.length > 0 ? 1 : 0}`);
  }
  expect(stdout).toContain("Never ran, and so not checked: never.");
});

test("passes Skirmish, in separate copies", async () => {
  const { code, stdout } = await lockstride("check", "skirmish", "--ticks", "300", "--players", "3", "--seed", "x")
    .ended;
  expect(stdout).toMatch(/no findings in 300 ticks, .* and \d\d? copies/);
  expect(stdout).not.toContain("and 1 copies");
  expect(code).toBe(0);
});

test("exits with 1 on a finding, and with 2 on wrong usage", async () => {
  const runs = [lockstride("check", `${GAMES}/getter.ts`), lockstride("check", "skirmish", "--draw", "missing.ts")];
  expect(await Promise.all(runs.map(({ ended }) => ended))).toMatchObject([{ code: 1 }, { code: 2 }]);
});
