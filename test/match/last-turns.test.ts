import { describe, expect, test } from "vitest";
import { diary, diaryGame, Table } from "./harness.ts";

const stepping = (atTick100) =>
  diaryGame({
    step(state, ctx) {
      diary.step(state, ctx);
      if (ctx.tick === 100) atTick100(ctx);
    },
  });

describe("a master's last turns run on a machine that cannot take over", () => {
  test.each([
    ["a server's player", { dedicated: true }, {}],
    ["a spectator", {}, { spectate: true }],
  ])("%s gets the result, when the master leaves as the game ends", async (_, hosting, joining) => {
    const table = new Table(
      {},
      stepping((ctx) => ctx.end({ winner: 1 })),
    );
    const a = await table.host(hosting);
    const b = await table.join("b", joining);
    a.on("status", (status) => status === "ended" && a.leave());
    await table.advance(8000);
    expect([b.status, b.tick, b.result]).toEqual(["closed", 100, { winner: 1 }]);
  });

  test("a server's player learns that the game failed", async () => {
    const table = new Table(
      {},
      stepping(() => JSON.parse("")),
    );
    await table.host({ dedicated: true });
    const b = await table.join("b");
    const codes = [];
    b.on("closed", (_, { code }) => codes.push(code));
    await table.advance(8000);
    expect([codes, b.tick]).toEqual([["game-error"], 99]);
  });
});

describe("a notice follows the events of its turn", () => {
  const order = (match) => {
    const heard: string[] = [];
    match.on("event", (event) => heard.push(`${event} under ${match.master}`));
    match.on("notice", ({ kind }) => heard.push(`notice ${kind}`));
    return heard;
  };
  const announcing = diaryGame({
    onJoin: (_, __, ctx) => ctx.emit("join"),
    onLeave: (_, __, ctx) => ctx.emit("leave"),
  });

  test("on the master", async () => {
    const table = new Table({}, announcing);
    const heard = order(await table.host());
    await table.join("b");
    expect(heard).toEqual(["join under 0", "notice joined"]);
  });

  test("on a successor", async () => {
    const table = new Table({}, announcing);
    const [a, b] = await table.seat(2);
    const heard = order(b);
    await table.network.run(a.leave());
    await table.advance(500);
    expect(heard.slice(0, 2)).toEqual(["leave under 0", "notice left"]);
  });
});
