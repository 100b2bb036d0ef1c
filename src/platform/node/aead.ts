// libsodium's ChaCha20-Poly1305, in WebAssembly. It allocates nothing, where OpenSSL's and the portable one do for each datagram.

import { randomInt } from "node:crypto";
import loadSodium from "libsodium";
import type { Aead } from "../../link/cipher.ts";
import { MAX_DATAGRAM_BYTES, SEALED_HEADER_BYTES, TAG_BYTES } from "../../wire/datagrams.ts";

const KEY_BYTES = 32;
const NONCE_BYTES = 12;
/** The link keeps its own limit. This one guards the memory. */
const ROOM_BYTES = 2 * MAX_DATAGRAM_BYTES;

export async function loadAead(): Promise<Aead> {
  const sodium = await loadSodium({ getRandomValue: () => randomInt(2 ** 32) });
  const keyAt = sodium._malloc(KEY_BYTES + NONCE_BYTES + ROOM_BYTES);
  const nonceAt = keyAt + KEY_BYTES;
  const headerAt = nonceAt + NONCE_BYTES;
  const textAt = headerAt + SEALED_HEADER_BYTES;
  // Nothing else is allocated, so the memory never moves.
  const heap = sodium.HEAPU8;
  const encrypt = sodium._crypto_aead_chacha20poly1305_ietf_encrypt;
  const decrypt = sodium._crypto_aead_chacha20poly1305_ietf_decrypt;

  function prepare(key: Uint8Array, nonce: Uint8Array, datagram: Uint8Array): void {
    if (datagram.length > ROOM_BYTES) throw new RangeError(`a datagram has ${datagram.length} bytes`);
    heap.set(key, keyAt);
    heap.set(nonce, nonceAt);
    heap.set(datagram, headerAt);
  }

  return {
    seal(key, nonce, plaintext, datagram) {
      prepare(key, nonce, datagram);
      heap.set(plaintext, textAt);
      encrypt(textAt, 0, textAt, plaintext.length, 0, headerAt, SEALED_HEADER_BYTES, 0, 0, nonceAt, keyAt);
      datagram.set(heap.subarray(headerAt, headerAt + datagram.length));
    },
    open(key, nonce, datagram) {
      prepare(key, nonce, datagram);
      const length = datagram.length - SEALED_HEADER_BYTES;
      const status = decrypt(textAt, 0, 0, textAt, length, 0, headerAt, SEALED_HEADER_BYTES, 0, nonceAt, keyAt);
      return status === 0 ? heap.slice(textAt, textAt + length - TAG_BYTES) : undefined;
    },
  };
}
