// A journal is a snapshot, written whole, and then one record for each turn. docs/internals/formats.md has the layout.

import { ByteReader, ByteWriter } from "../../base/bytes.ts";
import { MalformedError } from "../../base/errors.ts";
import { cutShort, reading, salvageFile } from "../../files/container.ts";
import { encodeFile, encodeRecords } from "../../files/container-format.ts";
import { t, type ValuesOf } from "../../game/fields.ts";
import { decodeTurn } from "../../wire/commands.ts";
import { counter, fingerprint, uint32 } from "../../wire/common-fields.ts";
import { decodeValues, encodeValues } from "../../wire/fields.ts";
import { MAX_PLAYERS, MAX_REFUSED_RUNS, MAX_SAVE_NUMBER } from "../../wire/limits.ts";

export const JOURNAL_FILE = "world.journal";
const SNAPSHOT_RECORDS = 5;
const TURN_KIND = 6;
/** Eleven weeks of standing still, where a journal is compacted after hours. */
const MAX_TURNS = 2 ** 27;

const HEAD_SHAPE = {
  config: t.object({ matchId: t.string(32), pacing: t.enum(["flow", "strict"]), sendPeriod: t.int(1, 10) }),
  epoch: uint32,
  turn: counter,
  tick: counter,
  history: uint32,
  refused: t.list(
    t.object({
      fingerprint,
      incarnation: uint32,
      runs: t.list(t.object({ first: counter, last: counter }), MAX_REFUSED_RUNS),
    }),
    MAX_PLAYERS,
  ),
  /** By the calendar, in milliseconds since 1970. */
  takenAt: t.float(),
  /** The server stopped with this snapshot, and told its players. */
  isLast: t.bool(),
  /** The operator's save that the world began from: its SHA-256, and its number if it was one of the folder's. */
  source: t.optional(t.object({ hash: t.string(64), number: t.optional(t.int(0, MAX_SAVE_NUMBER)) })),
};

export type Head = ValuesOf<typeof HEAD_SHAPE>;

export interface Snapshot {
  readonly origin: Uint8Array;
  readonly head: Head;
  /** The world, with an empty state. */
  readonly frame: Uint8Array;
  /** A whole save file, which holds the state and the content, and which later versions can read. Empty in a lobby. */
  readonly save: Uint8Array;
  /** Compressed, and only where there is no save. */
  readonly content: Uint8Array;
}

export interface JournalTurn {
  /** Turns that are left out between two records were empty, and no ticks. */
  readonly number: number;
  readonly epoch: number;
  /** The tick that it leads to. */
  readonly tick: number;
  readonly checksumBefore: number;
  readonly bytes: Uint8Array;
}

export interface JournalContents extends Snapshot {
  readonly turns: readonly (JournalTurn & { readonly commandCount: number })[];
  /** It ends inside a record, as a crash may leave it. */
  readonly isCut: boolean;
  /** What is wrong after the last of `turns`, where no crash explains it. */
  readonly damage: string | undefined;
}

export function encodeSnapshot({ origin, head, frame, save, content }: Snapshot): Uint8Array {
  const payloads = [origin, encodeValues(HEAD_SHAPE, head), frame, save, content];
  return encodeFile(
    "journal",
    payloads.map((payload, index) => ({ kind: index + 1, payload })),
  );
}

export function encodeJournalTurn({ number, epoch, tick, checksumBefore, bytes }: JournalTurn): Uint8Array {
  const payload = new ByteWriter().varint(number).varint(epoch).varint(tick).u32(checksumBefore).bytes(bytes).finish();
  return encodeRecords([{ kind: TURN_KIND, payload }]);
}

/** Throws `bad-file` unless the snapshot is whole, and `incompatible` for a newer format. */
export function decodeJournal(bytes: Uint8Array): JournalContents {
  const { records, isCut, damage } = salvageFile("journal", bytes);
  return reading("journal", () => {
    if (records.length < SNAPSHOT_RECORDS) throw damage ? new MalformedError(damage) : cutShort("journal");
    if (records.some(({ kind }, index) => kind !== Math.min(index + 1, TURN_KIND))) {
      throw new MalformedError("its records are out of order");
    }
    const at = (index: number) => records[index]!.payload;
    const head = decodeValues(HEAD_SHAPE, at(1));
    const turns = records.slice(SNAPSHOT_RECORDS).map(({ payload }) => decodeJournalTurn(payload));
    const isInOrder = turns.every(({ number }, index) => number > (turns[index - 1]?.number ?? head.turn));
    if (!isInOrder || (turns.at(-1)?.number ?? 0) > head.turn + MAX_TURNS) {
      throw new MalformedError("its turns are out of order");
    }
    return { origin: at(0), head, frame: at(2), save: at(3), content: at(4), turns, isCut, damage };
  });
}

function decodeJournalTurn(payload: Uint8Array): JournalContents["turns"][number] {
  const input = new ByteReader(payload);
  const [number, epoch, tick] = [input.varint(), input.varint(2 ** 32 - 2), input.varint()];
  const [checksumBefore, bytes] = [input.u32(), input.rest()];
  const commandCount = decodeTurn(bytes).filter(({ author }) => author !== null).length;
  return { number, epoch, tick, checksumBefore, bytes, commandCount };
}
