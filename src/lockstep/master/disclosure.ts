// What a member is told of the match. Secrets and addresses go only to those who could take over, and so need them.

import type { Contact, Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import type { Member } from "./member.ts";

type Settings = Omit<Message<"amendment">, "kind">;

export function settingsFor({ charter, dialler, lists }: Machine, member: Member): Settings {
  const listing = { ...charter!.listing, invite: dialler.invite?.() ?? charter!.listing.invite };
  if (!charter!.dedicated && !member.isSpectator) {
    return { charter: { ...charter!, listing }, lists: lists.data as Settings["lists"] };
  }
  return {
    charter: {
      ...charter!,
      passwordKey: undefined,
      seatPass: undefined,
      listing: { ...listing, heirSecret: undefined, hasPassword: charter!.passwordKey !== undefined },
    },
  };
}

/** With a coordinator a spectator finds a new master by its key. Without one, an address is its only way. */
export function hidesAddresses({ charter, dialler }: Machine): boolean {
  return dialler.isSignalled || charter!.listing.heirSecret !== undefined;
}

export function contactsFor(machine: Machine, member: Member, contacts: Contact[]): Contact[] {
  if (!member.isSpectator) return contacts;
  return contacts.map((it) => ({ ...it, voter: it.fingerprint, address: hidesAddresses(machine) ? "" : it.address }));
}
