import { utf8ToBytes } from "@noble/hashes/utils.js";
import fc from "fast-check";
import { LockstrideError, openReplay } from "lockstride";
import { describe, expect, test } from "vitest";
import { decodeFile } from "../../src/files/container.ts";
import { encodeFile, type FileKind } from "../../src/files/container-format.ts";
import { decodeReportFile } from "../../src/files/report/file.ts";
import { readReport } from "../../src/files/report/read.ts";
import { summarize } from "../../src/files/report/summary.ts";
import { decodeSave } from "../../src/files/save-file.ts";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { compress, decompress } from "../../src/state/compress.ts";
import { encodeState } from "../../src/state/snapshot.ts";
import { CommandCodec } from "../../src/wire/commands.ts";
import { decodeMessage, encodeMessage, type Message } from "../../src/wire/messages.ts";
import herd from "../fixtures/herd.ts";
import { fixture, variant } from "./farm.ts";

const RUNS = { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 400) };
const VERSION_BYTE = 8;
const SAFE_SCREEN = /^(\P{Cc}*\n){0,23}\P{Cc}*$/u;
const rules = rulebookOf(herd);
const laterRules = rulebookOf(variant({ version: "2", classes: {}, migrate: (old: object) => old }));

const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255), fc.constantFrom("set", "set", "add", "remove")), {
  minLength: 1,
  maxLength: 3,
});
type Edits = typeof edits extends fc.Arbitrary<infer Value> ? Value : never;

function mutate(bytes: Uint8Array, changes: Edits): Uint8Array {
  const list = [...bytes];
  for (const [at, byte, how] of changes) {
    list.splice(at % (list.length + 1), how === "add" ? 0 : 1, ...(how === "remove" ? [] : [byte]));
  }
  return Uint8Array.from(list);
}

/** "read", or the code of the refusal. Any other error fails the test. */
async function outcomeOf(read: () => unknown): Promise<string> {
  try {
    await read();
    return "read";
  } catch (error) {
    if (error instanceof LockstrideError) return error.code;
    throw error;
  }
}

async function play(bytes: Uint8Array): Promise<void> {
  const replay = await openReplay(herd, bytes);
  replay.seek(replay.length);
  replay.seek(0);
  while (replay.step());
}

function explain(bytes: Uint8Array): void {
  expect(summarize(decodeReportFile(bytes).facts)).toMatch(SAFE_SCREEN);
}

const READERS: [string, FileKind, string, (bytes: Uint8Array) => unknown][] = [
  ["save", "save", "v1/herd.save", (bytes) => decodeSave(bytes, rules)],
  ["save that needs migrating", "save", "v1/herd.save", (bytes) => decodeSave(bytes, laterRules)],
  ["replay", "replay", "v1/herd.replay", play],
  ["desync report", "desync report", "v1/desync60.report", explain],
];

describe.each(READERS)("a %s", (_, kind, name, read) => {
  const bytes = fixture(name);
  const { records } = decodeFile(kind, bytes);

  test("is refused when any one byte is changed", async () => {
    for (let at = 0; at < bytes.length; at++) {
      // Never to zero: a replay that ends in zeros is one that a power cut left, and plays.
      const changed = bytes.map((byte, index) => (index === at ? byte ^ (1 << (at % 8)) || 0xff : byte));
      expect(await outcomeOf(() => read(changed)), `byte ${at}`).toBe(
        at === VERSION_BYTE ? "incompatible" : "bad-file",
      );
    }
  });

  test("is read or refused when a record is changed and its integrity check recomputed", async () => {
    const outcomes = new Set<string>();
    const property = fc.asyncProperty(fc.nat(records.length - 1), edits, fc.boolean(), async (at, changes, isDeep) => {
      const { payload } = records[at]!;
      const isPacked = isDeep && kind === "save" && at > 0;
      const changed = isPacked ? compress(mutate(decompress(payload), changes)) : mutate(payload, changes);
      const file = records.map((record, index) => (index === at ? { ...record, payload: changed } : record));
      outcomes.add(await outcomeOf(() => read(encodeFile(kind, file).with(VERSION_BYTE, bytes[VERSION_BYTE]))));
    });
    await fc.assert(property, RUNS);
    const ofPlaying = kind === "replay" ? ["out-of-sync", "game-error"] : [];
    expect(["read", "bad-file", "incompatible", ...ofPlaying]).toEqual(expect.arrayContaining([...outcomes]));
    expect([...outcomes]).toEqual(expect.arrayContaining(["read", "bad-file"]));
  });

  test("is read or refused with its records in any order", async () => {
    const property = fc.asyncProperty(fc.array(fc.constantFrom(...records), { maxLength: 6 }), async (rest) => {
      const outcome = await outcomeOf(() => read(encodeFile(kind, [...records.slice(0, 2), ...rest])));
      expect(["read", "bad-file", "out-of-sync"]).toContain(outcome);
    });
    await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 5 });
  });
});

test.each(READERS.filter(([, kind]) => kind !== "replay"))("a %s cut anywhere is refused", (_, _kind, name, read) => {
  const bytes = fixture(name);
  for (let length = 0; length < bytes.length; length++) {
    expect(() => read(bytes.subarray(0, length))).toThrow(/cut short|empty/);
  }
});

test("a replay cut anywhere after its first keyframe plays up to the cut", async () => {
  const bytes = fixture("v1/herd.replay");
  const firstKeyframeEnd = encodeFile("replay", decodeFile("replay", bytes).records.slice(0, 3)).length;
  const lengths = new Set<number>();
  for (let length = 0; length < bytes.length; length++) {
    const opening = openReplay(herd, bytes.subarray(0, length));
    if (length < firstKeyframeEnd) {
      await expect(opening).rejects.toThrow(/cut short|empty/);
      continue;
    }
    const replay = await opening;
    replay.seek(replay.length);
    lengths.add(replay.tick);
  }
  expect([...lengths]).toEqual([0, 100, 134]);
});

describe("a report from the master", () => {
  const codec = new CommandCodec(rules);
  const fingerprint = "F".repeat(32);
  const identity = { fingerprint, lasting: true, incarnation: 1, lastSequence: 0 };
  const seat = codec.encode({ kind: "seat", ...identity, name: "Cy", profile: { colour: "red", team: 0 } });
  const log = compress(utf8ToBytes("7 trace \u001b[2Jhp\n"));
  const message: Message<"report"> = {
    kind: "report",
    tick: 7,
    comparedAtTick: 9,
    undecided: true,
    sides: [{ seats: [0] }, { seats: [1] }],
    machines: ["V8 11", "Spider\u0007Monkey"].map((engine, side) => {
      return { seat: side, name: "\u001b]0;x", side, engine, library: "1", log };
    }),
    differences: [{ path: "a\rb", values: encodeState(["\u009b1m", -0], rules.classes) }],
    trace: { tick: 7, lines: ["\u001b[2Jhp", undefined] },
    commands: [{ tick: 6, seat: 1, bytes: seat }],
  };

  test("loses its control characters and fingerprints, and names differing engines", () => {
    const { files, summary, ...fields } = readReport(message, { rules, codec })!;
    const shown = JSON.stringify([fields, new TextDecoder().decode(files[0]!.bytes).split("\n")]);
    expect(shown).not.toMatch(/\\[ur]|\p{Cc}|FFFF/u);
    expect(summary).toMatch(SAFE_SCREEN);
    expect(summary).toContain('a b: "\\u009b1m" against -0');
    expect(fields.cause).toMatch(/different engines \(V8 11 against SpiderMonkey\)/);
  });

  test("loses a log that would inflate past its limit", () => {
    const machines = message.machines.map((it) => ({ ...it, log: compress(new Uint8Array(2 ** 21 + 1)) }));
    expect(readReport({ ...message, machines }, { rules, codec })!.files).toMatchObject([{ name: "desync7.report" }]);
  });

  test("is read or dropped, whatever is changed in it", () => {
    const bytes = encodeMessage(message);
    const counts = { read: 0, dropped: 0 };
    const property = fc.property(edits, (changes) => {
      const changed = decodeMessage(mutate(bytes, changes));
      if (typeof changed === "string" || changed.kind !== "report") return;
      const report = readReport(changed, { rules, codec });
      counts[report ? "read" : "dropped"]++;
      if (report) expect(summarize(decodeReportFile(report.files.at(-1)!.bytes).facts)).toBe(report.summary);
      if (report) expect(report.summary).toMatch(SAFE_SCREEN);
    });
    fc.assert(property, RUNS);
    expect(Math.min(counts.read, counts.dropped)).toBeGreaterThan(10);
  });
});
