import type { Address } from "../../base/address.ts";
import type { Endpoint } from "../../link/endpoint.ts";
import type { Link } from "../../link/link.ts";
import type { VerificationKey } from "../../wire/verification.ts";

/** What a coordinator does for a peer. It is handed in, so the core knows nothing of routers. */
export interface Coordinator {
  dial(fingerprint: string, addresses: readonly Address[]): Link;
  /** Never rejects, and gives nothing if the coordinator does not answer. */
  checkMaster(fingerprint: string): Promise<"answers" | "gone" | "unknown" | undefined>;
  /** When it last said that this master's connection to it had been closed. */
  closedAt(fingerprint: string): number | undefined;
  /** The code by which it knows the match. */
  invite(): string | null;
  /** Nothing until it has been reached. */
  verificationKey(): VerificationKey | undefined;
}

/** How a peer reaches the others: through its coordinator if it has one, else by address. */
export class Dialler {
  coordinator: Coordinator | undefined;

  constructor(private readonly endpoint: Pick<Endpoint, "dial">) {}

  /** Whether others can reach this peer by its key alone, and it them. */
  get isSignalled(): boolean {
    return this.coordinator !== undefined;
  }

  use(coordinator: Coordinator | undefined): void {
    this.coordinator = coordinator;
  }

  dial(fingerprint: string, addresses: readonly Address[]): Link {
    return this.coordinator?.dial(fingerprint, addresses) ?? this.endpoint.dial(addresses, fingerprint);
  }
}
