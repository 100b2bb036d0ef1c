import type { Address } from "../base/address.ts";
import type { Endpoint } from "../link/endpoint.ts";
import type { Link } from "../link/link.ts";

/** How a machine reaches the other members of its match. It is handed in, so the core knows nothing of routers. */
export interface Dialler {
  /** Whether members can reach this machine by its key alone, and it them. */
  readonly isSignalled: boolean;
  dial(fingerprint: string, addresses: readonly Address[]): Link;
  /** Asks the coordinator about the master. Never rejects, and gives nothing if the coordinator does not answer. */
  checkMaster?(fingerprint: string): Promise<"answers" | "gone" | "unknown" | undefined>;
  /** The code by which the coordinator knows the match. */
  invite?(): string | null;
}

export function addressDialler(endpoint: Endpoint): Dialler {
  return { isSignalled: false, dial: (fingerprint, addresses) => endpoint.dial(addresses, fingerprint) };
}
