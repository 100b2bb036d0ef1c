import { describe, expect, test, vi } from "vitest";
import { createRandom } from "../../src/game/random.ts";
import { CommandQueue } from "../../src/lockstep/master/command-queue.ts";
import { Sequencer } from "../../src/lockstep/master/sequencer.ts";
import { decodeTurn } from "../../src/wire/commands.ts";

const KIB = 1024;
const bytesOf = (text, size = 0) => new TextEncoder().encode(text.padEnd(size));
const textOf = (bytes) => new TextDecoder().decode(bytes).trimEnd();
const numbers = (count) => Array.from({ length: count }, (_, index) => index + 1);
const command = (text, { due = 0, size = 0 } = {}) => ({ bytes: bytesOf(String(text), size), due });
const newSequencer = () => new Sequencer({ encode: ({ kind }) => bytesOf(kind) });
const read = ({ bytes }) => decodeTurn(bytes).map((entry) => `${entry.author ?? "master"} ${textOf(entry.bytes)}`);

function seatWith(seat, ...texts) {
  const queue = new CommandQueue(1);
  queue.accept(
    1,
    texts.map((text) => command(text)),
  );
  return { seat, queue };
}

describe("a turn", () => {
  test("holds the master's orders as they were given, then the seats' commands, then hand-overs, all once", () => {
    const sequencer = newSequencer();
    const seats = [seatWith(4, "a", "b")];
    for (const kind of ["resume", "handOver", "pause"]) sequencer.order({ kind });
    expect(read(sequencer.seal(1, seats))).toEqual(["master resume", "master pause", "4 a", "4 b", "master handOver"]);
    expect(read(sequencer.seal(2, seats))).toEqual([]);
  });

  test("begins with the next seat each time", () => {
    const sequencer = newSequencer();
    const orders = [3, 4, 5, 6].map((turn) => {
      const seats = [0, 2, 7].map((seat) => seatWith(seat, "x"));
      return decodeTurn(sequencer.seal(turn, seats).bytes).map(({ author }) => author);
    });
    expect(orders.map(String)).toEqual(["0,2,7", "2,7,0", "7,0,2", "0,2,7"]);
  });

  test("has all that a leaving seat sent up to a gap, due or not, ahead of its removal", () => {
    const sequencer = newSequencer();
    const queue = new CommandQueue(1);
    queue.accept(
      1,
      numbers(40).map((n) => command(n, { due: 99 })),
    );
    queue.accept(42, [command(42)]);
    sequencer.drain(3, queue);
    sequencer.order({ kind: "remove" });
    expect(read(sequencer.seal(1, []))).toEqual([...numbers(40).map((n) => `3 ${n}`), "master remove"]);
  });

  test.each([
    ...["seat", "amend", "remove", "bar", "handOver"].map((kind) => [kind, true]),
    ...["pause", "addComputer"].map((kind) => [kind, false]),
  ])("with %s keeps arrivals waiting: %s", (kind, changesSeats) => {
    const sequencer = newSequencer();
    sequencer.order({ kind });
    expect(sequencer).toMatchObject({ changesSeats, hasOrders: true });
    sequencer.order({ kind: "resume" });
    expect(sequencer.seal(1, []).changesSeats).toBe(changesSeats);
    expect(sequencer).toMatchObject({ changesSeats: false, hasOrders: false });
  });

  test("takes the names of its computer players with it", () => {
    const sequencer = newSequencer();
    for (const name of ["Easy", "Hard"]) sequencer.order({ kind: "addComputer", name });
    expect(sequencer.pendingNames).toEqual(["Easy", "Hard"]);
    sequencer.seal(1, []);
    expect(sequencer.pendingNames).toEqual([]);
  });

  test("takes its awaited orders along unsettled, and only unsealed ones are abandoned", () => {
    const sequencer = newSequencer();
    const [sealed, unsealed] = [vi.fn(), vi.fn()];
    sequencer.order({ kind: "pause" }, sealed);
    sequencer.order({ kind: "begin" });
    expect(sequencer.seal(1, []).awaited).toEqual([{ bytes: bytesOf("pause"), settle: sealed }]);
    sequencer.order({ kind: "resume" }, unsealed);
    sequencer.abandon("gone");
    sequencer.abandon("gone again");
    expect([sealed.mock.calls, unsealed.mock.calls]).toEqual([[], [["gone"]]]);
  });
});

describe("a seat's queue", () => {
  const counts = (queue, turns) => numbers(turns).map((turn) => queue.take(turn).length);
  const many = (count, size = 0) => numbers(count).map((n) => command(n, { size }));

  test("gives a turn 32 commands", () => {
    const queue = new CommandQueue(1);
    queue.accept(1, many(70));
    expect(counts(queue, 4)).toEqual([32, 32, 6, 0]);
  });

  test("gives a turn 4 KiB, and unused bytes add up to 64 KiB", () => {
    const queue = new CommandQueue(1);
    counts(queue, 100);
    queue.accept(1, many(32, 4 * KIB));
    expect(counts(queue, 3)).toEqual([16, 1, 1]);
  });

  test("has room for the longest command every 16 turns", () => {
    const queue = new CommandQueue(1);
    queue.accept(1, many(2, 64 * KIB));
    expect(counts(queue, 17)).toEqual([1, ...Array(15).fill(0), 1]);
  });

  test("holds a command until its turn, and later ones behind it", () => {
    const queue = new CommandQueue(1);
    queue.accept(1, [command("a", { due: 2 }), command("b", { due: 4 }), command("c", { due: 1 })]);
    expect(numbers(4).map((turn) => queue.take(turn).map(textOf))).toEqual([[], ["a"], [], ["b", "c"]]);
  });

  test.each([
    ["256 commands", many(256)],
    ["128 KiB", many(4, 32 * KIB)],
  ])("has a window of %s, which repeats do not fill and a turn opens again", (_, commands) => {
    const queue = new CommandQueue(1);
    const more = [...commands, command("x")];
    expect([queue.accept(1, more), queue.size]).toEqual([false, 0]);
    expect([commands, commands, more].map((it) => queue.accept(1, it))).toEqual([true, true, false]);
    queue.take(1);
    expect(queue.accept(1, more)).toBe(true);
  });

  test("takes other commands for the same numbers once it is cleared, and keeps its own copies", () => {
    const queue = new CommandQueue(5);
    queue.accept(5, many(2, 64 * KIB));
    queue.clear();
    const again = [command("old"), command("new")];
    queue.accept(4, again);
    again[1].bytes.fill(0);
    expect(queue.take(1).map(textOf)).toEqual(["new"]);
  });
});

test.each(numbers(6))("each command is sealed once, in order and never early, however it arrives (seed %d)", (seed) => {
  const random = createRandom(seed);
  const sequencer = newSequencer();
  const seats = [0, 1, 5].map((seat) => {
    const sent = numbers(120).map((n) => command(n, { due: random.int(0, 30), size: random.int(0, 300) }));
    return { seat, sent, queue: new CommandQueue(1), sealed: [] };
  });
  const packets = seats.flatMap((from) => numbers(120).map((first) => ({ from, first, at: random.int(1, 40) })));
  for (const turn of numbers(80)) {
    for (const { from, first } of packets.filter(({ at }) => at === turn)) {
      expect(from.queue.accept(first, from.sent.slice(first - 1, first + random.int(0, 8)))).toBe(true);
    }
    for (const { author, bytes } of decodeTurn(sequencer.seal(turn, seats).bytes)) {
      const { sent, sealed } = seats.find(({ seat }) => seat === author);
      const n = Number(textOf(bytes));
      sealed.push(sent[n - 1].due <= turn ? n : `${n} early`);
    }
  }
  for (const { sealed, queue } of seats) expect([sealed, queue.size]).toEqual([numbers(120), 0]);
});
