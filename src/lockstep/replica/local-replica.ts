import { readFromHost } from "../../base/errors.ts";
import type { Platform } from "../../base/platform.ts";
import { Timer } from "../../base/timer.ts";
import { MAX_TICKS_BETWEEN_TRIALS } from "../../state/guard.ts";
import { type Assumptions, Inspection } from "../../state/inspection.ts";
import { encodeSnapshot } from "../session/format.ts";
import { Checkpoint, failureOf } from "./checkpoint.ts";
import type { Content } from "./content.ts";
import type { GameContext } from "./game-engine.ts";
import { type Draft, isRefusedLoad, type Note, type Ran, type ReplicaInput, type ReplicaOutput } from "./replica.ts";
import type { ShownReplica, WorldObserver } from "./shown.ts";
import { TraceRing } from "./traces.ts";
import { World } from "./world.ts";

/** Looking for changes between ticks costs a second checksum, so only states this cheap to hash get it every time. */
const CHEAP_LOOK_MS = 0.5;
/** The estimate of that cost falls at once and rises this slowly, so that a cold start or a hiccup stops no looks. */
const LOOK_RISE = 1 / 128;
const TAMPER_CHECK_EVERY = 64;
/** The most work that undoing a command may have to redo. The replay's keyframes come sooner, but for a huge world's. */
const MOST_RERUN_MS = 1000;

/** A replica in this thread. It answers during `post`, and its world is there to be read. */
export class LocalReplica implements ShownReplica {
  lastTickAt = 0;
  failedTurn: Uint8Array | undefined;
  private checkpoint: Checkpoint;
  private readonly traces = new TraceRing();
  private answer: ((output: ReplicaOutput) => void) | undefined;
  private readonly observers: WorldObserver[] = [];
  private lookMs = 0;
  private rerunMs = 0;
  private readonly assumptions: Assumptions = new WeakMap();
  /** Absent in a worker, whose pauses hold up nobody else. */
  private readonly betweenTicks: Timer | undefined;
  /** Ticks that have run since the latest snapshot, and since the last that proved exact. */
  private readonly ticksSince = { latest: 0, exact: 0 };
  private latest: Draft | undefined;
  /** No turn has run since `latest`, so whoever wants a draft can share it. */
  private isLatestFresh = false;

  constructor(
    private readonly platform: Pick<Platform, "now" | "warn"> & Partial<Pick<Platform, "setTimer">>,
    context: Omit<GameContext, "content">,
    private readonly cheapLookMs = CHEAP_LOOK_MS,
  ) {
    this.checkpoint = new Checkpoint(new World({ ...context, content: {}, now: () => platform.now() }));
    this.betweenTicks = platform.setTimer && new Timer(platform as Platform, () => this.workOnCheckpoint());
  }

  /** An empty lobby until the first snapshot. */
  get world(): World {
    return this.checkpoint.world;
  }

  onOutput(listener: (output: ReplicaOutput) => void): void {
    this.answer = listener;
  }

  observe(observer: WorldObserver): void {
    this.observers.push(observer);
  }

  post(input: ReplicaInput): void {
    const { answer } = this;
    if (!answer) return;
    let output: ReplicaOutput;
    try {
      if (input.kind === "snapshot") output = { kind: "snapshot", draft: this.draftSnapshot() };
      else if (input.kind === "install") output = this.install(input.snapshot, input.content);
      else output = this.run(input);
    } catch (error) {
      this.close();
      output = { kind: "failed", error };
      if (input.kind === "run") {
        this.failedTurn = input.turn;
        this.checkpoint.rewind();
      }
    }
    answer(output);
  }

  close(): void {
    this.answer = undefined;
    this.betweenTicks?.stop();
  }

  /**
   * Nothing while the state cannot be saved: within a few ticks it is sound again, or stops the match for everyone. The
   * snapshot becomes the checkpoint, so that an undo leads back to the very state that was given out.
   */
  takeSnapshot(): Uint8Array | undefined {
    this.rerunMs = 0;
    let bytes: Uint8Array | undefined;
    failureOf(() => {
      bytes = this.checkpoint.take();
      this.noteSnapshot({ bytes });
    });
    return bytes;
  }

  draftSnapshot(): Draft | undefined {
    const { betweenTicks, checkpoint, latest, world } = this;
    if (this.isLatestFresh && latest?.inspection?.outcome !== false) return latest;
    const inspection = new Inspection(this.assumptions);
    const options = { inspection, capacity: Math.ceil(1.1 * (latest?.bytes.length ?? 0)) };
    let bytes: Uint8Array | undefined;
    failureOf(() => {
      bytes = betweenTicks && world.encode(undefined, options);
    });
    if (!bytes) {
      // A wrong assumption can make a state seem too large.
      inspection.finish();
      bytes = this.takeSnapshot();
      return bytes && { bytes };
    }
    this.noteSnapshot({ bytes, inspection });
    checkpoint.propose(bytes, inspection);
    if (checkpoint.inspect()) betweenTicks!.setIn(0);
    return this.latest;
  }

  withSnapshot<T>(task: () => T): T {
    return task();
  }

  withWorld<T>(use: (world: World) => T): T {
    return use(this.world);
  }

  private noteSnapshot(draft: Draft): void {
    this.latest = draft;
    this.isLatestFresh = draft.inspection !== undefined;
    this.rerunMs = this.ticksSince.latest = 0;
  }

  private workOnCheckpoint(): void {
    if (this.checkpoint.inspect()) this.betweenTicks!.setIn(0);
    else if (this.rerunMs >= MOST_RERUN_MS) this.draftSnapshot();
  }

  private install(snapshot: Uint8Array, content: Content): Ran {
    const { world } = this;
    const context = { ...world.context, content };
    const overtaken: Note = { kind: "overtaken", commands: world.engine.deferred.all };
    this.checkpoint = new Checkpoint(readFromHost("snapshot", () => World.decode(snapshot, context)));
    this.checkpoint.adopt(() => snapshot);
    this.noteSnapshot({ bytes: snapshot });
    world.free();
    this.traces.clear();
    for (const observer of this.observers) observer.installed(snapshot);
    const notes: Note[] = [overtaken, { kind: "installed" }, { kind: "seatsChanged" }];
    return this.ran(notes, this.world.session.hasEnded, { isTick: false });
  }

  private run({ turn, checksState, isQuiet }: Extract<ReplicaInput, { kind: "run" }>): Ran {
    const { checkpoint, platform, world } = this;
    const { hasEnded: hadEnded, isStepping } = world.session;
    const tamperedAtTick = isStepping && this.wasTamperedWith(checksState) ? world.tick : undefined;
    if (tamperedAtTick !== undefined) for (const observer of this.observers) observer.doubted();

    this.isLatestFresh = false;
    const startedAt = platform.now();
    const { isTick, notes, traces, undone } = checkpoint.apply(turn);
    const tookMs = platform.now() - startedAt;
    const wasRestored = undone.length > 0;
    this.rerunMs = wasRestored ? 0 : this.rerunMs + tookMs;
    if (isTick) this.lastTickAt = startedAt;
    for (const { message, cause } of undone) {
      platform.warn(
        `A command was undone, and the match goes on. ${message}`,
        cause instanceof Error ? cause : undefined,
      );
    }

    const { hasEnded, loadedTurn, turn: number } = world.session;
    if (loadedTurn === number) this.traces.clear();
    for (const entry of traces) this.traces.add(entry);
    const isInquiry = notes.some(({ kind }) => kind === "inquiry");
    const evidence = isInquiry ? { snapshot: world.encode(), traces: this.traces.all() } : undefined;
    const all: readonly Note[] = wasRestored ? [{ kind: "restored" }, ...notes] : notes;
    for (const observer of this.observers) observer.ran(turn, { isTick, notes: all }, isQuiet);
    if (this.rerunMs >= MOST_RERUN_MS) {
      if (this.betweenTicks) this.betweenTicks.setIn(0);
      else this.takeSnapshot();
    }

    const hadSay = (hasEnded && (!hadEnded || loadedTurn === number)) || notes.some(isRefusedLoad);
    const tickMs = isTick && !wasRestored ? tookMs : undefined;
    return this.ran(all, hadSay, { isTick, tickMs, tamperedAtTick, evidence });
  }

  private ran(
    notes: readonly Note[],
    hadSay: boolean,
    { isTick, tickMs, tamperedAtTick, evidence }: Pick<Ran, "evidence" | "isTick" | "tamperedAtTick" | "tickMs">,
  ): Ran {
    const { session, simulation, tick, checksum } = this.world;
    const { turn, loadedTurn, hasEnded } = session;
    const correction = hadSay ? { snapshot: encodeSnapshot(session), hasEnded } : undefined;
    return {
      kind: "ran",
      turn,
      tick,
      checksum,
      loadedTurn,
      isTick,
      tickMs,
      notes,
      correction,
      tamperedAtTick,
      isTrialDue: this.isTrialDue(isTick) && simulation?.isLarge,
      evidence,
    };
  }

  private isTrialDue(isTick: boolean): boolean {
    const { latest, ticksSince } = this;
    const isExact = !latest?.inspection || latest.inspection.outcome;
    ticksSince.latest += Number(isTick);
    ticksSince.exact = isExact ? ticksSince.latest : ticksSince.exact + Number(isTick);
    return isExact !== undefined && ticksSince.exact >= MAX_TICKS_BETWEEN_TRIALS;
  }

  private wasTamperedWith(mustLook: boolean): boolean {
    const { platform, world } = this;
    if (!mustLook && this.lookMs >= this.cheapLookMs && world.session.turn % TAMPER_CHECK_EVERY !== 0) return false;
    const startedAt = platform.now();
    const wasChanged = world.engine.wasTamperedWith();
    const tookMs = platform.now() - startedAt;
    this.lookMs = Math.min(tookMs, this.lookMs + tookMs * LOOK_RISE);
    return wasChanged;
  }
}
