import type { ConsoleHooks, OperatorConsole } from "../console/hooks.ts";
import type { Lists } from "../lockstep/house/lists.ts";
import type { HouseRecord } from "../lockstep/house/records.ts";
import type { Machine } from "../lockstep/machine.ts";
import type { Charter, HouseRules } from "../wire/messages.ts";

/** What a dedicated server, or the menu, adds to a match. None of it is public. */
export interface ServerHooks extends ConsoleHooks {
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
  record?(record: HouseRecord): void;
  /** Called once the machine has its content, before it has a world or a port. */
  attach?(machine: Machine, console: OperatorConsole): void;
  /** Makes the machine the master of the match that it ran before, and says whether there was one. */
  resume?(machine: Machine, charter: Charter, choices: { batched: boolean }): boolean;
}
