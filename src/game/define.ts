import type { Shape } from "./fields.ts";
import { rulebookOf } from "./rulebook.ts";
import type { Commands, Game, GameShapes, Rules } from "./types.ts";

/**
 * Defines the rules that every machine runs. The types of the state and of the commands are inferred, as long as `setup`
 * comes before the other functions. A faulty definition throws "invalid-game".
 *
 * @example
 * const game = defineGame({
 *   name: "count",
 *   version: "1.0.0",
 *   setup: () => ({ total: 0 }),
 *   commands: (command) => ({
 *     add: command({ args: { amount: t.int(1, 9) }, run: (state, { amount }) => (state.total += amount) }),
 *   }),
 * });
 */
export function defineGame<
  State,
  C extends Commands = Record<never, never>,
  Options extends Shape = Record<never, never>,
  Profile extends Shape = Record<never, never>,
  Event = unknown,
  Result = unknown,
  Input extends Shape = Record<never, never>,
>(
  definition: Partial<GameShapes<Options, Profile, Event, Result, Input>> &
    Rules<State, C, NoInfer<GameShapes<Options, Profile, Event, Result, Input>>>,
): Game<State, C, GameShapes<Options, Profile, Event, Result, Input>> {
  const { tickRate, checksumEvery } = rulebookOf(definition as never);
  return Object.freeze({ ...definition, tickRate, checksumEvery });
}
