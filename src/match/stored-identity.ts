// The identity key in a data folder.

import { utf8ToBytes } from "@noble/hashes/utils.js";
import { NOT_TEXT, textDecoderFor } from "../base/decode-text.ts";
import { LockstrideError } from "../base/errors.ts";
import type { Storage } from "../base/platform.ts";

const IDENTITY_FILE = "identity.key";
const IDENTITY_VERSION = 1;

export async function storedIdentity(storage: Storage, dataDir: string, make: () => string): Promise<string> {
  const stored = await storage.read(IDENTITY_FILE);
  if (!stored) {
    const identity = make();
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
