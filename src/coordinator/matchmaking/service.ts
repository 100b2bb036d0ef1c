import type { IncomingMessage } from "node:http";
import { equalBytes } from "@noble/ciphers/utils.js";
import type { Log } from "../../platform/node/log.ts";
import type { Metrics } from "../../platform/node/metrics.ts";
import { FLEET_PATH, MAX_FLEET_MESSAGE_BYTES, toFleet } from "../../wire/fleet-socket.ts";
import { MAX_SEARCH_MESSAGE_BYTES, SEARCH_PATH } from "../../wire/search-socket.ts";
import type { Backends } from "../backends.ts";
import { Heartbeat } from "../heartbeat.ts";
import type { InviteRegistry } from "../invite-registry.ts";
import { KeyVerifier } from "../key-verifier.ts";
import type { WebSocketService } from "../listener.ts";
import { fleetAuthorization } from "../secret.ts";
import { FleetConnection } from "./fleet-connection.ts";
import { Gateway } from "./gateway.ts";
import { SearcherConnection } from "./searcher-connection.ts";

const REFUSALS = {
  other: "It has another fleet secret. Give both the same --fleet-secret or LOCKSTRIDE_FLEET_SECRET.",
  none: "It takes no fleets. Start it with --fleet-secret.",
};

interface Parts {
  readonly backends: Backends;
  readonly registry: InviteRegistry;
  readonly fleetSecret: string | undefined;
  readonly metrics: Metrics;
  readonly log: Log;
  readonly now: () => number;
}

export interface Matchmaking {
  readonly webSockets: Readonly<Record<string, WebSocketService>>;
  /** Whether the request is a fleet's, or that of one of its matches. */
  isFleet(request: IncomingMessage): boolean;
  close(): void;
}

/** A coordinator's queues, and the fleets that their matches go to. */
export function openMatchmaking({ backends, registry, fleetSecret, metrics, log, now }: Parts): Matchmaking {
  const { accounts, secret } = backends;
  const keyedMatches = backends.addressLimit("keyedMatches");
  const gateway = new Gateway({ bus: backends.matchmakerBus, registry, secret, keyedMatches, log, now });
  const searcherDeps = {
    ...{ gateway, accounts, secret, log, now },
    keyVerifier: new KeyVerifier(),
    heartbeat: new Heartbeat(),
    searches: backends.addressLimit("searches"),
    needsFleet: fleetSecret !== undefined,
  };
  const expected = fleetSecret === undefined ? undefined : Buffer.from(fleetAuthorization(fleetSecret));
  metrics.gauge("lockstride_searchers", "Players who wait for a match here.", () => gateway.count("searcher"));
  metrics.gauge("lockstride_fleets", "Fleet processes that are connected here.", () => gateway.count("fleet"));
  return {
    webSockets: {
      [SEARCH_PATH]: {
        maxMessageBytes: MAX_SEARCH_MESSAGE_BYTES,
        accept: (webSocket, host) => void new SearcherConnection(webSocket, host, searcherDeps),
      },
      [FLEET_PATH]: {
        maxMessageBytes: MAX_FLEET_MESSAGE_BYTES,
        accept(webSocket, host, isFleet) {
          if (isFleet) return void new FleetConnection(webSocket, host, gateway);
          webSocket.send(toFleet.encode({ kind: "refused", reason: expected ? REFUSALS.other : REFUSALS.none }));
          webSocket.close();
        },
      },
    },
    isFleet: ({ headers }) => expected !== undefined && equalBytes(Buffer.from(headers.authorization ?? ""), expected),
    close: () => gateway.close(),
  };
}
