import type { RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { Stream } from "../../link/link.ts";
import { mixHash } from "../../state/hash.ts";
import { CHAT_BURST, CHAT_PER_SECOND, MAX_REPLY_LENGTH } from "../../wire/limits.ts";
import type { Message, NoticeKind } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { partedAtMs } from "../succession/timelines.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

/** A listener with this much unacknowledged misses chat, rather than lose its link to it. */
const CONGESTED_BYTES = 512 * 1024;
/** Wider than the sender's own limit, since lines that left apart can arrive together. */
const newBudget = (authors = 1) => new TokenBucket(CHAT_PER_SECOND * 1.2 * authors, CHAT_BURST * 1.5 * authors);
/** Keys cost nothing, so all who hold no seat share the budget of this many. */
const UNSEATED_AUTHORS = 4;

export const MUTED = "You are muted, so nobody saw that.";
const RENUMBERED = "Another game was loaded before that private line arrived, so nobody saw it.";

/** Passes chat on, to its addressees and its author alone, and console lines to the console. */
export class Chat {
  /** By fingerprint, so that a new link brings no new budget. */
  private readonly budgets = new Map<string, TokenBucket>();
  private readonly unseatedBudget = newBudget(UNSEATED_AUTHORS);
  private readonly noticeSession: number;
  private notices = 0;

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
    epochNumber: number,
  ) {
    this.noticeSession = mixHash(machine.session, epochNumber) >>> 0;
  }

  /** `author` is absent for the master's own lines. */
  pass(author: Member | undefined, { number, text, to, loadedTurn }: Message<"chat">): RuleId | undefined {
    const { machine } = this;
    const id = { author: (author ?? machine).fingerprint, session: (author?.hello ?? machine).session, number };
    if (!machine.chat.isNew(id, to !== undefined)) return undefined;
    if (author && !this.isWithinBudget(author)) return "M2";
    const isMuted = author && machine.lists.isMuted(author.visitor);
    const notice = isMuted ? MUTED : to && loadedTurn !== machine.world!.loadedTurn ? RENUMBERED : undefined;
    const { seat } = author ?? machine;
    if (!notice) this.say(author, text, to, id);
    else {
      this.publish({ kind: "said", id, name: "", text: notice, to: seat ? [seat.seat] : [] }, author);
      // The notice is private, and the line must count as dealt with whichever it was.
      machine.chat.markHeard(id, to !== undefined);
    }
    return undefined;
  }

  /** Tells a member that comes back what was said meanwhile. */
  attached({ fingerprint, hello: { returning }, link }: Member): void {
    const { machine } = this;
    if (returning?.elapsedMs === undefined) return;
    const sinceMs = Math.min(returning.elapsedMs, partedAtMs(returning.takeovers, machine.takeovers));
    for (const said of machine.chat.missedBy(fingerprint, sinceMs)) machine.send(link, said);
  }

  answer(asker: Member, { id, line }: Message<"console">): RuleId | undefined {
    const { machine, master } = this;
    const { link } = asker;
    if (link.backlog(Stream.messages) >= CONGESTED_BYTES) return "M2";
    const reply = (text: string) => master.tell([asker], { kind: "reply", id, text: text.slice(0, MAX_REPLY_LENGTH) });
    if (this.isWithinBudget(asker)) return void machine.answer?.(asker, line).then(reply);
    reply("Too many lines. Wait a moment.");
    return "M2";
  }

  nameOf(author: Member | undefined): string {
    const { machine, master } = this;
    return (author ?? machine).seat?.name ?? author?.name ?? machine.world!.roster.freeName(master.house.ownName);
  }

  say(author: Member | undefined, text: string, to?: number[], id = this.machine.chat.nextId()): void {
    const seat = (author ?? this.machine).seat?.seat;
    this.publish({ kind: "said", id, seat, name: this.nameOf(author), text: cleanText(text), to }, author);
  }

  /** Tells everyone what became of somebody. Notices are numbered apart from the lines of the master's own player. */
  notify(notice: NoticeKind, name: string, seat: number | undefined): void {
    const id = { author: "", session: this.noticeSession, number: ++this.notices };
    this.publish({ kind: "said", id, seat, name, text: "", notice }, undefined);
  }

  private publish(said: Message<"said">, author: Member | undefined): void {
    const { machine, master } = this;
    const { elapsedMs, roster } = machine.world!;
    const addressees = said.to?.flatMap((seat) => roster.heldAt(seat)?.fingerprint ?? []);
    const readers = addressees && [...addressees, (author ?? machine).fingerprint];
    const isFor = (fingerprint: string) => readers?.includes(fingerprint) ?? true;
    const listeners = [...master.members.values()].filter(({ fingerprint, link }) => {
      return isFor(fingerprint) && link.backlog(Stream.messages) < CONGESTED_BYTES;
    });
    master.tell(listeners, said);
    machine.chat.hear(said, elapsedMs, readers);
    if (isFor(machine.fingerprint)) machine.events.heard(said);
  }

  private isWithinBudget({ fingerprint, seat }: Member): boolean {
    const { budgets, machine, master } = this;
    if (!budgets.has(fingerprint)) {
      for (const other of budgets.keys()) {
        if (!master.members.has(other) && !machine.world!.roster.heldBy(other)) budgets.delete(other);
      }
      budgets.set(fingerprint, newBudget());
    }
    const now = machine.now();
    return budgets.get(fingerprint)!.take(now) && (seat !== undefined || this.unseatedBudget.take(now));
  }
}
