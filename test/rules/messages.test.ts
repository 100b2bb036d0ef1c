import { expect, test } from "vitest";
import { MAX_CHAT_LENGTH } from "../../src/wire/limits.ts";
import { encodeMessage, type Message } from "../../src/wire/messages.ts";
import { PROBATION_MS, range } from "../match/harness.ts";
import { probe } from "../support/probe.ts";
import { chatOf, linkBetween, peerStatusOf, say, uplinkOf, voteAgainst } from "./inside.ts";
import { addressOf, createScene, type Player } from "./scene.ts";

const tell = (from: Player, to: Player, message: Message | Uint8Array) => () => say(linkBetween(from, to), message);
const seatsOf = (match: Player) => match.players.map(({ seat }) => seat);

function announcementOf(match: Player, number: number): Message {
  return { kind: "announce", epoch: { number, master: probe(match).fingerprint, seat: match.seat! } };
}

test("M1: a stranger may ask about the game, 200 times at once", async () => {
  const { a, accepts, refuses, stranger } = await createScene();
  const ask = ({ link }: Awaited<ReturnType<typeof stranger>>, times: number) =>
    range(times).map(() => say(link, { kind: "describe" }));
  const [modest, greedy] = [await stranger(), await stranger(a, "y")];
  await accepts(a, () => ask(modest, 200));
  await refuses(a, "M1", () => ask(greedy, 201));
  expect([modest.heard.length, greedy.heard.length]).toEqual([200, 200]);
  expect(modest.heard[0]).toMatchObject({ game: "diary", players: ["a", "b", "c"], hasPassword: false });
});

test("M1: one port may begin eight handshakes at once, and its links end unless they join", async () => {
  const { table, a, stranger } = await createScene();
  const { dial } = await stranger();
  await table.advance(1000);
  const links = range(9).map(() => dial(addressOf(a)));
  await table.advance(220);
  expect([links.filter(({ isOpen }) => isOpen).length, a.stats.dropped.M1]).toEqual([8, 1]);
  await table.advance(7000);
  expect(probe(a).links().length).toBe(2);
});

test("M2: everything else needs a member, and a kind that is meant for the receiver", async () => {
  const { a, b, c, accepts, refuses, stranger } = await createScene();
  const chat = (length: number) => chatOf("x".repeat(length));
  const said = {
    kind: "said",
    id: { author: "a", incarnation: 1, number: 1 },
    seat: 0,
    name: "a",
    text: "forged",
  } as const;
  const { link } = await stranger();
  const asked: Message[] = [chat(1), said, voteAgainst(b, 1), { kind: "progress", percent: 0 }];
  await refuses(a, { M2: 4 }, () => asked.map((message) => say(link, message)));
  await refuses(a, "M2", () => say(link, peerStatusOf(b, { matchId: "another" })));
  await refuses(a, "M2", tell(b, a, Uint8Array.of(200)));
  await refuses(a, "M2", tell(b, a, said));
  await refuses(c, "M2", tell(b, c, said));
  await refuses(c, "M2", tell(b, c, { kind: "refusal", code: "kicked", reason: "forged" }));
  await refuses(c, "M2", tell(a, c, chat(1)));
  await refuses(a, "D3", tell(b, a, chat(MAX_CHAT_LENGTH + 1)));
  await refuses(a, "D3", tell(b, a, encodeMessage(chat(5)).slice(0, -1)));
  await accepts(a, tell(b, a, chat(MAX_CHAT_LENGTH)));
  await accepts(a, tell(b, a, chatOf("\u001b[2J\u202eclean")));
  expect(c.heard.chat.map(({ text }) => text)).toEqual([chat(MAX_CHAT_LENGTH).text, "[2Jclean"]);
});

test("M3: a member is known by address and key, and by its host alone until its first handshake", async () => {
  const { table, b, d, refuses, spectator, stranger } = await createScene(4);
  const candidacy = { kind: "candidacy", number: 2, turn: 0, history: 0 } as const;
  // A candidacy that passes M3 goes on to M8, since the master is healthy.
  await refuses(b, "M8", tell(d, b, candidacy));
  const impostors = [await stranger(b, "d", "not d's key"), await stranger(b, "x", "secret of d")];
  for (const { link } of impostors) await refuses(b, "M3", () => say(link, candidacy));

  // Neither of these two is a successor, so they have never met.
  const s = await spectator();
  await table.advance(500);
  const first = await stranger(s, "d", "secret of d");
  await refuses(s, "M8", () => say(first.link, candidacy));
  const second = await stranger(s, "d", "secret of d");
  await refuses(s, "M3", () => say(second.link, candidacy));
});

test("M4: a kick names another seated player, and needs all the others", async () => {
  const { a, b, c, d, accepts, refuses, spectator } = await createScene(4);
  const s = await spectator();
  await accepts(a, () => a.addComputer());
  for (const seat of [0, 1, 4, 5]) await refuses(a, "M4", tell(b, a, voteAgainst(b, seat)));
  await refuses(a, "M4", tell(s, a, voteAgainst(b, 3)));
  await accepts(a, () => [a.voteKick(3), b.voteKick(3), say(uplinkOf(b), voteAgainst(b, 3))]);
  expect(c.players[3]!.votes).toEqual([0, 1]);
  await accepts(a, () => c.voteKick(3));
  expect([seatsOf(b), d.closedWith]).toEqual([[0, 1, 2, 4], "kicked"]);
});

test("M4: one vote is enough only against a silent player", async () => {
  const { table, a, accepts } = await createScene(2);
  await accepts(a, () => a.voteKick(1));
  await table.advance(3000);
  expect(seatsOf(a)).toEqual([0, 1]);
  table.network.machine("b").disconnect();
  await table.advance(2500);
  expect(a.state.comings.at(-1)).toMatch(/^voted out 1/);
});

test("M5: progress is 0 to 100", async () => {
  const { a, b, accepts, refuses } = await createScene();
  for (const percent of [0, 100, 99]) await accepts(a, tell(b, a, { kind: "progress", percent }));
  for (const percent of [101, 255]) await refuses(a, "M5", tell(b, a, { kind: "progress", percent }));
  const member = probe(a).member(probe(b).fingerprint)!;
  expect([member.progress, member.stage]).toEqual([99, "active"]);
});

test("M6: only the master halts the match or plays on", async () => {
  const { table, a, b, c, players, accepts, refuses } = await createScene(3, { onDesync: "ask" });
  await table.advance(PROBATION_MS);
  await refuses(players, { M6: 2 }, () => [probe(b).issue({ kind: "halt" }), probe(b).issue({ kind: "inquire" })]);
  c.state.size = 9;
  await table.until(() => players.every(({ heard }) => heard.desync.length > 0));
  expect(c.status).toBe("out-of-sync");
  await refuses(players, "M6", () => probe(b).issue({ kind: "playOn" }));
  const part: Message = { kind: "split", matchId: "ours", leader: probe(b).fingerprint, seats: [1, 2] };
  for (const victim of [a, c]) await refuses(victim, "M6", tell(b, victim, part));
  expect(() => b.resolveDesync("continue")).toThrow(/Only the master/);
  await accepts(players, () => a.resolveDesync("repair"));
  await table.advance(500);
  expect(c.status).toBe("running");
});

test("M7: only the master orders a load, of a readable save from 0 to 999", async () => {
  const { table, a, b, c, players, accepts, refuses } = await createScene();
  const load = probe(a).loadCommand;
  await refuses(players, "M7", () => probe(b).issue(load(0)));
  await refuses(players, "M7", () => probe(a).order(load(1000)));
  await refuses(players, "M7", () => probe(a).order({ ...load(0), world: load(0).world.slice(0, -1) }));
  await expect(a.load("../save" as never)).rejects.toMatchObject({ code: "invalid-option" });
  for (const save of [0, 999]) await accepts(players, () => probe(a).reload(save));
  expect(c.heard.reset.length).toBe(2);
  await table.expectInSync();
});

test("M8: an announcement is believed from the known master, or from one that took over by the rules", async () => {
  const { table, a, b, c, accepts, refuses } = await createScene();
  for (const victim of [a, c]) {
    await refuses(victim, "M8", tell(b, victim, announcementOf(b, 2)));
    await refuses(victim, "M8", tell(b, victim, announcementOf(a, 2)));
  }
  await refuses(a, "M8", tell(b, a, { kind: "follow", master: probe(b).fingerprint, address: addressOf(b) }));
  await refuses(c, "M8", () => linkBetween(b, c).sendPacket(Uint8Array.of(6, 2)));
  await refuses(c, "M8", tell(a, c, announcementOf(a, 0)));
  await refuses(c, "M8", tell(a, c, announcementOf(b, 2)));
  await accepts(c, tell(a, c, announcementOf(a, 1)));
  table.network.machine("a").crash();
  await table.until(() => c.master === 1);
  await table.expectInSync([b, c]);
  expect(c.stats.epoch).toBe(2);
});

test("M9: a skip passes once every connected player has cast it", async () => {
  const { table, a, b, c, players, accepts, refuses, spectator } = await createScene();
  const s = await spectator();
  await accepts(players, () => [a.voteSkip("intro"), b.voteSkip("intro"), c.voteSkip("outro")]);
  await refuses(a, "M9", tell(s, a, { kind: "voteSkip", label: "intro" }));
  await refuses(c, "M2", tell(b, c, { kind: "skip", label: "intro" }));
  expect(b.heard.skip).toEqual([]);
  await accepts(players, () => c.voteSkip("intro"));
  await accepts(players, () => [a.voteSkip("credits"), b.voteSkip("credits")]);
  expect([...players, s].map(({ heard }) => heard.skip)).toEqual(Array(4).fill(["intro"]));
  table.network.machine("c").disconnect();
  await table.advance(2500);
  expect(b.heard.skip).toEqual(["intro", "credits"]);
});
