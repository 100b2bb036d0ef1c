import { HttpError } from "../http.ts";
import { rateLimited } from "./refusals.ts";

/** Half of Node's thread pool. Files and name look-ups keep the rest. */
const AT_ONCE = 2;
export const MAX_WAITING = 200;
export const MAX_WAITING_PER_NETWORK = 100;

/** Networks take turns, so that one which sends many passwords delays only itself. */
export class HashQueue {
  private readonly queues = new Map<string, (() => void)[]>();
  private waiting = 0;
  private running = 0;

  async run<T>(network: string, work: () => Promise<T>): Promise<T> {
    if (this.running < AT_ONCE) this.running++;
    else await this.acquire(network);
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  private acquire(network: string): Promise<void> {
    const queue = this.queues.get(network) ?? [];
    if (queue.length >= MAX_WAITING_PER_NETWORK)
      throw rateLimited("Too many passwords from this address are waiting.", 5);
    if (this.waiting >= MAX_WAITING) {
      const message = "Too many players are signing in at once. Try again in a moment.";
      throw new HttpError(503, "unavailable", message, { "retry-after": "5" });
    }
    this.waiting++;
    this.queues.set(network, queue);
    return new Promise((resolve) => queue.push(resolve));
  }

  private release(): void {
    const [first] = this.queues;
    if (!first) {
      this.running--;
      return;
    }
    const [network, queue] = first;
    this.queues.delete(network);
    this.waiting--;
    queue.shift()!();
    if (queue.length > 0) this.queues.set(network, queue);
  }
}
