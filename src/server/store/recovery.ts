// Decides what a start goes on from. Nothing here writes.

import { createHash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { cleanText } from "../../base/text.ts";
import { reading } from "../../files/container.ts";
import type { Origin } from "../../files/origin.ts";
import { decodeOrigin } from "../../files/read-origin.ts";
import { saveToLoad } from "../../files/save-file.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { describeScenario } from "../../game/scenario.ts";
import { ifMissing } from "../../platform/node/storage.ts";
import type { ReplacedWorld } from "./archive.ts";
import { decodeJournal, type Head, JOURNAL_FILE, type JournalContents } from "./journal-format.ts";
import { migrateJournal } from "./migrate-journal.ts";
import { type Outcome, rerunJournal } from "./rerun.ts";
import { holds, type ListedSave } from "./saves.ts";

const FRESH_HINT = ", or start with --fresh, which sets this world aside and begins another";

export interface RecoveryRequest {
  readonly rules: Rulebook;
  readonly folder: string;
  readonly saves: readonly ListedSave[];
  readonly save: Uint8Array | undefined;
  readonly fresh: boolean;
  /** A world that an edited game cannot play gives way to a new one, instead of stopping the start. */
  readonly mayStartOver?: boolean | undefined;
  /** The folder is that of a world which was set aside. */
  readonly isArchived?: boolean;
}

export interface RecoveryPlan {
  /** The save to begin a new match from, or that a resumed lobby waits to play. */
  readonly save?: Uint8Array | undefined;
  readonly source: Head["source"];
  readonly recovered?: Outcome & { readonly journal: JournalContents; readonly writtenAt: number };
  /** What is to be set aside, since the new journal will not hold all of it. */
  readonly replaced?: ReplacedWorld | undefined;
  /** It is not the folder's world that goes on. */
  readonly isNew?: boolean;
  readonly isMigrated?: boolean;
  readonly notes: readonly { readonly level: "info" | "warn" | "error"; readonly message: string }[];
}

interface RecoveryContext extends RecoveryRequest {
  readonly path: string;
  readonly writtenAt: number;
  readonly hasJournal: boolean;
  readonly source: Head["source"];
}

export async function planRecovery(request: RecoveryRequest): Promise<RecoveryPlan> {
  const { rules, folder, save } = request;
  const path = join(folder, JOURNAL_FILE);
  const source = await sourceOf(request);
  const file = await stat(path).catch(ifMissing);
  const found = { ...request, path, source, hasJournal: file !== undefined, writtenAt: file?.mtimeMs ?? 0 };
  if (!file && request.saves.length === 0 && !request.isArchived) return { save, source, isNew: true, notes: [] };
  if (request.fresh) return newWorld(found, "--fresh");
  if (!file) return save ? newWorld(found, "the given save") : planFromSaves(found, undefined);

  const bytes = await readFile(path);
  let journal: JournalContents;
  let origin: Origin;
  try {
    journal = decodeJournal(bytes);
    origin = reading("journal", () => decodeOrigin("journal", journal.origin, rules));
  } catch (error) {
    if (error instanceof LockstrideError && error.code === "bad-file") return planFromSaves(found, error);
    throw refusal(found, error, "Give this server another data folder");
  }
  const known = journal.head.source;
  if (source && !(await isSource(request, source, known))) return newWorld(found, "the given save");
  const plan = await planResume({ ...found, source: known }, journal, origin);
  const message = "The world has already begun from the given save, and goes on. To begin again, add --fresh.";
  return source ? { ...plan, notes: [{ level: "info", message }, ...plan.notes] } : plan;
}

/** Sets the folder's world aside. `incompatibility` is why it cannot go on. */
export function newWorld(
  { save, source, hasJournal }: Pick<RecoveryContext, "save" | "source" | "hasJournal">,
  by: "--fresh" | "the given save" | "an edited game" | "a new world",
  incompatibility?: string,
): RecoveryPlan {
  const how = incompatibility
    ? `. The last one cannot go on: ${incompatibility}`
    : by === "--fresh"
      ? ", as asked"
      : ` from ${by}`;
  const replaced: ReplacedWorld = { why: `replaced by ${by}`, journal: hasJournal ? "file" : undefined };
  const message = sentence(`Beginning a new world${how}`);
  return { save, source, replaced, isNew: true, notes: [{ level: "warn", message }] };
}

async function sourceOf({ save, saves }: RecoveryRequest): Promise<Head["source"]> {
  if (!save) return undefined;
  const hash = createHash("sha256").update(save).digest("hex");
  for (const listed of saves) if (await holds(listed, save)) return { hash, number: listed.number };
  return { hash };
}

/** One of the folder's own saves is still the same choice after the server has written over it. */
async function isSource(
  { save, saves }: RecoveryRequest,
  given: Head["source"],
  known: Head["source"],
): Promise<boolean> {
  const slot = saves.find(({ number }) => number === known?.number);
  return given?.hash === known?.hash || (slot !== undefined && (await holds(slot, save!)));
}

async function planResume(found: RecoveryContext, journal: JournalContents, origin: Origin): Promise<RecoveryPlan> {
  const { rules, source, path, writtenAt } = found;
  const change = changeSince(origin, rules);
  if (change) return planUnderNewRules(found, journal, origin, change);
  let outcome: Outcome;
  try {
    outcome = rerunJournal(rules, journal);
  } catch (error) {
    const cause = "the rules were edited under the same version, or something else changed the state";
    return planUnderNewRules(found, journal, origin, `${messageOf(error).replace(/\.$/, "")}; perhaps ${cause}`);
  }
  const { rerun, failure, remedy } = outcome;
  if (remedy === "a fix") throw refusal(found, failure, "That would happen again after every start. Fix the game");

  const { simulation, session } = rerun.world;
  const at = simulation ? `at tick ${simulation.tick}` : "in its lobby";
  const how = journal.head.isLast ? "" : ", recovered from the journal after an unclean stop";
  const notes: RecoveryPlan["notes"][number][] = [{ level: "info", message: `The world goes on ${at}${how}.` }];
  if (rerun.world.session.controls.paused)
    notes.push({ level: "info", message: "It is paused. /resume lets it go on." });
  if (journal.isCut) notes.push({ level: "warn", message: "The journal's last record was torn, and is left out." });
  if (journal.damage) {
    notes.push({ level: "error", message: `${path} is damaged: ${journal.damage}. The turns from there on are lost.` });
  }
  if (failure) {
    const next =
      remedy === "a pause"
        ? " It would fail again, so it is paused: fix it, /load an earlier save, or start with --fresh."
        : "";
    const isLastAlone = (journal.turns.at(-1)?.tick ?? 0) <= (simulation?.tick ?? 0) + 1;
    const leftOut = isLastAlone ? "last turn is" : `turns after tick ${simulation?.tick ?? 0} are`;
    notes.push({ level: "error", message: `The journal's ${leftOut} left out. ${sentence(failure)}${next}` });
  }
  // As after a disk that had room for a save, but not for the journal.
  const ahead = journal.head.isLast || failure ? undefined : await newestSave(found, writtenAt);
  const isBehind = ahead !== undefined && ahead.tick > (simulation?.tick ?? 0);
  if (isBehind) {
    const message = `The journal ends before ${ahead.name}, at tick ${ahead.tick}. /load ${ahead.number} goes on from there.`;
    notes.push({ level: "warn", message });
  }
  const why = journal.damage ? "its journal is damaged" : "its journal ends before its newest save";
  return {
    save: session.loadedTurn === 0 && journal.save.length > 0 ? journal.save : undefined,
    source,
    recovered: { ...outcome, journal, writtenAt },
    replaced: journal.damage || isBehind ? { why, journal: "file" } : undefined,
    notes,
  };
}

function changeSince({ version, scenario }: Origin, rules: Rulebook): string | undefined {
  if (version !== rules.version) return `it is of version ${version}, and the game is now ${rules.version}`;
  const [was, is] = [scenario, describeScenario(rules)].map((parts) => new Map(parts.map((it) => [it.label, it.hash])));
  const labels = [...new Set([...was!.keys(), ...is!.keys()])].filter((label) => was!.get(label) !== is!.get(label));
  return labels.length > 0 ? `the game has changed in ${cleanText(labels.join(", "))}` : undefined;
}

/** Goes on as a new match: with the journal's commands if these rules can run them, else from before them. */
async function planUnderNewRules(
  found: RecoveryContext,
  journal: JournalContents,
  origin: Origin,
  why: string,
): Promise<RecoveryPlan> {
  const { rules, source, saves } = found;
  const { head, turns, save: own } = journal;
  const isMigrated = origin.version !== rules.version;
  const replaced: ReplacedWorld = {
    why: `as version ${origin.version} left it, before the rules changed`,
    journal: "file",
  };
  const from = (save: Uint8Array, outcome: string): RecoveryPlan => {
    const message = `The journal was written under other rules: ${why}. ${outcome}`;
    return { save, source, replaced, isMigrated, notes: [{ level: "warn", message }] };
  };
  let best: { save: Uint8Array; tick: number; name: string } | undefined;
  try {
    if (own.length > 0) best = { save: own, tick: saveToLoad(own, rules).tick, name: "its snapshot" };
  } catch (error) {
    // A migrate that fails is about to be mended, and needs the world for that.
    const isMigrating = isMigrated && rules.migrate !== undefined;
    if (found.mayStartOver && !isMigrating) return newWorld(found, "an edited game", messageOf(error));
    throw refusal(found, error, "Start the build that wrote it");
  }
  const migrated = turns.length > 0 ? migrateJournal(rules, journal, origin.scenario) : undefined;
  if (migrated) {
    const { save, tick, commands, leftOut } = migrated;
    const loss = leftOut > 0 ? `, of which ${leftOut} were refused or no longer fit` : "";
    const rerun = `The turns since its snapshot were run under the new rules, with ${commands} of the players' commands`;
    return from(save, `${rerun}${loss}. The world goes on at tick ${tick}.`);
  }
  if (!best) return newWorld(found, "an edited game", `its snapshot is of a lobby, and ${why}`);
  const lastTick = turns.at(-1)?.tick ?? best.tick;
  for (const listed of saves.filter(({ writtenAt }) => writtenAt >= head.takenAt)) {
    const later = await readSave(listed, rules);
    if (later && later.tick > best.tick && later.tick <= lastTick) best = later;
  }
  const { save, name, tick: reached } = best;
  const commands = turns.reduce((sum, { tick, commandCount }) => sum + (tick > reached ? commandCount : 0), 0);
  const ticks = lastTick - reached;
  const loss =
    ticks > 0
      ? `The new rules cannot run the ${ticks} ticks after it, with ${commands} of the players' commands.`
      : "No tick is lost.";
  return from(save, `The world goes on from ${name}, at tick ${reached}. ${loss}`);
}

/** The journal is missing, or not even its snapshot can be read. */
async function planFromSaves(found: RecoveryContext, error: LockstrideError | undefined): Promise<RecoveryPlan> {
  const { path, source } = found;
  const newest = await newestSave(found);
  if (!newest && (error || found.isArchived)) {
    throw refusal(found, error ?? "It is missing", "There is no save to go on from. Restore the file from a backup");
  }
  if (!newest) return newWorld(found, "a new world", `${path} is missing, and no save fits this game`);
  const cause = error ? `cannot be read. ${error.message}` : "is missing.";
  const since = new Date(newest.writtenAt).toISOString();
  const message = `${path} ${cause} The world goes on from ${newest.name}, at tick ${newest.tick}. Lost: all play since ${since}.`;
  const replaced: ReplacedWorld = { why: `its journal is ${error ? "damaged" : "missing"}`, journal: error && "file" };
  return { save: newest.save, source, replaced, notes: [{ level: "error", message }] };
}

interface ReadSave extends ListedSave {
  readonly save: Uint8Array;
  readonly tick: number;
  readonly name: string;
}

async function newestSave({ saves, rules }: RecoveryContext, after = -Infinity): Promise<ReadSave | undefined> {
  for (const listed of saves.filter(({ writtenAt }) => writtenAt > after)) {
    const read = await readSave(listed, rules);
    if (read) return read;
  }
  return undefined;
}

async function readSave(listed: ListedSave, rules: Rulebook): Promise<ReadSave | undefined> {
  try {
    const save = new Uint8Array(await readFile(listed.path));
    return { ...listed, save, tick: saveToLoad(save, rules).tick, name: `save ${listed.number}` };
  } catch {
    return undefined;
  }
}

export function sentence(error: unknown): string {
  return messageOf(error).replace(/\.?$/, ".");
}

function refusal({ path, isArchived }: RecoveryContext, cause: unknown, fix: string): LockstrideError {
  const code = cause instanceof LockstrideError ? cause.code : "bad-file";
  const message = `The server cannot go on from ${path}, and has changed nothing. ${sentence(cause)} ${fix}${isArchived ? "" : FRESH_HINT}.`;
  return new LockstrideError(code, message, { cause });
}
