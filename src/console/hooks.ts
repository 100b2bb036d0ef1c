// What a dedicated server gives to the console, and gets from it.

/** A key of `/config`. */
export interface Setting {
  /** In lower case with hyphens, the first being the one that is shown. Underscores are read as hyphens. */
  readonly names: readonly [string, ...string[]];
  /** Its value is neither shown nor logged. */
  readonly isSecret?: boolean;
  get(): string;
  /** Throws a `LockstrideError` that says what the value should have been. */
  set(value: string): void;
}

/**
 * Runs a console line with an admin's rights, and resolves to the reply. A refusal rejects, as `not-allowed`.
 * `source` says who asked, for the log.
 */
export type OperatorConsole = (line: string, source: string) => Promise<string>;

export interface ConsoleHooks {
  readonly settings?: readonly Setting[];
  /** Answers `/quit`. It is called after the reply has been sent. */
  quit?(): void;
}
