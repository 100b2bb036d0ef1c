import { randomBytes } from "node:crypto";
import type { RequestListener } from "node:http";
import { type Address, hostOf, portOf } from "../base/address.ts";
import { listenFailure } from "../platform/node/failures.ts";
import { fileStorage } from "../platform/node/storage.ts";
import { CONNECT_PATH, MAX_COORDINATOR_MESSAGE_BYTES } from "../wire/coordinator.ts";
import { RELAY_PATH } from "../wire/relay.ts";
import { answerBindingRequest, isStun } from "../wire/stun.ts";
import { answerRequest } from "./api.ts";
import { AddressLimit, PER_ADDRESS } from "./limits.ts";
import { Listener } from "./listener.ts";
import { MemoryStore } from "./memory-store.ts";
import { type CoordinatorOptions, checkCoordinatorOptions, localUrl } from "./options.ts";
import { saveRecords, takeRecords } from "./record-file.ts";
import { Registry } from "./registry.ts";
import { RelayService } from "./relay-service.ts";
import type { Desk } from "./session.ts";
import { Switchboard } from "./switchboard.ts";
import { relayEntryOf, TicketOffice } from "./tickets.ts";
import { UdpPort } from "./udp-port.ts";

/** A running coordinator or relay. */
export interface Service {
  /** For both TCP and UDP. */
  readonly port: number;
  /** Reaches it from this machine. Others need a name or address of theirs for it. */
  readonly url: string;
  close(): Promise<void>;
}

export interface Embedding {
  /** Answers the HTTP paths that are not the coordinator's, and makes join links lead to `/?join=CODE`. */
  readonly fallback?: RequestListener;
  /** Milliseconds since 1970. */
  readonly now?: () => number;
}

/**
 * Starts a coordinator: invite codes, the list of games, signalling, STUN and a relay, on one port.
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
  const { relays, limitScale } = settings;
  const storage = settings.dataDir === undefined ? undefined : fileStorage(settings.dataDir);
  const store = new MemoryStore(now);
  const switchboard = new Switchboard();
  const secret = relays === "built-in" ? randomBytes(32) : relays.secret;
  const relay = relays === "built-in" ? new RelayService(settings, secret, now) : undefined;
  const limitFor = (what: keyof typeof PER_ADDRESS) => new AddressLimit(PER_ADDRESS[what], limitScale);
  const stunLimit = limitFor("stun");

  function answerStun(request: Uint8Array, from: Address): void {
    const answer = stunLimit.take(hostOf(from)) && answerBindingRequest(request, hostOf(from), portOf(from));
    if (answer) listener.udp.sendTo(answer, from);
  }

  // The port is taken first, so that a second coordinator started by mistake leaves the data folder alone.
  const listener: Listener = new Listener(settings, {
    datagram: (bytes, from) => (isStun(bytes) ? answerStun(bytes, from) : relay?.receiveUdp(bytes, from, listener.udp)),
    request: (request) => answerRequest(request, { store, relays: tickets.relays, udpPort: port, now, fallback }),
    webSockets: {
      ...(relay && { [RELAY_PATH]: relay }),
      [CONNECT_PATH]: {
        maxMessageBytes: MAX_COORDINATOR_MESSAGE_BYTES,
        accept: (webSocket, host) => (desk ? switchboard.accept(webSocket, host, desk, port) : webSocket.terminate()),
      },
    },
  });
  /** Present while machines are let in. */
  let desk: Desk | undefined;
  await listener.listen().catch((error) => {
    relay?.close();
    throw error;
  });
  const { port } = listener.udp;
  const entries = relays === "built-in" ? [{ id: 0, url: null, udpPort: port }] : relays.urls.map(relayEntryOf);
  const tickets = new TicketOffice(entries, secret, now);

  let probePort: UdpPort | undefined;
  async function stop(): Promise<void> {
    desk = undefined;
    relay?.close();
    await switchboard.close();
    await Promise.all([listener.close(), probePort?.close()]);
  }
  try {
    probePort = await UdpPort.open(listener.host, 0, () => {});
    for (const record of storage ? await takeRecords(storage, now()) : []) await store.replace(undefined, record);
  } catch (error) {
    await stop();
    throw listenFailure(error, port, settings.bind);
  }
  desk = {
    registry: new Registry(store, switchboard, now),
    tickets,
    limits: { wrongCodes: limitFor("wrongCodes"), newCodes: limitFor("newCodes"), tickets: limitFor("tickets") },
    probePort,
    forward: (from, to, payload) => switchboard.forward(from, to, payload),
  };

  let closing: Promise<void> | undefined;
  return {
    port,
    url: localUrl(listener.host, port),
    close: () => (closing ??= stop().then(() => storage && saveRecords(storage, store.vacantRecords()))),
  };
}
