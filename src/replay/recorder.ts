import type { Alarm } from "../base/alarm.ts";
import { LockstrideError } from "../base/errors.ts";
import type { Storage } from "../base/platform.ts";
import type { FileRecord } from "../files/container.ts";
import { encodeOrigin } from "../files/origin.ts";
import type { Machine } from "../lockstep/machine.ts";
import { DEAF, failureOf } from "../lockstep/world/checkpoint.ts";
import { decodeWorld, encodeContent, encodeWorld } from "../lockstep/world/snapshot.ts";
import type { World } from "../lockstep/world/world.ts";
import { Compressor } from "../state/compress.ts";
import { failedTurnRecord, type Keyframe, keyframeRecord, RecordKind, TurnWriter } from "./format.ts";
import { ReplayBuffer } from "./replay-buffer.ts";
import { ReplayFiles } from "./replay-files.ts";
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

/** Records the game that one machine runs. Empty turns in which the game stood still change nothing, and are left out. */
export class Recorder {
  private readonly replayFiles: ReplayFiles | undefined;
  private readonly spacing = new KeyframeSpacing();
  /** Keyframes are made after a tick has been sent and shown, so that they use the wait for the next one. */
  private readonly afterTick: Alarm;
  private buffer: ReplayBuffer | undefined;
  /** The game being recorded, by the turn that loaded it. */
  private loadedTurn: number | undefined;
  private ledFromTick = 0;
  private tick = 0;
  private turns = new TurnWriter(0);
  /** A keyframe that is being compressed. The turns after it wait, so that records stay in order. */
  private unfinished: { keyframe: Keyframe; compressor: Compressor } | undefined;
  /** When a keyframe is to record a state that the turns may not lead to. */
  private doubtDueAtTick: number | undefined;
  private doubtedAtTick = Number.NEGATIVE_INFINITY;
  private writtenAt = 0;
  private isClosed = false;

  constructor(
    private readonly machine: Machine,
    storage: Storage | undefined,
  ) {
    this.replayFiles = storage && new ReplayFiles(machine, storage);
    this.afterTick = machine.alarm(() => this.workOnKeyframe());
  }

  /** A turn that replaces the state has not ended yet, so that case is left to `ran`. */
  replaced(bySnapshot: boolean): void {
    const world = this.machine.world!;
    if (!bySnapshot || !this.continues(world)) return;
    const { tick } = world.simulation!;
    // Under another master, the two timelines part where the later of the two took over.
    const partedAtTick = world.ledFromTick === this.ledFromTick ? tick : Math.max(world.ledFromTick, this.ledFromTick);
    const { testimony } = this.machine.witness;
    const doubtedAtTick = this.doubtDueAtTick === undefined ? undefined : this.tick;
    const foundWrongAtTick = testimony ? Math.min(this.tick, this.machine.witness.capturedAtTick) : doubtedAtTick;
    this.doubtDueAtTick = undefined;
    this.takeKeyframe(world, { undoesFromTick: Math.min(tick, partedAtTick), foundWrongAtTick });
  }

  /** The replay has to show what was played, so it takes the state as it is. */
  doubted(): void {
    const isAlone = this.machine.endpoint.links.size === 0;
    this.doubtDueAtTick ??= (isAlone ? this.doubtedAtTick : this.tick) + DOUBT_TICKS;
    if (this.tick >= this.doubtDueAtTick) this.recordDoubt();
  }

  ran(turn: Uint8Array): void {
    const world = this.machine.world!;
    if (!this.continues(world)) return;
    const isTick = world.simulation!.tick !== this.tick;
    this.tick = world.simulation!.tick;
    this.ledFromTick = world.ledFromTick;
    if (isTick || turn.length > 0) this.turns.add(turn, isTick ? world.checksum : undefined);
    this.spacing.noteTurn(turn.length);
    if (isTick) this.spacing.noteTick(this.machine.runner.simulationMs);

    if (this.tick >= (this.doubtDueAtTick ?? Number.POSITIVE_INFINITY)) this.recordDoubt();
    if (this.unfinished || this.spacing.isDue) this.afterTick.ringIn(0);
    else if (this.replayFiles && this.machine.now() - this.writtenAt >= WRITE_EVERY_MS) this.flush();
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
    const { failedTurn, world } = this.machine.runner;
    const unstarted = failedTurn && !world!.simulation && withoutJoins(world!, failedTurn);
    if (unstarted) this.continues(unstarted);
    this.recordDoubt();
    this.isClosed = true;
    this.afterTick.stop();
    this.flush();
    if (failedTurn && this.buffer && this.loadedTurn !== undefined) this.store(failedTurnRecord(failedTurn));
    await this.replayFiles?.end();
  }

  /** Whether the world holds the game being recorded. If it holds another, this begins that one's replay. */
  private continues(world: World): boolean {
    const loadedTurn = world.simulation && world.loadedTurn;
    if (this.isClosed) return false;
    if (loadedTurn === this.loadedTurn) return loadedTurn !== undefined && this.buffer !== undefined;
    this.flush();
    void this.replayFiles?.end();
    this.loadedTurn = loadedTurn;
    this.doubtDueAtTick = undefined;
    this.doubtedAtTick = Number.NEGATIVE_INFINITY;
    if (loadedTurn === undefined) return false;

    const { rules, scenario, content } = this.machine;
    const header = [
      { kind: RecordKind.origin, payload: encodeOrigin(rules, scenario.parts) },
      { kind: RecordKind.content, payload: encodeContent(content.files) },
    ];
    this.buffer = new ReplayBuffer(header, this.replayFiles ? MAX_SPARE_MEMORY_BYTES : MAX_MEMORY_BYTES);
    this.replayFiles?.begin(header);
    if (!this.takeKeyframe(world, {})) this.buffer = undefined;
    return false;
  }

  private recordDoubt(): void {
    const { world } = this.machine;
    if (this.doubtDueAtTick === undefined || !this.continues(world!)) return;
    this.doubtDueAtTick = undefined;
    this.doubtedAtTick = this.tick;
    this.takeKeyframe(world!, { undoesFromTick: this.tick, foundWrongAtTick: this.tick });
  }

  private workOnKeyframe(): void {
    const world = this.machine.world!;
    if (!this.continues(world)) return;
    if (this.unfinished) this.compress(1 + this.unfinished.keyframe.world.length / BYTES_PER_EXTRA_STEP);
    else if (this.spacing.isDue) this.takeKeyframe(world, {});
  }

  private takeKeyframe(world: World, jump: Jump): boolean {
    this.flush();
    const bytes = this.encode(world);
    this.spacing.noteKeyframe(bytes?.length ?? 0);
    if (!bytes) return false;
    this.tick = world.simulation!.tick;
    this.ledFromTick = world.ledFromTick;
    this.turns = new TurnWriter(this.tick);
    const keyframe = { ...jump, tick: this.tick, compressed: false, world: bytes };
    if (bytes.length < LEAST_COMPRESSED_BYTES) this.storeKeyframe(keyframe);
    else this.unfinished = { keyframe, compressor: new Compressor(bytes) };
    return true;
  }

  /** The match itself refuses a state that cannot be saved, on a tick that is the same on every machine. */
  private encode(world: World): Uint8Array | undefined {
    try {
      return world === this.machine.world ? this.machine.runner.takeCheckpoint() : encodeWorld(world);
    } catch {
      return undefined;
    }
  }

  private compress(steps: number): void {
    for (let left = steps; left >= 1 && this.unfinished; left--) {
      const world = this.unfinished.compressor.step();
      if (world) this.storeKeyframe({ ...this.unfinished.keyframe, compressed: true, world });
    }
  }

  private storeKeyframe(keyframe: Keyframe): void {
    this.unfinished = undefined;
    this.spacing.noteStored(keyframe.world.length);
    this.store(keyframeRecord(keyframe));
  }

  private flush(): void {
    this.compress(Number.POSITIVE_INFINITY);
    this.writtenAt = this.machine.now();
    if (this.turns.isEmpty) return;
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
  const rules = { ...lobby.context.rules, onJoin: undefined };
  const world = decodeWorld(encodeWorld(lobby), { ...lobby.context, rules, observer: DEAF });
  return failureOf(() => world.apply(turn)) ? undefined : world;
}
