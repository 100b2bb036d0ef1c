import { fingerprintOf, type KeyPair } from "../../link/keys.ts";
import type { Admit } from "./admit.ts";

export interface PlayerOptions {
  readonly keys: KeyPair;
  /** The identity outlives the process. */
  readonly lasting: boolean;
  /** The fingerprints of the same browser's other identities. */
  readonly otherKeys: string[];
  readonly name: string;
  readonly profile: Record<string, unknown>;
  readonly spectate: boolean;
  readonly hasAccount: boolean;
  readonly passwordKey: Uint8Array | undefined;
  readonly ticket?: string | undefined;
  readonly admit?: Admit | undefined;
}

/** Who is at this peer. */
export class LocalPlayer {
  readonly fingerprint: string;
  isSpectator: boolean;

  constructor(
    readonly options: PlayerOptions,
    /** Tells this process from the others that have had the same identity. */
    readonly incarnation: number,
  ) {
    this.fingerprint = fingerprintOf(options.keys.publicKey);
    this.isSpectator = options.spectate;
  }

  /** An admin has handed this spectator a seat. */
  stopSpectating(): void {
    this.isSpectator = false;
  }
}
