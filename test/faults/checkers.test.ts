import { afterEach, describe, expect, it, vi } from "vitest";
import { Simulation } from "../../src/game/simulation.ts";
import { plant } from "../support/probe-patches.ts";
import type { Fault, Plan } from "./plan.ts";
import { runTrial } from "./trial.ts";

function planWith(...faults: Fault[]): Plan {
  return {
    seed: 1,
    tickRate: 10,
    parts: ["a", "b", "c"].map((name) => ({ name, spectate: false, isLate: false, drift: 0 })),
    conditions: { latency: 25, jitter: 0, loss: 0, burst: 1, duplicate: 0, reorder: 0 },
    options: {
      pacing: "flow",
      batched: true,
      sendPeriod: 1,
      lobby: false,
      dedicated: false,
      onDesync: "repair",
      seatHoldMs: 5000,
    },
    startAtMs: 0,
    choice: "repair",
    thinkMs: 0,
    faults,
    faultsForMs: faults.length > 0 ? 4000 : 1500,
  };
}

const CALM = planWith();
/** The others go on without the host, which then has to come back and give up its own timeline. */
const SPLIT = planWith({
  kind: "partition",
  target: "a",
  atMs: 500,
  forMs: 3500,
  allies: [],
  bridges: [],
  cuts: "both",
});
/** The guest of two is cut off for longer than its seat is held. */
const DUEL = {
  ...planWith({ kind: "partition", target: "b", atMs: 500, forMs: 8000, allies: [], bridges: [], cuts: "both" }),
  parts: CALM.parts.slice(0, 2),
  faultsForMs: 9000,
  hasChat: true,
};
const LOAD = planWith(...[500, 1500, 2500].map((atMs) => ({ kind: "load", target: "a", atMs, forMs: 110 }) as const));
const BLUNDER = planWith({ kind: "throw", target: "b", atMs: 500, count: 1 });
const DESYNC = planWith({ kind: "desync", target: "b", atMs: 500 });

const failuresOf = async (plan: Plan) => (await runTrial(plan)).failures;

afterEach(() => {
  vi.restoreAllMocks();
});

it("finds nothing wrong in these plans while the library is whole", async () => {
  for (const plan of [CALM, SPLIT, DUEL, LOAD, BLUNDER, DESYNC]) expect(await failuresOf(plan)).toEqual({});
});

describe("a fault planted in the library is caught", () => {
  it("states: machines drift apart where the checksum does not look", async () => {
    const { step } = Simulation.prototype;
    let steps = 0;
    vi.spyOn(Simulation.prototype, "hashState").mockReturnValue(0);
    vi.spyOn(Simulation.prototype, "step").mockImplementation(function (this: Simulation) {
      step.call(this);
      if (++steps === 20) (this.state as { luck: number }).luck++;
    });
    expect(await failuresOf(CALM)).toEqual({ states: expect.stringContaining("after the same turns") });
  });

  it.each([
    ["twice", (commands: Uint8Array[]) => [...commands, ...commands]],
    ["out of order", (commands: Uint8Array[]) => commands.reverse()],
  ])("commands: the master seals them %s", async (_, spoil) => {
    plant.spoiledTurns(spoil);
    expect((await failuresOf(CALM)).commands).toContain("ran the notes of");
  });

  it("commands: a rewind undoes them in silence", async () => {
    plant.silentRewind();
    expect(await failuresOf(DUEL)).toEqual({ commands: expect.stringContaining("neither ran") });
  });

  it("commands: they run in the game that was loaded meanwhile", async () => {
    plant.staleCommandsRun();
    expect((await failuresOf(LOAD)).commands).toContain("in another game");
  });

  it("chat: a line that was lost is not sent again", async () => {
    plant.chatNotResent();
    expect(await failuresOf(DUEL)).toEqual({ chat: expect.stringContaining("has not heard") });
  });

  it("play: the newer epoch wins a tie", async () => {
    plant.newerEpochWinsTies();
    expect((await failuresOf(DUEL)).play).toContain("a#0 stayed connected");
  });

  it("epochs: a successor goes on in its predecessor's epoch", async () => {
    plant.successorKeepsEpoch();
    expect((await failuresOf(SPLIT)).epochs).toContain("two masters in epoch 1");
  });

  it("holds: a silent player's time runs too fast", async () => {
    plant.silenceCountsDouble();
    expect(await failuresOf(SPLIT)).toEqual({ holds: expect.stringContaining("gave up on") });
  });

  it("queues: sealed commands are never let go of", async () => {
    plant.outboxNeverConfirmed();
    expect((await failuresOf(CALM)).queues).toContain("unsealed commands");
  });

  it("warnings: a part of the master throws once", async () => {
    plant.masterThrowsOnce();
    expect(await failuresOf(CALM)).toEqual({
      warnings: expect.stringContaining("planted"),
      closings: expect.stringContaining("internal error"),
    });
  });

  it("seats: the session that orders turns goes its own way", async () => {
    plant.orderingForgetsWhoPlayed();
    expect(await failuresOf(CALM)).toEqual({ seats: expect.stringContaining("orders by") });
  });

  it("closings: a machine gives up for nothing", async () => {
    plant.followerGivesUp();
    expect(await failuresOf(CALM)).toEqual({ closings: expect.stringContaining("too-slow") });
  });

  it("convergence: two timelines never merge", async () => {
    plant.timelinesNeverMerge();
    expect(await failuresOf(SPLIT)).toEqual({ convergence: expect.stringContaining("play apart") });
  });

  it("convergence: a desync is never repaired", async () => {
    plant.desyncsIgnored();
    expect(await failuresOf(DESYNC)).toEqual({ convergence: expect.stringContaining("out of sync") });
  });
});
