import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { equalBytes } from "@noble/ciphers/utils.js";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import type { Timer } from "../../base/timer.ts";
import { saveToLoad } from "../../files/save-file.ts";
import type { AnyGame } from "../../game/types.ts";
import type { PackedContent } from "../../lockstep/shared/content.ts";
import { packContent } from "../../lockstep/shared/content.ts";
import { ownContent } from "../../match/content.ts";
import { loadGame, masterOf, notAllowed } from "../../match/orders.ts";
import type { ServedMatch, ServerHooks } from "../../match/server-hooks.ts";
import { describeArchive, WorldArchive } from "./archive.ts";
import { setupFields } from "./compatibility.ts";
import { encodeSnapshot, JOURNAL_FILE } from "./journal-format.ts";
import { JournalWriter, type TakenSnapshot } from "./journal-writer.ts";
import { sentence } from "./recovery.ts";
import { ReplacementDetector } from "./replacement-detector.ts";
import { resumeMatch } from "./resume.ts";
import { Autosaves, listSaves } from "./saves.ts";
import { revisionOf, Snapshotter } from "./snapshotter.ts";
import { planRestore, type StartupPlan, saveOf } from "./startup-plan.ts";
import { writeWorldMetadata } from "./world-metadata.ts";

/** Also how often the journal is flushed. */
const MAINTENANCE_INTERVAL_MS = 500;
const RETRY_AUTOSAVE_AFTER_MS = 10_000;

type Job = "journal" | "autosave";

type LogMethod = (message: string, fields?: Record<string, string | number | boolean | undefined>) => void;

export interface WorldStoreOptions {
  readonly game: AnyGame;
  readonly dataDir: string;
  readonly log: { readonly info: LogMethod; readonly warn: LogMethod; readonly error: LogMethod };
  readonly autosaveMs: number;
  readonly autosaveSlots: number;
  /** The operator's save. It starts the world once; a later start with the same one goes on with that world. */
  readonly save?: Uint8Array | undefined;
  /** Sets the folder's world aside and begins another. */
  readonly fresh?: boolean | undefined;
  /** The number of a world that was set aside. Like a save, it comes back once. */
  readonly restore?: number | undefined;
  /** It is a default folder, which the caller has locked. A world that an edited game cannot play gives way there. */
  readonly isDefault?: boolean | undefined;
}

interface Opened {
  readonly folder: string;
  readonly plan: StartupPlan;
  release(): void;
}

/** Persists a dedicated server's world: runs the journal and the autosaves of a locked folder for the whole match. */
export class WorldStore {
  /** For the host option `save`, if play is to start from one. */
  readonly save: Uint8Array | undefined;
  /** 0 is off. */
  autosaveMs: number;
  autosaveSlots: number;
  private readonly log: WorldStoreOptions["log"];
  private readonly folder: string;
  private readonly release: () => void;
  private readonly archive: WorldArchive;
  private readonly isDefault: boolean;
  private autosaves: Autosaves;
  private readonly faults = new Map<Job, string>();
  private plan: StartupPlan;
  private running: { match: ServedMatch; writer: JournalWriter; maintenance: Timer } | undefined;
  /** While turns go into the journal. */
  private replacements: ReplacementDetector | undefined;
  private hasStarted = false;
  private autosavedAt = 0;
  private autosavedRevision: string | undefined;
  private writing: Promise<void> | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    { log, autosaveMs, autosaveSlots, isDefault = false }: WorldStoreOptions,
    { folder, plan, release }: Opened,
  ) {
    this.log = log;
    this.autosaveMs = autosaveMs;
    this.autosaveSlots = autosaveSlots;
    this.folder = folder;
    this.plan = plan;
    this.release = release;
    this.save = plan.save;
    this.autosaves = new Autosaves(folder);
    this.isDefault = isDefault;
    this.archive = new WorldArchive(folder, (number, path) => {
      const message = `The former world is kept in ${path}. To go back to it, type /restore ${number}, or start with --restore ${number}.`;
      log.warn(message, { event: "aside", number, path });
    });
    if (plan.replaced) this.archive.add(plan.replaced);
  }

  /** The number of the world that was last archived since the start. */
  get latestArchived(): number | undefined {
    return this.archive.latest;
  }

  /** Why the disk is not being written. */
  get fault(): string | undefined {
    return this.faults.get("journal") ?? this.faults.get("autosave");
  }

  /** For the match that it is to persist. */
  get hooks(): Required<Pick<ServerHooks, "attach" | "content" | "journal" | "resume">> {
    return {
      content: (given) => this.contentInsteadOf(given),
      resume: (config, batched) => resumeMatch(this.plan, config, batched),
      attach: (match) => this.attach(match),
      journal: { sealed: (turn, seatsChange) => this.sealed(turn, seatsChange) },
    };
  }

  /** As with a save, a world keeps its content. */
  private contentInsteadOf(given: PackedContent): PackedContent | undefined {
    const files = this.plan.recovered?.rerun.world.context.content;
    const content = files && ownContent(files);
    if (content && given.list.length > 0 && !equalBytes(given.hash, content.hash)) {
      this.log.warn("The world keeps the content that it has. To use the given content, start with --fresh.");
    }
    return content;
  }

  private attach(match: ServedMatch): void {
    const { clock, codec } = match.peer.context;
    const { recovered, source } = this.plan;
    const snapshotter = new Snapshotter(match, source, this.save);
    const writer = new JournalWriter(match, snapshotter, join(this.folder, JOURNAL_FILE), {
      failed: (cause) => this.failed("journal", cause),
      wrote: () => this.clearFault("journal"),
      replacing: () => this.prepareToReplaceJournal(),
    });
    this.replacements = new ReplacementDetector(codec);
    this.running = { match, writer, maintenance: clock.timer(() => this.maintain()) };
    this.running.maintenance.setIn(MAINTENANCE_INTERVAL_MS);
    if (!recovered) return;
    if (recovered.journal.head.isLast) this.autosavedRevision = revisionOf(recovered.rerun.world);
    recovered.rerun.world.free();
    this.plan = { ...this.plan, recovered: undefined };
    writer.writeNow(false);
    this.requireJournal();
  }

  private sealed(turn: Uint8Array, seatsChange: boolean): void {
    if (!this.running || !this.replacements) return;
    const by = this.replacements.in(turn, this.running.match.timeline.session);
    if (by) this.archiveWorld(by);
    this.running.writer.sealed(turn, seatsChange);
  }

  /** Rejects if the world is not on the disk. */
  async started(): Promise<void> {
    const { match, writer } = this.running!;
    if (!writer.hasBegun) writer.writeNow(false);
    this.requireJournal();
    this.hasStarted = true;
    this.autosavedAt = match.peer.context.clock.now();
    const fields = this.isDefault ? setupFields(match.replica.world) : undefined;
    await writeWorldMetadata(this.folder, { restored: this.plan.restored, setupFields: fields });
  }

  /** Throws unless every world that was replaced is on the disk. Returns `latestArchived`. */
  flushArchive(): number | undefined {
    try {
      this.archive.flush();
    } catch (cause) {
      throw notAllowed(`Not before the last world is set aside in ${this.folder}: ${messageOf(cause)}`);
    }
    return this.archive.latest;
  }

  describeArchive(): string {
    return describeArchive(this.folder);
  }

  /** Replaces the game in play with an archived world. */
  async restore(number: number): Promise<void> {
    const { match } = this.running!;
    const { rules, content: own } = match.peer.context;
    const plan = await planRestore({ rules, folder: this.folder }, number);
    const save = saveOf({ rules }, plan);
    if (!save) throw notAllowed(`World ${number} was in its lobby, and has no game to restore.`);
    const { game, content } = saveToLoad(save, rules);
    if (!equalBytes(packContent(content).hash, own.packed.hash)) {
      throw notAllowed(`World ${number} has other content than this one. Start the server with --restore ${number}.`);
    }
    // Or an autosave of this world could land among those that return.
    while (this.writing) await this.writing;
    if (this.closing) throw notAllowed("The server is stopping.");
    masterOf(match, "restore a world");
    const hasOwnSaves = listSaves(this.folder).some(({ isShared }) => !isShared);
    if (!match.replica.world.simulation && hasOwnSaves)
      this.archive.add({ why: "saves that lay in the folder of a lobby" });
    for (const { level, message } of plan.notes) this.log[level](message);
    const isLoaded = await loadGame(match, "restore a world", game);
    if (match.peer.closedBy) throw match.peer.closedBy;
    if (!isLoaded) throw notAllowed(`World ${number} could not be loaded. Try again.`);
    this.flushArchive();
    this.restoreSaves(number);
  }

  /**
   * Saves, and releases the folder. Call it just before `match.leave()`, and also when the start fails. Rejects if
   * something could not be saved.
   */
  close(): Promise<void> {
    this.closing ??= this.finish().finally(this.release);
    return this.closing;
  }

  private requireJournal(): void {
    const fault = this.faults.get("journal");
    if (fault) throw new LockstrideError("storage", `${sentence(fault)} The server does not start.`);
  }

  /** Keeps the game in play, which the coming turn ends. */
  private archiveWorld(by: string): void {
    const { match, writer } = this.running!;
    try {
      const snapshot = writer.take();
      // A state that cannot be saved is still in the journal, as turns.
      const journal = snapshot ? encodeSnapshot(snapshot) : readFileSync(join(this.folder, JOURNAL_FILE));
      const why = `at tick ${match.replica.world.tick}, replaced by ${by}`;
      if (!this.archive.add({ why, journal })) {
        this.log.error(`The world ${why}, is lost: too many others wait for room on the disk.`);
      }
      this.archive.flush();
    } catch (cause) {
      writer.fail(cause);
    }
  }

  /** Comes before the journal is replaced. */
  private prepareToReplaceJournal(): void {
    const { isRestoring, restored } = this.plan;
    this.archive.flush();
    if (!isRestoring) return;
    this.restoreSaves(restored!);
    this.plan = { ...this.plan, isRestoring: false };
  }

  private restoreSaves(number: number): void {
    this.archive.restoreSaves(number);
    this.autosaves = new Autosaves(this.folder);
  }

  private maintain(): void {
    const { match, writer, maintenance } = this.running!;
    maintenance.setIn(MAINTENANCE_INTERVAL_MS);
    writer.flush();
    if (!this.hasStarted || this.writing || this.closing) return;
    const now = match.peer.context.clock.now();
    if (this.autosaveMs <= 0) this.faults.delete("autosave");
    const waitMs = Math.min(this.autosaveMs, this.faults.has("autosave") ? RETRY_AUTOSAVE_AFTER_MS : Infinity);
    const isAutosaveDue =
      waitMs > 0 && now - this.autosavedAt >= waitMs && this.isUnsaved(revisionOf(match.replica.world));
    if (!isAutosaveDue && !writer.isCompactionDue) return;
    if (isAutosaveDue) this.autosavedAt = now;
    // One snapshot serves both, so the journal's is never older than an autosave.
    this.writing = writer.compact().then(async (taken) => {
      if (isAutosaveDue) await this.autosave(taken);
      this.writing = undefined;
    });
  }

  private async finish(): Promise<void> {
    if (!this.running) return;
    const { match, writer, maintenance } = this.running;
    await this.writing;
    maintenance.stop();
    let last: TakenSnapshot | undefined;
    if (this.hasStarted && match.replica.failedTurn) {
      // The journal stays, since its last turn tells the next start to pause. The world is back at its last whole tick.
      await this.autosave(writer.take());
    } else if (this.hasStarted) {
      // A turn that is sealed after the last snapshot would be played and lost.
      match.peer.call(() => match.peer.master?.stop());
      this.faults.clear();
      last = writer.writeNow(true);
      await this.autosave(last);
    }
    this.replacements = undefined;
    await writer.close();
    if (!this.hasStarted || this.fault === undefined) return;
    const outcome = this.faults.has("journal") ? await saveToTemp(last?.save) : "The journal has the whole world.";
    throw new LockstrideError("storage", `The stop could not save. ${sentence(this.fault)} ${outcome}`);
  }

  private isUnsaved(revision: string | undefined): boolean {
    return revision !== undefined && revision !== this.autosavedRevision;
  }

  private async autosave(taken: TakenSnapshot | undefined): Promise<void> {
    if (!taken || !this.isUnsaved(taken.revision)) return;
    try {
      this.archive.flush();
      const number = await this.autosaves.write(taken.save, this.autosaveSlots);
      this.autosavedRevision = taken.revision;
      this.clearFault("autosave");
      const { tick } = taken.head;
      this.log.info(`Saved tick ${tick} as save ${number}.`, { event: "autosave", number, tick });
    } catch (cause) {
      this.failed("autosave", cause);
    }
  }

  private failed(job: Job, cause: unknown): void {
    const isNews = this.faults.size === 0 && !this.closing && this.hasStarted;
    const fault = `The ${job} cannot be written in ${this.folder}: ${messageOf(cause)}`;
    this.faults.set(job, fault);
    const risk = "Play goes on, and the server keeps trying. Until it succeeds, a crash may lose what is played.";
    if (isNews) this.log.error(`${sentence(fault)} ${risk}`, { event: "disk-fault" });
  }

  private clearFault(job: Job): void {
    if (!this.faults.delete(job) || this.faults.size > 0) return;
    this.log.info("The data folder is being written again.", { event: "disk-healed" });
  }
}

/** Tries another disk, and says what the operator can go on from. */
async function saveToTemp(save: Uint8Array | undefined): Promise<string> {
  const loss = "The next start goes on from what was written before.";
  if (!save?.length) return loss;
  const path = join(tmpdir(), `lockstride-${randomBytes(6).toString("hex")}.save`);
  return writeFile(path, save, { flag: "wx", mode: 0o600, flush: true }).then(
    () => `${loss} To lose nothing, make room and start once with --start-server ${path}`,
    () => loss,
  );
}
