import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { SEALED_HEADER_BYTES, SEALED_OVERHEAD_BYTES, type Sealed, writeSealedHeader } from "../wire/datagrams.ts";
import type { SessionKeys } from "./noise.ts";

// Used only within one call, so all links share it.
const nonce = new Uint8Array(12);
const nonceView = new DataView(nonce.buffer);

/** A buffer for each datagram is much of a master's work, so datagrams are cut from larger ones. */
const SLAB_BYTES = 16 * 1024;
let slab = new ArrayBuffer(0);
let slabUsed = 0;

/** ChaCha20-Poly1305 on whole datagrams, whose header is the associated data. */
export interface Aead {
  /** Fills in a datagram that has its header. */
  seal(key: Uint8Array, nonce: Uint8Array, plaintext: Uint8Array, datagram: Uint8Array): void;
  /** Nothing if the tag is wrong. */
  open(key: Uint8Array, nonce: Uint8Array, datagram: Uint8Array): Uint8Array | undefined;
}

export const portableAead: Aead = {
  seal(key, nonce, plaintext, datagram) {
    const cipher = chacha20poly1305(key, nonce, datagram.subarray(0, SEALED_HEADER_BYTES));
    datagram.set(cipher.encrypt(plaintext), SEALED_HEADER_BYTES);
  },
  open(key, nonce, datagram) {
    const cipher = chacha20poly1305(key, nonce, datagram.subarray(0, SEALED_HEADER_BYTES));
    try {
      return cipher.decrypt(datagram.subarray(SEALED_HEADER_BYTES));
    } catch {
      return undefined;
    }
  },
};
let aead = portableAead;

/** For a platform that has a faster one. Open links go on with it, since it gives the same bytes. */
export function useAead(faster: Aead): void {
  aead = faster;
}

/** Noise's transport encryption, with the datagram's counter as the nonce and its header as associated data. */
export class Cipher {
  /** The counter of the next datagram to be sealed. */
  counter = 0;

  constructor(
    private readonly keys: SessionKeys,
    private readonly remoteLinkId: number,
  ) {}

  seal(code: Sealed["code"], plaintext: Uint8Array): Uint8Array {
    const datagram = allocate(plaintext.length + SEALED_OVERHEAD_BYTES);
    writeSealedHeader(datagram, code, this.remoteLinkId, this.counter);
    aead.seal(this.keys.sendKey, nonceOf(this.counter++), plaintext, datagram);
    return datagram;
  }

  /** Nothing if the tag is wrong. */
  open(sealed: Sealed, counter: number): Uint8Array | undefined {
    return aead.open(this.keys.receiveKey, nonceOf(counter), sealed.bytes);
  }
}

function allocate(length: number): Uint8Array {
  if (slabUsed + length > slab.byteLength) [slab, slabUsed] = [new ArrayBuffer(SLAB_BYTES), 0];
  slabUsed += length;
  return new Uint8Array(slab, slabUsed - length, length);
}

function nonceOf(counter: number): Uint8Array {
  nonceView.setUint32(4, counter, true);
  nonceView.setUint32(8, counter / 2 ** 32, true);
  return nonce;
}
