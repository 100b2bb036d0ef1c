/** The kind of a `LockstrideError`. Branch on this, since messages can change and codes do not. */
export type ErrorCode =
  | "unreachable"
  | "unknown-invite"
  | "relay-refused"
  | "wrong-password"
  | "unverified"
  | "signed-out"
  | "name-taken"
  | "username-needed"
  | "unknown-player"
  | "banned"
  | "full"
  | "incompatible"
  | "not-allowed"
  | "invalid-game"
  | "invalid-option"
  | "invalid-address"
  | "invalid-command"
  | "invalid-state"
  | "bad-file"
  | "storage"
  | "port-in-use"
  | "queue-full"
  | "rate-limited"
  | "too-slow"
  | "too-large"
  | "timed-out"
  | "kicked"
  | "replaced"
  | "out-of-sync"
  | "game-error"
  | "aborted"
  | "closed";

/** @internal The cases of a code that the screens tell apart. */
export type ErrorCase =
  | (typeof REFUSAL_CASES)[number]
  | "coordinator"
  | "page"
  | "address"
  | "not-host"
  | "connection-lost"
  | "host-left"
  | "server-stopped"
  | "not-ready"
  | "objection"
  | "from-save"
  | "save-gone"
  | "not-kickable"
  | "not-registered"
  | "no-save";

/** @internal Those that a master can give as its reason. */
export const REFUSAL_CASES = [
  "by-admin",
  "voted-out",
  "barred",
  "idle",
  "held-up",
  "whitelist",
  "no-spectators",
  "spectators-full",
  "own-match",
  "has-seat",
  "unproven",
  "not-admitted",
] as const;

/** @internal What the screens need besides the code, to put a failure into a player's words. */
export interface ErrorDetail {
  readonly case?: ErrorCase | undefined;
  /** A person's or the rules' own, such as the reason for a ban. */
  readonly words?: string | undefined;
  readonly count?: number | undefined;
}

const BRAND = Symbol.for("lockstride.error");

/**
 * Every failure that Lockstride reports. The message says what to do next; `code` never changes.
 *
 * @example
 * try {
 *   await join(game, invite, { coordinator, password });
 * } catch (error) {
 *   if (error instanceof LockstrideError && error.code === "wrong-password") alert("Wrong password");
 *   else throw error;
 * }
 */
export class LockstrideError extends Error {
  override readonly name = "LockstrideError";
  readonly code: ErrorCode;
  /** @internal */
  declare readonly detail?: ErrorDetail;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** @internal */
  with(detail: ErrorDetail | undefined): this {
    return Object.defineProperty(this, "detail", { value: detail, configurable: true });
  }

  // A game module may load its own copy of the library, whose errors must still be recognised.
  /** @hidden */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return typeof value === "object" && value !== null && BRAND in value;
  }
}

/** Thrown by decoders for bytes that do not follow their format. It never crosses the public API. */
export class MalformedError extends Error {
  override readonly name = "MalformedError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A master that sends such a thing cannot be followed. */
export function unreadable(what: string, cause: string): LockstrideError {
  return new LockstrideError(
    "incompatible",
    `The host's ${what} cannot be read: ${cause}. Check that both run the same build of the game.`,
  );
}

/** For what a master has sent: turns a `MalformedError` into `unreadable`. */
export function readFromHost<T>(what: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof MalformedError ? unreadable(what, error.message) : error;
  }
}

export function invalidOption(message: string): LockstrideError {
  return new LockstrideError("invalid-option", message);
}

/** Nothing for bytes that the decoder refuses. */
export function unlessMalformed<T>(decode: () => T): T | undefined {
  try {
    return decode();
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}
