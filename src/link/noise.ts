// Noise_XX_25519_ChaChaPoly_SHA256:
//   -> e
//   <- e, ee, s, es
//   -> s, se
import { chacha20poly1305 } from "@noble/ciphers/chacha.js";
import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { NO_BYTES } from "../base/bytes.ts";
import { TAG_BYTES } from "../wire/datagrams.ts";
import { KEY_BYTES, type KeyPair } from "./keys.ts";
import { x25519 } from "./x25519.ts";

/** Exactly as long as a hash, so it is the first one as it stands. */
const PROTOCOL_NAME = "Noise_XX_25519_ChaChaPoly_SHA256";
const SEALED_KEY_BYTES = KEY_BYTES + TAG_BYTES;
/** A third message can be wrong in a way that only a scalar multiplication shows. */
const MAX_COSTLY_FAILURES = 3;

export interface SessionKeys {
  readonly sendKey: Uint8Array;
  readonly receiveKey: Uint8Array;
  readonly remoteKey: Uint8Array;
  readonly handshakeHash: Uint8Array;
}

/** The specification's SymmetricState. Messages are read on a copy, so that a forged one spoils nothing. */
class Transcript {
  private constructor(
    private hash: Uint8Array,
    private chainingKey: Uint8Array,
    private key: Uint8Array,
    private nonce: number,
  ) {}

  static afterFirstMessage(prologue: Uint8Array, ephemeralKey: Uint8Array): Transcript {
    const name = utf8ToBytes(PROTOCOL_NAME);
    const transcript = new Transcript(name, name, NO_BYTES, 0);
    for (const part of [prologue, ephemeralKey, NO_BYTES]) transcript.mixHash(part);
    return transcript;
  }

  copy(): Transcript {
    return new Transcript(this.hash, this.chainingKey, this.key, this.nonce);
  }

  mixHash(data: Uint8Array): void {
    this.hash = sha256(concatBytes(this.hash, data));
  }

  mixSharedSecret(own: KeyPair, remoteKey: Uint8Array): void {
    [this.chainingKey, this.key] = this.derive(x25519.getSharedSecret(own.secretKey, remoteKey));
    this.nonce = 0;
  }

  encrypt(plaintext: Uint8Array): Uint8Array {
    const ciphertext = this.nextCipher().encrypt(plaintext);
    this.mixHash(ciphertext);
    return ciphertext;
  }

  decrypt(ciphertext: Uint8Array): Uint8Array {
    const plaintext = this.nextCipher().decrypt(ciphertext);
    this.mixHash(ciphertext);
    return plaintext;
  }

  split(isInitiator: boolean, remoteKey: Uint8Array): SessionKeys {
    const [first, second] = this.derive(NO_BYTES);
    const [sendKey, receiveKey] = isInitiator ? [first, second] : [second, first];
    return { sendKey, receiveKey, remoteKey, handshakeHash: this.hash };
  }

  private derive(material: Uint8Array): [Uint8Array, Uint8Array] {
    const output = hkdf(sha256, material, this.chainingKey, NO_BYTES, 2 * KEY_BYTES);
    return [output.slice(0, KEY_BYTES), output.slice(KEY_BYTES)];
  }

  private nextCipher() {
    const nonce = new Uint8Array(12);
    nonce[4] = this.nonce++;
    return chacha20poly1305(this.key, nonce, this.hash);
  }
}

export interface SecondMessage {
  readonly remoteKey: Uint8Array;
  readonly payload: Uint8Array;
  /** Shows the initiator's identity, so call it only for a welcome `remoteKey`. */
  finish(): { third: Uint8Array; keys: SessionKeys };
}

export class Initiator {
  readonly first: Uint8Array;
  private readonly transcript: Transcript;

  constructor(
    prologue: Uint8Array,
    private readonly identity: KeyPair,
    private readonly ephemeral: KeyPair,
  ) {
    this.first = ephemeral.publicKey;
    this.transcript = Transcript.afterFirstMessage(prologue, this.first);
  }

  /** Nothing for a message that is not authentic. */
  readSecond(message: Uint8Array): SecondMessage | undefined {
    const transcript = this.transcript.copy();
    const remoteEphemeral = message.subarray(0, KEY_BYTES);
    try {
      transcript.mixHash(remoteEphemeral);
      transcript.mixSharedSecret(this.ephemeral, remoteEphemeral);
      const remoteKey = transcript.decrypt(message.subarray(KEY_BYTES, KEY_BYTES + SEALED_KEY_BYTES));
      transcript.mixSharedSecret(this.ephemeral, remoteKey);
      const payload = transcript.decrypt(message.subarray(KEY_BYTES + SEALED_KEY_BYTES));
      const finish = () => {
        const sealedKey = transcript.encrypt(this.identity.publicKey);
        transcript.mixSharedSecret(this.identity, remoteEphemeral);
        const third = concatBytes(sealedKey, transcript.encrypt(NO_BYTES));
        return { third, keys: transcript.split(true, remoteKey) };
      };
      return { remoteKey, payload, finish };
    } catch {
      return undefined;
    }
  }
}

export class Responder {
  private costlyFailures = 0;

  private constructor(
    readonly second: Uint8Array,
    private readonly transcript: Transcript,
    private readonly ephemeral: KeyPair,
  ) {}

  /** Nothing for a first message that is no usable key. */
  static answer(
    prologue: Uint8Array,
    identity: KeyPair,
    ephemeral: KeyPair,
    first: Uint8Array,
    payload: Uint8Array,
  ): Responder | undefined {
    const transcript = Transcript.afterFirstMessage(prologue, first);
    try {
      transcript.mixHash(ephemeral.publicKey);
      transcript.mixSharedSecret(ephemeral, first);
      const sealedKey = transcript.encrypt(identity.publicKey);
      transcript.mixSharedSecret(identity, first);
      const second = concatBytes(ephemeral.publicKey, sealedKey, transcript.encrypt(payload));
      return new Responder(second, transcript, ephemeral);
    } catch {
      return undefined;
    }
  }

  /** Nothing for a message that is not authentic. */
  readThird(message: Uint8Array): SessionKeys | undefined {
    if (this.costlyFailures >= MAX_COSTLY_FAILURES) return undefined;
    const transcript = this.transcript.copy();
    let remoteKey: Uint8Array | undefined;
    try {
      remoteKey = transcript.decrypt(message.subarray(0, SEALED_KEY_BYTES));
      transcript.mixSharedSecret(this.ephemeral, remoteKey);
      transcript.decrypt(message.subarray(SEALED_KEY_BYTES));
      return transcript.split(false, remoteKey);
    } catch {
      if (remoteKey) this.costlyFailures++;
      return undefined;
    }
  }
}
