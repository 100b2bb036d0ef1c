import { describe, expect, test } from "vitest";
import { bigWorld, diary, diaryGame, dropsOf, notesOf, range, Table } from "./harness.ts";

const refusal = (words) => expect.objectContaining({ code: "not-allowed", message: expect.stringContaining(words) });

async function startAll(table, [first, ...others]) {
  for (const match of others) match.ready();
  await table.advance(300);
  first.start();
}

describe("the lobby", () => {
  test("has no state, and takes no commands", async () => {
    const table = new Table();
    for (const match of await table.seat(2, { lobby: true })) {
      expect(match.status).toBe("lobby");
      expect(match.ticks.size).toBe(0);
      expect(() => match.state).toThrow(refusal("lobby"));
      expect(() => match.send("note", { n: 1 })).toThrow(refusal("lobby"));
      await expect(match.save()).rejects.toEqual(refusal("lobby"));
    }
  });

  test("options are the admin's, reach everyone, and clear readiness", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2, { lobby: true, options: { size: 5 } });
    b.ready();
    await table.advance(300);
    expect(a.players.map(({ ready }) => ready)).toEqual([false, true]);
    a.setOptions({ fog: true });
    expect(a.options).toEqual({ size: 5, fog: true });
    await table.advance(300);
    expect(b.heard.options).toEqual([{ size: 5, fog: true }]);
    expect(b.players.map(({ ready }) => ready)).toEqual([false, false]);
    expect(() => b.setOptions({ size: 1 })).toThrow(refusal("admin"));
    expect(() => a.setOptions({ size: 99 })).toThrow(expect.objectContaining({ code: "invalid-option" }));
  });

  test("profile changes build on each other, and the rules see them", async () => {
    const seen = [];
    const table = new Table({}, diaryGame({ setup: (ctx) => seen.push(ctx.players) && diary.setup(ctx) }));
    const [a, b] = await table.seat(2, { lobby: true });
    b.setProfile({ colour: "green" });
    b.setProfile({ team: 2 });
    await startAll(table, [a, b]);
    await table.expectInSync();
    expect(seen).toMatchObject([[{ name: "a" }, { name: "b", profile: { colour: "green", team: 2 } }]]);
    expect(b.state.comings).toEqual(["join 0 at 0", "join 1 at 0"]);
    expect(() => b.setProfile({ team: 1 })).toThrow(refusal("lobby only"));
  });

  test("start needs the master, everyone ready, and checkStart's consent", async () => {
    const checkStart = (players, { size }) => players.length >= size || `${size} players are needed`;
    const table = new Table({}, diaryGame({ checkStart }));
    const [a, b] = await table.seat(2, { lobby: true });
    expect(() => b.start()).toThrow(refusal("master"));
    expect(() => a.start()).toThrow(refusal("Not ready: b"));
    await expect(startAll(table, [a, b])).rejects.toEqual(refusal("3 players are needed"));
    a.addComputer();
    a.start();
    await table.expectInSync();
    expect(b.heard.status).toEqual(["waiting", "running"]);
  });

  test("play waits for everyone to load, and shows how far they are", async () => {
    const table = new Table({}, bigWorld);
    table.machine("c", { bandwidth: 100_000 });
    const [a, b, c] = await table.seat(3, { lobby: true });
    await startAll(table, [a, b, c]);
    await table.advance(2500);
    for (const match of [a, b]) {
      expect(match).toMatchObject({ status: "waiting", waitingFor: [2], tick: 0 });
      expect(match.players.map(({ progress }) => progress)).toEqual([
        100,
        100,
        expect.toSatisfy((it) => it > 10 && it < 90),
      ]);
    }
    await table.until(() => c.tick > 0);
    expect(a.tick - c.tick).toBeLessThanOrEqual(3);
    await table.expectInSync();
    expect(b.players.map(({ progress }) => progress)).toEqual([null, null, null]);
  });

  test("a player who drops while loading does not hold up the start", async () => {
    const table = new Table();
    const [a, b, c] = await table.seat(3, { lobby: true });
    for (const match of [b, c]) match.ready();
    await table.advance(300);
    table.machine("c").disconnect();
    a.start();
    await table.until(() => b.tick > 0, 3000);
    table.machine("c").reconnect();
    await table.expectInSync();
  });

  test("a computer player's orders go through the same checks", async () => {
    const step = (_state, ctx) => {
      for (const { seat, computer } of ctx.players)
        if (computer && ctx.tick <= 5) ctx.run(seat, "hurt", { units: [0, seat] });
    };
    const table = new Table({}, diaryGame({ step }));
    const [a, b] = await table.seat(2, { lobby: true, maxPlayers: 4 });
    a.addComputer({ profile: { team: 3 } });
    a.addComputer();
    expect(() => a.addComputer()).toThrow(expect.objectContaining({ code: "full" }));
    expect(a.players.slice(2)).toMatchObject([
      { name: "Computer", computer: true, ready: true, connected: true, profile: { team: 3 } },
      { name: "Computer (2)" },
    ]);
    a.removeComputer(3);
    await startAll(table, [a, b]);
    await table.expectInSync();
    expect(b.state.units.map(({ hp }) => hp)).toEqual([100, 100, 95]);
  });

  test("ctx.end ends the match everywhere; a rematch keeps seats and profiles, with a new seed", async () => {
    const table = new Table();
    const a = await table.host({ lobby: true });
    const b = await table.join("b", { profile: { team: 1 } });
    await startAll(table, [a, b]);
    await table.until(() => b.tick === 5);
    const firstChecksum = b.checksum;
    b.send("win");
    await table.advance(1000);
    b.send("note", { n: 1 });
    await table.advance(1000);
    for (const match of [a, b]) expect(match).toMatchObject({ status: "ended", result: { winner: 1 }, tick: a.tick });
    expect(b.heard.rejected).toMatchObject([{ name: "note" }]);

    expect(() => b.rematch()).toThrow(refusal("admin"));
    a.rematch();
    await table.advance(500);
    expect(b).toMatchObject({ status: "lobby", result: undefined, seat: 1 });
    expect(a.players[1]).toMatchObject({ ready: false, profile: { team: 1 } });
    await startAll(table, [a, b]);
    await table.until(() => b.status === "running" && b.tick === 5);
    expect(b.checksum).not.toBe(firstChecksum);
    expect(b.state.comings).toEqual(["join 0 at 0", "join 1 at 0"]);
    b.send("note", { n: 2 });
    await table.until(() => notesOf(a, 1).length === 1);
  });

  test("choices made straight after rematch() apply to the coming lobby", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    a.rematch();
    a.setOptions({ size: 5 });
    a.ready();
    expect(() => a.start()).toThrow(refusal("wait until"));
    await table.advance(500);
    expect([b.status, b.options.size, b.players[0].ready]).toEqual(["lobby", 5, true]);
  });

  test("for a save refuses what the start would discard, and a new game in the save's place", async () => {
    const table = new Table();
    const save = await (await table.host({ identity: "secret", profile: { team: 2 } })).save();
    const x = await table.host({ identity: "secret", save, lobby: true }, "x");
    const y = await table.join("y", {}, x);
    expect(() => x.addComputer()).toThrow(refusal("after start()"));
    expect(() => x.setProfile({ team: 1 })).toThrow(refusal("save"));
    y.setProfile({ team: 3 });
    await table.advance(500);
    expect(y.players.map(({ profile }) => profile.team)).toEqual([2, 3]);
    void x.leave();
    await table.until(() => y.master === y.seat);
    expect(() => y.start()).toThrow(refusal("Host a new match from that save"));
  });

  test("a dedicated server runs its lobby through its own match", async () => {
    const table = new Table();
    const [server, b, c] = await table.seat(3, { lobby: true, dedicated: true });
    server.setOptions({ size: 2 });
    await table.advance(300);
    await startAll(table, [server, b, c]);
    await table.expectInSync();
    expect([server.seat, b.seat, c.seat, c.master, c.state.size]).toEqual([null, 0, 1, null, 2]);
    expect(() => server.send("note", { n: 1 })).toThrow(refusal("dedicated"));
  });
});

describe("chat", () => {
  test("goes to everyone, or is sent to the chosen seats alone", async () => {
    const table = new Table();
    const [a, b, c, d] = await table.seat(4);
    const before = table.machine("d").traffic.received;
    b.chat("x".repeat(1000), [2]);
    await table.advance(300);
    expect(table.machine("d").traffic.received - before).toBeLessThan(700);
    b.chat("hello");
    await table.advance(300);
    const toAll = { seat: 1, name: "b", text: "hello", to: null };
    for (const match of [a, d]) expect(match.heard.chat).toEqual([toAll]);
    for (const match of [b, c])
      expect(match.heard.chat).toEqual([{ ...toAll, text: "x".repeat(1000), to: [2] }, toAll]);
  });

  test("is bounded in length and rate, and loses its control characters", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    expect(() => b.chat("x".repeat(1001))).toThrow(expect.objectContaining({ code: "invalid-option" }));
    for (const _ of range(50)) b.chat("one\r\ntwo\u001b[2J\u0007\u202e <b>🙂</b>");
    expect(() => b.chat("more")).toThrow(expect.objectContaining({ code: "queue-full" }));
    await table.advance(1000);
    expect(a.heard.chat.map(({ text }) => text)).toEqual(range(50).map(() => "one two[2J <b>🙂</b>"));
    expect(dropsOf(a)).toEqual({});
  });

  test("waits out an outage", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    table.machine("b").disconnect();
    await table.advance(3000);
    b.chat("still here");
    table.machine("b").reconnect();
    await table.until(() => a.heard.chat.length === 1, 2000);
  });
});

test("a cut-scene is skipped once everyone connected has voted for its label", async () => {
  const table = new Table();
  const [a, b, c] = await table.seat(3);
  a.voteSkip("intro");
  b.voteSkip("intro");
  c.voteSkip("outro");
  await table.advance(1000);
  expect(a.heard.skip).toEqual([]);
  table.machine("c").crash();
  await table.advance(3000);
  expect([a.heard.skip, b.heard.skip]).toEqual([["intro"], ["intro"]]);
});
