import { host, type JoinProgress, openReplay } from "lockstride";
import { describe, expect, test } from "vitest";
import { hostMatch, settingsOf } from "../../src/match/playing.ts";
import { contentOf } from "../../src/ui/tab/match-content.ts";
import { delayReplicas, probe } from "../support/probe.ts";
import { dropsOf, Table } from "./harness.ts";
import { expectPlayOn, KB, mapGame, mapOf, noise } from "./maps.ts";

const SLOW = { uploadBytesPerSecond: 100 * KB };
const refusal = (words: string) => ({ code: "not-allowed", message: expect.stringContaining(words) });
const throwing = (words: string) => expect.objectContaining(refusal(words));

async function lobbyOf(count: number, options = {}, conditions = {}) {
  const table = new Table(conditions, mapGame);
  await table.seat(count, { lobby: true, content: mapOf(1), ...options });
  return table;
}

async function settle(table: Table, matches = table.matches) {
  await table.advance(300);
  await table.until(() => matches.every(({ status }) => status === "lobby"));
  await table.advance(300);
}

async function play(table: Table, number: number, matches = table.matches) {
  await settle(table, matches);
  for (const match of matches) if (match.seat !== null) match.ready();
  const master = matches.find((match) => match.seat === match.master);
  await table.until(() => master.players.every(({ ready }) => ready));
  master.start();
  await expectPlayOn(table, number, matches);
}

/** How many hundred kilobytes each machine receives meanwhile. */
async function downloads(table: Table, names: string, action: () => unknown) {
  const received = () => [...names].map((name) => table.machine(name).traffic.received);
  const before = received();
  await table.network.run(Promise.resolve(action()));
  await settle(table);
  return received().map((bytes, at) => Math.round((bytes - before[at]!) / (100 * KB)));
}

async function withAdmin(count = 3, options = {}) {
  const table = await lobbyOf(count, options);
  await table.network.run(table.matches[0].console("/promote b"));
  await table.advance(300);
  return table;
}

describe("the host changes the content", () => {
  test.each(["flow", "strict"])("for players and spectators, and clears readiness, in %s pacing", async (pacing) => {
    const table = await lobbyOf(2, { pacing });
    const [a, b] = table.matches;
    await table.join("c", { spectate: true });
    b.ready();
    await table.advance(300);
    const content = mapOf(2);
    void a.setContent(content);
    content.map.fill(0);
    expect(() => a.start()).toThrow(throwing("Not ready: b"));
    await settle(table);
    expect(b.players.map(({ ready }) => ready)).toEqual([false, false]);
    await play(table, 2);
    expect(table.matches.map(dropsOf)).toEqual([{}, {}, {}]);
  });

  test("and each fetches only what is neither in its last content, its copies nor its cache", async () => {
    const table = await lobbyOf(2);
    const [a] = table.matches;
    await table.join("c", { content: { spare: mapOf(2).map } });
    await table.join("d", { dataDir: "data" });
    expect(await downloads(table, "bcd", () => a.setContent(mapOf(2)))).toEqual([1, 0, 1]);
    expect(await downloads(table, "bcd", () => a.setContent(mapOf(1)))).toEqual([1, 1, 0]);
    expect(await downloads(table, "bcd", () => a.setContent(mapOf(1)))).toEqual([0, 0, 0]);
    await play(table, 1);
  });

  test("with progress as for a join", async () => {
    const table = await lobbyOf(1, SLOW);
    const [a] = table.matches;
    const heard: JoinProgress[] = [];
    const b = await table.join("b", { onProgress: (progress: JoinProgress) => heard.push(progress) });
    heard.length = 0;
    await downloads(table, "", () => a.setContent(mapOf(2)));
    const fractions = heard.map(({ fraction }) => fraction);
    expect(new Set(heard.map(({ stage }) => stage))).toEqual(new Set(["downloading"]));
    expect(fractions).toEqual(fractions.toSorted((x, y) => x - y));
    expect([fractions[0], fractions.at(-1), fractions.length > 10]).toEqual([0, 1, true]);
    expect(new Set(a.heard.players.map((players) => players[1]?.progress)).size).toBeGreaterThan(4);
    expect(b.heard.status.slice(-2)).toEqual(["catching-up", "lobby"]);
  });

  test("a player stays whose copy now differs, one over maxContentBytes goes, and a joiner's copy must fit", async () => {
    const table = await lobbyOf(1);
    const [a] = table.matches;
    const b = await table.join("b", { content: mapOf(1) });
    const c = await table.join("c", { content: mapOf(1), maxContentBytes: 99 * KB });
    void a.setContent(mapOf(2));
    await table.until(() => a.players.length === 2);
    expect(c.closedWith).toBe("too-large");
    await expect(table.join("d", { content: mapOf(1) })).rejects.toMatchObject({ code: "incompatible" });
    await play(table, 2, [a, b]);
  });

  test("and starts at once, alone or by the console", async () => {
    const alone = await lobbyOf(1);
    void alone.matches[0].setContent(mapOf(2));
    alone.matches[0].start();
    await expectPlayOn(alone, 2);

    const table = await lobbyOf(2, SLOW);
    const [a] = table.matches;
    await table.join("c", { spectate: true });
    void a.setContent(mapOf(2));
    await table.network.run(a.console("/start"));
    await table.advance(500);
    expect([a.status, a.waitingFor]).toEqual(["waiting", [1]]);
    await expectPlayOn(table, 2);
  });

  test.each([0, 120, 230, 400])("twice within %d ms, while somebody joins", async (gapMs) => {
    const table = await lobbyOf(2, { uploadBytesPerSecond: 300 * KB }, { seed: gapMs, loss: 0.05, reorder: 0.2 });
    const [a] = table.matches;
    const joining = table.joining("c");
    for (const number of [2, 3]) {
      await table.advance(gapMs);
      void a.setContent(mapOf(number));
    }
    await table.network.run(joining);
    await play(table, 3);
    expect(a.stats.epoch).toBe(1);
  });

  test("while a player is away, who returns to a game that has begun", async () => {
    const table = await lobbyOf(3);
    const [a] = table.matches;
    table.machine("c").disconnect();
    await table.advance(4000);
    void a.setContent(mapOf(2));
    await table.network.run(a.console("/start"));
    await table.until(() => a.tick > 10);
    table.machine("c").reconnect();
    await expectPlayOn(table, 2);
  });

  test("and back: a player who was away never runs the game in between on the wrong map", async () => {
    const table = await lobbyOf(3);
    const [a, , c] = table.matches;
    table.machine("c").disconnect();
    await table.advance(4000);
    void a.setContent(mapOf(2));
    await table.network.run(a.console("/start"));
    await table.until(() => a.tick > 10);
    a.rematch();
    await table.network.run(a.setContent(mapOf(1)));
    table.machine("c").reconnect();
    await settle(table);
    expect(c.ticks.size).toBe(0);
    await play(table, 1);
  });

  test.each([
    ["flow", 0],
    ["strict", 0],
    ["flow", 180],
  ])("after a rematch, in %s pacing with replicas %d ms late; saves and replays have it", async (pacing, lateMs) => {
    const restore = delayReplicas(() => lateMs);
    try {
      const table = await lobbyOf(2, { pacing });
      const [a, b] = table.matches;
      await play(table, 1);
      a.rematch();
      await table.network.run(a.setContent(mapOf(2)));
      await settle(table);
      const playedOn = async () => {
        const replay = await openReplay(mapGame, await table.network.run(b.replay()));
        replay.seek(replay.length);
        return replay.state.playedOn;
      };
      expect(await playedOn()).toBe(1);
      a.setOptions({ size: 7 });
      void a.setContent(mapOf(3));
      for (const match of table.matches) match.ticks.clear();
      await play(table, 3);
      expect([b.state.size, await playedOn(), a.heard.rejected]).toEqual([7, 3, []]);
      await expectPlayOn(table, 3, [await table.host({ save: await b.save(), lobby: false }, "z")]);
    } finally {
      restore();
    }
  });

  test("and hosts it again after a reload", async () => {
    const table = await lobbyOf(1);
    const [a] = table.matches;
    void a.setContent(mapOf(2));
    const options = { lobby: true, content: contentOf(a) };
    const again = await table.network.run(
      hostMatch(mapGame, options, table.machine("z"), { keptSettings: settingsOf(a) }),
    );
    again.start();
    await table.advance(200);
    expect(again.state).toMatchObject({ madeOn: 2, playedOn: 2 });
  });
});

describe("a takeover", () => {
  test("after the change keeps it, and serves it to joiners", async () => {
    const table = await lobbyOf(3);
    const [a, b, c] = table.matches;
    await downloads(table, "", () => a.setContent(mapOf(2)));
    table.machine("a").crash();
    await table.until(() => b.master === 1 && c.master === 1);
    const d = await table.join("d", {}, b);
    for (const match of [b, c, d]) match.voteKick(0);
    await table.until(() => b.players.length === 3);
    await play(table, 2, [b, c, d]);
  });

  test.each([
    ["nobody has the files, goes back to the old content", {}, 1],
    ["one player has the files, is that player's", { spare: mapOf(2).map }, 2],
  ])("while %s", async (_, content, number) => {
    const table = await lobbyOf(2, SLOW);
    const [a, b] = table.matches;
    const c = await table.join("c", { content });
    await table.advance(1500);
    void a.setContent(mapOf(2));
    await table.advance(600);
    table.machine("a").crash();
    await table.until(() => b.master !== 0 && b.master === c.master);
    await settle(table, [b, c]);
    const master = table.matches[b.master];
    const d = await table.join("d", {}, master);
    for (const match of [b, c, d]) match.voteKick(0);
    await table.until(() => master.players.length === 3);
    await play(table, number, [b, c, d]);
  });

  test("by a player who missed the change never runs the new game on the old content", async () => {
    const table = await lobbyOf(3);
    const [a, b, c] = table.matches;
    table.machine("b").disconnect();
    void a.setContent(mapOf(2));
    await table.network.run(a.console("/start"));
    await table.until(() => c.tick > 10);
    table.machine("a").crash();
    table.machine("b").reconnect();
    await table.until(() => b.master !== 0 && b.master === c.master);
    await table.advance(3000);
    expect([b.status, c.status, b.ticks.size]).toEqual(["lobby", "lobby", 0]);
    expect(c.heard.undone).toHaveLength(1);
  });
});

describe("an admin who is not the master", () => {
  test("sends up only the files that the match lacks, and does not fetch them again", async () => {
    const table = await withAdmin();
    const [a, b, c] = table.matches;
    c.ready();
    await table.advance(300);
    const content = { ...mapOf(2), twin: mapOf(2).map };
    expect(await downloads(table, "abc", () => b.setContent(content))).toEqual([1, 0, 1]);
    expect(a.players.some(({ ready }) => ready)).toBe(false);
    await play(table, 2);
    expect(table.matches.map(dropsOf)).toEqual([{}, {}, {}]);
  });

  test("changes it several times at once, also straight after a rematch, and the last stands", async () => {
    const table = await withAdmin();
    const [, b] = table.matches;
    await play(table, 1);
    b.rematch();
    const first = b.setContent(mapOf(2));
    await table.advance(300);
    await table.network.run(Promise.all([first, b.setContent(mapOf(3)), b.setContent(mapOf(4))]));
    for (const match of table.matches) match.ticks.clear();
    await play(table, 4);
  });

  test("holds up the start, and other uploads, until the files are there or the link is lost", async () => {
    const table = await withAdmin();
    const [a, b, c] = table.matches;
    await table.network.run(a.console("/promote c"));
    table.machine("b").set({ latency: 300 });
    const outcome = b.setContent({ map: noise(900 * KB, 2) }).catch((error) => error);
    expect(() => b.ready()).toThrow(throwing("on its way"));
    await table.advance(700);
    expect(() => a.start()).toThrow(throwing("on its way"));
    await expect(table.network.run(c.setContent(mapOf(3)))).rejects.toMatchObject(refusal("Another admin"));
    table.machine("b").disconnect();
    expect(await table.network.run(outcome)).toMatchObject({ code: "unreachable" });
    table.machine("b").reconnect();
    await play(table, 1);
  });

  test("is refused if demoted on the way", async () => {
    const table = await withAdmin(2);
    const [a, b] = table.matches;
    const outcome = b.setContent(mapOf(2)).catch((error) => error);
    await table.advance(120);
    void a.console("/demote b");
    expect(await table.network.run(outcome)).toMatchObject(refusal("only an admin"));
    await play(table, 1);
  });

  const [first, second] = [0, 1];
  test.each([
    ["a wrong byte", "does not fit its list", (files) => files[first].bytes.fill(0)],
    ["a name twice", "does not fit its list", (files) => files.push(files[second])],
    ["no bytes", "lacks a file", (files) => delete files[first].bytes],
    ["too much", "larger than", (files) => files.push(...Array(1400).fill(files[second]))],
  ])("changes nothing by an upload with %s", async (_, words, damage) => {
    const table = await withAdmin(2);
    const [, b] = table.matches;
    probe(b).rewriteMessages((message) => {
      if (message.kind === "upload" && message.files) damage(message.files);
      return message;
    });
    await expect(table.network.run(b.setContent(mapOf(2)))).rejects.toMatchObject(refusal(words));
    await play(table, 1);
  });

  test("must have asked first", async () => {
    const table = await withAdmin(2);
    const [, b] = table.matches;
    probe(b).rewriteMessages((message) => (message.kind === "upload" ? { kind: "upload", files: [] } : message));
    await expect(table.network.run(b.setContent(mapOf(2)))).rejects.toMatchObject(refusal("did not ask"));
    await play(table, 1);
  });
});

describe("setContent refuses", () => {
  test.each([undefined, null, [], { map: "text" }, { ["x".repeat(201)]: new Uint8Array() }])("%o", async (content) => {
    const [a] = (await lobbyOf(1)).matches;
    expect(() => a.setContent(content)).toThrow(/content of setContent must be an object of Uint8Arrays/);
  });

  test("a player who is no admin, a spectator, a match in play and a closed one", async () => {
    const table = await lobbyOf(2);
    const [a, b] = table.matches;
    const c = await table.join("c", { spectate: true });
    expect(() => b.setContent({})).toThrow(throwing("only an admin"));
    expect(() => c.setContent({})).toThrow(throwing("holds no seat"));
    await play(table, 1);
    expect(() => a.setContent({})).toThrow(throwing("lobby only"));
    await table.network.run(a.leave());
    expect(() => a.setContent({})).toThrow(expect.objectContaining({ code: "closed" }));
  });

  test.each([true, undefined])("a lobby that waits with a save (lobby: %s)", async (lobby) => {
    const table = await lobbyOf(2);
    await play(table, 1);
    const options = { save: await table.matches[0].save(), lobby, platform: table.machine("z") };
    const again = await table.network.run(host(mapGame, options));
    expect(() => again.setContent(mapOf(2))).toThrow(throwing("from a save, which fixes its content"));
  });
});
