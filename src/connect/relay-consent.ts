import type { Platform } from "../base/platform.ts";

/**
 * "allow" where the game consents for its player, "never", or a function that asks the player.
 *
 * @inline
 */
export type RelayPolicy = "allow" | "never" | (() => boolean | Promise<boolean>);

/** The screens' answer. A question is asked only once, so theirs waits unseen while `isNeeded` is false. */
export type WatchedAnswer = Promise<boolean> & { watch?(isNeeded: () => boolean): void };

/** A caller who still needs the relay asks again within this long. */
const CALLER_TIMEOUT_MS = 6000;

/** Whether this machine's traffic may go through a relay. The player is asked once at most. */
export class RelayConsent {
  /** Absent until it is known. */
  isGiven: boolean | undefined;
  private question: Promise<boolean> | undefined;
  private wantedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly platform: Platform,
    private readonly policy: RelayPolicy,
    /** Whether this machine's own player is waiting for a link. */
    private readonly isWaiting: () => boolean,
  ) {
    if (typeof policy !== "function") this.isGiven = policy === "allow";
  }

  /** An idle standby link is not worth a question, so only an urgent need asks one. */
  async obtain(isUrgent: boolean): Promise<boolean> {
    if (this.isGiven === undefined && isUrgent) this.question ??= this.ask();
    return (await this.question) ?? this.isGiven ?? false;
  }

  /** Another player is waiting for a link to this machine. */
  noteCaller(): void {
    this.wantedAt = this.platform.now();
  }

  private async ask(): Promise<boolean> {
    try {
      const answer = typeof this.policy === "function" && this.policy();
      const isNeeded = (): boolean => this.isWaiting() || this.platform.now() - this.wantedAt < CALLER_TIMEOUT_MS;
      (answer as WatchedAnswer | undefined)?.watch?.(isNeeded);
      this.isGiven = (await answer) === true;
    } catch (error) {
      this.platform.warn("The relay function threw, which counts as a refusal.", error);
      this.isGiven = false;
    }
    return this.isGiven;
  }
}
