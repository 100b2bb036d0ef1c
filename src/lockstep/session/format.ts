// Sessions as bytes: a whole snapshot, and the part of one that a `load` command holds. The game's state is in them as
// bytes that only an engine reads. Decoders check all the rest before they return, and throw `MalformedError` otherwise.

import { ByteReader } from "../../base/bytes.ts";
import { MalformedError } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { type Shape, t, type ValuesOf } from "../../game/fields.ts";
import { compress, decompress } from "../../state/compress.ts";
import { accountId, unknownId } from "../../wire/account-ids.ts";
import { bulk, counter, fingerprint, playerName, seatNumber, uint32 } from "../../wire/common-fields.ts";
import { decodeValues, encodeValues } from "../../wire/fields.ts";
import { MAX_COMMAND_BYTES, MAX_PLAYERS, MAX_SEED_LENGTH, MAX_WAITING_COMMANDS } from "../../wire/limits.ts";
import type { Game, Origin } from "./engine.ts";
import { fromVersionOne, MAX_BARS, MAX_FORMER_SEATS, Roster, type Seat } from "./roster.ts";
import { type Schema, Session, type SessionView } from "./session.ts";
import { checkLookAhead, MARGIN_FACTORS, MAX_LOOK_AHEAD, MAX_PERIOD, MAX_TICK_RATE, SPEED_NAMES } from "./timing.ts";

const VERSION = 2;

/** What an engine adds to a snapshot. */
export interface EngineState {
  readonly checksum: number;
  readonly ledFromTick: number;
  readonly deferred: readonly (Origin & { readonly bytes: Uint8Array })[];
  readonly simulation?: Uint8Array | undefined;
}

export interface Load extends Game {
  readonly roster: Roster;
  /** The seats that `onJoin` runs for. */
  readonly entering: readonly Seat[];
  /** Play waits for the awaited seats. */
  readonly gathers?: boolean | undefined;
}

const NO_GAME: EngineState = { checksum: 0, ledFromTick: 0, deferred: [] };

function gameShape({ rules }: Schema, version: number) {
  const flag = t.bool();
  const added = { account: t.optional(accountId), awaited: flag, silent: flag };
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
    incarnation: uint32,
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

function loadShape(schema: Schema, version = VERSION) {
  const added = { gathers: t.optional(t.bool()) };
  return {
    ...gameShape(schema, version),
    entering: t.list(seatNumber, MAX_PLAYERS),
    ...((version > 1 ? added : {}) as typeof added),
    simulation: bulk,
  };
}

function snapshotShape(schema: Schema, version = VERSION) {
  return {
    ...gameShape(schema, version),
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
      t.object({ seat: seatNumber, incarnation: uint32, sequence: counter, bytes: t.bytes(MAX_COMMAND_BYTES) }),
      MAX_PLAYERS * MAX_WAITING_COMMANDS,
    ),
    simulation: t.optional(bulk),
  };
}

/** Uncompressed, and equal on all peers that are in sync. */
export function encodeSnapshot(session: SessionView, engine = NO_GAME): Uint8Array {
  const { schema, bars, controls, roster } = session;
  return encodeVersioned(snapshotShape(schema), VERSION, {
    ...session,
    ...engine,
    bars: [...bars],
    options: controls.options,
    seats: roster.all,
    nextSeat: roster.nextSeat,
    deferred: [...engine.deferred],
  });
}

export function decodeSnapshot(bytes: Uint8Array, schema: Schema): { session: Session; engine: EngineState } {
  const { version, fields } = decodeVersioned((version) => snapshotShape(schema, version), VERSION, bytes);
  const { controls, options, seed, turn, loadedTurn, elapsedMs, bars } = fields;
  if (checkLookAhead(controls.timing.lookAhead, controls.timing.period) || !(elapsedMs >= 0)) {
    throw new MalformedError("the match's controls contradict each other");
  }
  const session = Object.assign(new Session(schema, { ...controls, options }), { seed, turn, loadedTurn, elapsedMs });
  session.bars = version > 1 ? bars : bars.map((bar) => ({ ...bar, account: bar.account && unknownId(bar.account) }));
  session.roster = rosterOf(seatsOf(fields.seats, version), fields.nextSeat);
  return { session, engine: fields };
}

export function encodeLoad({ roster, entering, ...game }: Load, schema: Schema): Uint8Array {
  const seats = { seats: roster.all, nextSeat: roster.nextSeat, entering: entering.map(({ seat }) => seat) };
  return compress(encodeVersioned(loadShape(schema), VERSION, { ...game, ...seats }));
}

export function decodeLoad(bytes: Uint8Array, schema: Schema): Load {
  const { version, fields } = decodeVersioned((version) => loadShape(schema, version), VERSION, decompress(bytes));
  const roster = rosterOf(seatsOf(fields.seats, version), fields.nextSeat);
  return { ...fields, roster, entering: fields.entering.flatMap((seat) => roster.heldAt(seat) ?? []) };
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

export function encodeVersioned<S extends Shape>(shape: S, version: number, values: ValuesOf<S>): Uint8Array {
  const versioned: Shape = { formatVersion: t.int(0, 255), ...shape };
  return encodeValues(versioned, { ...values, formatVersion: version });
}

export function decodeVersioned<S extends Shape>(
  shapeOf: (version: number) => S,
  newest: number,
  bytes: Uint8Array,
): { version: number; fields: ValuesOf<S> } {
  const input = new ByteReader(bytes);
  const version = input.u8();
  if (version < 1 || version > newest) throw new MalformedError(`its format has version ${version}, not ${newest}`);
  return { version, fields: decodeValues(shapeOf(version), input.rest()) };
}
