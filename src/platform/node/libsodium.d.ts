// The package has no types. Its functions are C's: a pointer is a place in HEAPU8, and a length is two numbers, low and high.
declare module "libsodium" {
  interface Sodium {
    readonly HEAPU8: Uint8Array;
    _malloc(bytes: number): number;
    _crypto_aead_chacha20poly1305_ietf_encrypt(...args: number[]): number;
    _crypto_aead_chacha20poly1305_ietf_decrypt(...args: number[]): number;
  }
  export default function load(options: { getRandomValue(): number }): Promise<Sodium>;
}
