// What a peer and its replica say to each other. It is all plain data, so the game can run in another thread.

import type { RuleId } from "../../base/rules.ts";
import { BAD_LOAD } from "../../base/violations.ts";
import type { Inspection } from "../../state/inspection.ts";
import type { Origin, SessionNote } from "../session/engine.ts";
import type { Content } from "./content.ts";
import type { TraceEntry } from "./traces.ts";

/** Runs the game. It answers each input once, in order: during `post`, or at any time after it. */
export interface Replica {
  post(input: ReplicaInput): void;
  onOutput(listener: (output: ReplicaOutput) => void): void;
  /** Inputs that have not been answered never will be. */
  close(): void;
}

export type ReplicaInput =
  /** Go on from this snapshot. */
  | { readonly kind: "install"; readonly snapshot: Uint8Array; readonly content: Content }
  /**
   * With `checksState`, it first makes sure that nothing has changed the state since the last turn, whatever that costs.
   * `isQuiet` while catching up, when what the game emits is old news.
   */
  | { readonly kind: "run"; readonly turn: Uint8Array; readonly checksState: boolean; readonly isQuiet: boolean }
  | { readonly kind: "snapshot" };

export type ReplicaOutput =
  | Ran
  /** Without one while the state cannot be saved. */
  | { readonly kind: "snapshot"; readonly draft: Draft | undefined }
  /** The replica is back at its last whole turn, and takes no more input. */
  | { readonly kind: "failed"; readonly error: unknown };

/** A snapshot that counts only once its inspection has shown it to be exact. One from another thread needs none. */
export interface Draft {
  readonly bytes: Uint8Array;
  readonly inspection?: Inspection;
}

/** What a turn did, in order. */
export type Note =
  | SessionNote
  /** The game's state is a new object: by a load, by a snapshot, or because a command was undone. */
  | { readonly kind: "loaded" | "installed" | "restored" }
  /** These were sealed and had not run when a snapshot replaced the game. */
  | { readonly kind: "overtaken"; readonly commands: readonly Origin[] }
  | { readonly kind: "event"; readonly event: unknown }
  /** A seat's command or input had its turn in the game. The last `noteCount` notes came of it. The console's have `sequence` 0. */
  | {
      readonly kind: "executed";
      readonly seat: number;
      readonly sequence: number;
      readonly bytes: Uint8Array;
      readonly wasRefused: boolean;
      readonly noteCount: number;
    }
  /** An order given through `ctx.run` was refused. */
  | { readonly kind: "runRefused"; readonly rule: RuleId };

/** The answer to `run`, and to `install`. */
export interface Ran {
  readonly kind: "ran";
  readonly turn: number;
  readonly tick: number;
  readonly checksum: number;
  readonly loadedTurn: number;
  readonly isTick: boolean;
  /** What the tick took. An undo says nothing of how fast a machine can go, so it is absent after one. */
  readonly tickMs?: number | undefined;
  readonly notes: readonly Note[];
  /** The session, when the game had a say in it: by ending, or by refusing a load. */
  readonly correction?: { readonly snapshot: Uint8Array; readonly hasEnded: boolean } | undefined;
  /** After this tick, something other than the rules changed the state. */
  readonly tamperedAtTick?: number | undefined;
  /** The state is too large to be tried within a tick, and it is long since a snapshot of it succeeded. */
  readonly isTrialDue?: boolean | undefined;
  /** On a turn that holds an `inquire` command. */
  readonly evidence?: { readonly snapshot: Uint8Array; readonly traces: readonly TraceEntry[] } | undefined;
}

export function isRefusedLoad(note: Note): boolean {
  return note.kind === "refused" && note.rule === BAD_LOAD;
}
