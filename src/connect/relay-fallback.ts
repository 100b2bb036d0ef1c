import type { Address } from "../base/address.ts";
import type { Link } from "../link/link.ts";
import { decodeTicket } from "../wire/relay.ts";
import { MAX_SUSPECTS } from "../wire/relay-requests.ts";
import type { Signal } from "../wire/signals.ts";
import type { Call, CallServices } from "./call.ts";

const RETRY_MS = 2000;
/** Between tries to move. It grows, since the silence may be the peer's own. */
const FIRST_MOVE_GAP_MS = 700;
const MAX_MOVE_GAP_MS = 5000;
const TURN_RETRY_MS = 8000;

/** How far the relay has come, in words for a failure's message. */
export type RelayState =
  | "it was not reached"
  | "you were still being asked"
  | "you declined to use it"
  | "the other side was still being asked"
  | "the other side declined to use it"
  | "the coordinator offers none"
  | "it did not connect"
  | "it connected, but the other side did not answer";

interface RelayedCall extends Pick<Call, "id" | "isEnded" | "signal" | "relayedPipe" | "openTurn"> {
  readonly link: Link;
  usesRtc(): boolean;
  closeRelayed(): void;
  offer(address: Address): void;
}

/** The caller's last resort: it obtains consent and tickets, and moves the pipe when its relay fails or drains. */
export class RelayFallback {
  state: RelayState = "it was not reached";
  /** When to try for a link that is not open yet. */
  dueAt = Number.POSITIVE_INFINITY;
  private isTrying = false;
  private moveAt = 0;
  private moveGapMs = 0;
  private turnAt = 0;
  private turnRounds = 0;
  private latestRelay: number | undefined;
  private suspects: number[] = [];

  constructor(
    private readonly services: CallServices,
    private readonly call: RelayedCall,
  ) {}

  review(now: number): void {
    const { services, call } = this;
    const { link } = call;
    const pipe = services.relayed.get(call.id);
    if (this.isTrying) return;
    if (!link.isOpen) {
      if (now >= this.dueAt) void this.try();
    } else if (pipe?.address !== link.address || !pipe.needsLeg(link.rttMs)) {
      this.moveAt = this.moveGapMs = 0;
    } else if (now >= this.moveAt && services.client.isConnected) {
      this.suspect(this.latestRelay);
      this.moveGapMs = Math.min(MAX_MOVE_GAP_MS, 1.5 * this.moveGapMs || FIRST_MOVE_GAP_MS);
      this.moveAt = now + this.moveGapMs;
      void this.try();
    }
  }

  replied({ reply }: Signal<"relayReply">): void {
    const { services, call } = this;
    const now = services.platform.now();
    if (reply !== "accepted") {
      this.state = reply === "asking" ? "the other side was still being asked" : "the other side declined to use it";
      call.closeRelayed();
    } else if (services.consent.isGiven && call.usesRtc() && now >= this.turnAt) {
      this.turnAt = now + TURN_RETRY_MS;
      void this.tryTurn(this.turnRounds++);
    }
  }

  private async try(): Promise<void> {
    const { services, call } = this;
    const { client, consent, platform } = services;
    const isMove = call.link.isOpen;
    const isWanted = () => !call.isEnded && call.link.isOpen === isMove;
    const isUrgent = services.isUrgent();
    this.isTrying = true;
    if (consent.isGiven === undefined && isUrgent) this.state = "you were still being asked";
    const isGiven = await consent.obtain(isUrgent);
    const tickets = isGiven && isWanted() ? await client.relayTickets(this.suspects) : undefined;
    this.isTrying = false;
    this.dueAt = platform.now() + RETRY_MS;
    if (!isWanted()) return;
    // Even without tickets, the other side's consent is needed for TURN.
    const asksPeer = tickets || (isGiven && call.usesRtc() && (await client.turnServer()));
    if (!asksPeer) {
      this.state = isGiven ? "the coordinator offers none" : "you declined to use it";
      return;
    }
    if (!this.state.startsWith("the other side")) this.state = "it did not connect";
    call.signal({ kind: "relay", call: call.id, ticket: tickets?.[1], isUrgent });
    if (!tickets) return;
    const relayId = decodeTicket(tickets[0])?.relayId;
    call.relayedPipe().add((events) => services.relays.open(tickets[0], events), {
      opened: () => this.opened(relayId),
      troubled: () => this.suspect(relayId),
    });
  }

  /** The relay's leg stays in use until this one has opened, and for good if it never does. */
  private async tryTurn(round: number): Promise<void> {
    const server = await this.services.client.turnServer();
    if (server) this.call.openTurn(round, true, server, () => this.opened(undefined));
  }

  private opened(relayId: number | undefined): void {
    const { services, call } = this;
    this.state = "it connected, but the other side did not answer";
    this.dueAt = services.platform.now() + 2 * RETRY_MS;
    this.latestRelay = relayId;
    if (this.moveGapMs > 0 && !call.isEnded) services.client.report({ rung: "relayed", outcome: "moved" });
    call.offer(services.relayed.get(call.id)!.address);
  }

  private suspect(relayId: number | undefined): void {
    if (relayId === undefined) return;
    this.suspects = [...this.suspects.filter((id) => id !== relayId), relayId].slice(-MAX_SUSPECTS);
  }
}
