import { expect, test } from "vitest";
import { Outbox } from "../../src/lockstep/shared/outbox.ts";
import { MAX_WAITING_COMMANDS } from "../../src/wire/limits.ts";

test.each([
  ["half an hour's worth", 250, 7201],
  ["all that a pause can hold, however old", 60_000, MAX_WAITING_COMMANDS],
  ["no more than 16,384", 10, 16_384],
])("a rewind names %s of the sealed commands", (_which, gapMs, expected) => {
  const outbox = new Outbox();
  for (let sequence = 1; sequence <= 20_000; sequence++) {
    outbox.add(new Uint8Array(1), sequence * gapMs, 0, { count: 0, bytes: 0 });
    outbox.confirm(sequence);
  }
  expect(outbox.rewindTo(0)).toHaveLength(expected);
});
