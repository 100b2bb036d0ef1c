import { performance } from "node:perf_hooks";
import { getHeapStatistics } from "node:v8";

const SAMPLE_EVERY_MS = 250;
/** The weight of a new sample, so that the average is of about a second. */
const SMOOTHING = 0.35;
/** Above this share of the time, turns begin to wait for each other. */
const MAX_UTILISATION = 0.75;
const MAX_HEAP_SHARE = 0.8;

/** How busy the process is. Time in which the system runs something else in its place counts too. */
export class ProcessLoad {
  utilisation = 0;
  private isHeapFull = false;
  private last = performance.eventLoopUtilization();
  private readonly timer: NodeJS.Timeout;

  constructor(sampled: () => void) {
    this.timer = setInterval(() => {
      const { used_heap_size, heap_size_limit } = getHeapStatistics();
      const now = performance.eventLoopUtilization();
      this.utilisation += SMOOTHING * (performance.eventLoopUtilization(now, this.last).utilization - this.utilisation);
      this.last = now;
      this.isHeapFull = used_heap_size > MAX_HEAP_SHARE * heap_size_limit;
      sampled();
    }, SAMPLE_EVERY_MS);
  }

  /** `comingLoad` is the share of a core that matches will take which have not started yet. */
  shortage(comingLoad: number): string | undefined {
    if (this.isHeapFull) return "it is short of memory";
    return this.utilisation + comingLoad > MAX_UTILISATION ? "it is short of CPU" : undefined;
  }

  stop(): void {
    clearInterval(this.timer);
  }
}
