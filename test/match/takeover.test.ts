import { describe, expect, test } from "vitest";
import { probe } from "../support/probe.ts";
import { bigWorld, longestGap, notesOf, range, Table } from "./harness.ts";

/** How long until all follow `master` and a command of each has run. */
async function resumption(table, matches, master, limitMs) {
  for (const match of matches) match.send("note", { n: 999 });
  const isOn = (match) => match.master === master && match.status === "running" && match.pending.length === 0;
  return table.until(() => matches.every(isOn), limitMs);
}

describe.each(["flow", "strict"])("in %s pacing", (pacing) => {
  test("the lowest seat takes over within 3 s of the host's death, and no command is lost or doubled", async () => {
    const table = new Table();
    const [, ...rest] = await table.seat(4, { pacing });
    let sent = 0;
    const send = async (count) => {
      for (const _ of range(count)) {
        for (const match of rest) match.send("note", { n: sent });
        sent++;
        await table.advance(20);
      }
    };
    await send(20);
    table.machine("a").crash();
    const since = table.network.now - 100;
    await send(200);
    await table.expectInSync(rest);
    for (const match of rest) {
      expect(longestGap(match, since)).toBeLessThan(3000);
      expect(match).toMatchObject({ master: 1, heard: { reset: [], rejected: [] } });
      expect(notesOf(rest[0], match.seat)).toEqual(range(sent));
      expect(match.players.map(({ connected, admin }) => [connected, admin])).toEqual([
        [false, true],
        [true, false],
        [true, false],
        [true, false],
      ]);
    }
  });

  test.each([2, 3, 8])("with %d seats, play resumes within 500 ms of the host's leave", async (count) => {
    const table = new Table();
    const [a, ...rest] = await table.seat(count, { pacing });
    a.send("note", { n: 1 });
    void a.leave();
    const since = table.network.now - 100;
    await resumption(table, rest, 1, pacing === "flow" ? 500 : 700);
    for (const match of rest) {
      expect(longestGap(match, since)).toBeLessThan(300);
      expect(match.state.comings.at(-1)).toMatch(/^left 0/);
      expect(notesOf(match, 0)).toEqual([1]);
    }
    expect(a.state.comings.at(-1)).toMatch(/^join/);
  });

  test.each([
    [3, [0, 1], 0],
    [3, [0, 1], 60],
    [3, [0, 1], 130],
    [3, [0, 2], 0],
    [4, [0, 1, 2], 0],
    [5, [0, 1, 2], 0],
  ])("of %d seats, %j leave %d ms apart, and nobody waits for them", async (count, leavers, gapMs) => {
    const table = new Table();
    const matches = await table.seat(count, { pacing });
    const rest = matches.filter(({ seat }) => !leavers.includes(seat));
    for (const seat of leavers) {
      void matches[seat].leave();
      if (gapMs > 0) await table.advance(gapMs);
    }
    await resumption(table, rest, rest[0].seat, 1500);
    await table.expectInSync(rest);
    const farewells = rest[0].state.comings.slice(count).map((line) => line.split(" at ")[0]);
    expect(farewells.sort()).toEqual(leavers.map((seat) => `left ${seat}`));
  });

  test("five seats survive two takeovers in a row", async () => {
    const table = new Table();
    const [, b, c, d, e] = await table.seat(5, { pacing });
    table.machine("a").crash();
    await resumption(table, [b, c, d, e], 1, 3000);
    table.machine("b").crash();
    await resumption(table, [c, d, e], 2, 3500);
    await table.expectInSync([c, d, e]);
  });

  test("five seats survive the death of master and first successor together", async () => {
    const table = new Table();
    const [, , c, d, e] = await table.seat(5, { pacing });
    table.machine("a").crash();
    table.machine("b").crash();
    await table.advance(200);
    const { tick } = e;
    await table.until(() => e.tick > tick, 2800);
    await resumption(table, [c, d, e], 2, 1000);
  });
});

describe("a takeover", () => {
  test("works in the lobby, where the new master can start", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { lobby: true, options: { size: 8 } });
    c.ready();
    await table.network.run(a.leave());
    await table.until(() => c.master === 1 && c.status === "lobby" && b.players[1].ready, 1000);
    b.start();
    await table.expectInSync([b, c]);
    expect(c.state).toMatchObject({ size: 8, comings: ["join 1 at 0", "join 2 at 0"] });
  });

  test("works while paused, and the pause carries over", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3);
    a.pause();
    c.send("note", { n: 5 });
    await table.advance(500);
    table.machine("a").crash();
    await table.until(() => c.master === 1 && c.status === "paused", 3000);
    expect([b.tick, c.tick]).toEqual([a.tick, a.tick]);
    c.resume();
    await table.expectInSync([b, c]);
    expect(notesOf(b, 2)).toEqual([5]);
  });

  test.each(["dies", "leaves"])("finishes a join that was downloading when the host %s", async (how) => {
    const table = new Table({}, bigWorld);
    const [a, b, c] = await table.seat(3);
    let fraction = 0;
    const joining = table.joining("d", { onProgress: (step) => (fraction = step.fraction) });
    await table.until(() => fraction > 0.3);
    if (how === "dies") table.machine("a").crash();
    else void a.leave();
    const d = await table.network.run(joining);
    expect(d).toMatchObject({ seat: 3, master: 1 });
    await table.expectInSync([b, c, d]);
  });

  test("finishes a start whose game was still on its way to some", async () => {
    const table = new Table({}, bigWorld);
    table.machine("b", { bandwidth: 200_000 });
    const [a, b, c] = await table.seat(3, { lobby: true });
    for (const match of [b, c]) match.ready();
    await table.advance(300);
    a.start();
    await table.until(() => c.status === "waiting");
    table.machine("a").crash();
    await table.expectInSync([b, c]);
  });

  test("carries password and limits over, for new players and for the old host", async () => {
    const table = new Table();
    const [, b, c] = await table.seat(3, { password: "sesame", maxPlayers: 4, identity: "secret of a" });
    table.machine("a").crash();
    await resumption(table, [b, c], 1, 3000);
    await expect(table.join("d", {}, b)).rejects.toMatchObject({ code: "wrong-password" });
    const d = await table.join("d", { password: "sesame" }, b);
    await expect(table.join("e", { password: "sesame" }, b)).rejects.toMatchObject({ code: "full" });
    const a = await table.join("a", { identity: "secret of a" }, b);
    expect([d.seat, a.seat, a.master]).toEqual([3, 0, 1]);
    await table.expectInSync([a, b, c, d]);
  });

  test("is followed by spectators", async () => {
    const table = new Table();
    const [, b, c] = await table.seat(3);
    const watcher = await table.join("w", { spectate: true });
    await table.advance(1500);
    table.machine("a").crash();
    await table.until(() => watcher.master === 1 && watcher.status === "running", 3000);
    await table.expectInSync([b, c, watcher]);
  });

  test("never falls to a spectator", async () => {
    const table = new Table();
    const a = await table.host();
    const watcher = await table.join("w", { spectate: true });
    await table.network.run(a.leave());
    await table.until(() => watcher.status === "closed", 1000);
    expect(watcher.heard.closed).toEqual([expect.stringContaining("nobody could take over")]);
  });

  test("collects the turns that only a supporter had, so that nobody rewinds", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3);
    table.network.partition(["a"], ["b"]);
    a.send("note", { n: 1 });
    await table.advance(1000);
    table.machine("a").crash();
    await resumption(table, [b, c], 1, 3500);
    expect(notesOf(b, 0)).toEqual([1]);
    expect(c.heard.reset).toEqual([]);
  });
});

describe("without a majority", () => {
  test("the survivor of two waits, sees the countdown, and goes on by voting", async () => {
    const table = new Table();
    const [, b] = await table.seat(2);
    table.machine("a").crash();
    await table.advance(20_000);
    expect(b).toMatchObject({ status: "reconnecting", master: 0 });
    expect(b.players[0]).toMatchObject({ connected: false, holdMs: expect.closeTo(40_000, -3) });
    b.voteKick(0);
    await resumption(table, [b], 1, 500);
    expect(b.state.comings.at(-1)).toMatch(/^voted out 0/);
  });

  test("all who remain must vote", async () => {
    const table = new Table();
    const [, , c, d] = await table.seat(4);
    for (const name of ["a", "b"]) table.machine(name).crash();
    await table.advance(3000);
    c.voteKick(0);
    await table.advance(5000);
    expect(d).toMatchObject({ status: "reconnecting", players: [{ votes: [2] }, {}, {}, {}] });
    d.voteKick(0);
    await resumption(table, [c, d], 2, 1000);
  });

  test("or the hold runs out", async () => {
    const table = new Table();
    const [, b] = await table.seat(2, { seatHoldMs: 10_000 });
    table.machine("a").crash();
    expect(await resumption(table, [b], 1, 10_500)).toBeGreaterThan(9900);
    await table.advance(300);
    expect(b.state.comings.at(-1)).toMatch(/^timed out 0/);
  });

  test.each([[["a"]], [["a", "c"]]])("a player cut off from %o never deposes a healthy master", async (others) => {
    const table = new Table();
    const matches = await table.seat(3);
    table.network.partition(["b"], others);
    await table.advance(30_000);
    table.network.heal();
    await table.expectInSync();
    expect(matches.map((match) => [match.master, match.stats.epoch])).toEqual(range(3).map(() => [0, 1]));
    expect(longestGap(matches[2])).toBeLessThan(55);
  });
});

describe("when two timelines meet", () => {
  test("seats connected now count, even those that only one side knows, and even against a newer epoch", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3);
    for (const name of ["d", "e"]) table.machine(name);
    table.network.partition(["a", "d", "e"], ["b", "c"]);
    await table.until(() => b.master === 1);
    for (const name of ["d", "e"]) await table.join(name, {}, a);
    table.network.heal();
    await table.until(() => table.matches.every((match) => match.master === 0 && match.status === "running"), 5000);
    await table.expectInSync();
    expect(a.heard.reset).toEqual([]);
  });

  test("a frozen master asks before it seals again, and so undoes nothing", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3);
    const { tick } = a;
    table.machine("a").freeze(6000);
    await table.advance(6001);
    a.send("note", { n: 1 });
    await table.until(() => a.master === 1 && a.pending.length === 0, 3000);
    expect(a.heard).toMatchObject({ reset: [], rejected: [] });
    expect(a.ticks.get(tick + 1).checksum).toBe(b.ticks.get(tick + 1).checksum);
    expect(notesOf(b, 0)).toEqual([1]);
  });

  test("a frozen master that nobody replaced goes on, and holds no seat's silence against it", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2, { seatHoldMs: 8000 });
    for (const name of ["a", "b"]) table.machine(name).freeze(name === "a" ? 20_000 : 17_000);
    await table.advance(20_000);
    await resumption(table, [a, b], 0, 2000);
    expect(a.state.comings).toHaveLength(2);
  });
});

describe("a page that is still fetching the code for leading", () => {
  test("takes over once it has it", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    const supplyMasterCode = probe(b).withholdMasterCode();
    void a.leave();
    await table.advance(20_000);
    expect(b.status).toBe("reconnecting");
    supplyMasterCode();
    await resumption(table, [b], 1, 2000);
    expect(notesOf(b, 1)).toEqual([999]);
  });

  test("is passed over where another can lead", async () => {
    const table = new Table();
    const [a, ...rest] = await table.seat(3);
    probe(rest[0]).withholdMasterCode();
    void a.leave();
    await resumption(table, rest, 2, 3000);
    await table.expectInSync(rest);
  });
});
