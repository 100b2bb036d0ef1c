import { join } from "lockstride";
import { serve } from "lockstride/server";
import { expect, test } from "vitest";
import { diaryGame, Table } from "../match/harness.ts";
import { folderWith, serveCounter, until } from "./rig.ts";

async function lobby(changes = {}) {
  const table = new Table({}, diaryGame(changes));
  const { network, game } = table;
  const server = await network.run(serve(game, { lobby: true, platform: table.machine("s") }));
  const enter = (name) => network.run(join(game, `s:${server.port}`, { name, platform: table.machine(name) }));
  const [a, b] = [await enter("a"), await enter("b")];
  const type = (line) => network.run(server.console(line));
  await type("/promote a");
  const settled = async () => {
    await table.advance(2000);
    return [server.match.status, a.status, b.status].join();
  };
  expect(await settled()).toBe(WAITING);
  return { table, a, b, type, settled };
}

const [WAITING, PLAYING] = ["lobby,lobby,lobby", "running,running,running"];

test("a dedicated server starts once all are ready, and again after a rematch", async () => {
  const { a, b, settled } = await lobby();
  for (let round = 0; round < 2; round++) {
    a.ready();
    expect(await settled()).toBe(WAITING);
    b.ready();
    expect(await settled()).toBe(PLAYING);
    a.rematch();
    expect(await settled()).toBe(WAITING);
  }
});

test("an admin's start() counts as being ready, and nobody else may start", async () => {
  const { table, a, b, settled } = await lobby();
  expect(() => a.start()).toThrow("Not ready: b.");
  b.ready();
  expect(await settled()).toBe(WAITING);
  expect(() => b.start()).toThrow("Only an admin");
  expect(await table.network.run(b.console("/start"))).toMatch("Only an admin");
  a.start();
  expect(await settled()).toBe(PLAYING);
});

test("/start waits for nobody to be ready, and every way obeys checkStart", async () => {
  const { a, b, type, settled } = await lobby({ checkStart: (_, { fog }) => fog || "Turn the fog on." });
  a.ready();
  b.ready();
  expect(await settled()).toBe(WAITING);
  expect(() => a.start()).toThrow("Turn the fog on.");
  expect(await type("/start")).toMatch("Turn the fog on.");
  a.setOptions({ fog: true });
  expect(await settled()).toBe(WAITING);
  expect(await type("/start")).toBe("The game starts.");
  expect(await settled()).toBe(PLAYING);
  expect(await type("/start")).toMatch("already started");
});

test("a setup that throws is reported once, and the lobby stays", async () => {
  const { table, a, b, settled } = await lobby({ setup: () => JSON.parse("{") });
  a.ready();
  b.ready();
  expect(await settled()).toBe(WAITING);
  expect(table.warnings()).toEqual([expect.stringMatching(/cannot start.*setup/)]);
});

test("a server that is given a save waits for its players, also after a restart", async () => {
  const before = await serveCounter();
  await before.enter("Ada");
  const files = folderWith({ "evening.save": await before.match.save() });
  const options = { dataDir: files.path("world"), startServer: files.path("evening.save") };
  await (await serveCounter(options)).close();
  const server = await serveCounter(options);
  expect(server.match).toMatchObject({ status: "lobby", absent: [{ seat: 0, name: "Ada" }] });
  const ada = await server.enter("Ada");
  await until(() => ada.status === "running");
  expect(ada.seat).toBe(0);
});
