import type { Platform } from "./platform.ts";

/** One timer that fires at the earliest time asked of it. */
export class Timer {
  private dueAt = Number.POSITIVE_INFINITY;
  private cancelTimer: (() => void) | undefined;
  private stopped = false;

  constructor(
    private readonly platform: Pick<Platform, "now" | "setTimer">,
    private readonly fire: () => void,
  ) {}

  setBy(time: number): void {
    if (this.stopped || time >= this.dueAt) return;
    this.cancelTimer?.();
    this.dueAt = time;
    this.cancelTimer = this.platform.setTimer(Math.max(0, time - this.platform.now()), () => {
      this.dueAt = Number.POSITIVE_INFINITY;
      this.cancelTimer = undefined;
      this.fire();
    });
  }

  setIn(delayMs: number): void {
    this.setBy(this.platform.now() + delayMs);
  }

  /** For good: later requests are ignored. */
  stop(): void {
    this.stopped = true;
    this.cancelTimer?.();
  }
}
