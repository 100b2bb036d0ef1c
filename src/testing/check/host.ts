// The copy that plays first. It runs `setup`, the bots and the drawing code, and keeps its state from tick to tick.

import { equalBytes } from "@noble/ciphers/utils.js";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { checksumState } from "../../state/checksum.ts";
import { diffStates } from "../../state/diff.ts";
import { freeState } from "../../state/free.ts";
import { decodeState, encodeState } from "../../state/snapshot.ts";
import { originOf } from "./call-site.ts";
import { ClassHashes } from "./class-hashes.ts";
import { findWriter } from "./find-writer.ts";
import type { Findings } from "./findings.ts";
import type { GameInstance, Order, Turn } from "./game-instance.ts";
import type { CallRecording, HazardRecorder } from "./hazard-recorder.ts";
import type { Settings } from "./options.ts";
import { Original } from "./original.ts";
import { Players } from "./players.ts";
import type { Played } from "./replay.ts";

/** Constants and content above this size are looked at less often than on every tick. */
const FIXED_BYTES_PER_TICK = 256 * 1024;

export class Host {
  /** As of the last turn. */
  snapshot!: Uint8Array;
  /** What `setup` returned for the match in play. */
  original!: Original;
  /** By name. */
  readonly commandCounts: Map<string, number>;
  private readonly hashes: ClassHashes;
  private players!: Players;
  private hasOpened = false;
  private fixed!: { readonly bytes: Uint8Array | undefined; readonly hash: number };
  /** What has been caught changing the state is not called again. */
  private readonly banned = new Set<string>();

  constructor(
    readonly copy: GameInstance,
    private readonly settings: Settings,
    private readonly watch: HazardRecorder,
    private readonly findings: Findings,
  ) {
    this.hashes = new ClassHashes(copy, findings);
    this.commandCounts = new Map(copy.rules.commands.map(({ name }) => [name, 0]));
  }

  get tick(): number {
    return this.copy.simulation?.tick ?? 0;
  }

  /** Unwatched, because the others get the outcome as a snapshot. So does the host of a real match. */
  startMatch(seed: string): void {
    const { copy } = this;
    this.players = new Players(copy.rules, this.settings, seed);
    this.hasOpened = false;
    copy.setUp(seed, this.players.seated);
    const first = copy.snapshot();
    this.original?.free();
    this.original = new Original(copy.handOver(), first);
    copy.restore(first);
    this.snapshot = copy.snapshot();
    this.hashes.checkChanges();
    const { classes } = copy.rules;
    this.fixed = { bytes: this.encodeFixed(), hash: checksumState(this.fixedData(), classes) };
  }

  /** Throws when the game does, or leaves a state that a match could not carry. */
  playTurn(): Played {
    const { copy } = this;
    const turn = this.nextTurn(() => this.gatherOrders());
    const before = this.snapshot;
    const recording = this.run(turn);
    this.snapshot = copy.snapshot();
    this.hashes.checkChanges(before);
    const fixedPeriod = Math.ceil((this.fixed.bytes?.length ?? 1) / FIXED_BYTES_PER_TICK);
    if (turn.tick % fixedPeriod === 0) this.checkFixed(turn, before);
    const played = { turn, recording, snapshot: this.snapshot };
    this.original.note(played);
    return played;
  }

  /** Plays on with a state that cannot be saved, and so with nothing to compare it to. */
  playUnsaved(): void {
    const { players, copy } = this;
    const turn = this.nextTurn(() => {
      const hasBot = copy.rules.testBot && !this.banned.has("testBot");
      const fromBots = hasBot ? this.readState("testBot", (state) => players.botOrders(state)) : undefined;
      return [
        ...(fromBots ?? []),
        ...players.randomOrders(copy.simulation.state, this.tick + 1, fromBots !== undefined),
      ];
    });
    this.run(turn);
  }

  free(): void {
    this.copy.free();
    this.original?.free();
  }

  /** Machines vote on a hash of their snapshots, so a restored state has to give the very same bytes. */
  checkRestoring(): void {
    const { classes } = this.copy.rules;
    // A match cannot afford to look for a getter on every element.
    this.copy.snapshot({ inspectedElements: Number.POSITIVE_INFINITY });
    this.watch.recordClasses(this.tick, () =>
      this.copy.read(this.snapshot, (restored) => {
        if (equalBytes(encodeState(restored, classes), this.snapshot)) return this.hashes.checkLoaded(restored.state);
        const path = diffStates([restored.state, this.copy.simulation.state], classes, 1)[0]?.path;
        const message =
          "The state is not the same after a snapshot. A class's load must bring back all that save took.";
        this.findings.add("", { kind: "invalid-state", message, tick: this.tick, path });
      }),
    );
  }

  private nextTurn(orders: () => Order[]): Turn {
    const turn = this.hasOpened ? this.players.turn(this.tick + 1, orders()) : this.players.opening();
    this.hasOpened = true;
    return turn;
  }

  private run(turn: Turn): CallRecording {
    return this.watch.record(turn.tick, () => {
      for (const { index } of this.copy.run(turn)) {
        const { name } = this.copy.rules.commands[index!]!;
        this.commandCounts.set(name, this.commandCounts.get(name)! + 1);
      }
    });
  }

  private gatherOrders(): Order[] {
    const { players, copy, settings } = this;
    let hash = copy.simulation.hashState();
    const reading = <T>(who: string, read: (state: unknown) => T): T | undefined => {
      if (this.banned.has(who)) return undefined;
      const result = this.readState(who, read);
      if (copy.simulation.hashState() === hash) return result;
      this.blame(who, read);
      hash = copy.simulation.hashState();
      return undefined;
    };
    if (settings.draw) reading("draw", settings.draw);
    const fromBots = copy.rules.testBot && reading("testBot", (state) => players.botOrders(state));
    const generate = (state: unknown) => players.randomOrders(state, this.tick + 1, fromBots !== undefined);
    const generated = generate(copy.simulation.state);
    // `ownerOf` may change the state, as it runs on every machine. Here it has run on one.
    if (generated.length > 0 && copy.simulation.hashState() !== hash) copy.restore(this.snapshot);
    return [...(fromBots ?? []), ...generated];
  }

  private readState<T>(who: string, read: (state: unknown) => T): T | undefined {
    try {
      return read(this.copy.simulation.state);
    } catch (error) {
      const usedContext = error instanceof LockstrideError && error.code === "not-allowed";
      const message = `${who} failed: ${messageOf(error)}`;
      const source = error instanceof LockstrideError ? undefined : originOf(error);
      this.findings.add(who, {
        kind: usedContext ? "changed-outside" : "game-error",
        message,
        tick: this.tick,
        source,
      });
      this.banned.add(who);
      return undefined;
    }
  }

  private blame(who: string, read: (state: unknown) => unknown): void {
    const { copy } = this;
    const { classes } = copy.rules;
    const { path, source } = copy.read(this.snapshot, ({ state }) => {
      const path = diffStates([state, copy.simulation.state], classes, 1)[0]?.path;
      return { path, source: findWriter(state, path ?? "", classes, () => read(state)) };
    });
    const message = `${who} changed the state, which happens on one machine only. Only read it, and sort a copy.`;
    this.findings.add(who, { kind: "changed-outside", message, tick: this.tick, path, source });
    this.banned.add(who);
    copy.restore(this.snapshot);
  }

  private fixedData() {
    return { constants: this.copy.rules.constants, content: this.copy.content };
  }

  /** Constants never travel, so they may have a getter or a symbol key. A change is then found without its path. */
  private encodeFixed(): Uint8Array | undefined {
    try {
      return encodeState(this.fixedData(), this.copy.rules.classes);
    } catch {
      return undefined;
    }
  }

  private checkFixed(turn: Turn, before: Uint8Array): void {
    const { copy, findings } = this;
    const { classes } = copy.rules;
    const data = this.fixedData();
    if (findings.has("changed-constants") || checksumState(data, classes) === this.fixed.hash) return;
    const { bytes } = this.fixed;
    const first = bytes && decodeState(bytes, classes);
    const path = bytes && diffStates([first, data], classes, 1)[0]?.path;
    freeState(first, classes);
    copy.restore(before);
    const source = findWriter(data, path ?? "", classes, () => copy.run(turn));
    copy.restore(this.snapshot);
    const message =
      "The constants or the content were changed, and a machine that joins later gets them as they were. Keep what " +
      "changes in the state, and copy a constant object before you put it there.";
    findings.add("", { kind: "changed-constants", message, tick: turn.tick, path, source });
  }
}
