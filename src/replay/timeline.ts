// Reads a replay file into the one timeline that it ends up describing.

import { LockstrideError, MalformedError } from "../base/errors.ts";
import { cleanText } from "../base/text.ts";
import { cutShort, decodeFile, reading } from "../files/container.ts";
import type { FileRecord } from "../files/container-format.ts";
import type { Origin } from "../files/origin.ts";
import { decodeOrigin } from "../files/read-origin.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { describeScenario } from "../game/scenario.ts";
import type { Content } from "../lockstep/replica/content.ts";
import { decodeContent } from "../lockstep/replica/content.ts";
import { MAX_DIGEST_TURNS } from "../wire/messages.ts";
import {
  decodeFailedTurn,
  decodeKeyframe,
  decodePlayers,
  decodeTurns,
  type Keyframe,
  type PlayerList,
  RecordKind,
} from "./format.ts";

/** A desync is found within about a round trip, so a keyframe this shortly before that may hold the wrong state. */
const SUSPECT_KEYFRAME_TICKS = 40;
const MOST_DIFFERENCES_NAMED = 8;

/** A keyframe and the turns after it. */
export interface Segment {
  readonly keyframe: Keyframe;
  /** The payloads of its records of turns. They may reach past `lastTick`, into what was undone. */
  readonly turns: Uint8Array[];
  /** In order of tick, and none in an older file. They too may reach past `lastTick`. */
  readonly playerLists: PlayerList[];
  lastTick: number;
  /** Its keyframe follows from the turns before it, so playing on needs no look at it. */
  readonly followsOn: boolean;
  /** Its keyframe may be of a machine that was out of sync. */
  isSuspect: boolean;
  /** Checksums from this tick on may be those of a machine that was out of sync, and was then repaired. */
  doubtedFromTick: number;
}

export interface Timeline {
  readonly content: Content;
  /** At least one, in order of tick. */
  readonly segments: readonly Segment[];
  /** The turn after the last segment, on which the rules threw and stopped the match. */
  readonly failedTurn: Uint8Array | undefined;
  /** The recording was ended properly, not cut short. */
  readonly isComplete: boolean;
}

export function readTimeline(bytes: unknown, rules: Rulebook): Timeline {
  return readRecording(bytes, (origin) => checkBuild(decodeOrigin("replay", origin, rules), rules));
}

/** Needs no game. `takeOrigin` gets the first record, and may refuse the file before the rest is read. */
export function readRecording(bytes: unknown, takeOrigin: (origin: Uint8Array) => void): Timeline {
  const { records, isCut } = decodeFile("replay", bytes);
  const [origin, content, first] = records;
  if (!origin || !content || !first) throw cutShort("replay");
  return reading("replay", () => {
    if (
      origin.kind !== RecordKind.origin ||
      content.kind !== RecordKind.content ||
      first.kind !== RecordKind.keyframe
    ) {
      throw new MalformedError("its records are out of order");
    }
    takeOrigin(origin.payload);
    const isComplete = records.at(-1)!.kind === RecordKind.end;
    if (isComplete && isCut) throw new MalformedError("it goes on past its end");
    const segments: Segment[] = [];
    const body = records.slice(2, isComplete ? -1 : undefined);
    const failedTurn = body.at(-1)!.kind === RecordKind.failedTurn ? decodeFailedTurn(body.pop()!.payload) : undefined;
    for (const record of body) addRecord(segments, record);
    return { content: decodeContent(content.payload), segments, failedTurn, isComplete };
  });
}

function addRecord(segments: Segment[], { kind, payload }: FileRecord): void {
  const last = segments.at(-1);
  if (kind === RecordKind.turns) {
    const { afterTick, turns } = decodeTurns(payload);
    if (afterTick !== last?.lastTick) throw new MalformedError(`the turns after tick ${afterTick} are out of place`);
    last.turns.push(payload);
    for (const { checksum } of turns) if (checksum !== undefined) last.lastTick++;
    return;
  }
  if (kind === RecordKind.players && last) {
    const list = decodePlayers(payload);
    if (list.tick < last.lastTick) throw new MalformedError(`the players of tick ${list.tick} are out of place`);
    last.playerLists.push(list);
    return;
  }
  if (kind !== RecordKind.keyframe) throw new MalformedError(`a record of kind ${kind} is out of place`);
  const keyframe = decodeKeyframe(payload);
  const { tick, undoesFromTick, foundWrongAtTick } = keyframe;
  const followsOn = last !== undefined && undoesFromTick === undefined;
  if (followsOn ? tick !== last.lastTick : (undoesFromTick ?? 0) > tick) {
    throw new MalformedError(`the keyframe of tick ${tick} is out of place`);
  }
  if (undoesFromTick !== undefined) undo(segments, undoesFromTick);
  if (foundWrongAtTick !== undefined) doubt(segments, foundWrongAtTick);
  segments.push({
    keyframe,
    turns: [],
    playerLists: [],
    lastTick: tick,
    followsOn,
    isSuspect: false,
    doubtedFromTick: Infinity,
  });
}

function undo(segments: Segment[], fromTick: number): void {
  while ((segments.at(-1)?.keyframe.tick ?? -1) >= fromTick) segments.pop();
  const last = segments.at(-1);
  if (last) last.lastTick = Math.min(last.lastTick, fromTick - 1);
}

/** Reaches back as far as an inquiry does, but not past an earlier snapshot. */
function doubt(segments: Segment[], foundAtTick: number): void {
  const fromTick = foundAtTick - MAX_DIGEST_TURNS;
  for (let index = segments.length - 1; index >= 0 && segments[index]!.lastTick >= fromTick; index--) {
    const segment = segments[index]!;
    if (segment.doubtedFromTick !== Infinity) return;
    segment.doubtedFromTick = fromTick;
    if (!segment.followsOn) return;
    segment.isSuspect = segment.keyframe.tick >= foundAtTick - SUSPECT_KEYFRAME_TICKS;
  }
}

function checkBuild({ version, scenario }: Origin, rules: Rulebook): void {
  const fix = "A replay plays only on the rules that recorded it.";
  if (version !== rules.version) {
    const problem = `The replay is of ${rules.name} ${version}, and this is ${rules.version}.`;
    throw new LockstrideError("incompatible", `${problem} ${fix}`);
  }
  const own = new Map(describeScenario(rules).map(({ label, hash }) => [label, hash]));
  const theirs = new Map(scenario.map(({ label, hash }) => [label, hash]));
  const labels = [...new Set([...own.keys(), ...theirs.keys()])].filter((key) => own.get(key) !== theirs.get(key));
  if (labels.length === 0) return;
  const named = cleanText(labels.slice(0, MOST_DIFFERENCES_NAMED).join(", "));
  throw new LockstrideError(
    "incompatible",
    `This build of ${rules.name} differs from the replay's in: ${named}. ${fix}`,
  );
}
