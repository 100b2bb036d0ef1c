// Factorio's lists: an array of names, or of { username, reason, address }. `key` and `scope` are extra fields.

import { isIP, SocketAddress } from "node:net";
import { setImmediate as nextTask } from "node:timers/promises";
import { getNodeValue } from "jsonc-parser";
import { cleanText } from "../../base/text.ts";
import { likelySpelling } from "../../game/wording.ts";
import type { ListName, Scope } from "../../lockstep/shared/access-lists.ts";
import { SCOPES } from "../../lockstep/shared/access-lists.ts";
import { MAX_REASON_LENGTH } from "../../wire/limits.ts";
import type { JsonFile, Node } from "./json-file.ts";

/** A `Ban` or a `Person`. */
export interface Entry {
  readonly name?: string | undefined;
  readonly key?: string | undefined;
  readonly scope?: Scope | undefined;
  readonly address?: string | undefined;
  readonly reason?: string;
  /** The entry as it was in the file, with whatever other tools have noted in it. */
  readonly source?: string | undefined;
}

const FIELDS = ["username", "key", "address", "reason"];
/** A millisecond or two of work. */
const ENTRIES_PER_TASK = 2000;

export function parseList(file: JsonFile, list: ListName): Entry[] {
  // Older Factorio servers wrap the bans in an object.
  const isWrapped = list === "bans" && file.root?.type === "object";
  const array = (isWrapped && file.fields(file.root).get("bans")) || file.root;
  if (!array) return [];
  if (array.type !== "array") throw file.fault(array, 'this must be a list, such as ["Ada", "Bo"]');
  const entries: Entry[] = [];
  for (const node of array.children!) {
    const entry = node.type === "object" ? fromObject(file, node, list) : fromName(file, node, list);
    if (entry) entries.push(entry);
  }
  return entries;
}

function fromName(file: JsonFile, node: Node, list: ListName): Entry | undefined {
  const name = cleanText(file.string(node, "a name")).trim();
  if (!name) return undefined;
  return list === "bans" ? { name, reason: "" } : { name };
}

function fromObject(file: JsonFile, node: Node, list: ListName): Entry {
  const fields = file.fields(node);
  const text = (field: string): string => {
    const value = fields.get(field);
    return value ? cleanText(file.string(value, field)).trim() : "";
  };
  // Other tools may use that word for something else.
  const hasScopes = (list === "bans" || list === "muted") && fields.has("scope");
  const scope = SCOPES.find((it) => hasScopes && it === fields.get("scope")!.value);
  const unknown = [...fields.keys()].filter((field) => !FIELDS.includes(field) && !(scope && field === "scope"));
  for (const field of unknown) {
    // Ignored, it would make the entry stand for somebody else.
    const meant = FIELDS.find((known) => !fields.has(known) && isMisspelling(field, known));
    if (meant) throw file.fault(fields.get(field)!, `there is no field "${field}". Did you mean "${meant}"?`);
  }
  const name = text("username");
  const key = text("key").toLowerCase() || undefined;
  if ((key || (list === "admins" && fields.has("key"))) && !/^[0-9a-f]{32}$/.test(key ?? "")) {
    throw file.fault(fields.get("key")!, "key must be the 32 hex digits that the log shows when the player joins");
  }
  const address = list === "bans" && text("address") ? addressOf(text("address")) : undefined;
  if (address === null) throw file.fault(fields.get("address")!, "address must be one IP address, such as 192.0.2.7");
  if (!name && !key && !address) throw file.fault(node, 'this entry names nobody. Give it a "username"');

  const reason = text("reason");
  const isAllUsed =
    list === "bans"
      ? unknown.length === 0 && fields.size === node.children!.length && reason.length <= MAX_REASON_LENGTH
      : !!name && !!key && node.children!.length === (scope ? 3 : 2);
  const source = isAllUsed ? undefined : JSON.stringify(getNodeValue(node));
  if (list !== "bans") return { name, key, scope, source };
  return { name: name || undefined, key, scope, address, reason: reason.slice(0, MAX_REASON_LENGTH), source };
}

/** Ban-sharing tools add a list called "reasons". */
function isMisspelling(field: string, known: string): boolean {
  const isNear = field.length <= 10 && likelySpelling(field, [known]) === known;
  return isNear && field.slice(0, 1).toLowerCase() === known[0] && field.toLowerCase() !== "reasons";
}

/** In the form that sockets report, without a port. */
function addressOf(text: string): string | null {
  const host = /^\[(.+)\](?::\d+)?$/.exec(text)?.[1] ?? text.replace(/^([\d.]+):\d+$/, "$1");
  const version = isIP(host);
  if (version !== 6) return version === 4 ? host : null;
  return new SocketAddress({ address: host, family: "ipv6" }).address.replace(/^::ffff:(?=\d+\.)/, "");
}

/** Play stands still while an edit is merged, so an entry is formatted once. */
const formatted = new WeakMap<Entry, string>();

export function formatEntry(entry: Entry): string {
  let line = formatted.get(entry);
  if (line === undefined) {
    line = jsonOf(entry);
    formatted.set(entry, line);
  }
  return line;
}

/** Strict JSON, with a bare name wherever that says it all. */
function jsonOf({ name, key, scope, address, reason, source }: Entry): string {
  const isBare = !key && !address && !reason && !scope;
  return (
    source ?? JSON.stringify(isBare ? name : { username: name ?? "", reason: reason || undefined, address, key, scope })
  );
}

/** Lets turns be sealed meanwhile, however long the list. */
export async function formatList(entries: readonly Entry[]): Promise<Buffer> {
  if (entries.length === 0) return Buffer.from("[]\n");
  const parts: Buffer[] = [];
  for (let from = 0; from < entries.length; from += ENTRIES_PER_TASK) {
    if (from > 0) await nextTask();
    const lines = entries.slice(from, from + ENTRIES_PER_TASK).map(formatEntry);
    parts.push(Buffer.from(`${from === 0 ? "[" : ","}\n  ${lines.join(",\n  ")}`));
  }
  return Buffer.concat([...parts, Buffer.from("\n]\n")]);
}
