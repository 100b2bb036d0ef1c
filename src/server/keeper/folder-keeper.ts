import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { equalBytes } from "@noble/ciphers/utils.js";
import type { Alarm } from "../../base/alarm.ts";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { packContent } from "../../lockstep/content/list.ts";
import type { Machine } from "../../lockstep/machine.ts";
import { resumeMatch } from "../../lockstep/master/resuming.ts";
import { decodeWorld, encodeWorld } from "../../lockstep/world/snapshot.ts";
import { ownContent } from "../../match/content.ts";
import { decodeSave } from "../../match/files/save-file.ts";
import { masterOf, notAllowed } from "../../match/orders.ts";
import type { Charter } from "../../wire/messages.ts";
import { Aside, describeAside } from "./aside.ts";
import { Camera, markOf } from "./capture.ts";
import { type Choice, planReturn, saveOf } from "./choice.ts";
import { setupFields } from "./fit.ts";
import { encodeSnapshot, JOURNAL_FILE } from "./format.ts";
import type { Keeper, KeeperOptions } from "./keeper.ts";
import { sentence } from "./recovery.ts";
import { ReplacementWatch } from "./replacement.ts";
import { Autosaves, listSaves } from "./saves.ts";
import { Scribe, type Taken } from "./scribe.ts";
import { writeWorldNote } from "./world-note.ts";

/** Also how often the journal is flushed. */
const REVIEW_EVERY_MS = 500;
const RETRY_AUTOSAVE_AFTER_MS = 10_000;

type Job = "journal" | "autosave";

interface Opened {
  readonly folder: string;
  readonly plan: Choice;
  release(): void;
}

/** Runs the journal and the autosaves of a locked folder, from the start of a match to its end. */
export class FolderKeeper implements Keeper {
  readonly save: Uint8Array | undefined;
  autosaveMs: number;
  autosaveSlots: number;
  private readonly log: KeeperOptions["log"];
  private readonly folder: string;
  private readonly release: () => void;
  private readonly aside: Aside;
  private readonly isDefault: boolean;
  private autosaves: Autosaves;
  private readonly faults = new Map<Job, string>();
  private plan: Choice;
  private running: { machine: Machine; scribe: Scribe; reviews: Alarm } | undefined;
  private hasStarted = false;
  private autosavedAt = 0;
  private autosavedMark: string | undefined;
  private writing: Promise<void> | undefined;
  private closing: Promise<void> | undefined;

  constructor({ log, autosaveMs, autosaveSlots, isDefault = false }: KeeperOptions, { folder, plan, release }: Opened) {
    this.log = log;
    this.autosaveMs = autosaveMs;
    this.autosaveSlots = autosaveSlots;
    this.folder = folder;
    this.plan = plan;
    this.release = release;
    this.save = plan.save;
    this.autosaves = new Autosaves(folder);
    this.isDefault = isDefault;
    this.aside = new Aside(folder, (number, path) => {
      const message = `The former world is kept in ${path}. To go back to it, type /restore ${number}, or start with --restore ${number}.`;
      log.warn(message, { event: "aside", number, path });
    });
    if (plan.replaced) this.aside.add(plan.replaced);
  }

  get latestAside(): number | undefined {
    return this.aside.latest;
  }

  get fault(): string | undefined {
    return this.faults.get("journal") ?? this.faults.get("autosave");
  }

  attach(machine: Machine): void {
    const { former, source } = this.plan;
    if (former) this.restoreContent(machine, former.rerun.world.context.content);
    const camera = new Camera(machine, source, this.save);
    const scribe = new Scribe(machine, camera, join(this.folder, JOURNAL_FILE), {
      failed: (cause) => this.failed("journal", cause),
      wrote: () => this.healed("journal"),
      replacing: () => this.makeWay(),
    });
    const replacement = new ReplacementWatch(machine.codec);
    machine.journal = {
      sealed: (turn, seatsChange) => {
        const by = replacement.in(turn, machine.world!);
        if (by) this.setAside(by);
        scribe.sealed(turn, seatsChange);
      },
    };
    this.running = { machine, scribe, reviews: machine.alarm(() => this.review()) };
    this.running.reviews.ringIn(REVIEW_EVERY_MS);
  }

  resume(machine: Machine, charter: Charter, { batched } = { batched: true }): boolean {
    const { former, isReturning } = this.plan;
    if (!former) return false;
    this.plan = { ...this.plan, former: undefined };
    const { rerun, journal, remedy } = former;
    const { head, turns } = journal;
    const world = decodeWorld(encodeWorld(rerun.world), machine.worldContext);
    if (head.isLast) this.autosavedMark = markOf(world);
    resumeMatch(machine, charter, batched, {
      // Those who still wait for this server played another world, so one that returns is a new match.
      charter: isReturning ? { ...head.charter, matchId: charter.matchId } : head.charter,
      epoch: turns.at(-1)?.epoch ?? head.epoch,
      world,
      log: rerun.log,
      refusals: rerun.refusals,
      isStuck: remedy === "a pause",
    });
    this.running!.scribe.writeNow(false);
    this.requireJournal();
    return true;
  }

  async started(): Promise<void> {
    const { machine, scribe } = this.running!;
    if (!scribe.hasBegun) scribe.writeNow(false);
    this.requireJournal();
    this.hasStarted = true;
    this.autosavedAt = machine.now();
    const fields = this.isDefault ? setupFields(machine.world!) : undefined;
    await writeWorldNote(this.folder, { restored: this.plan.restored, setupFields: fields });
  }

  settleAside(): number | undefined {
    try {
      this.aside.settle();
    } catch (cause) {
      throw notAllowed(`Not before the last world is set aside in ${this.folder}: ${messageOf(cause)}`);
    }
    return this.aside.latest;
  }

  describeAside(): string {
    return describeAside(this.folder);
  }

  async restore(number: number): Promise<void> {
    const { machine } = this.running!;
    const { rules } = machine;
    const plan = await planReturn({ rules, folder: this.folder }, number);
    const save = saveOf({ rules }, plan);
    if (!save) throw notAllowed(`World ${number} was in its lobby, and has no game to restore.`);
    const { game, content } = decodeSave(save, rules);
    if (!equalBytes(packContent(content).hash, machine.content.hash)) {
      throw notAllowed(`World ${number} has other content than this one. Start the server with --restore ${number}.`);
    }
    // Or an autosave of this world could land among those that return.
    while (this.writing) await this.writing;
    if (this.closing) throw notAllowed("The server is stopping.");
    const master = masterOf(machine, "restore a world");
    const hasOwnSaves = listSaves(this.folder).some(({ isShared }) => !isShared);
    if (!machine.world!.simulation && hasOwnSaves) this.aside.add({ why: "saves that lay in the folder of a lobby" });
    for (const { level, message } of plan.notes) this.log[level](message);
    const isLoaded = await master.load(game);
    if (machine.closedBy) throw machine.closedBy;
    if (!isLoaded) throw notAllowed(`World ${number} could not be loaded. Try again.`);
    this.settleAside();
    this.bringBackSaves(number);
  }

  close(): Promise<void> {
    this.closing ??= this.finish().finally(this.release);
    return this.closing;
  }

  private requireJournal(): void {
    const fault = this.faults.get("journal");
    if (fault) throw new LockstrideError("storage", `${sentence(fault)} The server does not start.`);
  }

  /** Keeps the game in play, which the coming turn ends. */
  private setAside(by: string): void {
    const { machine, scribe } = this.running!;
    try {
      const snapshot = scribe.take();
      // A state that cannot be saved is still in the journal, as turns.
      const journal = snapshot ? encodeSnapshot(snapshot) : readFileSync(join(this.folder, JOURNAL_FILE));
      const why = `at tick ${machine.world!.simulation!.tick}, replaced by ${by}`;
      if (!this.aside.add({ why, journal })) {
        this.log.error(`The world ${why}, is lost: too many others wait for room on the disk.`);
      }
      this.aside.settle();
    } catch (cause) {
      scribe.fail(cause);
    }
  }

  /** Comes before the journal is replaced. */
  private makeWay(): void {
    const { isReturning, restored } = this.plan;
    this.aside.settle();
    if (!isReturning) return;
    this.bringBackSaves(restored!);
    this.plan = { ...this.plan, isReturning: false };
  }

  private bringBackSaves(number: number): void {
    this.aside.bringBackSaves(number);
    this.autosaves = new Autosaves(this.folder);
  }

  /** As with a save, a world keeps the content that it began with. */
  private restoreContent(machine: Machine, files: Machine["content"]["files"]): void {
    const given = machine.content;
    machine.content = ownContent(files);
    if (given.list.length === 0 || equalBytes(given.hash, machine.content.hash)) return;
    this.log.warn("The world keeps the content that it began with. To use the given content, start with --fresh.");
  }

  private review(): void {
    const { machine, scribe, reviews } = this.running!;
    reviews.ringIn(REVIEW_EVERY_MS);
    scribe.flush();
    if (!this.hasStarted || this.writing || this.closing) return;
    const now = machine.now();
    if (this.autosaveMs <= 0) this.faults.delete("autosave");
    const waitMs = Math.min(this.autosaveMs, this.faults.has("autosave") ? RETRY_AUTOSAVE_AFTER_MS : Infinity);
    const isAutosaveDue = waitMs > 0 && now - this.autosavedAt >= waitMs && this.isUnsaved(markOf(machine.world!));
    if (!isAutosaveDue && !scribe.isCompactionDue) return;
    if (isAutosaveDue) this.autosavedAt = now;
    // One snapshot serves both, so the journal's is never older than an autosave.
    this.writing = scribe.compact().then(async (taken) => {
      if (isAutosaveDue) await this.autosave(taken);
      this.writing = undefined;
    });
  }

  private async finish(): Promise<void> {
    if (!this.running) return;
    const { machine, scribe, reviews } = this.running;
    await this.writing;
    reviews.stop();
    let last: Taken | undefined;
    if (this.hasStarted && machine.runner.failedTurn) {
      // The journal stays, since its last turn tells the next start to pause. The world is back at its last whole tick.
      await this.autosave(scribe.take());
    } else if (this.hasStarted) {
      // A turn that is sealed after the last snapshot would be played and lost.
      machine.role.stop();
      this.faults.clear();
      last = scribe.writeNow(true);
      await this.autosave(last);
    }
    machine.journal = undefined;
    await scribe.close();
    if (!this.hasStarted || this.fault === undefined) return;
    const outcome = this.faults.has("journal") ? await rescue(last?.save) : "The journal has the whole world.";
    throw new LockstrideError("storage", `The stop could not save. ${sentence(this.fault)} ${outcome}`);
  }

  private isUnsaved(mark: string | undefined): boolean {
    return mark !== undefined && mark !== this.autosavedMark;
  }

  private async autosave(taken: Taken | undefined): Promise<void> {
    if (!taken || !this.isUnsaved(taken.mark)) return;
    try {
      this.aside.settle();
      const number = await this.autosaves.write(taken.save, this.autosaveSlots);
      this.autosavedMark = taken.mark;
      this.healed("autosave");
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

  private healed(job: Job): void {
    if (!this.faults.delete(job) || this.faults.size > 0) return;
    this.log.info("The data folder is being written again.", { event: "disk-healed" });
  }
}

/** Tries another disk, and says what the operator can go on from. */
async function rescue(save: Uint8Array | undefined): Promise<string> {
  const loss = "The next start goes on from what was written before.";
  if (!save?.length) return loss;
  const path = join(tmpdir(), `lockstride-${randomBytes(6).toString("hex")}.save`);
  return writeFile(path, save, { flag: "wx", mode: 0o600, flush: true }).then(
    () => `${loss} To lose nothing, make room and start once with --start-server ${path}`,
    () => loss,
  );
}
