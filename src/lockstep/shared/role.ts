// What a peer can be doing, and how one role hands over to the next. Only `Peer` constructs roles.

import type { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import type { LeaveReason } from "../../game/types.ts";
import type { Link, Stream } from "../../link/link.ts";
import type { Message } from "../../wire/messages.ts";
import type { Packet } from "../../wire/packets.ts";
import type { Joined } from "./membership.ts";

export type PeerStatus = Message<"peerStatus">;
/** The part of a peer's status that depends on its role. */
export type RoleStatus = Pick<PeerStatus, "role"> & Partial<PeerStatus>;

/** What a player says to the master outside the turns. */
export type Request = Message<"chat" | "voteKick" | "voteSkip" | "waitLonger" | "console">;

/** What is known of why the master is not heard. `Match` says what each means. */
export type Outage = "host" | "link" | "own" | "unknown";

/** Where a peer was told to join. */
export interface Destination {
  readonly name: string;
  /** A link on its way there, or nothing if there is nowhere to dial yet. */
  dial(): Link | undefined;
  /** The reason to give up, once it is time to. `wasNotMaster` if the peer there said that it does not lead. */
  failure(waitedMs: number, wasNotMaster: boolean): LockstrideError | undefined;
}

/** How a master was lost. It lasts until a master has welcomed this peer. */
export interface Loss {
  readonly heardAt: number;
  readonly roundTripMs: number;
  /** Whether this peer was caught up and in sync. */
  readonly wasFit: boolean;
  /** Its connection to the coordinator closed as it fell silent, so it is not waited for. */
  readonly hasClosed?: boolean;
  /** The master said goodbye, or stepped down. */
  readonly ended?: "left" | "stepped down";
  /** Whom it named to follow. */
  readonly successor?: string | undefined;
  readonly votesOut?: boolean;
  /** How much longer than the hold the players chose to wait for it. */
  readonly extraMs?: number;
}

/** The master that another takes over from. */
export interface Predecessor {
  readonly fingerprint: string;
  readonly heardAt: number;
  /** Given if its seat is not to be held. */
  readonly removal: LeaveReason | undefined;
}

export interface ToConnecting {
  readonly to: "connecting";
  readonly destination: Destination;
  readonly startedAt: number;
  readonly dialledAt?: number;
  readonly wasNotMaster?: boolean;
}

export interface ToFollower {
  readonly to: "follower";
  readonly link: Link;
  /** What to go back to if that master does not welcome this peer. */
  readonly fallback: ToConnecting | ToElecting;
}

export interface ToElecting extends Pick<Joined, "settings"> {
  readonly to: "electing";
  readonly loss: Loss;
}

export interface ToMaster extends Joined {
  readonly to: "master";
  readonly epoch: number;
  readonly predecessor?: Predecessor | undefined;
  /** After a desync has split the match: the fingerprints of the seats that are on the other sides. */
  readonly splitFrom?: readonly string[];
}

export type Transition =
  ToConnecting | ToFollower | ToElecting | ToMaster | { readonly to: "closed"; readonly cause: LockstrideError };

/** What comes of an input: a new role, the rule that the input breaks, or nothing. */
export type Reaction = Transition | RuleId | undefined;

export interface Role {
  readonly kind: Exclude<Transition["to"], "closed">;
  /** Anything but "settled" overrides the status that the session gives. */
  readonly condition: "settled" | "catching-up" | "reconnecting";
  /** It is the master, or has been welcomed by one. */
  readonly isLinked?: boolean;
  /** A follower's way to its master. */
  readonly upstream?: { readonly link: Link; readonly bufferMs: number };
  /** When the turn after the session's is due here, if the role knows. */
  readonly nextTurnAt?: number | undefined;
  readonly outage?: Outage;
  status(): RoleStatus;
  /** Whether the link carries the match, as opposed to being a standby or a stranger's. */
  owns(link: Link): boolean;

  start(now: number): Transition | undefined;
  /** Ten times a second, and whenever a link opens or closes or a peer's status arrives. */
  review(now: number): Transition | undefined;
  /** The process did not run for a while. */
  resumed?(suspendedMs: number): void;
  packet(link: Link, packet: Packet): Reaction;
  message(link: Link, message: Message): Reaction;
  progress?(link: Link, stream: Stream, receivedBytes: number, totalBytes: number): void;

  /** The outbox has a new command. */
  commandAdded?(): void;
  /** False if it cannot be passed on now. */
  request?(request: Request): boolean;
  /** Says goodbye to the others, before the peer closes. */
  signOff?(): void;
  /** `cause` is given if the peer closes. */
  stop?(cause?: LockstrideError): void;
}

const nothing = (): undefined => undefined;

/** Until a peer has been told to join or to lead. */
export const NO_ROLE: Role = {
  kind: "connecting",
  condition: "reconnecting",
  status: () => ({ role: "doubting" }),
  owns: () => false,
  start: nothing,
  review: nothing,
  packet: nothing,
  message: nothing,
};
