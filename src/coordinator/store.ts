import type { Listing } from "../wire/coordinator.ts";

/** What the coordinator knows of one invite code. Times are milliseconds since 1970. */
export interface CodeRecord {
  readonly code: string;
  readonly matchId: string;
  /** The fingerprint of the machine that holds the code, or held it last. */
  readonly holder: string;
  readonly seats: readonly string[];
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
  /** The holder gave the code up, lost its connection, or was cut off by the coordinator's own restart. */
  readonly state: "released" | "dropped" | "restored";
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

/** Where codes and listings live. It is asynchronous so that several processes can share one. */
export interface Store {
  read(code: string): Promise<CodeRecord | undefined>;
  /** Writes only if the code's record is still `expected`, as `read` gave it. */
  replace(expected: CodeRecord | undefined, next: CodeRecord): Promise<"written" | "changed" | "full">;
  /** Held public games: the compatible ones, then the rest, each in the order that they were listed. */
  list(query: ListQuery): Promise<ListEntry[]>;
}
