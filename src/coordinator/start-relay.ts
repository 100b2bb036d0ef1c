import { invalidOption } from "../base/errors.ts";
import { parseCoordinatorUrl } from "../connect/coordinator-url.ts";
import { checkWhole } from "../game/wording.ts";
import { logFor } from "../platform/node/log.ts";
import { METRICS_PATH, Metrics } from "../platform/node/metrics.ts";
import { RELAY_PATH } from "../wire/relay.ts";
import { createApp, delegate, dispatch, HttpError, json, requireLocal } from "./http.ts";
import { Listener } from "./listener.ts";
import { checkListenOptions, type ListenOptions, localUrl } from "./options.ts";
import { specificHost } from "./relays/announcement.ts";
import { Announcer } from "./relays/announcer.ts";
import { measureRelay } from "./relays/metrics.ts";
import {
  checkPipeOptions,
  checkRelaySecret,
  DEFAULT_DRAIN_SECONDS,
  DEFAULT_RELAY_PORT,
  PIPE_OPTIONS,
  type PipeOptions,
} from "./relays/options.ts";
import { vouchedSender } from "./relays/passage.ts";
import { RelayService } from "./relays/service.ts";
import type { Service } from "./start.ts";

/** The flags of `lockstride relay`, in camel case. */
export interface RelayOptions extends ListenOptions, PipeOptions {
  /** The URL of the coordinator, or of any one in a cluster. */
  coordinator: string;
  /** The secret shared with it. */
  relaySecret: string;
  /** The longest that `drain` waits. Default: 25. */
  drainSeconds?: number | undefined;
}

/** A relay on its own. */
export interface RunningRelay extends Service {
  /** Takes no new connections, has its own move to other relays, and closes when they have or the time is up. */
  drain(): Promise<void>;
  /** At once. Its connections still move, after a short gap. */
  close(): Promise<void>;
}

/**
 * Starts a relay that announces itself to a coordinator. It starts even while that is away, and keeps trying.
 *
 * @example
 * const relay = await startRelay({ coordinator: "https://games.example", relaySecret });
 * process.on("SIGTERM", () => relay.drain());
 */
export async function startRelay(options: RelayOptions): Promise<RunningRelay> {
  const ownOptions = ["coordinator", "relaySecret", "drainSeconds", ...PIPE_OPTIONS];
  const settings = checkListenOptions(options, DEFAULT_RELAY_PORT, ownOptions);
  const pipes = checkPipeOptions(options);
  const secret = checkRelaySecret(options.relaySecret);
  const coordinator = coordinatorOf(options);
  const drainSeconds = checkWhole("drainSeconds", options.drainSeconds ?? DEFAULT_DRAIN_SECONDS, 0, 86_400);
  const log = logFor(settings.logFormat);
  const metrics = await Metrics.create();
  const relay = new RelayService({ ...pipes, limitScale: settings.limitScale }, secret, Date.now);
  const announcer = new Announcer(coordinator, secret, log, () => {
    return { ...relay.load, url: pipes.url, host: specificHost(listener.host), port: listener.udp.port };
  });
  measureRelay(metrics, relay);
  metrics.gauge("lockstride_relay_ready", "1 while it is listed and not draining.", () => Number(!whyNotReady()));

  function whyNotReady(): string | undefined {
    if (relay.load.isDraining) return "This relay is draining.";
    return announcer.isListed ? undefined : "No coordinator lists this relay. Its log says why.";
  }

  const app = createApp()
    .all("/", () => json({ service: "lockstride-relay" }))
    .all("/healthz", () => json({ status: "ok" }))
    .all("/readyz", () => {
      const problem = whyNotReady();
      if (problem) throw new HttpError(503, "unavailable", problem);
      return json({ status: "ready" });
    })
    .notFound(() => {
      throw new HttpError(404, "not-found", "This is a relay. Give games the coordinator's URL.");
    });
  if (settings.metricsPort === undefined) {
    app.all(METRICS_PATH, (context) => {
      requireLocal(context.env.message);
      return delegate(context, (_, response) => metrics.answer(response));
    });
  }

  const listener: Listener = new Listener(settings, {
    log,
    datagram: (bytes, from) => relay.receiveUdp(bytes, from, listener.udp),
    request: (request) => dispatch(app, request),
    senderOf: (request) => vouchedSender(request, secret),
    webSockets: { [RELAY_PATH]: relay },
  });
  let scraped: { port: number; close(): Promise<void> } | undefined;
  try {
    if (settings.metricsPort !== undefined) scraped = await metrics.listen(settings.metricsPort, settings.bind);
    await listener.listen();
  } catch (error) {
    relay.close();
    await scraped?.close();
    throw error;
  }
  await announcer.start();

  async function stop(): Promise<void> {
    relay.close();
    await announcer.stop();
    await Promise.all([listener.close(), scraped?.close()]);
  }
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= stop());

  async function drain(): Promise<void> {
    log.info("draining", { pipes: relay.load.pipes, seconds: drainSeconds });
    const drained = relay.drain(1000 * drainSeconds);
    void announcer.announce();
    const pipes = await drained;
    if (pipes > 0) log.warn("the time is up, so the remaining pipes are closed", { pipes });
    await close();
  }
  let draining: Promise<void> | undefined;
  const { port } = listener.udp;
  return {
    port,
    url: localUrl(listener.host, port),
    metricsPort: scraped?.port,
    drain: () => (draining ??= closing ?? drain()),
    close,
  };
}

function coordinatorOf({ coordinator }: RelayOptions): URL {
  if (coordinator !== undefined) return parseCoordinatorUrl(coordinator);
  throw invalidOption("A relay needs the URL of the coordinator to announce itself to.");
}
