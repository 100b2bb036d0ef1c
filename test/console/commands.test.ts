import fc from "fast-check";
import { t } from "lockstride";
import { describe, expect, test } from "vitest";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import { diaryGame, Table } from "../match/harness.ts";
import { probe } from "../support/probe.ts";

const game = diaryGame({
  commands: (command) => ({
    note: command({ args: { n: t.int(0, 9) }, run: (state, { n }) => state.notes.push({ n }) }),
    gift: command({
      admin: true,
      args: { to: t.player(), hp: t.int(1, 50), why: t.optional(t.string(40)) },
      check: (_state, { hp }) => hp !== 13 || "that is unlucky",
      run(state, { to, hp, why }, ctx) {
        state.units[to].hp += hp;
        state.comings.push(`${ctx.player.name} (${ctx.player.seat}) gave ${why}`);
      },
    }),
  }),
});

async function setUp(count, options = {}) {
  const table = new Table({}, game);
  const matches = await table.seat(count, options);
  const ask = (match, line) => table.network.run(match.console(line));
  const refusalOf = (name, options) =>
    table.join(name, options).then(
      () => "got in",
      (error) => error,
    );
  return { table, matches, ask, refusalOf };
}

const lines = (match) => match.heard.chat.map(({ name, text }) => `${name}: ${text}`);

test("/help names every command, and a typo gets a suggestion", async () => {
  const { matches, ask } = await setUp(2);
  const help = await ask(matches[1], "/help");
  const wanted =
    "help players admins kick ban unban bans mute unmute promote demote whitelist whisper config save load";
  for (const name of `${wanted} pause resume speed time seed version quit gift`.split(" ")) {
    expect(help).toMatch(new RegExp(`^/${name}\\b`, "m"));
  }
  expect(help).toMatch(/^\/admins - Lists the admins/m);
  expect(help).not.toContain("/note");
  expect(await ask(matches[1], "/help gift")).toBe("/gift TO HP [WHY] - One of the game's own commands (admin)");
  expect(await ask(matches[1], "/kcik a")).toBe('Unknown command "/kcik". Did you mean "/kick"?');
  expect(await ask(matches[1], "/teleport")).toBe('Unknown command "/teleport". /help lists them all.');
  expect(await ask(matches[1], "/constructor")).toMatch(/^Unknown command/);
});

test("the master refuses every admin command to others, and nothing changes", async () => {
  const { table, matches, ask } = await setUp(3, { controls: "admins" });
  const [a, b] = matches;
  const watcher = await table.join("w", { spectate: true });
  const before = JSON.stringify([await ask(a, "/config"), a.players, probe(a).accessLists()]);
  const tries = [
    "kick c",
    "ban c",
    "unban c",
    "bans",
    "mute c",
    "unmute c",
    "promote b",
    "demote a",
    "whitelist enable",
  ];
  for (const line of [
    ...tries,
    "config set name x",
    "save",
    "load 0",
    "pause",
    "resume",
    "speed fast",
    "quit",
    "gift 0 1",
  ]) {
    for (const match of [b, watcher]) {
      expect(await ask(match, `/${line}`)).toBe(`Only an admin may use /${line.split(" ")[0]}.`);
    }
  }
  expect(await ask(b, "/players keys")).toBe("Only an admin may see keys and addresses.");
  const steady = (text) => text.replace(/"ping":\d+/g, "");
  const after = JSON.stringify([await ask(a, "/config"), a.players, probe(a).accessLists()]);
  expect([steady(after), a.status, a.speed]).toEqual([steady(before), "running", "normal"]);
});

test("anyone can ask about the match", async () => {
  const { table, matches, ask } = await setUp(2, { seed: "oak" });
  const [a, b] = matches;
  await table.join("w", { spectate: true });
  a.addComputer({ name: "Robot" });
  await table.advance(62_000);
  expect((await ask(b, "/players")).replace(/\d+ ms/g, "N ms")).toBe(
    "Players (4):\n  a (online) #0, admin\n  b (online) #1, N ms\n  w (online) spectator, N ms\n  Robot (computer) #2",
  );
  expect(await ask(b, "/p o c")).toBe("Online players (3):");
  expect(await ask(b, "/admins")).toBe("Admins (1):\n  a (online)");
  expect(await ask(b, "/time")).toMatch(/^1 minute, \d seconds \(tick 12\d\d\)$/);
  expect(await ask(b, "/seed")).toBe("oak");
  expect(await ask(b, "/VERSION")).toMatch(/^diary 1\.0\.0, on Lockstride \d/);
});

test("text without a slash is chat, and chat with one is a command that only its sender sees", async () => {
  const { table, matches, ask } = await setUp(3);
  const [a, b, c] = matches;
  expect(await ask(b, "hello all")).toBe("");
  b.chat("/admins");
  await table.advance(500);
  expect(await ask(b, "/whisper c  meet me north")).toBe("");
  await table.advance(500);
  expect(lines(a)).toEqual(["b: hello all"]);
  expect(lines(b)).toEqual(["b: hello all", ": Admins (1):", ":   a (online)", "b: meet me north"]);
  expect(c.heard.chat[1]).toEqual({ seat: 1, name: "b", text: "meet me north", to: [2] });
});

test("a kick shows its reason, and lasts five minutes", async () => {
  const { table, matches, ask, refusalOf } = await setUp(2);
  const [a, b] = matches;
  expect(await ask(a, "/kick B too loud")).toBe("b was kicked: too loud");
  await table.advance(500);
  expect([b.closedWith, b.heard.closed]).toEqual(["kicked", ["You were kicked by an admin: too loud"]]);
  expect(a.state.comings.at(-1)).toMatch(/^kicked 1/);
  expect(await refusalOf("b", { identity: "secret of b" })).toMatchObject({ code: "kicked" });
  await table.advance(300_000);
  expect(await refusalOf("b", { identity: "secret of b" })).toBe("got in");
});

test("a name with spaces goes in quotes, and is never mistaken for a shorter one", async () => {
  const { table, matches, ask } = await setUp(2);
  const [a] = matches;
  await table.join("c", { name: 'b "Jr" two' });
  await table.join("d", { name: "b Sr" });
  expect(await ask(a, "/ban b sr")).toMatch(/^Put the name in quotes, to tell "b Sr" from "b"\. Usage: \/ban/);
  expect(await ask(a, '/kick "b Sr')).toMatch(/^A quote is not closed/);
  expect(await ask(a, "/kick bb")).toBe('"bb" is not here. Did you mean "b"?');
  expect(await ask(a, "/kick a")).toMatch(/^That is the host/);
  expect(await ask(a, "/kick “b Sr” bye now")).toBe("b Sr was kicked: bye now");
  expect(await ask(a, '/kick "b \\"Jr\\" two"')).toBe('b "Jr" two was kicked.');
  expect(await ask(a, "/kick #1")).toBe("b was kicked.");
  await table.advance(200);
  expect(a.players).toHaveLength(1);
});

describe("a ban", () => {
  test("covers the name in any case and the key under any name, until it is lifted", async () => {
    const { table, matches, ask, refusalOf } = await setUp(2);
    const [a, b] = matches;
    expect(await ask(a, "/ban b map hack")).toBe("b was banned: map hack.");
    await table.advance(500);
    const refusal = { code: "banned", message: "You are banned from this match: map hack" };
    expect([b.closedWith, b.heard.closed[0]]).toEqual([refusal.code, refusal.message]);
    expect(a.state.comings.at(-1)).toMatch(/^banned 1/);
    expect(await refusalOf("x", { name: "Ｂ" })).toMatchObject(refusal);
    expect(await refusalOf("y", { identity: "secret of b", spectate: true })).toMatchObject(refusal);
    expect(await refusalOf("b", { name: "neighbour" })).toBe("got in");
    expect(await ask(a, "/bans")).toBe("Banned players (1):\n  b: map hack");
    expect(await ask(a, "/unban B")).toBe("b was unbanned.");
    expect((await table.join("z", { name: "b", identity: "secret of b" })).seat).toBe(1);
  });

  test("covers the address when asked to", async () => {
    const { matches, ask, refusalOf } = await setUp(2);
    await ask(matches[0], "/ban --ip b");
    expect(await refusalOf("b", { name: "innocent" })).toMatchObject({ code: "banned" });
    expect(await refusalOf("c")).toBe("got in");
    expect(await ask(matches[0], "/ban --ip nobody")).toMatch(/address is unknown/);
  });

  test("reaches the key of a player who has left, and a spectator", async () => {
    const { table, matches, ask, refusalOf } = await setUp(2);
    const watcher = await table.join("w", { spectate: true });
    await table.network.run(matches[1].leave());
    await table.advance(300);
    await ask(matches[0], "/ban b");
    await ask(matches[0], "/ban w");
    expect(await refusalOf("x", { identity: "secret of b" })).toMatchObject({ code: "banned" });
    expect(watcher.closedWith).toBe("banned");
  });
});

test("bans, admins, mutes and settings outlive the host", async () => {
  const { table, matches, ask } = await setUp(5);
  const [a, b, c, d] = matches;
  for (const line of ["/ban e", "/promote c", "/mute d", "/config set password oak"]) await ask(a, line);
  await table.advance(500);
  await table.network.run(a.leave());
  await table.until(() => d.master === 1 && d.status === "running" && c.status === "running");
  await expect(table.join("x", { name: "E", password: "oak" }, b)).rejects.toMatchObject({ code: "banned" });
  await expect(table.join("y", {}, b)).rejects.toMatchObject({ code: "wrong-password" });
  d.chat("anyone?");
  await table.advance(500);
  expect([lines(b), lines(d)]).toEqual([[], [": You are muted, so nobody saw that."]]);
  for (const line of ["/whisper b psst", "psst"]) expect(await ask(d, line)).toMatch(/muted/);
  expect(await ask(c, "/unmute d")).toBe("d was unmuted.");
  expect(await ask(d, "thanks")).toBe("");
  expect(lines(b)).toEqual(["d: thanks"]);
});

test("admin rights go to a key, never to a name that anyone could type", async () => {
  const { table, matches, ask } = await setUp(2);
  const [a, b] = matches;
  expect(await ask(a, "/promote stranger")).toMatch(/a name proves nothing/);
  expect(await ask(a, "/promote b")).toBe("b is an admin, by identity key.");
  expect(await ask(b, "/quit")).toBe("Only the host can make the host leave.");
  await table.network.run(b.leave());
  await table.advance(300);
  const namesake = await table.join("x", { name: "b" });
  const back = await table.join("y", { identity: "secret of b" });
  expect([namesake, back].map(({ seat }) => a.players.find((it) => it.seat === seat).admin)).toEqual([false, true]);
  expect(await ask(a, "/demote y")).toBe("y is no longer an admin.");
  expect(await ask(back, "/bans")).toBe("Only an admin may use /bans.");
  expect(await ask(a, "/admins")).toBe("Admins (1):\n  a (online)");
});

test("an enabled whitelist lets in those on it, and keeps those who are in", async () => {
  const { matches, ask, refusalOf } = await setUp(2);
  const [a, b] = matches;
  const key = fingerprintOf(keysFromIdentity("Cy's key").publicKey);
  expect(await ask(a, "/whitelist add Cy")).toMatch(/a name proves nothing.*NAME KEY/);
  expect(await ask(a, "/whitelist add Cy Young")).toMatch(/32 hex digits.*quotes/);
  expect(await ask(a, `/whitelist add Cy ${key.toUpperCase()}`)).toMatch(/^Cy is on the whitelist, by identity key/);
  expect(await refusalOf("early")).toBe("got in");
  expect(await ask(a, "/whitelist enable")).toBe("The whitelist is enabled (1):\n  Cy");
  expect(await refusalOf("late")).toMatchObject({ code: "not-allowed", message: expect.stringContaining("whitelist") });
  const impostor = await refusalOf("d", { name: "Cy", identity: "another key" });
  expect(impostor.message).toContain(fingerprintOf(keysFromIdentity("another key").publicKey));
  expect([await refusalOf("c", { name: "CY", identity: "Cy's key" }), b.status]).toEqual(["got in", "running"]);
});

test("the console, chat and joining work in a pause, and /load takes everyone back", async () => {
  const { table, matches, ask } = await setUp(2);
  const [a, b] = matches;
  expect(await ask(b, "/pause")).toBe("The game is paused.");
  const { tick } = a;
  expect(await ask(a, "/save 7")).toMatch(`Kept as 7 in memory only, at tick ${tick}.`);
  expect((await table.join("c")).status).toBe("paused");
  expect(await ask(b, "/speed 2")).toBe("The speed is faster, 2 times the tick rate.");
  await ask(b, "/resume");
  await table.advance(2000);
  expect(a.tick).toBeGreaterThan(tick + 70);
  expect(await ask(a, "/load 8")).toMatch(/^There is no save 8/);
  expect(await ask(a, "/load ../7")).toMatch(/whole number from 0 to 999/);
  expect(await ask(a, "/load 7")).toBe(`Loaded save 7, at tick ${tick}.`);
  await table.advance(600);
  expect(b.tick).toBeLessThan(tick + 30);
  await table.advance(3000);
  await table.expectInSync();
});

test("a game's admin command runs everywhere, from a player or a server, also in a pause", async () => {
  const { table, matches, ask } = await setUp(3, { dedicated: true });
  const [server, b, c] = matches;
  expect(await ask(server, "/gift c 5 a good   game")).toBe("Done.");
  await ask(server, "/promote b");
  await ask(b, "/pause");
  expect(await ask(b, "/gift hp=2 why=luck to=#1")).toBe("Done.");
  expect(await ask(b, '/gift {"to": 0, "hp": 1}')).toBe("Done.");
  expect(await ask(b, "/gift c 13")).toBe("Refused: that is unlucky");
  expect(await ask(b, "/gift c many")).toMatch(/hp.*"many".* Usage: \/gift TO HP \[WHY\]$/);
  expect(await ask(b, "/gift 7 1")).toMatch(/^Refused/);
  await ask(b, "/resume");
  await table.expectInSync();
  expect(c.state.units.map(({ hp }) => hp)).toEqual([101, 107]);
  expect(c.state.comings.slice(2)).toEqual([
    "server (-1) gave a good   game",
    "b (0) gave luck",
    "b (0) gave undefined",
  ]);
});

test("a line to a master that is gone fails, and is not run later", async () => {
  const { table, matches, ask } = await setUp(2, { dedicated: true });
  const [server, b] = matches;
  b.impair({ loss: 1 });
  const lost = b.console("hello?").catch((error) => error.code);
  await table.until(() => b.status === "reconnecting");
  await expect(ask(b, "/players")).rejects.toMatchObject({ code: "unreachable" });
  b.impair({});
  expect(await table.network.run(lost)).toBe("timed-out");
  expect([b.status, lines(server)]).toEqual(["running", []]);
});

test("impair adds its latency in both directions", async () => {
  const { table, matches } = await setUp(2);
  matches[1].impair({ latency: 100 });
  await table.advance(10_000);
  expect(matches[1].stats.roundTrip).toBeCloseTo(300, -1.5);
  expect(() => matches[1].impair({ loss: 2 })).toThrow(/from 0 to 1/);
});

test("no line breaks the console, or prints a control character", async () => {
  const { table, matches, ask } = await setUp(2, { dedicated: true });
  const names = (await ask(matches[0], "/help")).match(/^\/\w+/gm).filter((name) => name !== "/quit");
  const word = fc.oneof(
    fc.constantFrom(
      "get",
      "set",
      "add",
      "b",
      "#0",
      "--ip",
      '"',
      '""',
      "tags",
      "max-players",
      "1",
      "hp=",
      "{",
      "__proto__",
    ),
    fc.string({ unit: "binary", maxLength: 40 }),
  );
  for (const [name, words] of fc.sample(fc.tuple(fc.constantFrom(...names), fc.array(word, { maxLength: 4 })), {
    seed: 1,
    numRuns: 500,
  })) {
    await table.advance(200);
    expect((await ask(matches[0], [name, ...words].join(" "))).replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }
});
