import type { ConsoleHooks, OperatorConsole } from "../console/hooks.ts";
import type { Founding } from "../lockstep/peer.ts";
import type { LocalReplica } from "../lockstep/replica/local-replica.ts";
import type { AccessLists, ListsData } from "../lockstep/shared/access-lists.ts";
import type { AuditRecord, Journal } from "../lockstep/shared/audit.ts";
import type { PackedContent } from "../lockstep/shared/content.ts";
import type { HouseRules, MatchConfig } from "../wire/messages.ts";
import type { RunningMatch } from "./parts.ts";

/** A server runs the rules in its own thread. */
export type ServedMatch = Omit<RunningMatch, "replica"> & { readonly replica: Readonly<LocalReplica> };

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
  readonly lists?: AccessLists;
  /** The lists of a match whose seats a queue has reserved. Nobody's being ready starts it. */
  readonly reserved?: ListsData | undefined;
  /** Of the invite code that the coordinator has reserved for it. */
  readonly successorSecret?: Uint8Array;
  readonly journal?: Journal | undefined;
  readonly record?: (record: AuditRecord) => void;
  /** The content to use instead of the given. */
  content?(given: PackedContent): PackedContent | undefined;
  /** The match that the server ran before, if there was one, under the settings of this start. */
  resume?(config: MatchConfig, batched: boolean): Omit<Founding, "lists"> | undefined;
  /** Called once the match has its world, before its first turn and before it has a port. */
  attach?(match: ServedMatch, console: OperatorConsole): void;
}
