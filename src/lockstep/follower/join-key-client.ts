import { LockstrideError, messageOf } from "../../base/errors.ts";
import { JOIN_KEY_LIFE_MS, type JoinKey } from "../../wire/verification.ts";
import type { Needs } from "../shared/context.ts";

export type FetchJoinKey = (master: string) => Promise<JoinKey>;

/** A proof that the coordinator gave unasked, and the master that it is for. */
export interface KnownKey {
  readonly fingerprint: string;
  readonly joinKey?: JoinKey | undefined;
}

interface Attempt {
  readonly master: string;
  readonly askedAt: number;
  key?: JoinKey;
}

/** Gets the proof of an account that a master asks for. It outlasts links, so that a slow coordinator is asked only once. */
export class JoinKeyClient {
  private attempt: Attempt | undefined;

  /** A guest has no `fetch`. */
  constructor(
    private readonly deps: Needs<"clock" | "membership" | "reviewSoon" | "self">,
    private fetch: FetchJoinKey | undefined,
    known?: KnownKey,
  ) {
    this.attempt = known?.joinKey && { master: known.fingerprint, askedAt: deps.clock.now(), key: known.joinKey };
  }

  get hasAccount(): boolean {
    return this.fetch !== undefined;
  }

  keyFor(master: string): JoinKey | undefined {
    return this.current(master)?.key;
  }

  /** Asks the coordinator, unless that has been done. */
  isFetchingFor(master: string): boolean {
    if (!this.fetch) return false;
    const current = this.current(master);
    if (current) return !current.key;
    const attempt: Attempt = { master, askedAt: this.deps.clock.now() };
    this.attempt = attempt;
    void this.fetch(master)
      .then(
        (key) => {
          attempt.key = key;
        },
        (error: unknown) => this.attempt === attempt && this.deps.clock.dispatch(() => this.fail(error)),
      )
      .then(this.deps.reviewSoon);
    return true;
  }

  private current(master: string): Attempt | undefined {
    const { attempt, deps } = this;
    return attempt?.master === master && deps.clock.now() - attempt.askedAt < JOIN_KEY_LIFE_MS / 5
      ? attempt
      : undefined;
  }

  private fail(error: unknown): void {
    if (!this.deps.membership.joined || !this.deps.self.isSpectator) {
      throw error instanceof LockstrideError ? error : new LockstrideError("unverified", messageOf(error));
    }
    // A spectator has no held seat to come back to, and would rather watch on as a guest.
    this.fetch = undefined;
  }
}
