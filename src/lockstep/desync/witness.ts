import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { VERSION } from "../../base/version.ts";
import { type Link, Stream } from "../../link/link.ts";
import { compress } from "../../state/compress.ts";
import { MAX_TESTIFIED_TURNS, type Message } from "../../wire/messages.ts";
import { Follower } from "../follower/follower.ts";
import type { Machine } from "../machine.ts";
import { encodeWorld } from "../world/snapshot.ts";
import type { World } from "../world/world.ts";
import { type TraceEntry, TraceRing, writeTraceLog } from "./traces.ts";

/** How long evidence is kept, and how long after a desync every tick is checked for changes from outside. */
const KEEP_EVIDENCE_MS = 60_000;

interface Capture {
  readonly testimony: Message<"testimony">;
  readonly world: Uint8Array;
  readonly traces: readonly TraceEntry[];
  readonly checksums: ReadonlyMap<number, number>;
}

/** Every machine's part in explaining a desync: keeps recent traces, and takes evidence live when a turn asks for it. */
export class Witness {
  /** This machine's state is known to be wrong, so no master may resume it by turns. */
  needsSnapshot = false;
  capturedAtTick = 0;
  private readonly traces = new TraceRing();
  private captured: Capture | undefined;
  private capturedAt = Number.NEGATIVE_INFINITY;
  private tamperedAtTick: number | undefined;
  private lastTamperedAtTick = Number.NEGATIVE_INFINITY;
  private hasWarned = false;

  constructor(private readonly machine: Machine) {}

  get isAlert(): boolean {
    return this.captured !== undefined;
  }

  /** Then others differ from this machine through no fault of theirs. */
  get wasTamperedWith(): boolean {
    return this.tamperedAtTick !== undefined;
  }

  get testimony(): Message<"testimony"> | undefined {
    return this.captured?.testimony;
  }

  noteTrace(tick: number, values: readonly unknown[]): void {
    this.traces.add(tick, values);
  }

  noteTampering(tick: number): void {
    if (!this.wasTamperedLately(tick)) this.tamperedAtTick = tick;
    this.lastTamperedAtTick = tick;
    this.machine.events.doubted();
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.machine.platform.warn(
      `match.state was changed after tick ${tick} from outside the game's rules, as by drawing code. That puts this ` +
        "machine out of sync. Only read the state, and send a command to change it.",
    );
  }

  /** The state was replaced, so what led to the old one says nothing about it. */
  forgetTraces(): void {
    this.traces.clear();
    this.tamperedAtTick = undefined;
    this.lastTamperedAtTick = Number.NEGATIVE_INFINITY;
  }

  /** Keeps the capture for an inquiry that is taking long. */
  renew(now: number): void {
    this.capturedAt = now;
  }

  review(now: number): void {
    if (now - this.capturedAt > KEEP_EVIDENCE_MS) this.captured = undefined;
  }

  capture(world: World): void {
    const { machine } = this;
    const { log } = machine.runner;
    const checksums = new Map<number, number>();
    const byTurn: number[] = [];
    for (let turn = Math.max(log.base, world.turn + 1 - MAX_TESTIFIED_TURNS); turn <= world.turn; turn++) {
      byTurn.push(log.checksumAt(turn) ?? 0);
      checksums.set(log.tickAt(turn)!, log.checksumAt(turn) ?? 0);
    }
    const bytes = encodeWorld(world);
    const testimony: Message<"testimony"> = {
      kind: "testimony",
      turn: world.turn,
      hash: sha256(bytes),
      checksums: byTurn,
      engine: machine.platform.engine.slice(0, 200),
      library: VERSION,
      tamperedAtTick: this.wasTamperedLately(world.simulation?.tick ?? 0) ? this.tamperedAtTick : undefined,
    };
    this.captured = { testimony, world: bytes, traces: this.traces.all(), checksums };
    this.capturedAt = machine.now();
    this.capturedAtTick = world.simulation?.tick ?? 0;
    if (machine.role instanceof Follower) machine.send(machine.role.link, testimony);
  }

  /** What was captured at that turn, if it still is. */
  evidence({ turn, fromTick, world }: Message<"evidenceWanted">): Message<"evidence"> | undefined {
    const { captured } = this;
    if (captured?.testimony.turn !== turn) return undefined;
    const log = compress(utf8ToBytes(writeTraceLog(captured.traces, captured.checksums, fromTick)));
    return { kind: "evidence", turn, log, world: world ? compress(captured.world) : undefined };
  }

  /** Uncompressed. */
  capturedWorld(): Uint8Array | undefined {
    return this.captured?.world;
  }

  giveEvidence(link: Link, wanted: Message<"evidenceWanted">): void {
    // One answer at a time, however often the master asks.
    if (link.backlog(Stream.transfers) > 0) return;
    const evidence = this.evidence(wanted);
    if (evidence) this.machine.send(link, evidence, Stream.transfers);
  }

  private wasTamperedLately(tick: number): boolean {
    return tick - this.lastTamperedAtTick <= MAX_TESTIFIED_TURNS;
  }
}
