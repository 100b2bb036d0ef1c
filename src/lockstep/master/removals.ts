import type { LeaveReason } from "../../game/types.ts";
import { isAccountId } from "../../wire/account-ids.ts";
import type { SystemCommand } from "../../wire/commands.ts";
import { identityOf, type Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import type { Chat } from "./chat.ts";
import type { Gathering } from "./gathering.ts";
import type { Introductions } from "./introductions.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { Pacing } from "./pacing.ts";
import { FAREWELLS, REPLACED } from "./rejections.ts";
import type { SeatHolds } from "./seat-holds.ts";
import type { Sequencer } from "./sequencer.ts";
import type { Spectators } from "./spectators.ts";

interface Deps extends Needs<"clock" | "events" | "timeline"> {
  readonly chat: Chat;
  readonly gathering: Gathering;
  readonly holds: SeatHolds;
  readonly introductions: Introductions;
  readonly members: Members;
  readonly pacing: Readonly<Pacing>;
  readonly sequencer: Readonly<Sequencer>;
  readonly spectators: Spectators;
}

/** Takes players and spectators out of the match. */
export class Removals {
  /** The turn in which each pending removal will be sealed, by fingerprint. */
  private readonly pending = new Map<string, { turn: number; isBarred: boolean }>();

  constructor(private readonly deps: Deps) {}

  isBeingRemoved(fingerprint: string): boolean {
    return (this.pending.get(fingerprint)?.turn ?? 0) > this.deps.timeline.session.turn;
  }

  isBeingBarred(fingerprint: string): boolean {
    return this.pending.get(fingerprint)?.isBarred ?? false;
  }

  /** Ends a peer's part in the match, because its seat has gone to another key of the same account. */
  replace(fingerprint: string): void {
    const { introductions, members, pacing } = this.deps;
    const member = members.get(fingerprint);
    if (member) members.dismiss(member, REPLACED);
    introductions.forget(fingerprint);
    pacing.discount(fingerprint);
  }

  /**
   * For anyone but the master's own player. One who `isBarred` cannot return for a while, and their browser's other tabs
   * go with them.
   */
  remove(fingerprint: string, reason: LeaveReason, isBarred = false, farewell = FAREWELLS[reason]): void {
    const { chat, clock, events, gathering, holds, introductions, members, pacing, sequencer, spectators } = this.deps;
    const { roster, turn } = this.deps.timeline.session;
    const seat = roster.heldBy(fingerprint);
    const member = members.get(fingerprint);
    const isHeard = member && seat && holds.silenceOf(seat, clock.now()) === undefined;
    if (member && farewell && (isHeard || !seat)) members.dismiss(member, farewell);
    else if (member) members.detach(member);
    // One that was only silent may be playing on in another timeline, and is still to be asked.
    if (!farewell || isHeard) introductions.forget(fingerprint);
    pacing.discount(fingerprint);
    spectators.remove(fingerprint, reason);
    if (!(seat || isBarred) || this.isBeingRemoved(fingerprint)) return;
    if (seat && reason === "left" && gathering.keeps(seat)) {
      gathering.noteLeaving(seat);
      return;
    }
    this.pending.set(fingerprint, { turn: turn + 1, isBarred });
    if (isBarred) sequencer.order(barCommand(fingerprint, seat, member));
    if (seat) {
      sequencer.order({ kind: "remove", seat: seat.seat, reason });
      chat.notify(reason, seat.name, seat.seat);
      events.audited({ kind: "left", ...member?.identity, ...identityOf(seat), seat: seat.seat, reason });
    }
    for (const tab of isBarred ? members.all : []) {
      if (tab.identity.otherKeys?.includes(fingerprint)) this.remove(tab.fingerprint, reason, false, farewell);
    }
  }

  review(): void {
    for (const fingerprint of this.pending.keys())
      if (!this.isBeingRemoved(fingerprint)) this.pending.delete(fingerprint);
  }
}

/** Keeps out a key, and the account that it played or watched as. */
function barCommand(key: string, seat: Seat | undefined, member: Member | undefined): SystemCommand<"bar"> {
  const id = seat ? seat.account : member?.identity.account;
  return isAccountId(id) ? { kind: "bar", key, accountId: id } : { kind: "bar", key, account: id && seat?.name };
}
