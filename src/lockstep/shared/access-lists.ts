import { nameKey } from "../../base/text.ts";
import type { Identity } from "../session/identity.ts";

export const SCOPES = ["key", "account", "guests"] as const;

/**
 * Whom the name of a ban or a mute stands for, where that is not everyone who uses it: nobody, so that the key alone
 * counts; the account of that name; or guests who are new to the match.
 */
export type Scope = (typeof SCOPES)[number];

/** Whoever matches any one part is banned. */
export interface Ban {
  readonly name?: string | undefined;
  readonly scope?: Scope | undefined;
  /** The fingerprint of an identity key. */
  readonly key?: string | undefined;
  /** An IP address. */
  readonly address?: string | undefined;
  readonly reason: string;
}

/** A right is for the identity key, else for the account. The name only labels it, and alone it is nobody's. */
export interface Person {
  readonly name: string;
  readonly key?: string | undefined;
  /** An account's id. */
  readonly account?: string | undefined;
  /** Of a mute. */
  readonly scope?: Scope | undefined;
}

export interface ListsData {
  readonly bans: readonly Ban[];
  readonly admins: readonly Person[];
  readonly allowed: readonly Person[];
  readonly isAllowListOn: boolean;
  readonly muted: readonly Person[];
}

export type ListName = "bans" | "admins" | "allowed" | "muted";

export const NO_LISTS: ListsData = { bans: [], admins: [], allowed: [], isAllowListOn: false, muted: [] };

/** Entries in their order, each found at once by any of its tags, however long the list. */
export class List<Entry> {
  private readonly all = new Set<Entry>();
  private readonly byTag = new Map<string, Entry[]>();

  constructor(
    entries: readonly Entry[],
    private readonly tagsOf: (entry: Entry) => string[],
  ) {
    for (const entry of entries) this.add(entry);
  }

  get entries(): Entry[] {
    return [...this.all];
  }

  get size(): number {
    return this.all.size;
  }

  find(tags: readonly string[]): Entry[] {
    return [...new Set(tags.flatMap((tag) => this.byTag.get(tag) ?? []))];
  }

  add(entry: Entry): void {
    this.all.add(entry);
    for (const tag of this.tagsOf(entry)) {
      const others = this.byTag.get(tag);
      if (others) others.push(entry);
      else this.byTag.set(tag, [entry]);
    }
  }

  remove(entry: Entry): void {
    this.all.delete(entry);
    this.untag(entry);
  }

  /** The entry keeps its place. */
  change(entry: Entry & object, changes: Partial<Entry>): void {
    this.untag(entry);
    this.add(Object.assign(entry, changes));
  }

  private untag(entry: Entry): void {
    for (const tag of this.tagsOf(entry)) {
      const others = this.byTag.get(tag)!.filter((other) => other !== entry);
      if (others.length > 0) this.byTag.set(tag, others);
      else this.byTag.delete(tag);
    }
  }
}

/** Names compare without regard to case or Unicode form. */
export function tagsOf({ name, key, address }: Omit<Ban, "reason">): string[] {
  return [name && `name ${nameKey(name)}`, key && `key ${key}`, address && `address ${address}`].filter(
    (tag): tag is string => !!tag,
  );
}

function personalTags({ name, key, account }: Person): string[] {
  return key ? tagsOf({ key }) : [...tagsOf({ name }), ...proofsOf({ account })];
}

/** Anyone can type a name, or register one, so a right never goes by it. */
export function proofsOf({ key, account }: Omit<Person, "name">): string[] {
  return account ? [...tagsOf({ key }), `account ${account}`] : tagsOf({ key });
}

/** The bans or the mutes that hit somebody. */
export function entriesFor<Entry extends Ban | Person>(list: List<Entry>, identity: Identity, isNew = false): Entry[] {
  const { name, key, address, verified, otherKeys = [] } = identity;
  const scopes = [undefined, verified ? "account" : isNew && "guests"];
  return [
    ...list.find([...tagsOf({ key, address }), ...otherKeys.flatMap((key) => tagsOf({ key }))]),
    ...list.find(tagsOf({ name })).filter(({ scope }) => scopes.includes(scope)),
  ];
}

/** Who is banned, is an admin, is allowed in and is muted. */
export class AccessLists {
  readonly bans: List<Ban>;
  readonly admins: List<Person>;
  readonly allowed: List<Person>;
  readonly muted: List<Person>;
  isAllowListOn: boolean;
  /** Awaited after each change, before it is confirmed. If it rejects, the change holds and the admin is told why. */
  keep: ((list: ListName) => Promise<void>) | undefined;

  constructor(data: ListsData = NO_LISTS) {
    this.bans = new List(data.bans, tagsOf);
    this.admins = new List(data.admins, personalTags);
    this.allowed = new List(data.allowed, personalTags);
    this.muted = new List(data.muted, tagsOf);
    this.isAllowListOn = data.isAllowListOn;
  }

  get data(): ListsData {
    const { bans, admins, allowed, isAllowListOn, muted } = this;
    return {
      bans: bans.entries,
      admins: admins.entries,
      allowed: allowed.entries,
      isAllowListOn,
      muted: muted.entries,
    };
  }

  banOf(identity: Identity, isNew = false): Ban | undefined {
    // An admin may share a router with somebody whose address is banned.
    return entriesFor(this.bans, this.isAdmin(identity) ? { ...identity, address: undefined } : identity, isNew)[0];
  }

  grantsOf(identity: Identity): Person[] {
    return this.admins.find(proofsOf(identity));
  }

  isAdmin(identity: Identity): boolean {
    return this.grantsOf(identity).length > 0;
  }

  isAllowed(identity: Identity): boolean {
    return !this.isAllowListOn || this.allowed.find(proofsOf(identity)).length > 0 || this.isAdmin(identity);
  }

  isMuted(identity: Identity): boolean {
    return this.muted.size > 0 && entriesFor(this.muted, identity).length > 0;
  }
}
