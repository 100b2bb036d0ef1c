// Any two histories of seats, one saved and one present, must merge. Far quicker than playing them out.

import { sha256 } from "@noble/hashes/sha2.js";
import { expect, test } from "vitest";
import { nameKey } from "../../src/base/text.ts";
import { decodeLoad } from "../../src/lockstep/session/format.ts";
import { isSeatOf, newSeat, Roster } from "../../src/lockstep/session/roster.ts";
import { isAccountId, unknownId } from "../../src/wire/account-ids.ts";
import { range, Table } from "../match/harness.ts";
import { probe } from "../support/probe.ts";

function randomRoster(seed, profile) {
  const roster = new Roster();
  for (const number of range(5)) {
    const [name, key, kind, stay, era] = sha256(new TextEncoder().encode(`${seed} ${number}`));
    const wanted = ["Ada", "ADA", "Bo", "B0", "Cy"][name % 5];
    const fingerprint = String(key % 6).repeat(32);
    if (roster.heldBy(fingerprint)) continue;
    // Each name has had an early account and a later one, and a file of version 1 knows the first by its name.
    const early = `00000000-0000-4000-8000-00000000000${Math.max(name % 5, 1)}`;
    const account = [early, early, early.replace("-4", "-8"), unknownId(wanted)][era % 4];
    const isFree = !roster.heldByName(wanted) && roster.passingFor(wanted).length === 0;
    const reserved = kind % 2 === 0 && isFree && !roster.ofAccount({ account, name: wanted });
    const standing = {
      reserved,
      account: reserved ? account : undefined,
      verified: reserved && kind % 8 > 0,
      lasting: kind % 3 === 0,
      held: stay % 3 > 0,
    };
    roster.disown(fingerprint);
    const seat = newSeat(roster.nextSeat, reserved ? wanted : roster.freeName(wanted), profile);
    roster.put({ ...seat, ...standing, fingerprint });
  }
  return roster;
}

test("a load seats everyone who is present, and leaves each account one seat", async () => {
  const { decodingContext, loadCommand, ownSeat } = probe(await new Table().host());
  const { profile } = ownSeat();
  for (const seed of range(Number(process.env.LOAD_SEEDS ?? 400))) {
    const present = randomRoster(`present ${seed}`, profile);
    const saved = randomRoster(`saved ${seed}`, profile);
    const command = loadCommand(undefined, { present, saved });
    const { roster } = decodeLoad(command.world, decodingContext());
    const why = `seed ${seed}`;
    expect(new Set(roster.held.map(({ name }) => nameKey(name))).size, why).toBe(roster.held.length);
    for (const seat of roster.all.filter(({ reserved }) => reserved)) expect(roster.ofAccount(seat), why).toBe(seat);
    for (const { fingerprint, verified } of present.held)
      expect(roster.heldBy(fingerprint)?.verified, why).toBe(verified);
    for (const { fingerprint, account } of present.held.filter(({ account }) => isAccountId(account)))
      expect(roster.heldBy(fingerprint).account, why).toBe(account);
    for (const seat of present.all.filter(({ account }) => isAccountId(account)))
      expect(roster.ofAccount(seat)?.account, why).toBe(seat.account);
    for (const seat of saved.all.filter(({ reserved }) => reserved)) {
      const owner = roster.at(seat.seat);
      // The key and the name together carry a saved seat over to an account that was made anew.
      const isSuccessor =
        seat.held &&
        present.heldBy(seat.fingerprint)?.account === owner.account &&
        nameKey(owner.name) === nameKey(seat.name);
      const isKnownAtLast = isSeatOf(seat, { account: owner.account, name: seat.name }) && present.ofAccount(owner);
      expect(nameKey(owner.account) === nameKey(seat.account) || isSuccessor || !!isKnownAtLast, why).toBe(true);
    }
    for (const { name, reserved } of roster.held) expect(roster.passesForAccount(name), why).toBe(reserved);
  }
});
