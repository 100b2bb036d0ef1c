import type { RuleId } from "../base/rules.ts";
import type { Link, Stream } from "../link/link.ts";
import type { Message } from "../wire/messages.ts";
import type { Packet } from "../wire/packets.ts";

/** After this long without a datagram, a machine counts as silent. */
export const SILENCE_MS = 2000;

export type Stance = Message<"stance">;

/** What a player says to the master outside the turns. */
export type Request = Message<"chat" | "voteKick" | "voteSkip" | "waitLonger" | "console">;

/**
 * What a machine is doing now: leading the match (`Master`), following it (`Follower`), or looking for a master
 * (`Seeker`). The receiving methods return the rule that the input breaks, if any.
 */
export interface Role {
  /** Anything but "settled" overrides the status that the world gives. */
  readonly condition: "settled" | "catching-up" | "reconnecting";
  /** It is the master, or has been welcomed by one. */
  readonly isLinked?: boolean;
  /** Tells a `Master` without its class, which a page that joins fetches later. */
  readonly isMaster?: true;
  /** To the master. */
  readonly roundTripMs?: number;
  /** The part of this machine's stance that depends on the role. */
  stance(): Pick<Stance, "role"> & Partial<Stance>;
  /** Whether the link carries the match, as opposed to being a standby or a stranger's. */
  owns(link: Link): boolean;

  /** Called once the role is the machine's. */
  start(): void;
  /** Ten times a second, and whenever a link opens or closes or a stance arrives. */
  review(now: number): void;
  /** The process did not run for a while. */
  thawed?(frozenMs: number): void;
  packet(link: Link, packet: Packet): RuleId | undefined;
  message(link: Link, message: Message): RuleId | undefined;
  progress?(link: Link, stream: Stream, receivedBytes: number, totalBytes: number): void;

  /** The outbox has a new command. */
  commandAdded?(): void;
  /** A turn has loaded another game, and the outbox has given up the commands for the last one. */
  gameLoaded?(): void;
  /** False if it cannot be passed on now. */
  request(request: Request): boolean;
  /** Says goodbye to the others, before the machine closes. */
  signOff?(): void;
  stop(): void;
}
