// What a member is told of the match. Secrets and addresses go only to those who could take over, and so need them.

import type { Contact, Message } from "../../wire/messages.ts";
import type { Needs } from "../shared/context.ts";
import { hidesAddresses } from "../shared/directory.ts";
import type { Member } from "./member.ts";

type Deps = Needs<"dialler" | "settings">;
type Told = Omit<Message<"settings">, "kind">;

export function settingsFor({ dialler, settings: { config, lists } }: Deps, member: Member): Told {
  const listing = { ...config.listing, invite: dialler.coordinator?.invite() ?? config.listing.invite };
  if (!config.dedicated && !member.isSpectator)
    return { config: { ...config, listing }, lists: lists.data as Told["lists"] };
  return {
    config: {
      ...config,
      passwordKey: undefined,
      seatPass: undefined,
      listing: { ...listing, successorSecret: undefined, hasPassword: config.passwordKey !== undefined },
    },
  };
}

export function addressFor({ dialler, settings }: Deps, member: Member, address: string): string {
  return member.isSpectator && hidesAddresses(settings.config, dialler.isSignalled) ? "" : address;
}

export function contactsFor(deps: Deps, member: Member, contacts: Contact[]): Contact[] {
  if (!member.isSpectator) return contacts;
  return contacts.map((it) => ({ ...it, voter: it.fingerprint, address: addressFor(deps, member, it.address) }));
}
