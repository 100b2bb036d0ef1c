import { expect, test } from "vitest";
import { createRandom, randomOver } from "../../src/game/random.ts";

test("is xoshiro128**", () => {
  const random = randomOver(Uint32Array.of(1, 2, 3, 4), () => {});
  const words = Array.from({ length: 5 }, () => random.int(0, 0xffff_ffff));
  expect(words).toEqual([11520, 0, 5927040, 70819200, 2031721883]);
});

test("never changes its numbers, because replays depend on them", () => {
  const draws = [1, "march"].map((seed) => {
    const random = createRandom(seed);
    const drawn = [random.int(0, 99), random.int(-1e15, 1e15), random.float(), random.pick("abcdef")];
    return [...drawn, ...random.shuffle([1, 2, 3, 4, 5])].join(" ");
  });
  expect(draws).toMatchInlineSnapshot(`
    [
      "45 188924684899573 0.27729200714746816 b 3 4 1 5 2",
      "54 725285766644522 0.25324479020958857 b 2 3 5 4 1",
    ]
  `);
});

test("any number or string is a seed of its own", () => {
  const seeds = [0, 1, -1, 0.5, 2 ** 32, 2 ** 32 + 1, 1e300, Number.NaN, "", "\0", "\0\0", "a", "b", "ab", "ba"];
  expect(new Set(seeds.map((seed) => createRandom(seed).float())).size).toBe(seeds.length);
  expect(createRandom("42").float()).toBe(createRandom(42).float());
});

// With a plain remainder the lowest third of these ranges would get half of the draws.
test.each([3, 3 * 2 ** 30, 3 * 2 ** 51])("int has no bias over %d values", (count) => {
  const random = createRandom(1);
  const draws = Array.from({ length: 9000 }, () => random.int(0, count - 1));
  for (const third of [0, 1, 2]) {
    const hits = draws.filter((draw) => Math.floor(draw / (count / 3)) === third).length;
    expect(Math.abs(hits - 3000)).toBeLessThan(200);
  }
});

test("shuffle gives every order equally often", () => {
  const random = createRandom(1);
  const counts = new Map<string, number>();
  for (let round = 0; round < 30_000; round++) {
    const order = random.shuffle([1, 2, 3]).join();
    counts.set(order, (counts.get(order) ?? 0) + 1);
  }
  expect(counts.size).toBe(6);
  for (const count of counts.values()) expect(Math.abs(count - 5000)).toBeLessThan(250);
});

test("names a wrong argument", () => {
  const random = createRandom(1);
  expect(() => random.int(5, 4)).toThrow("random.int(5, 4) needs two whole numbers");
  expect(() => random.int(0, 1.5)).toThrow("whole numbers");
  expect(() => random.int(-(2 ** 52), 2 ** 52)).toThrow("less than 2^53 apart");
  expect(() => random.pick([])).toThrow("an array with an item in it");
  expect(() => createRandom({} as never)).toThrow("a number or a string");
});

test("a fork is the same generator, seeded by the next four numbers", () => {
  const [parent, twin] = [createRandom(1), createRandom(1)];
  const words = Uint32Array.from({ length: 4 }, () => twin.int(0, 0xffff_ffff));
  words[0]! |= 1;
  const draw = (random) => [
    random.int(0, 99),
    random.float(),
    random.pick("abc"),
    random.shuffle([1, 2, 3]),
    random.fork(),
  ];
  expect(draw(parent.fork())).toEqual(draw(randomOver(words, () => {})));
  expect(parent.float()).toBe(twin.float());
});
