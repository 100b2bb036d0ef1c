import fc from "fast-check";
import { t } from "lockstride";
import { expect, test } from "vitest";
import { encodeSnapshot } from "../../src/lockstep/session/format.ts";
import { newSeat, noKey } from "../../src/lockstep/session/roster.ts";
import { Session } from "../../src/lockstep/session/session.ts";
import { seatsIn } from "../../src/replay/describe/keyframe-seats.ts";

/** Mostly small numbers in wide fields, whose zeros look most like the fields around them. */
const member = fc.oneof(
  fc.tuple(fc.constantFrom(1, 3, 255, 2 ** 24 - 1, 2 ** 32 - 1, 2 ** 40 - 1), fc.nat(9)).map(([max, value]) => {
    return [t.int(0, max), Math.min(max, value)];
  }),
  fc.constantFrom(0, 0.5, 1, 100, 1e6).map((value) => [t.float(), value]),
  fc.boolean().map((value) => [t.bool(), value]),
  fc.string({ maxLength: 40 }).map((value) => [t.string(40), value]),
  fc.uint8Array({ maxLength: 40, max: 3 }).map((value) => [t.bytes(40), value]),
);
const fields = fc.array(member, { maxLength: 8 }).map((members) => {
  const [shape, values] = [0, 1].map((part) => Object.fromEntries(members.map((it, at) => [`f${at}`, it[part]])));
  return { shape, values };
});
const seat = fc.record({
  name: fc.constantFrom("A", "Ada", "Computer 2", "名", "x".repeat(32)),
  kind: fc.constantFrom("computer", "guest", "account", "keyless"),
  held: fc.boolean(),
  played: fc.boolean(),
  ready: fc.boolean(),
});

test("the seats of a keyframe are found whatever the game's options and profiles are", () => {
  const outline = (roster) => roster.all.map(({ seat, name, computer, held }) => [seat, name, computer, held]);
  const property = fc.property(fields, fields, fc.array(seat, { maxLength: 6 }), (options, profile, seats) => {
    const schema = { rules: { options: options.shape, profile: profile.shape } };
    const session = new Session(schema, { phase: "playing", options: options.values });
    Object.assign(session, { turn: 130, loadedTurn: 2, elapsedMs: 6500 });
    for (const [number, { kind, name, ...flags }] of seats.entries()) {
      const key = kind === "keyless" ? noKey(number) : String(number).repeat(32);
      const owner = kind === "computer" ? { computer: true } : { fingerprint: key, incarnation: number };
      const account = kind === "account" ? `@${name}` : undefined;
      session.roster.put({ ...newSeat(number, name, profile.values), ...flags, ...owner, account });
    }
    expect(outline(seatsIn(encodeSnapshot(session), 128))).toEqual(outline(session.roster));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
