// The one place that names the curve's code, so that the fault simulator can put Node's faster one in its place.
export { x25519 } from "@noble/curves/ed25519.js";
