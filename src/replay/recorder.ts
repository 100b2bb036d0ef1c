import { LockstrideError } from "../base/errors.ts";
import { extrasOf, type Storage } from "../base/platform.ts";
import type { Timer } from "../base/timer.ts";
import type { FileRecord } from "../files/container-format.ts";
import { encodeOrigin } from "../files/origin.ts";
import { failureOf } from "../lockstep/replica/checkpoint.ts";
import { encodeContent } from "../lockstep/replica/content.ts";
import type { Draft } from "../lockstep/replica/replica.ts";
import type { ShownReplica, ShownWorld, WorldObserver } from "../lockstep/replica/shown.ts";
import { World } from "../lockstep/replica/world.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import type { Needs } from "../lockstep/shared/context.ts";
import { unlessUnreadable } from "../lockstep/shared/evidence.ts";
import { Compressor } from "../state/compress.ts";
import { failedTurnRecord, type Keyframe, keyframeRecord, playersRecord, RecordKind, TurnWriter } from "./format.ts";
import { ReplayBuffer } from "./replay-buffer.ts";
import type * as Files from "./replay-files.ts";
import { KeyframeSpacing } from "./spacing.ts";

const MAX_MEMORY_BYTES = 64 * 2 ** 20;
/** With a data folder, memory only stands in for a disk that fails. */
const MAX_SPARE_MEMORY_BYTES = 8 * 2 ** 20;
const WRITE_EVERY_MS = 1000;
/** Compressing less than this costs more than it saves. */
const LEAST_COMPRESSED_BYTES = 2048;
/** Each round compresses one more block for every so many bytes, so that any keyframe is done within 16 rounds. */
const BYTES_PER_EXTRA_STEP = 2 ** 20;
/** Time for a repair to come instead, and the least between two keyframes that are taken for a doubt. */
const DOUBT_TICKS = 100;

type Jump = Pick<Keyframe, "undoesFromTick" | "foundWrongAtTick">;

/** Records the game that one replica runs. Empty turns in which the game stood still change nothing, and are left out. */
export class Recorder implements WorldObserver {
  private readonly replayFiles: Files.ReplayFiles | undefined;
  private readonly spacing = new KeyframeSpacing();
  /** Keyframes are made after a tick has been sent and shown, so that they use the wait for the next one. */
  private readonly afterTick: Timer;
  private buffer: ReplayBuffer | undefined;
  /** The game being recorded, by the turn that loaded it. */
  private loadedTurn: number | undefined;
  private ledFromTick = 0;
  private tick = 0;
  /** Who held a seat as `tick` was reached, and as last stored. The roster makes a new array for each change. */
  private seats: readonly Seat[] = [];
  private storedSeats = this.seats;
  private turns = new TurnWriter(0);
  /** A keyframe that is being compressed. The turns after it wait, so that records stay in order. */
  private unfinished: (Draft & { keyframe: Keyframe; seats: readonly Seat[]; compressor: Compressor }) | undefined;
  /** When a keyframe is to record a state that the turns may not lead to. */
  private doubtDueAtTick: number | undefined;
  private doubtedAtTick = Number.NEGATIVE_INFINITY;
  private writtenAt = 0;
  private isClosed = false;

  constructor(
    private readonly deps: Needs<"capture" | "clock" | "cost" | "endpoint" | "platform" | "rulesFingerprint" | "self">,
    private readonly replica: ShownReplica,
    storage: Storage | undefined,
  ) {
    const { ReplayFiles } = extrasOf<typeof Files>(deps.platform);
    this.replayFiles = storage && ReplayFiles && new ReplayFiles(deps, storage);
    this.afterTick = deps.clock.timer(() => this.workOnKeyframe());
    replica.observe(this);
  }

  installed(snapshot: Uint8Array): void {
    const { world } = this.replica;
    if (!this.continues(world, snapshot)) return;
    const { tick } = world;
    const { ledFromTick } = world.engine;
    // Under another master, the two timelines part where the later of the two took over.
    const partedAtTick = ledFromTick === this.ledFromTick ? tick : Math.max(ledFromTick, this.ledFromTick);
    const { latest } = this.deps.capture;
    const doubtedAtTick = this.doubtDueAtTick === undefined ? undefined : this.tick;
    const foundWrongAtTick = latest ? Math.min(this.tick, latest.tick) : doubtedAtTick;
    this.doubtDueAtTick = undefined;
    this.takeKeyframe(world, { undoesFromTick: Math.min(tick, partedAtTick), foundWrongAtTick }, { bytes: snapshot });
  }

  /** The replay has to show what was played, so it takes the state as it is. */
  doubted(): void {
    const isAlone = this.deps.endpoint.links.size === 0;
    this.doubtDueAtTick ??= (isAlone ? this.doubtedAtTick : this.tick) + DOUBT_TICKS;
    if (this.tick >= this.doubtDueAtTick) this.recordDoubt();
  }

  ran(turn: Uint8Array): void {
    const { world } = this.replica;
    if (!this.continues(world)) return;
    const isTick = world.tick !== this.tick;
    this.tick = world.tick;
    this.ledFromTick = world.engine.ledFromTick;
    if (isTick || turn.length > 0) this.turns.add(turn, isTick ? world.checksum : undefined);
    this.spacing.noteTurn(turn.length);
    if (isTick) this.seats = world.session.roster.held;
    if (isTick) this.spacing.noteTick(this.deps.cost.simulationMs);

    if (this.tick >= (this.doubtDueAtTick ?? Number.POSITIVE_INFINITY)) this.recordDoubt();
    if (this.unfinished || this.spacing.isDue) this.afterTick.setIn(0);
    else if (this.replayFiles && this.deps.clock.now() - this.writtenAt >= WRITE_EVERY_MS) this.flush();
  }

  /** The current game's replay up to this moment, or in the lobby the last game's. */
  async bytes(): Promise<Uint8Array> {
    if (!this.buffer) throw new LockstrideError("not-allowed", "There is no replay yet. Ask once play has started.");
    this.recordDoubt();
    this.flush();
    const fromMemory = this.buffer.freeze();
    return (await this.replayFiles?.read()) ?? fromMemory();
  }

  async close(): Promise<void> {
    const { failedTurn, world } = this.replica;
    const unstarted =
      failedTurn && !world.simulation && this.replica.withWorld((lobby) => withoutJoins(lobby, failedTurn));
    if (unstarted) {
      this.continues(unstarted);
      unstarted.free();
    }
    this.recordDoubt();
    this.isClosed = true;
    this.afterTick.stop();
    this.flush();
    if (failedTurn && this.buffer && this.loadedTurn !== undefined) this.store(failedTurnRecord(failedTurn));
    await this.replayFiles?.end();
  }

  /** Whether the world holds the game being recorded. If it holds another, this begins that one's replay. */
  private continues(world: ShownWorld, snapshot?: Uint8Array): boolean {
    const loadedTurn = world.simulation && world.session.loadedTurn;
    if (this.isClosed) return false;
    if (loadedTurn === this.loadedTurn) return loadedTurn !== undefined && this.buffer !== undefined;
    this.flush();
    void this.replayFiles?.end();
    this.loadedTurn = loadedTurn;
    this.doubtDueAtTick = undefined;
    this.doubtedAtTick = Number.NEGATIVE_INFINITY;
    if (loadedTurn === undefined) return false;

    const { rules, content } = world.context;
    const header = [
      { kind: RecordKind.origin, payload: encodeOrigin(rules, this.deps.rulesFingerprint.parts) },
      { kind: RecordKind.content, payload: encodeContent(content) },
    ];
    const { maxReplayBytes } = extrasOf<{ maxReplayBytes: number }>(this.deps.platform);
    this.buffer = new ReplayBuffer(
      header,
      maxReplayBytes ?? (this.replayFiles ? MAX_SPARE_MEMORY_BYTES : MAX_MEMORY_BYTES),
    );
    this.replayFiles?.begin(header);
    if (!this.takeKeyframe(world, {}, snapshot ? { bytes: snapshot } : this.exactSnapshot(world)))
      this.buffer = undefined;
    return false;
  }

  private recordDoubt(): void {
    const { world } = this.replica;
    if (this.doubtDueAtTick === undefined || !this.continues(world)) return;
    this.doubtDueAtTick = undefined;
    this.doubtedAtTick = this.tick;
    void this.replica.withSnapshot(
      () =>
        this.continues(world) &&
        this.takeKeyframe(world, { undoesFromTick: this.tick, foundWrongAtTick: this.tick }, this.exactSnapshot(world)),
    );
  }

  private workOnKeyframe(): void {
    const { world } = this.replica;
    if (!this.continues(world)) return;
    if (this.unfinished) this.compress(1 + this.unfinished.keyframe.world.length / BYTES_PER_EXTRA_STEP);
    else if (this.spacing.isDue)
      void this.replica.withSnapshot(
        () => this.spacing.isDue && this.continues(world) && this.takeKeyframe(world, {}, this.replica.draftSnapshot()),
      );
  }

  /** For a keyframe that the replay cannot do without. */
  private exactSnapshot(world: ShownWorld): Draft | undefined {
    const bytes =
      world === this.replica.world ? this.replica.takeSnapshot() : unlessUnreadable(() => (world as World).encode());
    return bytes && { bytes };
  }

  private takeKeyframe(world: ShownWorld, jump: Jump, draft: Draft | undefined): boolean {
    this.flush();
    this.spacing.noteKeyframe(draft?.bytes.length ?? 0);
    // The match itself refuses a state that cannot be saved, on a tick that is the same on every peer.
    if (!draft) return false;
    const { bytes, inspection } = draft;
    this.tick = world.tick;
    this.ledFromTick = world.engine.ledFromTick;
    this.seats = world.session.roster.held;
    this.turns = new TurnWriter(this.tick);
    const keyframe = { ...jump, tick: this.tick, compressed: false, world: bytes };
    if (bytes.length < LEAST_COMPRESSED_BYTES && (!inspection || inspection.outcome))
      this.storeKeyframe(keyframe, this.seats);
    else this.unfinished = { ...draft, keyframe, seats: this.seats, compressor: new Compressor(bytes) };
    return true;
  }

  private compress(steps: number): void {
    for (let left = steps; left >= 1 && this.unfinished; left--) {
      const world = this.unfinished.compressor.step();
      if (!world) continue;
      const { inspection, keyframe, seats } = this.unfinished;
      this.unfinished = undefined;
      // Its replica has long finished that, unless the replay is wanted now. The turns alone lead past a keyframe left out.
      if (inspection?.finish() !== false) this.storeKeyframe({ ...keyframe, compressed: true, world }, seats);
    }
  }

  private storeKeyframe(keyframe: Keyframe, seats: readonly Seat[]): void {
    this.spacing.noteStored(keyframe.world.length);
    this.store(keyframeRecord(keyframe));
    this.storePlayers(keyframe.tick, seats);
  }

  private storePlayers(tick: number, seats: readonly Seat[]): void {
    this.storedSeats = seats;
    this.store(playersRecord({ tick, players: [...seats] }));
  }

  private flush(): void {
    this.compress(Number.POSITIVE_INFINITY);
    this.writtenAt = this.deps.clock.now();
    if (this.turns.isEmpty) return;
    // Before the turns, so that a file which is cut between the two never has turns without their players.
    if (this.seats !== this.storedSeats) this.storePlayers(this.tick, this.seats);
    this.store(this.turns.finish());
    this.turns = new TurnWriter(this.tick);
  }

  private store(record: FileRecord): void {
    this.buffer!.add(record);
    this.replayFiles?.add(record);
  }
}

/** The game that a lobby's failed turn was to start, before any `onJoin`: a replay has to open on some state. */
function withoutJoins(lobby: World, turn: Uint8Array): World | undefined {
  const world = World.decode(lobby.encode(), {
    ...lobby.context,
    rules: { ...lobby.context.rules, onJoin: undefined },
  });
  return failureOf(() => world.apply(turn)) ? undefined : world;
}
