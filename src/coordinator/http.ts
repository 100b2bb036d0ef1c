import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { isIP, SocketAddress } from "node:net";
import type { Duplex } from "node:stream";
import { isLoopback } from "../base/address.ts";
import { unmapped } from "../platform/node/websockets.ts";

/** A refusal, which the client gets as `{ error, message }`. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(message);
  }
}

export function badRequest(message: string): HttpError {
  return new HttpError(400, "bad-request", message);
}

export function tooMany(what: string): HttpError {
  const message = `Too many ${what} from this address. Try again in a moment.`;
  return new HttpError(429, "rate-limited", message, { "retry-after": "1" });
}

/** No answer depends on cookies, so any page may read any of them. */
export const COMMON_HEADERS = {
  "access-control-allow-origin": "*",
  "access-control-expose-headers": "retry-after",
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
};

const JSON_TYPE = "application/json; charset=utf-8";

export function sendJson(response: ServerResponse, status: number, value: unknown, headers = {}): void {
  sendJsonText(response, status, JSON.stringify(value), headers);
}

export function sendJsonText(response: ServerResponse, status: number, text: string, headers = {}): void {
  const body = Buffer.from(text);
  const framing = { "content-type": JSON_TYPE, "content-length": body.length };
  response.writeHead(status, { ...COMMON_HEADERS, ...headers, ...framing }).end(body);
}

/** Answers an upgrade, which has no response object, and closes the connection. */
export function refuseUpgrade(connection: Duplex, { status, code, message, headers }: HttpError): void {
  const body = JSON.stringify({ error: code, message });
  const framing = { "content-type": JSON_TYPE, "content-length": Buffer.byteLength(body), connection: "close" };
  const lines = Object.entries({ ...COMMON_HEADERS, ...headers, ...framing }).map((pair) => pair.join(": "));
  connection.on("error", () => {});
  connection.end([`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...lines, "", body].join("\r\n"), () =>
    connection.destroy(),
  );
}

export function urlOf(request: IncomingMessage): URL {
  if (!request.url?.startsWith("/")) throw badRequest("The request's target must be a path.");
  return new URL(`http://coordinator${request.url}`);
}

/**
 * The IP address that a request came from. Each proxy appends the address that it saw, so only the last
 * `trustedProxies` entries of X-Forwarded-For are not the client's own words.
 */
export function clientHostOf(request: IncomingMessage, trustedProxies: number): string {
  const forwarded = request.headers["x-forwarded-for"];
  if (trustedProxies === 0 || forwarded === undefined) return unmapped(request.socket.remoteAddress ?? "0.0.0.0");
  const entries = String(forwarded).split(",");
  const entry = entries[Math.max(0, entries.length - trustedProxies)]!.trim();
  const address = isIP(entry) ? entry : entry.replace(/:\d+$/, "").replace(/^\[(.*)\]$/, "$1");
  if (!isIP(address) || address.includes("%")) throw badRequest("X-Forwarded-For does not hold an IP address.");
  return unmapped(new SocketAddress({ address, family: isIP(address) === 6 ? "ipv6" : "ipv4" }).address);
}

/** Refuses unless the request began on this machine. A proxy here passes on strangers' requests, and marks them. */
export function requireLocal({ socket, headers }: IncomingMessage): void {
  const isForwarded = ["forwarded", "x-forwarded-for", "x-real-ip"].some((name) => name in headers);
  if (!isForwarded && isLoopback(unmapped(socket.remoteAddress ?? ""))) return;
  throw new HttpError(404, "not-found", "This port shows metrics to its own machine alone. Give --metrics-port.");
}
