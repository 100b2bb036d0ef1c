// A page in a Discord Activity, or with a strict policy, reaches nothing but its coordinator, which passes its WebSockets
// on to the other relays.

import type { IncomingMessage } from "node:http";
import { equalBytes } from "@noble/ciphers/utils.js";
import type { WebSocket } from "ws";
import { formatAddress } from "../../base/address.ts";
import { parseServerUrl, webSocketUrl } from "../../connect/coordinator-url.ts";
import { openChannel } from "../../platform/node/web.ts";
import { decodeRelayControl, RELAY_PATH, RelayCode } from "../../wire/relay.ts";
import type { Sender } from "../listener.ts";
import { keyFor } from "../secret.ts";
import type { RelayDirectory } from "./directory.ts";
import { FIRST_BIND_TIMEOUT_MS, MAX_BUFFERED_BYTES, type RelayService } from "./service.ts";
import { isGenuine, type Secret } from "./tickets.ts";

/** Says whose connection it is, or the relay would count them all against the coordinator's address. */
const VOUCHER_HEADER = "lockstride-on-behalf-of";

interface Deps {
  readonly builtIn: RelayService | undefined;
  readonly directory: RelayDirectory;
  readonly secret: Secret;
}

/** The first message says where to: a ticket of this coordinator's making, for a relay in its list. */
export function passToRelay(webSocket: WebSocket, host: string, { builtIn, directory, secret }: Deps): void {
  const drop = (): void => webSocket.terminate();
  const deadline = setTimeout(drop, FIRST_BIND_TIMEOUT_MS);
  webSocket.on("close", () => clearTimeout(deadline));
  webSocket.once("message", (first: Buffer, isBinary) => {
    const bind = decodeRelayControl(new Uint8Array(first));
    const relayId = bind?.code === RelayCode.bind && isGenuine(bind.ticket, secret) ? bind.ticket.relayId : undefined;
    // It also says what is wrong with a ticket.
    if (builtIn && (relayId ?? builtIn.id) === builtIn.id) {
      clearTimeout(deadline);
      builtIn.accept(webSocket, host);
      return void webSocket.emit("message", first, isBinary);
    }
    const relay = directory.relays.find(({ id }) => id === relayId);
    const url = parseServerUrl(relay?.url ?? (relay?.host && `http://${formatAddress(relay.host, relay.port)}`));
    if (!url) return drop();
    const onward = openChannel(
      webSocketUrl(url, RELAY_PATH),
      {
        // From here on the relay's own limits and timeouts hold.
        opened() {
          clearTimeout(deadline);
          onward.send(first);
        },
        message: (bytes) => webSocket.bufferedAmount < MAX_BUFFERED_BYTES && webSocket.send(bytes),
        closed: drop,
      },
      { [VOUCHER_HEADER]: voucherFor(host, secret) },
    );
    webSocket.on("message", (bytes: Buffer) => onward.send(bytes)).on("close", () => onward.close());
  });
}

/** For whom a coordinator has opened this connection, if one has. */
export function vouchedSender({ headers }: IncomingMessage, secret: Secret): Sender | undefined {
  const voucher = headers[VOUCHER_HEADER];
  if (typeof voucher !== "string") return undefined;
  const host = voucher.split(" ")[0]!;
  return equalBytes(Buffer.from(voucher), Buffer.from(voucherFor(host, secret))) ? { host } : undefined;
}

function voucherFor(host: string, secret: Secret): string {
  return `${host} ${keyFor(Buffer.from(secret), "relay voucher", host).toString("hex")}`;
}
