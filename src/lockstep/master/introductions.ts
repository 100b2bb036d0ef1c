import type { Contact } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { dialAddress, MAX_CONTACTS } from "../shared/directory.ts";
import { SILENCE_MS } from "../shared/liveness.ts";
import { send } from "../shared/send.ts";
import { contactsFor } from "./disclosure.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { Probation } from "./probation.ts";
import type { SeatHolds } from "./seat-holds.ts";

/** How long the address of a player who timed out is kept and asked at, in case they play on in another timeline. */
const REMEMBER_ABSENT_MS = 10 * 60_000;
const CHANGING = ["address", "seat", "eligible", "isProven"] as const;

interface Deps extends Needs<"clock" | "dialler" | "directory" | "liveness" | "self" | "settings" | "timeline"> {
  readonly holds: SeatHolds;
  readonly members: Members;
  readonly probation: Probation;
}

/** Tells the members of a player-hosted match where the others are, and who could take over. */
export class Introductions {
  private readonly absentSince = new Map<string, number>();
  private gone: string[] = [];

  constructor(private readonly deps: Deps) {}

  attached(member: Member): void {
    if (this.deps.settings.config.dedicated) return;
    this.review(this.deps.clock.now());
    const contacts = contactsFor(this.deps, member, [...this.deps.directory.contacts.values()]);
    send(member.link, { kind: "introduce", everyone: true, contacts, gone: [] });
  }

  /** For a peer that is not coming back by itself. */
  forget(fingerprint: string): void {
    if (!this.deps.directory.contacts.has(fingerprint)) return;
    this.deps.directory.remove(fingerprint);
    this.absentSince.delete(fingerprint);
    this.gone.push(fingerprint);
  }

  review(now: number): void {
    const { directory, holds, members, self, settings, timeline } = this.deps;
    if (settings.config.dedicated) return;
    const current = members.all.map((member) => this.contactOf(member, now));
    for (const contact of directory.contacts.values()) {
      const { fingerprint } = contact;
      const seat = timeline.session.roster.of(fingerprint);
      if (fingerprint === self.fingerprint || members.get(fingerprint)) {
        this.absentSince.delete(fingerprint);
        continue;
      }
      const since = this.absentSince.get(fingerprint) ?? now;
      this.absentSince.set(fingerprint, since);
      const keepMs = seat && directory.contacts.size < MAX_CONTACTS ? REMEMBER_ABSENT_MS : SILENCE_MS;
      if (!seat?.held && now - since > keepMs) this.forget(fingerprint);
      else if (!seat?.held || holds.silenceOf(seat, now) !== undefined) {
        current.push({ ...contact, eligible: false });
      }
    }

    const contacts = current.filter((contact) => {
      const known = directory.contacts.get(contact.fingerprint);
      return !known || CHANGING.some((key) => known[key] !== contact[key]);
    });
    if (contacts.length + this.gone.length === 0) return;
    for (const contact of contacts) directory.put(contact);
    const news = { kind: "introduce", everyone: false, contacts, gone: this.gone } as const;
    members.tell(
      news,
      members.all.filter(({ isSpectator }) => !isSpectator),
    );
    for (const member of members) {
      if (member.isSpectator) send(member.link, { ...news, contacts: contactsFor(this.deps, member, contacts) });
    }
    this.gone = [];
  }

  /** The seat that should take over if the master leaves now. One that is not caught up is better than none. */
  successor(now: number): number | null {
    const seated = this.deps.members.all.filter((member) => {
      return member.seat && (member.hello.returning || member.queue || member.ranTurn >= 0);
    });
    const rank = (member: Member) => (this.contactOf(member, now).eligible ? 0 : member.isReachable ? 1 : 2);
    const isLoading = ({ ranTurn }: Member) => Number(ranTurn < this.deps.timeline.session.loadedTurn);
    const best = seated.sort(
      (a, b) => rank(a) - rank(b) || isLoading(a) - isLoading(b) || a.seat!.seat - b.seat!.seat,
    )[0];
    const isAble = best && !this.deps.settings.config.dedicated && (rank(best) < 2 || seated.length === 1);
    return isAble ? best.seat!.seat : null;
  }

  private contactOf(member: Member, now: number): Contact {
    const address = dialAddress(member.link, member.hello.port);
    const seat = member.seat?.seat;
    const isPlaying = member.stage === "active" && this.deps.liveness.silenceOf(member.link, now) < SILENCE_MS;
    return {
      fingerprint: member.fingerprint,
      seat,
      address,
      signalled: member.hello.signalled,
      eligible: seat !== undefined && isPlaying && member.isReachable,
      voter: this.deps.members.voterOf(member.fingerprint),
      isProven: this.deps.probation.isProven(member),
    };
  }
}
