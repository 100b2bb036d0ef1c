// What a page and the worker that runs its rules say to each other. Each match has a channel of its own.
//
//   page -> worker   a port, again on "ready" if the worker was still loading
//   page -> worker   hello        worker -> page   its rules, to be compared
//   page -> worker   a request    worker -> page   one answer for each, in order
//   page -> worker   close

import type { ErrorCode } from "../base/errors.ts";
import type { DeferredCommand } from "../lockstep/replica/deferred.ts";
import type { ReplicaInput, ReplicaOutput } from "../lockstep/replica/replica.ts";
import type { Forecast, Intent, PredictionMode } from "../prediction/forecast.ts";

export const CONNECT = "lockstride: connect";
export const READY = "lockstride: ready";

export interface Hello {
  readonly library: string;
  readonly rulesHash: number;
  /** A Web Lock that the worker holds for as long as it lives. */
  readonly lock: string | undefined;
}

export type Request =
  /** An `install` without content keeps the last. */
  | {
      readonly kind: "input";
      readonly input: ReplicaInput | Omit<Extract<ReplicaInput, { kind: "install" }>, "content">;
    }
  | { readonly kind: "begin"; readonly fingerprint: string }
  | { readonly kind: "snapshot" }
  | { readonly kind: "startPredictor"; readonly mode: PredictionMode }
  | { readonly kind: "predict"; readonly intent: Intent; readonly toTick: number }
  | { readonly kind: "close" };

/** An error loses its class and its fields on the way. Without a code it is the library's own. */
export interface SentError {
  readonly code: ErrorCode | undefined;
  readonly message: string;
  readonly cause: unknown;
}

/** What is absent has not changed. */
export interface Answer {
  output?: Exclude<ReplicaOutput, { kind: "failed" }> | { readonly kind: "failed"; readonly error: SentError };
  world?: { readonly tick: number; readonly checksum: number; readonly ledFromTick: number };
  deferred?: readonly DeferredCommand[];
  snapshot?: Uint8Array | undefined;
  result?: { readonly value: unknown };
  view?: { readonly value: unknown };
  /** `null` when the confirmed game is shown again. */
  predictedView?: { readonly value: unknown } | null;
  /** With the ids of the events that are raised and neither confirmed nor cancelled. */
  forecast?: Forecast & { readonly openIds: readonly number[] };
  warnings?: { readonly message: string; readonly cause: unknown }[];
}

/** A page's end of the channel. */
export interface WorkerChannel {
  post(request: Request): void;
  listen(answered: (answer: Answer) => void, died: (cause: string) => void): void;
  close(): void;
}
