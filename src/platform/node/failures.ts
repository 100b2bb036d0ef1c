// Turns the system's errors into messages that name the cause.

import { LockstrideError, messageOf } from "../../base/errors.ts";

/** The system's name for a failure, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** For a `catch` that expects the system to refuse, and must not hide a function that this runtime lacks. */
export function rethrowIfMissing(error: unknown): undefined {
  // Not every TypeError: Deno throws those for bad input too.
  const isMissing = error instanceof TypeError && error.message.includes("is not a function");
  if (isMissing || systemCode(error) === "ERR_NOT_IMPLEMENTED") throw error;
}

export function listenFailure(cause: unknown, port: number, bind: string | undefined): LockstrideError {
  if (cause instanceof LockstrideError) return cause;
  switch (systemCode(cause)) {
    case "EADDRINUSE":
      return new LockstrideError(
        "port-in-use",
        `Port ${port} is in use. Stop the program that has it, or choose another port (0 picks a free one).`,
        { cause },
      );
    case "EACCES":
    case "EPERM":
      return new LockstrideError(
        "not-allowed",
        `This user may not listen on port ${port}. Choose a port from 1024 to 65535, or 0 for any free one.`,
        { cause },
      );
    case "EADDRNOTAVAIL":
    case "EAFNOSUPPORT":
    case "EINVAL":
    case "ENOTFOUND":
    case "EAI_AGAIN":
      return new LockstrideError(
        "invalid-address",
        `Cannot bind to ${JSON.stringify(bind)}, which is not an address of this machine. Give one that is, such as ` +
          "127.0.0.1, or leave bind out to listen on all of them.",
        { cause },
      );
    default:
      return new LockstrideError(
        "not-allowed",
        `Cannot listen on port ${port}: ${messageOf(cause)}. Check the system's limit of open files and its firewall.`,
        { cause },
      );
  }
}

/** A name with several addresses fails with an error that has a code and no message. */
export function connectionFailure(error: unknown): string {
  return messageOf(error) || (systemCode(error) ?? "the connection failed");
}
