import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Platform } from "../../base/platform.ts";
import { VERSION } from "../../base/version.ts";
import { compress } from "../../state/compress.ts";
import { MAX_DIGEST_TURNS, type Message } from "../../wire/messages.ts";
import type { Ran } from "../replica/replica.ts";
import { type TraceEntry, writeTraceLog } from "../replica/traces.ts";
import type { TurnLogView } from "./turn-log.ts";

/** How long evidence is kept, and how long after a desync every tick is checked for changes from outside. */
const KEEP_EVIDENCE_MS = 60_000;

interface Capture {
  readonly digest: Message<"stateDigest">;
  readonly tick: number;
  /** Uncompressed. */
  readonly snapshot: Uint8Array;
  readonly traces: readonly TraceEntry[];
  /** By tick. */
  readonly checksums: ReadonlyMap<number, number>;
}

/** Every peer's part in explaining a desync: keeps the evidence that its replica took when a turn asked for it. */
export class DesyncCapture {
  latest: Capture | undefined;
  private keptAt = Number.NEGATIVE_INFINITY;
  private tamperedAtTick: number | undefined;
  private lastTamperedAtTick = Number.NEGATIVE_INFINITY;
  private hasWarned = false;

  constructor(private readonly platform: Pick<Platform, "engine" | "now" | "warn">) {}

  /** Then others differ from this peer through no fault of theirs. */
  get wasTamperedWith(): boolean {
    return this.tamperedAtTick !== undefined;
  }

  noteTampering(tick: number): void {
    if (!this.wasTamperedLately(tick)) this.tamperedAtTick = tick;
    this.lastTamperedAtTick = tick;
    if (this.hasWarned) return;
    this.hasWarned = true;
    this.platform.warn(
      `match.state was changed after tick ${tick} from outside the game's rules, as by drawing code. That puts this ` +
        "machine out of sync. Only read the state, and send a command to change it.",
    );
  }

  /** The state was replaced, so what was done to the old one says nothing about it. */
  forgetTampering(): void {
    this.tamperedAtTick = undefined;
    this.lastTamperedAtTick = Number.NEGATIVE_INFINITY;
  }

  keep({ turn, tick }: Ran, { snapshot, traces }: NonNullable<Ran["evidence"]>, log: TurnLogView): void {
    const checksums = new Map<number, number>();
    const byTurn: number[] = [];
    for (let at = Math.max(log.base, turn + 1 - MAX_DIGEST_TURNS); at <= turn; at++) {
      byTurn.push(log.checksumAt(at) ?? 0);
      checksums.set(log.tickAt(at)!, log.checksumAt(at) ?? 0);
    }
    const digest: Message<"stateDigest"> = {
      kind: "stateDigest",
      turn,
      hash: sha256(snapshot),
      checksums: byTurn,
      engine: this.platform.engine.slice(0, 200),
      library: VERSION,
      tamperedAtTick: this.wasTamperedLately(tick) ? this.tamperedAtTick : undefined,
    };
    this.latest = { digest, tick, snapshot, traces, checksums };
    this.renew();
  }

  /** Keeps the capture for an inquiry that is taking long. */
  renew(): void {
    this.keptAt = this.platform.now();
  }

  review(now: number): void {
    if (now - this.keptAt > KEEP_EVIDENCE_MS) this.latest = undefined;
  }

  /** What was captured at that turn, if it still is. */
  evidence({ turn, fromTick, world }: Message<"evidenceWanted">): Message<"evidence"> | undefined {
    const { latest } = this;
    if (latest?.digest.turn !== turn) return undefined;
    const log = compress(utf8ToBytes(writeTraceLog(latest.traces, latest.checksums, fromTick)));
    return { kind: "evidence", turn, log, world: world ? compress(latest.snapshot) : undefined };
  }

  private wasTamperedLately(tick: number): boolean {
    return tick - this.lastTamperedAtTick <= MAX_DIGEST_TURNS;
  }
}
