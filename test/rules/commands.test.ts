import { describe, expect, test } from "vitest";
import type { Timing } from "../../src/lockstep/session/timing.ts";
import { SPEED_NAMES } from "../../src/lockstep/session/timing.ts";
import type { SystemCommand } from "../../src/wire/commands.ts";
import { diaryGame, range, Table } from "../match/harness.ts";
import { probe } from "../support/probe.ts";
import { commandOf } from "./inside.ts";
import { createScene, notesOf, type Player } from "./scene.ts";

/** Skips the checks that `Match` makes for its caller. */
const issue = (match: Player, command: SystemCommand) => () => probe(match).issue(command);
const order = (master: Player, command: SystemCommand) => () => probe(master).order(command);
const timingOf = (match: Player) => probe(match).controls().timing;
const rejections = (players: Player[]) => players.map(({ heard }) => heard.rejected.length);

describe("when a command runs", () => {
  test("C1: its sender holds a seat", async () => {
    const { table, a, b, c, accepts, refuses } = await createScene();
    const invent = (author: number | null) => () => {
      probe(a).sealAs(author, commandOf(a, "note", { n: 7 }));
    };
    await accepts([a, b], invent(2));
    await table.network.run(c.leave());
    await table.advance(500);
    for (const author of [2, 3, null]) await refuses([a, b], "C1", invent(author));
    expect(notesOf(b, 2)).toEqual([7]);
  });

  test("C2: a player is seated and an entity exists; only the sender hears, and the turn goes on", async () => {
    const { a, b, players, accepts, refuses } = await createScene();
    await refuses(players, "C2", () => b.send("point", { player: 3, entity: 2 }));
    await refuses(players, "C2", () => b.send("point", { player: 2, entity: 3 }));
    await accepts(players, () => b.send("point", { player: 2, entity: 2 }));
    expect([notesOf(a, 1), rejections(players)]).toEqual([[0], [0, 2, 0]]);
  });

  test("C3: an object is the sender's when the command runs, and not destroyed", async () => {
    const { table, a, b, c, players, accepts, refuses } = await createScene();
    await refuses(players, "C3", () => b.send("give", { unit: 2, to: 1 }));
    // Both are given while the unit is still b's.
    b.send("give", { unit: 1, to: 0 });
    b.send("give", { unit: 1, to: 2 });
    await table.advance(500);
    expect(players.map(({ state, stats }) => [state.units[1]!.owner, stats.dropped.C3])).toEqual(Array(3).fill([0, 2]));
    await accepts(players, () => c.send("scrap", { unit: 2 }));
    await refuses(players, "C3", () => c.send("give", { unit: 2, to: 0 }));
    expect([a.state.units.length, rejections(players)]).toEqual([2, [0, 2, 1]]);
  });

  test("C4: its check passes, and an admin command comes from an admin", async () => {
    const { a, b, players, accepts, refuses } = await createScene();
    await refuses(players, "C4", () => b.send("small", { n: 10 }));
    await refuses(players, "C4", () => b.send("decree"));
    await refuses(players, "C4", issue(b, { kind: "rematch" }));
    await refuses(players, "C4", issue(b, { kind: "profile", profile: { colour: "blue", team: 1 } }));
    await accepts(players, () => [b.send("small", { n: 9 }), a.send("decree")]);
    expect([notesOf(b, 0), notesOf(a, 1), rejections(players)]).toEqual([[0], [9], [0, 4, 0]]);
  });

  test("C4: in the lobby, a profile is anyone's choice and the options are an admin's", async () => {
    const { a, b, players, accepts, refuses } = await createScene(3, { lobby: true });
    const options = { kind: "options", options: { size: 9, fog: true } } as const;
    await refuses(players, "C4", issue(b, options));
    await refuses(players, "C4", () => probe(b).issueBytes(commandOf(b, "decree", {})));
    await accepts(players, issue(a, options));
    await accepts(players, () => b.setProfile({ team: 2 }));
    expect([b.options.size, a.players[1]!.profile.team]).toEqual([9, 2]);
  });

  test("C5: a speed is one of seven", async () => {
    const { table, b, c, players, accepts, refuses } = await createScene();
    await refuses(players, "C5", issue(b, { kind: "speed", speed: 7 }));
    const rates = [];
    for (const speed of SPEED_NAMES) {
      await accepts(players, () => b.setSpeed(speed));
      await table.advance(500);
      rates.push(c.stats.tickRate);
    }
    expect(rates).toEqual([5, 10, 15, 20, 30, 40, 60]);
  });

  test.each([
    [2, "slowest", 1],
    [40, "fastest", 60],
  ] as const)("C5: %i ticks a second at the %s speed are kept to %i", async (tickRate, speed, kept) => {
    const table = new Table({}, diaryGame({ tickRate }));
    const [a, b] = (await table.seat(2)) as Player[] as [Player, Player];
    b.setSpeed(speed);
    await table.advance(3000);
    const { tick } = a;
    await table.advance(3000);
    expect(Math.abs(a.tick - tick - 3 * kept)).toBeLessThanOrEqual(1);
  });

  test("C6: a margin is 0 to 3, and a wider one lengthens the look-ahead", async () => {
    const { b, c, players, accepts, refuses } = await createScene(3, { pacing: "strict" });
    await refuses(players, "C6", issue(b, { kind: "margin", margin: 4 }));
    const before = c.stats.lookAhead;
    await accepts(players, () => b.setLatencyMargin(3));
    await accepts(players, () => b.setLatencyMargin(0));
    // Three round trips of 100 ms are six ticks.
    expect([before < 6, c.stats.lookAhead > 6, probe(c).controls().margin]).toEqual([true, true, 0]);
  });

  test.each([
    [{}, true],
    [{ controls: "admins" }, false],
    [{ dedicated: true }, false],
    [{ dedicated: true, controls: "everyone" }, true],
  ] as const)("C7: with %j, speed and margin are open to players: %s", async (options, isOpen) => {
    const { a, b, players, accepts, refuses } = await createScene(3, options);
    const change = (match: Player) => () => [match.setLatencyMargin(2), match.setSpeed("fast")];
    if (!isOpen) await refuses(players, { C7: 2 }, change(b));
    await accepts(players, change(isOpen ? b : a));
    expect(probe(b).controls()).toMatchObject({ margin: 2, speed: SPEED_NAMES.indexOf("fast") });
  });

  test.each(["left", "timed out", "kicked", "banned", "voted out"] as const)(
    "C8: only the master removes a seat as %s, and only once",
    async (reason) => {
      const { table, a, b, c, players, accepts, refuses } = await createScene();
      const removal = { kind: "remove", seat: 2, reason } as const;
      await refuses(players, { C8: 2 }, () => [issue(b, removal)(), issue(a, removal)()]);
      await refuses(players, "C8", issue(a, { kind: "removeComputer", seat: 2 }));
      await refuses(players, "C8", issue(b, { kind: "bar", key: probe(c).fingerprint }));
      table.network.machine(c.machineName).crash();
      await accepts([a, b], order(a, removal));
      await refuses([a, b], {}, order(a, removal));
      expect(b.state.comings.slice(3)).toEqual([expect.stringContaining(`${reason} 2`)]);
    },
  );
});

describe("timing changes", () => {
  const full = (tickRate: number, period: number, lookAhead: number) => ({ tickRate, period, lookAhead });
  const change = (timing: Timing) => ({ kind: "timing", ...timing }) as const;

  test("T1: they come from the master, and after it from the lowest seat", async () => {
    const { table, a, b, c, players, accepts, refuses } = await createScene();
    for (const sender of [a, b]) {
      await refuses(players, "T1", issue(sender, change(full(10, 1, 9))));
      await refuses(players, "T1", issue(sender, { kind: "lookAhead", lookAhead: 9 }));
    }
    await table.network.run(a.leave());
    await table.expectInSync([b, c]);
    await refuses([b, c], "T1", issue(c, change(full(10, 1, 9))));
    await accepts([b, c], order(b, change(full(10, 1, 9))));
    expect([c.master, timingOf(c)]).toEqual([1, full(10, 1, 9)]);
  });

  test.each([true, false])("T2: the full kind needs a batched match (batched: %s)", async (batched) => {
    const { a, b, players, accepts, refuses } = await createScene(2, { batched });
    const act = order(a, change(full(30, 1, 8)));
    await (batched ? accepts(players, act) : refuses(players, "T2", act));
    expect(timingOf(b).lookAhead).toBe(batched ? 8 : 4);
  });

  test("T3: the bounds of a full change", async () => {
    const { table, a, b, players, refuses } = await createScene(2);
    const rates = [full(0, 1, 4), full(61, 1, 4)];
    const periods = [full(20, 0, 4), full(20, 11, 33), full(20, 2, 7)];
    const lookAheads = [full(20, 1, 3), full(20, 2, 4), full(20, 10, 20), full(20, 1, 251), full(20, 10, 260)];
    for (const bad of [...rates, ...periods, ...lookAheads]) await refuses(players, "T3", order(a, change(bad)));
    for (const good of [full(60, 1, 250), full(20, 2, 6), full(20, 10, 30), full(20, 10, 250), full(1, 1, 4)]) {
      order(a, change(good))();
      await table.advance(1500);
      expect([timingOf(b), b.stats.dropped.T3]).toEqual([good, 10]);
    }
  });

  test.each([
    [{ batched: false }, [1, 251], [2, 250]],
    [{ sendPeriod: 2 }, [2, 5, 252], [4, 250]],
    [{ sendPeriod: 3 }, [3, 7, 250, 252], [6, 249]],
  ])("T4: with %j, a look-ahead of %j is refused and of %j taken", async (options, refused, taken) => {
    const { a, b, players, accepts, refuses } = await createScene(2, options);
    for (const lookAhead of refused) await refuses(players, "T4", order(a, { kind: "lookAhead", lookAhead }));
    for (const lookAhead of taken) {
      await accepts(players, order(a, { kind: "lookAhead", lookAhead }));
      expect(timingOf(b).lookAhead).toBe(lookAhead);
    }
  });

  test.each(["flow", "strict"] as const)("T5: in %s pacing no change loses, repeats or reorders", async (pacing) => {
    const { table, a, players } = await createScene(3, { pacing });
    table.network.set({ loss: 0.05, jitter: 15 });
    const timings = [
      full(60, 1, 40),
      full(10, 1, 4),
      full(20, 10, 30),
      full(60, 2, 6),
      full(20, 5, 100),
      full(60, 1, 4),
    ];
    for (const n of range(180)) {
      if (n % 15 === 0) order(a, change(timings[(n / 15) % timings.length]!))();
      for (const match of players) match.send("note", { n });
      await table.advance(70);
    }
    await table.until(() => players.every(({ state }) => state.notes.length >= 3 * 180));
    await table.expectInSync();
    for (const match of players) {
      expect(range(3).map((seat) => notesOf(match, seat))).toEqual(Array(3).fill(range(180)));
      expect(Object.values(match.stats.dropped).filter(Boolean)).toEqual([]);
    }
  });
});
