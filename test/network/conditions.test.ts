import { expect, test } from "vitest";
import { createNetwork, type NetworkOptions } from "../../src/testing/network.ts";
import { pair } from "./pair.ts";

const COUNT = 20_000;

async function stream(options: NetworkOptions, gapMs = 1) {
  const { network, a, b } = await pair(options);
  for (let id = 0; id < COUNT; id++) a.machine.setTimer(id * gapMs, () => a.send(id));
  await network.advance(COUNT * gapMs + 1000);
  return b;
}

function meanRunOfLosses(ids: number[]): number {
  const gaps = ids.map((id, index) => id - (ids[index - 1] ?? -1) - 1).filter((gap) => gap > 0);
  return gaps.reduce((sum, gap) => sum + gap, 0) / gaps.length;
}

test("jitter spreads the delay to both sides of the latency, and keeps the order", async () => {
  const delays = (await stream({ latency: 50, jitter: 10 }, 100)).got.map(({ id, time }) => time - id * 100);
  expect(Math.min(...delays)).toBeCloseTo(40, 1);
  expect(Math.max(...delays)).toBeCloseTo(60, 1);
  const ids = (await stream({ latency: 50, jitter: 10 })).ids();
  expect(ids.every((id, index) => id === index)).toBe(true);
});

test.each([
  { burst: 1, run: 1 / 0.9 },
  { burst: 4, run: 4 },
])("a tenth is lost, in runs that follow burst $burst", async ({ burst, run }) => {
  const ids = (await stream({ loss: 0.1, burst })).ids();
  expect(Math.abs(1 - ids.length / COUNT - 0.1)).toBeLessThan(0.015);
  expect(Math.abs(meanRunOfLosses(ids) / run - 1)).toBeLessThan(0.12);
});

test("duplicates and reorders the stated share", async () => {
  expect((await stream({ duplicate: 0.2 })).got.length / COUNT).toBeCloseTo(1.2, 1);
  const reordered = await stream({ latency: 30, reorder: 0.2 });
  expect(reordered.got.filter(({ id, time }) => time > id + 30).length / COUNT).toBeCloseTo(0.2, 1);
  expect(reordered.ids().some((id, index) => id !== index)).toBe(true);
  expect(new Set(reordered.ids()).size).toBe(COUNT);
});

test("a seed fixes the run, and another seed changes it", async () => {
  const conditions = { latency: 20, jitter: 5, loss: 0.1, burst: 2, duplicate: 0.1, reorder: 0.1 };
  const trace = async (seed: number) => JSON.stringify((await stream({ seed, ...conditions })).got);
  const first = await trace(7);
  expect(await trace(7)).toBe(first);
  expect(await trace(8)).not.toBe(first);
  const bytes = (seed: number, name: string) => createNetwork({ seed }).machine(name).randomBytes(32);
  expect(bytes(1, "a")).toEqual(bytes(1, "a"));
  expect(bytes(1, "a")).not.toEqual(bytes(1, "b"));
  expect(bytes(1, "a")).not.toEqual(bytes(2, "a"));
});

test.each(["a", "b"] as const)("the bandwidth of %s paces datagrams, and a full queue drops the last", async (slow) => {
  const { network, a, b } = await pair();
  network.machine(slow).set({ bandwidth: 100_000 });
  for (let id = 0; id < 100; id++) a.send(id, 972);
  await network.advance(5000);
  expect(b.ids()).toEqual(Array.from({ length: 20 }, (_, id) => id));
  expect(b.times()).toEqual(Array.from({ length: 20 }, (_, id) => (id + 1) * 10));
  expect(a.machine.traffic).toEqual({ sent: 100_000, received: 0 });
  expect(b.machine.traffic).toEqual({ sent: 0, received: 20_000 });
});

test("a datagram above the mtu vanishes, though a tap sees it leave", async () => {
  const { network, a, b } = await pair({ mtu: 100 });
  const seen: unknown[] = [];
  const untap = network.tap(({ from, to, bytes, time }) => seen.push([from, to, bytes.length, time]));
  await network.advance(5);
  a.send(1, 101);
  untap();
  a.send(2, 100);
  await network.advance(1);
  expect(b.ids()).toEqual([2]);
  expect(seen).toEqual([["a:1", "b:1", 101, 5]]);
});

test("a machine's conditions override the network's both ways, and the worse of two holds", async () => {
  const { network, a, b } = await pair({ latency: 50 });
  a.machine.set({ latency: 10 });
  a.send(1);
  b.send(1);
  network.machine("b", { latency: 30 });
  a.send(2);
  b.send(2);
  await network.advance(100);
  expect([a.times(), b.times()]).toEqual([
    [10, 30],
    [10, 30],
  ]);
});

test("partitions and pulled cables stop datagrams, those in flight too, until they are mended", async () => {
  const { network, a, b } = await pair({ latency: 10 });
  async function exchange(id: number, meanwhile: () => void): Promise<void> {
    a.send(id);
    b.send(id);
    meanwhile();
    await network.advance(20);
  }
  await exchange(1, () => network.partition(["a"], ["b"], { oneWay: true }));
  await exchange(2, () => network.partition(["a"], ["b"]));
  await exchange(3, () => network.heal());
  await exchange(4, () => {});
  await exchange(5, () => a.machine.disconnect());
  await exchange(6, () => a.machine.reconnect());
  await exchange(7, () => {});
  expect(a.ids()).toEqual([1, 4, 7]);
  expect(b.ids()).toEqual([4, 7]);
});

test.each<[string, () => unknown, RegExp]>([
  ["a typo", () => createNetwork({ latancy: 5 } as never), /"latancy".*latency/],
  ["a percentage", () => createNetwork({ loss: 5 }), /loss must be a number from 0 to 1/],
  ["a string", () => createNetwork().set({ latency: "5" as never }), /latency .* not "5"/],
  ["NaN", () => createNetwork().machine("a", { drift: Number.NaN }), /drift/],
  ["a name with a colon", () => createNetwork().machine("a:1"), /cannot name a machine/],
  ["an unknown machine", () => createNetwork().partition(["x"], []), /no machine "x"/],
  ["a clock going back", () => createNetwork().machine("a").jumpClock(-1), /jump/],
  ["time going back", () => createNetwork().advance(-1), /advance/],
])("refuses %s", async (_, call, message) => {
  const expected = { code: "invalid-option", message: expect.stringMatching(message) };
  await expect((async () => call())()).rejects.toMatchObject(expected);
});
