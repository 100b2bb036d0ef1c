import { readdirSync, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "lockstride";
import { startCoordinator } from "lockstride/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { randomOver, seedWords } from "../../../src/game/random.ts";
import { emptyFolder } from "../../cli/processes.ts";
import game from "./game.ts";
import { serverProgram } from "./processes.ts";

const KILLS = Number(process.env.KILLS ?? 16);
const SEED = process.env.SEED ?? "1";
const PATIENTLY = { timeout: 60_000, interval: 50 };
/** An autosave, and so a compaction, twice a second. */
const BUSY = { autosaveInterval: 0.001, options: { ground: 200_000 }, maxPlayers: 200, seatHoldMs: 600_000 };
const launch = serverProgram();

async function enter(target, name, options = {}) {
  const match = await join(game, target, { name, bind: "127.0.0.1", ...options });
  onTestFinished(() => match.leave());
  return match;
}

/** Resolves when the server begins to write a new journal. */
function rewriting(folder) {
  return new Promise((resolve) => {
    const watcher = watch(folder, (_, name) => {
      if (!name?.startsWith("world.journal.")) return;
      watcher.close();
      resolve();
    });
  });
}

test("kill -9 at any moment loses no tick, join or ban, and every command runs once", {
  timeout: KILLS * 15_000,
}, async () => {
  const random = randomOver(Uint32Array.from(seedWords(SEED)), () => {});
  const dataDir = emptyFolder();
  let server = launch({ ...BUSY, dataDir, port: 0 });
  const { port } = await server.ready();
  const address = `127.0.0.1:${port}`;
  const all = [await enter(address, "Ada"), await enter(address, "Bo"), await enter(address, "Cy", { spectate: true })];
  const players = all.slice(0, 2);
  const mishaps = [];
  for (const match of all)
    for (const event of ["rejected", "desync", "closed"]) match.on(event, (it) => mishaps.push(it));

  let sent = 0;
  const sending = setInterval(() => {
    for (const match of players) match.send("note", { n: sent });
    sent++;
  }, 100);
  onTestFinished(() => clearInterval(sending));
  const announced = new Set();
  const bans = [];
  let seenTick = 0;

  for (let kill = 0; kill < KILLS; kill++) {
    const visit = enter(address, `Guest${kill}`).then((guest) => void announced.add(`Guest${kill}`) ?? guest);
    server.signal("SIGUSR2");
    const moments = [
      () => sleep(random.int(0, 1500)),
      () => visit,
      () => rewriting(dataDir),
      () => server.printed(/banned/),
    ];
    await moments[kill % moments.length]();
    const { stdout } = await server.stop("SIGKILL");
    bans.push(...(stdout.match(/(?<=^banned )\w+/gm) ?? []));
    visit.then((guest) => guest.leave()).catch(() => {});

    if (kill % 3 === 0) {
      const written = rewriting(dataDir);
      const recovering = launch({ ...BUSY, dataDir, port });
      await recovering.printed(/opening/);
      await Promise.race([sleep(random.int(0, 400)), written]);
      await recovering.stop("SIGKILL");
    }
    seenTick = Math.max(seenTick, ...all.map(({ tick }) => tick));
    const joined = [...announced, ...all.flatMap(({ state }) => state.joined)];
    server = launch({ ...BUSY, dataDir, port });
    const found = await server.ready();
    expect(found.tick).toBeGreaterThanOrEqual(seenTick);
    expect(found.joined).toEqual(expect.arrayContaining(joined));
    for (const name of bans) expect(found.bans).toContain(name);
  }

  clearInterval(sending);
  const expected = Array.from({ length: sent }, (_, n) => n);
  await vi.waitFor(
    () => expect(all.map(({ state }) => state.notes.length)).toEqual(all.map(() => 2 * sent)),
    PATIENTLY,
  );
  for (const { state } of all) {
    for (const { seat } of players)
      expect(state.notes.filter((it) => it.seat === seat).map(({ n }) => n)).toEqual(expected);
  }
  expect(mishaps).toEqual([]);
  expect(bans.length * announced.size).toBeGreaterThan(0);
  expect((await server.stop()).code).toBe(0);
  expect(readdirSync(dataDir, { recursive: true }).filter((name) => /aside|unfinished|lock$/.test(name))).toEqual([]);
});

test("a first start that is killed leaves a folder that the next can use", async () => {
  const dataDir = emptyFolder();
  for (const moment of [() => sleep(5), () => sleep(30), () => rewriting(dataDir)]) {
    const first = launch({ ...BUSY, dataDir, port: 0 });
    await first.printed(/opening/);
    await moment();
    await first.stop("SIGKILL");
  }
  const { port } = await launch({ ...BUSY, dataDir, port: 0 }).ready();
  expect((await enter(`127.0.0.1:${port}`, "Ada")).state.ground).toHaveLength(200_000);
});

test("the invite code outlives a crash, and its players find the server at another port", async () => {
  const service = await startCoordinator({ port: 0, bind: "127.0.0.1" });
  onTestFinished(() => service.close());
  const options = { dataDir: emptyFolder(), port: 0, coordinator: `http://127.0.0.1:${service.port}` };
  const first = launch(options);
  const { invite } = await first.ready();
  const ada = await enter(invite, "Ada", { coordinator: options.coordinator });
  await first.stop("SIGKILL");
  ada.send("note", { n: 1 });
  expect(await launch(options).ready()).toMatchObject({ invite, joined: ["Ada"] });
  await vi.waitFor(() => expect(ada.state.notes).toEqual([{ seat: 0, n: 1 }]), PATIENTLY);
});

test("a second server is refused, also while the first is frozen", async () => {
  const options = { dataDir: emptyFolder(), port: 0 };
  const first = launch(options);
  await first.ready();
  first.signal("SIGSTOP");
  expect(await launch(options).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Another server \(process/),
  });
});
