import {
  type Address,
  formatAddress,
  hostOf,
  isDialable,
  isLoopback,
  portOf,
  subscriberOf,
} from "../../base/address.ts";
import type { Link } from "../../link/link.ts";
import { MAX_PLAYERS, MAX_SPECTATORS } from "../../wire/limits.ts";
import type { Contact, MatchConfig, Message } from "../../wire/messages.ts";
import type { RosterView } from "../session/roster.ts";

export const MAX_CONTACTS = MAX_PLAYERS + MAX_SPECTATORS;

/** Where the other peers of a player-hosted match are, as the master introduced them. */
export class Directory {
  private readonly byKey = new Map<string, Contact>();
  readonly contacts: ReadonlyMap<string, Contact> = this.byKey;
  /** The link of each member's first handshake since its introduction. */
  private readonly met = new Map<string, Link>();

  /** Those with a seat, lowest first: the order of succession. */
  get seated(): Contact[] {
    return [...this.contacts.values()].filter(({ seat }) => seat !== undefined).sort((a, b) => a.seat! - b.seat!);
  }

  /** How many votes these peers have together. */
  countVoters(fingerprints: Iterable<string>): number {
    return new Set(Array.from(fingerprints, (it) => this.contacts.get(it)?.voter ?? it)).size;
  }

  put(contact: Contact): void {
    const previous = this.contacts.get(contact.fingerprint);
    if (!previous && this.contacts.size >= MAX_CONTACTS) return;
    if (previous?.address !== contact.address || !contact.eligible) this.met.delete(contact.fingerprint);
    this.byKey.set(contact.fingerprint, contact);
  }

  /** Takes what the master at the far end of `source` says. */
  introduce({ everyone, contacts, gone }: Message<"introduce">, source: Link): void {
    const named = new Set(contacts.map(({ fingerprint }) => fingerprint));
    const unnamed = everyone ? [...this.contacts.keys()].filter((known) => !named.has(known)) : [];
    for (const fingerprint of [...gone, ...unnamed]) if (fingerprint !== source.fingerprint) this.remove(fingerprint);
    for (const contact of contacts) {
      const isMaster = contact.fingerprint === source.fingerprint;
      this.put({ ...contact, address: isMaster ? source.address : seenFromHere(contact.address, source) });
    }
  }

  /** A master may fail between sealing a seat and introducing its player as seated. */
  learnSeats(roster: RosterView): void {
    for (const contact of this.contacts.values()) {
      const seat = contact.seat === undefined ? roster.heldBy(contact.fingerprint)?.seat : undefined;
      if (seat !== undefined) this.byKey.set(contact.fingerprint, { ...contact, seat });
    }
  }

  remove(fingerprint: string): void {
    this.byKey.delete(fingerprint);
    this.met.delete(fingerprint);
  }

  /**
   * A member is known by its address and port; until its first handshake by its address alone, since a router may
   * show each peer another port. Its key tells it from others behind the same router. One that comes through the
   * coordinator may come by any route, and is known by its key alone.
   */
  identify(link: Link): Contact | undefined {
    const contact = this.contacts.get(link.fingerprint);
    if (!contact) return undefined;
    const met = this.met.get(link.fingerprint);
    const isKnownThere = contact.signalled || link.address === contact.address || link.address === met?.address;
    if (!isKnownThere && (met || hostOf(link.address) !== hostOf(contact.address))) return undefined;
    this.met.set(link.fingerprint, link);
    return contact;
  }

  /** With no master to introduce it again, a member that has moved does so itself, by its key. */
  moved(link: Link): void {
    const contact = this.contacts.get(link.fingerprint);
    if (!contact || this.identify(link)) return;
    this.put({ ...contact, address: dialAddress(link, portOf(contact.address)) });
    this.met.set(link.fingerprint, link);
  }
}

/**
 * Keys cost nothing, so those who come from one address share a vote. A hosting player's own computer is that player's
 * business, but on a server such an address is a proxy's, behind which one person cannot be told from two.
 */
export function voterAt(link: Link, isDedicated: boolean): string {
  const host = hostOf(link.address);
  if (!isLoopback(host)) return subscriberOf(host);
  return isDedicated ? "loopback" : link.fingerprint;
}

/** With a coordinator a spectator finds a new master by its key. Without one, an address is its only way. */
export function hidesAddresses({ listing }: MatchConfig, isSignalled: boolean): boolean {
  return isSignalled || listing.successorSecret !== undefined;
}

/** Where others can dial the peer at the far end of a link, given the port that it says it listens on. */
export function dialAddress(link: Link, port: number): Address {
  return isDialable(link.address) && port !== 0 ? link.address : formatAddress(hostOf(link.address), port);
}

/** A master sees the peers on its own computer at a loopback address, which means something else from here. */
export function seenFromHere(address: Address, source: Link): Address {
  const isOnSource = isLoopback(hostOf(address)) && !isLoopback(hostOf(source.address));
  return isOnSource ? formatAddress(hostOf(source.address), portOf(address)) : address;
}

export function canDial(address: Address): boolean {
  return isDialable(address) && portOf(address) > 0 && portOf(address) <= 0xffff;
}
