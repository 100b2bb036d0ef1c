import { LockstrideError } from "../base/errors.ts";

/** Refuses a name that could lead out of the data folder on any system. Windows ignores trailing dots and spaces. */
export function checkFileName(name: string): void {
  if (name.split("/").some((part) => /^[. ]*$|[\\:\p{Cc}]/u.test(part))) {
    throw new LockstrideError(
      "storage",
      `${JSON.stringify(name)} is not a name inside the data folder. Use a plain name, with "/" between folders.`,
    );
  }
}
