// The rules. Every machine runs them, so they may use nothing but the state, their arguments and ctx.
import { defineGame, t } from "lockstride";

export const SIDE = 8;
export const TICK_RATE = 10;
export const ROUND_TICKS = 45 * TICK_RATE;
const REST_TICKS = 4;

export interface State {
  /** The seat that has each tile. */
  tiles: (number | null)[];
  /** The tick from which each seat may paint again. */
  readyAt: Map<number, number>;
  ticksLeft: number;
  /** Of the last round. */
  winners: string[];
}

export function scoreOf(state: Readonly<{ tiles: readonly (number | null)[] }>, seat: number): number {
  return state.tiles.filter((owner) => owner === seat).length;
}

// Round follows round, since people come to an Activity and leave it at any time.
export default defineGame({
  name: "turf",
  version: "1.0.0",
  tickRate: TICK_RATE,

  setup: (): State => ({
    tiles: Array.from({ length: SIDE * SIDE }, () => null),
    readyAt: new Map(),
    ticksLeft: ROUND_TICKS,
    winners: [],
  }),

  onLeave(state, { seat }) {
    state.readyAt.delete(seat);
    state.tiles = state.tiles.map((owner) => (owner === seat ? null : owner));
  },

  step(state, { players }) {
    if (--state.ticksLeft > 0) return;
    const best = Math.max(1, ...players.map(({ seat }) => scoreOf(state, seat)));
    state.winners = players.filter(({ seat }) => scoreOf(state, seat) === best).map(({ name }) => name);
    state.tiles.fill(null);
    state.ticksLeft = ROUND_TICKS;
  },

  commands: (command) => ({
    paint: command({
      args: { tile: t.int(0, SIDE * SIDE - 1) },
      run(state, { tile }, { player, tick }) {
        if (tick < (state.readyAt.get(player.seat) ?? 0)) return;
        state.readyAt.set(player.seat, tick + REST_TICKS);
        state.tiles[tile] = player.seat;
      },
    }),
  }),

  // Plays for `npm run check` and `lockstride bot`.
  testBot(_state, _seat, random) {
    return random.int(1, 5) === 1 ? ["paint", { tile: random.int(0, SIDE * SIDE - 1) }] : undefined;
  },
});
