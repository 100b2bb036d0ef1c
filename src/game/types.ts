import type { ClassSpecs } from "../state/classes.ts";
import type { InputsOf, Shape, TypeTag, ValueOf, ValuesOf } from "./fields.ts";

/** A seeded generator that gives the same numbers on every machine. */
export interface Random {
  /** A whole number from `min` to `max`, both included, each equally likely. */
  int(min: number, max: number): number;
  /** A number from 0 up to, but not including, 1. */
  float(): number;
  /** One of the items. There must be at least one. */
  pick<T>(items: ArrayLike<T>): T;
  /** Reorders the array in place, and returns it. */
  shuffle<T>(items: T[]): T[];
  /**
   * A new generator, seeded from this one, that the state can hold. Give each player or unit its own, and one's draws
   * no longer spoil what is predicted for another.
   */
  fork(): Random;
}

/** Why a player lost their seat, as `onLeave` gets it. */
export type LeaveReason = "left" | "timed out" | "kicked" | "banned" | "voted out";

type Empty = Record<never, never>;

// `Shapes` is the type of `{ options, profile, input, events, result }`, any of which may be missing.
type ValuesIn<Shapes, Key extends string> = Shapes extends Record<Key, infer S extends Shape> ? ValuesOf<S> : Empty;
type TypeIn<Shapes, Key extends string> = Shapes extends Record<Key, infer Tag> ? ValueOf<Tag> : unknown;

type InputIn<Shapes> = ValuesIn<Required<Shapes>, "input">;

interface PlayerWith<Profile, Input> {
  readonly seat: number;
  /** A verified player's lasting id, the same in every match. `null` for a guest or a computer. */
  readonly id: string | null;
  readonly name: string;
  readonly admin: boolean;
  /** Whether the rules play this seat, through `ctx.run`. */
  readonly computer: boolean;
  /** This player's choices in the lobby, by the game's `profile`. */
  readonly profile: Profile;
  /** What this player holds down in this tick. The defaults while they are not connected. */
  readonly input: Input;
  /** False while the seat is held for a player who is silent. It changes on the same tick everywhere. */
  readonly connected: boolean;
  /** In `onJoin`: whether this player had left, and now takes the same seat again. */
  readonly returning?: boolean;
  /** In `onLeave`: why the player goes. */
  readonly reason?: LeaveReason;
}

/**
 * A seated player, as the rules see them.
 *
 * @interface
 */
export type Player<Shapes = Empty> = PlayerWith<ValuesIn<Shapes, "profile">, InputIn<Shapes>>;

interface ContextWith<Options, Profile, Input, Event, Result> {
  /** The number of this tick. */
  readonly tick: number;
  /**
   * `null` in a confirmed tick. In a predicted one, the seat that looks at it, so that the rules can leave out what is
   * costly or far away. Reading it makes prediction run all its ticks again after each confirmed one.
   */
  readonly predicting: { readonly seat: number } | null;
  /** The match's generator, the only source of chance that the rules may use. */
  readonly random: Random;
  /** Who holds a seat, in the order of their seats. */
  readonly players: readonly PlayerWith<Profile, Input>[];
  /** The match's settings, by the game's `options`. */
  readonly options: Options;
  /** The files that the host gave the match, for reading only. */
  readonly content: Readonly<Record<string, Uint8Array>>;
  /** Adds values to this tick's checksum, to narrow down where machines begin to differ. */
  trace(...values: unknown[]): void;
  /** Tells this machine's `event` listeners of a sound or an effect. */
  emit(event: Event): void;
  /** Ends the match. The first call counts. */
  end(...result: undefined extends Result ? [result?: Result] : [result: Result]): void;
  /** Runs a command for a seat at once, through the same checks as a sent one. Returns whether it ran. */
  run(seat: number, name: string, args?: object): boolean;
}

/**
 * What the rules know of the match besides its state.
 *
 * @interface
 */
export type Context<Shapes = Empty> = ContextWith<
  ValuesIn<Shapes, "options">,
  ValuesIn<Shapes, "profile">,
  InputIn<Shapes>,
  TypeIn<Shapes, "events">,
  TypeIn<Shapes, "result">
>;

/** A command's context also names its sender. */
export type CommandContext<Shapes = Empty> = Context<Shapes> & { readonly player: Player<Shapes> };

export interface CommandDefinition<State, Shapes, Args extends Shape> {
  /** The fields of its arguments, made with `t`. */
  readonly args?: Args;
  /** Refuse the command unless its sender is an admin. */
  readonly admin?: boolean;
  /** Returns `true`, or the reason for which the command is ignored. */
  readonly check?: (state: State, args: ValuesOf<Args>, ctx: CommandContext<Shapes>) => boolean | string;
  /** Changes the state. It runs on every machine, in the same tick. */
  readonly run: (state: State, args: ValuesOf<Args>, ctx: CommandContext<Shapes>) => void;
}

/** A defined command, of which only the arguments matter to senders. */
export interface Command<Args extends Shape = Shape> {
  readonly args: Args;
  readonly run: (state: never, args: never, ctx: never) => void;
}

/**
 * The `command` function that a game's `commands` receives. It takes the fields of the arguments as `args`, and `run`,
 * which changes the state. `check` may return the reason for ignoring the command, and `admin: true` keeps it to admins.
 *
 * @example
 * defineGame({
 *   name: "shop",
 *   version: "1.0.0",
 *   setup: () => ({ gold: 10 }),
 *   commands: (command) => ({
 *     spend: command({
 *       args: { amount: t.int(1, 99) },
 *       check: (state, { amount }) => amount <= state.gold || "Not enough gold",
 *       run: (state, { amount }) => (state.gold -= amount),
 *     }),
 *   }),
 * });
 */
export type CommandBuilder<State, Shapes = Empty> = <Args extends Shape = Empty>(
  definition: CommandDefinition<State, Shapes, Args>,
) => Command<NoInfer<Args>>;

export type Commands = { readonly [name: string]: Command };

type ArgsTuple<Args extends Shape> = Empty extends InputsOf<Args> ? [args?: Sendable<Args>] : [args: InputsOf<Args>];
// `{}` would accept any object.
type Sendable<Args extends Shape> = keyof Args extends never ? Record<string, never> : InputsOf<Args>;
type Order<C extends Commands> = {
  [Name in keyof C]: Readonly<[name: Name, ...ArgsTuple<C[Name]["args"]>]>;
}[keyof C];
// No order has this type. It keeps the literals of a bot that stands before `commands` from widening to `string`.
type KeepLiterals = readonly [name: never, args: Literals];
type Literals = "" | 0 | readonly Literals[] | { readonly [key: string]: Literals };
// biome-ignore lint/suspicious/noConfusingVoidType: a bot may end without a return statement
type BotOrder<C extends Commands> = NoInfer<Order<C>> | KeepLiterals | null | undefined | void;
type BotInput<Input> = keyof Input extends never ? never : { readonly input: Partial<Input> };

/** Everything in a game but its shapes. */
export interface Rules<State, C extends Commands, Shapes> {
  /** Machines play together only if name and version are equal. */
  readonly name: string;
  readonly version: string;
  /** Ticks a second, 1 to 60. Default 20. */
  readonly tickRate?: number;
  /** Ticks between checksums of the whole state. Default 1. */
  readonly checksumEvery?: number;
  /**
   * Data that must be equal on all machines. A joiner whose constants differ is refused, with their names.
   * The state may hold the functions and the frozen objects in it, and they keep their identity.
   */
  readonly constants?: object;
  /**
   * While a rule runs, also inside packages, `Math.random` draws from `ctx.random`, `Math.sin` and its kin are the same on
   * every engine, and `Date` and `performance.now` follow the tick. Default false.
   */
  readonly deterministicGlobals?: boolean;
  /** By name, the classes whose instances live in the state. */
  readonly classes?: ClassSpecs;
  /** Returns `true`, or why the lobby cannot start yet. */
  readonly checkStart?: (players: readonly Player<Shapes>[], options: ValuesIn<Shapes, "options">) => boolean | string;
  /** Returns the first state, on the host alone. Put it before the other functions, which take their types from it. */
  readonly setup: (ctx: Context<Shapes>) => State;
  /** Advances the state by one tick, after that tick's commands have run. */
  readonly step?: (state: State, ctx: Context<Shapes>) => void;
  /** Runs on every machine when a player takes a seat. */
  readonly onJoin?: (state: State, player: Player<Shapes> & { returning: boolean }, ctx: Context<Shapes>) => void;
  /** Runs on every machine when a player loses a seat. */
  readonly onLeave?: (state: State, player: Player<Shapes> & { reason: LeaveReason }, ctx: Context<Shapes>) => void;
  /** The seat that owns an object; `null` for nobody; `undefined` if there is no such object. */
  readonly ownerOf?: (state: State, id: number) => number | null | undefined;
  /** What players can order with `match.send`, by name. Wrap each definition in `command`. */
  readonly commands?: (command: CommandBuilder<State, Shapes>) => C;
  /** Turns a state that an older version saved into today's. Annotate `old` with the type that it had. */
  migrate?(old: unknown, fromVersion: string): NoInfer<State>;
  /** Plays a seat in tests: returns `[name, args]`, `{ input }` or nothing. Its `random` is not the match's. */
  readonly testBot?: (state: State, seat: number, random: Random) => BotOrder<C> | BotInput<InputIn<Shapes>>;
}

/** The type of `{ options, profile, input, events, result }`, for rules that are split over files. */
export interface GameShapes<Options extends Shape, Profile extends Shape, Event, Result, Input extends Shape = Empty> {
  /** The match's settings. */
  readonly options: Options;
  /** Each player's choices in the lobby. */
  readonly profile: Profile;
  /** What each player holds down, such as keys and a stick. */
  readonly input?: Input;
  /** `t.type<T>()`, for what `ctx.emit` takes. */
  readonly events: TypeTag<Event>;
  /** `t.type<T>()`, for what `ctx.end` takes. */
  readonly result: TypeTag<Result>;
}

/** Any game, whatever its types. */
export interface AnyGame {
  readonly name: string;
  readonly version: string;
  readonly tickRate: number;
  readonly checksumEvery: number;
  readonly setup: (ctx: never) => unknown;
  /** Carries the types for inference. It does not exist at run time. */
  readonly "~types"?: {
    readonly state: unknown;
    readonly commands: Commands;
    readonly options: object;
    readonly profile: object;
    readonly input: object;
    readonly event: unknown;
    readonly result: unknown;
  };
}

/** What `defineGame` returns: the definition, checked and frozen, with its defaults filled in. */
export type Game<State, C extends Commands, Shapes> = Partial<Shapes> &
  Rules<State, C, Shapes> & {
    readonly tickRate: number;
    readonly checksumEvery: number;
    readonly "~types"?: {
      readonly state: State;
      readonly commands: C;
      readonly options: ValuesIn<Shapes, "options">;
      readonly profile: ValuesIn<Shapes, "profile">;
      readonly input: InputIn<Shapes>;
      readonly event: TypeIn<Shapes, "events">;
      readonly result: TypeIn<Shapes, "result">;
    };
  };

type TypesOf<G extends AnyGame> = NonNullable<G["~types"]>;
type ShapeOf<G extends AnyGame, Name extends CommandName<G>> = TypesOf<G>["commands"][Name]["args"];

/** A game's state, as `setup` returns it. */
export type StateOf<G extends AnyGame> = TypesOf<G>["state"];
/** A game's settings for one match. */
export type OptionsOf<G extends AnyGame> = TypesOf<G>["options"];
/** One player's lobby choices in a game. */
export type ProfileOf<G extends AnyGame> = TypesOf<G>["profile"];
/** What a player holds down in a game. */
export type InputOf<G extends AnyGame> = TypesOf<G>["input"];
/** What a game's `ctx.emit` takes. */
export type EventOf<G extends AnyGame> = TypesOf<G>["event"];
/** What a game's `ctx.end` takes. */
export type ResultOf<G extends AnyGame> = TypesOf<G>["result"];
/** The names of a game's commands. */
export type CommandName<G extends AnyGame> = keyof TypesOf<G>["commands"] & string;
/** A command's arguments, as its `run` receives them. */
export type ArgsOf<G extends AnyGame, Name extends CommandName<G>> = ValuesOf<ShapeOf<G, Name>>;
/** What follows the name in `send`. The arguments may be left out when the command needs none. */
export type SendArgs<G extends AnyGame, Name extends CommandName<G>> = ArgsTuple<ShapeOf<G, Name>>;
/** Any one of a game's commands. Testing `name` narrows `args`. */
export type CommandOf<G extends AnyGame> = {
  [Name in CommandName<G>]: { readonly name: Name; readonly args: ArgsOf<G, Name> };
}[CommandName<G>];
