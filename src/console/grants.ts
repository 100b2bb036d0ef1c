// From a name to the account or the identity key that a right is given to.

import { LockstrideError } from "../base/errors.ts";
import { ownersOf } from "../connect/account-lookup.ts";
import { describe } from "../game/wording.ts";
import type { Person } from "../lockstep/shared/access-lists.ts";
import type { Named } from "./naming.ts";
import { isStillLeading, type Request, refusal } from "./request.ts";

/** For a player who is here. An account's seat whose player has not come proves nothing. */
export function grantForPresent({ name, present, key }: Named): Person | undefined {
  if (!present || (present.seat?.reserved && !present.member && !present.verified)) return undefined;
  if (present.account) return { name, account: present.account };
  if (!key) throw refusal(`Nobody sits in the seat of ${name}. Try again while they play.`);
  return { name, key };
}

/** For the account that has the name at this moment. `otherwise` says how a guest gets the right. */
export async function grantForAbsent(request: Request, name: string, otherwise: string): Promise<Person> {
  const { master, member, networking } = request;
  const coordinator = networking.connector?.options.coordinator;
  if (!coordinator) throw refusal(`${name} is not here, and without a coordinator a name proves nothing. ${otherwise}`);
  const [owner] = await ownersOf(master.platform, coordinator, [name]).catch((error: unknown) => {
    if (!(error instanceof LockstrideError)) throw error;
    throw refusal(`The coordinator did not say whose name that is, so nothing has changed. ${error.message}`);
  });
  if (!isStillLeading(request)) throw refusal("This machine does not lead the match any more.");
  if (member && !(member.seat?.admin ?? master.settings.lists.isAdmin(member.identity)))
    throw refusal("You are no admin any more.");
  if (!owner) throw refusal(`No account is called ${describe(name)}. Try again once they have signed up. ${otherwise}`);
  return { name, account: owner.id };
}
