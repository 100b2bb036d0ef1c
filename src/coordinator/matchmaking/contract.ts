// One matchmaker has all of a cluster's queues in its memory. Each coordinator passes on what its searchers and fleets
// say, and says it all again to a new matchmaker. So nothing is stored, and nothing outlasts its connection.

import type { FromFleet, ToFleet } from "../../wire/fleet-socket.ts";
import type { SearchNews, SearchRequest } from "../../wire/search-socket.ts";

/** A request that its coordinator has checked. */
export interface Search extends Omit<SearchRequest, "kind" | "proof" | "publicKey" | "token" | "waitProof"> {
  readonly fingerprint: string;
  readonly account: { readonly id: string; readonly rating: number | undefined } | undefined;
  /** The IP address. */
  readonly host: string;
  /** Milliseconds since 1970. */
  readonly since: number;
  readonly needsFleet: boolean;
}

/** `client` names a connection, throughout the cluster. */
export type ToMatchmaker = { readonly client: string } & (
  | { readonly kind: "search"; readonly search: Search }
  | { readonly kind: "gone" }
  | FromFleet
);

export type Waiting = Omit<SearchNews<"waiting">, "waitProof">;
export type Outcome = Omit<SearchNews<"join">, "joinKey"> | SearchNews<"host" | "refused">;

/** The matchmaker takes this connection for dead. If it is not, closing it has the player search on over a new one. */
interface Forgotten {
  readonly kind: "forgotten";
}

export interface FromMatchmaker {
  readonly client: string;
  readonly message: Waiting | Outcome | Forgotten | ToFleet<"place">;
}

/** Somebody's connection, as the matchmaker reaches it. */
export interface Client {
  readonly id: string;
  /** Of the coordinator that has it. */
  readonly origin: string;
  send(message: FromMatchmaker["message"]): void;
}

export interface MatchmakerEvents {
  /** For the matchmaker in this process. A new `term` makes it forget everything. */
  asked(term: number, origin: string, messages: readonly ToMatchmaker[]): void;
  answered(messages: readonly FromMatchmaker[]): void;
  /** There is a new matchmaker, which knows nothing of this process's clients. */
  changed(term: number): void;
  /** The coordinators that are alive, if this one's matchmaker is the cluster's. Otherwise none. */
  alive(origins: readonly string[]): void;
}

/** The way between coordinators and the matchmaker. Messages keep their order, and are lost only ahead of `changed`. */
export interface MatchmakerBus {
  readonly isReady: boolean;
  serve(events: MatchmakerEvents): void;
  ask(message: ToMatchmaker): void;
  /** Only a coordinator that is in that `term` passes it on. */
  answer(term: number, origin: string, message: FromMatchmaker): void;
}

/** Of a coordinator that runs alone. */
export class LocalMatchmakerBus implements MatchmakerBus {
  readonly isReady = true;
  private events: MatchmakerEvents | undefined;

  serve(events: MatchmakerEvents): void {
    this.events = events;
  }

  ask(message: ToMatchmaker): void {
    queueMicrotask(() => this.events?.asked(0, "", [message]));
  }

  answer(_term: number, _origin: string, message: FromMatchmaker): void {
    this.events?.answered([message]);
  }
}
