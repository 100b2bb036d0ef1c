// From the name that an admin typed to the player whom it means.

import { nameKey } from "../base/text.ts";
import { describe, suggest } from "../game/wording.ts";
import type { Attendee } from "../lockstep/master/moderation.ts";
import type { Identity } from "../lockstep/session/identity.ts";
import { identityOf } from "../lockstep/session/roster.ts";
import { MAX_NAME_LENGTH } from "../wire/limits.ts";
import { type Request, refusal } from "./request.ts";
import { misuse } from "./words.ts";

export interface Named {
  /** As the match knows it, or else as it was typed. */
  readonly name: string;
  /** By seat or key, rather than by name. */
  readonly isPicked: boolean;
  /** Here now, or holding a seat. */
  readonly present: Attendee | undefined;
  /** Here now, or the last player who went by that name. */
  readonly known: Identity | undefined;
  /** That player's identity key, as a list may hold it. A seat whose key has gone to another seat has none. */
  readonly key: string | undefined;
}

export const FINGERPRINT = /^[0-9a-f]{32}$/;
const PICK = /^#(\d+|[0-9a-f]{32})(\s|$)/;

/** Reads a name, `#3` for whoever holds seat 3, or `#` and the identity key of somebody who is here. */
export function readName(request: Request): Named {
  const isPicked = PICK.test(request.words.unread.trimStart());
  const { name, present } = findAttendee(request);
  const known = present ?? lastCalled(request, name);
  return {
    name: known?.name ?? name,
    isPicked,
    present,
    known,
    key: known && FINGERPRINT.test(known.key) ? known.key : undefined,
  };
}

function findAttendee({ master, words }: Request): Pick<Named, "name" | "present"> {
  const line = words.unread;
  const typed = words.need("a player's name");
  const { attendees } = master.moderation;
  if (!words.wasQuoted && PICK.test(typed)) {
    const picked = typed.slice(1);
    const isKey = FINGERPRINT.test(picked);
    const present = attendees.find(({ key, seat }) => (isKey ? key === picked : seat?.seat === Number(picked)));
    if (!present && isKey) throw refusal("That person has left.");
    if (!present) throw refusal(`No person holds seat ${picked}. /players lists the seats.`);
    return { name: present.name, present };
  }
  const key = nameKey(typed);
  if (key === "" || typed.length > MAX_NAME_LENGTH) throw misuse(`A name has 1 to ${MAX_NAME_LENGTH} characters.`);
  // Without this, "/ban Bo Jr" would ban Bo, for the reason "Jr".
  const isMeant = ({ name }: Attendee) => nameKey(name) !== key && `${nameKey(line)} `.startsWith(`${nameKey(name)} `);
  const longer = words.wasQuoted ? undefined : attendees.find(isMeant);
  if (longer) throw misuse(`Put the name in quotes, to tell ${describe(longer.name)} from ${describe(typed)}.`);

  return { name: typed, present: attendees.find(({ name }) => nameKey(name) === key) };
}

function lastCalled({ master }: Request, name: string): Identity | undefined {
  const key = nameKey(name);
  const former = master.timeline.session.roster.all.filter(
    (seat) => !seat.held && !seat.computer && nameKey(seat.name) === key,
  );
  const last = former.findLast(({ reserved }) => reserved) ?? former.at(-1);
  return last && identityOf(last);
}

export function readPresent(request: Request): Attendee {
  const { name, present } = findAttendee(request);
  if (present) return present;
  const names = request.master.moderation.attendees.map((it) => it.name);
  throw refusal(`${describe(name)} is not here. ${names.length > 0 ? suggest(name, names) : "Nobody is."}`);
}
