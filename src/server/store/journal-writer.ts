import type { Journal } from "../../lockstep/shared/audit.ts";
import type { PackedContent } from "../../lockstep/shared/content.ts";
import type { ServedMatch } from "../../match/server-hooks.ts";
import { JournalFile } from "./journal-file.ts";
import { encodeJournalTurn, encodeSnapshot, type Snapshot } from "./journal-format.ts";
import type { PendingSnapshot, Snapshotter } from "./snapshotter.ts";

// A journal is compacted when any of these is reached.
const MAX_AGE_MS = 60_000;
/** Of simulation, which is what a restart has to redo. */
const MAX_WORK_MS = 2000;
const MAX_TURN_BYTES = 4 * 2 ** 20;
/** Seven hours in which nothing happens. */
const MAX_TURNS = 500_000;
/** However slow a snapshot is to take, it stalls the match for no more than this share of the time. */
const MAX_STALL_SHARE = 0.02;
const RETRY_AFTER_MS = 2000;

export interface JournalWriterEvents {
  failed(cause: unknown): void;
  /** The journal is whole again. */
  wrote(): void;
  /** The file is about to be replaced. Throws to prevent that. */
  replacing(): void;
}

/** A snapshot that has been taken, and the revision of the game in it. */
export type TakenSnapshot = Snapshot & Pick<PendingSnapshot, "revision">;

/** Writes a master's turns to its journal, and says when a new snapshot should take their place. */
export class JournalWriter implements Journal {
  hasBegun = false;
  private readonly file: JournalFile;
  private content: PackedContent;
  private wasIdle = false;
  private hasFailed = false;
  private since = { at: 0, stallMs: 0, turn: 0, loadedTurn: 0, workMs: 0, bytes: 0, hasChanged: false };

  constructor(
    private readonly match: ServedMatch,
    private readonly snapshotter: Snapshotter,
    path: string,
    private readonly events: JournalWriterEvents,
  ) {
    this.file = new JournalFile(path, (cause) => this.fail(cause));
    this.content = match.peer.context.content.packed;
  }

  get isCompactionDue(): boolean {
    const { since } = this;
    const { turn, loadedTurn } = this.match.replica.world.session;
    const ageMs = this.now() - since.at;
    if (ageMs * MAX_STALL_SHARE < since.stallMs) return false;
    if (this.hasFailed) return ageMs >= RETRY_AFTER_MS;
    // Another version of the game can read only the snapshot, so that has to be of the game in play.
    if (loadedTurn !== since.loadedTurn || turn - since.turn >= MAX_TURNS) return true;
    return (since.hasChanged && ageMs >= MAX_AGE_MS) || since.workMs >= MAX_WORK_MS || since.bytes >= MAX_TURN_BYTES;
  }

  sealed(bytes: Uint8Array, seatsChange: boolean): void {
    this.followContent();
    // A start that fails leaves the folder as it was, unless a player got in first.
    if (!this.hasBegun && !seatsChange) return;
    if (!this.hasBegun) this.writeNow(false);
    const { since } = this;
    // A server's replica is local, so it has run every turn before this one.
    const { context, master } = this.match.peer;
    const { checksum, session, simulation } = this.match.replica.world;
    const { isStepping, turn } = session;
    const isIdle = !isStepping && bytes.length === 0;
    // The first idle turn holds the checksum of the one before. Players need the rest to return by turns.
    const isNeedless = isIdle && this.wasIdle && master?.parts.members.size === 0;
    this.wasIdle = isIdle;
    if (isNeedless) return;
    const tick = (simulation?.tick ?? 0) + Number(isStepping);
    const record = encodeJournalTurn({
      number: turn + 1,
      epoch: context.epochs.current.number,
      tick,
      checksumBefore: checksum,
      bytes,
    });
    this.file.append(record);
    if (seatsChange) this.file.flush();
    since.bytes += record.length;
    since.hasChanged ||= !isIdle;
    if (isStepping) since.workMs += context.cost.simulationMs;
  }

  flush(): void {
    this.file.flush();
  }

  /** Begins the file anew, and blocks until it is on the disk. A snapshot that could not be written is returned too. */
  writeNow(isLast: boolean): TakenSnapshot | undefined {
    this.hasBegun = true;
    let taken: TakenSnapshot | undefined;
    try {
      const capture = this.capture(isLast);
      taken = { ...capture.finishNow(), revision: capture.revision };
      this.events.replacing();
      this.file.replaceNow(encodeSnapshot(taken));
      this.succeed();
    } catch (cause) {
      this.fail(cause);
    }
    return taken;
  }

  /** A snapshot for elsewhere than the journal, unless the state cannot be saved. */
  take(): TakenSnapshot | undefined {
    try {
      const capture = this.snapshotter.capture(true);
      return { ...capture.finishNow(), revision: capture.revision };
    } catch {
      return undefined;
    }
  }

  /** Like `writeNow`, while play goes on. One at a time. */
  async compact(): Promise<TakenSnapshot | undefined> {
    let taken: TakenSnapshot | undefined;
    try {
      const capture = this.capture(false);
      const coming = capture.finish().then((snapshot) => {
        taken = { ...snapshot, revision: capture.revision };
        this.events.replacing();
        const startedAt = this.now();
        const bytes = encodeSnapshot(snapshot);
        // Twice, since the save inside it has just been hashed too.
        this.since.stallMs += 2 * (this.now() - startedAt);
        return bytes;
      });
      if (await this.file.replace(coming)) this.succeed();
    } catch (cause) {
      this.fail(cause);
    }
    return taken;
  }

  close(): Promise<void> {
    return this.file.close();
  }

  /** No turn holds a change of content, so the turns after one must never follow a snapshot from before it. */
  private followContent(): void {
    const { packed } = this.match.peer.context.content;
    if (packed === this.content) return;
    this.content = packed;
    this.file.abandon();
    if (this.hasBegun) this.writeNow(false);
  }

  private capture(isLast: boolean): PendingSnapshot {
    const { turn, loadedTurn } = this.match.replica.world.session;
    const at = this.now();
    this.since = { at, stallMs: 0, turn, loadedTurn, workMs: 0, bytes: 0, hasChanged: false };
    const capture = this.snapshotter.capture(isLast);
    this.since.stallMs = this.now() - at;
    return capture;
  }

  private now(): number {
    return this.match.peer.context.clock.now();
  }

  private succeed(): void {
    this.hasFailed = false;
    this.events.wrote();
  }

  /** Has the file written anew soon. */
  fail(cause: unknown): void {
    this.hasFailed = true;
    this.events.failed(cause);
  }
}
