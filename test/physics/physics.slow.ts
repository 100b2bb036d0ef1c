import { type DesyncReport, host, join, type Match } from "lockstride";
import { checkDeterminism, createNetwork } from "lockstride/testing";
import { expect, test } from "vitest";
import game from "../../examples/physics/game.ts";
import { start } from "../cli/processes.ts";

type Crates = Match<typeof game>;

/** Three players, of whom two join while the crates are tumbling. */
async function play() {
  const network = createNetwork({ seed: 1, latency: 30, jitter: 5, loss: 0.02 });
  const matches: Crates[] = [];
  const histories: Map<number, string>[] = [];
  const desyncs: DesyncReport[] = [];
  async function kickAbout(seconds: number): Promise<void> {
    for (let second = 0; second < seconds; second++) {
      for (const match of matches) {
        const { x } = ballOf(match).translation();
        match.send("kick", { x: x < 10 ? 100 : -100, y: -20 });
      }
      await network.advance(1000);
    }
  }
  for (const name of ["a", "b", "c"]) {
    const options = { name, platform: network.machine(name) };
    const match = await network.run(matches[0] ? join(game, `a:${matches[0].port}`, options) : host(game, options));
    const history = new Map<number, string>();
    match.on("tick", (tick) => history.set(tick, JSON.stringify([match.checksum, positionsOf(match)])));
    match.on("desync", (report) => desyncs.push(report));
    matches.push(match);
    histories.push(history);
    await kickAbout(2);
  }
  function expectAgreement(): void {
    const tick = Math.min(...matches.map((match) => match.tick));
    const first = histories[0]!;
    expect(histories.map((history) => history.get(tick))).toEqual(matches.map(() => first.get(tick)!.toString()));
    expect(JSON.parse(first.get(tick)!)[1]).not.toEqual(JSON.parse(first.get(tick - 10)!)[1]);
    expect(matches.map(({ status }) => status)).toEqual(["running", "running", "running"]);
  }
  return { matches, desyncs, kickAbout, expectAgreement };
}

function ballOf({ state, seat }: Crates) {
  return state.world.getRigidBody(state.balls.get(seat!)!);
}

function positionsOf({ state }: Crates) {
  return state.world.bodies.getAll().map((body) => body.translation());
}

test("late joiners get the physics world, and stay in sync", async () => {
  const { desyncs, kickAbout, expectAgreement } = await play();
  await kickAbout(5);
  expectAgreement();
  expect(desyncs).toEqual([]);
});

test.each([
  ["a follower", 2],
  ["the master", 0],
])("%s whose physics world is corrupted is repaired", async (_, seat) => {
  const { matches, desyncs, kickAbout, expectAgreement } = await play();
  // Until then the joiners have no vote.
  await kickAbout(6);
  const worlds = matches.map(({ state }) => state.world);
  ballOf(matches[seat]!).setTranslation({ x: 3, y: 9 }, true);
  await kickAbout(5);
  // One report for each machine. The two that were right voted alike, though one of them had restored a snapshot.
  expect(desyncs).toMatchObject(matches.map(() => ({ seats: [seat], undecided: false })));
  expect(desyncs[0]!.differences[0]!.path).toMatch(/^world\.save\(\)/);
  expect(matches.map(({ state }, index) => state.world !== worlds[index])).toEqual(worlds.map((_, i) => i === seat));
  expectAgreement();
});

test("the check passes it, although Rapier times its own steps", async () => {
  expect(await checkDeterminism(game, { ticks: 300 })).toMatchObject({ findings: [], ticks: 300 });
});

test("replaced worlds give their WebAssembly memory back", async () => {
  const { stdout, stderr } = await start(process.execPath, ["--import", "tsx", "test/physics/churn.ts"]).ended;
  expect(stdout, stderr).toMatch(/^\{/);
  const { dropped, kept } = JSON.parse(stdout);
  // As a control: 500 worlds that are kept have to show.
  expect(kept).toBeGreaterThan(1_000_000);
  expect(dropped).toBeLessThan(kept / 20);
});
