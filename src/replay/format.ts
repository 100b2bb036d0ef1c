// A replay is its origin and content, then keyframes, each followed by the turns that ran after it.

import { ByteReader, ByteWriter } from "../base/bytes.ts";
import type { FileRecord } from "../files/container-format.ts";
import { t, type ValuesOf } from "../game/fields.ts";
import { decompress } from "../state/compress.ts";
import { bulk, counter, playerName, seatNumber } from "../wire/common-fields.ts";
import { decodeValues, encodeValues } from "../wire/fields.ts";
import { MAX_PLAYERS } from "../wire/limits.ts";

export const RecordKind = { origin: 1, content: 2, keyframe: 3, turns: 4, end: 5, failedTurn: 6, players: 7 } as const;

export const END_RECORD: FileRecord = { kind: RecordKind.end, payload: Uint8Array.of(1) };

const KEYFRAME_SHAPE = {
  tick: counter,
  /** Given when the world came from a snapshot, not from the turns before. What was recorded from this tick on is void. */
  undoesFromTick: t.optional(counter),
  /** Given when that snapshot was a repair: the tick at which the recording machine was found to be out of sync. */
  foundWrongAtTick: t.optional(counter),
  compressed: t.bool(),
  world: bulk,
};

const FAILED_TURN_SHAPE = { turn: bulk };

/** Keyframes and turns say this too, but between options and profiles, which only the game can read past. */
const PLAYERS_SHAPE = {
  tick: counter,
  players: t.list(t.object({ seat: seatNumber, name: playerName, computer: t.bool() }), MAX_PLAYERS),
};

/** Who holds a seat at a tick. */
export type PlayerList = ValuesOf<typeof PLAYERS_SHAPE>;

export type Keyframe = ValuesOf<typeof KEYFRAME_SHAPE>;

export interface RecordedTurn {
  readonly bytes: Uint8Array;
  /** Absent for a turn that was no tick, such as a join during a pause. */
  readonly checksum: number | undefined;
}

/** The turn on which the rules threw and stopped the match. */
export function failedTurnRecord(turn: Uint8Array): FileRecord {
  return { kind: RecordKind.failedTurn, payload: encodeValues(FAILED_TURN_SHAPE, { turn }) };
}

export function decodeFailedTurn(payload: Uint8Array): Uint8Array {
  return decodeValues(FAILED_TURN_SHAPE, payload).turn;
}

export function playersRecord(list: PlayerList): FileRecord {
  return { kind: RecordKind.players, payload: encodeValues(PLAYERS_SHAPE, list) };
}

export function decodePlayers(payload: Uint8Array): PlayerList {
  return decodeValues(PLAYERS_SHAPE, payload);
}

export function keyframeRecord(keyframe: Keyframe): FileRecord {
  return { kind: RecordKind.keyframe, payload: encodeValues(KEYFRAME_SHAPE, keyframe) };
}

export function decodeKeyframe(payload: Uint8Array): Keyframe {
  return decodeValues(KEYFRAME_SHAPE, payload);
}

export function worldOf({ compressed, world }: Keyframe): Uint8Array {
  return compressed ? decompress(world) : world;
}

/** Gathers turns into a record. */
export class TurnWriter {
  private readonly output = new ByteWriter();
  isEmpty = true;

  constructor(afterTick: number) {
    this.output.varint(afterTick);
  }

  add(bytes: Uint8Array, checksum: number | undefined): void {
    this.isEmpty = false;
    this.output.varint(2 * bytes.length + (checksum === undefined ? 0 : 1)).bytes(bytes);
    if (checksum !== undefined) this.output.u32(checksum);
  }

  finish(): FileRecord {
    return { kind: RecordKind.turns, payload: this.output.finish() };
  }
}

export function decodeTurns(payload: Uint8Array): { afterTick: number; turns: RecordedTurn[] } {
  const input = new ByteReader(payload);
  const afterTick = input.varint();
  const turns: RecordedTurn[] = [];
  while (input.remaining > 0) {
    const head = input.varint();
    turns.push({ bytes: input.bytes(Math.floor(head / 2)), checksum: head % 2 === 1 ? input.u32() : undefined });
  }
  return { afterTick, turns };
}
