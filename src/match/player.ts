// The local player's identity, name and profile.

import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { NOT_TEXT, textDecoderFor } from "../base/decode-text.ts";
import { LockstrideError } from "../base/errors.ts";
import type { IdentityWish, Platform, RememberedIdentity, Storage } from "../base/platform.ts";
import { cleanText } from "../base/text.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { fingerprintOf, keysFromIdentity } from "../link/keys.ts";
import type { SavedGame } from "../lockstep/replica/world.ts";
import type { PlayerOptions } from "../lockstep/shared/local-player.ts";
import { passwordKey } from "../lockstep/shared/password.ts";
import type { JoinOptions } from "../options/options.ts";

const IDENTITY_FILE = "identity.key";
const IDENTITY_VERSION = 1;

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
  { place, save }: { place?: string; save?: SavedGame | undefined } = {},
): Promise<Player> {
  const profile = checkValues(rules.profile, options.profile, "The profile", "invalid-option");
  const lasting = options.identity ?? (storage && (await storedIdentity(platform, storage, options.dataDir!)));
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
  };
}

function keyOf(identity: string): string {
  return fingerprintOf(keysFromIdentity(identity).publicKey);
}

function newIdentity(platform: Platform): string {
  return bytesToHex(platform.randomBytes(32));
}

async function storedIdentity(platform: Platform, storage: Storage, dataDir: string): Promise<string> {
  const stored = await storage.read(IDENTITY_FILE);
  if (!stored) {
    const identity = newIdentity(platform);
    await storage.write(IDENTITY_FILE, utf8ToBytes(`lockstride-identity-${IDENTITY_VERSION} ${identity}\n`), {
      secret: true,
    });
    return identity;
  }
  const damaged = (cause: string): LockstrideError =>
    new LockstrideError("bad-file", `${IDENTITY_FILE} in ${dataDir} is ${cause}.`);
  let text: string;
  try {
    text = textDecoderFor(stored).decode(stored);
  } catch {
    throw damaged(`${NOT_TEXT}, or restore it from a backup`);
  }
  const [, version, identity] = /^\s*lockstride-identity-(\d+)\s+(\S+)\s*$/.exec(text) ?? [];
  if (Number(version) > IDENTITY_VERSION) {
    throw new LockstrideError(
      "incompatible",
      `${IDENTITY_FILE} in ${dataDir} is from a newer Lockstride. Update this one.`,
    );
  }
  if (identity && /^[0-9a-f]{64}$/i.test(identity)) return identity.toLowerCase();
  throw damaged("damaged. Restore it from a backup, or remove it to get a new identity");
}
