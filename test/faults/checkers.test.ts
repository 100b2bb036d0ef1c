import { afterEach, describe, expect, it, vi } from "vitest";
import { LockstrideError } from "../../src/base/errors.ts";
import { Simulation } from "../../src/game/simulation.ts";
import { ChatLog } from "../../src/lockstep/chat-log.ts";
import { Inquiries } from "../../src/lockstep/desync/inquiries.ts";
import { Playback } from "../../src/lockstep/follower/playback.ts";
import type { Machine } from "../../src/lockstep/machine.ts";
import { Attendance } from "../../src/lockstep/master/attendance.ts";
import { CommandQueue } from "../../src/lockstep/master/command-queue.ts";
import { Master } from "../../src/lockstep/master/master.ts";
import { Votes } from "../../src/lockstep/master/votes.ts";
import { Outbox } from "../../src/lockstep/outbox.ts";
import { Rivals } from "../../src/lockstep/succession/rivals.ts";
import { EventDispatcher } from "../../src/match/event-dispatcher.ts";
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
    const { take } = CommandQueue.prototype;
    vi.spyOn(CommandQueue.prototype, "take").mockImplementation(function (this: CommandQueue, turn) {
      return spoil(take.call(this, turn));
    });
    expect((await failuresOf(CALM)).commands).toContain("ran the notes of");
  });

  it("commands: a rewind undoes them in silence", async () => {
    vi.spyOn(EventDispatcher.prototype, "rejected").mockReturnValue();
    expect(await failuresOf(DUEL)).toEqual({ commands: expect.stringContaining("neither ran") });
  });

  it("commands: they run in the game that was loaded meanwhile", async () => {
    vi.spyOn(Outbox.prototype, "giveUpStale").mockImplementation(function (this: Outbox) {
      this.recall();
      return [];
    });
    expect((await failuresOf(LOAD)).commands).toContain("in another game");
  });

  it("chat: a line that was lost is not sent again", async () => {
    vi.spyOn(ChatLog.prototype, "resend").mockReturnValue();
    expect(await failuresOf(DUEL)).toEqual({ chat: expect.stringContaining("has not heard") });
  });

  it("play: the newer epoch wins a tie", async () => {
    vi.spyOn(Rivals.prototype as never, "isBeatenBy").mockImplementation(function (this: Rivals, { stance }) {
      return stance.role === "master" && stance.epoch.number > Reflect.get(this, "machine").epoch.number;
    });
    expect((await failuresOf(DUEL)).play).toContain("a#0 stayed connected");
  });

  it("epochs: a successor goes on in its predecessor's epoch", async () => {
    const { start } = Master.prototype;
    vi.spyOn(Master.prototype, "start").mockImplementation(function (this: Master) {
      start.call(this);
      const machine: Machine = Reflect.get(this, "machine");
      machine.epoch = { ...machine.epoch, number: 1, seat: 0 };
    });
    expect((await failuresOf(SPLIT)).epochs).toContain("two masters in epoch 1");
  });

  it("holds: a silent player's time runs too fast", async () => {
    const { silenceOf } = Attendance.prototype;
    vi.spyOn(Attendance.prototype, "silenceOf").mockImplementation(function (this: Attendance, seat, now) {
      const silentMs = silenceOf.call(this, seat, now);
      return silentMs && 2 * silentMs;
    });
    expect(await failuresOf(SPLIT)).toEqual({ holds: expect.stringContaining("gave up on") });
  });

  it("queues: sealed commands are never let go of", async () => {
    vi.spyOn(Outbox.prototype, "confirm").mockReturnValue(undefined);
    expect((await failuresOf(CALM)).queues).toContain("unsealed commands");
  });

  it("warnings: a part of the master throws once", async () => {
    vi.spyOn(Votes.prototype, "review").mockImplementationOnce(() => {
      throw new TypeError("planted");
    });
    expect(await failuresOf(CALM)).toEqual({ warnings: expect.stringContaining("planted") });
  });

  it("closings: a machine gives up for nothing", async () => {
    vi.spyOn(Playback.prototype, "review").mockImplementationOnce(() => {
      throw new LockstrideError("too-slow", "planted");
    });
    expect(await failuresOf(CALM)).toEqual({ closings: expect.stringContaining("too-slow") });
  });

  it("convergence: two timelines never merge", async () => {
    vi.spyOn(Rivals.prototype, "review").mockReturnValue(undefined);
    expect(await failuresOf(SPLIT)).toEqual({ convergence: expect.stringContaining("play apart") });
  });

  it("convergence: a desync is never repaired", async () => {
    vi.spyOn(Inquiries.prototype, "compare").mockReturnValue();
    expect(await failuresOf(DESYNC)).toEqual({ convergence: expect.stringContaining("out of sync") });
  });
});
