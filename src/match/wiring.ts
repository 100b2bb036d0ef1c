import type { Lists } from "../lockstep/house/lists.ts";
import type { HouseRecord } from "../lockstep/house/records.ts";
import type { Machine } from "../lockstep/machine.ts";
import type { Charter, HouseRules } from "../wire/messages.ts";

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
 * `door` says who asked, for the log.
 */
export type OperatorConsole = (line: string, door: string) => Promise<string>;

/** What a dedicated server, or the menu, adds to a match. None of it is public. */
export interface Wiring {
  readonly house?: Partial<HouseRules>;
  /** Whether a LAN search finds the match. Default: by its visibility. */
  readonly isOnLan?: boolean;
  /** Who may pause, where that differs from `controls`. */
  readonly pausing?: "everyone" | "admins";
  /** Also without the option `lobby`, since the screens have one. */
  readonly waitsForStart?: boolean;
  /** What `settingsOf` gave the page before this one. It is checked. */
  readonly keptSettings?: unknown;
  readonly lists?: Lists;
  readonly settings?: readonly Setting[];
  /** Answers `/quit`. It is called after the reply has been sent. */
  quit?(): void;
  record?(record: HouseRecord): void;
  /** Called once the machine has its content, before it has a world or a port. */
  attach?(machine: Machine, console: OperatorConsole): void;
  /** Makes the machine the master of the match that it ran before, and says whether there was one. */
  resume?(machine: Machine, charter: Charter, choices: { batched: boolean }): boolean;
}
