import type { Platform } from "../base/platform.ts";

/** "allow" where the game consents for its player, "never", or a function that asks the player. */
export type RelayPolicy = "allow" | "never" | (() => boolean | Promise<boolean>);

/** Whether this machine's traffic may go through a relay. The player is asked once at most. */
export class RelayConsent {
  /** Absent until it is known. */
  isGiven: boolean | undefined;
  private question: Promise<boolean> | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly policy: RelayPolicy,
  ) {
    if (typeof policy !== "function") this.isGiven = policy === "allow";
  }

  /** An idle standby link is not worth a question, so only an urgent need asks one. */
  async obtain(isUrgent: boolean): Promise<boolean> {
    if (this.isGiven === undefined && isUrgent) this.question ??= this.ask();
    return (await this.question) ?? this.isGiven ?? false;
  }

  private async ask(): Promise<boolean> {
    try {
      this.isGiven = typeof this.policy === "function" && (await this.policy()) === true;
    } catch (error) {
      this.platform.warn("The relay function threw, which counts as a refusal.", error);
      this.isGiven = false;
    }
    return this.isGiven;
  }
}
