import { describe, expect, test } from "vitest";
import { diaryGame, dropsOf, longestGap, measureDelays, notesOf, range, Table } from "./harness.ts";

describe("a match in flow pacing", () => {
  test("starts at once, with the host seated at tick 0", async () => {
    const a = await new Table().host({ options: { size: 7 } });
    expect(a).toMatchObject({ status: "running", seat: 0, master: 0, tick: 0, port: 7340, route: "direct" });
    expect(a.state).toMatchObject({ size: 7, comings: ["join 0 at 0"] });
    expect(a.players).toMatchObject([{ seat: 0, name: "a", admin: true, computer: false, connected: true }]);
  });

  test("runs twenty ticks a second everywhere, and refuses nothing on a healthy network", async () => {
    const table = new Table();
    const matches = await table.seat(4);
    const before = matches.map((match) => match.tick);
    await table.advance(30_000);
    expect(matches.map((match, i) => match.tick - before[i])).toEqual([600, 600, 600, 600]);
    expect(matches.map(dropsOf)).toEqual([{}, {}, {}, {}]);
    expect(matches[3].players.map(({ name, ping }) => [name, ping])).toEqual([
      ["a", 0],
      ["b", 100],
      ["c", 100],
      ["d", 100],
    ]);
    await table.expectInSync();
  });

  test.each([
    ["a clean link", {}],
    ["20% loss", { loss: 0.2 }],
    ["bursts of loss", { loss: 0.1, burst: 5 }],
    ["jitter, copies and reordering", { jitter: 30, duplicate: 0.2, reorder: 0.2 }],
    ["a route that drops large datagrams", { mtu: 576 }],
    ["a narrow link", { bandwidth: 30_000 }],
  ])("runs each command once and in order over %s", async (_, conditions) => {
    const table = new Table(conditions);
    const matches = await table.seat(3);
    for (const n of range(200)) {
      const padding = n % 20 === 0 ? new Uint8Array(n * 10) : undefined;
      for (const match of matches) match.send("note", { n, padding });
      await table.advance(n % 50);
    }
    await table.until(() => matches.every((match) => match.state.notes.length >= 600));
    for (const match of matches) for (const seat of range(3)) expect(notesOf(match, seat)).toEqual(range(200));
    await table.expectInSync();
  });

  test("a command takes little more than the round trip and half a tick", async () => {
    const table = new Table();
    const [, b] = await table.seat(2);
    const delays = await measureDelays(table, b, 100);
    expect(delays[50]).toBeLessThanOrEqual(130);
    expect(delays[99]).toBeLessThanOrEqual(151);
    expect(b.stats.delay).toBeGreaterThan(100);
    expect(b.stats.delay).toBeLessThan(150);
  });

  test("under loss and jitter a buffer keeps the ticks even, and it goes when they do", async () => {
    const table = new Table({ loss: 0.05, jitter: 10 });
    const [, b] = await table.seat(2);
    await table.advance(15_000);
    const since = table.network.now;
    const delays = await measureDelays(table, b, 400);
    const times = [...b.ticks.values()].map(({ at }) => at).filter((at) => at > since);
    expect(times.filter((at, i) => at - times[i - 1] > 75).length / times.length).toBeLessThan(0.01);
    expect(delays[200]).toBeLessThanOrEqual(145);
    expect(delays[395]).toBeLessThanOrEqual(200);
    table.network.set({ loss: 0, jitter: 0 });
    await table.advance(20_000);
    expect(b.stats.buffer).toBeLessThan(5);
  });

  test("at 20% loss a lost turn or command costs far less than a tick", async () => {
    const table = new Table({ loss: 0.2 });
    const [, b] = await table.seat(2);
    await table.advance(15_000);
    const delays = await measureDelays(table, b, 400);
    expect(delays[200]).toBeLessThanOrEqual(160);
    expect(delays[395]).toBeLessThanOrEqual(230);
  });

  test("after one gap, the next closes with the first packet, without a round trip", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    a.on("tick", () => a.send("note", { n: a.tick }));
    const standstill = async () => {
      const since = table.network.now;
      table.network.partition(["a"], ["b"], { oneWay: true });
      await table.advance(300);
      table.network.heal();
      await table.advance(3000);
      const times = [...b.ticks.values()].map(({ at }) => at).filter((at) => at > since - 100);
      return Math.max(...times.slice(1).map((at, i) => at - times[i]));
    };
    await table.advance(1010);
    expect(await standstill()).toBeGreaterThanOrEqual(450);
    expect(await standstill()).toBeLessThan(400);
  });

  test("a turn that is too long for a packet travels once, and takes no other turn with it", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    await table.advance(1000);
    const before = table.machine("b").traffic.received;
    for (const n of range(100)) {
      a.send("note", { n, padding: new Uint8Array(n % 5 === 0 ? 1500 : 900) });
      await table.advance(50);
    }
    await table.until(() => b.state.notes.length === 100);
    expect(table.machine("b").traffic.received - before).toBeLessThan(1.15 * (20 * 1500 + 80 * 900));
  });

  test("eight idle players each send at most 500 bytes a second, and get at most 1,300", async () => {
    const table = new Table();
    const names = (await table.seat(8)).slice(1).map((match) => match.machineName);
    await table.advance(10_000);
    const before = names.map((name) => table.machine(name).traffic);
    await table.advance(60_000);
    names.forEach((name, i) => {
      const { sent, received } = table.machine(name).traffic;
      expect((sent - before[i].sent) / 60).toBeLessThanOrEqual(500);
      expect((received - before[i].received) / 60).toBeLessThanOrEqual(1300);
    });
  });

  test("pending holds a command until it has run", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    for (const match of [a, b]) {
      match.send("hurt", { units: [match.seat, match.seat] });
      expect(match.pending).toEqual([{ name: "hurt", args: { units: [match.seat] } }]);
      await table.until(() => match.pending.length === 0);
      expect(match.state.units[match.seat].hp).toBe(99);
    }
  });

  test("only the sender hears that a command was ignored, and the turn goes on", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    b.send("hurt", { units: [0] });
    b.send("note", { n: 1 });
    await table.advance(500);
    expect(b.heard.rejected).toEqual([{ name: "hurt", args: { units: [0] }, reason: expect.any(String) }]);
    expect(a.heard.rejected).toEqual([]);
    expect([dropsOf(a), dropsOf(b)]).toEqual([{ C3: 1 }, { C3: 1 }]);
    expect(a.state.units[0].hp).toBe(100);
    expect(a.heard.event).toEqual(["note 1"]);
  });

  test("alpha runs from 0 to 1 between ticks", async () => {
    const table = new Table();
    const a = await table.host();
    await table.until(() => a.tick === 3);
    const early = a.alpha;
    await table.advance(25);
    expect(a.alpha - early).toBeCloseTo(0.5);
    a.pause();
    await table.advance(500);
    expect(a.alpha).toBe(1);
  });

  test("a player orders thousands of units at once", async () => {
    const units = range(10_000).map(() => ({ owner: 1, hp: 100 }));
    const table = new Table({ loss: 0.05 }, diaryGame({ setup: () => ({ luck: 0, notes: [], comings: [], units }) }));
    const [a, b] = await table.seat(2);
    b.send("hurt", { units: range(10_000).map((i) => (i * 7919) % 10_000) });
    await table.until(() => b.pending.length === 0, 2000);
    expect(a.state.units.filter(({ hp }) => hp === 99)).toHaveLength(10_000);
    await table.expectInSync();
  });

  test("a bad link and a slow machine delay nobody else, and stats tell them apart", async () => {
    const table = new Table();
    await table.seat(2);
    const c = await table.join("c", {}, undefined, table.slowGame("c", 45));
    const d = await table.join("d");
    table.machine("b").set({ latency: 300, loss: 0.2 });
    await table.advance(10_000);
    const since = table.network.now;
    expect((await measureDelays(table, d, 50))[49]).toBeLessThanOrEqual(155);
    expect(longestGap(d, since)).toBeLessThan(55);
    expect(d.stats.players.map(({ trouble }) => trouble)).toEqual([null, "link", "cpu", null]);
    expect(d.stats.players[c.seat].simulationTime).toBeCloseTo(45, -1);
    expect(d.stats.players[1].loss).toBeGreaterThan(0.1);
    expect(d.stats.players[1].roundTrip).toBeGreaterThan(550);
    expect(d.stats.players[3].delay).toBeGreaterThan(100);
  });

  test("delay and buffer stay bounded for an hour on clocks that run 1% fast and 1% slow", async () => {
    const table = new Table();
    table.machine("b", { drift: 0.01 });
    table.machine("c", { drift: -0.01 });
    const [a, ...drifting] = await table.seat(3, { dedicated: true });
    await table.advance(3_600_000);
    for (const match of drifting) {
      expect((await measureDelays(table, match, 20))[19]).toBeLessThan(175);
      expect(match.stats.buffer).toBeLessThan(20);
      expect(a.tick - match.tick).toBeLessThanOrEqual(2);
    }
  });

  test.each([
    ["a", "the host", false],
    ["a", "a server", true],
    ["b", "a player", false],
  ])("play goes on evenly after the clock of machine %s, %s, jumps", async (name, _, dedicated) => {
    const table = new Table();
    const [a, b] = await table.seat(3, { dedicated });
    const { tick } = a;
    table.machine(name).jumpClock(3_600_000);
    await table.advance(5000);
    expect(a.tick - tick).toBeLessThan(110);
    const since = table.network.now;
    expect((await measureDelays(table, b, 20))[19]).toBeLessThan(175);
    expect(longestGap(b, since)).toBeLessThan(65);
    expect(b.players.map(({ connected }) => connected)).toEqual(dedicated ? [true, true] : [true, true, true]);
    expect(b.master).toBe(a.seat);
  });

  test.each(["a", "b"])("machine %s gives nobody up when its clock jumps before its network is back", async (name) => {
    const table = new Table();
    const [, b] = await table.seat(3);
    table.machine(name).disconnect();
    await table.advance(100);
    table.machine(name).jumpClock(3_600_000);
    await table.advance(300);
    table.machine(name).reconnect();
    await table.advance(3000);
    expect([b.master, b.state.comings.length, b.heard.status]).toEqual([0, 3, []]);
  });
});

describe("faults in the game's own code", () => {
  test("an exception in step stops the match everywhere, naming the tick", async () => {
    const table = new Table({}, diaryGame({ step: (_, { tick }) => tick === 60 && JSON.parse("{") }));
    const [a, b] = await table.seat(2);
    await table.advance(2000);
    for (const match of [a, b]) {
      expect(match).toMatchObject({ status: "closed", closedWith: "game-error" });
      expect(match.heard.closed).toEqual([expect.stringContaining("tick 60 in step")]);
    }
  });

  test("a state that cannot be sent is refused by host, with its path", async () => {
    const table = new Table({}, diaryGame({ setup: () => ({ units: [{ onHit() {} }] }) }));
    await expect(table.host()).rejects.toMatchObject({
      code: "invalid-state",
      message: expect.stringContaining("units[0].onHit"),
    });
    table.game = diaryGame();
    expect((await table.host()).port).toBe(7340);
  });

  test("a listener that throws disturbs neither the match nor other listeners", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    const seen = [];
    for (const match of [a, b]) {
      match.on("tick", () => JSON.parse("{"));
      match.on("tick", async () => JSON.parse("{"));
    }
    const stop = b.on("tick", (tick) => seen.push(tick === b.tick));
    await table.advance(500);
    stop();
    await table.expectInSync();
    expect(seen).toEqual(range(10).map(() => true));
    expect(table.machine("b").warnings[0]).toContain('"tick" listener threw');
  });

  test("a listener may leave in the middle of a tick", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3);
    for (const match of [a, c]) match.on("tick", () => void match.leave());
    await table.until(() => b.players.length === 1, 70_000);
    expect([a.status, b.status, c.status]).toEqual(["closed", "running", "closed"]);
  });
});

describe("wrong calls", () => {
  test.each([
    [(match) => match.send("not", {}), "invalid-command", 'Did you mean "note"'],
    [(match) => match.send("note", { n: -1 }), "invalid-command", "n"],
    [(match) => match.send("note", { n: 1, padding: new Uint8Array(65_536) }), "invalid-command", "65536"],
    [(match) => match.on("tik", () => {}), "invalid-option", 'Did you mean "tick"'],
    [(match) => match.setSpeed("ludicrous"), "invalid-command", "fastest"],
    [(match) => match.setLatencyMargin(4), "invalid-command", "3"],
    [(match) => match.start(), "not-allowed", "already started"],
    [(match) => match.voteKick(0), "not-allowed", "another player"],
    [(match) => match.resolveDesync("repair"), "not-allowed", "nothing to resolve"],
  ])("%s", async (call, code, words) => {
    const a = await new Table().host();
    expect(() => call(a)).toThrow(expect.objectContaining({ code, message: expect.stringContaining(words) }));
    expect(a.pending).toEqual([]);
  });

  test("send throws once the match is closed", async () => {
    const table = new Table();
    const a = await table.host();
    await table.network.run(a.leave());
    expect(() => a.send("note", { n: 1 })).toThrow(expect.objectContaining({ code: "closed" }));
    expect(a.heard.status).toEqual(["closed"]);
  });
});
