import type { Log } from "../platform/node/log.ts";
import type { UdpPort } from "../platform/node/udp.ts";
import type { Accounts, SharedLimit } from "./accounts/contract.ts";
import type { Connection } from "./connection.ts";
import type { InviteRegistry } from "./invite-registry.ts";
import type { RelayManager } from "./relays/manager.ts";
import type { Store } from "./store.ts";

/** What the sessions of one coordinator share. */
export interface SessionContext {
  readonly registry: InviteRegistry;
  readonly store: Store;
  readonly accounts: Accounts;
  readonly login: "optional" | "required";
  readonly secret: Uint8Array;
  readonly relays: RelayManager;
  /** By IP address, across the cluster. */
  readonly limits: Readonly<Record<"wrongCodes" | "newCodes", SharedLimit>>;
  readonly udpPort: number;
  readonly probePort: UdpPort;
  readonly log: Log;
  readonly now: () => number;
  forward(from: SessionHandle, to: string, payload: Uint8Array): void;
}

/** One connection of a machine that has proved its key. */
export interface SessionHandle {
  readonly id: string;
  readonly fingerprint: string;
  readonly connection: Connection;
  /** For a failure that is the coordinator's own fault. */
  fail(error: unknown): void;
}
