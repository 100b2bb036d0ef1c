// The local player's identity, name and profile.

import { bytesToHex } from "@noble/hashes/utils.js";
import { extrasOf, type IdentityWish, type Platform, type RememberedIdentity, type Storage } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { fingerprintOf, keysFromIdentity } from "../link/keys.ts";
import type { Game } from "../lockstep/session/engine.ts";
import type { PlayerOptions } from "../lockstep/shared/local-player.ts";
import { passwordKey } from "../lockstep/shared/password.ts";
import type { JoinOptions } from "../options/options.ts";

import type * as Stored from "./stored-identity.ts";

export interface Player extends PlayerOptions {
  /** In a browser. */
  readonly remembered: Pick<RememberedIdentity, "visit" | "release"> | undefined;
}

/** Who is at this machine, from the options of `host` or `join`. */
export async function playerFor(
  rules: Rulebook,
  options: JoinOptions<AnyGame>,
  platform: Platform,
  storage: Storage | undefined,
  { place, save }: { place?: string; save?: Game | undefined } = {},
): Promise<Player> {
  const profile = checkValues(rules.profile, options.profile, "The profile", "invalid-option");
  const { storedIdentity } = extrasOf<typeof Stored>(platform);
  const lasting =
    options.identity ?? (storage && (await storedIdentity?.(storage, options.dataDir!, () => newIdentity(platform))));
  const wish: IdentityWish = { place, hasSeat: save && ((secret) => save.roster.of(keyOf(secret)) !== undefined) };
  const remembered = lasting === undefined ? await platform.rememberedIdentity?.(wish) : undefined;
  return {
    keys: keysFromIdentity(lasting ?? remembered?.secret ?? newIdentity(platform)),
    lasting: remembered?.isLasting ?? lasting !== undefined,
    otherKeys: remembered?.others.map(keyOf) ?? [],
    remembered,
    name: cleanText(options.account?.username ?? options.name ?? "").trim(),
    profile,
    spectate: options.spectate ?? false,
    hasAccount: options.account !== undefined,
    passwordKey: options.password ? passwordKey(options.password) : undefined,
    ticket: options.ticket,
    admit: options.admit,
  };
}

function keyOf(identity: string): string {
  return fingerprintOf(keysFromIdentity(identity).publicKey);
}

function newIdentity(platform: Platform): string {
  return bytesToHex(platform.randomBytes(32));
}
