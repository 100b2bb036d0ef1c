import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LockstrideError } from "../../../src/base/errors.ts";
import { decodeFile } from "../../../src/files/container.ts";
import { encodeFile } from "../../../src/files/container-format.ts";
import { rulebookOf } from "../../../src/game/rulebook.ts";
import { decodeJournal } from "../../../src/server/store/journal-format.ts";
import { planRecovery } from "../../../src/server/store/recovery.ts";
import { rerunJournal } from "../../../src/server/store/rerun.ts";
import { diary, diaryGame, notesOf } from "../../match/harness.ts";
import { Site } from "./rig.ts";

const rules = rulebookOf(diary);
const next = rulebookOf(diaryGame({ version: "2.0.0", migrate: (old) => old }));

/** A journal, and what the world was at each length that the file had. */
async function recorded() {
  const site = new Site({ latency: 5 });
  const server = await site.start();
  const moments = [];
  const note = () => moments.push({ size: statSync(site.journal).size, tick: server.tick, checksum: server.checksum });
  note();
  server.on("tick", note);
  (await site.enter("a")).send("note", { n: 1 });
  await site.until(() => server.tick === 15);
  await site.kill();
  return { site, moments, bytes: readFileSync(site.journal) };
}

describe("a torn journal", () => {
  test("gives every whole turn before the cut, wherever that is, and with zeros after it too", async () => {
    const { bytes, moments } = await recorded();
    for (let length = 0; length <= bytes.length; length++) {
      const cut = bytes.subarray(0, length);
      for (const file of [cut, Buffer.concat([cut, Buffer.alloc(4096)])]) {
        const isKept = ({ size }) => file.subarray(0, size).equals(bytes.subarray(0, size));
        const moment = moments.findLast(isKept);
        if (!moment) {
          expect(() => decodeJournal(file)).toThrow(expect.objectContaining({ code: "bad-file" }));
          continue;
        }
        const journal = decodeJournal(file);
        const { world } = rerunJournal(rules, journal).rerun;
        expect([world.simulation.tick, world.checksum, journal.damage]).toEqual([
          moment.tick,
          moment.checksum,
          undefined,
        ]);
      }
    }
  });

  test("is no fault, and is whole again after the start", async () => {
    const { site, bytes } = await recorded();
    writeFileSync(site.journal, bytes.subarray(0, -3));
    expect((await site.start()).tick).toBe(14);
    expect(site.said).toMatch(/torn/);
    expect(site.aside()).toEqual([]);
    await site.until(() => site.server.tick === 20);
    await site.kill();
    expect((await site.start()).tick).toBe(20);
  });
});

describe("a damaged journal", () => {
  test("is run up to the damage, reported, and kept", async () => {
    const { site, bytes, moments } = await recorded();
    bytes[moments[12].size + 15] ^= 1;
    writeFileSync(site.journal, bytes);
    expect(await site.start()).toMatchObject({ tick: 12, checksum: moments[12].checksum });
    expect(site.said).toMatch(`is damaged: the integrity check fails for the record at byte ${moments[12].size}`);
    expect(site.aside()).toEqual([bytes]);
  });

  test("whose snapshot is lost gives way to the newest sound save, and without one stops the start", async () => {
    const { site, bytes } = await recorded();
    const save = await site.server.save();
    bytes[200] ^= 1;
    writeFileSync(site.journal, bytes);
    const before = site.files();
    await expect(site.start()).rejects.toThrow(/changed nothing.*damaged.*no save to go on from/);
    expect(site.files()).toEqual(before);

    mkdirSync(`${site.folder}/saves`);
    writeFileSync(`${site.folder}/saves/901.save`, save);
    writeFileSync(`${site.folder}/saves/902.save`, save.subarray(0, -1));
    expect(notesOf(await site.start(), 0)).toEqual([1]);
    expect(site.said).toMatch(/goes on from save 901, at tick 15/);
    expect(site.aside()).toEqual([bytes]);
  });

  test("of a newer format stops the start", async () => {
    const { site, bytes } = await recorded();
    bytes[8]++;
    writeFileSync(site.journal, bytes);
    await expect(site.start()).rejects.toThrow(/Update Lockstride/);
  });

  test("with any nonsense under sound hashes gives a plan or a refusal", async () => {
    const { site, bytes } = await recorded();
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(edits, fc.boolean(), async (changes, isOtherVersion) => {
      const { records } = decodeFile("journal", new Uint8Array(bytes));
      for (const [record, offset, value] of changes) {
        const { payload } = records[record % records.length];
        payload[offset % payload.length] = value;
      }
      writeFileSync(site.journal, encodeFile("journal", records));
      const request = {
        rules: isOtherVersion ? next : rules,
        folder: site.folder,
        saves: [],
        save: undefined,
        fresh: false,
      };
      await planRecovery(request).catch((error) => expect(error).toBeInstanceOf(LockstrideError));
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});
