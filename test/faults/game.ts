import { defineGame, t } from "lockstride";

function ledgerAt(tickRate: number) {
  return defineGame({
    name: "ledger",
    version: "1.0.0",
    tickRate,
    events: t.type<[author: number, n: number]>(),
    options: { mapBytes: t.int(0, 1_000_000) },
    setup: ({ options, random }) => ({
      map: Uint8Array.from({ length: options.mapBytes }, () => random.int(0, 255)),
      /** Only a command that throws changes it. */
      blunders: 0,
      luck: 0,
      /** Depends on every join, removal and command, on their order and on their ticks. */
      trail: 0,
      /** The numbers of the notes that have run, by the participant that sent them. */
      notes: [] as number[][],
      /** The rules never touch it. Setting it is how a desync is planted. */
      blot: 0,
    }),
    step(state, ctx) {
      state.luck = ctx.random.int(0, 1_000_000);
    },
    onJoin(state, { seat, returning }, ctx) {
      state.trail = extend(state.trail, ctx.tick, seat, Number(returning));
    },
    onLeave(state, { seat, reason }, ctx) {
      state.trail = extend(state.trail, ctx.tick, seat, reason.length);
    },
    commands: (command) => ({
      blunder: command({
        run(state, _args, ctx) {
          state.blunders += ctx.random.int(1, 9);
          throw new Error("a planted blunder");
        },
      }),
      note: command({
        args: { author: t.int(0, 999), n: t.int(1, 999_999), isValid: t.bool(), padding: t.bytes(4000) },
        check: (_state, { isValid }) => isValid,
        run(state, { author, n }, ctx) {
          while (state.notes.length <= author) state.notes.push([]);
          state.notes[author]!.push(n);
          ctx.emit([author, n]);
          state.trail = extend(state.trail, ctx.tick, ctx.player.seat, n);
        },
      }),
    }),
  });
}

function extend(trail: number, ...values: number[]): number {
  return values.reduce((hash, value) => (Math.imul(hash, 31) + value) | 0, trail);
}

/** A game that writes down what happens to it, by tick rate. */
export const LEDGERS = { 10: ledgerAt(10), 20: ledgerAt(20) };
export type Ledger = (typeof LEDGERS)[20];
