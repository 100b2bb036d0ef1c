// The coordinator's secret, and the keys that are derived from it.

import { createHmac, randomBytes } from "node:crypto";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { decodeText } from "../base/decode-text.ts";
import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { parseJson } from "../base/text.ts";
import { systemCode } from "../platform/node/failures.ts";
import { unfinishedPath } from "../platform/node/storage.ts";

const FILE_NAME = "secret.json";
const FORMAT_VERSION = 1;
const MIN_SECRET_LENGTH = 16;

/** The given secret, else the data folder's, else one that ends with the process. */
export async function loadSecret(given: string | undefined, dataDir: string | undefined): Promise<Uint8Array> {
  return Buffer.from(given ?? (dataDir === undefined ? newSecret() : await secretIn(dataDir)));
}

/** A key for one purpose, which tells nothing of the secret or of the keys for others. */
export function keyFor(secret: Uint8Array, ...purpose: string[]): Buffer {
  return createHmac("sha256", secret).update(JSON.stringify(purpose)).digest();
}

/** The header by which a fleet, and each of its matches, is known. */
export function fleetAuthorization(fleetSecret: string): string {
  return `Bearer ${keyFor(Buffer.from(fleetSecret), "fleet").toString("hex")}`;
}

function newSecret(): string {
  return randomBytes(32).toString("hex");
}

async function secretIn(dataDir: string): Promise<string> {
  const path = join(dataDir, FILE_NAME);
  const bytes = await readOrCreate(dataDir, path).catch((cause) => {
    const fix = "Check that the data folder is a folder that this user may write to, on a disk with room.";
    throw new LockstrideError("storage", `Cannot read or write ${path} (${messageOf(cause)}). ${fix}`, { cause });
  });
  const { version, secret } = Object(parseJson(decodeText(bytes, path)));
  if (version === FORMAT_VERSION && typeof secret === "string" && secret.length >= MIN_SECRET_LENGTH) return secret;
  const fix = "Restore it, or delete it to get a new secret. No account depends on it.";
  throw new LockstrideError("bad-file", `${path} is damaged or from a newer version. ${fix}`);
}

/** A hard link appears whole or not at all, and never replaces a file, so of several processes one wins. */
async function readOrCreate(dataDir: string, path: string): Promise<Uint8Array> {
  try {
    return await readFile(path);
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
  }
  await mkdir(dataDir, { recursive: true });
  const draft = unfinishedPath(path);
  try {
    const text = `${JSON.stringify({ version: FORMAT_VERSION, secret: newSecret() })}\n`;
    await writeFile(draft, text, { mode: 0o600, flag: "wx", flush: true });
    await link(draft, path);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
  return readFile(path);
}

/** `demand` begins the refusal, which goes on with the length. */
export function checkSecret(secret: unknown, demand: string): string {
  if (typeof secret === "string" && secret.length >= MIN_SECRET_LENGTH) return secret;
  throw invalidOption(`${demand} at least ${MIN_SECRET_LENGTH} characters. Make one with: openssl rand -hex 32`);
}
