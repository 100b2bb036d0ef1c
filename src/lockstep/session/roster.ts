import { cleanText, nameKey } from "../../base/text.ts";
import type { SeatedPlayer } from "../../game/rulebook.ts";
import { isAccountId, isEarlyAccount, unknownId } from "../../wire/account-ids.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import type { Identity } from "./identity.ts";
import { formsOf, isAlike, isBlank } from "./look-alikes.ts";

/** Past this many, the lowest former seat is forgotten: first of passing guests, and last of accounts. */
export const MAX_FORMER_SEATS = 10_000;
/** Past this many, the oldest bar ends early. */
export const MAX_BARS = 10_000;

export interface Seat {
  readonly seat: number;
  readonly name: string;
  readonly admin: boolean;
  readonly computer: boolean;
  readonly profile: Record<string, unknown>;
  readonly ready: boolean;
  /** False once its player has been removed. */
  readonly held: boolean;
  /** `onJoin` has run for it in this state. */
  readonly played: boolean;
  /** Of the identity key; empty for a computer. */
  readonly fingerprint: string;
  /** The identity outlives its process. */
  readonly lasting: boolean;
  /** An account vouched for the name in this match. A file's word for that is not taken. */
  readonly verified: boolean;
  /** It has been an account's, so neither it nor its name goes to anyone else. */
  readonly reserved: boolean;
  /** Whose a reserved seat is: an account's id, or an `unknownId`. */
  readonly account?: string | undefined;
  /** It is held on a save's word alone: its player has not come in since. */
  readonly awaited: boolean;
  /** The master has said in a turn that it does not hear its player. */
  readonly silent: boolean;
  /** A random number for each process of its player. Sequence numbers count from 1 in each. */
  readonly incarnation: number;
  readonly lastSequence: number;
}

/** The fields by which no seat is looked up. */
type Unindexed = Partial<
  Pick<Seat, "admin" | "incarnation" | "lastSequence" | "played" | "profile" | "ready" | "silent">
>;

/** A roster as everything but its writer sees it. */
export type RosterView = Readonly<Omit<Roster, "countCommand" | "disown" | "put" | "release" | "update">>;

/** Every seat of a match, held or former. Only sealed commands change it. */
export class Roster {
  private readonly seats = new Map<number, Seat>();
  private readonly byFingerprint = new Map<string, Seat>();
  private readonly byAccount = new Map<string, Seat>();
  /** How many reserved seats have each name, and each look of one. Two accounts can have had one name in turn. */
  private readonly accountNames = new Map<string, number>();
  /** What is worked out from the held seats, until one changes. */
  private derived: { held?: Seat[]; humans?: Seat[]; forms?: Set<string> } = {};

  constructor(
    seats: readonly Seat[] = [],
    public nextSeat = 0,
  ) {
    for (const seat of seats) this.put(seat);
  }

  get all(): Seat[] {
    return [...this.seats.values()].sort((a, b) => a.seat - b.seat);
  }

  /** In order of seat. */
  get held(): readonly Seat[] {
    this.derived.held ??= this.all.filter((seat) => seat.held);
    return this.derived.held;
  }

  get humans(): readonly Seat[] {
    this.derived.humans ??= this.held.filter((seat) => !seat.computer);
    return this.derived.humans;
  }

  /** As the game's rules see them. */
  get players(): SeatedPlayer[] {
    return this.held.map(playerOf);
  }

  /** Held or former. */
  at(number: number): Seat | undefined {
    return this.seats.get(number);
  }

  heldAt(number: number): Seat | undefined {
    const seat = this.seats.get(number);
    return seat?.held ? seat : undefined;
  }

  /** Held or former. */
  of(fingerprint: string): Seat | undefined {
    return this.byFingerprint.get(fingerprint);
  }

  heldBy(fingerprint: string): Seat | undefined {
    const seat = this.of(fingerprint);
    return seat?.held ? seat : undefined;
  }

  /** Adds a seat, or replaces the one with its number. */
  put(seat: Seat): Seat {
    const previous = this.seats.get(seat.seat);
    if (previous) this.unindex(previous);
    this.seats.set(seat.seat, seat);
    if (seat.account) this.byAccount.set(nameKey(seat.account), seat);
    this.countName(seat, 1);
    if (!seat.computer) this.byFingerprint.set(seat.fingerprint, seat);
    this.nextSeat = Math.max(this.nextSeat, seat.seat + 1);
    this.derived = {};
    return seat;
  }

  update(seat: Seat, changes: Unindexed): void {
    Object.assign(seat, changes);
  }

  /** Gives the seat's next command its number. */
  countCommand(seat: Seat): Pick<Seat, "fingerprint" | "incarnation" | "seat"> & { sequence: number } {
    const sequence = ++(seat as { lastSequence: number }).lastSequence;
    return { seat: seat.seat, incarnation: seat.incarnation, sequence, fingerprint: seat.fingerprint };
  }

  release(seat: Seat): void {
    this.put({ ...seat, held: false, ready: false, admin: false });
    if (this.seats.size - this.held.length <= MAX_FORMER_SEATS) return;
    const former = this.all.filter((other) => !other.held);
    const guests = former.filter(({ reserved }) => !reserved);
    const oldest = guests.find(({ lasting }) => !lasting) ?? guests[0] ?? former[0]!;
    this.seats.delete(oldest.seat);
    this.unindex(oldest);
  }

  /** Frees an identity key of the seat that it has, so that it can have another. */
  disown(fingerprint: string): void {
    const seat = this.of(fingerprint);
    if (seat) this.put({ ...seat, fingerprint: noKey(seat.seat) });
  }

  /** Held or former. The name counts only between an early account and a seat from a file of version 1. */
  ofAccount({ account, name }: Pick<Seat, "account" | "name">): Seat | undefined {
    if (!account) return undefined;
    const exact = this.byAccount.get(nameKey(account));
    if (exact) return exact;
    if (isAccountId(account)) return isEarlyAccount(account) ? this.byAccount.get(nameKey(unknownId(name))) : undefined;
    return [...this.byAccount.values()].find((seat) => isSeatOf({ account }, seat));
  }

  passesForHeld(name: string): boolean {
    this.derived.forms ??= new Set(this.held.flatMap(formsOfSeat));
    return formsOf(name).some((form) => this.derived.forms!.has(form));
  }

  passesForAccount(name: string): boolean {
    return formsOf(name).some((form) => this.accountNames.has(form));
  }

  /** The held seats, other than accounts', whose names are that one or look like it. */
  passingFor(username: string): Seat[] {
    return this.held.filter(({ name, reserved }) => !reserved && isAlike(name, username));
  }

  heldByName(name: string): Seat | undefined {
    const [exact] = formsOf(name);
    return this.held.find((seat) => formsOfSeat(seat)[0] === exact);
  }

  /** The seat, held or former, that is this player's to take. For the master alone, like `freeName`. */
  seatFor({ key, name, account }: Identity): Seat | undefined {
    const own = this.of(key);
    // An account has one seat and a seat has one account, whatever the key was used for before.
    const accounts = this.ofAccount({ account, name });
    if (accounts) return accounts;
    // The key alone takes a held seat back, so it may also do so for its player's account that was made anew.
    if (own?.held && !(account && own.reserved && nameKey(own.name) !== nameKey(name))) return own;
    return own?.reserved ? undefined : own;
  }

  /**
   * The wanted name, with a number added if it looks like a taken one. Engines differ in their Unicode tables, so the result goes
   * into a command and is never worked out by each peer.
   */
  freeName(wanted: string, alsoTaken: readonly string[] = []): string {
    const taken = new Set(alsoTaken.flatMap(formsOf));
    const isTaken = (name: string): boolean =>
      this.passesForHeld(name) || this.passesForAccount(name) || formsOf(name).some((form) => taken.has(form));
    const cleaned = cleanText(wanted).trim();
    const base = isBlank(cleaned) ? "Player" : cleaned;
    let name = base;
    for (let number = 2; isTaken(name); number++) {
      const suffix = ` (${number})`;
      name = cleanText(base.slice(0, MAX_NAME_LENGTH - suffix.length)) + suffix;
    }
    return name;
  }

  private unindex(seat: Seat): void {
    if (this.byFingerprint.get(seat.fingerprint) === seat) this.byFingerprint.delete(seat.fingerprint);
    const account = seat.account && nameKey(seat.account);
    if (account && this.byAccount.get(account) === seat) this.byAccount.delete(account);
    this.countName(seat, -1);
  }

  private countName({ name, reserved }: Seat, change: number): void {
    for (const form of reserved ? formsOf(name) : []) {
      const count = (this.accountNames.get(form) ?? 0) + change;
      if (count > 0) this.accountNames.set(form, count);
      else this.accountNames.delete(form);
    }
  }
}

const seatForms = new WeakMap<Seat, string[]>();

/** Kept, since every join compares its name with every seat's. */
function formsOfSeat(seat: Seat): string[] {
  if (!seatForms.has(seat)) seatForms.set(seat, formsOf(seat.name));
  return seatForms.get(seat)!;
}

/** Whether the seat is reserved for that account. */
export function isSeatOf(seat: Pick<Seat, "account">, { account, name }: Pick<Seat, "account" | "name">): boolean {
  if (!seat.account || !account) return false;
  return seat.account === account || (isEarlyAccount(account) && nameKey(seat.account) === nameKey(unknownId(name)));
}

/** A seat as version 1 of the formats has it, which knows an account by its username. */
export function fromVersionOne(seat: Omit<Seat, "account" | "awaited" | "silent">): Seat {
  const awaited = seat.held && !seat.computer && seat.incarnation === 0;
  return { ...seat, awaited, silent: false, ...(seat.reserved && { account: unknownId(seat.name) }) };
}

/** Stands for the fingerprint of a seat whose key has gone to another. */
export function noKey(seat: number): string {
  return `seat ${seat}`;
}

export function identityOf({ name, fingerprint, verified, account }: Seat): Identity {
  const id = verified && isAccountId(account) ? account : undefined;
  return { name, key: fingerprint, verified: id !== undefined, account: id };
}

export function newSeat(seat: number, name: string, profile: Record<string, unknown>): Seat {
  return {
    seat,
    name,
    admin: false,
    computer: false,
    profile,
    ready: false,
    held: true,
    played: false,
    fingerprint: "",
    lasting: false,
    verified: false,
    reserved: false,
    awaited: false,
    silent: false,
    incarnation: 0,
    lastSequence: 0,
  };
}

/** A seat from a save shows whom it waits for. One who then takes it without that account has no id. */
export function idOf({ verified, awaited, account }: Seat): string | null {
  return (verified || awaited) && isAccountId(account) ? account : null;
}

export function playerOf(from: Seat): SeatedPlayer {
  const { seat, name, admin, computer, profile, silent } = from;
  return { seat, id: idOf(from), name, admin, computer, profile, silent };
}
