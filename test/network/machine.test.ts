import { expect, test } from "vitest";
import { createNetwork } from "../../src/testing/network.ts";
import { pair } from "./pair.ts";

test("timers ring by time, then in the order they were set, unless cancelled", async () => {
  const network = createNetwork();
  const delays = Array.from({ length: 500 }, (_, index) => (index * 37) % 101);
  const rung: number[] = [];
  const cancels = delays.map((delay, index) => network.machine("a").setTimer(delay, () => rung.push(index)));
  cancels[0]!();
  await network.advance(100);
  expect(rung).toEqual([...delays.keys()].slice(1).sort((x, y) => delays[x]! - delays[y]!));
});

test("a chain of continuations of any length runs at the instant it became due", async () => {
  const network = createNetwork();
  const machine = network.machine("a");
  machine.setTimer(11, () => {});
  async function work(): Promise<number> {
    await new Promise<void>((resolve) => machine.setTimer(10, resolve));
    for (let step = 0; step < 1000; step++) await Promise.resolve();
    return network.now;
  }
  expect(await network.run(work())).toBe(10);
  expect(network.now).toBe(10);
  const later = work();
  await network.advance(100);
  expect([await later, network.now]).toEqual([20, 110]);
});

test("run and advance reject with what goes wrong, and the network stays usable", async () => {
  const { network, a, b } = await pair();
  const fail = (): never => {
    throw new Error("planted");
  };
  await expect(network.run(Promise.reject(new Error("refused")))).rejects.toThrow("refused");
  await expect(network.run(new Promise(() => {}), { timeoutMs: 50 })).rejects.toMatchObject({ code: "timed-out" });
  a.machine.setTimer(1, fail);
  await expect(network.advance(10)).rejects.toThrow("planted");
  b.socket.onDatagram = fail;
  a.send(1);
  await expect(network.run(new Promise(() => {}))).rejects.toThrow("planted");
  const first = network.advance(1);
  await expect(network.advance(1)).rejects.toThrow(/already running/);
  await first;
  const spin = (): unknown => a.machine.setTimer(0, spin);
  spin();
  await expect(network.advance(1)).rejects.toThrow(/stuck/);
});

test("each clock has its own origin, drifts and jumps", async () => {
  const network = createNetwork();
  const [a, b] = [network.machine("a", { drift: 0.25 }), network.machine("b")];
  const [startA, startB] = [a.now(), b.now()];
  expect(startA).not.toBe(startB);
  let rangAt = 0;
  a.setTimer(500, () => (rangAt = network.now));
  b.jumpClock(7);
  await network.advance(1000);
  expect([a.now() - startA, b.now() - startB, rangAt]).toEqual([1250, 1007, 400]);
});

test("a port is taken until its socket closes", async () => {
  const { a } = await pair();
  await expect(a.machine.openSocket({ port: 1 })).rejects.toMatchObject({ code: "port-in-use" });
  await a.socket.close();
  expect((await a.machine.openSocket({ port: 1 })).port).toBe(1);
});

test("a crash ends all that ran, keeps the files, and leaves the machine usable", async () => {
  const { network, a, b } = await pair({ latency: 10 });
  const ran: string[] = [];
  const old = a.machine.currentProcess();
  const storage = a.machine.openStorage("data")!;
  void storage.write("key", Uint8Array.of(1)).then(() => ran.push("continuation"));
  a.machine.setTimer(5, () => ran.push("old timer"));
  a.machine.crash();
  old.setTimer(5, () => ran.push("timer set by old code"));
  void storage.write("key", Uint8Array.of(2));
  void a.socket.close();
  a.send(1);
  b.send(1);
  const socket = await a.machine.openSocket({ port: 1 });
  socket.onDatagram = () => ran.push("new socket");
  a.machine.setTimer(15, () => {
    ran.push("new timer");
    a.machine.crash();
    a.machine.setTimer(1, () => ran.push("timer set while dying"));
  });
  await network.advance(100);
  expect(ran).toEqual(["new socket", "new timer"]);
  expect([a.got, b.got]).toEqual([[], []]);
  expect(await a.machine.openStorage("data")!.read("key")).toEqual(Uint8Array.of(1));
  expect(await a.machine.openStorage("other")!.read("key")).toBeUndefined();
});

test("a frozen machine gets its timers and a bufferful of datagrams when it thaws", async () => {
  const { network, a, b } = await pair({ latency: 10 });
  const start = b.machine.now();
  const rung: number[] = [];
  b.machine.setTimer(5, () => rung.push(b.machine.now() - start));
  const cancel = b.machine.setTimer(6, () => rung.push(-1));
  b.machine.freeze(1000);
  for (let id = 0; id < 1000; id++) a.send(id, 1024 - 28);
  await network.advance(999);
  cancel();
  expect([b.got, rung]).toEqual([[], []]);
  await network.advance(1);
  expect(rung).toEqual([1000]);
  expect(b.ids()).toEqual(Array.from({ length: 256 }, (_, id) => id));
});

test("spent time delays that machine alone", async () => {
  const { network, a, b } = await pair({ latency: 10 });
  const log: unknown[] = [];
  a.machine.setTimer(0, () => {
    const start = a.machine.now();
    a.send(1);
    a.machine.spend(30);
    a.send(2);
    log.push(["spent", a.machine.now() - start]);
  });
  a.machine.setTimer(5, () => log.push(["a", network.now]));
  b.machine.setTimer(5, () => log.push(["b", network.now]));
  b.send(1);
  await network.advance(100);
  expect(log).toEqual([
    ["spent", 30],
    ["b", 5],
    ["a", 30],
  ]);
  expect([b.times(), a.times()]).toEqual([[10, 40], [30]]);
});

test.each([
  { options: {}, address: /^a:\d{5}$/ },
  { options: { host: "cafe" }, address: /^cafe:1$/ },
])("after rebind($options) only the new address works", async ({ options, address }) => {
  const { network, a, b } = await pair();
  a.machine.rebind(options);
  a.send(1);
  await network.advance(1);
  expect(b.got[0]!.from).toMatch(address);
  b.send(2);
  b.send(3, 4, b.got[0]!.from);
  await network.advance(1);
  expect(a.ids()).toEqual([3]);
});

test("warnings are collected with their cause", () => {
  const machine = createNetwork().machine("a");
  machine.warn("A listener threw", new Error("oops"));
  expect(machine.warnings).toEqual(["A listener threw (oops)"]);
});
