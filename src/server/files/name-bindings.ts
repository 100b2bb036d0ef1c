// Factorio's lists hold names, and a right is an account's. This remembers which account each listed name stands for.

import { getNodeValue } from "jsonc-parser";
import { nameKey } from "../../base/text.ts";
import type { NameOwner } from "../../connect/account-lookup.ts";
import { isRecord } from "../../game/field-spec.ts";
import type { List, Person } from "../../lockstep/shared/access-lists.ts";
import { isAccountId, isEarlyAccount } from "../../wire/account-ids.ts";
import { JsonFile, readBytes } from "./json-file.ts";
import { replaceFile } from "./replace-file.ts";

const FORMAT_VERSION = 1;

interface Binding {
  readonly username: string;
  /** By this machine's calendar, in milliseconds since 1970. */
  readonly listedAt: number;
  /** An id, or `null` if nobody had the name then. Absent until the coordinator has said. */
  account?: string | null | undefined;
}

/** What has become of a listed name. It is "lost" if its account does not have it any more. */
export type BindingStatus = "bound" | "kept" | "nobody's" | "lost";

/** The accounts behind one list's names. */
export class NameBindings {
  /** By `nameKey`. A name that is missing at the start stays, since its list may only be away for now. */
  private readonly bindings = new Map<string, Binding>();
  private listed = new Map<string, Person[]>();
  /** The names that the coordinator has not been asked about since the start. */
  private readonly unchecked = new Set<string>();
  private isBehind = false;

  constructor(
    readonly path: string,
    private readonly list: List<Person>,
  ) {
    for (const binding of readBindings(path)) this.bindings.set(nameKey(binding.username), binding);
  }

  /** Takes in a change of the list. A name that is new to it, and has no account yet, was typed by `typedAt`. */
  follow(typedAt: number): void {
    const before = this.listed;
    this.listed = new Map();
    for (const entry of this.list.entries.filter(({ key }) => !key)) {
      const key = nameKey(entry.name);
      this.listed.set(key, [...(this.listed.get(key) ?? []), entry]);
    }
    for (const key of before.keys()) {
      if (this.listed.has(key)) continue;
      this.unchecked.delete(key);
      this.bindings.delete(key);
      this.isBehind = true;
    }
    for (const [key, entries] of this.listed) {
      const known = this.bindings.get(key);
      // The console gives its entries their accounts.
      const granted = entries.find(({ account }) => account && account !== known?.account)?.account;
      if (granted || !known) {
        this.bindings.set(key, { username: entries[0]!.name, listedAt: typedAt, account: granted });
        this.isBehind = true;
      }
      if (granted) this.unchecked.delete(key);
      else if (!before.has(key)) this.unchecked.add(key);
      this.apply(key);
    }
  }

  /** Names to ask the coordinator about, first those that grant nothing until it answers. */
  questions(most: number): string[] {
    const open: string[] = [];
    const settled: string[] = [];
    for (const key of this.unchecked) {
      const { username, account } = this.bindings.get(key)!;
      (account === undefined ? open : settled).push(username);
      if (open.length === most) break;
    }
    return open.length > 0 ? open : settled.slice(0, most);
  }

  /** Takes the coordinator's word of `askedAt`. Returns nothing for a name that has been settled meanwhile. */
  answer(username: string, owner: NameOwner | null, askedAt: number): BindingStatus | undefined {
    const key = nameKey(username);
    if (!this.unchecked.delete(key)) return undefined;
    const binding = this.bindings.get(key)!;
    if (binding.account === null) return "nobody's";
    if (binding.account) return binding.account === owner?.id ? "kept" : "lost";
    // An early account had the right already, when lists went by name.
    const isMeant = owner && (askedAt - owner.ageMs <= binding.listedAt || isEarlyAccount(owner.id));
    binding.account = isMeant ? owner.id : null;
    this.isBehind = true;
    this.apply(key);
    return isMeant ? "bound" : "nobody's";
  }

  /** Call one at a time. If it fails, the next call tries again. */
  async keep(): Promise<void> {
    if (!this.isBehind) return;
    this.isBehind = false;
    const lines = [...this.bindings.values()].map((binding) => `\n  ${JSON.stringify(binding)}`);
    const text = `{ "version": ${FORMAT_VERSION}, "names": [${lines.join(",")}\n] }\n`;
    await replaceFile(this.path, Buffer.from(text)).catch((error: unknown) => {
      this.isBehind = true;
      throw error;
    });
  }

  private apply(key: string): void {
    const { account } = this.bindings.get(key)!;
    for (const entry of this.listed.get(key)!) {
      if (account && entry.account !== account) this.list.change(entry, { account });
    }
  }
}

function readBindings(path: string): Binding[] {
  const bytes = readBytes(path);
  if (!bytes) return [];
  const file = new JsonFile(path, bytes);
  const { version, names } = file.root?.type === "object" ? getNodeValue(file.root) : ({} as Record<string, unknown>);
  if (version === FORMAT_VERSION && Array.isArray(names) && names.every(isBinding)) return names;
  const fix = "Restore it, or remove it and check who has the names on the list";
  throw file.fault({ offset: 0 }, `this is damaged, or from a newer Lockstride. ${fix}`);
}

function isBinding(value: unknown): value is Binding {
  if (!isRecord(value) || typeof value.username !== "string" || !Number.isFinite(value.listedAt)) return false;
  return value.account === undefined || value.account === null || isAccountId(value.account);
}
