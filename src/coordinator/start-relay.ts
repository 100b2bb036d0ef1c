import { RELAY_PATH } from "../wire/relay.ts";
import { HttpError, sendJson } from "./http.ts";
import { Listener } from "./listener.ts";
import { checkRelayOptions, localUrl, type RelayOptions } from "./options.ts";
import { RelayService } from "./relay-service.ts";
import type { Service } from "./start.ts";

/** Starts a relay on its own. It honours the tickets of any coordinator that has the same secret. */
export async function startRelay(options: RelayOptions): Promise<Service> {
  const settings = checkRelayOptions(options);
  const relay = new RelayService(settings, settings.secret, Date.now);
  const listener: Listener = new Listener(settings, {
    datagram: (bytes, from) => relay.receiveUdp(bytes, from, listener.udp),
    request({ url, response }) {
      if (url.pathname !== "/")
        throw new HttpError(404, "not-found", "This is a relay. Give games the coordinator's URL.");
      sendJson(response, 200, { service: "lockstride-relay" });
    },
    webSockets: { [RELAY_PATH]: relay },
  });
  await listener.listen().catch((error) => {
    relay.close();
    throw error;
  });
  const { port } = listener.udp;
  let closing: Promise<void> | undefined;
  return {
    port,
    url: localUrl(listener.host, port),
    close() {
      relay.close();
      closing ??= listener.close();
      return closing;
    },
  };
}
