import { isLoopback } from "../base/address.ts";
import type { AnyGame } from "../game/types.ts";
import { listOf } from "../game/wording.ts";
import type { AccessLists } from "../lockstep/shared/access-lists.ts";
import type { ServerConfig } from "./config.ts";

/** What is set up in a way that will not do what the operator probably expects. */
export function configWarnings({ rcon, isRegistered }: ServerConfig<AnyGame>, lists: AccessLists): string[] {
  const warnings: string[] = [];
  const byName = lists.admins.entries.filter(({ key }) => !key).map(({ name }) => name);
  if (byName.length > 0 && !isRegistered) {
    warnings.push(
      `The admin list cannot take effect for ${listOf(byName)}: anyone can type a name, so it counts only once a ` +
        "coordinator has verified the account. Give --coordinator URL. Or grant by identity key: type /promote NAME " +
        'while that player is in, or list { "username": NAME, "key": KEY } with the key that the log shows on joining.',
    );
  }
  const { allowed, isAllowListOn } = lists;
  if (isAllowListOn && allowed.size === 0) {
    warnings.push("The whitelist is on and empty, so only admins get in. Type /whitelist add NAME.");
  } else if (!isAllowListOn && allowed.size > 0) {
    warnings.push("The whitelist has names but is off. Type /whitelist enable, or give --use-server-whitelist.");
  } else if (isAllowListOn && !isRegistered && allowed.entries.some(({ key }) => !key)) {
    warnings.push(
      "Without a coordinator, a name on the whitelist lets nobody in, since anyone can type one. Give --coordinator " +
        "URL, or type /whitelist add NAME KEY with the key that the log shows when that player is refused.",
    );
  }
  if (rcon && !isLoopback(rcon.bind)) {
    warnings.push(`RCON is open on ${rcon.bind}, and is not encrypted. Keep it behind a firewall or a tunnel.`);
  }
  return warnings;
}
