/** The weight of a new sample in the running averages. */
const SMOOTHING = 1 / 8;

/** What recent ticks have taken on this machine. */
export class TickCost {
  simulationMs = 0;
  lastTickMs: number | undefined;
  private listenersMs = 0;
  private areListenersDue = false;

  /** With the game's listeners. */
  get tickMs(): number {
    return this.simulationMs + this.listenersMs;
  }

  /** `tookMs` is absent if this tick says nothing of the machine's speed. */
  noteTick(tookMs: number | undefined): void {
    this.areListenersDue = true;
    if (tookMs === undefined) return;
    this.lastTickMs = tookMs;
    this.simulationMs += (tookMs - this.simulationMs) * SMOOTHING;
  }

  /** Runs the listeners, and times them if they follow a tick. */
  timeListeners(deliver: () => void, now: () => number): void {
    const startedAt = this.areListenersDue ? now() : undefined;
    this.areListenersDue = false;
    deliver();
    if (startedAt !== undefined) this.listenersMs += (now() - startedAt - this.listenersMs) * SMOOTHING;
  }
}
