import { type Link, Stream } from "../../link/link.ts";
import { CROWD } from "../../wire/limits.ts";
import { encodeMessage, type Message } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { voterAt } from "../shared/directory.ts";
import { send } from "../shared/send.ts";
import type { Member } from "./member.ts";
import type { Rejection } from "./rejections.ts";

/** The peers that have a link to the master, in the order of their hellos. */
export class Members {
  private readonly byKey = new Map<string, Member>();
  /** Those who may have commands waiting, or want a seat, so that sealing a turn need not look at the others. */
  readonly busy = new Set<Member>();
  private readonly detachListeners: ((member: Member) => void)[] = [];

  constructor(private readonly deps: Needs<"directory" | "settings" | "timeline">) {}

  [Symbol.iterator](): Iterator<Member> {
    return this.byKey.values();
  }

  get all(): Member[] {
    return [...this.byKey.values()];
  }

  get size(): number {
    return this.byKey.size;
  }

  some(holds: (member: Member) => boolean): boolean {
    for (const member of this) if (holds(member)) return true;
    return false;
  }

  get(fingerprint: string): Member | undefined {
    return this.byKey.get(fingerprint);
  }

  at(link: Link): Member | undefined {
    const member = this.get(link.fingerprint);
    return member?.link === link ? member : undefined;
  }

  /** Counts the players who are on their way in, too. */
  seatsTaken(except?: string): number {
    const coming = this.all.filter((it) => it.fingerprint !== except && !it.isSpectator && !it.seat);
    return this.deps.timeline.session.roster.held.length + coming.length;
  }

  /** Equal for peers that have one vote between them. */
  voterOf(fingerprint: string): string {
    const { directory, settings } = this.deps;
    const member = this.get(fingerprint);
    return (
      directory.contacts.get(fingerprint)?.voter ??
      (member ? voterAt(member.link, settings.config.dedicated) : fingerprint)
    );
  }

  /** In a crowd it travels with the next turn, which halves the datagrams that it takes. */
  tell(message: Message, to: Iterable<Member> = this, stream: Stream = Stream.messages): void {
    const bytes = encodeMessage(message);
    for (const { link } of to) link.sendMessage(stream, bytes, this.size > CROWD);
  }

  add(member: Member): void {
    this.byKey.set(member.fingerprint, member);
  }

  /** Ends a member's link. Its seat, if it has one, is held. */
  detach(member: Member): void {
    if (!this.at(member.link)) return;
    this.byKey.delete(member.fingerprint);
    this.busy.delete(member);
    for (const listener of this.detachListeners) listener(member);
    member.link.close();
  }

  /** Ends a member's link and tells it why, so that it does not come back by itself. */
  dismiss(member: Member, rejection: Rejection): void {
    send(member.link, { kind: "refusal", ...rejection });
    this.detach(member);
  }

  onDetach(listener: (member: Member) => void): void {
    this.detachListeners.push(listener);
  }
}
