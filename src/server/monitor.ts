import { createServer } from "node:http";
import type { AnyGame } from "../game/types.ts";
import type { AuditRecord } from "../lockstep/shared/audit.ts";
import type { Match } from "../match/match.ts";
import { METRICS_PATH, Metrics } from "../platform/node/metrics.ts";
import { type ListenAddress, listenAt, type OpenPort } from "./ports.ts";

const HEALTH_PATH = "/healthz";
const MAX_CONNECTIONS = 64;
const TIMEOUT_MS = 10_000;

/** `/healthz` and `/metrics`. No label holds a player's name. */
export interface Monitor extends OpenPort {
  /** Until this is called the server counts as starting. */
  watch(match: Match<AnyGame>): void;
  count(record: AuditRecord): void;
}

export async function openMonitor(place: ListenAddress, diskFault: () => string | undefined): Promise<Monitor> {
  const metrics = await Metrics.create();
  const joins = metrics.counter("lockstride_server_joins_total", "Players and spectators who came in or came back.");
  const leaves = metrics.counter("lockstride_server_leaves_total", "Those who went, by reason.", ["reason"]);
  const refusals = metrics.counter("lockstride_server_refusals_total", "Joins that were refused, by code.", ["code"]);
  const commands = metrics.counter("lockstride_server_admin_commands_total", "Console commands for admins.", [
    "outcome",
  ]);
  let watched: Match<AnyGame> | undefined;
  const trouble = (): string | undefined =>
    !watched ? "starting" : watched.status === "closed" ? "stopping" : diskFault();
  metrics.gauge("lockstride_server_healthy", `1 while ${HEALTH_PATH} answers 200.`, () => (trouble() ? 0 : 1));

  const server = createServer((request, response) => {
    const say = (status: number, text: string): void =>
      void response
        .writeHead(status, { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" })
        .end(`${text}\n`);
    const path = request.url?.split("?")[0];
    if (path === METRICS_PATH) metrics.answer(response).catch(() => response.destroy());
    else if (path === HEALTH_PATH) say(trouble() ? 503 : 200, trouble() ?? "ok");
    else say(404, `This port has ${HEALTH_PATH} and ${METRICS_PATH}.`);
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.timeout = TIMEOUT_MS;
  return {
    bind: place.bind,
    port: await listenAt(server, place, "The metrics port"),
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
    watch(match) {
      watched = match;
      measure(metrics, match);
    },
    count(record) {
      if (record.kind === "command") commands.inc({ outcome: record.outcome });
      else if (record.kind === "refused") refusals.inc({ code: record.code });
      else if (record.kind === "left") leaves.inc({ reason: record.reason });
      else joins.inc();
    },
  };
}

function measure(metrics: Metrics, match: Match<AnyGame>): void {
  const name = (suffix: string): string => `lockstride_server_${suffix}`;
  const seats = (connected: boolean): number => match.players.filter((one) => one.connected === connected).length;
  const worst = (key: "roundTrip" | "loss"): number => Math.max(0, ...match.stats.players.map((one) => one[key]));
  metrics.gauge(name("players"), "Seats whose player is connected.", () => seats(true));
  metrics.gauge(name("held_seats"), "Seats that are held for a silent player.", () => seats(false));
  metrics.gauge(name("status"), "1 for the match's status.", () => [[{ status: match.status }, 1]], ["status"]);
  metrics.gauge(name("tick"), "The game's tick.", () => match.tick);
  metrics.gauge(name("target_tick_rate"), "Ticks a second that the speed asks for.", () => match.stats.tickRate);
  metrics.gauge(name("simulation_seconds"), "The time for one tick.", () => match.stats.simulationTime / 1000);
  metrics.gauge(name("worst_round_trip_seconds"), "The longest of any player.", () => worst("roundTrip") / 1000);
  metrics.gauge(name("worst_loss_ratio"), "The highest of any player.", () => worst("loss"));
  metrics.total(name("sent_bytes_total"), "In datagrams.", () => match.stats.bytes.sent);
  metrics.total(name("received_bytes_total"), "In datagrams.", () => match.stats.bytes.received);
  const dropped = () => Object.entries(match.stats.dropped).map(([rule, count]) => [{ rule }, count] as const);
  metrics.total(name("dropped_total"), "What each validation rule has refused.", dropped, ["rule"]);
  const counted = { tick: "ticks", chat: "chat_lines", desync: "desyncs" } as const;
  for (const [event, what] of Object.entries(counted) as [keyof typeof counted, string][]) {
    let count = 0;
    match.on(event, () => void count++);
    metrics.total(name(`${what}_total`), "Since the server started.", () => count);
  }
}
