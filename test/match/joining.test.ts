import { host, join, openReplay, t } from "lockstride";
import { describe, expect, test } from "vitest";
import { bigWorld, diary, diaryGame, longestGap, notesOf, range, Table } from "./harness.ts";

const failure = (code, words) => ({ code, message: expect.stringContaining(words) });

describe("joining a running match", () => {
  test("resolves seated and caught up, and onJoin runs on the same tick everywhere", async () => {
    const table = new Table();
    const a = await table.host();
    await table.advance(60_000);
    const stages = [];
    const b = await table.join("b", { profile: { colour: "blue" }, onProgress: (step) => stages.push(step) });
    expect(b).toMatchObject({ status: "running", seat: 1, master: 0 });
    expect(a.tick - b.tick).toBeLessThanOrEqual(2);
    expect(b.state.comings).toEqual(["join 0 at 0", `join 1 at ${b.tick}`]);
    expect(a.state.comings).toEqual(b.state.comings);
    expect(a.heard.players.at(-1)[1]).toMatchObject({ name: "b", admin: false, profile: { colour: "blue", team: 0 } });
    expect([...new Set(stages.map(({ stage }) => stage))]).toEqual(["connecting", "downloading", "catching-up"]);
    expect(stages.at(-1).fraction).toBe(1);
  });

  test("the joiner's state is identical: order of a Map, -0 and sharing included", async () => {
    const game = diaryGame({
      setup: () => ({ comings: [], units: [], map: new Map(range(5).map((key) => [key, { key }])), zero: 0 }),
      step(state, ctx) {
        // Only before the join, or play would mend what the snapshot had lost.
        if (ctx.tick > 3) return;
        const key = [3, 0, 2][ctx.tick - 1];
        state.last = state.map.get(key);
        state.map.delete(key);
        state.map.set(key, state.last);
        state.zero = -0;
      },
    });
    const table = new Table({}, game);
    await table.host();
    await table.advance(500);
    const b = await table.join("b");
    expect([...b.state.map.keys()]).toEqual([1, 4, 3, 0, 2]);
    expect(b.state.zero).toBe(-0);
    expect(b.state.last).toBe([...b.state.map.values()].at(-1));
  });

  test("gets the host's content", async () => {
    const game = diaryGame({
      step(state, ctx) {
        state.luck += ctx.content["maps/one"][ctx.tick % 3];
      },
    });
    const table = new Table({}, game);
    const [, b] = await table.seat(2, { content: { "maps/one": Uint8Array.of(1, 1, 1) } });
    expect(b.state.luck).toBe(b.tick);
  });

  test.each([
    [0, 1250],
    [0.05, 5000],
  ])("10,000 units at a loss of %d take under %d ms, and the others play on evenly", async (loss, limitMs) => {
    const table = new Table({}, bigWorld);
    const [a, b] = await table.seat(2);
    table.machine("c", { loss });
    const fractions = [];
    const since = table.network.now;
    await table.join("c", { onProgress: (step) => step.stage === "downloading" && fractions.push(step.fraction) });
    expect(table.network.now - since).toBeLessThan(limitMs);
    expect(Math.max(longestGap(a, since), longestGap(b, since))).toBeLessThan(55);
    expect(fractions.length).toBeGreaterThan(10);
    expect(fractions).toEqual(fractions.toSorted((x, y) => x - y));
    await table.expectInSync();
  });

  test("joiners who come together share a snapshot, and wait for an upload slot", async () => {
    const table = new Table({}, bigWorld);
    await table.host({ uploadSlots: 2, uploadBytesPerSecond: 400_000 });
    await table.advance(1000);
    const downloading = new Set();
    let mostAtOnce = 0;
    const since = table.network.now;
    const sentBefore = table.machine("a").traffic.sent;
    const joins = ["b", "c", "d", "e"].map((name) =>
      table.joining(name, {
        onProgress({ stage, fraction }) {
          if (stage === "downloading" && fraction > 0 && fraction < 1) downloading.add(name);
          else downloading.delete(name);
          mostAtOnce = Math.max(mostAtOnce, downloading.size);
        },
      }),
    );
    const joined = await table.network.run(Promise.all(joins));
    expect(mostAtOnce).toBe(2);
    expect(((table.machine("a").traffic.sent - sentBefore) * 1000) / (table.network.now - since)).toBeLessThan(440_000);
    const firstTicks = await Promise.all(
      joined.map(async (match) => (await openReplay(bigWorld, await match.replay())).start),
    );
    expect(new Set(firstTicks).size).toBe(2);
  });

  test("a stalled download times out, and frees its slot for the next joiner", async () => {
    const table = new Table({}, bigWorld);
    const a = await table.host({ uploadSlots: 1 });
    const throttle = ({ stage, fraction }) =>
      stage === "downloading" && fraction > 0 && table.machine("b").set({ mtu: 150 });
    const stalled = table.joining("b", { onProgress: throttle }).catch((error) => error);
    await table.advance(1000);
    const c = await table.join("c");
    expect(await table.network.run(stalled)).toMatchObject(failure("timed-out", "stalled"));
    expect(c.seat).toBe(1);
    expect(longestGap(a)).toBeLessThan(55);
  });

  test("a machine that cannot simulate faster than the match is refused, and takes no seat", async () => {
    const table = new Table();
    const a = await table.host();
    const since = table.network.now;
    await expect(table.join("b", {}, a, table.slowGame("b", 70))).rejects.toMatchObject(
      failure("too-slow", "too slow"),
    );
    expect(table.network.now - since).toBeLessThan(8000);
    expect(a.state.comings).toHaveLength(1);
  });

  test("a joiner who waits for a long batch of slow ticks is not taken for a slow machine", async () => {
    const table = new Table({}, diaryGame({ tickRate: 1 }));
    await table.host({ sendPeriod: 10 });
    expect((await table.join("b")).seat).toBe(1);
  });

  test("a player who sends a command for each tick caught up is neither kicked nor lost", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    table.machine("b").disconnect();
    await table.advance(30_000);
    let sent = 0;
    const stop = b.on("tick", () => b.send("note", { n: sent++ }));
    a.send("note", { n: 7777 });
    await table.advance(200);
    table.machine("b").reconnect();
    await table.advance(3000);
    stop();
    await table.until(() => b.pending.length === 0);
    expect(sent).toBeGreaterThan(600);
    expect(notesOf(a, 1)).toEqual(range(sent));
    expect(b.heard.event).not.toContain("note 7777");
  });

  test("several players behind one address all get in, and can take over", async () => {
    const table = new Table();
    const a = await table.host();
    const flat = await table.network.run(Promise.all(range(4).map((n) => table.joining("flat", { name: `p${n}` }))));
    expect(flat.map(({ seat }) => seat).sort()).toEqual([1, 2, 3, 4]);
    await table.advance(2000);
    table.machine(a.machineName).crash();
    await table.until(() => flat.every((match) => match.master === 1), 3000);
  });

  test("can be cancelled", async () => {
    const table = new Table({}, bigWorld);
    const a = await table.host({ maxPlayers: 2 });
    const cancel = new AbortController();
    const onProgress = ({ fraction }) => fraction > 0.3 && cancel.abort();
    await expect(table.join("b", { signal: cancel.signal, onProgress })).rejects.toMatchObject({ code: "aborted" });
    await expect(table.join("b", { signal: cancel.signal })).rejects.toMatchObject({ code: "aborted" });
    expect((await table.join("c", {}, a)).seat).toBe(1);
  });
});

describe("refusals", () => {
  test("a wrong or missing password", async () => {
    const table = new Table();
    await table.host({ password: "sésame" });
    await expect(table.join("b")).rejects.toMatchObject(failure("wrong-password", "has a password"));
    await expect(table.join("b", { password: "sesame" })).rejects.toMatchObject(failure("wrong-password", "wrong"));
    expect((await table.join("b", { password: "sésame".normalize("NFD") })).seat).toBe(1);
  });

  test("a full match, also when joiners come together; a seat is never given to another player", async () => {
    const table = new Table();
    await table.host({ maxPlayers: 2 });
    const results = await table.network.run(Promise.allSettled([table.joining("b"), table.joining("c")]));
    expect(results).toMatchObject([{ status: "fulfilled" }, { reason: failure("full", "2 players") }]);
    await table.network.run(results[0].value.leave());
    expect((await table.join("c")).seat).toBe(2);
  });

  test.each([
    [{ name: "other" }, 'name "diary", not "other"'],
    [{ version: "1.1.0" }, "version 1.0.0 of diary and you run 1.1.0"],
    [{ constants: { speed: 2 } }, "constants.speed"],
    [{ tickRate: 30 }, "tick rate"],
    [
      { commands: (command) => ({ ...diary.commands(command), win: command({ args: { x: t.bool() }, run() {} }) }) },
      'command "win"',
    ],
  ])("a game that differs in %o", async (changes, words) => {
    const table = new Table();
    const a = await table.host();
    await expect(table.join("b", {}, a, diaryGame(changes))).rejects.toMatchObject(failure("incompatible", words));
  });

  test("nobody at the address, a player who is not the host, and an offline game", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    const offline = await table.host({ visibility: "offline" }, "z");
    expect(offline).toMatchObject({ port: null, status: "running" });
    const nowhere = { machineName: "z", port: a.port };
    await expect(table.join("c", {}, nowhere)).rejects.toMatchObject(failure("unreachable", "z:7340"));
    await expect(table.join("c", {}, b)).rejects.toMatchObject(failure("unreachable", "not its host"));
  });

  test("a silent address, where only a page is told of the browser's question about the local network", async () => {
    const table = new Table();
    const machine = table.machine("page").currentProcess();
    const openSocket = async (options) =>
      Object.defineProperty(await machine.openSocket(options), "port", { value: null });
    const page = Object.create(machine, { openSocket: { value: openSocket } });
    const nowhere = { machineName: "page", port: 7340 };
    const messageOn = (platform) => table.join("b", { platform }, nowhere).catch(({ message }) => message);
    expect(await messageOn(page)).toContain("local network");
    expect(await messageOn(table.machine("b"))).toMatch(/no firewall blocks it\.$/);
  });

  test("the host's own identity", async () => {
    const table = new Table();
    await table.host({ identity: "one" });
    await expect(table.join("b", { identity: "one" })).rejects.toMatchObject(failure("not-allowed", "host's own"));
  });

  test.each(["", "a:0", "a:65536", "a:b", "::1", "7340", "a b:1", 7340, undefined])(
    "the address %o",
    async (target) => {
      await expect(join(diary, target)).rejects.toMatchObject(failure("invalid-address", "7340"));
    },
  );

  test.each([
    [{ maxPlayer: 3 }, 'Did you mean "maxPlayers"'],
    [{ maxPlayers: 0 }, "from 1 to 4000"],
    [{ port: "7340" }, "whole number"],
    [{ pacing: "fast" }, '"flow", "strict"'],
    [{ name: "x".repeat(33) }, "32 characters"],
    [{ options: { size: 10 } }, "size"],
    [{ profile: { color: "red" } }, "colour"],
    [{ content: { map: "text" } }, "Uint8Array"],
    [{ batched: false, sendPeriod: 2 }, "batched"],
  ])("the option %o", async (options, words) => {
    await expect(host(diary, { visibility: "offline", ...options })).rejects.toMatchObject(
      failure("invalid-option", words),
    );
  });
});

describe("names", () => {
  test("two players cannot hold one name, in any case or Unicode form", async () => {
    const table = new Table();
    const a = await table.host({ name: "Zoë" });
    const wanted = ["ZOË", "zoe\u0308", "Ｚoë\u200b", "", "\u200b"];
    await table.network.run(Promise.all(wanted.map((name, n) => table.joining(`m${n}`, { name }))));
    expect(a.players.map(({ name }) => name)).toEqual([
      "Zoë",
      "ZOË (2)",
      "zoe\u0308 (3)",
      "Ｚoë\u200b (4)",
      "Player",
      "Player (2)",
    ]);
  });

  test("lose their control characters", async () => {
    const table = new Table();
    const a = await table.host();
    await table.join("b", { name: "\u001b[31mEve\u202e\r\n\u009b" });
    expect(a.players[1].name).toBe("[31mEve");
  });
});

describe("an identity in dataDir", () => {
  const folder = (table) => table.machine("b").openStorage("data");

  test.each([
    ["as written", (text) => Buffer.from(text)],
    ["with a byte order mark and CRLF", (text) => Buffer.from(`\ufeff${text.trim()}\r\n`)],
    ["as UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
    ["as UTF-16 without a mark", (text) => Buffer.from(text, "utf16le")],
  ])("takes its seat back %s", async (_, resave) => {
    const table = new Table();
    await table.host();
    await table.join("b", { dataDir: "data" });
    table.machine("b").crash();
    const text = Buffer.from(await table.network.run(folder(table).read("identity.key"))).toString();
    await table.network.run(folder(table).write("identity.key", resave(text)));
    expect((await table.join("b", { dataDir: "data" })).seat).toBe(1);
  });

  test.each([
    ["lockstride-identity-1 0123", "bad-file"],
    ["", "bad-file"],
    ["lockstride-identity-2 anything", "incompatible"],
  ])("%o is refused and left alone", async (text, code) => {
    const table = new Table();
    await table.host();
    await table.network.run(folder(table).write("identity.key", Buffer.from(text)));
    await expect(table.join("b", { dataDir: "data" })).rejects.toMatchObject(failure(code, "identity.key in data"));
    expect(Buffer.from(await table.network.run(folder(table).read("identity.key"))).toString()).toBe(text);
  });
});
