import type { Metrics } from "../platform/node/metrics.ts";
import type { MatchDeps } from "./fleet-match.ts";
import { type FleetView, whyNotReady } from "./view.ts";

/** No label names a match or a player. Returns what the matches report to. */
export function measureFleet(metrics: Metrics, fleet: FleetView): Pick<MatchDeps, "audited" | "ended"> {
  const name = (suffix: string): string => `lockstride_fleet_${suffix}`;
  const { counts } = fleet.port;
  const { outboxes } = fleet.results;
  const running = () => [...fleet.matches.values()];
  const byQueue = () =>
    [...fleet.settings.queues.keys(), ""].map(
      (queue) => [{ queue }, running().filter(({ record }) => (record.seats?.queue ?? "") === queue).length] as const,
    );
  const players = () =>
    running()
      .flatMap(({ match }) => match?.players ?? [])
      .filter((it) => it.connected && !it.computer).length;
  const deliveries = () =>
    outboxes.flatMap(({ name, counts }) =>
      Object.entries(counts).map(([outcome, count]) => [{ to: name, outcome }, count] as const),
    );
  metrics.gauge(name("matches"), "Running matches, by queue. Those of a key have none.", byQueue, ["queue"]);
  metrics.gauge(name("max_matches"), "The most that it takes.", () => fleet.settings.maxMatches);
  metrics.gauge(name("players"), "Players who are connected.", players);
  metrics.gauge(name("ready"), "1 while it takes new matches.", () => (whyNotReady(fleet) ? 0 : 1));
  metrics.gauge(
    name("utilisation_ratio"),
    "The share of the time that the process is busy.",
    () => fleet.load.utilisation,
  );
  metrics.gauge(name("heaviest_match_ratio"), "The share of a core that the heaviest match takes.", () =>
    Math.max(0, ...running().map(({ meter }) => meter.load)),
  );
  metrics.gauge(
    name("pending_results"),
    "Results that wait to be delivered.",
    () => outboxes.map(({ name, size }) => [{ to: name }, size] as const),
    ["to"],
  );
  metrics.total(name("deliveries_total"), "Attempts to deliver a result.", deliveries, ["to", "outcome"]);
  metrics.total(name("sent_bytes_total"), "In datagrams on its port.", () => counts.sentBytes);
  metrics.total(name("received_bytes_total"), "In datagrams on its port.", () => counts.receivedBytes);
  metrics.total(
    name("dropped_total"),
    "Datagrams that reached no match.",
    () => [
      [{ cause: "flood" }, counts.flooded],
      [{ cause: "stray" }, counts.stray],
    ],
    ["cause"],
  );
  const endings = metrics.counter(name("endings_total"), "Matches that have ended, by how.", ["ending"]);
  const leaves = metrics.counter(name("leaves_total"), "Players who went, by reason.", ["reason"]);
  const refusals = metrics.counter(name("refusals_total"), "Joins that were refused, by code.", ["code"]);
  return {
    ended: (ending) => endings.inc({ ending: ending ?? "called-off" }),
    audited(record) {
      if (record.kind === "left") leaves.inc({ reason: record.reason });
      else if (record.kind === "refused") refusals.inc({ code: record.code });
    },
  };
}
