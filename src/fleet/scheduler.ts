/** Node reads 32 datagrams in each round of its loop, and each turn of a match brings several. */
const TIMERS_PER_ROUND = 4;
/** So far ahead, it looks for the next timer. */
const MAX_SLEEP_MS = 100;

interface Entry {
  callback: (() => void) | undefined;
}

/**
 * The timers of all matches. Node would run every due one before it reads its socket again, so a busy fleet would keep
 * sealing turns while its players' commands queued up for seconds.
 */
export class Scheduler {
  /** By the millisecond in which they are due. */
  private readonly slots = new Map<number, Entry[]>();
  private readonly due: Entry[] = [];
  /** Every slot up to this one has been taken. */
  private takenThrough = 0;
  private wakeAt = Number.POSITIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;
  private isRunning = false;

  /** As `Platform.setTimer`. The callback must not throw. */
  setTimer(delayMs: number, callback: () => void): () => void {
    const now = performance.now();
    if (this.slots.size === 0) this.takenThrough = Math.floor(now);
    const at = Math.max(this.takenThrough + 1, Math.ceil(now + delayMs));
    const entry: Entry = { callback };
    const slot = this.slots.get(at);
    if (slot) slot.push(entry);
    else this.slots.set(at, [entry]);
    if (!this.isRunning && at < this.wakeAt) this.wake(at, now);
    return () => {
      entry.callback = undefined;
    };
  }

  private wake(at: number, now: number): void {
    clearTimeout(this.timer);
    this.wakeAt = at;
    // The fleet's port keeps the process alive. A cancelled timer stays in its slot, and must not.
    this.timer = setTimeout(this.run, Math.min(Math.ceil(at - now), MAX_SLEEP_MS)).unref();
  }

  private readonly run = (): void => {
    const { due, slots } = this;
    this.isRunning = true;
    for (const now = Math.floor(performance.now()); this.takenThrough < now; ) {
      for (const entry of slots.get(++this.takenThrough) ?? []) due.push(entry);
      slots.delete(this.takenThrough);
    }
    for (let left = TIMERS_PER_ROUND; left > 0 && due.length > 0; ) {
      const { callback } = due.shift()!;
      if (callback) left--;
      callback?.();
    }
    if (due.length > 0) return void setImmediate(this.run);
    this.isRunning = false;
    this.wakeAt = Number.POSITIVE_INFINITY;
    if (slots.size === 0) return;
    let next = this.takenThrough + 1;
    while (!slots.has(next) && next < this.takenThrough + MAX_SLEEP_MS) next++;
    this.wake(next, performance.now());
  };
}
