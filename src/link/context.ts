import type { Address } from "../base/address.ts";
import type { Platform } from "../base/platform.ts";
import type { RuleId } from "../base/rules.ts";
import type { KeyPair } from "./keys.ts";
import type { Link, Stream } from "./link.ts";
import type { Pacer } from "./pacer.ts";

export type CloseCause = "peer" | "wrong-key" | "version" | "overflow";

/** One handler for all links. It is never called from inside a call to the endpoint or a link. */
export interface EndpointEvents {
  /** The handshake is done, dialled or accepted. Precedes the link's packets and messages. */
  opened(link: Link): void;
  packet(link: Link, bytes: Uint8Array): void;
  message(link: Link, stream: Stream, bytes: Uint8Array): void;
  /** Part of a message of several fragments has arrived. */
  progress(link: Link, stream: Stream, receivedBytes: number, totalBytes: number): void;
  /** Not raised after the link's own `close()` or `abort()`. */
  closed(link: Link, cause: CloseCause): void;
  dropped(rule: RuleId): void;
}

/** What an endpoint lends to its links and handshakes. */
export interface Context {
  readonly platform: Platform;
  readonly keys: KeyPair;
  /** These never throw. */
  readonly events: EndpointEvents;
  /** Shared by the transfers of all links. */
  readonly bulk: Pacer;
  send(datagram: Uint8Array, to: Address): void;
  /** Counts the users of an address, so that the socket can release it after the last. */
  retain(address: Address): void;
  release(address: Address): void;
  /** The link is closing, or closed. */
  unlist(link: Link): void;
  /** The link will send and raise nothing more. */
  forget(link: Link): void;
}
