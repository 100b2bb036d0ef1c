import { equalBytes } from "@noble/ciphers/utils.js";
import { TokenBucket } from "../../base/token-bucket.ts";
import {
  type Bind,
  encodeRelayControl,
  endIdOf,
  isFinal,
  otherEndOf,
  type PipeState,
  RELAY_KEEP_ALIVE_MS,
  RelayCode,
} from "../../wire/relay.ts";
import { AddressCount } from "../limits.ts";
import type { PipeSettings } from "./options.ts";
import { isGenuine, type Secret } from "./tickets.ts";

const MAX_ENDS_PER_ADDRESS = 1024;
export const END_TIMEOUT_MS = 6 * RELAY_KEEP_ALIVE_MS;
/** An end may send this share of a second's allowance at once. */
const BURST_SECONDS = 0.25;
/** Each datagram is charged for its IP and UDP headers too, so that tiny ones are not free. */
const DATAGRAM_OVERHEAD_BYTES = 28;
/** The others learn of a drain from their next keep-alive, so that not all ask for new tickets in one instant. */
const MAX_ENDS_TOLD_AT_ONCE = 1000;
/** Closed pipes take room too, until their tickets have expired. */
const RECORDS_PER_PIPE = 4;

/** The way to one end, which has shown that it receives there. */
export interface Path {
  /** Equal for datagrams from the same UDP address or the same WebSocket. */
  readonly key: unknown;
  readonly host: string;
  /** What a UDP address has echoed. */
  readonly cookie?: Uint8Array;
  send(datagram: Uint8Array): void;
}

interface End {
  readonly id: number;
  readonly token: Uint8Array;
  readonly expiresAt: number;
  readonly allowance: TokenBucket;
  readonly leaveCount: () => void;
  path: Path;
  serial: number;
  boundAt: number;
  sentBytes: number;
  peer: End | undefined;
}

/** Joins the two ends of each ticket, and forwards between them and nowhere else. */
export class Pipes {
  /** Bytes count the headers of IP and UDP. Dropped datagrams were over their end's rate. */
  readonly traffic = { datagrams: 0, bytes: 0, dropped: 0 };
  /** Open ones, and those that wait for their second end. */
  count = 0;
  isDraining = false;
  private readonly ends = new Map<number, End>();
  /** Closed pipes by the lower id of their ends, kept until their tickets could no longer be shown anyway. */
  private readonly spent = new Map<number, { state: PipeState; until: number }>();
  private readonly counts: AddressCount;

  constructor(
    private readonly settings: PipeSettings & { readonly limitScale: number },
    private readonly relayId: number,
    private readonly secret: Secret,
    private readonly now: () => number,
  ) {
    this.counts = new AddressCount(MAX_ENDS_PER_ADDRESS * settings.limitScale);
  }

  /** False if the data did not come by its end's path. The datagram is changed in place. */
  forward(datagram: Uint8Array, pathKey: unknown): boolean {
    const end = this.ends.get(endIdOf(datagram));
    if (!end || end.path.key !== pathKey) return false;
    const { peer } = end;
    const cost = datagram.length + DATAGRAM_OVERHEAD_BYTES;
    if (!peer) return true;
    if (!end.allowance.take(performance.now(), cost)) {
      this.traffic.dropped++;
      return true;
    }
    end.sentBytes += cost;
    if (end.sentBytes + peer.sentBytes > this.settings.quotaBytes) {
      this.closePipe(end, "quota");
    } else {
      this.traffic.datagrams++;
      this.traffic.bytes += cost;
      datagram[1]! ^= 1;
      peer.path.send(datagram);
    }
    return true;
  }

  pathOf(endId: number): Path | undefined {
    return this.ends.get(endId)?.path;
  }

  /** Answers with the pipe's state, and returns whether the end is bound. */
  bind(bind: Bind, path: Path): boolean {
    const state = this.stateAfter(bind, path);
    path.send(encodeRelayControl({ code: RelayCode.status, endId: bind.endId, token: bind.token, state }));
    return !isFinal(state);
  }

  leave(endId: number, token: Uint8Array): void {
    const end = this.ends.get(endId);
    if (end && equalBytes(token, end.token)) this.closePipe(end, "left");
  }

  /** Drops what has timed out. To be called every few seconds. */
  sweep(): void {
    const now = this.now();
    for (const end of this.ends.values()) {
      if (now - end.boundAt > END_TIMEOUT_MS) this.closePipe(end, "left");
      else if (!end.peer && now > end.expiresAt) this.closePipe(end, "expired");
    }
    for (const [pipeId, { until }] of this.spent) if (now > until) this.spent.delete(pipeId);
  }

  /** Takes no new pipes, and asks the open ones to move. They are served until they have. */
  drain(): void {
    this.isDraining = true;
    for (const end of [...this.ends.values()].slice(0, MAX_ENDS_TOLD_AT_ONCE)) tell(end, this.stateOf(end));
  }

  close(): void {
    this.isDraining = true;
    for (const end of this.ends.values()) this.closePipe(end, "stopped");
  }

  private stateAfter(bind: Bind, path: Path): PipeState {
    const end = this.ends.get(bind.endId);
    if (!end) return this.admit(bind, path);
    if (!equalBytes(bind.token, end.token)) return "used";
    if (bind.serial > end.serial) {
      end.serial = bind.serial;
      end.path = path;
      end.boundAt = this.now();
    }
    return this.stateOf(end);
  }

  private stateOf(end: End): PipeState {
    if (!end.peer) return "waiting";
    return this.isDraining ? "draining" : "open";
  }

  private admit({ endId: id, ticket, token, serial }: Bind, path: Path): PipeState {
    if (ticket.relayId !== this.relayId || !isGenuine(ticket, this.secret)) return "invalid";
    const expiresAt = ticket.expiresAtSeconds * 1000;
    const refusal = this.spent.get(pipeIdOf(id))?.state ?? (this.now() > expiresAt ? "expired" : undefined);
    if (refusal) return refusal;
    const peer = this.ends.get(otherEndOf(id));
    // Two pipes drew the same id.
    if (peer && peer.expiresAt !== expiresAt) return "used";
    if (!peer && this.isDraining) return "stopped";
    const { bytesPerSecond, maxPipes } = this.settings;
    const hasRoom =
      peer || (this.count < maxPipes && this.count + this.spent.size < RECORDS_PER_PIPE * Math.max(maxPipes, 1000));
    const leaveCount = hasRoom ? this.counts.enter(path.host) : undefined;
    if (!leaveCount) return "full";
    const allowance = new TokenBucket(bytesPerSecond, bytesPerSecond * BURST_SECONDS);
    const end = {
      id,
      token: token.slice(),
      expiresAt,
      allowance,
      leaveCount,
      path,
      serial,
      boundAt: this.now(),
      sentBytes: 0,
      peer,
    };
    this.ends.set(id, end);
    if (peer) {
      peer.peer = end;
      tell(peer, this.stateOf(peer));
    } else {
      this.count++;
    }
    return this.stateOf(end);
  }

  private closePipe(first: End, state: PipeState): void {
    this.count--;
    this.spent.set(pipeIdOf(first.id), { state, until: Math.max(first.expiresAt, this.now() + END_TIMEOUT_MS) });
    for (const end of first.peer ? [first, first.peer] : [first]) {
      this.ends.delete(end.id);
      end.leaveCount();
      tell(end, state);
    }
  }
}

function pipeIdOf(endId: number): number {
  return Math.min(endId, otherEndOf(endId));
}

function tell({ id, token, path }: End, state: PipeState): void {
  path.send(encodeRelayControl({ code: RelayCode.status, endId: id, token, state }));
}
