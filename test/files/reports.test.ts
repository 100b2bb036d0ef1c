import type { DesyncReport, JoinOptions } from "lockstride";
import { expect, test } from "vitest";
import { decodeReportFile } from "../../src/files/report/file.ts";
import { saveReport } from "../../src/files/report/save.ts";
import { ClassRegistry } from "../../src/state/classes.ts";
import { decompress } from "../../src/state/compress.ts";
import { decodeState } from "../../src/state/snapshot.ts";
import { Pen } from "../fixtures/herd.ts";
import { Farm, type Herd } from "./farm.ts";

const text = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

/** Ada, Bo and Cy play, and Cy's state is spoilt after tick 59. */
async function desync(spoil: (state: ReturnType<Herd["setup"]>) => void, options: JoinOptions<Herd> = {}) {
  const farm = new Farm();
  const ada = await farm.host("Ada", { dataDir: "data" });
  const bo = await farm.join("Bo", { dataDir: "data" });
  const cy = await farm.join("Cy", { dataDir: "data", ...options });
  const reports: DesyncReport[] = [];
  for (const match of [ada, bo, cy]) match.on("desync", (report) => reports.push(report));
  bo.send("feed", { unit: 1, amount: 5 });
  const stop = cy.on("tick", (tick) => {
    if (tick < 59) return;
    spoil(cy.state);
    stop();
  });
  await farm.advance(5000);
  return { farm, reports, report: reports[0]! };
}

test("every machine gets the tick, the seat, the field, the trace, the commands and the cause", async () => {
  const { reports, report } = await desync((state) => (state.units[2]!.hp = 41));
  expect(reports).toEqual([report, report, report]);
  expect(report).toMatchObject({
    tick: 60,
    seats: [2],
    undecided: false,
    sides: [[0, 1], [2]],
    differences: [{ path: "units[2].hp", values: [100, 41] }],
    trace: { tick: 60, lines: ["hp 305", "hp 246"] },
    commands: [{ seat: 1, name: "feed", args: { unit: 1, amount: 5 } }],
    cause: "The state was changed between ticks from outside the rules on seat 2 (Cy), after tick 59.",
  });
  expect(report.machines[2]).toMatchObject({ seat: 2, name: "Cy", side: 1, version: "1.0.0", tamperedAtTick: 59 });
  expect(report.summary).toContain("units[2].hp: 100 against 41");
});

test("every machine saves each log beside a report with both snapshots, and no keys", async () => {
  const { farm, report } = await desync((state) => (state.units[2]!.hp = 41));
  const names = ["desync60.report", "desync60_p0.txt", "desync60_p1.txt", "desync60_p2.txt", "index"];
  for (const machine of ["Ada", "Bo", "Cy"]) {
    const files = await farm.files(machine, "desyncs");
    expect([...files.keys()]).toEqual(names);
    for (const { name, bytes } of report.files) expect(files.get(name)).toEqual(bytes);
    expect(text(files.get("desync60_p2.txt")!)).toContain("\n60 trace hp 246\n");
  }
  const { facts, snapshots } = decodeReportFile(report.files.at(-1)!.bytes);
  const states = snapshots.map((bytes) => decodeState(decompress(bytes!), new ClassRegistry({ Pen })));
  expect(states).toMatchObject([{ units: [{}, {}, { hp: 100 }] }, { units: [{}, {}, { hp: 41 }] }]);
  const everything = JSON.stringify([facts, states, report.files.slice(0, -1).map(({ bytes }) => text(bytes))]);
  expect(everything).not.toMatch(/[A-Za-z]:\d{4}|[\w-]{20}/);
});

test("a spectator in the wrong blames no seat, and its log has a name of its own", async () => {
  const { report } = await desync((state) => (state.map = 1), { spectate: true });
  expect(report.seats).toEqual([]);
  expect(report.summary).toContain("In the wrong: Cy (no seat).");
  expect(report.files.map(({ name }) => name)).toContain("desync60_unseated2.txt");
});

test("the summary stays one screenful of safe text, whatever differs", async () => {
  const { report } = await desync((state) => {
    for (let index = 0; index < 500; index++) state.diary[index] = `\u001b[2J\u202e${"x".repeat(5000)}`;
  });
  const lines = report.summary.split("\n");
  expect(report.differences.length).toBeGreaterThan(90);
  expect(lines.length).toBeLessThanOrEqual(24);
  for (const line of lines) expect(line).toMatch(/^[ -~]{1,160}$/);
});

test("a folder keeps the latest ten reports, whatever their ticks, and other people's files", async () => {
  const { farm, report } = await desync((state) => (state.map = 1));
  const storage = farm.network.machine("Bo").openStorage("data")!;
  await storage.write("desyncs/notes.txt", Uint8Array.of(1));
  const ticks = [900, 800, 12, 11, 10, 9, 8, 7, 6, 5, 12, 4];
  for (const tick of ticks) {
    const files = report.files.map(({ name, bytes }) => ({ name: name.replace("60", String(tick)), bytes }));
    await saveReport(storage, { ...report, tick, files });
  }
  const names = await storage.list("desyncs");
  const kept = names.flatMap((name) => /^desync(\d+)\.report$/.exec(name)?.[1] ?? []).map(Number);
  expect(kept.sort((a, b) => a - b)).toEqual([4, 5, 6, 7, 8, 9, 10, 11, 12, 800]);
  expect(names).toHaveLength(10 * report.files.length + 2);
});
