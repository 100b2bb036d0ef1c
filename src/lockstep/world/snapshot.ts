// Worlds as bytes: a whole one for a machine that joins, and the game part of one for a `load` command.
// Decoders check everything before they return, and throw `MalformedError` otherwise.

import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { MalformedError } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { type Shape, t, type ValuesOf } from "../../game/fields.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { Simulation, type SimulationData } from "../../game/simulation.ts";
import { compress, decompress } from "../../state/compress.ts";
import { decodeState, encodeState } from "../../state/snapshot.ts";
import { accountId, unknownId } from "../../wire/account-ids.ts";
import { bulk, counter, fingerprint, playerName, seatNumber, uint32 } from "../../wire/common-fields.ts";
import { decodeValues, encodeValues } from "../../wire/fields.ts";
import {
  MAX_COMMAND_BYTES,
  MAX_CONTENT_FILES,
  MAX_CONTENT_NAME_LENGTH,
  MAX_PLAYERS,
  MAX_SEED_LENGTH,
} from "../../wire/limits.ts";
import { MAX_WAITING_COMMANDS } from "./deferred.ts";
import { fromVersionOne, MAX_BARS, MAX_FORMER_SEATS, Roster, type Seat } from "./roster.ts";
import { checkLookAhead, MARGIN_FACTORS, MAX_LOOK_AHEAD, MAX_PERIOD, MAX_TICK_RATE, SPEED_NAMES } from "./timing.ts";
import { type Content, World, type WorldContext } from "./world.ts";

const VERSION = 2;
const CONTENT_VERSION = 1;

/** A game ready to be played: new from `setup`, or from a save. */
export interface SavedGame {
  readonly seed: string;
  readonly checksum: number;
  readonly options: Record<string, unknown>;
  readonly roster: Roster;
  readonly simulation: SimulationData;
}

export interface Load extends SavedGame {
  /** The seats that `onJoin` runs for. */
  readonly entering: readonly Seat[];
  /** Play waits for the awaited seats. */
  readonly gathers?: boolean | undefined;
}

function gameShape(rules: Rulebook, version: number) {
  const flag = t.bool();
  const added = { account: t.optional(accountId), awaited: flag };
  const seat = t.object({
    seat: seatNumber,
    name: playerName,
    admin: flag,
    computer: flag,
    profile: t.object(rules.profile),
    ready: flag,
    held: flag,
    played: flag,
    fingerprint,
    lasting: flag,
    verified: flag,
    reserved: flag,
    ...(version === 1 && { claimable: flag }),
    session: uint32,
    lastSequence: counter,
    // `seatsOf` fills these in for version 1.
    ...((version > 1 ? added : {}) as typeof added),
  });
  return {
    seed: t.string(MAX_SEED_LENGTH),
    checksum: uint32,
    options: t.object(rules.options),
    seats: t.list(seat, 2 * (MAX_PLAYERS + MAX_FORMER_SEATS)),
    nextSeat: seatNumber,
  };
}

function loadShape(rules: Rulebook, version = VERSION) {
  const added = { gathers: t.optional(t.bool()) };
  return {
    ...gameShape(rules, version),
    entering: t.list(seatNumber, MAX_PLAYERS),
    ...((version > 1 ? added : {}) as typeof added),
    simulation: bulk,
  };
}

function worldShape(rules: Rulebook, version = VERSION) {
  return {
    ...gameShape(rules, version),
    turn: counter,
    loadedTurn: counter,
    ledFromTick: counter,
    elapsedMs: t.float(),
    bars: t.list(
      t.object({ key: fingerprint, account: t.optional(version > 1 ? accountId : playerName), untilMs: counter }),
      MAX_BARS,
    ),
    controls: t.object({
      phase: t.enum(["lobby", "loading", "playing", "gathering"]),
      paused: t.bool(),
      idle: t.bool(),
      halted: t.bool(),
      speed: t.int(0, SPEED_NAMES.length - 1),
      margin: t.int(0, MARGIN_FACTORS.length - 1),
      timing: t.object({
        tickRate: t.int(1, MAX_TICK_RATE),
        period: t.int(1, MAX_PERIOD),
        lookAhead: t.int(2, MAX_LOOK_AHEAD),
      }),
      batched: t.bool(),
      adminsOnly: t.bool(),
      onlyAdminsPause: t.bool(),
    }),
    deferred: t.list(
      t.object({ seat: seatNumber, session: uint32, sequence: counter, bytes: t.bytes(MAX_COMMAND_BYTES) }),
      MAX_PLAYERS * MAX_WAITING_COMMANDS,
    ),
    simulation: t.optional(bulk),
  };
}

/** Uncompressed, and equal on all machines whose worlds are equal. */
export function encodeWorld(world: World): Uint8Array {
  const { rules } = world.context;
  return write(worldShape(rules), {
    ...world,
    options: world.controls.options,
    seats: world.roster.all,
    nextSeat: world.roster.nextSeat,
    deferred: [...world.deferred.all],
    simulation: world.simulation && encodeState(world.simulation.data(), rules.classes, { name: "" }),
  });
}

export function decodeWorld(bytes: Uint8Array, context: WorldContext): World {
  const { version, fields } = read((version) => worldShape(context.rules, version), bytes);
  const { controls, options, simulation } = fields;
  const isSound =
    (controls.phase === "lobby") === (simulation === undefined) &&
    !checkLookAhead(controls.timing.lookAhead, controls.timing.period) &&
    fields.elapsedMs >= 0;
  if (!isSound) throw new MalformedError("the match's controls contradict each other");

  const world = new World(context, { ...controls, options });
  world.seed = fields.seed;
  world.turn = fields.turn;
  world.loadedTurn = fields.loadedTurn;
  world.ledFromTick = fields.ledFromTick;
  world.elapsedMs = fields.elapsedMs;
  world.bars =
    version > 1 ? fields.bars : fields.bars.map((bar) => ({ ...bar, account: bar.account && unknownId(bar.account) }));
  world.roster = rosterOf(seatsOf(fields.seats, version), fields.nextSeat);
  for (const command of fields.deferred) {
    if (context.codec.decode(command.bytes).kind !== "game" || !world.deferred.add(command)) {
      throw new MalformedError("a waiting command does not belong there");
    }
  }
  world.install(simulation && decodeSimulation(simulation, context.rules), fields.checksum);
  return world;
}

export function encodeLoad({ roster, entering, simulation, ...game }: Load, rules: Rulebook): Uint8Array {
  return compress(
    write(loadShape(rules), {
      ...game,
      seats: roster.all,
      nextSeat: roster.nextSeat,
      entering: entering.map(({ seat }) => seat),
      // A save of version 1 lacks `checkAtTick`, and plays on by today's rules.
      simulation: encodeState({ ...simulation, checkAtTick: 0 }, rules.classes, { name: "" }),
    }),
  );
}

export function decodeLoad(bytes: Uint8Array, { rules }: WorldContext): Load {
  const { version, fields } = read((version) => loadShape(rules, version), decompress(bytes));
  const roster = rosterOf(seatsOf(fields.seats, version), fields.nextSeat);
  const entering = fields.entering.flatMap((seat) => roster.heldAt(seat) ?? []);
  const simulation = decodeSimulation(fields.simulation, rules);
  return { ...fields, roster, entering, simulation };
}

const CONTENT_SHAPE = {
  files: t.list(t.object({ name: t.string(MAX_CONTENT_NAME_LENGTH), bytes: bulk }), MAX_CONTENT_FILES),
};

export function encodeContent(content: Content): Uint8Array {
  const names = Object.keys(content).sort();
  return write(CONTENT_SHAPE, { files: names.map((name) => ({ name, bytes: content[name]! })) }, CONTENT_VERSION);
}

export function decodeContent(bytes: Uint8Array): Content {
  const { fields } = read(() => CONTENT_SHAPE, bytes, CONTENT_VERSION);
  return Object.fromEntries(fields.files.map((file) => [file.name, file.bytes]));
}

/** Throws `MalformedError` for seats that no match could have. */
export function rosterOf(seats: readonly Seat[], nextSeat: number): Roster {
  const roster = new Roster(seats, nextSeat);
  const isSound =
    roster.all.length === seats.length &&
    roster.held.length <= MAX_PLAYERS &&
    seats.every(
      (seat) =>
        seat.name === cleanText(seat.name) &&
        seat.reserved === !!seat.account &&
        (seat.computer || roster.of(seat.fingerprint) === seat),
    );
  if (!isSound) throw new MalformedError("the seats contradict each other");
  return roster;
}

function seatsOf(seats: (Seat & { claimable?: unknown })[], version: number): Seat[] {
  return version > 1 ? seats : seats.map(({ claimable, ...seat }) => fromVersionOne(seat));
}

function decodeSimulation(bytes: Uint8Array, rules: Rulebook): SimulationData {
  const data = decodeState(bytes, rules.classes);
  if (!Simulation.isData(data)) throw new MalformedError("the snapshot holds no game");
  return data;
}

function write<S extends Shape>(shape: S, values: ValuesOf<S>, version = VERSION): Uint8Array {
  const fields = encodeValues(shape, values);
  return new ByteWriter(fields.length + 1).u8(version).bytes(fields).finish();
}

function read<S extends Shape>(
  shapeOf: (version: number) => S,
  bytes: Uint8Array,
  newest = VERSION,
): { version: number; fields: ValuesOf<S> } {
  const input = new ByteReader(bytes);
  const version = input.u8();
  if (version < 1 || version > newest) throw new MalformedError(`its format has version ${version}, not ${newest}`);
  return { version, fields: decodeValues(shapeOf(version), input.rest()) };
}
