// Checks a game's definition, and compiles it into the form that the rest of the library runs.

import { LockstrideError, messageOf } from "../base/errors.ts";
import { checksumState } from "../state/checksum.ts";
import { ClassRegistry, type ClassSpecs } from "../state/classes.ts";
import { Constants } from "../state/constants.ts";
import { holdsId, ID_KINDS, isRecord } from "./field-spec.ts";
import { checkShape, type Shape } from "./fields.ts";
import { ForkedRandom } from "./random.ts";
import type { AnyGame, CommandContext, Context, Player, Random } from "./types.ts";
import { withDefaults } from "./values.ts";
import { checkKeys, checkWhole, describe, invalidGame, suggest } from "./wording.ts";

const DEFAULT_TICK_RATE = 20;
export const MAX_TICK_RATE = 60;
const MAX_CHECKSUM_EVERY = 1_000_000;
/** For a game's name, its version and the names of its commands. */
export const MAX_NAME_LENGTH = 64;

const HOOKS = ["setup", "step", "onJoin", "onLeave", "ownerOf", "checkStart", "migrate", "testBot"] as const;
const SETTINGS = ["name", "version", "tickRate", "checksumEvery", "constants", "classes", "deterministicGlobals"];
const GAME_KEYS = [...SETTINGS, "options", "profile", "input", "events", "result", "commands", ...HOOKS];
const COMMAND_KEYS = ["args", "run", "check", "admin"];

type Values = Record<string, unknown>;

export interface SeatedPlayer {
  readonly seat: number;
  readonly id: string | null;
  readonly name: string;
  readonly admin: boolean;
  readonly computer: boolean;
  readonly profile: Values;
  /** The rules see the opposite, as `connected`. */
  readonly silent?: boolean;
}

type BotAction = readonly [name: string, args?: unknown] | { readonly input: unknown };

export interface CommandRule {
  readonly name: string;
  readonly args: Shape;
  readonly admin: boolean;
  /** Whether any argument has to be checked against the state. */
  readonly hasIds: boolean;
  readonly check?: (state: unknown, args: Values, ctx: CommandContext) => unknown;
  readonly run: (state: unknown, args: Values, ctx: CommandContext) => unknown;
}

interface Hooks {
  readonly setup: (ctx: Context) => unknown;
  readonly step?: (state: unknown, ctx: Context) => unknown;
  readonly onJoin?: (state: unknown, player: Player, ctx: Context) => unknown;
  readonly onLeave?: (state: unknown, player: Player, ctx: Context) => unknown;
  readonly ownerOf?: (state: unknown, id: number) => unknown;
  readonly checkStart?: (players: readonly Player[], options: Values) => boolean | string;
  readonly migrate?: (old: unknown, fromVersion: string) => unknown;
  readonly testBot?: (state: unknown, seat: number, random: Random) => BotAction | null | undefined;
}

/** A game as the library uses it: checked, without its types, and with its defaults applied. */
export interface Rulebook extends Hooks {
  readonly name: string;
  readonly version: string;
  readonly tickRate: number;
  readonly checksumEvery: number;
  /** Every field of these three has a default, so `checkValues` takes any part of them. */
  readonly options: Shape;
  readonly profile: Shape;
  readonly input: Shape;
  readonly constants: object;
  readonly deterministicGlobals: boolean;
  readonly classes: ClassRegistry;
  readonly classNames: readonly string[];
  /** Sorted by name. The index is the command's id on the wire. */
  readonly commands: readonly CommandRule[];
  /** Throws "invalid-command" for a name that the game does not define. */
  commandIndex(name: string): number;
}

const rulebooks = new WeakMap<object, Rulebook>();

/** Throws "invalid-game" for anything but a sound game. */
export function rulebookOf(game: AnyGame): Rulebook {
  const rulebook = rulebooks.get(game) ?? compile(game);
  if (Object.isFrozen(game)) rulebooks.set(game, rulebook);
  return rulebook;
}

function compile(game: unknown): Rulebook {
  if (!isRecord(game) || "default" in game) {
    const fix = (game as Values | undefined)?.default
      ? "the module's default export"
      : "what defineGame({...}) returns";
    throw invalidGame(`Expected a game, not ${describe(game)}. Pass ${fix}.`);
  }
  checkKeys(game, GAME_KEYS, "The game", invalidGame);
  const name = checkName(game.name, "The game's name", "march");
  const version = checkName(game.version, "The game's version", "1.0.0");
  const hooks: Values = {};
  for (const key of HOOKS) hooks[key] = checkFunction(game[key], `The game's ${key}`, key === "setup");
  for (const key of ["events", "result"]) {
    if (game[key] !== undefined && (game[key] as Values | null)?.kind !== "type") {
      throw invalidGame(`The game's ${key} must be t.type<T>(), not ${describe(game[key])}.`);
    }
  }
  const { deterministicGlobals = false } = game;
  if (typeof deterministicGlobals !== "boolean") {
    throw invalidGame(`The game's deterministicGlobals must be true or false, not ${describe(deterministicGlobals)}.`);
  }
  const constants = dataOf(game.constants ?? {});
  const specs = { ...(game.classes as ClassSpecs), "ctx.random": ForkedRandom };
  const classes = new ClassRegistry(specs, new Constants(constants));
  const input = checkShape(game.input ?? {}, "The game's input");
  if (holdsId({ kind: "object", shape: input }, ID_KINDS)) {
    throw invalidGame("The game's input cannot hold an id, since its object may go while it is held. Use t.int().");
  }
  const commands = compileCommands(game);
  const indexes = new Map(commands.map((command, index) => [command.name, index]));
  return {
    ...(hooks as unknown as Hooks),
    name,
    version,
    tickRate: checkWhole("The game's tickRate", game.tickRate ?? DEFAULT_TICK_RATE, 1, MAX_TICK_RATE, invalidGame),
    checksumEvery: checkWhole("The game's checksumEvery", game.checksumEvery ?? 1, 1, MAX_CHECKSUM_EVERY, invalidGame),
    options: withDefaults(checkShape(game.options ?? {}, "The game's options") as Shape),
    profile: withDefaults(checkShape(game.profile ?? {}, "The game's profile") as Shape),
    input: withDefaults(input as Shape),
    constants: checkConstants(constants, classes),
    deterministicGlobals,
    classes,
    classNames: Object.keys(game.classes ?? {}).sort(),
    commands,
    commandIndex(wanted) {
      const index = indexes.get(wanted);
      if (index !== undefined) return index;
      const fix = suggest(typeof wanted === "string" ? wanted : "", [...indexes.keys()]);
      throw new LockstrideError("invalid-command", `The game "${name}" has no command ${describe(wanted)}. ${fix}`);
    },
  };
}

function compileCommands(game: Values): CommandRule[] {
  if (game.commands === undefined) return [];
  const builder = (definition: unknown) => (isRecord(definition) ? { args: {}, ...definition } : definition);
  const table: unknown = typeof game.commands === "function" ? game.commands(builder) : undefined;
  if (!isRecord(table)) {
    throw invalidGame(
      "The game's commands must be a function that returns an object, as in (command) => ({ move: command({...}) }).",
    );
  }
  return Object.keys(table)
    .sort()
    .map((name) => compileCommand(name, table[name], game.ownerOf !== undefined));
}

function compileCommand(name: string, command: unknown, hasOwnerOf: boolean): CommandRule {
  checkName(name, "A command's name", "move");
  const label = `The command "${name}"`;
  if (!isRecord(command)) throw invalidGame(`${label} must be command({ args, run }), not ${describe(command)}.`);
  checkKeys(command, COMMAND_KEYS, label, invalidGame);
  const { admin = false } = command;
  if (typeof admin !== "boolean") throw invalidGame(`${label}: admin must be true or false, not ${describe(admin)}.`);
  const shape = checkShape(command.args ?? {}, `The args of the command "${name}"`);
  if (!hasOwnerOf && holdsId({ kind: "object", shape }, ["entity", "owned"])) {
    throw invalidGame(`${label} takes t.entity() or t.owned(), which need ownerOf(state, id). Add it to the game.`);
  }
  return {
    name,
    args: shape as Shape,
    admin,
    hasIds: holdsId({ kind: "object", shape }, ID_KINDS),
    check: checkFunction(command.check, `${label}: check`, false) as CommandRule["check"],
    run: checkFunction(command.run, `${label}: run`, true) as CommandRule["run"],
  };
}

function checkName(name: unknown, label: string, example: string): string {
  if (typeof name === "string" && /^\P{Cc}+$/u.test(name) && name.length <= MAX_NAME_LENGTH) return name;
  throw invalidGame(
    `${label} must be a string of 1 to ${MAX_NAME_LENGTH} printable characters, as in "${example}", not ${describe(name)}.`,
  );
}

function checkFunction(value: unknown, label: string, required: boolean): unknown {
  if (value === undefined && !required) return undefined;
  if (typeof value !== "function") throw invalidGame(`${label} must be a function, not ${describe(value)}.`);
  if (Symbol.toStringTag in value) {
    throw invalidGame(
      `${label} must not be async or a generator, because rules finish within their tick. Load what it needs beforehand.`,
    );
  }
  return value;
}

function dataOf(constants: unknown): object {
  if (typeof constants !== "object" || constants === null) {
    throw invalidGame(`The game's constants must be an object, as in { unitSpeed: 2 }, not ${describe(constants)}.`);
  }
  // `import * as constants` gives a module namespace, which is not itself data.
  return Reflect.get(constants, Symbol.toStringTag) === "Module" ? { ...constants } : constants;
}

function checkConstants(data: object, classes: ClassRegistry): object {
  try {
    checksumState(data, classes, { name: "constants" });
  } catch (error) {
    throw invalidGame(`The game's constants may hold only what a state may hold. ${messageOf(error)}`, error);
  }
  return data;
}
