import { describe, expect, test } from "vitest";
import { diary, diaryGame, longestGap, PROBATION_MS, Table } from "./harness.ts";

const votesAgainst = (match, name) => match.players.find((player) => player.name === name).votes;
const editedFrom = (tick) =>
  diaryGame({
    step(state, ctx) {
      diary.step(state, ctx);
      if (ctx.tick >= tick) state.size++;
    },
  });

describe("kick votes", () => {
  test("cannot be cast against a connected host or admin, but can against a silent one", async () => {
    const table = new Table();
    const [a, b, c, d] = await table.seat(4);
    await table.network.run(a.console("/promote b"));
    await table.advance(500);
    for (const seat of [0, 1]) expect(() => c.voteKick(seat)).toThrow(/cannot be voted out/);
    table.machine("b").disconnect();
    await table.advance(3000);
    for (const match of [a, c, d]) match.voteKick(1);
    await table.until(() => a.players.length === 3, 1000);
    expect(b.status).toBe("reconnecting");
  });

  test("from two connections of one person are one vote", async () => {
    const table = new Table();
    await table.host({ dedicated: true });
    const [b, ...tabs] = [await table.join("b"), await table.join("c"), await table.join("c", { name: "c2" })];
    for (const tab of tabs) tab.voteKick(b.seat);
    await table.advance(2000);
    expect(b.status).toBe("running");
    (await table.join("d")).voteKick(b.seat);
    await table.until(() => b.closedWith === "kicked", 1000);
  });

  test("need neither the target's other connection, nor a voter's", async () => {
    const table = new Table();
    const [a, b] = await table.seat(3);
    await table.join("c", { name: "c2" });
    await table.join("b", { name: "b2" });
    for (const match of [a, b]) match.voteKick(2);
    await table.until(() => table.matches[2].closedWith === "kicked", 1000);
  });

  test("stay with their player through a load that renumbers the seats", async () => {
    const table = new Table();
    const a = await table.host({ dataDir: "data", identity: "a" });
    for (const name of ["d", "c", "b"]) await table.join(name, { identity: `secret of ${name}` });
    await table.network.run(a.save(1));
    for (const match of table.matches.splice(0).reverse()) await table.network.run(match.leave());
    const [host, b, c, d] = await table.seat(4, { dataDir: "data", identity: "a" });
    for (const match of [host, c]) match.voteKick(b.seat);
    await table.advance(500);
    await table.network.run(host.load(1));
    await table.advance(1000);
    expect([b.seat, votesAgainst(c, "b"), votesAgainst(c, "d")]).toEqual([3, [0, 2], []]);
    d.voteKick(b.seat);
    await table.until(() => b.closedWith === "kicked", 1000);
  });

  test.each(["leaves", "drops"])("last while their player %s and returns", async (how) => {
    const table = new Table();
    const [a, b, c, d] = await table.seat(4);
    for (const match of [a, c]) match.voteKick(1);
    await table.advance(500);
    if (how === "leaves") await table.network.run(b.leave());
    else table.machine("b").crash();
    await table.advance(4000);
    const back = await table.join("b", { identity: "secret of b" });
    await table.advance(500);
    expect(votesAgainst(c, "b")).toEqual([0, 2]);
    d.voteKick(back.seat);
    await table.until(() => back.closedWith === "kicked", 1000);
  });

  test("bar a player who pulls the cable before the last of them", async () => {
    const table = new Table();
    const [a, , c, d] = await table.seat(4);
    for (const match of [a, c]) match.voteKick(1);
    table.machine("b").crash();
    await table.advance(3000);
    d.voteKick(1);
    await table.advance(500);
    await expect(table.join("b", { identity: "secret of b" })).rejects.toMatchObject({ code: "kicked" });
  });
});

describe.each(["repair", "ask"])("under %s, a newcomer with other rules", (onDesync) => {
  test.each(["flow", "strict"])("is refused in %s pacing, is never seated and halts nothing", async (pacing) => {
    const table = new Table();
    const a = await table.host({ onDesync, pacing });
    await expect(table.join("b", {}, a, editedFrom(0))).rejects.toMatchObject({
      code: "incompatible",
      message: expect.stringContaining("The first difference is size"),
    });
    await table.advance(1000);
    expect([a.status, a.state.comings.length, a.heard.reset, longestGap(a)]).toEqual(["running", 1, [], 50]);
  });

  test("outvotes nobody, however many come, and is put out when it differs again after a repair", async () => {
    const table = new Table();
    const a = await table.host({ onDesync });
    const guests = await table.network.run(
      Promise.all(["b", "c", "d"].map((name) => table.joining(name, {}, a, editedFrom(60)))),
    );
    await table.until(() => guests.every(({ status }) => status === "closed"));
    expect(guests.map(({ closedWith }) => closedWith)).toEqual(["incompatible", "incompatible", "incompatible"]);
    expect([a.state.size, a.heard.reset, a.heard.status]).toEqual([3, [], []]);
  });
});

test("one person with two connections has one vote on a desync", async () => {
  const table = new Table();
  const a = await table.host();
  const tabs = [await table.join("b"), await table.join("b", { name: "b2" })];
  await table.advance(PROBATION_MS);
  for (const tab of tabs) tab.state.size = 9;
  await table.until(() => a.heard.desync.length > 0);
  await table.expectInSync();
  expect([a.heard.reset, tabs[0].state.size]).toEqual([[], 3]);
});

describe("a halt", () => {
  async function halted(wrongSeats) {
    const table = new Table();
    const matches = await table.seatProven(5, { onDesync: "ask", seatHoldMs: 5000 });
    for (const seat of wrongSeats) matches[seat].state.size = 9;
    await table.until(() => matches.every((match) => match.heard.desync.length > 0));
    return { table, matches };
  }

  test("ends when the last of those who differ has left or timed out", async () => {
    const { table, matches } = await halted([1, 2]);
    const [a, b, , d, e] = matches;
    await table.network.run(b.leave());
    await table.advance(5000);
    expect(a.status).toBe("out-of-sync");
    table.machine("c").crash();
    await table.expectInSync([a, d, e]);
    expect(a.heard.desync).toHaveLength(1);
  });

  test("ends when it was the master who differed and left", async () => {
    const { table, matches } = await halted([0]);
    await table.network.run(matches[0].leave());
    await table.expectInSync(matches.slice(1));
    expect(matches[1].state.size).toBe(3);
  });
});
