// The names that guests go by. The master settles them, since engines differ in their Unicode tables.

import { nameKey } from "../../base/text.ts";
import type { Identity } from "../session/identity.ts";
import { formsOf } from "../session/look-alikes.ts";
import { tagsOf } from "../shared/access-lists.ts";
import type { Needs } from "../shared/context.ts";
import type { Members } from "./members.ts";

/** What a master without a seat goes by when it speaks. */
export function ownName({ self }: Needs<"self">): string {
  return self.options.name || "server";
}

/** Like `freeName`, but a name that the guest did not choose must not bring another's ban or mute with it. */
export function guestName(
  { settings, timeline }: Needs<"settings" | "timeline">,
  guest: Identity,
  alsoTaken: readonly string[],
): string {
  const { name: wanted, key } = guest;
  for (const taken = [...alsoTaken]; ; ) {
    const name = timeline.session.roster.freeName(wanted, taken);
    const isTainted = [settings.lists.bans, settings.lists.muted].some((list) =>
      list.find(tagsOf({ name })).some((it) => !it.scope && it.key !== key),
    );
    if (!isTainted || nameKey(name) === nameKey(wanted)) return name;
    taken.push(name);
  }
}

/**
 * Gives each member without a seat a name that is nobody else's, so that chat and the console cannot mistake them.
 * A guest keeps it until a seat or an account takes it.
 */
export function settleNames(deps: Needs<"self" | "settings" | "timeline">, members: Members): void {
  const { ownSeat, session } = deps.timeline;
  const unseated = members.all.filter(({ seat }) => !seat);
  if (unseated.length === 0) return;
  const names = unseated.map(({ name }) => name);
  if (!ownSeat) names.push(ownName(deps));
  const owners = unseated.filter(({ identity }) => identity.verified);
  const owned = new Set(owners.flatMap(({ name }) => formsOf(name)));
  for (const member of unseated) {
    const { name, identity } = member;
    const isOwned =
      formsOf(name).some((form) => owned.has(form)) ||
      session.roster.passesForHeld(name) ||
      session.roster.passesForAccount(name);
    if (identity.verified || (name && !isOwned)) continue;
    member.rename(guestName(deps, identity, names));
    names.push(member.name);
  }
}
