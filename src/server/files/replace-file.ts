import { realpath } from "node:fs/promises";
import { LockstrideError, messageOf } from "../../base/errors.ts";
import { ifMissing, writeAtomically } from "../../platform/node/storage.ts";

/** `writeAtomically` for a file that the operator looks after: a symbolic link and the file's mode are kept. */
export async function replaceFile(given: string, bytes: Uint8Array, mayReplace?: () => boolean): Promise<boolean> {
  try {
    const path = (await realpath(given).catch(ifMissing)) ?? given;
    return await writeAtomically(path, bytes, { keepsMode: true, mayReplace });
  } catch (cause) {
    const fix = "Check that this user may write to its folder, and that the disk has room.";
    throw new LockstrideError("storage", `Cannot write ${given} (${messageOf(cause)}). ${fix}`, { cause });
  }
}
