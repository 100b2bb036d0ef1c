import { equalBytes } from "@noble/ciphers/utils.js";
import type { Address } from "../base/address.ts";
import type { Platform } from "../base/platform.ts";
import { SEALED_OVERHEAD_BYTES } from "../wire/datagrams.ts";
import { CHALLENGE_BYTES } from "../wire/frames.ts";

const CHALLENGE_PERIOD_MS = 200;
const CHALLENGE_DATAGRAM_BYTES = SEALED_OVERHEAD_BYTES + 1 + CHALLENGE_BYTES;

/** Makes a new address prove that the peer receives there, before the link moves to it. */
export class Rebinding {
  private candidate: { readonly address: Address; readonly challenge: Uint8Array; creditBytes: number } | undefined;
  private highestCounter = -1;
  private challengedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly platform: Platform) {}

  /** The challenge, if any, that an authentic datagram from another address has earned. */
  challengeFor(address: Address, counter: number, datagramBytes: number): Uint8Array | undefined {
    // These datagrams stay out of the replay window, lest a copy shut out its original; so copies are caught here.
    if (counter <= this.highestCounter) return undefined;
    this.highestCounter = counter;
    const now = this.platform.now();
    const isDue = now - this.challengedAt >= CHALLENGE_PERIOD_MS;
    if (this.candidate?.address !== address) {
      if (!isDue) return undefined;
      this.candidate = { address, challenge: this.platform.randomBytes(CHALLENGE_BYTES), creditBytes: 0 };
    }
    this.candidate.creditBytes += datagramBytes;
    if (!isDue || this.candidate.creditBytes < CHALLENGE_DATAGRAM_BYTES) return undefined;
    this.candidate.creditBytes -= CHALLENGE_DATAGRAM_BYTES;
    this.challengedAt = now;
    return this.candidate.challenge;
  }

  isProved(address: Address, answer: Uint8Array): boolean {
    if (this.candidate?.address !== address || !equalBytes(answer, this.candidate.challenge)) return false;
    this.candidate = undefined;
    return true;
  }
}
