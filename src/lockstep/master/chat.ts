import type { RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { TokenBucket } from "../../base/token-bucket.ts";
import { UNEXPECTED_MESSAGE } from "../../base/violations.ts";
import { Stream } from "../../link/link.ts";
import { mixHash } from "../../state/hash.ts";
import { CHAT_BURST, CHAT_PER_SECOND, MAX_REPLY_LENGTH } from "../../wire/limits.ts";
import type { Message, NoticeKind } from "../../wire/messages.ts";
import type { Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import { send } from "../shared/send.ts";
import { partedAtMs } from "../shared/takeovers.ts";
import { ownName } from "./guest-names.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";

/** A listener with this much unacknowledged misses chat, rather than lose its link to it. */
const CONGESTED_BYTES = 512 * 1024;
/** Wider than the sender's own limit, since lines that left apart can arrive together. */
const newBudget = (authors = 1) => new TokenBucket(CHAT_PER_SECOND * 1.2 * authors, CHAT_BURST * 1.5 * authors);
/** Keys cost nothing, so all who hold no seat share the budget of this many. */
const UNSEATED_AUTHORS = 4;

/** With more members than this, comings and goings would crowd out the chat, and each costs a message to all. */
const MOST_TOLD_OF_COMINGS = 200;
const COMINGS: readonly NoticeKind[] = ["joined", "left", "timed out"];

export const MUTED = "You are muted, so nobody saw that.";
const RENUMBERED = "Another game was loaded before that private line arrived, so nobody saw it.";

interface Deps extends Needs<"chatLog" | "clock" | "epochs" | "events" | "self" | "settings" | "timeline"> {
  readonly members: Members;
}

/** Passes chat on, to its addressees and its author alone, and console lines to the console. */
export class Chat {
  /** By fingerprint, so that a new link brings no new budget. */
  private readonly budgets = new Map<string, TokenBucket>();
  private readonly unseatedBudget = newBudget(UNSEATED_AUTHORS);
  private readonly noticeIncarnation: number;
  private notices = 0;

  constructor(
    private readonly deps: Deps,
    epochNumber: number,
  ) {
    this.noticeIncarnation = mixHash(deps.self.incarnation, epochNumber) >>> 0;
  }

  /** `author` is absent for the master's own lines. */
  pass(author: Member | undefined, { number, text, to, loadedTurn }: Message<"chat">): RuleId | undefined {
    const { chatLog, self, settings, timeline } = this.deps;
    const id = { author: (author ?? self).fingerprint, incarnation: (author?.hello ?? self).incarnation, number };
    if (!chatLog.isNew(id, to !== undefined)) return undefined;
    if (author && !this.isWithinBudget(author)) return UNEXPECTED_MESSAGE;
    const isMuted = author && settings.lists.isMuted(author.identity);
    const notice = isMuted ? MUTED : to && loadedTurn !== timeline.session.loadedTurn ? RENUMBERED : undefined;
    const seat = this.seatOf(author);
    if (!notice) this.say(author, text, to, id);
    else {
      this.publish({ kind: "said", id, name: "", text: notice, to: seat ? [seat.seat] : [] }, author);
      // The notice is private, and the line must count as dealt with whichever it was.
      chatLog.markHeard(id, to !== undefined);
    }
    return undefined;
  }

  /** Tells a member that comes back what was said meanwhile. */
  attached({ fingerprint, hello: { returning }, link }: Member): void {
    const { chatLog, epochs } = this.deps;
    if (returning?.elapsedMs === undefined) return;
    const sinceMs = Math.min(returning.elapsedMs, partedAtMs(returning.takeovers, epochs.takeovers));
    for (const said of chatLog.missedBy(fingerprint, sinceMs)) send(link, said);
  }

  answer(asker: Member, { id, line }: Message<"console">): RuleId | undefined {
    const { link } = asker;
    if (link.backlog(Stream.messages) >= CONGESTED_BYTES) return UNEXPECTED_MESSAGE;
    const reply = (text: string): void => send(link, { kind: "reply", id, text: text.slice(0, MAX_REPLY_LENGTH) });
    if (this.isWithinBudget(asker)) return void this.deps.events.asked(link, line, reply);
    reply("Too many lines. Wait a moment.");
    return UNEXPECTED_MESSAGE;
  }

  seatOf(author: Member | undefined): Seat | undefined {
    return author ? author.seat : this.deps.timeline.ownSeat;
  }

  nameOf(author: Member | undefined): string {
    return this.seatOf(author)?.name ?? author?.name ?? this.deps.timeline.session.roster.freeName(ownName(this.deps));
  }

  say(author: Member | undefined, text: string, to?: number[], id = this.deps.chatLog.nextId()): void {
    const seat = this.seatOf(author)?.seat;
    this.publish({ kind: "said", id, seat, name: this.nameOf(author), text: cleanText(text), to }, author);
  }

  /** Tells everyone what became of somebody. Notices are numbered apart from the lines of the master's own player. */
  notify(notice: NoticeKind, name: string, seat: number | undefined): void {
    if (this.deps.members.size > MOST_TOLD_OF_COMINGS && COMINGS.includes(notice)) return;
    const id = { author: "", incarnation: this.noticeIncarnation, number: ++this.notices };
    this.publish({ kind: "said", id, seat, name, text: "", notice }, undefined);
  }

  private publish(said: Message<"said">, author: Member | undefined): void {
    const { chatLog, events, members, self, timeline } = this.deps;
    const { elapsedMs, roster } = timeline.session;
    const addressees = said.to?.flatMap((seat) => roster.heldAt(seat)?.fingerprint ?? []);
    const readers = addressees && [...addressees, (author ?? self).fingerprint];
    const isFor = (fingerprint: string): boolean => readers?.includes(fingerprint) ?? true;
    const listeners = members.all.filter(
      (it) => isFor(it.fingerprint) && it.link.backlog(Stream.messages) < CONGESTED_BYTES,
    );
    members.tell(said, listeners);
    chatLog.hear(said, elapsedMs, readers);
    if (isFor(self.fingerprint)) events.heard(said);
  }

  private isWithinBudget({ fingerprint, seat }: Member): boolean {
    const { budgets } = this;
    const { clock, members, timeline } = this.deps;
    if (!budgets.has(fingerprint)) {
      for (const other of budgets.keys()) {
        if (!members.get(other) && !timeline.session.roster.heldBy(other)) budgets.delete(other);
      }
      budgets.set(fingerprint, newBudget());
    }
    const now = clock.now();
    return budgets.get(fingerprint)!.take(now) && (seat !== undefined || this.unseatedBudget.take(now));
  }
}
