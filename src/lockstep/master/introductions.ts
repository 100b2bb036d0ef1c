import type { Contact } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { SILENCE_MS } from "../role.ts";
import { dialAddress, MAX_CONTACTS } from "../succession/directory.ts";
import { contactsFor } from "./disclosure.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

/** How long the address of a player who timed out is kept and asked at, in case they play on in another timeline. */
const REMEMBER_ABSENT_MS = 10 * 60_000;
const CHANGING = ["address", "seat", "eligible", "isProven"] as const;

/** Tells the members of a player-hosted match where the others are, and who could take over. */
export class Introductions {
  private readonly absentSince = new Map<string, number>();
  private gone: string[] = [];

  constructor(
    private readonly machine: Machine,
    private readonly master: Master,
  ) {}

  attached(member: Member): void {
    if (this.machine.charter!.dedicated) return;
    this.review(this.machine.now());
    const contacts = contactsFor(this.machine, member, [...this.machine.directory.contacts.values()]);
    this.machine.send(member.link, { kind: "introduce", everyone: true, contacts, gone: [] });
  }

  /** For a machine that is not coming back by itself. */
  forget(fingerprint: string): void {
    if (!this.machine.directory.contacts.has(fingerprint)) return;
    this.machine.directory.remove(fingerprint);
    this.absentSince.delete(fingerprint);
    this.gone.push(fingerprint);
  }

  review(now: number): void {
    const { charter, directory, fingerprint: own, world } = this.machine;
    if (charter!.dedicated) return;
    const current = [...this.master.members.values()].map((member) => this.contactOf(member, now));
    for (const contact of directory.contacts.values()) {
      const { fingerprint } = contact;
      const seat = world!.roster.of(fingerprint);
      if (fingerprint === own || this.master.members.has(fingerprint)) {
        this.absentSince.delete(fingerprint);
        continue;
      }
      const since = this.absentSince.get(fingerprint) ?? now;
      this.absentSince.set(fingerprint, since);
      const keepMs = seat && directory.contacts.size < MAX_CONTACTS ? REMEMBER_ABSENT_MS : SILENCE_MS;
      if (!seat?.held && now - since > keepMs) this.forget(fingerprint);
      else if (!seat?.held || this.master.attendance.silenceOf(seat, now) !== undefined) {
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
    const members = [...this.master.members.values()];
    this.master.tell(
      members.filter(({ isSpectator }) => !isSpectator),
      news,
    );
    for (const member of members.filter(({ isSpectator }) => isSpectator)) {
      this.machine.send(member.link, { ...news, contacts: contactsFor(this.machine, member, contacts) });
    }
    this.gone = [];
  }

  /** The seat that should take over if the master leaves now. One that is not caught up is better than none. */
  heir(now: number): number | null {
    const seated = [...this.master.members.values()].filter((member) => {
      return member.seat && (member.hello.returning || member.queue || member.ranTurn >= 0);
    });
    const rank = (member: Member) => (this.contactOf(member, now).eligible ? 0 : member.isReachable ? 1 : 2);
    const isLoading = ({ ranTurn }: Member) => Number(ranTurn < this.machine.world!.loadedTurn);
    const best = seated.sort(
      (a, b) => rank(a) - rank(b) || isLoading(a) - isLoading(b) || a.seat!.seat - b.seat!.seat,
    )[0];
    const isAble = best && !this.machine.charter!.dedicated && (rank(best) < 2 || seated.length === 1);
    return isAble ? best.seat!.seat : null;
  }

  private contactOf(member: Member, now: number): Contact {
    const address = dialAddress(member.link, member.hello.port);
    const seat = member.seat?.seat;
    const isPlaying = member.stage === "active" && this.machine.silenceOf(member.link, now) < SILENCE_MS;
    return {
      fingerprint: member.fingerprint,
      seat,
      address,
      signalled: member.hello.signalled,
      eligible: seat !== undefined && isPlaying && member.isReachable,
      voter: this.master.voterOf(member.fingerprint),
      isProven: this.master.probation.isProven(member),
    };
  }
}
