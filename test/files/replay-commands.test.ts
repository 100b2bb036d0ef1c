import { defineGame, openReplay, t } from "lockstride";
import { expect, test } from "vitest";
import { Table } from "../match/harness.ts";

const game = defineGame({
  name: "orders",
  version: "1",
  input: { x: t.int(0, 9) },
  events: t.type<string>(),
  setup: () => ({ total: 0 }),
  commands: (command) => ({
    add: command({
      args: { list: t.list(t.int(0, 9), 9) },
      check: (_state, { list }) => list.length > 0,
      run(state, { list }, ctx) {
        if (list[0] === 9) throw new Error("nine");
        state.total += list.pop()!;
        ctx.emit(`total ${state.total}`);
      },
    }),
    relay: command({ run: (_state, _args, ctx) => ctx.run(ctx.player.seat, "add", { list: [1] }) }),
    wipe: command({ admin: true, run: (state) => void Object.assign(state, { total: 0 }) }),
  }),
});

test("a replay raises each command that ran, before its events, and none during a seek", async () => {
  const table = new Table({}, game);
  const server = await table.host({ dedicated: true });
  const b = await table.join("b");
  b.setInput({ x: 3 });
  for (const list of [[1, 2], [], [9], [3]]) b.send("add", { list });
  b.send("relay");
  await table.advance(500);
  server.pause();
  await table.advance(200);
  await table.network.run(server.console("/wipe"));
  b.send("add", { list: [4] });
  await table.advance(300);
  server.resume();
  await table.advance(500);

  const replay = await openReplay(game, await table.network.run(b.replay()));
  const heard: unknown[] = [];
  for (const name of ["command", "event"] as const) replay.on(name, (payload) => heard.push(payload));
  while (replay.step());
  expect(heard).toEqual([
    { seat: 0, name: "add", args: { list: [1, 2] } },
    "total 2",
    { seat: 0, name: "add", args: { list: [3] } },
    "total 5",
    { seat: 0, name: "relay", args: {} },
    "total 6",
    { seat: -1, name: "wipe", args: {} },
    { seat: 0, name: "add", args: { list: [4] } },
    "total 4",
  ]);
  heard.length = 0;
  replay.seek(0);
  replay.seek(replay.length);
  expect([heard, replay.state.total]).toEqual([[], 4]);
});
