// Runs a journal's turns on its snapshot, away from any match, so that a failure changes nothing.

import { NO_BYTES } from "../../base/bytes.ts";
import { type LockstrideError, MalformedError } from "../../base/errors.ts";
import { decodeSave } from "../../files/save-file.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { Checkpoint, failureOf } from "../../lockstep/replica/checkpoint.ts";
import { decodeContent } from "../../lockstep/replica/content.ts";
import type { Note } from "../../lockstep/replica/replica.ts";
import { World } from "../../lockstep/replica/world.ts";
import type { Controls } from "../../lockstep/session/session.ts";
import type { Timing } from "../../lockstep/session/timing.ts";
import { Refusals } from "../../lockstep/shared/refusals.ts";
import { TurnLog } from "../../lockstep/shared/turn-log.ts";
import { decompress } from "../../state/compress.ts";
import { freeState } from "../../state/free.ts";
import { mixHash } from "../../state/hash.ts";
import { CommandCodec, decodeTurn, encodeTurn } from "../../wire/commands.ts";
import type { JournalContents, JournalTurn } from "./journal-format.ts";

export class Rerun {
  readonly world: World;
  log: TurnLog;
  readonly refusals: Refusals;
  private readonly checkpoint: Checkpoint;

  constructor(rules: Rulebook, { head, frame, save, content }: JournalContents) {
    const saved = save.length > 0 ? decodeSave(save, rules) : undefined;
    const files = saved?.content ?? decodeContent(decompress(content));
    this.world = World.decode(frame, { rules, codec: new CommandCodec(rules), content: files });
    if (this.world.session.turn !== head.turn || (this.world.simulation && !saved)) {
      throw new MalformedError("the snapshot's parts contradict each other");
    }
    if (this.world.simulation) this.world.replaceState(saved!.game.simulation, this.world.checksum);
    else freeState(saved?.game.simulation, rules.classes);
    this.checkpoint = new Checkpoint(this.world);
    this.log = new TurnLog(head.turn, head.history);
    this.refusals = new Refusals(head.refused);
    this.markRun();
  }

  /** Runs all that comes before a turn. Throws unless the world is then what it was the first time. */
  reach({ number, checksumBefore }: JournalTurn): void {
    const { world } = this;
    while (world.session.turn < number - 1 && !world.session.isStepping) this.run(NO_BYTES);
    if (world.session.turn !== number - 1 || world.checksum !== checksumBefore) {
      throw new Error(`tick ${world.tick} comes out differently when it is run again`);
    }
  }

  run(turn: Uint8Array): void {
    this.noteRefusals(this.checkpoint.apply(turn).notes);
    this.log.append(turn);
    this.markRun();
  }

  /** Throws `invalid-state` if the world cannot be saved, which a match may find only some ticks later. */
  requireSavable(): void {
    this.checkpoint.take();
  }

  /** Goes back to the latest turn that can be saved, and says whether that is before the last one that ran. */
  rewind(): boolean {
    const { world, log } = this;
    this.checkpoint.rewind();
    if (world.session.turn === log.last) return false;
    this.branch(world.session.turn);
    return true;
  }

  /** Whether the rules would throw on a turn. It runs on a copy of the world. */
  wouldFail(turn: Uint8Array, controls: Partial<Controls> = {}): boolean {
    const copy = World.decode(this.world.encode(), this.world.context);
    copy.override(controls);
    const failure = failureOf(() => new Checkpoint(copy).apply(turn));
    copy.free();
    return failure !== undefined;
  }

  /** The part of a turn that a server would order again by itself, even in a pause. */
  removalsIn(turn: Uint8Array): Uint8Array {
    const { codec } = this.world.context;
    const removals = decodeTurn(turn).filter(({ author, bytes }) => {
      const command = codec.decode(bytes);
      return author === null && command.kind === "remove" && command.reason === "timed out";
    });
    return encodeTurn(removals);
  }

  /** Takes on the settings of a new start. `isStuck` if the rules fail on the next tick, so that it must not step. */
  adjust(timing: Timing | undefined, batched: boolean, isStuck: boolean): void {
    const { log, world } = this;
    const outline = (): string => JSON.stringify([world.session.controls, world.engine.deferred.all.length]);
    const before = outline();
    world.override({ batched, ...(timing && { timing }), ...(isStuck && { paused: true }) });
    if (isStuck) {
      world.attempt.begin();
      world.engine.discard("the game failed before it could run");
      this.noteRefusals(world.attempt.notes);
    }
    // No turn holds those changes.
    if (outline() !== before) this.branch(log.last);
  }

  /** Another history has everyone who returns take a snapshot. */
  private branch(turn: number): void {
    this.log = new TurnLog(turn, mixHash(this.log.historyAt(this.log.last)!, 1));
    this.markRun();
  }

  private noteRefusals(notes: readonly Note[]): void {
    for (const note of notes) if (note.kind === "refused" && note.sender) this.refusals.add(note.sender);
  }

  private markRun(): void {
    const { session, tick, checksum } = this.world;
    this.log.markRun(session.turn, tick, checksum);
  }
}

/** How a journal's turns ran. With a `failure`, `step` or a hook threw on the last, and `rerun` stands before it. */
export interface Outcome {
  readonly rerun: Rerun;
  readonly failure?: LockstrideError | undefined;
  /** What it takes for the failure not to come again by itself, if leaving out that turn is not enough. */
  readonly remedy?: "a pause" | "a fix" | undefined;
}

/** Throws if the turns do not do what they did. */
export function rerunJournal(rules: Rulebook, journal: JournalContents): Outcome {
  const rerun = new Rerun(rules, journal);
  try {
    return runTurns(rerun, journal);
  } catch (error) {
    rerun.world.free();
    throw error;
  }
}

function runTurns(rerun: Rerun, journal: JournalContents): Outcome {
  const last = journal.turns.at(-1);
  if (!last) return { rerun };
  for (const turn of journal.turns) {
    rerun.reach(turn);
    if (turn !== last) rerun.run(turn.bytes);
  }
  const failure = failureOf(() => rerun.run(last.bytes)) ?? failureOf(() => rerun.requireSavable());
  if (!failure) return { rerun };
  if (rerun.rewind()) return { rerun, failure, remedy: "a pause" };

  const removals = rerun.removalsIn(last.bytes);
  if (rerun.wouldFail(removals, { paused: true })) return { rerun, failure, remedy: "a fix" };
  return { rerun, failure, remedy: rerun.wouldFail(removals) ? "a pause" : undefined };
}
