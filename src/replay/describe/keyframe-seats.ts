// Finds the seats in a keyframe without its game. `lockstep/session/format.ts` packs them bit by bit, and only the game
// knows how wide the options and each profile are:
//
//   seed, checksum, OPTIONS, count, count * (number, name, flags, PROFILE, flags, key, counters), nextSeat, clocks
//
// The rest is so redundant that it can be searched for: a reading must account for every seat, and for all after them.

import { MalformedError, unlessMalformed } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { t } from "../../game/fields.ts";
import { snapshotShape, VERSION } from "../../lockstep/session/format.ts";
import { MAX_FORMER_SEATS, newSeat, noKey, Roster, type Seat } from "../../lockstep/session/roster.ts";
import type { Schema } from "../../lockstep/session/session.ts";
import { decodeValues } from "../../wire/fields.ts";
import { MAX_NAME_LENGTH, MAX_PLAYERS, MAX_SEED_LENGTH } from "../../wire/limits.ts";
import { BitCursor } from "./bit-cursor.ts";

export const SEAT_BITS = 24;
export const COUNTER_BITS = 40;
export const KEY_LENGTH = 32;
const ACCOUNT_LENGTH = 36;
const MAX_SEATS = 2 * (MAX_PLAYERS + MAX_FORMER_SEATS);
/** Places to try in all, which is enough for seats of about a megabyte. */
const MAX_TRIES = 16_000_000;
/** What a run of the decoder counts as. */
const TRIES_PER_DECODE = 200;
const BYTES_PER_TRY = 64;
const NO_GAME = { rules: { options: {}, profile: {} } } as Schema;

type Head = Pick<Seat, "admin" | "computer" | "name" | "seat">;

/** Where the list of seats ends, and the number that follows it. */
interface End {
  readonly at: number;
  readonly nextSeat: number;
}

interface Reading {
  readonly seats: Seat[];
  /** Of each seat's profile, in bits. */
  readonly widths: number[];
  firstSeatEnd?: number;
}

/** Without their profiles or counts of commands. Throws `MalformedError`. */
export function seatsIn(world: Uint8Array, tick: number): Roster {
  const cursor = new BitCursor(world);
  const version = cursor.bits(8);
  if (version < 1 || version > VERSION) throw new MalformedError(`its format has version ${version}, not ${VERSION}`);
  const hasSeed = cursor.string(MAX_SEED_LENGTH) !== undefined;
  const roster = hasSeed && new Search(world, version, tick).run(cursor.ahead(32));
  if (roster) return roster;
  throw new MalformedError("its last keyframe holds no seats");
}

class Search {
  private tries = 0;

  constructor(
    private readonly world: Uint8Array,
    private readonly version: number,
    private readonly tick: number,
  ) {}

  /** The end comes first, since it bounds both the numbers of the seats and how far to look for each. */
  run(options: BitCursor): Roster | undefined {
    return this.first(options, options.at + options.remaining, (cursor) => {
      const end = this.end(cursor);
      return end && this.likeliest(options, end);
    });
  }

  /** Options, or the first profile, can hold what looks like the start of the list. A game's profiles are alike in width. */
  private likeliest(options: BitCursor, end: End): Roster | undefined {
    const readings: Reading[] = [];
    this.first(options, end.at, (start) => {
      if (start.at >= (readings[0]?.firstSeatEnd ?? end.at)) return true;
      const reading = this.list(start, end);
      if (reading) readings.push(reading);
      return undefined;
    });
    const oddness = ({ widths: [first = 0, second = first] }: Reading): number => Math.abs(first - second);
    const [best] = readings.sort((a, b) => oddness(a) - oddness(b));
    return best && new Roster(best.seats, end.nextSeat);
  }

  /** What `read` finds after a gap of unknown width. */
  private first<T>(gap: BitCursor, limit: number, read: (cursor: BitCursor) => T | undefined): T | undefined {
    for (let bits = 0; gap.at + bits < limit; bits++) {
      if (++this.tries > MAX_TRIES) throw new MalformedError("its seats cannot be found without the game");
      const found = read(gap.ahead(bits));
      if (found) return found;
    }
    return undefined;
  }

  private end(cursor: BitCursor): End | undefined {
    const { at } = cursor;
    // Most places fail this quick look at the clocks, and the decoder then judges all that follows.
    const ledFromTick = cursor.ahead(SEAT_BITS + 2 * COUNTER_BITS).bits(COUNTER_BITS);
    if (ledFromTick > this.tick) return undefined;
    const [nextSeat, turn, loadedTurn] = [cursor.bits(SEAT_BITS), cursor.bits(COUNTER_BITS), cursor.bits(COUNTER_BITS)];
    if (loadedTurn < 1 || turn < loadedTurn || !(cursor.ahead(COUNTER_BITS).float() >= turn)) return undefined;
    const rest = this.world.subarray(at >>> 3);
    this.tries += TRIES_PER_DECODE + rest.length / BYTES_PER_TRY;
    const { seed, checksum, options, seats, ...shape } = snapshotShape(NO_GAME, this.version);
    const fields = unlessMalformed(() => decodeValues({ before: t.int(0, (1 << (at & 7)) - 1), ...shape }, rest));
    return fields && { at, nextSeat };
  }

  private list(start: BitCursor, end: End): Reading | undefined {
    let cursor = start;
    const count = cursor.length();
    const reading: Reading = { seats: [], widths: [] };
    if (count > Math.min(MAX_SEATS, end.nextSeat)) return undefined;
    while (reading.seats.length < count) {
      const head = this.head(cursor, reading.seats.at(-1)?.seat ?? -1, end);
      const found = head && this.first(cursor, end.at, (at) => this.rest(at, head, end));
      if (!found) return undefined;
      reading.seats.push(found.seat);
      reading.widths.push(found.at - cursor.at);
      reading.firstSeatEnd ??= found.at;
      cursor = found.next;
    }
    return cursor.at === end.at ? reading : undefined;
  }

  private head(cursor: BitCursor, previous: number, { nextSeat }: End): Head | undefined {
    const seat = cursor.bits(SEAT_BITS);
    const name = seat > previous && seat < nextSeat ? cursor.string(MAX_NAME_LENGTH) : undefined;
    const [admin, computer] = [cursor.flag(), cursor.flag()];
    return name?.trim() && name === cleanText(name) ? { seat, name, admin, computer } : undefined;
  }

  /** What follows a profile, if another seat or the end of the list follows that. */
  private rest(cursor: BitCursor, head: Head, end: End): { seat: Seat; at: number; next: BitCursor } | undefined {
    const { at } = cursor;
    const { seat, name, computer } = head;
    const [, held] = [cursor.flag(), cursor.flag(), cursor.flag()];
    const fingerprint = cursor.string(computer ? 0 : KEY_LENGTH);
    if (fingerprint === undefined) return undefined;
    if (!computer && !/^[\da-f]{32}$/.test(fingerprint) && fingerprint !== noKey(seat)) return undefined;
    const identity = cursor.bits(3);
    // Its flag `claimable`.
    if (this.version === 1) cursor.flag();
    const counts = cursor.bits(32) + cursor.bits(COUNTER_BITS);
    const account = this.version > 1 && cursor.flag() ? cursor.string(ACCOUNT_LENGTH) : undefined;
    const absence = cursor.bits(this.version > 1 ? 2 : 0);
    if (computer && (identity + counts + absence > 0 || account !== undefined)) return undefined;
    if (cursor.at !== end.at && !this.head(cursor.ahead(), seat, end)) return undefined;
    return { seat: { ...newSeat(seat, name, {}), ...head, held, fingerprint, account }, at, next: cursor };
  }
}
