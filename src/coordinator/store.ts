import type { FleetAddress, Listing } from "../wire/coordinator.ts";
import type { SharedLimit } from "./accounts/contract.ts";
import { HttpError } from "./http.ts";
import type { Rate } from "./limits.ts";

/** How long, and how many, records outlive their hosts. The oldest go first. */
export const VACANT_LIFETIME_MS = 24 * 60 * 60 * 1000;
export const MAX_VACANT_RECORDS = 100_000;
export const MAX_STORED_BYTES = 256 * 1024 * 1024;

/** What the coordinator knows of one invite code. Times are milliseconds since 1970. */
export interface CodeRecord {
  readonly code: string;
  readonly matchId: string;
  /** The fingerprint of the machine that holds the code, or held it last. */
  readonly holder: string;
  readonly seats: readonly string[];
  /** Whether the match was in the list when it was last held. A guest who takes it over may keep it there. */
  readonly isPublished?: boolean;
  /** It began with a successor's bare word, when the coordinator had no record. Any former player can give that. */
  readonly isPresumed?: boolean;
  /** Of the fleet that runs the match. */
  readonly address?: FleetAddress | undefined;
  /** The Discord Activity whose match it is. Nobody outside it is told of the code. */
  readonly activity?: string | undefined;
  readonly tenure: Held | Vacant;
}

export interface Held {
  readonly state: "held";
  /** Names the holder's connection, so that the end of an earlier one changes nothing. */
  readonly sessionId: string;
  readonly listing: Listing;
  readonly updatedAt: number;
}

export interface Vacant {
  /**
   * The holder gave the code up, lost its connection, or was cut off by the coordinator's own restart. Or its coordinator
   * has left the cluster without a word, so that nothing is known of it. Or the matchmaker has chosen it, and it has yet to claim the code.
   */
  readonly state: "released" | "dropped" | "restored" | "orphaned" | "reserved";
  readonly since: number;
}

export interface ListQuery {
  readonly game: string;
  /** What a compatible game has. Left out, any will do. */
  readonly version: string | undefined;
  readonly scenario: number | undefined;
  readonly search: string;
  readonly tags: readonly string[];
  readonly limit: number;
  /** The `position` of the previous page's last entry. */
  readonly after: number;
}

export interface ListEntry {
  readonly code: string;
  readonly tenure: Held;
  readonly compatible: boolean;
  /** Rises along the list, and stays while others come and go. */
  readonly position: number;
}

/** One connection's word that its account plays under a code. */
export interface Presence {
  readonly accountId: string;
  readonly fingerprint: string;
  readonly code: string;
}

/** What a store rejects with while it cannot be reached. */
export class StoreUnavailableError extends HttpError {
  constructor() {
    const message = "The coordinator cannot reach its store (Redis). Running matches go on. Try again in a moment.";
    super(503, "unavailable", message, { "retry-after": "2" });
  }
}

/** Where codes, listings, presence and rate limits live. It is asynchronous so that several processes can share one. */
export interface Store {
  /** When it began, or last may have lost records. */
  readonly completeSince: number;
  /** Whether that was a loss, which hosts that are still connected will make good. */
  readonly hasForgotten: boolean;
  /** Called once it is back from such a loss. This process must then write again all that it holds. */
  onReturn: () => void;
  isReady(): boolean;
  read(code: string): Promise<CodeRecord | undefined>;
  /** Writes only if the code's record is still `expected`, as `read` gave it. */
  replace(expected: CodeRecord | undefined, next: CodeRecord): Promise<"written" | "changed" | "full">;
  /** Held public games: the compatible ones, then the rest, each in the order that they were listed. */
  list(query: ListQuery): Promise<ListEntry[]>;
  addPresence(sessionId: string, presence: Presence): Promise<void>;
  removePresence(sessionId: string, accountId: string): Promise<void>;
  presenceOf(accountIds: readonly string[]): Promise<Presence[]>;
  /** A token bucket for each key. It never rejects: while the store is away, each process counts for itself. */
  limit(name: string, rate: Rate): SharedLimit;
  close(): Promise<void>;
}
