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

/** With held input, which nobody changes, and a guest of each kind of prediction. The lead is over a tick. */
function predicting(plan: Plan): Plan {
  const modes = [false, true, "commands"] as const;
  const parts = plan.parts.map((part, index) => ({ ...part, predict: modes[index] }));
  return { ...plan, hasInput: true, parts, conditions: { ...plan.conditions, latency: 75 } };
}

const PREDICTED = predicting(CALM);
/** A load cuts off the ticks that were predicted. */
const PREDICTED_LOAD = predicting(LOAD);
const OUTAGE = predicting(
  planWith({ kind: "partition", target: "b", atMs: 500, forMs: 3000, allies: [], bridges: [], cuts: "both" }),
);
const CRASH = predicting(planWith({ kind: "crash", target: "b", atMs: 500, returnsAfterMs: undefined }));

const failuresOf = async (plan: Plan) => (await runTrial(plan)).failures;

afterEach(() => {
  vi.restoreAllMocks();
});

it("finds nothing wrong in these plans while the library is whole", async () => {
  for (const plan of [CALM, SPLIT, DUEL, LOAD, BLUNDER, DESYNC]) expect(await failuresOf(plan)).toEqual({});
});

it("nor in those with held input and prediction", async () => {
  for (const plan of [PREDICTED, PREDICTED_LOAD, OUTAGE, CRASH]) expect(await failuresOf(plan)).toEqual({});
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

  it.each([
    ["inputNotGivenAgain", OUTAGE, 'b#1 holds {"x":1,"press":1}, and the rules see'],
    ["silenceKeepsKeys", OUTAGE, "b is silent and holds keys down"],
    ["silenceUntold", CRASH, "still see b as connected"],
  ] as const)("input: %s", async (fault, plan, complaint) => {
    plant[fault]();
    expect((await failuresOf(plan)).input).toContain(complaint);
  });

  it("prediction: a rollback raises its tick again", async () => {
    plant.rollbackRepeatsTicks();
    expect(await failuresOf(PREDICTED)).toEqual({ prediction: expect.stringMatching(/predicted tick (\d+) after \1/) });
  });

  it.each([
    ["runs on through an outage", Number.POSITIVE_INFINITY, OUTAGE, "4 ticks ahead, and may be 3"],
    ["never runs ahead", 0, PREDICTED, "b#1 did not run ahead"],
  ])("prediction: a player %s", async (_, mostTicks, plan, complaint) => {
    plant.leadWith({ mostTicks });
    expect(await failuresOf(plan)).toEqual({ prediction: expect.stringContaining(complaint) });
  });

  it("prediction: the copy is not the state", async () => {
    plant.spoiledCopies((copy) => (copy as { state: { trail: number } }).state.trail++);
    expect(await failuresOf(PREDICTED)).toEqual({ prediction: expect.stringContaining("b#1 predicted {") });
  });

  it.each([
    ["never raised", "claim", () => [], "did not raise it"],
    ["raised twice under one id", "claim", (events) => [...events, ...events], "twice"],
    ["never cancelled", "expire", () => [], "without cancelling, for 0 that came true"],
    ["cancelled twice", "expire", (events) => [...events, ...events], "twice"],
    ["cancelled by another id", "expire", (events) => events.map((it) => ({ ...it, id: 0 })), "never had"],
  ] as const)("events: they are %s", async (_, method, spoil, complaint) => {
    plant.spoiledEvents(method, spoil);
    expect(await failuresOf(PREDICTED_LOAD)).toEqual({ events: expect.stringContaining(complaint) });
  });

  it("events: each run of a tick raises them anew", async () => {
    plant.rerunEventsAreNews();
    expect(await failuresOf(PREDICTED)).toEqual({ events: expect.stringContaining("for 1 that came true") });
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
