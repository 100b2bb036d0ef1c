import type { Address } from "../base/address.ts";
import type { Platform } from "../base/platform.ts";
import type { RuleId } from "../base/rules.ts";
import type { KeyPair } from "./keys.ts";
import type { Pacer } from "./pacer.ts";

export type CloseCause = "peer" | "wrong-key" | "version" | "overflow";

/** What an endpoint lends to its links and handshakes. */
export interface Context {
  readonly platform: Platform;
  readonly keys: KeyPair;
  /** Never throws. */
  readonly events: { dropped(rule: RuleId): void };
  /** Shared by the transfers of all links. */
  readonly bulk: Pacer;
  send(datagram: Uint8Array, to: Address): void;
  /** Counts the users of an address, so that the socket can release it after the last. */
  retain(address: Address): void;
  release(address: Address): void;
}
