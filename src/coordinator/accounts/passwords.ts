import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "../../wire/passwords.ts";
import { invalid } from "./refusals.ts";

const SALT_BYTES = 16;
const HASH_BYTES = 32;
const MAX_MEMORY_BYTES = 256 * 1024 * 1024;
const STORED = /^\$scrypt\$ln=(\d+),r=(\d+),p=(\d+)\$([^$]+)\$([^$]+)$/;

/** `ln` is the base-2 logarithm of scrypt's N. */
export interface Cost {
  readonly ln: number;
  readonly r: number;
  readonly p: number;
}

/** 32 MiB a hash. One of the settings that OWASP gives as equally strong. */
export const SCRYPT_COST: Cost = { ln: 15, r: 8, p: 3 };

/** Stored in place of a hash once the operator has reset the account. */
export const NO_PASSWORD_FITS = "!";

export function checkNewPassword(password: string): string {
  if (password.length >= MIN_PASSWORD_LENGTH && password.length <= MAX_PASSWORD_LENGTH) return password;
  throw invalid(`A password has ${MIN_PASSWORD_LENGTH} to ${MAX_PASSWORD_LENGTH} characters.`);
}

/** In the PHC string format, so that each hash names its own cost. */
export async function hashPassword(password: string, cost: Cost): Promise<string> {
  const salt = randomBytes(SALT_BYTES);
  const parts = [salt, await derive(password, salt, cost)].map((bytes) => bytes.toString("base64").replace(/=+$/, ""));
  return `$scrypt$ln=${cost.ln},r=${cost.r},p=${cost.p}$${parts.join("$")}`;
}

/** Without a stored hash it does the same work at `cost`, so that the time does not tell. */
export async function isPassword(password: string, stored: string | null | undefined, cost: Cost): Promise<boolean> {
  const [, ln, r, p, salt, hash] = STORED.exec(stored ?? "") ?? [];
  if (!salt || !hash) return hashPassword(password, cost).then(() => false);
  const derived = await derive(password, Buffer.from(salt, "base64"), { ln: Number(ln), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(hash, "base64"));
}

/** On Node's thread pool. Keyboards differ in how they compose accents, so the text is normalised. */
function derive(password: string, salt: Buffer, { ln, r, p }: Cost): Promise<Buffer> {
  const options = { N: 2 ** ln, r, p, maxmem: MAX_MEMORY_BYTES };
  return new Promise((resolve, reject) => {
    scrypt(password.normalize("NFKC"), salt, HASH_BYTES, options, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}
