// @noble's ready-made `x25519` is this same ladder, plus all of Ed25519 to make public keys faster. That is 7 kB more
// for every page, and its tables take longer to build than a player's few keys take without them.
import { pow } from "@noble/curves/abstract/modular.js";
import { montgomery } from "@noble/curves/abstract/montgomery.js";

const P = 2n ** 255n - 19n;

/** X25519 with the parameters of RFC 7748, section 5. Throws for a key of low order. */
export const x25519 = /* @__PURE__ */ montgomery({
  P,
  type: "x25519",
  powPminus2: (x) => pow(x, P - 2n, P),
  adjustScalarBytes(bytes) {
    const scalar = new Uint8Array(bytes);
    scalar[0]! &= 248;
    scalar[31]! &= 127;
    scalar[31]! |= 64;
    return scalar;
  },
});
