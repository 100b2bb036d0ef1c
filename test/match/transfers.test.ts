import { describe, expect, test } from "vitest";
import { diary, diaryGame, PROBATION_MS, range, Table } from "./harness.ts";

/** Its state does not compress. */
const gameOf = (mapBytes) =>
  diaryGame({
    checksumEvery: 40,
    setup: (ctx) => ({ ...diary.setup(ctx), map: Uint8Array.from(range(mapBytes), () => ctx.random.int(0, 255)) }),
  });

async function lobbyOf(table, count, options) {
  const matches = await table.seat(count, { lobby: true, ...options });
  for (const match of matches.slice(1)) match.ready();
  await table.advance(500);
  return matches;
}

const wasNeverCutOff = ({ heard }) => !heard.status.includes("reconnecting") && heard.closed.length === 0;

describe("on a narrow uplink", () => {
  test("seven who join at once all get in", async () => {
    const table = new Table({}, gameOf(50_000));
    table.machine("a", { bandwidth: 16_000 });
    await table.host();
    const guests = await table.network.run(Promise.all([..."bcdefgh"].map((name) => table.joining(name))));
    expect(guests.every(wasNeverCutOff)).toBe(true);
  });

  test("more players than there are slots all load the start", async () => {
    const table = new Table({}, gameOf(50_000));
    const matches = await lobbyOf(table, 6, { uploadSlots: 2 });
    table.machine("a", { bandwidth: 16_000 });
    matches[0].start();
    await table.advance(4000);
    expect(matches[0].players.filter(({ progress }) => progress > 0 && progress < 100)).toHaveLength(2);
    await table.until(() => matches.every(({ status }) => status === "running"), 40_000);
    expect(matches.every(wasNeverCutOff)).toBe(true);
  });
});

describe("on a link so narrow that it takes minutes", () => {
  test("a join finishes", async () => {
    const table = new Table({}, gameOf(300_000));
    table.machine("b", { bandwidth: 2500 });
    await table.host();
    await table.join("b");
    expect(table.network.now).toBeGreaterThan(120_000);
  });

  test.each(["flow", "strict"])("a load finishes in %s pacing, and the others play meanwhile", async (pacing) => {
    const table = new Table({}, gameOf(300_000));
    const [a, b] = await lobbyOf(table, 2, { pacing });
    table.machine("b", { bandwidth: 2500 });
    a.start();
    await table.advance(100_000);
    expect([a.status, b.tick]).toEqual(["running", 0]);
    await table.until(() => b.status === "running", 120_000);
    await table.expectInSync();
    expect([wasNeverCutOff(b), b.heard.reset.length]).toEqual([true, 1]);
  });

  test.each([
    ["a player", 1],
    ["the master", 0],
  ])("%s is repaired", async (_, seat) => {
    const table = new Table({}, gameOf(500_000));
    const matches = await table.seat(3);
    await table.advance(PROBATION_MS);
    for (const name of ["b", "c"]) table.machine(name, { bandwidth: 5000 });
    matches[seat].state.size = 9;
    await table.until(() => matches[seat].heard.reset.length > 0, 400_000);
    expect([matches[seat].state.size, matches.every(wasNeverCutOff)]).toEqual([3, true]);
    expect(table.network.now).toBeGreaterThan(120_000);
  });
});

test("slow downloads to one address do not keep others out", async () => {
  const table = new Table({}, gameOf(200_000));
  table.machine("slow", { bandwidth: 8000 });
  await table.host({ uploadSlots: 2 });
  for (const n of range(3)) table.joining("slow", { name: `p${n}` }).catch(() => {});
  await table.advance(2000);
  await table.join("b");
  expect(table.network.now).toBeLessThan(5000);
});

test.each(["start", "load"])("the upload cap holds for a %s", async (how) => {
  const table = new Table({}, gameOf(100_000));
  const options = { uploadBytesPerSecond: 20_000 };
  const [a, b, c] = how === "start" ? await lobbyOf(table, 3, options) : await table.seat(3, options);
  if (how === "load") await table.network.run(a.save(1));
  const before = table.machine("a").traffic.sent;
  if (how === "start") a.start();
  else await table.network.run(a.load(1));
  await table.advance(5000);
  expect(table.machine("a").traffic.sent - before).toBeLessThan(5 * 25_000);
  await table.until(() => b.heard.reset.length === 1 && c.heard.reset.length === 1, 10_000);
});

describe("a clean leave while others load is acted on at once", () => {
  async function loading(bandwidths) {
    const table = new Table({}, gameOf(300_000));
    const matches = await lobbyOf(table, 3);
    for (const [name, bandwidth] of Object.entries(bandwidths)) table.machine(name, { bandwidth });
    matches[0].start();
    await table.advance(2000);
    return { table, matches };
  }

  test("the host's, before anyone has the game", async () => {
    const { table, matches } = await loading({ a: 50_000 });
    const [a, b, c] = matches;
    void a.leave();
    await table.until(() => c.master === 1 && c.status === "lobby" && b.players.length === 2, 1500);
  });

  test("the host's, who hands the match to one that has it", async () => {
    const { table, matches } = await loading({ b: 50_000 });
    const [a, b, c] = matches;
    void a.leave();
    await table.until(() => b.master === 2, 1500);
    await table.expectInSync([b, c]);
  });

  test("that of the one who is waited for", async () => {
    const { table, matches } = await loading({ b: 20_000 });
    void matches[1].leave();
    await table.until(() => matches[2].status === "running", 1500);
  });

  test("also when the host's last turns cannot get through in time", async () => {
    const table = new Table();
    const [a, b] = await table.seat(2);
    table.machine("a", { bandwidth: 10_000 });
    a.send("note", { n: 1, padding: new Uint8Array(60_000) });
    void a.leave();
    await table.until(() => b.master === 1 && b.players.length === 1, 2000);
  });
});
