import type { Joined, Participant } from "../participant.ts";

export type Fail = (complaint: string) => void;

/** Watches one invariant through a run. */
export interface Checker {
  joined?(participant: Joined): void;
  /** After each of its ticks. */
  ticked?(participant: Joined): void;
  /** It has closed, or failed to join. */
  closed?(participant: Participant): void;
  /** Five times a second. */
  look?(): void;
  /** After healing, the run goes on while any checker waits, up to a deadline. */
  isWaiting?(): boolean;
  finish?(): void;
}
