// `/v1/relays`: players GET where the relays are, and relays POST their announcements.

import type { IncomingMessage } from "node:http";
import { formatAddress, isLoopback } from "../../base/address.ts";
import { parseServerUrl } from "../../connect/coordinator-url.ts";
import { notAllowed } from "../accounts/refusals.ts";
import { isStandIn } from "../discord/pass.ts";
import { badRequest, type HttpContext, HttpError, type HttpRequest, json } from "../http.ts";
import {
  ANNOUNCEMENT_VERSION,
  type Announcement,
  decodeAnnouncement,
  isSigned,
  MAX_ANNOUNCEMENT_BYTES,
  MAX_CLOCK_DIFFERENCE_MS,
  SIGNATURE_HEADER,
} from "./announcement.ts";
import { MAX_RELAYS, type RelayDirectory } from "./directory.ts";

export async function listRelays({ host, message }: HttpRequest, directory: RelayDirectory): Promise<Response> {
  await directory.refresh();
  // A page in an Activity finds them all at the coordinator.
  if (isStandIn(host)) return json({ relays: directory.relays.map(({ id }) => ({ id, url: null })) });
  return json({ relays: directory.relays.map((relay) => publicFormOf(relay, message)) });
}

export async function receiveAnnouncement(
  { env: { message, host }, req }: HttpContext,
  directory: RelayDirectory,
  secret: string | undefined,
  now: number,
): Promise<Response> {
  if (!(Number(message.headers["content-length"]) <= MAX_ANNOUNCEMENT_BYTES)) {
    const problem = `An announcement states its length, of at most ${MAX_ANNOUNCEMENT_BYTES} bytes.`;
    throw new HttpError(413, "too-large", problem, { connection: "close" });
  }
  const body = await req.text().catch(() => "");
  if (secret === undefined) throw notAllowed("This coordinator takes no relays. Start it with a relay secret.");
  if (!isSigned(body, String(message.headers[SIGNATURE_HEADER]), secret)) {
    throw notAllowed("The relay and the coordinator have different relay secrets.");
  }
  const relay = decodeAnnouncement(body);
  if (!relay) throw badRequest(`This is not a relay's announcement of version ${ANNOUNCEMENT_VERSION}.`);
  if (Math.abs(now - relay.at) > MAX_CLOCK_DIFFERENCE_MS) {
    const seconds = Math.round(Math.abs(now - relay.at) / 1000);
    throw notAllowed(`The clocks of the relay and the coordinator differ by ${seconds} s. Set them both.`);
  }
  const outcome = directory.announce({ ...relay, host: relay.host ?? host });
  if (outcome === "replayed") throw notAllowed("This announcement, or a later one, was heard already.");
  if (outcome === "full") throw notAllowed(`A coordinator takes at most ${MAX_RELAYS} relays.`);
  return json({});
}

/** A `url` of `null` is the coordinator itself. */
function publicFormOf({ id, url, host, port }: Announcement, request: IncomingMessage) {
  if (url !== undefined) {
    const parsed = parseServerUrl(url)!;
    return { id, url, udpPort: Number(parsed.port || (parsed.protocol === "https:" ? 443 : 80)) };
  }
  if (host === undefined) return { id, url: null, udpPort: port };
  // A relay on the coordinator's own machine is where the player found the coordinator.
  const shared = isLoopback(host) ? parseServerUrl(`http://${request.headers.host ?? ""}`)?.hostname : undefined;
  const isElsewhere = shared !== undefined && !isLoopback(shared);
  return { id, url: `http://${isElsewhere ? `${shared}:${port}` : formatAddress(host, port)}/`, udpPort: port };
}
