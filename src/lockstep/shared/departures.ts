import type { Link } from "../../link/link.ts";
import { encodePacket } from "../../wire/packets.ts";
import type { RosterView } from "../session/roster.ts";

/** Copies stand in for acknowledgements, so that a dead standby link does not hold up a leave. */
const SIGN_OFF_COPIES = 3;

/**
 * The seats whose players have signed off, until their removal is sealed. A sign-off to a master that is going too
 * would be lost, and the others would wait out the seat's hold; so it also goes over the standby links.
 */
export class Departures {
  /** By fingerprint, the incarnation that left. Its player may be back in another. */
  private readonly incarnations = new Map<string, number>();

  constructor(private readonly roster: () => RosterView | undefined) {}

  has(fingerprint: string): boolean {
    const incarnation = this.incarnations.get(fingerprint);
    return incarnation !== undefined && incarnation === this.roster()?.heldBy(fingerprint)?.incarnation;
  }

  /** False if the far end never had a seat. `isKnown` says whether it is where that seat's player should be. */
  note({ fingerprint }: Link, isKnown: () => boolean): boolean {
    const seat = this.roster()?.of(fingerprint);
    if (seat?.held && isKnown()) this.incarnations.set(fingerprint, seat.incarnation);
    return seat !== undefined;
  }

  /** Forgets the removed seats, which a load may bring back as absent ones. */
  prune(): void {
    for (const fingerprint of this.incarnations.keys())
      if (!this.has(fingerprint)) this.incarnations.delete(fingerprint);
  }
}

/** Signs this peer off on links that its role does not. */
export function announceDeparture(links: readonly Link[]): void {
  const signOff = encodePacket({ kind: "signOff", successor: null });
  for (const link of links) for (let copy = 0; copy < SIGN_OFF_COPIES; copy++) link.sendPacket(signOff);
}
