import { defineGame } from "lockstride";
import { describe, expect, test } from "vitest";
import { rulebookOf } from "../../src/game/rulebook.ts";
import { CandidateTimeout } from "../../src/lockstep/election/candidate-timeout.ts";
import { Election } from "../../src/lockstep/election/election.ts";
import { LostMaster } from "../../src/lockstep/election/lost-master.ts";
import { Directory } from "../../src/lockstep/shared/directory.ts";
import { Epochs } from "../../src/lockstep/shared/epochs.ts";
import { TurnLog } from "../../src/lockstep/shared/turn-log.ts";
import { CommandCodec, encodeTurn } from "../../src/wire/commands.ts";
import { decodeMessage } from "../../src/wire/messages.ts";

const HOLD_MS = 30_000;
const OLD_EPOCH = { number: 1, master: "seat 0", seat: 0 };
const codec = new CommandCodec(
  rulebookOf(defineGame({ name: "none", version: "1.0.0", setup: () => ({}), step() {} })),
);
const turnOf = (seat) => encodeTurn([{ author: seat, bytes: codec.encode({ kind: "noop" }) }]);

function timelineOf(humans, ownSeat, turns) {
  const find = (fingerprint) => humans.find((seat) => seat.fingerprint === fingerprint);
  const session = { turn: 0, elapsedMs: 0, roster: { humans, of: find, heldBy: find } };
  const log = new TurnLog();
  for (const turn of turns) log.append(turnOf(turn));
  return {
    ...{ log, session, ownSeat },
    get hasNext() {
      return log.last > session.turn;
    },
    get isIdle() {
      return log.last === session.turn;
    },
    append: (turn) => log.append(turn),
    runNext: () => session.turn++,
    afterRun() {},
  };
}

/**
 * The seats of a match whose master, seat 0, was last heard at time 0. `traits` says how a seat differs: it `isAway`,
 * `isIdle` and so answers but does nothing, has a `loss`, `turns`, a `voter`, a `port`, or a coordinator's `verdict`.
 */
class Seats {
  now = 0;
  peers = [];
  private inFlight = [];
  private links = new Map();

  constructor(count, traits = {}) {
    const humans = Array.from({ length: count }, (_, seat) => ({ seat, fingerprint: `seat ${seat}` }));
    for (const own of humans) {
      const { turns = [], port = 1, canLead = true, ...rest } = { ...traits.all, ...traits[own.seat] };
      const directory = new Directory();
      for (const it of humans) {
        directory.put({ ...it, address: `10.0.0.${it.seat}:1`, eligible: true, voter: traits[it.seat]?.voter });
      }
      const epochs = new Epochs();
      epochs.enter(OLD_EPOCH);
      const coordinator = "verdict" in rest ? { checkMaster: async () => rest.verdict } : undefined;
      const timeline = timelineOf(humans, own, turns);
      const lost = new LostMaster({ heardAt: 0, roundTripMs: 100, wasFit: true, ...rest.loss });
      const deps = {
        ...{ codec, directory, epochs, timeline, self: own, departures: new Set(traits.departed) },
        ...{ canLead: () => canLead, port: () => port, settings: { config: { seatHoldMs: HOLD_MS } } },
        dialler: { coordinator, isSignalled: coordinator !== undefined },
      };
      this.peers.push({ ...own, ...rest, epochs, timeline, lost, election: new Election(deps, lost) });
    }
    this.peers[0].isAway = true;
  }

  /** The link that `from` has to `to`. */
  link(from, to) {
    const key = `${from} ${to}`;
    if (!this.links.has(key)) {
      this.links.set(key, {
        ...{ fingerprint: `seat ${to}`, address: `10.0.0.${to}:1`, isOpen: true, backlog: () => 0 },
        setReceiveLimit() {},
        sendMessage: (_stream, bytes) => this.inFlight.push({ from, to, message: decodeMessage(bytes) }),
      });
    }
    return this.links.get(key);
  }

  /** Reviews every 100 ms, and a message takes as long. Gives the takeovers of the first round that has any. */
  async run(untilMs) {
    while (this.now < untilMs) {
      this.now += 100;
      for (const { from, to, message } of this.inFlight.splice(0)) {
        const { election, isIdle } = this.peers[to];
        if (!isIdle)
          election[message.kind === "promise" ? "collect" : "consider"](this.link(to, from), message, this.now);
      }
      const present = this.peers.filter(({ isAway }) => !isAway);
      const statuses = present.map((peer) => ({ ...peer, status: this.statusOf(peer) }));
      const takeovers = present.flatMap(({ seat, election, isIdle }) => {
        const answers = statuses
          .filter((it) => it.seat !== seat)
          .map((it) => ({ ...it, link: this.link(seat, it.seat) }));
        const takeover =
          !isIdle && (election.review(answers, this.now) ?? (election.hasWon && election.takeOver(this.now)));
        return takeover ? { ...takeover, seat, atMs: this.now } : [];
      });
      if (takeovers.length > 0) return takeovers;
      await undefined;
    }
    return [];
  }

  promised() {
    return this.peers.slice(1).map(({ epochs }) => epochs.promised);
  }

  private statusOf({ election, epochs, lost }) {
    return {
      role: lost.forMs(this.now) >= 0 ? "lost" : "following",
      ...{ epoch: epochs.current, promised: epochs.promised.number, votesOutMaster: lost.loss.votesOut },
      ...{ fitness: election.fitness, backs: election.backs },
    };
  }
}

const between = (least, most) => expect.toSatisfy((ms) => ms >= least && ms <= most);
/** After 2 s of silence and a few round trips. */
const SOON = between(2000, 3200);
const AFTER_THE_HOLD = between(HOLD_MS, HOLD_MS + 1000);
const AWAY = { isAway: true };
const UNFIT = { loss: { wasFit: false } };
const HEARS_MASTER = { loss: { heardAt: Number.POSITIVE_INFINITY } };
const VOTES = { loss: { votesOut: true } };
const HOME = { voter: "one router" };

describe("the successor", () => {
  test("is the lowest seat, to whom all have promised the next epoch", async () => {
    const seats = new Seats(4);
    const predecessor = { fingerprint: "seat 0", heardAt: 0, removal: undefined };
    expect(await seats.run(5000)).toMatchObject([{ to: "master", seat: 1, epoch: 2, predecessor, atMs: SOON }]);
    expect(seats.promised()).toEqual(Array(3).fill({ number: 2, master: "seat 1", seat: 1 }));
    expect(seats.peers[1].epochs.takeovers).toMatchObject([{ seat: 1, isConfirmed: true }]);
  });

  test.each([
    ["is away", 2, { 1: AWAY }],
    ["is behind or out of sync", 2, { 1: UNFIT }],
    ["lacks the code for leading", 2, { 1: { canLead: false } }],
    ["is a browser without a coordinator", 2, { 1: { port: null } }],
    ["is a browser with a coordinator", 1, { 1: { port: null, verdict: "unknown" } }],
    ["is as unfit as all others", 1, { all: UNFIT }],
  ])("if seat 1 %s, is seat %d", async (_, seat, traits) => {
    expect(await new Seats(5, traits).run(5000)).toMatchObject([{ seat, atMs: SOON }]);
  });

  test("is the one with the newest epoch, and takes a number above every backer's promise", async () => {
    const seats = new Seats(4);
    seats.peers[3].epochs.enter({ ...OLD_EPOCH, number: 2 });
    seats.peers[2].epochs.promise({ number: 7, master: "seat 1" });
    seats.peers[1].epochs.promise({ number: 7, master: "seat 1" });
    expect(await seats.run(5000)).toMatchObject([{ seat: 3, epoch: 8 }]);
  });

  test("is passed over after 8 s if it never takes over", async () => {
    const seats = new Seats(5, { 1: { isIdle: true } });
    expect(await seats.run(20_000)).toMatchObject([{ seat: 2, atMs: between(10_000, 11_000) }]);
  });
});

describe("a takeover", () => {
  test.each([
    ["by 3 of 5 seats comes at once", 5, { 4: AWAY }, SOON],
    ["by 2 of 4 seats waits out the hold", 4, { 3: AWAY }, AFTER_THE_HOLD],
    ["by 2 of 4, when the third has signed off, comes at once", 4, { 3: AWAY, departed: ["seat 3"] }, SOON],
    ["by 1 of 2 waits out the hold", 2, {}, AFTER_THE_HOLD],
    ["by 1 of 2 waits as much longer as asked", 2, { 1: { loss: { extraMs: 9000 } } }, between(39_000, 40_000)],
    ["by 1 of 2 comes at once if the host has left", 2, { 1: { loss: { ended: "left" } } }, between(0, 500)],
    ["by 1 of 2 comes on the coordinator's word", 2, { 1: { verdict: "gone" } }, SOON],
    [
      "by 1 of 2 waits out the hold if the coordinator hears the host",
      2,
      { 1: { verdict: "answers" } },
      AFTER_THE_HOLD,
    ],
    ["by 2 of 4 who vote only gives the third time to answer", 4, { all: VOTES, 3: AWAY }, between(3500, 4500)],
    ["by 2 of 4 waits out the hold when one votes", 4, { 1: VOTES, 3: AWAY }, AFTER_THE_HOLD],
    [
      "by 2 of 3 behind one router comes on the coordinator's word",
      3,
      { 1: HOME, 2: HOME, all: { verdict: "gone" } },
      SOON,
    ],
  ])("%s", async (_, count, traits, atMs) => {
    expect(await new Seats(count, traits).run(50_000)).toMatchObject([{ seat: 1, atMs }]);
  });

  test.each([
    ["one seat has lost a master that the others hear", 4, { 2: HEARS_MASTER, 3: HEARS_MASTER }],
    ["a seat is alone and cannot reach its coordinator", 2, { 1: { verdict: undefined, ...VOTES } }],
    ["2 of 3 behind one router cannot reach theirs", 3, { 1: HOME, 2: HOME, all: { verdict: undefined } }],
  ])("never comes, and nothing is promised, when %s", async (_, count, traits) => {
    const seats = new Seats(count, traits);
    expect(await seats.run(2 * HOLD_MS)).toEqual([]);
    expect(seats.promised()).toEqual(Array(count - 1).fill(OLD_EPOCH));
  });

  test.each([
    ["a majority of seats and of addresses", { 1: HOME, 2: HOME }, true, undefined],
    ["a majority of seats alone", { 1: HOME, 2: HOME, 3: HOME, 4: AWAY }, false, undefined],
    ["a vote", { all: VOTES, 3: AWAY, 4: AWAY }, false, "voted out"],
  ])("by %s: whether it is confirmed, and what becomes of the host's seat", async (_, traits, isConfirmed, removal) => {
    const seats = new Seats(5, traits);
    expect(await seats.run(5000)).toMatchObject([{ seat: 1, predecessor: { removal } }]);
    expect(seats.peers[1].epochs.takeovers).toMatchObject([{ isConfirmed }]);
  });
});

describe("a promise", () => {
  const candidacy = (number) => ({ kind: "candidacy", number, turn: 0, history: 0 });

  /** Seat 2 backs seat 1, which does not stand. */
  async function backer() {
    const seats = new Seats(4, { 1: { isIdle: true } });
    await seats.run(3000);
    const { election, epochs, lost } = seats.peers[2];
    return {
      epochs,
      lost,
      consider: (from, number) => election.consider(seats.link(2, from), candidacy(number), 3000),
    };
  }

  test.each([
    ["a seat that is not backed", 3, 2, 0],
    ["the backed one while the master is heard again", 1, 2, 2900],
    ["the present epoch's number", 1, 1, 0],
    ["a number that would use up the epochs", 1, 1002, 0],
  ])("is refused to %s", async (_, from, number, heardAt) => {
    const { consider, epochs, lost } = await backer();
    lost.update({ heardAt });
    expect([consider(from, number), epochs.promised]).toEqual(["M8", OLD_EPOCH]);
  });

  test("is given again, but never for an older number", async () => {
    const { consider, epochs } = await backer();
    expect([5, 5, 4].map((number) => consider(1, number))).toEqual([undefined, undefined, "M8"]);
    expect(epochs.promised).toEqual({ number: 5, master: "seat 1", seat: 1 });
  });

  test.each([
    ["the turns that the successor lacks", [1, 2], [1, 2, 3, 4], [1, 2, 3, 4]],
    ["nothing from a seat that is behind", [], [1, 2], [1, 2]],
    ["nothing from a timeline that parted earlier", [9, 2, 3], [1], [1]],
    ["the first of two ways to go on", [1, 2], [1, 9, 3], [1, 2]],
  ])("brings %s", async (_, second, third, expected) => {
    const seats = new Seats(4, { 1: { turns: [1] }, 2: { turns: second }, 3: { turns: third } });
    const [{ timeline }] = await seats.run(5000);
    expect([timeline.log.slice(0), timeline.session.turn]).toEqual([expected.map(turnOf), expected.length]);
  });

  test.each([
    ["a turn that does not decode", 2, { turns: [turnOf(2), Uint8Array.of(1, 9)] }, "P1"],
    ["turns from another point", 2, { after: 0 }, "P1"],
    ["more turns than a log holds", 2, { turns: Array(2401).fill(turnOf(2)) }, "P1"],
    ["another number", 2, { number: 3 }, undefined],
    ["a sender that was not asked", 0, {}, undefined],
  ])("with %s changes nothing", async (_, from, fault, verdict) => {
    const seats = new Seats(3, { all: { turns: [1] } });
    await seats.run(2100);
    seats.peers[2].isIdle = true;
    const { election, timeline } = seats.peers[1];
    const promise = { kind: "promise", number: 2, after: 1, turns: [turnOf(2)] };
    expect(election.collect(seats.link(1, from), { ...promise, ...fault })).toBe(verdict);
    expect([await seats.run(3000), timeline.log.last]).toEqual([[], 1]);
    expect(election.collect(seats.link(1, 2), promise)).toBe("counted");
    expect([await seats.run(3100), timeline.log.last]).toMatchObject([[{ seat: 1 }], 2]);
  });

  test.each([
    [0, 1700],
    [1, 21_700],
  ])("with %d bytes on their way lapses after %d ms", async (backlog, lapseMs) => {
    const seats = new Seats(4, { 1: { isIdle: true } });
    await seats.run(3000);
    const { election } = seats.peers[2];
    election.consider(Object.assign(seats.link(2, 1), { backlog: () => backlog }), candidacy(2), 3000);
    expect([-1, 0].map((ms) => election.isUnderWay(3000 + lapseMs + ms))).toEqual([true, false]);
  });
});

describe("a candidate's time", () => {
  function spentAt(backedAt, isPromiseMoving, stepMs) {
    const timeout = new CandidateTimeout();
    for (let now = 0; now < 100_000; now += stepMs) {
      timeout.note(backedAt(now), isPromiseMoving, now);
      if (timeout.isSpent("b")) return now;
    }
  }

  test.each([
    ["is 8 s", () => "b", false, 100, 8000],
    ["is not renewed by a break", (now) => (now > 5000 && now <= 6000 ? undefined : "b"), false, 100, 9000],
    ["is four times as long while a promise is on its way", () => "b", true, 100, 32_000],
    ["hardly counts this peer's own gaps", () => "b", false, 2000, 80_000],
  ])("%s", (_, backedAt, isPromiseMoving, stepMs, expected) => {
    expect(spentAt(backedAt, isPromiseMoving, stepMs)).toBe(expected);
  });

  test("starts again for all when all have used it up", () => {
    const timeout = new CandidateTimeout();
    const seats = [{ fingerprint: "b" }, { fingerprint: "c" }];
    const left = seats.map(({ fingerprint }, index) => {
      for (let step = 0; step <= 80; step++) timeout.note(fingerprint, false, 8100 * index + 100 * step);
      return timeout.among(seats);
    });
    expect(left).toEqual([[seats[1]], seats]);
  });
});
