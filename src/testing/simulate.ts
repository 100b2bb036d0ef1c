import { invalidOption } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import type { Refusal } from "../base/rules.ts";
import { decodeSave } from "../files/save-file.ts";
import { isRecord } from "../game/field-spec.ts";
import { type Input, mergeInput } from "../game/inputs.ts";
import { createRandom } from "../game/random.ts";
import { type Rulebook, rulebookOf, type SeatedPlayer } from "../game/rulebook.ts";
import { Simulation, type SimulationData } from "../game/simulation.ts";
import type {
  AnyGame,
  CommandName,
  CommandOf,
  EventOf,
  InputOf,
  LeaveReason,
  OptionsOf,
  ProfileOf,
  ResultOf,
  SendArgs,
  StateOf,
} from "../game/types.ts";
import { checkValues, copyValues, isBytes } from "../game/values.ts";
import { checkKeys, describe } from "../game/wording.ts";
import { playerOf } from "../lockstep/session/roster.ts";
import { loadGlobals } from "../platform/globals.ts";
import { freeState } from "../state/free.ts";
import { decodeState, encodeState } from "../state/snapshot.ts";

const OPTION_KEYS = ["seed", "players", "options", "content", "bots", "save"];
const FIXED_BY_SAVE = ["seed", "players", "options", "content"] as const;
const PLAYER_KEYS = ["id", "name", "profile", "admin", "computer"];
/** A snapshot of this size takes about a millisecond. */
const ALWAYS_TRIED_BYTES = 64 * 1024;

/** A player for `simulate` to seat. */
export interface SimulatedPlayer<G extends AnyGame> {
  /** What the rules see as `player.id`. Default `null`, as for a guest. */
  id?: string | null;
  name?: string;
  profile?: Partial<ProfileOf<G>>;
  /** Default: seat 0 alone is an admin, as the host of a match is. */
  admin?: boolean;
  computer?: boolean;
}

/** How a simulated game begins. */
export interface SimulateOptions<G extends AnyGame> {
  /** For the match's random generator. Default 0. */
  seed?: number | string;
  /** The first players, or their number. Default 1. */
  players?: number | readonly SimulatedPlayer<G>[];
  /** The match's settings, by the game's `options`. */
  options?: Partial<OptionsOf<G>>;
  /** Files by name, which the rules read as `ctx.content`. */
  content?: Readonly<Record<string, Uint8Array>>;
  /** Let the game's `testBot` play every seat. */
  bots?: boolean;
  /**
   * What `match.save()` returned. The game goes on from there, with the save's players, options, content and random
   * generator. So `players`, `options` and `content` cannot be given too, and `seed` only for the bots.
   */
  save?: Uint8Array | ArrayBuffer;
}

/** A game's rules without a network. */
export interface World<G extends AnyGame> {
  /** The live state. A test may change it. */
  readonly state: StateOf<G>;
  readonly tick: number;
  /** The checksum of the state as it is now. */
  readonly checksum: number;
  readonly players: readonly (Omit<SeatedPlayer, "profile" | "silent"> & { readonly profile: ProfileOf<G> })[];
  /** Whether the rules have called `ctx.end`. */
  readonly ended: boolean;
  /** What `ctx.end` was given. */
  readonly result: ResultOf<G> | undefined;
  /** All that `ctx.emit` was given so far. */
  readonly events: EventOf<G>[];
  /** All commands that were ignored so far. */
  readonly rejected: (CommandOf<G> & Refusal & { readonly seat: number })[];
  /** Acts as that seat's player. Both methods check their arguments at once, and take effect in the next tick. Input holds until it is set again. */
  as(seat: number): {
    send<Name extends CommandName<G>>(name: Name, ...args: SendArgs<G, Name>): void;
    setInput(input: Partial<InputOf<G>>): void;
  };
  /** Runs one tick, or as many as given. It stops early when the game ends. */
  step(ticks?: number): void;
  /** Seats a new player at once, and returns the seat. */
  join(player?: SimulatedPlayer<G>): number;
  /** Takes a seat from its player, and runs `onLeave`. */
  leave(seat: number, reason?: LeaveReason): void;
  /** Gives a player who left their seat back. */
  rejoin(seat: number): void;
  /** Sets what the rules see as `player.connected`. A player who is not connected holds nothing down. */
  setConnected(seat: number, connected: boolean): void;
}

/**
 * Runs a game's rules alone, for tests: no network, no promises, and the same checks as in a match.
 *
 * @example
 * const world = simulate(game, { seed: 1, players: 2 });
 * world.as(0).send("move", { unit: 0, to: 9 });
 * world.step(10);
 */
export function simulate<G extends AnyGame>(game: G, options: SimulateOptions<G> = {}): World<G> {
  const rulebook = rulebookOf(game);
  loadGlobals();
  checkOptions(rulebook, options as SimulateOptions<AnyGame>);
  const saved = options.save === undefined ? undefined : readSave(rulebook, options.save);
  const { seed = 0, players: first = 1, content = saved?.content ?? {}, bots = false } = options;
  const choices = typeof first === "number" ? Array.from({ length: first }, () => ({})) : first;
  const everyone = saved?.everyone ?? choices.map((player, seat) => seatPlayer(rulebook, seat, player));
  let players = saved?.players ?? [...everyone];
  let nextSeat = saved?.nextSeat ?? everyone.length;
  /** Those without an index are inputs. */
  const queue: { seat: number; index?: number; args: Record<string, unknown> }[] = [];
  const held = new Map<number, Input>();
  const silent = new Set<number>();
  const events: unknown[] = [];
  const rejected: unknown[] = [];
  const reject = (seat: number, name: string, args: unknown, refusal: Refusal) =>
    rejected.push({ seat, name, args, ...refusal });
  const settings = saved?.options ?? checkValues(rulebook.options, options.options, "The options", "invalid-option");
  const surroundings = { options: settings, content, players };
  const observer = { event: (event: unknown) => events.push(event), rejected: reject, trace() {} };
  // Every machine of a match, the host too, plays on a snapshot of what `setup` returned.
  const made = saved?.data ?? Simulation.setup(rulebook, seed, surroundings, observer).data();
  const copy = decodeState(encodeState(made, rulebook.classes, { name: "" }), rulebook.classes) as SimulationData;
  freeState(made, rulebook.classes);
  const simulation = Simulation.restore(rulebook, copy, surroundings, observer);
  let snapshotBytes = 0;
  const botRandom = createRandom(`bots ${seed}`);

  function send(seat: number, name: string, input?: unknown): void {
    const index = rulebook.commandIndex(name);
    const args = checkValues(rulebook.commands[index]!.args, input, `The command "${name}"`, "invalid-command");
    queue.push({ seat, index, args });
  }

  function setInput(seat: number, changes: unknown): void {
    held.set(seat, mergeInput(rulebook.input, held.get(seat) ?? {}, changes));
    queue.push({ seat, args: held.get(seat)! });
  }

  function runTick(): void {
    for (const { seat } of bots ? players : []) {
      const order = rulebook.testBot?.(simulation.state, seat, botRandom);
      if (order && "input" in order) setInput(seat, order.input);
      else if (order) send(seat, order[0], order[1]);
    }
    simulation.advance();
    for (const { seat, index, args } of queue.splice(0)) {
      const refusal =
        index === undefined ? simulation.setInput(seat, args) : simulation.run(seat, index, copyValues(args));
      if (refusal) reject(seat, rulebook.commands[index!]!.name, args, refusal);
    }
    simulation.step();
    simulation.requireSavableWhenDue(simulation.ended);
  }

  /** A test may end before a match's next trial of a snapshot, and should fail all the same. */
  function checkState(): void {
    if (snapshotBytes <= ALWAYS_TRIED_BYTES) snapshotBytes = simulation.requireSavable();
    else simulation.hashState();
  }

  function setSeated(player: SeatedPlayer, seated: boolean): void {
    players = everyone.filter((other) => (other === player ? seated : players.includes(other)));
    for (const table of [held, silent]) table.delete(player.seat);
    showPlayers();
  }

  function showPlayers(): void {
    simulation.setPlayers(players.map((player) => ({ ...player, silent: silent.has(player.seat) })));
  }

  function playerAt(seat: number): SeatedPlayer {
    const player = players.find((player) => player.seat === seat);
    if (player) return player;
    throw invalidOption(`Nobody holds seat ${describe(seat)}. Take a seat from world.players.`);
  }

  if (!saved) for (const player of players) simulation.join(player, false);
  checkState();

  const world: World<AnyGame> = {
    get state() {
      return simulation.state;
    },
    get tick() {
      return simulation.tick;
    },
    get checksum() {
      return simulation.hashState();
    },
    get players() {
      return players;
    },
    get ended() {
      return simulation.ended;
    },
    get result() {
      return simulation.result;
    },
    events,
    rejected: rejected as World<AnyGame>["rejected"],
    as: (seat) => ({
      send: (name: string, args?: unknown) => send(seat, name, args),
      setInput: (input) => setInput(seat, input),
    }),
    step(ticks = 1) {
      if (!isWholeNumber(ticks))
        throw invalidOption(`step takes a whole number of ticks from 0, not ${describe(ticks)}.`);
      for (let left = ticks; left > 0 && !simulation.ended; left--) runTick();
      checkState();
    },
    join(choice = {}) {
      const player = seatPlayer(rulebook, nextSeat, choice);
      nextSeat++;
      everyone.push(player);
      setSeated(player, true);
      simulation.join(player, false);
      return player.seat;
    },
    leave(seat, reason = "left") {
      const player = playerAt(seat);
      setSeated(player, false);
      simulation.leave(player, reason);
    },
    rejoin(seat) {
      const player = everyone.find((player) => player.seat === seat);
      if (!player || players.includes(player)) throw invalidOption(`Nobody left seat ${describe(seat)}. Use join().`);
      setSeated(player, true);
      simulation.join(player, true);
    },
    setConnected(seat, connected) {
      playerAt(seat);
      // As in a match, what a player still holds counts again on their return.
      if (!connected) silent.add(seat);
      else if (silent.delete(seat)) setInput(seat, {});
      showPlayers();
    },
  };
  return world as unknown as World<G>;
}

/** As a match loads it, once all of its players have come and the first of them hosts. */
function readSave(rulebook: Rulebook, bytes: Uint8Array | ArrayBuffer) {
  const { game, content } = decodeSave(bytes as Uint8Array, rulebook);
  const { roster, options } = game;
  const { inputs, ...data } = game.simulation;
  // One who left before play began never met `onJoin`, so cannot come back as a former player.
  const seats = roster.all.filter(({ held, played }) => held || played);
  const everyone = seats.map((seat) => {
    const { silent, ...player } = playerOf({ ...seat, awaited: true });
    return { ...player, admin: seat === roster.humans[0] };
  });
  const players = everyone.filter(({ seat }) => roster.heldAt(seat));
  return { content, options, everyone, players, nextSeat: roster.nextSeat, data: { ...data, checkAtTick: 0 } };
}

function seatPlayer(rulebook: Rulebook, seat: number, choice: SimulatedPlayer<AnyGame>): SeatedPlayer {
  checkRecord(choice, PLAYER_KEYS, "A simulated player");
  const { id = null, name = `Player ${seat + 1}`, admin = seat === 0, computer = false } = choice;
  const profile = checkValues(rulebook.profile, choice.profile, `The profile of seat ${seat}`, "invalid-option");
  return { seat, id, name, admin, computer, profile };
}

function checkOptions(rulebook: Rulebook, options: SimulateOptions<AnyGame>): void {
  checkRecord(options, OPTION_KEYS, "The second argument of simulate");
  const { players = 1, content = {}, bots } = options;
  if (!isWholeNumber(players) && !Array.isArray(players)) {
    throw invalidOption(`players must be a whole number from 0 or an array, not ${describe(players)}.`);
  }
  if (!isRecord(content) || !Object.values(content).every(isBytes)) {
    throw invalidOption("content must map names to bytes, as in { map: new Uint8Array(...) }.");
  }
  const fixed = FIXED_BY_SAVE.find((key) => options[key] !== undefined && !(key === "seed" && bots));
  if (fixed && options.save !== undefined) {
    throw invalidOption(`A save has its own ${fixed}. Leave out either ${fixed} or save.`);
  }
  if (bots && !rulebook.testBot) throw invalidOption("bots needs a testBot. Add one to the game.");
}

function checkRecord(record: unknown, known: readonly string[], label: string): void {
  if (!isRecord(record)) throw invalidOption(`${label} must be an object, not ${describe(record)}.`);
  checkKeys(record, known, label);
}
