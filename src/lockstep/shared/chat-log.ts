import { TokenBucket } from "../../base/token-bucket.ts";
import { CHAT_BURST, CHAT_PER_SECOND } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";

/** Lines that are kept for a peer that comes back, and of this peer's own, for a master that may lack them. */
const MAX_KEPT_LINES = 256;
const MAX_AUTHORS = 4096;
/** Chat and turns travel apart, so a line can be lost although turns from this much later arrived. */
const OVERLAP_MS = 5000;
/** No other peer has a copy of a private line, so its author gives a new master those of this last stretch. */
const PRIVATE_LIFE_MS = 120_000;

type Said = Message<"said">;

interface Kept {
  readonly said: Said;
  readonly atMs: number;
  /** The fingerprints of those who may read a private line. */
  readonly readers: readonly string[] | undefined;
}

/** Gets each chat line through outages and takeovers, once and in its author's order. Times are match times. */
export class ChatLog {
  private readonly kept: Kept[] = [];
  /** `heardAtMs` is infinite until the line has come back. */
  private readonly own: { readonly chat: Message<"chat">; heardAtMs: number; isSent: boolean }[] = [];
  private readonly budget = new TokenBucket(CHAT_PER_SECOND, CHAT_BURST);
  private readonly lastNumbers = new Map<string, number>();
  private lastNumber = 0;

  constructor(
    private readonly fingerprint: string,
    private readonly incarnation: number,
  ) {}

  get unheardCount(): number {
    return this.own.filter(({ heardAtMs }) => heardAtMs === Number.POSITIVE_INFINITY).length;
  }

  nextId(): Said["id"] {
    return { author: this.fingerprint, incarnation: this.incarnation, number: ++this.lastNumber };
  }

  write(line: Omit<Message<"chat">, "kind" | "number">): void {
    const chat = { kind: "chat", ...line, number: this.nextId().number } as const;
    if (this.own.push({ chat, heardAtMs: Number.POSITIVE_INFINITY, isSent: false }) > MAX_KEPT_LINES) this.own.shift();
  }

  /** In order, and no faster than a master takes them. */
  takeDue(now: number): Message<"chat">[] {
    const due: Message<"chat">[] = [];
    for (const line of this.own) {
      if (line.isSent) continue;
      if (!this.budget.take(now)) break;
      line.isSent = true;
      due.push(line.chat);
    }
    return due;
  }

  /** Has the lines sent again that a master may lack, if its timeline and this peer's parted then. */
  resend(partedAtMs: number, isNewMaster: boolean): void {
    for (const line of this.own) {
      const isUnshared = isNewMaster && line.chat.to && line.heardAtMs >= partedAtMs - PRIVATE_LIFE_MS;
      if (isUnshared || line.heardAtMs >= partedAtMs - OVERLAP_MS) line.isSent = false;
    }
  }

  isNew(id: Said["id"], isPrivate: boolean): boolean {
    return id.number > (this.lastNumbers.get(keyOf(id, isPrivate)) ?? 0);
  }

  markHeard(id: Said["id"], isPrivate: boolean): void {
    const { lastNumbers } = this;
    const key = keyOf(id, isPrivate);
    lastNumbers.delete(key);
    lastNumbers.set(key, id.number);
    if (lastNumbers.size > MAX_AUTHORS) lastNumbers.delete(lastNumbers.keys().next().value!);
  }

  /** False for a line that was heard before. Only the master knows the `readers` of a private one. */
  hear(said: Said, atMs: number, readers?: readonly string[]): boolean {
    const { author, incarnation, number } = said.id;
    if (author === this.fingerprint && incarnation === this.incarnation) {
      for (const line of this.own) {
        // One that was sent again belongs to this timeline from now on, and is new to any that parted from it before.
        if (line.chat.number === number) line.heardAtMs = atMs;
        else if (line.chat.number < number) line.heardAtMs = Math.min(line.heardAtMs, atMs);
      }
    }
    const isPrivate = said.to !== undefined;
    if (!this.isNew(said.id, isPrivate)) return false;
    this.markHeard(said.id, isPrivate);
    const { kept } = this;
    if ((!said.to || readers) && kept.push({ said, atMs, readers }) > MAX_KEPT_LINES) kept.shift();
    return true;
  }

  /** The lines that a peer may lack, if it has been away since then. */
  missedBy(fingerprint: string, sinceMs: number): Said[] {
    return this.kept
      .filter(({ atMs, readers }) => atMs >= sinceMs - OVERLAP_MS && (readers?.includes(fingerprint) ?? true))
      .map(({ said }) => said);
  }
}

/** Private lines count apart from public ones, since one that was rescued may come after a later public one. */
function keyOf({ author, incarnation }: Said["id"], isPrivate: boolean): string {
  return `${author} ${incarnation} ${isPrivate}`;
}
