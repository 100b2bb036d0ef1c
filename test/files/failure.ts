import { expect } from "vitest";

/** Matches a `LockstrideError`. */
export function failure(code: string, message: RegExp): Error {
  return expect.objectContaining({ name: "LockstrideError", code, message: expect.stringMatching(message) });
}
