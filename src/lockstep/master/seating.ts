import type { NoticeKind } from "../../wire/messages.ts";
import type { Identity } from "../session/identity.ts";
import { isAlike } from "../session/look-alikes.ts";
import { identityOf, isSeatOf, type Seat } from "../session/roster.ts";
import type { Needs } from "../shared/context.ts";
import { send } from "../shared/send.ts";
import type { Chat } from "./chat.ts";
import { beginEpoch, type EpochDeps } from "./epoch.ts";
import { guestName, settleNames } from "./guest-names.ts";
import { holdsAnotherSeat, judgeBar } from "./hello-checks.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { Pacing } from "./pacing.ts";
import { REPLACED } from "./rejections.ts";
import type { Removals } from "./removals.ts";
import type { Sequencer } from "./sequencer.ts";

interface Deps extends EpochDeps, Needs<"settings"> {
  readonly chat: Chat;
  readonly members: Members;
  readonly pacing: Readonly<Pacing>;
  readonly removals: Removals;
  readonly sequencer: Readonly<Sequencer>;
}

/** Which seat, name and rights an arriving player gets. The master settles that, and the others read it from the log. */
export class Seating {
  constructor(private readonly deps: Deps) {}

  /** Orders a seat for each member that has caught up, and returns those members. */
  seatArrivals(): Member[] {
    const { deps } = this;
    const { members, removals, sequencer, settings, timeline } = deps;
    const names = [...sequencer.pendingNames];
    const claimed = new Set<Seat>();
    const accounts: string[] = [];
    const arrivals: Member[] = [];
    for (const member of members.busy) {
      if (member.stage !== "seating" || !member.queue) continue;
      const { fingerprint, hello, identity, profile, queue } = member;
      const { verified, account } = identity;
      // Its account has got a seat since it was admitted. It dials again, and gives up its own when it says hello.
      if (holdsAnotherSeat(timeline.session, identity)) {
        members.detach(member);
        continue;
      }
      const seat = timeline.session.roster.seatFor(identity);
      // Two that want one seat or one account's name are settled a turn apart.
      const isNameContested = (verified ? names : accounts).some((name) => isAlike(name, identity.name));
      if (isNameContested || (seat && claimed.has(seat))) continue;
      const rejection = seat && seat === timeline.ownSeat ? REPLACED : judgeBar(timeline.session, identity);
      if (rejection) {
        members.dismiss(member, rejection);
        continue;
      }
      const name = this.nameFor(identity, seat, names);
      if (verified && this.makeWayFor(name, seat, names)) break;
      if (seat?.held && seat.fingerprint !== fingerprint) removals.replace(seat.fingerprint);
      if (seat) claimed.add(seat);
      names.push(name);
      if (verified) accounts.push(name);
      arrivals.push(member);
      sequencer.order({
        kind: "seat",
        fingerprint,
        lasting: hello.lasting,
        incarnation: hello.incarnation,
        lastSequence: queue.nextSequence - 1,
        name,
        profile,
        verified,
        accountId: account,
        admin: settings.lists.isAdmin(identity) || this.keepsRights(identity, seat),
        claims: seat?.seat,
      });
    }
    return arrivals;
  }

  /** `apply` applies the turn that seats the `arrivals`. This does what follows from it, and from any other change of seats. */
  around(arrivals: readonly Member[], apply: () => void): void {
    const { timeline } = this.deps;
    const newcomers = arrivals.filter(({ seat }) => !seat?.incarnation);
    for (const member of arrivals) this.activate(member);
    const { held } = timeline.session.roster;
    apply();
    if (timeline.session.roster.held !== held) this.seatsChanged(held);
    for (const member of arrivals) this.announce(member, newcomers.includes(member));
  }

  /** For a spectator, and for a player whose seat needs no change. */
  letIn(member: Member): void {
    this.activate(member);
    this.announce(member, member.isSpectator);
  }

  /** Marks the master's own player as verified, once the coordinator has named the account. */
  verifyOwnSeat(name: string, account: string | undefined, cameByName: boolean): void {
    const { self, sequencer, timeline } = this.deps;
    const { ownSeat: seat, session } = timeline;
    if (!seat) return;
    const own = { name, verified: true, accountId: account };
    this.makeWayFor(name, seat, []);
    if (!cameByName || isSeatOf(seat, { account, name }) || session.hasGame) {
      sequencer.order({ kind: "amend", seat: seat.seat, ...own });
      return;
    }
    const claims = session.roster.ofAccount({ account, name })?.seat;
    const { fingerprint, lasting, incarnation, lastSequence } = seat;
    const { profile } = self.options;
    sequencer.order({ kind: "remove", seat: seat.seat, reason: "left" });
    sequencer.order({
      kind: "seat",
      fingerprint,
      lasting,
      incarnation,
      lastSequence,
      profile,
      admin: true,
      claims,
      ...own,
    });
  }

  private activate(member: Member): void {
    member.enter("active");
    if (!member.isSpectator) this.deps.pacing.count(member.fingerprint, this.deps.timeline.session);
  }

  private announce(member: Member, isNew: boolean): void {
    if (member.hasArrived) return;
    member.noteArrival();
    const { identity, seat } = member;
    this.deps.events.audited({ kind: isNew ? "joined" : "returned", ...identity, seat: seat?.seat });
    if (isNew && seat) this.notify("joined", seat);
  }

  private seatsChanged(before: readonly Seat[]): void {
    const { deps } = this;
    const { epochs, members, timeline } = deps;
    const { roster, turn, loadedTurn } = timeline.session;
    settleNames(deps, members);
    const { ownSeat } = timeline;
    if (ownSeat && ownSeat.seat !== epochs.current.seat) beginEpoch(deps, epochs.current.number + 1, members);
    if (turn === loadedTurn) return;
    const former = new Map(before.map((seat) => [seat.fingerprint, seat]));
    for (const held of roster.humans) {
      const { fingerprint, seat, admin } = held;
      const was = former.get(fingerprint);
      const member = members.get(fingerprint);
      const hasWatched = !was && member?.isSpectator;
      if (hasWatched) send(member.link, { kind: "seated" });
      if (hasWatched || (was && was.seat !== seat)) this.notify("seated", held);
      else if (was && was.admin !== admin) this.notify(admin ? "promoted" : "demoted", held);
    }
  }

  /** After the turn's own events, as on every other peer. */
  private notify(kind: NoticeKind, { name, seat }: Seat): void {
    this.deps.timeline.afterRun(() => this.deps.chat.notify(kind, name, seat));
  }

  private nameFor(identity: Identity, seat: Seat | undefined, taken: string[]): string {
    const namesake = this.deps.timeline.session.roster.heldByName(identity.name);
    // Another account has the name if the coordinator has lost that one. Its player is in, and keeps the name.
    if (identity.verified && (namesake === seat || !namesake?.verified)) return identity.name;
    return seat?.held && (seat.verified || !identity.verified) ? seat.name : guestName(this.deps, identity, taken);
  }

  /** Rights stay with a key, and in a player's match with an account. */
  private keepsRights({ key, account }: Identity, seat: Seat | undefined): boolean {
    if (!seat?.admin || this.deps.settings.config.dedicated) return false;
    return seat.fingerprint === key || (seat.verified && seat.account === account);
  }

  /** Renames the guests who go by an account's name or by one that looks like it, and says whether there were any. */
  private makeWayFor(name: string, own: Seat | undefined, taken: string[]): boolean {
    const { roster } = this.deps.timeline.session;
    const namesakes = new Set([roster.heldByName(name) ?? [], roster.passingFor(name)].flat());
    if (own) namesakes.delete(own);
    const names = [...taken];
    for (const namesake of namesakes) {
      const lost = namesake.verified && { verified: false, admin: false };
      names.push(guestName(this.deps, identityOf(namesake), names));
      this.deps.sequencer.order({ kind: "amend", seat: namesake.seat, name: names.at(-1)!, ...lost });
    }
    return namesakes.size > 0;
  }
}
