import type { ServerResponse } from "node:http";
import { createServer } from "node:http";
import type { Counter, Histogram, Registry } from "prom-client";
import { listenFailure } from "./failures.ts";
import { interfaceFor } from "./socket.ts";
import { listenTcp } from "./tcp.ts";

export const METRICS_PATH = "/metrics";
const SECONDS_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5];
const MAX_SCRAPERS = 64;
const SCRAPE_TIMEOUT_MS = 10_000;

/** One number, or one for each set of labels. */
export type Reading = number | Iterable<readonly [labels: Record<string, string>, value: number]>;

/** One server's Prometheus metrics, with its process's CPU, memory and start. Names are given in full. */
export class Metrics {
  private readonly registry: Registry;

  /** Loads prom-client, which commands that serve nothing start without. */
  static async create(): Promise<Metrics> {
    return new Metrics((await import("prom-client")).default);
  }

  private constructor(private readonly library: typeof import("prom-client")) {
    this.registry = new library.Registry();
    // The library's own set starts monitors that cannot be stopped, and has names that promtool refuses.
    this.total("process_cpu_seconds_total", "User and system CPU time.", () => {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1e6;
    });
    this.gauge("process_resident_memory_bytes", "Resident memory.", () => process.memoryUsage.rss());
    this.gauge("process_start_time_seconds", "When the process started.", () => performance.timeOrigin / 1000);
  }

  /** A value that is read at each scrape. */
  gauge(name: string, help: string, read: () => Reading, labelNames: readonly string[] = []): void {
    const collect = (): void => {
      gauge.reset();
      for (const [labels, value] of seriesOf(read())) gauge.set(labels, value);
    };
    const gauge = new this.library.Gauge({ name, help, labelNames, registers: [this.registry], collect });
  }

  /** A counter that its owner keeps as a plain number, as a hot path should, and that is read at each scrape. */
  total(name: string, help: string, read: () => Reading, labelNames: readonly string[] = []): void {
    const collect = (): void => {
      counter.reset();
      for (const [labels, value] of seriesOf(read())) counter.inc(labels, value);
    };
    const counter = new this.library.Counter({ name, help, labelNames, registers: [this.registry], collect });
  }

  counter<Label extends string>(name: string, help: string, labelNames: readonly Label[] = []): Counter<Label> {
    return new this.library.Counter({ name, help, labelNames, registers: [this.registry] });
  }

  /** Of durations in seconds, from a millisecond up. */
  histogram<Label extends string>(name: string, help: string, labelNames: readonly Label[] = []): Histogram<Label> {
    return new this.library.Histogram({ name, help, labelNames, buckets: SECONDS_BUCKETS, registers: [this.registry] });
  }

  async answer(response: ServerResponse): Promise<void> {
    const text = await this.registry.metrics();
    response.writeHead(200, { "content-type": this.registry.contentType, "cache-control": "no-store" }).end(text);
  }

  /** Answers `/metrics` on a TCP port of its own. */
  async listen(port: number, bind: string | undefined): Promise<{ port: number; close(): Promise<void> }> {
    const server = createServer((request, response) => {
      if (request.url?.split("?")[0] === METRICS_PATH) this.answer(response).catch(() => response.destroy());
      else response.writeHead(404, { "content-type": "text/plain" }).end(`This port has only ${METRICS_PATH}.\n`);
    });
    server.maxConnections = MAX_SCRAPERS;
    server.timeout = SCRAPE_TIMEOUT_MS;
    const close = (): Promise<void> => new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
    try {
      return { port: await listenTcp(server, await interfaceFor(bind), port), close };
    } catch (error) {
      throw listenFailure(error, port, bind);
    }
  }
}

function seriesOf(reading: Reading): Exclude<Reading, number> {
  return typeof reading === "number" ? [[{}, reading]] : reading;
}
