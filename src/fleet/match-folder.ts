// What a running match has on the disk, in matches/ID. docs/internals/formats.md has the layout.

import { appendFileSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { LockstrideError } from "../base/errors.ts";
import type { ListsData } from "../lockstep/shared/access-lists.ts";
import { ifMissing, syncFolder, writeAtomically } from "../platform/node/storage.ts";
import { JOURNAL_FILE } from "../server/store/journal-format.ts";
import type { ToFleet } from "../wire/fleet-socket.ts";
import { checkedJson, readCheckedJson } from "./checked-json.ts";
import type { KeptResult, ResultPlayer } from "./result.ts";

const FILE_NAME = "match.jsonl";

/** What a match is set up from, the first time and after a restart. */
export interface MatchRecord extends Omit<ToFleet<"place">, "kind"> {
  /** The secret behind the match's key, whose fingerprint is `holder`. */
  readonly identity: string;
  readonly game: string;
  readonly version: string;
  readonly scenario: number;
  /** Makes the replay's URL one that cannot be guessed. */
  readonly replayToken: string;
  readonly createdAt: number;
}

/** A line after the record. */
export interface Note {
  readonly startedAt?: number;
  readonly player?: ResultPlayer;
  readonly lists?: ListsData;
  readonly isRerunning?: boolean;
  readonly isPausedByOrder?: boolean;
  readonly ended?: KeptResult;
}

/** What a restart needs and the journal does not have. */
export interface History {
  startedAt: number | undefined;
  /** By seat. */
  readonly players: Map<number, ResultPlayer>;
  /** Once an operator has changed them. */
  lists?: ListsData | undefined;
  /** A process died while it ran this match's journal. */
  readonly diedRerunning?: boolean | undefined;
  /** And not because nobody was connected. */
  readonly isPausedByOrder?: boolean | undefined;
}

export interface FoundMatch {
  readonly record: MatchRecord;
  readonly history: History;
  /** Its result, if the process died before it had handed that over. */
  readonly ended: KeptResult | undefined;
  readonly damagedLines: number;
}

export class MatchFolder {
  readonly path: string;
  readonly journalPath: string;

  constructor(
    dataDir: string,
    readonly id: string,
  ) {
    this.path = join(dataDir, "matches", id);
    this.journalPath = join(this.path, JOURNAL_FILE);
  }

  static async list(dataDir: string): Promise<MatchFolder[]> {
    const names = (await readdir(join(dataDir, "matches")).catch(ifMissing)) ?? [];
    return names.filter((name) => /^[\da-f]{32}$/.test(name)).map((id) => new MatchFolder(dataDir, id));
  }

  async create(record: MatchRecord): Promise<void> {
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    await writeAtomically(join(this.path, FILE_NAME), Buffer.from(checkedJson(record)), { mode: 0o600 });
  }

  /** Blocks as briefly as a turn in the journal does, and is as safe from the death of the process. */
  note(note: Note): void {
    // After a line that a power cut has torn, this one still has a line to itself.
    appendFileSync(join(this.path, FILE_NAME), `\n${checkedJson(note)}`, { mode: 0o600 });
  }

  /** Nothing if the match is over, or was never wholly set up. */
  async read(): Promise<FoundMatch | undefined> {
    const path = join(this.path, FILE_NAME);
    const text = await readFile(path, "utf8").catch(ifMissing);
    if (text === undefined) return undefined;
    const [first, ...later] = text.trimEnd().split("\n");
    const record = readCheckedJson<MatchRecord>(first!);
    if (record?.holder !== this.id)
      throw new LockstrideError("bad-file", `${path} is damaged, or from a newer version.`);
    const notes = later.flatMap((line) => readCheckedJson<Note>(line) ?? []);
    const history = {
      startedAt: notes.find(({ startedAt }) => startedAt)?.startedAt,
      players: new Map(notes.flatMap(({ player }) => (player ? [[player.seat, player]] : []))),
      diedRerunning: notes.findLast((note) => "isRerunning" in note)?.isRerunning,
      isPausedByOrder: notes.findLast((note) => "isPausedByOrder" in note)?.isPausedByOrder,
      lists: notes.findLast(({ lists }) => lists)?.lists,
    };
    return {
      record,
      history,
      ended: notes.find(({ ended }) => ended)?.ended,
      damagedLines: later.length - notes.length,
    };
  }

  readJournal(): Promise<Uint8Array | undefined> {
    return readFile(this.journalPath).catch(ifMissing);
  }

  /** Without its record, a match is over: a restart only clears its folder away. */
  async removeRecord(): Promise<void> {
    await rm(join(this.path, FILE_NAME)).catch(ifMissing);
    await syncFolder(this.path);
  }

  /** Oldest first: one for each process that has run the match. */
  async replayPaths(): Promise<string[]> {
    const names = (await readdir(join(this.path, "replays")).catch(ifMissing)) ?? [];
    return names
      .filter((name) => name.endsWith(".replay"))
      .sort()
      .map((name) => join(this.path, "replays", name));
  }

  remove(): Promise<void> {
    return rm(this.path, { recursive: true, force: true });
  }
}
