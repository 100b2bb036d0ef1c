import { createHash, createHmac, randomBytes } from "node:crypto";
import { equalBytes } from "@noble/ciphers/utils.js";
import { NO_BYTES } from "../base/bytes.ts";
import { encodeTicket, otherEndOf, TICKET_MAC_BYTES, type Ticket } from "../wire/relay.ts";

/** Long enough for a player to answer a question about consent, and for two clocks to differ a little. */
export const TICKET_LIFETIME_SECONDS = 120;

/** A relay as `GET /v1/relays` lists it. */
export interface RelayEntry {
  readonly id: number;
  /** `null` for the coordinator itself. */
  readonly url: string | null;
  readonly udpPort: number;
}

export type Secret = string | Uint8Array;

export function relayEntryOf(url: URL): RelayEntry {
  const udpPort = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  return { id: createHash("sha256").update(url.href).digest().readUInt32LE(), url: url.href, udpPort };
}

export function isGenuine(ticket: Ticket, secret: Secret): boolean {
  return equalBytes(ticket.mac, macOf(ticket, secret));
}

/** Issues tickets, for each relay in turn. A relay checks them with the secret alone. */
export class TicketOffice {
  private issued = 0;

  constructor(
    readonly relays: readonly RelayEntry[],
    private readonly secret: Secret,
    private readonly now: () => number,
  ) {}

  issue(): { own: Uint8Array; other: Uint8Array } | undefined {
    const relay = this.relays[this.issued++ % this.relays.length];
    if (!relay) return undefined;
    const expiresAtSeconds = Math.floor(this.now() / 1000) + TICKET_LIFETIME_SECONDS;
    const ticketFor = (endId: number): Uint8Array => {
      const terms = { relayId: relay.id, endId, expiresAtSeconds };
      return encodeTicket({ ...terms, mac: macOf(terms, this.secret) });
    };
    const endId = randomBytes(4).readUInt32LE();
    return { own: ticketFor(endId), other: ticketFor(otherEndOf(endId)) };
  }
}

function macOf(terms: Omit<Ticket, "mac">, secret: Secret): Uint8Array {
  const mac = createHmac("sha256", secret).update("lockstride relay ticket");
  return mac
    .update(encodeTicket({ ...terms, mac: NO_BYTES }))
    .digest()
    .subarray(0, TICKET_MAC_BYTES);
}
