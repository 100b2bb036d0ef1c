declare module "noise-handshake" {
  export default class Noise {
    constructor(pattern: "XX", isInitiator: boolean);
    readonly s: { readonly publicKey: Uint8Array };
    readonly rs: Uint8Array;
    readonly rx: Uint8Array;
    readonly tx: Uint8Array;
    readonly hash: Uint8Array;
    initialise(prologue: Uint8Array): void;
    send(payload?: Uint8Array): Uint8Array;
    recv(message: Uint8Array): Uint8Array;
  }
}

declare module "noise-handshake/cipher.js" {
  export default class Cipher {
    constructor(key: Uint8Array);
    decrypt(ciphertext: Uint8Array, associatedData: Uint8Array): Uint8Array;
  }
}
