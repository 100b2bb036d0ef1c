// The two processes of a system that runs many matches of the army game.
import type { Experience } from "../army/player.ts";
import type { Usage } from "../systems/system.ts";

export const PLAYERS = 4;
export const UNITS = 200;
/** One match in so many has one player who is a whole machine, on which delay is measured. */
export const MEASURED_EVERY = 5;

export interface Address {
  readonly coordinator: string;
  readonly port: number;
}

export interface ManyServer {
  /** Returns the port. */
  serve(coordinator: string): Promise<number>;
  /** `ticks` are those of all matches. A fault is a desync, or a match that failed. */
  read(): Usage & { matches: number; connected: number; ticks: number; faults: number };
  liveBytes(): number;
}

export interface ManyPlayers {
  /** Returns how many matches there are, which is fewer if the server takes no more. */
  growTo(matches: number, address: Address): Promise<number>;
  /** What the whole machines met. The light players give orders all the time. */
  play(durationMs: number): Promise<Experience[]>;
  /** `bytesDown` is the mean of the light players so far, without the headers of IP, UDP and TCP. */
  read(): Usage & { bytesDown: number };
}
