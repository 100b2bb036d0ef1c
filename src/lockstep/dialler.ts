import type { Address } from "../base/address.ts";
import type { Endpoint } from "../link/endpoint.ts";
import type { Link } from "../link/link.ts";

/** How a machine reaches the other members of its match. It is handed in, so the core knows nothing of routers. */
export interface Dialler {
  /** Whether members can reach this machine by its key alone, and it them. */
  readonly isSignalled: boolean;
  dial(fingerprint: string, addresses: readonly Address[]): Link;
  /** Asks a third party whether the master is gone. Never rejects, and says no when in doubt. */
  confirmGone?(fingerprint: string): Promise<boolean>;
}

export function addressDialler(endpoint: Endpoint): Dialler {
  return { isSignalled: false, dial: (fingerprint, addresses) => endpoint.dial(addresses, fingerprint) };
}
