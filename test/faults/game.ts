import { defineGame, t } from "lockstride";

export type LedgerEvent =
  | { readonly kind: "note"; readonly author: number; readonly n: number }
  | { readonly kind: "shot"; readonly seat: number; readonly press: number; readonly x: number };

/** Each press of the trigger has a number of its own, so that its shot can be told from the others. */
const INPUT = { x: t.int(-1, 1), press: t.int(0, 9999) };
export const RELEASED = { x: 0, press: 0 };
export type Input = typeof RELEASED;

function ledgerAt(tickRate: number, hasInput: boolean) {
  return defineGame({
    name: "ledger",
    version: "1.0.0",
    tickRate,
    ...(hasInput && { input: INPUT }),
    events: t.type<LedgerEvent>(),
    options: { mapBytes: t.int(0, 1_000_000) },
    setup: ({ options, random }) => ({
      map: Uint8Array.from({ length: options.mapBytes }, () => random.int(0, 255)),
      /** Beside a large map, enough that snapshots make assumptions about them. */
      swarm: Array.from({ length: options.mapBytes > 50_000 ? 300 : 0 }, (_, id) => ({ id, luck: 0 })),
      /** Only a command that throws changes it. */
      blunders: 0,
      luck: 0,
      /** Depends on every join, removal and command, on their order and on their ticks. */
      trail: 0,
      /** The numbers of the notes that have run, by the participant that sent them. */
      notes: [] as number[][],
      /** The players as the last step saw them. */
      hands: [] as (Input & { seat: number; name: string; connected: boolean })[],
      /** Depends on every player's input on every tick. */
      x: 0,
      /** The rules never touch it. Setting it is how a desync is planted. */
      blot: 0,
    }),
    step(state, ctx) {
      state.luck = ctx.random.int(0, 1_000_000);
      const { swarm } = state;
      if (swarm.length > 0) swarm[ctx.tick % 300]!.luck = state.luck;
      // From then on a unit is there twice, which proves an assumption wrong.
      if (swarm.length === 300 && ctx.tick > 200) swarm.push(swarm[299]!);
      if (!hasInput) return;
      const before = state.hands;
      state.hands = ctx.players.map(({ seat, name, connected, input }) => ({ seat, name, connected, ...input }));
      for (const { seat, x, press } of state.hands) {
        state.x += x;
        const isNewPress = press > 0 && press !== before.find((hand) => hand.seat === seat)?.press;
        if (isNewPress) ctx.emit({ kind: "shot", seat, press, x: state.x });
      }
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
          ctx.emit({ kind: "note", author, n });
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
export const LEDGERS = { 10: ledgerAt(10, false), 20: ledgerAt(20, false) };
export const LEDGERS_WITH_INPUT = { 10: ledgerAt(10, true), 20: ledgerAt(20, true) };
export type Ledger = (typeof LEDGERS)[20];
