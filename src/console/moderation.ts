// The commands that remove people, and that change the lists.

import { messageOf } from "../base/errors.ts";
import { nameKey } from "../base/text.ts";
import { describe } from "../game/wording.ts";
import { KICK_BAR_SECONDS } from "../lockstep/master/rejections.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import type { Ban, List, ListName, Person, Scope } from "../lockstep/shared/access-lists.ts";
import { entriesFor, proofsOf, tagsOf } from "../lockstep/shared/access-lists.ts";
import { MAX_BAN_REASON_LENGTH, MAX_NAME_LENGTH, MAX_SHARED_LIST_ENTRIES } from "../wire/limits.ts";
import { grantForAbsent, grantForPresent } from "./grants.ts";
import { FINGERPRINT, type Named, readName, readPresent } from "./naming.ts";
import { type CommandTable, isStillLeading, listing, MAX_LISTED, order, type Request, refusal } from "./request.ts";
import { misuse } from "./words.ts";

const MAX_SERVER_LIST_ENTRIES = 1_000_000;
/** So many fit into a reply, whatever their reasons. */
const MAX_BANS_AS_JSON = 50;

export const MODERATION_COMMANDS: CommandTable = {
  kick: {
    usage: "NAME [REASON]",
    help: "Removes a player, who may return after five minutes",
    access: "admins",
    run(request) {
      const { name, key } = readPresent(request);
      const reason = readReason(request);
      spareHost(request, key);
      const ending = reason ? `: ${reason}` : ".";
      const detail = { case: "by-admin", words: reason, count: KICK_BAR_SECONDS } as const;
      request.master.removals.remove(key, "kicked", true, {
        code: "kicked",
        reason: `You were kicked by an admin${ending}`,
        detail,
      });
      return `${name} was kicked${ending}`;
    },
  },
  ban: {
    usage: "[--ip] [--name] NAME [REASON]",
    help: "Bans a player's browser or key and their account; --ip adds their address, --name everyone of that name",
    access: "admins",
    async run(request) {
      const { master, words } = request;
      const { bans } = master.settings.lists;
      const flags = [words.take("--ip", "--name"), words.take("--ip", "--name")];
      const named = readName(request);
      const { name, present, known, key } = named;
      const reason = readReason(request);
      spareHost(request, key);
      if (flags.includes("--ip") && !known?.address) {
        throw refusal(`${name} is not connected, so the address is unknown.`);
      }
      const scope = flags.includes("--name") ? undefined : scopeOfBan(request, named);
      const ban: Ban = { name, key, scope, address: flags.includes("--ip") ? known!.address : undefined, reason };
      // A second ban changes the reason, and what only the first one covers stays banned.
      const isCovered = (old: Ban) =>
        (!scope || old.scope === scope || old.scope === "key") && tagsOf(old).every((tag) => tagsOf(ban).includes(tag));
      for (const old of bans.find(tagsOf({ name })).filter(isCovered)) bans.remove(old);
      add(request, bans, ban);
      if (known && !present) master.chat.notify("banned", name, undefined);
      const warning = await keep(request, "bans");
      if (isStillLeading(request)) request.peer.call(() => master.moderation.enforceLists());
      const extent = known ? "" : " Nobody of that name has played here, so the ban is on the name and its account.";
      return `${name} was banned${reason ? `: ${reason}` : ""}.${extent}${warning}`;
    },
  },
  unban: {
    usage: "[--exact] NAME",
    help: "Lifts the bans on a name, an identity key or an address; with --exact, only those with that id",
    access: "admins",
    async run(request) {
      const { bans } = request.master.settings.lists;
      const isExact = request.words.take("--exact");
      const word = request.words.rest();
      if (!word) throw misuse("Give a player's name.");
      const found = bans.find(tagsOf({ name: word, key: word.toLowerCase(), address: word }));
      const lifted = isExact ? found.filter((ban) => idOf(ban) === word) : found;
      if (lifted.length === 0) throw refusal(`${describe(word)} is not banned. /bans lists who is.`);
      for (const ban of lifted) bans.remove(ban);
      return `${lifted[0]!.name ?? word} was unbanned.${await keep(request, "bans")}`;
    },
  },
  bans: {
    usage: "[--json] [TEXT]",
    help: "Lists the bans, or those that hold the text",
    access: "admins",
    run({ master, words }) {
      const isJson = words.take("--json");
      const wanted = nameKey(words.rest());
      const { entries } = master.settings.lists.bans;
      const found = wanted ? entries.filter((ban) => nameKey(lineOf(ban)).includes(wanted)) : entries;
      if (!isJson) return latest("Banned players", found.map(lineOf));
      const bans = found.slice(-MAX_BANS_AS_JSON).map((ban) => ({
        id: idOf(ban),
        name: ban.name?.slice(0, MAX_NAME_LENGTH) ?? null,
        reason: ban.reason.slice(0, MAX_BAN_REASON_LENGTH),
      }));
      return JSON.stringify({ count: found.length, bans });
    },
  },
  banlist: {
    usage: "get | add NAME [REASON] | remove NAME",
    help: "The same as /bans, /ban and /unban",
    access: "admins",
    run(request) {
      const action = request.words.take("get", "add", "remove");
      if (!action && request.words.unread !== "") throw misuse("That is not something that the ban list does.");
      return MODERATION_COMMANDS[action === "add" ? "ban" : action === "remove" ? "unban" : "bans"]!.run(request);
    },
  },
  mute: {
    usage: "NAME",
    help: "Keeps a player from chatting",
    access: "admins",
    async run(request) {
      const { lists } = request.master.settings;
      const named = readOnlyName(request);
      const { name, known, key } = named;
      if (!known) throw refusal(`Nobody called ${describe(name)} has played here. /players lists who is here.`);
      spareHost(request, key);
      if (lists.isMuted(known)) throw refusal(`${name} is muted already.`);
      add(request, lists.muted, { name, key, scope: isAccount(request, named) ? "account" : "key" });
      return `${name} was muted.${await keep(request, "muted")}`;
    },
  },
  unmute: {
    usage: "NAME",
    help: "Lets a player chat again",
    access: "admins",
    async run(request) {
      const { muted } = request.master.settings.lists;
      const { name, present } = readOnlyName(request);
      const lifted = present ? entriesFor(muted, present) : muted.find(tagsOf({ name }));
      if (lifted.length === 0) throw refusal(`${name} is not muted.`);
      for (const mute of new Set(lifted)) muted.remove(mute);
      return `${name} was unmuted.${await keep(request, "muted")}`;
    },
  },
  promote: {
    usage: "NAME",
    help: "Makes an admin of a verified account, or of the identity key of a guest who is here",
    access: "admins",
    async run(request) {
      const { config, lists } = request.master.settings;
      const { admins } = lists;
      if ((request.member ?? request.master.self).fingerprint === config.actingAdmin) {
        throw refusal("You are an admin only while the host is away, so you cannot make others one.");
      }
      const named = readOnlyName(request);
      const { name } = named;
      const grant = grantForPresent(named) ?? (await grantForAbsent(request, name, "Promote a guest while they play."));
      const holder = request.master.moderation.attendees.find((it) =>
        grant.key ? it.key === grant.key : it.account === grant.account,
      );
      const isListed = admins.find(proofsOf(grant)).length > 0;
      if (isListed && holder?.seat?.admin !== false) throw refusal(`${name} is an admin already.`);
      if (!isListed) enrol(request, admins, grant);
      const whom =
        !grant.key && !holder
          ? " whenever that account signs in"
          : grant.key && !named.isPicked
            ? ", by identity key"
            : "";
      return changeRights(request, holder?.seat, true, `${name} is an admin${whom}.`);
    },
  },
  demote: {
    usage: "NAME",
    help: "Takes a player's admin rights away",
    access: "admins",
    async run(request) {
      const named = readOnlyName(request);
      const { name, present } = named;
      spareHost(request, present?.key);
      if (!strike(request.master.settings.lists.admins, named) && !present?.seat?.admin)
        throw refusal(`${name} is no admin.`);
      request.master.moderation.enforceLists();
      return changeRights(request, present?.seat, false, `${name} is no longer an admin.`);
    },
  },
  whitelist: {
    usage: "get | add NAME [KEY] | remove NAME | enable | disable | clear",
    help: "While it is enabled, only admins and those on it get in",
    access: "admins",
    async run(request) {
      const { lists } = request.master.settings;
      const { words } = request;
      const action = words.take("add", "remove", "enable", "on", "disable", "off", "clear");
      if (action === "add") return allow(request);
      if (action === "remove") return disallow(request);
      if (!action) words.take("get", "list");
      if (words.unread !== "") throw misuse("That is not something that the whitelist does.");
      if (action === "clear") for (const person of lists.allowed.entries) lists.allowed.remove(person);
      else if (action) lists.isAllowListOn = action === "enable" || action === "on";
      const title = `The whitelist is ${lists.isAllowListOn ? "enabled" : "disabled"}`;
      const warning = action ? await keep(request, "allowed") : "";
      return (
        latest(
          title,
          lists.allowed.entries.map(({ name, key, account }) => (key || account ? name : `${name} (no account)`)),
        ) + warning
      );
    },
  },
};

/** A ban by seat or key hits that person alone. One by a guest's name also keeps out new guests who type it. */
function scopeOfBan(request: Request, named: Named): Scope | undefined {
  const { known, key, isPicked } = named;
  if (!known) return undefined;
  if (isAccount(request, named)) return isPicked ? "account" : undefined;
  return isPicked && key ? "key" : "guests";
}

/** No guest has the name of an account's seat, so that also tells for a player who is away. */
function isAccount({ master }: Request, { name, known }: Named): boolean {
  return known?.verified || master.timeline.session.roster.passesForAccount(name);
}

function idOf({ key, name, address }: Ban): string {
  return key ?? name ?? address!;
}

function lineOf({ name, key, address, reason }: Ban): string {
  return `${name ?? key ?? address}${address && (name ?? key) ? ` (${address})` : ""}${reason && `: ${reason}`}`;
}

/** The order does not wait for the list to be stored, since by then the seat could be another's. */
async function changeRights(request: Request, seat: Seat | undefined, admin: boolean, done: string): Promise<string> {
  const keeping = keep(request, "admins");
  const reply = seat ? await order(request, { kind: "amend", seat: seat.seat, admin }, done) : done;
  return reply + (await keeping);
}

async function allow(request: Request): Promise<string> {
  const { lists } = request.master.settings;
  const named = readName(request);
  const { name } = named;
  const key = request.words.next()?.toLowerCase();
  request.words.end();
  if (key !== undefined && !FINGERPRINT.test(key)) {
    throw misuse("A key is the 32 hex digits that a refused guest is shown. Put a name with spaces in quotes.");
  }
  const otherwise = "Add a guest while they play, or with /whitelist add NAME KEY: a refused guest is shown the key.";
  const grant = key ? { name, key } : (grantForPresent(named) ?? (await grantForAbsent(request, name, otherwise)));
  if (lists.allowed.find(proofsOf(grant)).length > 0) throw refusal(`${name} is on the whitelist already.`);
  enrol(request, lists.allowed, grant);
  const hint = lists.isAllowListOn ? "" : " It takes effect with /whitelist enable.";
  return `${name} is on the whitelist${grant.key ? ", by identity key" : ""}.${hint}${await keep(request, "allowed")}`;
}

async function disallow(request: Request): Promise<string> {
  const named = readOnlyName(request);
  if (!strike(request.master.settings.lists.allowed, named)) throw refusal(`${named.name} is not on the whitelist.`);
  return `${named.name} was taken off the whitelist.${await keep(request, "allowed")}`;
}

/** A name that is listed for nobody, or for an account that is gone, becomes this account's. */
function enrol(request: Request, list: List<Person>, grant: Person): void {
  const listed = grant.key ? [] : list.find(tagsOf({ name: grant.name }));
  for (const entry of listed) list.change(entry, { account: grant.account });
  if (listed.length === 0) add(request, list, grant);
}

function readOnlyName(request: Request): Named {
  const named = readName(request);
  request.words.end();
  return named;
}

function readReason({ words }: Request): string {
  const reason = words.rest();
  if (reason.length <= MAX_BAN_REASON_LENGTH) return reason;
  throw misuse(`A reason may have at most ${MAX_BAN_REASON_LENGTH} characters.`);
}

function spareHost({ master }: Request, key: string | undefined): void {
  if (key === master.self.fingerprint || key === master.settings.config.host)
    throw refusal("That is the host, who runs the match.");
}

function add<Entry>({ master }: Request, list: List<Entry>, entry: Entry): void {
  const limit = master.settings.config.dedicated ? MAX_SERVER_LIST_ENTRIES : MAX_SHARED_LIST_ENTRIES;
  if (list.size >= limit) throw refusal(`The list is full, at ${limit} entries. Take one off first.`);
  list.add(entry);
}

/** Removes every entry for that player, by label, key or account, and says whether there was one. */
function strike(list: List<Person>, { name, present }: Named): boolean {
  const own = present ? list.find(proofsOf(present)) : [];
  const struck = list.entries.filter((it) => nameKey(it.name) === nameKey(name) || own.includes(it));
  for (const person of struck) list.remove(person);
  return struck.length > 0;
}

/** Stores a changed list, or hands it to the possible successors. Returns a warning for the reply, if there is one. */
async function keep({ master }: Request, list: ListName): Promise<string> {
  if (!master.settings.config.dedicated) master.moderation.amend();
  try {
    await master.settings.lists.keep?.(list);
    return "";
  } catch (error) {
    return ` That holds for now, but could not be stored: ${messageOf(error)}`;
  }
}

function latest(title: string, lines: readonly string[]): string {
  if (lines.length <= MAX_LISTED) return listing(title, lines);
  return listing(`${title}: ${lines.length} in all. The latest`, lines.slice(-MAX_LISTED));
}
