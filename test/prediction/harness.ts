import { defineGame, t } from "lockstride";
import { expect } from "vitest";
import { Table } from "../match/harness.ts";

export const TICK_MS = 1000 / 60;

export function runnerGame(changes = {}) {
  return defineGame({
    name: "runner",
    version: "1.0.0",
    tickRate: 60,
    input: { x: t.int(-1, 1), fire: t.bool(), aim: t.int(0, 359) },
    events: t.type<{ kind: string; seat: number; x?: number }>(),
    setup: () => ({ heroes: new Map(), prize: null as number | null, notes: [] as number[][] }),
    onJoin(state, { seat, returning }) {
      if (!returning) state.heroes.set(seat, { x: 0, shots: 0, aim: 0, awayTicks: 0 });
    },
    step: run,
    commands: (command) => ({
      note: command({
        args: { n: t.int(0, 1_000_000) },
        run: (state, { n }, ctx) => void state.notes.push([ctx.player.seat, n, ctx.tick, ctx.player.input.aim]),
      }),
      grab: command({
        check: (state) => state.prize === null || "it is taken",
        run(state, _args, { emit, player }) {
          state.prize = player.seat;
          emit({ kind: "grabbed", seat: player.seat });
        },
      }),
      fail: command({
        run(state) {
          state.prize = -1;
          throw new Error("a bug");
        },
      }),
      win: command({ run: (_state, _args, ctx) => ctx.end() }),
    }),
    ...changes,
  });
}

export function run(state, ctx) {
  for (const { seat, input, connected } of ctx.players) {
    const hero = state.heroes.get(seat);
    hero.x += input.x;
    hero.aim = input.aim;
    if (!connected) hero.awayTicks++;
    if (!input.fire) continue;
    hero.shots++;
    ctx.emit({ kind: "shot", seat, x: hero.x });
  }
}

export const runner = runnerGame();

/** A host "a" and players "b" and on, with a round trip of 100 ms. `predict` has each one's option. */
export async function playing(predict, { conditions = {}, game = runner, options = {} } = {}) {
  const table = new Table(conditions, game);
  await table.host({ predict: predict[0], ...options });
  for (const [index, mode] of predict.slice(1).entries()) await table.join("bcdefgh"[index], { predict: mode });
  await table.advance(3000);
  return [table, ...table.matches.map((match) => follow(table, match))];
}

/** Adds `seen`: what `predicted` has raised, with the time and a summary of the state at each tick. */
export function follow(table, match) {
  const seen = { ticks: [], events: [], cancelled: [], corrections: 0, predictedAt: new Map(), wrongTicks: 0 };
  const summary = (state) => JSON.stringify([[...state.heroes], state.prize, state.notes]);
  match.predicted.on("tick", (tick) => {
    seen.ticks.push({ tick, at: table.network.now });
    seen.predictedAt.set(tick, summary(match.predicted.state));
  });
  match.on("tick", (tick) => {
    if (seen.predictedAt.has(tick) && seen.predictedAt.get(tick) !== summary(match.state)) seen.wrongTicks++;
  });
  match.predicted.on("event", (event, id) => seen.events.push({ ...event, id }));
  match.predicted.on("cancelled", (event, id) => seen.cancelled.push({ ...event, id }));
  match.predicted.on("corrected", () => seen.corrections++);
  return Object.assign(match, { seen });
}

export const heroOf = (view, seat) => view.state.heroes.get(seat);

/** Acts in the listener of the predicted tick that is so many on. */
export function afterTicks(match, count, act) {
  const stop = match.predicted.on("tick", () => {
    if (--count > 0) return;
    stop();
    act();
  });
}

/** Holds `x` for so many predicted ticks, and waits until everyone has seen that. */
export async function hold(table, match, ticks, x = 1) {
  let isOver = false;
  afterTicks(match, 1, () => {
    match.setInput({ x });
    afterTicks(match, ticks, () => {
      match.setInput({ x: 0 });
      isOver = true;
    });
  });
  await table.until(() => isOver);
  await table.advance(900);
}

/** The shortest and the longest time between two predicted ticks, in ticks. */
export function paceOf(match, since = 0, tickMs = TICK_MS) {
  const ticks = match.seen.ticks.filter(({ at }) => at >= since);
  const gaps = ticks.slice(1).map(({ at }, index) => (at - ticks[index].at) / tickMs);
  return { least: Math.min(...gaps), most: Math.max(...gaps) };
}

export function expectEachTickOnce(match) {
  const ticks = match.seen.ticks.map(({ tick }) => tick);
  expect(ticks).toEqual(ticks.map((_, index) => ticks[0] + index));
}
