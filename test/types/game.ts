// Checked by the compiler alone: `npm run typecheck` fails if an inference breaks or an expected error goes away.
import { defineGame } from "../../src/game/define.ts";
import { t, type ValuesOf } from "../../src/game/fields.ts";
import type {
  AnyGame,
  ArgsOf,
  CommandBuilder,
  CommandName,
  CommandOf,
  Context,
  EventOf,
  OptionsOf,
  Player,
  ProfileOf,
  Random,
  ResultOf,
  StateOf,
} from "../../src/game/types.ts";
import { simulate } from "../../src/testing/simulate.ts";
import { same } from "./same.ts";

const everyField = {
  int: t.int(0, 9),
  float: t.float(),
  bool: t.bool(),
  text: t.string(9),
  bytes: t.bytes(9),
  choice: t.enum(["a", 2]),
  path: t.list(t.object({ x: t.int(0, 9), by: t.optional(t.player()) }), 9),
  target: t.optional(t.entity()),
  unit: t.owned().default(0),
};
same<
  ValuesOf<typeof everyField>,
  {
    int: number;
    float: number;
    bool: boolean;
    text: string;
    bytes: Uint8Array;
    choice: "a" | 2;
    path: { x: number; by?: number | undefined }[];
    target?: number | undefined;
    unit: number;
  }
>();
// @ts-expect-error not one of the choices
t.enum(["a", "b"]).default("c");

type Unit = { owner: number; x: number };
const game = defineGame({
  name: "typed",
  version: "1",
  options: { size: t.int(1, 9) },
  profile: { side: t.enum(["red", "blue"]) },
  events: t.type<{ boom: number }>(),
  result: t.type<{ winner: number }>(),
  checkStart: (players, options) => players[0]?.profile.side === "red" || `size ${options.size.toFixed()}`,
  setup: (ctx) => ({ size: ctx.options.size, units: [] as Unit[] }),
  onJoin(state, player) {
    same<typeof player.returning, boolean>();
    same<typeof player.profile, { side: "red" | "blue" }>();
    state.units.push({ owner: player.seat, x: 0 });
  },
  onLeave(_state, player) {
    same<typeof player.reason, "left" | "timed out" | "kicked" | "banned" | "voted out">();
  },
  step(state, ctx) {
    ctx.emit({ boom: 1 });
    // @ts-expect-error not the game's event
    ctx.emit("boom");
    // @ts-expect-error the result is missing
    ctx.end();
    // @ts-expect-error only a command has a sender
    ctx.player;
    // @ts-expect-error not in the state
    state.gold;
  },
  ownerOf: (state, id) => state.units[id]?.owner,
  migrate: (old: { size: number }) => ({ ...old, units: [] }),
  commands: (command) => ({
    move: command({
      args: { units: t.list(t.owned(), 9), to: t.int(0, 9), queued: t.bool().default(false) },
      check: (state, { to }) => to < state.size || "off the map",
      run(_state, args, ctx) {
        same<typeof args, { units: number[]; to: number; queued: boolean }>();
        ctx.end({ winner: ctx.player.seat });
      },
    }),
    wave: command({ args: { at: t.optional(t.player()) }, run() {} }),
    resign: command({ admin: true, run() {} }),
  }),
  testBot: (state, _seat, random) => (state.size > 1 ? ["move", { units: [0], to: random.int(0, 9) }] : ["resign"]),
});

same<StateOf<typeof game>, { size: number; units: Unit[] }>();
same<CommandName<typeof game>, "move" | "wave" | "resign">();
same<ArgsOf<typeof game, "move">, { units: number[]; to: number; queued: boolean }>();
same<OptionsOf<typeof game>, { size: number }>();
same<ProfileOf<typeof game>, { side: "red" | "blue" }>();
same<EventOf<typeof game>, { boom: number }>();
same<ResultOf<typeof game>, { winner: number }>();

declare const pending: CommandOf<typeof game>;
if (pending.name === "move") same<typeof pending.args.to, number>();

const { send } = simulate(game, { options: { size: 2 }, players: [{ profile: { side: "blue" } }] }).as(0);
send("move", { units: [1] as const, to: 2 });
send("wave");
send("wave", { at: 1 });
send("resign");
send("resign", {});
// @ts-expect-error no such command
send("mvoe", { units: [1], to: 2 });
// @ts-expect-error the arguments are missing
send("move");
// @ts-expect-error one argument is missing
send("move", { units: [1] });
// @ts-expect-error a wrong type
send("move", { units: [1], to: "2" });
// @ts-expect-error an argument too many
send("move", { units: [1], to: 2, fast: true });
// @ts-expect-error this command takes none
send("resign", { now: true });
// @ts-expect-error no such option
simulate(game, { options: { speed: 2 } });

// A bot is checked against the commands, wherever it stands.
defineGame({
  name: "bot first",
  version: "1",
  setup: () => ({ total: 0 }),
  testBot(state) {
    if (state.total < 9) return ["add", { amount: 1, kind: "gold" }];
  },
  commands: (command) => ({ add: command({ args: { amount: t.int(1, 9), kind: t.enum(["gold"]) }, run() {} }) }),
});
defineGame({
  name: "wrong bot",
  version: "1",
  setup: () => ({}),
  commands: (command) => ({ add: command({ args: { amount: t.int(1, 9) }, run() {} }) }),
  // @ts-expect-error a wrong argument
  testBot: () => ["add", { amount: "1" }],
});
// @ts-expect-error an unknown key
defineGame({ name: "typo", version: "1", setup: () => ({}), onjoin() {} });

// Rules split over files.
const shapes = { options: { size: t.int(1, 9) }, profile: { team: t.int(0, 1) }, events: t.type<"boom">() };
type Shapes = typeof shapes;
type State = { total: number };
declare function step(state: State, ctx: Context<Shapes>): void;
declare function anyGamesHelper(ctx: Context): void;
const onJoin = (state: State, player: Player<Shapes>) => (state.total += player.returning ? 0 : player.profile.team);
const commands = (command: CommandBuilder<State, Shapes>) => ({
  add: command({
    args: { amount: t.int(1, 9) },
    run(state, { amount }, ctx) {
      state.total += amount * ctx.options.size;
      anyGamesHelper(ctx);
    },
  }),
});
const testBot = (_state: State, _seat: number, random: Random) => ["add", { amount: random.int(1, 9) }] as const;
const setup = (): State => ({ total: 0 });
const split = defineGame({ name: "split", version: "1", ...shapes, setup, step, onJoin, commands, testBot });
same<ArgsOf<typeof split, "add">, { amount: number }>();
same<EventOf<typeof split>, "boom">();

const bare = defineGame({ name: "bare", version: "1", setup, step: (_state, ctx) => ctx.end() });
const variant = defineGame({ ...game, version: "2" });
same<CommandName<typeof variant>, CommandName<typeof game>>();
same<OptionsOf<typeof variant>, OptionsOf<typeof game>>();

const games: AnyGame[] = [game, split, bare, variant];
simulate(games[0]!).as(0).send("whatever", { a: 1 });
