import type { Message } from "../wire/messages.ts";

/** Lines that are kept for a machine that comes back, and of this machine's own, for a master that may lack them. */
const MAX_KEPT_LINES = 256;
const MAX_OWN_LINES = 64;
const MAX_AUTHORS = 4096;
/** Chat and turns travel apart, so a line can be lost although turns from this much later arrived. */
const OVERLAP_MS = 5000;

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
  private readonly own: { readonly chat: Message<"chat">; heardAtMs: number }[] = [];
  private readonly lastNumbers = new Map<string, number>();
  private lastNumber = 0;

  constructor(
    private readonly fingerprint: string,
    private readonly session: number,
  ) {}

  get unheardCount(): number {
    return this.own.filter(({ heardAtMs }) => heardAtMs === Number.POSITIVE_INFINITY).length;
  }

  nextId(): Said["id"] {
    return { author: this.fingerprint, session: this.session, number: ++this.lastNumber };
  }

  write(line: Omit<Message<"chat">, "kind" | "number">): Message<"chat"> {
    const chat = { kind: "chat", ...line, number: this.nextId().number } as const;
    if (this.own.push({ chat, heardAtMs: Number.POSITIVE_INFINITY }) > MAX_OWN_LINES) this.own.shift();
    return chat;
  }

  isNew({ author, session, number }: Said["id"]): boolean {
    return number > (this.lastNumbers.get(`${author} ${session}`) ?? 0);
  }

  /** False for a line that was heard before. Only the master knows the `readers` of a private one. */
  hear(said: Said, atMs: number, readers?: readonly string[]): boolean {
    const { author, session, number } = said.id;
    if (author === this.fingerprint && session === this.session) {
      for (const line of this.own) if (line.chat.number <= number) line.heardAtMs = Math.min(line.heardAtMs, atMs);
    }
    if (!this.isNew(said.id)) return false;
    const { lastNumbers, kept } = this;
    lastNumbers.delete(`${author} ${session}`);
    lastNumbers.set(`${author} ${session}`, number);
    if (lastNumbers.size > MAX_AUTHORS) lastNumbers.delete(lastNumbers.keys().next().value!);
    if ((!said.to || readers) && kept.push({ said, atMs, readers }) > MAX_KEPT_LINES) kept.shift();
    return true;
  }

  /** This machine's lines that a master may lack, if their timelines parted then. */
  ownSince(atMs: number): Message<"chat">[] {
    return this.own.filter(({ heardAtMs }) => heardAtMs >= atMs - OVERLAP_MS).map(({ chat }) => chat);
  }

  /** The lines that a machine may lack, if it has been away since then. */
  missedBy(fingerprint: string, sinceMs: number): Said[] {
    return this.kept
      .filter(({ atMs, readers }) => atMs >= sinceMs - OVERLAP_MS && (readers?.includes(fingerprint) ?? true))
      .map(({ said }) => said);
  }
}
