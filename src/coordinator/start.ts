import type { RequestListener } from "node:http";
import { type Address, hostOf, portOf } from "../base/address.ts";
import { listenFailure } from "../platform/node/failures.ts";
import { logFor } from "../platform/node/log.ts";
import { Metrics } from "../platform/node/metrics.ts";
import { fileStorage } from "../platform/node/storage.ts";
import { UdpPort } from "../platform/node/udp.ts";
import { CONNECT_PATH, MAX_COORDINATOR_MESSAGE_BYTES } from "../wire/coordinator.ts";
import { RELAY_PATH } from "../wire/relay.ts";
import { answerBindingRequest, isStun } from "../wire/stun.ts";
import { createApi } from "./api.ts";
import { openBackends } from "./backends.ts";
import { ConnectionRegistry } from "./connection-registry.ts";
import { publicFormOf } from "./discord/options.ts";
import { activityOfFleet, comesBeforePass, holderOfPass } from "./discord/requests.ts";
import { type App, dispatch, HttpError, type HttpRequest } from "./http.ts";
import { InviteRegistry } from "./invite-registry.ts";
import { AddressLimit, PER_ADDRESS } from "./limits.ts";
import { Listener } from "./listener.ts";
import { openMatchmaking } from "./matchmaking/service.ts";
import { MemoryStore } from "./memory-store.ts";
import { type CoordinatorOptions, checkCoordinatorOptions, localUrl } from "./options.ts";
import { saveRecords, takeRecords } from "./record-file.ts";
import { RelayManager } from "./relays/manager.ts";
import type { SessionContext } from "./session-context.ts";
import { measureCoordinator } from "./telemetry.ts";

/** A running coordinator or relay. */
export interface Service {
  /** For both TCP and UDP. */
  readonly port: number;
  /** Reaches it from this machine. Others need a name or address of theirs for it. */
  readonly url: string;
  /** Where `/metrics` is answered, if the option of this name moved it. */
  readonly metricsPort?: number | undefined;
  close(): Promise<void>;
}

export interface Embedding {
  /** Answers the HTTP paths that are not the coordinator's, and makes join links lead to `/?join=CODE`. */
  readonly fallback?: RequestListener;
  /** Milliseconds since 1970. */
  readonly now?: () => number;
}

/**
 * Starts a coordinator: invite codes, the list of games, accounts, signalling, STUN and a relay, on one port.
 *
 * @example
 * const coordinator = await startCoordinator({ port: 0 });
 * const match = await host(game, { name: "Ada", coordinator: coordinator.url });
 */
export function startCoordinator(options: CoordinatorOptions = {}): Promise<Service> {
  return embedCoordinator(options, {});
}

export async function embedCoordinator(
  options: CoordinatorOptions,
  { fallback, now = Date.now }: Embedding,
): Promise<Service> {
  const settings = checkCoordinatorOptions(options);
  const { limitScale, login, dataDir, metricsPort, discord } = settings;
  const log = logFor(settings.logFormat);
  const metrics = await Metrics.create();
  const backends = await openBackends(settings, now, log);
  const { store, accounts, secret, sharedRelays } = backends;
  const connections = new ConnectionRegistry(backends.bus);
  store.onReturn = () => connections.restore();
  const relays = new RelayManager(settings.relaying, { secret, sharedRelays, limitScale, now, log, metrics });
  const registry = new InviteRegistry(store, connections, now);
  const matchmaking = openMatchmaking({ backends, registry, fleetSecret: settings.fleetSecret, metrics, log, now });
  const timeRequest = measureCoordinator(metrics, connections, store);
  const stunLimit = new AddressLimit(PER_ADDRESS.stun, limitScale);
  /** Present while requests and machines are let in. */
  let open: { readonly context: SessionContext; readonly api: App } | undefined;

  function receive(datagram: Uint8Array, from: Address): void {
    if (!isStun(datagram)) {
      relays.builtIn?.receiveUdp(datagram, from, listener.udp);
    } else if (stunLimit.take(hostOf(from))) {
      const answer = answerBindingRequest(datagram, hostOf(from), portOf(from));
      if (answer) listener.udp.sendTo(answer, from);
    }
  }

  function answer(request: HttpRequest): Promise<void> {
    if (open) return dispatch(open.api, request);
    throw new HttpError(503, "unavailable", "The coordinator is starting or stopping.", { "retry-after": "1" });
  }

  const listener: Listener = new Listener(settings, {
    log,
    datagram: receive,
    request: answer,
    isFleet: matchmaking.isFleet,
    senderOf: (request) =>
      matchmaking.isFleet(request)
        ? activityOfFleet(request)
        : (holderOfPass(request, secret, now()) ?? relays.vouchedSender(request)),
    isOfCrowd: discord?.botToken ? comesBeforePass : undefined,
    webSockets: {
      ...matchmaking.webSockets,
      [RELAY_PATH]: relays,
      [CONNECT_PATH]: {
        maxMessageBytes: MAX_COORDINATOR_MESSAGE_BYTES,
        accept: (webSocket, host, isFleet, activity) =>
          open ? connections.accept(webSocket, host, open.context, isFleet, activity) : webSocket.terminate(),
      },
    },
  });

  const ports: { close(): Promise<void> }[] = [];
  let save: (() => Promise<void>) | undefined;
  async function stop(): Promise<void> {
    matchmaking.close();
    await relays.close();
    open = undefined;
    await connections.close();
    await Promise.all(ports.map((port) => port.close()));
    await Promise.all([backends.close(), save?.()]);
  }

  try {
    await listener.listen();
    ports.push(listener);
    const { port } = listener.udp;
    const probePort = await UdpPort.open(listener.host, 0, () => {}).catch((error) => {
      throw listenFailure(error, 0, settings.bind);
    });
    ports.push(probePort);
    const scraped = metricsPort === undefined ? undefined : await metrics.listen(metricsPort, settings.bind);
    if (scraped) ports.push(scraped);
    // With the ports taken, so that a second coordinator started by mistake leaves these records alone.
    if (dataDir !== undefined && store instanceof MemoryStore) {
      const storage = fileStorage(dataDir);
      await takeRecords(storage, store, now(), log);
      save = () => saveRecords(storage, store.vacantRecords());
    }
    await relays.start(listener.host, port);

    const shared = { store, accounts, login, relays, now, udpPort: port };
    open = {
      context: {
        ...shared,
        secret,
        log,
        probePort,
        registry,
        limits: { wrongCodes: backends.addressLimit("wrongCodes"), newCodes: backends.addressLimit("newCodes") },
        forward: (from, to, payload) => connections.forward(from, to, payload),
      },
      api: createApi({
        ...shared,
        fallback,
        waysIn: {
          steam: !!settings.steam,
          jwt: !!settings.openId,
          passwordSignUp: settings.passwordSignUp,
          ...(discord && { discord: publicFormOf(discord) }),
        },
        requests: backends.addressLimit("requests"),
        metrics: scraped ? undefined : metrics,
        time: timeRequest,
      }),
    };
    let closing: Promise<void> | undefined;
    return { port, url: localUrl(listener.host, port), metricsPort: scraped?.port, close: () => (closing ??= stop()) };
  } catch (error) {
    await stop();
    throw error;
  }
}
