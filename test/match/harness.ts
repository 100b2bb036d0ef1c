import { defineGame, host, join, t } from "lockstride";
import { createNetwork } from "lockstride/testing";
import { expect, onTestFinished } from "vitest";
import { EVENT_NAMES } from "../../src/match/event-dispatcher.ts";
import { makeUnits } from "../support/units.ts";

export const shapes = {
  options: { size: t.int(1, 9).default(3), fog: t.bool() },
  profile: { colour: t.enum(["red", "blue", "green"]), team: t.int(0, 3) },
  events: t.type<string>(),
  result: t.type<{ winner: number }>(),
};

/** Writes everything that happens to it into its state, so that tests can read what ran, and when. */
export function diaryGame(changes = {}) {
  return defineGame({
    name: "diary",
    version: "1.0.0",
    ...shapes,
    setup: (ctx) => ({
      size: ctx.options.size,
      luck: 0,
      notes: [] as { seat: number; n: number; tick: number }[],
      comings: [] as string[],
      units: [] as { owner: number; hp: number }[],
    }),
    step(state, ctx) {
      state.luck = ctx.random.int(0, 1_000_000);
    },
    onJoin(state, player, ctx) {
      state.comings.push(`${player.returning ? "back" : "join"} ${player.seat} at ${ctx.tick}`);
      if (!player.returning) state.units.push({ owner: player.seat, hp: 100 });
    },
    onLeave(state, player, ctx) {
      state.comings.push(`${player.reason} ${player.seat} at ${ctx.tick}`);
    },
    ownerOf: (state, id) => state.units[id]?.owner,
    commands: (command) => ({
      note: command({
        args: { n: t.int(0, 1_000_000), padding: t.optional(t.bytes(70_000)) },
        run(state, { n }, ctx) {
          state.notes.push({ seat: ctx.player.seat, n, tick: ctx.tick });
          ctx.emit(`note ${n}`);
        },
      }),
      hurt: command({
        args: { units: t.list(t.owned(), 10_000) },
        run(state, { units }) {
          for (const id of units) state.units[id]!.hp--;
        },
      }),
      win: command({ run: (_state, _args, ctx) => ctx.end({ winner: ctx.player.seat }) }),
    }),
    ...changes,
  });
}

export const diary = diaryGame();

export const bigWorld = diaryGame({
  setup: ({ random }) => ({
    luck: 0,
    notes: [],
    comings: [],
    units: makeUnits(10_000, random),
  }),
});

/** After this much play a machine has a vote on desyncs. */
export const PROBATION_MS = 5500;

const EVENTS = EVENT_NAMES.filter((name) => name !== "tick");

/** A simulated network with matches on it, named "a", "b" and so on after their machines. */
export class Table {
  network;
  matches = [];
  private names = new Set<string>();

  constructor(
    conditions = {},
    public game = diary,
  ) {
    this.network = createNetwork({ seed: 1, latency: 50, ...conditions });
    // Whatever a test is about, the library must not have met an internal error.
    onTestFinished(() => expect(this.warnings().filter((warning) => warning.includes("internal error"))).toEqual([]));
  }

  machine(name, options?) {
    this.names.add(name);
    return this.network.machine(name, options);
  }

  /** The same rules, on a machine that takes `ms` (a number, or a function that gives one) for each tick. */
  slowGame(name, ms) {
    return diaryGame({
      step: (state, ctx) => {
        diary.step(state, ctx);
        this.machine(name).spend(typeof ms === "function" ? ms() : ms);
      },
    });
  }

  warnings() {
    return [...this.names].flatMap((name) => this.network.machine(name).warnings);
  }

  async host(options = {}, name = "a") {
    return this.watch(
      await this.network.run(host(this.game, { name, seed: 1, platform: this.machine(name), ...options })),
      name,
    );
  }

  /** Starts joining, without moving time. */
  joining(name, options = {}, target = this.matches[0], game = this.game) {
    const joined = join(game, `${target.machineName}:${target.port}`, {
      name,
      platform: this.machine(name),
      ...options,
    });
    return joined.then((match) => this.watch(match, name));
  }

  join(name, options?, target?, game?) {
    return this.network.run(this.joining(name, options, target, game));
  }

  /** A host and `count - 1` players, settled. */
  async seat(count, options = {}) {
    await this.host(options);
    for (let index = 1; index < count; index++) {
      const name = String.fromCharCode(97 + index);
      await this.join(name, { identity: `secret of ${name}`, password: options.password });
    }
    await this.advance(1500);
    return [...this.matches];
  }

  /** The same, and everyone has a vote on desyncs. */
  async seatProven(count, options = {}) {
    const matches = await this.seat(count, options);
    await this.advance(PROBATION_MS - 1500);
    return matches;
  }

  advance(ms) {
    return this.network.advance(ms);
  }

  /** How long it took. */
  async until(condition, limitMs = 30_000) {
    const startedAt = this.network.now;
    while (!condition()) {
      if (this.network.now - startedAt > limitMs) throw new Error(`Still false after ${limitMs} ms: ${condition}`);
      await this.advance(5);
    }
    return this.network.now - startedAt;
  }

  /** Plays on, and compares every tick of a second. */
  async expectInSync(matches = this.matches) {
    const from = Math.max(...matches.map((match) => match.tick)) + 15;
    await this.until(() => matches.every((match) => match.tick >= from + 20), 60_000);
    for (let tick = from; tick < from + 20; tick++) {
      const checksums = matches.map((match) => match.ticks.get(tick).checksum);
      expect(checksums).toEqual(checksums.map(() => checksums[0]));
    }
  }

  /** Adds `heard`, each event's payloads, and `ticks`, when each tick ran and with what checksum. */
  private watch(match, machineName) {
    const heard = Object.fromEntries(EVENTS.map((event) => [event, []]));
    const ticks = new Map();
    for (const event of EVENTS) match.on(event, (payload) => heard[event].push(payload));
    match.on("closed", (_reason, error) => Object.assign(match, { closedWith: error.code }));
    match.on("tick", (tick) => ticks.set(tick, { at: this.network.now, checksum: match.checksum }));
    this.matches.push(match);
    return Object.assign(match, { heard, ticks, machineName });
  }
}

export function notesOf(match, seat) {
  return match.state.notes.filter((note) => note.seat === seat).map(({ n }) => n);
}

export function range(count) {
  return Array.from({ length: count }, (_, index) => index);
}

/** The longest time between two ticks from `since` on. */
export function longestGap(match, since = 0) {
  const times = [...match.ticks.values()].map(({ at }) => at).filter((at) => at >= since);
  return Math.max(...times.slice(1).map((at, index) => at - times[index]));
}

export function dropsOf(match) {
  return Object.fromEntries(Object.entries(match.stats.dropped).filter(([, count]) => count > 0));
}

/** Sends `count` notes at uneven moments, and returns each one's delay on the sender, sorted. */
export async function measureDelays(table, match, count) {
  const sentAt = new Map();
  const delays = [];
  const stop = match.on("event", (event) => sentAt.has(event) && delays.push(table.network.now - sentAt.get(event)));
  const first = 1000 * (match.seat + 1) + match.state.notes.length;
  for (let n = first; n < first + count; n++) {
    sentAt.set(`note ${n}`, table.network.now);
    match.send("note", { n });
    await table.advance(137);
  }
  await table.until(() => delays.length === count);
  stop();
  return delays.sort((a, b) => a - b);
}
