import { roundTime, type Scheduler } from "./scheduler.ts";

const RECEIVE_BUFFER_BYTES = 256 * 1024;

/** Decides when one process's code gets to run: at once, after a freeze or a long computation, or never again. */
export class Cpu {
  alive = true;
  /** Whether one of its timers or receivers is on the stack. */
  running = false;
  private busyUntil = 0;
  private frozenUntil = 0;
  private readonly backlog: { task: () => void; bufferBytes: number }[] = [];
  private bufferedBytes = 0;
  private heldOutputs = 0;

  constructor(private readonly scheduler: Scheduler) {}

  /** The network's time as the process's code sees it: ahead by the time it has spent. */
  get time(): number {
    return Math.max(this.scheduler.now, this.busyUntil);
  }

  private get freeAt(): number {
    return Math.max(this.busyUntil, this.frozenUntil);
  }

  spend(ms: number): void {
    this.busyUntil = roundTime(this.time + ms);
  }

  freeze(ms: number): void {
    this.frozenUntil = Math.max(this.frozenUntil, roundTime(this.scheduler.now + ms));
  }

  /** Runs the task when its turn comes. One that takes up `bufferBytes` meanwhile is dropped if they do not fit. */
  run(task: () => void, bufferBytes = 0): void {
    if (!this.alive) return;
    if (this.backlog.length === 0 && this.freeAt <= this.scheduler.now) {
      this.execute(task);
    } else if (this.bufferedBytes + bufferBytes <= RECEIVE_BUFFER_BYTES) {
      this.bufferedBytes += bufferBytes;
      if (this.backlog.push({ task, bufferBytes }) === 1) this.scheduler.at(this.freeAt, this.wake);
    }
  }

  /** Lets others see an effect once the work before it is done, and after all earlier effects. */
  output(effect: () => void): void {
    if (!this.alive) return;
    if (this.heldOutputs === 0 && this.freeAt <= this.scheduler.now) {
      effect();
      return;
    }
    this.heldOutputs++;
    this.scheduler.at(this.freeAt, () => {
      this.heldOutputs--;
      if (this.alive) effect();
    });
  }

  /** Does the work at once, and reports it unless the process has died by then. */
  async perform<T>(work: () => T): Promise<T> {
    try {
      if (!this.alive) return await never();
      return work();
    } finally {
      await undefined;
      if (!this.alive) await never();
    }
  }

  // One task an event, so that the continuations of each run before the next.
  private readonly wake = (): void => {
    if (!this.alive) return;
    const next = this.freeAt <= this.scheduler.now ? this.backlog.shift() : undefined;
    if (this.backlog.length > 0) this.scheduler.at(this.freeAt, this.wake);
    if (!next) return;
    this.bufferedBytes -= next.bufferBytes;
    this.execute(next.task);
  };

  private execute(task: () => void): void {
    this.running = true;
    try {
      task();
    } finally {
      this.running = false;
    }
  }
}

function never(): Promise<never> {
  return new Promise(() => {});
}
