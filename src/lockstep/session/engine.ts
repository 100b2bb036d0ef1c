import type { Refusal } from "../../base/rules.ts";
import type { SeatedPlayer } from "../../game/rulebook.ts";
import type { LeaveReason } from "../../game/types.ts";
import type { RosterView } from "./roster.ts";

/** Whose a command is. A seat numbers its commands from 1 in each incarnation of its player. */
export interface Origin {
  readonly seat: number;
  readonly incarnation: number;
  readonly sequence: number;
}

/** Notes are read when a turn is over, and by then the seat may be gone or have another number. */
export type Sender = Origin & { readonly fingerprint: string | undefined };

/** What a turn did to the session. */
export type SessionNote =
  /** A seat's command was taken from the log, whatever becomes of it. */
  | { readonly kind: "sealed"; readonly sender: Sender }
  /** `sender` is absent for the master's orders, and for a seat that was never known. */
  | ({ readonly kind: "refused"; readonly sender: Sender | undefined; readonly bytes: Uint8Array } & Refusal)
  | { readonly kind: "seatsChanged" | "newMaster" | "inquiry" | "trial" };

/** A game ready to be played, with its seats. To a session, its state is bytes. */
export interface Game<State = Uint8Array> {
  readonly seed: string;
  readonly checksum: number;
  readonly options: Record<string, unknown>;
  readonly roster: RosterView;
  readonly simulation: State;
}

/** The game, as a session sees it. */
export interface Engine {
  /** Replaces the game, or with nothing, drops it. A game that is refused changes nothing. */
  load(game: Game | undefined): Refusal | undefined;
  setSeats(roster: RosterView): void;
  /** False if the game has ended, and takes no player. */
  join(player: SeatedPlayer, isReturning: boolean): boolean;
  leave(player: SeatedPlayer, reason: LeaveReason): void;
  /** A seat's command. It waits for the tick that it names, or while the game stands still, for the next. */
  command(origin: Origin, bytes: Uint8Array): Refusal | undefined;
  /** An admin's command from the console, which runs at once. Without a seat it is the server's. */
  adminCommand(seat: number | undefined, bytes: Uint8Array): Refusal | undefined;
  /** For a seat that goes. Its waiting commands run now, or while the game stands still, are refused. */
  settle(seat: number, reason: string): void;
  note(note: SessionNote): void;
}

const ignore = (): undefined => undefined;

/** For the session by which a peer orders and paces turns. It does not wait for the game. */
export const NO_ENGINE: Engine = {
  load: ignore,
  setSeats: ignore,
  join: () => true,
  leave: ignore,
  command: ignore,
  adminCommand: ignore,
  settle: ignore,
  note: ignore,
};
