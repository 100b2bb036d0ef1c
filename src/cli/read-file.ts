import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";

/** Above the largest replay that a match writes. */
const MAX_FILE_BYTES = 2 ** 30;

/** The bytes of a FILE argument. */
export async function readFileArgument(argument: string, what: string): Promise<Uint8Array> {
  const path = resolve(argument);
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile()) throw invalidOption(`There is no file at ${path}. Give ${what}.`);
  if (found.size > MAX_FILE_BYTES) throw new LockstrideError("bad-file", `${path} is too large to be ${what}.`);
  return readFile(path).catch((cause) => {
    throw new LockstrideError("bad-file", `Cannot read ${path} (${messageOf(cause)}).`, { cause });
  });
}
