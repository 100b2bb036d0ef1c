import type { ServerResponse } from "node:http";
import type { Metrics } from "../platform/node/metrics.ts";
import type { ConnectionRegistry } from "./connection-registry.ts";
import type { Store } from "./store.ts";

/** Each process counts its own machines, so a cluster's figures are sums. Returns what times a request. */
export function measureCoordinator(
  metrics: Metrics,
  { sessions }: ConnectionRegistry,
  store: Store,
): (response: ServerResponse, route: string) => void {
  function byVisibility(count: (seats: readonly string[]) => number) {
    const totals = { public: 0, invite: 0 };
    for (const { lease } of sessions.values()) {
      const { match } = lease;
      if (match) totals[match.listing.isPublic ? "public" : "invite"] += count(match.seats);
    }
    return Object.entries(totals).map(([visibility, total]) => [{ visibility }, total] as const);
  }
  const labels = ["visibility"];
  metrics.gauge("lockstride_games", "Games whose hosts are connected here.", () => byVisibility(() => 1), labels);
  metrics.gauge("lockstride_players", "People seated in those games.", () => byVisibility((it) => it.length), labels);
  metrics.gauge("lockstride_machines", "Machines that are connected here.", () => sessions.size);
  metrics.gauge("lockstride_store_up", "Whether the store of codes and listings is in reach.", () => +store.isReady());
  const durations = metrics.histogram(
    "lockstride_request_duration_seconds",
    "Time to answer an HTTP request, by route and status.",
    ["route", "status"],
  );
  return (response, route) => {
    const stop = durations.startTimer();
    response.once("finish", () => stop({ route, status: response.statusCode }));
  };
}
