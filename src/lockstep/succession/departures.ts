import type { Link } from "../../link/link.ts";
import { encodePacket } from "../../wire/packets.ts";
import type { Machine } from "../machine.ts";

/** Copies stand in for acknowledgements, so that a dead standby link does not hold up a leave. */
const SIGN_OFF_COPIES = 3;

/**
 * The seats whose players have signed off, until their removal is sealed. A sign-off to a master that is going too
 * would be lost, and the others would wait out the seat's hold; so it also goes over the standby links.
 */
export class Departures {
  /** By fingerprint, the session that left. Its player may be back in another. */
  private readonly sessions = new Map<string, number>();

  constructor(private readonly machine: Machine) {}

  has(fingerprint: string): boolean {
    const session = this.sessions.get(fingerprint);
    return session !== undefined && session === this.machine.world?.roster.heldBy(fingerprint)?.session;
  }

  /** Signs this machine off on the links that its role does not. */
  announce(): void {
    const { peers, role, seat } = this.machine;
    const signOff = encodePacket({ kind: "signOff", successor: null });
    const links = seat ? peers.links().filter((link) => !role.owns(link)) : [];
    for (const link of links) for (let copy = 0; copy < SIGN_OFF_COPIES; copy++) link.sendPacket(signOff);
  }

  /** False if the far end never had a seat. */
  note(link: Link): boolean {
    const { directory, role, world } = this.machine;
    const seat = world?.roster.of(link.fingerprint);
    if (seat?.held && (role.owns(link) || directory.identify(link))) this.sessions.set(link.fingerprint, seat.session);
    return seat !== undefined;
  }

  /** Forgets the removed seats, which a load may bring back as absent ones. */
  prune(): void {
    for (const fingerprint of this.sessions.keys()) if (!this.has(fingerprint)) this.sessions.delete(fingerprint);
  }
}
