import type { LeaveReason } from "../../game/types.ts";

interface Who {
  readonly name: string;
  /** The fingerprint of the identity key. */
  readonly key: string;
  readonly verified: boolean;
  /** The id of a verified player's account. */
  readonly account?: string | undefined;
  readonly address?: string | undefined;
  /** Unproven, so not for the log. */
  readonly otherKeys?: readonly string[] | undefined;
}

/** What a master notes for its operator's log. Every text is clean, and none holds a password. */
export type AuditRecord =
  /** `seat` is absent for a spectator. "returned" took a held seat back. */
  | ({ readonly kind: "joined" | "returned"; readonly seat: number | undefined } & Who)
  | ({ readonly kind: "left"; readonly seat: number | undefined; readonly reason: LeaveReason } & Who)
  | ({ readonly kind: "refused"; readonly code: string; readonly reason: string } & Who)
  /** A console command that needs an admin, whether it was allowed or not. `by` is a player's name, or a door. */
  | {
      readonly kind: "command";
      readonly by: string;
      readonly line: string;
      readonly outcome: "done" | "refused";
      readonly reply: string;
    };

/** Where a dedicated server keeps its turns. */
export interface Journal {
  /** Called before the turn is sent or run. `seatsChange` if it seats or removes a player. Never throws. */
  sealed(turn: Uint8Array, seatsChange: boolean): void;
}
