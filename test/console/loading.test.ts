// Any two histories of seats, one saved and one present, must merge. Far quicker than playing them out.

import { sha256 } from "@noble/hashes/sha2.js";
import { expect, test } from "vitest";
import { nameKey } from "../../src/base/text.ts";
import { loadCommand, savedGameOf } from "../../src/lockstep/world/loading.ts";
import { newSeat, Roster } from "../../src/lockstep/world/roster.ts";
import { decodeLoad } from "../../src/lockstep/world/snapshot.ts";
import { range, Table } from "../match/harness.ts";
import { machineOf } from "../rules/inside.ts";

function randomRoster(seed, profile) {
  const roster = new Roster();
  for (const number of range(5)) {
    const [name, key, kind, stay] = sha256(new TextEncoder().encode(`${seed} ${number}`));
    const wanted = ["Ada", "ADA", "Bo", "B0", "Cy"][name % 5];
    const fingerprint = String(key % 6).repeat(32);
    if (roster.heldBy(fingerprint)) continue;
    const reserved = kind % 2 === 0 && roster.freeName(wanted) === wanted && roster.passingFor(wanted).length === 0;
    const standing = { reserved, verified: reserved && kind % 8 > 0, lasting: kind % 3 === 0, held: stay % 3 > 0 };
    roster.disown(fingerprint);
    const seat = newSeat(roster.nextSeat, roster.freeName(wanted), profile);
    roster.put({ ...seat, ...standing, fingerprint });
  }
  return roster;
}

test("a load seats everyone who is present, and leaves each account one seat and its name", async () => {
  const { world, worldContext } = machineOf(await new Table().host());
  const game = savedGameOf(world);
  const { profile } = world.roster.at(0);
  for (const seed of range(Number(process.env.LOAD_SEEDS ?? 400))) {
    const present = randomRoster(`present ${seed}`, profile);
    const saved = randomRoster(`saved ${seed}`, profile);
    const command = loadCommand(Object.create(world, { roster: { value: present } }), { ...game, roster: saved });
    const { roster } = decodeLoad(command.world, worldContext);
    const why = `seed ${seed}`;
    for (const seats of [roster.held, roster.all.filter(({ reserved }) => reserved)]) {
      expect(new Set(seats.map(({ name }) => nameKey(name))).size, why).toBe(seats.length);
    }
    for (const { fingerprint, verified } of present.held)
      expect(roster.heldBy(fingerprint)?.verified, why).toBe(verified);
    for (const { name, reserved } of [...present.all, ...saved.all]) {
      if (reserved) expect(roster.ofAccount(name), why).toBeDefined();
    }
    for (const { name, reserved } of roster.held) expect(roster.passesForAccount(name), why).toBe(reserved);
  }
});
