// What a list of saves or replays shows of each.

import { LockstrideError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import { decodeWholeFile, kindOf, reading, toBytes, USES, versionOf } from "../files/container.ts";
import type { Origin } from "../files/origin.ts";
import { readOrigin } from "../files/read-origin.ts";
import { matchShape, RECORD_COUNT } from "../files/save-format.ts";
import { tickOf } from "../files/saved-tick.ts";
import { describe } from "../game/wording.ts";
import { decompress } from "../state/compress.ts";
import { decodeValues } from "../wire/fields.ts";
import type { PlayerList } from "./format.ts";
import { readRecording } from "./timeline.ts";

/** A save or a replay. Its texts are another person's: show them as text, never as HTML. */
export interface FileDescription {
  readonly kind: "save" | "replay";
  /** The `name` and the `version` of the game that wrote it. */
  readonly game: string;
  readonly version: string;
  /** A save's tick, or a replay's `length`. */
  readonly tick: number;
  /** Who holds a seat at that tick, in order of seat. `null` for a replay that does not list them, as those of 0.1.0. */
  readonly players: readonly { readonly seat: number; readonly name: string; readonly computer: boolean }[] | null;
}

interface Outline {
  readonly origin: Origin;
  readonly tick: number;
  readonly players: PlayerList["players"] | undefined;
}

/**
 * Says what a save or a replay is, without its game. Throws `bad-file` for anything else.
 *
 * @example
 * const { kind, game, version, tick, players } = describeFile(bytes);
 */
export function describeFile(bytes: Uint8Array | ArrayBuffer): FileDescription {
  const kind = requireKind(bytes);
  const { origin, tick, players } = outlineOf(kind, bytes);
  return {
    kind,
    game: cleanText(origin.game),
    version: cleanText(origin.version),
    tick,
    players: players?.map(({ seat, name, computer }) => ({ seat, name: cleanText(name), computer })) ?? null,
  };
}

function requireKind(input: unknown): FileDescription["kind"] {
  if (!ArrayBuffer.isView(input) && Object.prototype.toString.call(input) !== "[object ArrayBuffer]") {
    throw badFile(`A file must be bytes, not ${describe(input)}. Read it as a Uint8Array, Buffer or ArrayBuffer.`);
  }
  const bytes = toBytes("save", input);
  if (bytes.length === 0) throw badFile("The file is empty. Use another copy of it.");
  const kind = kindOf(bytes);
  if (kind === "save" || kind === "replay") return kind;
  throw badFile(
    kind
      ? `This is a ${kind}, not a save or a replay. ${USES[kind]}`
      : "This is not a Lockstride save or replay. Check that it is the right file, and that nothing packed or converted it.",
  );
}

function outlineOf(kind: FileDescription["kind"], bytes: unknown): Outline {
  try {
    return reading(kind, () => (kind === "save" ? outlineSave(bytes) : outlineReplay(bytes)));
  } catch (error) {
    // A newer format: with no game to be incompatible with, it is one more file that cannot be described.
    throw error instanceof LockstrideError && error.code === "incompatible" ? badFile(error.message) : error;
  }
}

function outlineSave(bytes: unknown): Outline {
  const [origin, match, state] = decodeWholeFile("save", bytes, RECORD_COUNT);
  const { seats } = decodeValues(matchShape(versionOf("save", bytes) > 1), decompress(match!));
  return { origin: readOrigin(origin!), tick: tickOf(decompress(state!)), players: seats.filter(({ held }) => held) };
}

function outlineReplay(bytes: unknown): Outline {
  let origin: Origin | undefined;
  const { segments, failedTurn } = readRecording(bytes, (record) => {
    origin = readOrigin(record);
  });
  const { lastTick } = segments.at(-1)!;
  // The first to reach that tick, as in a seek. A later keyframe of it may have those who came during a pause.
  const { playerLists } = segments.find((segment) => segment.lastTick === lastTick)!;
  const players = playerLists.filter(({ tick }) => tick <= lastTick).at(-1)?.players;
  return { origin: origin!, tick: lastTick + (failedTurn ? 1 : 0), players };
}

function badFile(message: string): LockstrideError {
  return new LockstrideError("bad-file", message);
}
