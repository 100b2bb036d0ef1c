import { expect, test } from "vitest";
import { CommandQueue } from "../../src/lockstep/master/command-queue.ts";
import { Sequencer } from "../../src/lockstep/master/sequencer.ts";
import { decodeTurn } from "../../src/wire/commands.ts";

/** The turns that follow when so many seats give a command of 25 bytes before each. */
function turnsFor(counts, mayPostpone = true) {
  const sequencer = new Sequencer({ encode: () => Uint8Array.of(0) });
  const seats = [];
  return counts.map((count, index) => {
    const turn = index + 1;
    for (let i = 0; i < count; i++) {
      const queue = new CommandQueue(1);
      queue.accept(1, [{ bytes: new Uint8Array(25).fill(turn), due: 0 }]);
      seats.push({ seat: 1000 + seats.length, queue });
    }
    const waiting = seats.filter(({ queue }) => queue.size > 0);
    const { bytes } = sequencer.seal(turn, waiting, mayPostpone);
    return { length: bytes.length, waits: decodeTurn(bytes).map((entry) => turn - entry.bytes[0]) };
  });
}

test("a crowd's turns are levelled to fit a packet, and no command waits twice or is lost", () => {
  const counts = [50, 30, 45, 45, 20, 60, 10, 0];
  const turns = turnsFor(counts);
  const waits = turns.flatMap((turn) => turn.waits);
  expect(Math.max(...turns.map(({ length }) => length))).toBeLessThan(1140);
  expect([waits.length, Math.max(...waits)]).toEqual([260, 1]);
  expect(turnsFor(counts, false).map((turn) => turn.waits.length)).toEqual(counts);
});

test("nothing waits where two packets would not hold it either", () => {
  expect(turnsFor([100, 100]).map(({ waits }) => waits.length)).toEqual([100, 100]);
});
