import { expect, test } from "vitest";
import { notesOf, range, Table } from "./harness.ts";

test("in a crowd, idle players send little, and chat, commands, silence and desyncs still get through", async () => {
  const table = new Table();
  const server = await table.host({ dedicated: true, maxPlayers: 4000 });
  const players = [];
  for (const n of range(36)) players.push(await table.join(`p${n}`));
  await table.advance(6000);
  const before = table.machine("p0").traffic.sent;
  await table.advance(4000);
  expect((table.machine("p0").traffic.sent - before) / 4).toBeLessThan(250);

  const [first, last] = [players[0], players[35]];
  for (const match of players) match.send("note", { n: 1 });
  last.chat("hello");
  await table.advance(250);
  expect(players.map(({ seat }) => notesOf(first, seat))).toEqual(players.map(() => [1]));
  expect(first.heard.chat.at(-1)).toMatchObject({ text: "hello" });

  last.state.units[0].hp = 1;
  await table.until(() => last.heard.reset.length > 0 && server.heard.desync.length > 0, 2000);
  table.machine("p35").disconnect();
  await table.until(() => !first.players[35].connected, 2500);
});
