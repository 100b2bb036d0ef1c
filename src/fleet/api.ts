// A fleet's HTTP routes: health, metrics and replays.

import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import {
  type App,
  allow,
  COMMON_HEADERS,
  createApp,
  delegate,
  HttpError,
  json,
  requireLocal,
} from "../coordinator/http.ts";
import { METRICS_PATH, type Metrics } from "../platform/node/metrics.ts";
import { REPLAYS_PATH } from "./replay-archive.ts";
import { type FleetView, whyNotReady } from "./view.ts";

/** Without `metrics`, they have a port of their own. */
export function createFleetApi(fleet: FleetView, metrics: Metrics | undefined): App {
  const app = createApp();
  app.use(allow(["GET", "HEAD"], "*"));
  app.all("/healthz", () => {
    // Anyone can ask, so the cause, which names a path, is left to the log.
    if (fleet.diskFault) throw new HttpError(503, "unavailable", "The fleet cannot write to its data folder.");
    return json({ status: "ok" });
  });
  app.all("/readyz", () => {
    const why = fleet.diskFault ? "it cannot write to its data folder" : whyNotReady(fleet);
    if (why)
      throw new HttpError(503, "unavailable", `The fleet takes no matches, since ${why}.`, { "retry-after": "2" });
    return json({ status: "ready" });
  });
  app.all(`/${REPLAYS_PATH}/:name`, async (context) => {
    const path = fleet.archive?.pathOf(context.req.param("name"));
    const size = path && (await stat(path).catch(() => undefined))?.size;
    if (!size) throw new HttpError(404, "not-found", "This fleet has no such replay, or has it no longer.");
    return delegate(context, (_, response) => {
      response.writeHead(200, {
        ...COMMON_HEADERS,
        "content-type": "application/octet-stream",
        "content-length": size,
      });
      pipeline(createReadStream(path), response).catch(() => response.destroy());
    });
  });
  if (metrics) {
    app.all(METRICS_PATH, (context) => {
      requireLocal(context.env.message);
      return delegate(context, (_, response) => metrics.answer(response));
    });
  }
  return app.notFound(() => {
    throw new HttpError(404, "not-found", "This port runs Lockstride matches. Its health is at /healthz.");
  });
}
