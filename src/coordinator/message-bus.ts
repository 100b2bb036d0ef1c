import type { HolderStatus } from "./invite-registry.ts";

/** Something for a machine, from a coordinator that does not have its connection. */
export type BusMessage =
  | { readonly kind: "signal"; readonly from: string; readonly fromHost: string; readonly payload: Uint8Array }
  | { readonly kind: "displace"; readonly code: string; readonly reason: string }
  | { readonly kind: "hostClosed"; readonly fingerprint: string }
  | { readonly kind: "replace" };

/** This process's machines, as the other coordinators reach them. */
export interface Subscribers {
  fingerprints(): Iterable<string>;
  deliver(fingerprint: string, note: BusMessage): void;
  localHolderStatus(fingerprint: string, code: string): Promise<HolderStatus>;
}

/** The way to machines that are connected to the cluster's other coordinators. */
export interface MessageBus {
  serve(subscribers: Subscribers): void;
  /** Once it resolves, what is sent to the machine arrives here. */
  enter(fingerprint: string): Promise<void>;
  leave(fingerprint: string): void;
  /** Like a datagram, it may be lost. */
  send(fingerprint: string, note: BusMessage): void;
  holderStatus(fingerprint: string, code: string): Promise<HolderStatus>;
  /** Whether another coordinator has the machine. */
  isElsewhere(fingerprint: string): Promise<boolean>;
}

/** Of a coordinator that runs alone. */
export const NO_BUS: MessageBus = {
  serve() {},
  async enter() {},
  leave() {},
  send() {},
  holderStatus: async () => "absent",
  isElsewhere: async () => false,
};
