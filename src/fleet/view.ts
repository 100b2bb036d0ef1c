// A running fleet, as its console, its HTTP routes and its metrics see it.

import type { Log } from "../platform/node/log.ts";
import type { CoordinatorLink } from "./coordinator-link.ts";
import type { FleetMatch } from "./fleet-match.ts";
import type { ProcessLoad } from "./load.ts";
import type { FleetSettings } from "./options.ts";
import type { ReplayArchive } from "./replay-archive.ts";
import type { Results } from "./results.ts";
import type { SharedPort } from "./shared-port.ts";

export interface FleetView {
  readonly settings: FleetSettings;
  readonly log: Log;
  readonly matches: ReadonlyMap<string, FleetMatch>;
  readonly port: SharedPort;
  readonly link: CoordinatorLink;
  readonly results: Results;
  readonly archive: ReplayArchive | undefined;
  readonly load: ProcessLoad;
  /** Why it takes no new match just now. */
  readonly objection: string | undefined;
  readonly diskFault: string | undefined;
  drain(seconds?: number): Promise<void>;
}

/** Like `objection`, and also while no coordinator sends it matches. */
export function whyNotReady({ link, objection }: FleetView): string | undefined {
  return link.isAccepted ? objection : "it has no connection to its coordinator";
}
