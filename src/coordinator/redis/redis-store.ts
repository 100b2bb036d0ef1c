import { createHash } from "node:crypto";
import type { SharedLimit } from "../accounts/contract.ts";
import { KeyedLimit, type Rate } from "../limits.ts";
import type { CodeRecord, ListEntry, ListQuery, Presence, Store } from "../store.ts";
import { ListCache } from "./list-cache.ts";
import type { Membership } from "./membership.ts";

/** The store that the coordinators of a cluster share. scripts.ts has its layout. */
export class RedisStore implements Store {
  completeSince = 0;
  hasForgotten = false;
  onReturn = (): void => {};
  private readonly cache: ListCache;
  private readonly revisions = new WeakMap<CodeRecord, string>();

  constructor(
    private readonly membership: Membership,
    private readonly now: () => number,
  ) {
    this.cache = new ListCache(membership);
    membership.onBeat.push(() => this.cache.current());
    membership.onJoin = (ageMs) => {
      this.completeSince = now() - ageMs;
      membership.onJoin = () => this.returned();
    };
  }

  isReady(): boolean {
    return this.membership.isMember;
  }

  async read(code: string): Promise<CodeRecord | undefined> {
    const [head, tenure, revision] = await this.membership.run<(string | null)[]>("read", code);
    if (!head) return undefined;
    const record = { ...JSON.parse(head), tenure: JSON.parse(tenure!) };
    this.revisions.set(record, revision!);
    return record;
  }

  replace(expected: CodeRecord | undefined, { tenure, ...head }: CodeRecord): Promise<"written" | "changed" | "full"> {
    const revision = expected ? this.revisions.get(expected)! : "";
    const state = tenure.state !== "held" ? tenure.since : tenure.listing.isPublic ? "listed" : "held";
    const texts = [JSON.stringify(head), JSON.stringify(tenure)];
    return this.membership.run("replace", head.code, revision, ...texts, state, this.now());
  }

  async list(query: ListQuery): Promise<ListEntry[]> {
    return (await this.cache.current()).list(query);
  }

  async addPresence(sessionId: string, presence: Presence): Promise<void> {
    await this.membership.run("setPresence", sessionId, presence.accountId, JSON.stringify(presence));
  }

  async removePresence(sessionId: string, accountId: string): Promise<void> {
    await this.membership.run("setPresence", sessionId, accountId);
  }

  async presenceOf(accountIds: readonly string[]): Promise<Presence[]> {
    return (await this.membership.run<string[]>("presenceOf", ...accountIds)).map((text) => JSON.parse(text));
  }

  limit(name: string, rate: Rate): SharedLimit {
    const own = new KeyedLimit(rate);
    const take = (key: string, amount: number): Promise<number> =>
      this.membership.run("take", `${name}:${createHash("sha256").update(key).digest("base64url")}`, ...rate, amount);
    return {
      take: (key) => take(key, 1).then(Boolean, () => own.take(key)),
      giveBack: async (key) => void (await take(key, -1).catch(() => own.giveBack(key))),
    };
  }

  close(): Promise<void> {
    return this.membership.close();
  }

  /** Redis may have come back empty, or from an old snapshot. */
  private returned(): void {
    this.completeSince = this.now();
    this.hasForgotten = true;
    this.cache.forget();
    this.onReturn();
  }
}
