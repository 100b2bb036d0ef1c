// What a running match has on the disk, in matches/ID. docs/formats.md has the layout.

import { appendFileSync } from "node:fs";
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { LockstrideError } from "../base/errors.ts";
import { parseJson } from "../base/text.ts";
import { isRecord } from "../game/field-spec.ts";
import { t, type ValuesOf } from "../game/fields.ts";
import { checkValues } from "../game/values.ts";
import { ifMissing, writeAtomically } from "../platform/node/storage.ts";
import { JOURNAL_FILE } from "../server/store/journal-format.ts";
import { uint32 } from "../wire/common-fields.ts";
import { PLACEMENT } from "../wire/fleet-socket.ts";
import { gameText } from "../wire/search-socket.ts";
import type { ResultPlayer } from "./result.ts";

const FILE_NAME = "match.jsonl";
const FORMAT_VERSION = 1;

const RECORD = {
  ...PLACEMENT,
  /** The secret behind the match's key, whose fingerprint is `holder`. */
  identity: t.string(64),
  game: gameText,
  version: gameText,
  scenario: uint32,
  /** Makes the replay's URL one that cannot be guessed. */
  replayToken: t.string(32),
  createdAt: t.float(),
};

/** What a match is set up from, the first time and after a restart. */
export type MatchRecord = ValuesOf<typeof RECORD>;

/** What a result needs and the journal does not have. */
export interface History {
  startedAt: number | undefined;
  /** By seat. */
  readonly players: Map<number, ResultPlayer>;
}

export class MatchFolder {
  readonly path: string;
  readonly journalPath: string;

  constructor(dataDir: string, id: string) {
    this.path = join(dataDir, "matches", id);
    this.journalPath = join(this.path, JOURNAL_FILE);
  }

  static async list(dataDir: string): Promise<MatchFolder[]> {
    const names = (await readdir(join(dataDir, "matches")).catch(ifMissing)) ?? [];
    return names.filter((name) => /^[\da-f]{32}$/.test(name)).map((id) => new MatchFolder(dataDir, id));
  }

  async create(record: MatchRecord): Promise<void> {
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    const line = `${JSON.stringify({ format: FORMAT_VERSION, ...record })}\n`;
    await writeAtomically(join(this.path, FILE_NAME), Buffer.from(line), { mode: 0o600 });
  }

  /** Blocks as briefly as a turn in the journal does, and is as safe from the death of the process. */
  note(news: { startedAt: number } | { player: ResultPlayer }): void {
    // After a line that a power cut has torn, this one still has a line to itself.
    appendFileSync(join(this.path, FILE_NAME), `\n${JSON.stringify(news)}`);
  }

  /** Nothing if the match was never wholly set up. */
  async read(): Promise<{ record: MatchRecord; history: History } | undefined> {
    const path = join(this.path, FILE_NAME);
    const text = await readFile(path, "utf8").catch(ifMissing);
    if (text === undefined) return undefined;
    const [first, ...later] = text.split("\n").map(parseJson);
    const { format, ...fields } = Object(first);
    if (format !== FORMAT_VERSION)
      throw new LockstrideError("bad-file", `${path} is damaged, or from a newer version.`);
    const history: History = { startedAt: undefined, players: new Map() };
    for (const { startedAt, player } of later.filter(isRecord)) {
      if (typeof startedAt === "number") history.startedAt = startedAt;
      if (isRecord(player)) history.players.set(player.seat as number, player as unknown as ResultPlayer);
    }
    return { record: checkValues(RECORD, fields, path, "bad-file") as MatchRecord, history };
  }

  readJournal(): Promise<Uint8Array | undefined> {
    return readFile(this.journalPath).catch(ifMissing);
  }

  /** Without its journal, a match is over: a restart only clears its folder away. */
  removeJournal(): Promise<void> {
    return rm(this.journalPath, { force: true });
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
