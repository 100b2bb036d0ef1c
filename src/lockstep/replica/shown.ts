// What a match reads of its replica, whether the rules run in this thread or in a worker.

import type { SessionView } from "../session/session.ts";
import type { DeferredCommands } from "./deferred.ts";
import type { GameContext } from "./game-engine.ts";
import type { Draft, Ran, Replica } from "./replica.ts";
import type { World } from "./world.ts";

/** A `World` is one. A worker's has a `view`, and throws for its `state`. */
export interface ShownWorld {
  readonly context: GameContext;
  readonly session: SessionView;
  readonly tick: number;
  readonly checksum: number;
  readonly simulation: (ShownGame & { readonly result: unknown }) | undefined;
  readonly engine: { readonly deferred: Pick<DeferredCommands, "all" | "usageOf">; readonly ledFromTick: number };
}

export interface ShownGame {
  readonly state: unknown;
  readonly view?: unknown;
}

/** For what has to see the world at the very moment that it changes, as the replay's recorder does. */
export interface WorldObserver {
  installed(snapshot: Uint8Array): void;
  ran(turn: Uint8Array, ran: Pick<Ran, "isTick" | "notes">, isQuiet: boolean): void;
  /** The state may not be what the turns alone lead to, and the match goes on from it all the same. */
  doubted(): void;
}

export interface ShownReplica extends Replica {
  /** As of its last answer. */
  readonly world: ShownWorld;
  readonly lastTickAt: number;
  /** The turn on which the match failed. The world stands before it. */
  readonly failedTurn: Uint8Array | undefined;
  observe(observer: WorldObserver): void;
  /** Nothing while the state cannot be saved. A worker's has one when a game begins, and within `withSnapshot`. */
  takeSnapshot(): Uint8Array | undefined;
  /** The same in a fraction of the time, with the rest of the work left for later. */
  draftSnapshot(): Draft | undefined;
  /** Runs a task as soon as `takeSnapshot` and `withWorld` need no turn run again. */
  withSnapshot<T>(task: () => T): T | Promise<T>;
  /** Lends the whole world, in this thread. */
  withWorld<T>(use: (world: World) => T): T;
}
