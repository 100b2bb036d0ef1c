import { messageOf } from "../base/errors.ts";
import type { Storage } from "../base/platform.ts";
import type { Log } from "../platform/node/log.ts";
import { checkedJson, readCheckedJson } from "./checked-json.ts";
import type { KeptResult } from "./result.ts";

/** Past either, the fleet takes no more matches, so that no result has to be dropped. */
const MAX_PENDING = { count: 10_000, bytes: 64 * 2 ** 20 };
const MAX_AT_ONCE = 8;
const RETRY_MS = { first: 1000, most: 5 * 60_000, whileDraining: 2000 };
const DELIVERY_TIMEOUT_MS = 15_000;

/** Rejects unless the result was taken. */
export type Deliver = (kept: KeptResult, signal: AbortSignal) => Promise<void>;

interface Item {
  readonly text: string;
  isStored: boolean;
  dueAt: number;
  waitMs: number;
}

/** Keeps results, on the disk if there is one, and offers each to one receiver until that takes it. */
export class Outbox {
  readonly counts = { delivered: 0, failed: 0 };
  private readonly items = new Map<string, Item>();
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly stopping = new AbortController();
  private bytes = 0;
  private maxWaitMs = RETRY_MS.most;
  private lastFailure: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    /** Also the name of its folder under results/. */
    readonly name: string,
    private readonly deliver: Deliver,
    private readonly storage: Storage | undefined,
    private readonly log: Log,
  ) {}

  get size(): number {
    return this.items.size;
  }

  get isFull(): boolean {
    return this.items.size >= MAX_PENDING.count || this.bytes >= MAX_PENDING.bytes;
  }

  has(id: string): boolean {
    return this.items.has(id);
  }

  /** Takes up what an earlier process left. It waits for `send`. */
  async load(): Promise<void> {
    for (const file of (await this.storage?.list(`results/${this.name}`)) ?? []) {
      const [, id] = /^(\w+)\.json$/.exec(file) ?? [];
      if (!id) continue;
      const text = Buffer.from((await this.storage!.read(this.fileOf(id)))!).toString();
      if (readCheckedJson<KeptResult>(text)?.data.id === id) this.hold(id, text, true);
      else this.log.error(`${this.fileOf(id)} is damaged, or from a newer version. It is left as it is, and not sent.`);
    }
  }

  /** Resolves once the result would survive a crash. A disk that fails leaves it in memory alone. It waits for `send`. */
  async add(kept: KeptResult): Promise<void> {
    const { id } = kept.data;
    if (this.items.has(id)) return;
    await this.store(id, this.hold(id, checkedJson(kept), false)).catch((error) => {
      this.log.error(`The result of match ${id} is in memory only. ${messageOf(error)}`);
    });
  }

  /** That result, or every one that waits. */
  send(id?: string): void {
    for (const item of id === undefined ? this.items.values() : [this.items.get(id)]) if (item) item.dueAt = 0;
    this.pump();
  }

  /** The process is about to end, so there is no time for long waits. */
  hurry(): void {
    this.maxWaitMs = RETRY_MS.whileDraining;
    for (const item of this.items.values()) if (Number.isFinite(item.dueAt)) item.dueAt = 0;
    this.pump();
  }

  /** What is left stays on the disk, or else goes into the log. */
  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.stopping.abort();
    await Promise.all(this.underWay.values());
    let storedCount = 0;
    for (const [id, item] of this.items) {
      await this.store(id, item).catch(() => {});
      if (item.isStored) storedCount++;
      else this.log.error(`A result was not delivered: ${JSON.stringify(JSON.parse(item.text).data)}`);
    }
    if (storedCount === 0) return;
    this.log.warn(
      `${storedCount} results have not reached the ${this.name}. A start on this data folder delivers them.`,
    );
  }

  private hold(id: string, text: string, isStored: boolean): Item {
    const item = { text, isStored, dueAt: Number.POSITIVE_INFINITY, waitMs: RETRY_MS.first };
    this.items.set(id, item);
    this.bytes += text.length;
    return item;
  }

  private async store(id: string, item: Item): Promise<void> {
    if (item.isStored || !this.storage) return;
    await this.storage.write(this.fileOf(id), Buffer.from(item.text), { secret: true });
    item.isStored = true;
  }

  private pump(): void {
    clearTimeout(this.timer);
    if (this.stopping.signal.aborted) return;
    const now = performance.now();
    let nextAt = Number.POSITIVE_INFINITY;
    for (const [id, item] of this.items) {
      if (this.underWay.size >= MAX_AT_ONCE) return;
      if (this.underWay.has(id)) continue;
      if (item.dueAt > now) nextAt = Math.min(nextAt, item.dueAt);
      else this.underWay.set(id, this.attempt(id, item));
    }
    if (Number.isFinite(nextAt)) this.timer = setTimeout(() => this.pump(), nextAt - now);
  }

  private async attempt(id: string, item: Item): Promise<void> {
    try {
      await this.offer(JSON.parse(item.text));
      await this.storage?.remove(this.fileOf(id)).catch((error) => this.log.warn(messageOf(error)));
      this.items.delete(id);
      this.bytes -= item.text.length;
      this.counts.delivered++;
      this.lastFailure = undefined;
    } catch (error) {
      const failure = messageOf(Object(error).cause ?? error);
      if (failure !== this.lastFailure && !this.stopping.signal.aborted) {
        this.log.warn(`The ${this.name} did not take the result of match ${id} (${failure}). It is sent again.`);
      }
      this.lastFailure = failure;
      this.counts.failed++;
      // The disk may be back before the receiver is.
      await this.store(id, item).catch(() => {});
      item.dueAt = performance.now() + Math.min(item.waitMs, this.maxWaitMs) * (0.75 + Math.random() / 2);
      item.waitMs = Math.min(2 * item.waitMs, RETRY_MS.most);
      // To the back, so that one which always fails holds up no other.
      this.items.delete(id);
      this.items.set(id, item);
    }
    this.underWay.delete(id);
    this.pump();
  }

  private async offer(kept: KeptResult): Promise<void> {
    const attempt = new AbortController();
    const stop = (): void => attempt.abort(new Error("no answer in time"));
    const deadline = setTimeout(stop, DELIVERY_TIMEOUT_MS);
    this.stopping.signal.addEventListener("abort", stop);
    try {
      await new Promise((resolve, reject) => {
        attempt.signal.addEventListener("abort", () => reject(attempt.signal.reason));
        this.deliver(kept, attempt.signal).then(resolve, reject);
      });
    } finally {
      clearTimeout(deadline);
      this.stopping.signal.removeEventListener("abort", stop);
    }
  }

  private fileOf(id: string): string {
    return `results/${this.name}/${id}.json`;
  }
}
