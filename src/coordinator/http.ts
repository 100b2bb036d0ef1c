// What the HTTP routes of a coordinator and of a relay share: Hono on a Node server, refusals, and the client's address.

import { type IncomingMessage, type RequestListener, type ServerResponse, STATUS_CODES } from "node:http";
import { isIP, SocketAddress } from "node:net";
import type { Duplex } from "node:stream";
import { finished } from "node:stream/promises";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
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

export interface HttpRequest {
  readonly url: URL;
  /** The client's IP address, or what stands in for it. */
  readonly host: string;
  readonly message: IncomingMessage;
  readonly response: ServerResponse;
}

export type App = Hono<{ Bindings: HttpRequest }>;
export type HttpContext = Context<{ Bindings: HttpRequest }>;
export type Middleware = MiddlewareHandler<{ Bindings: HttpRequest }>;

/** Paths match as they were sent, without decoding. What a handler throws comes out of `dispatch`. */
export function createApp(): App {
  const app: App = new Hono({ getPath: (_, options) => options!.env!.url.pathname });
  return app.onError((error) => {
    throw error;
  });
}

/** Hono's own adapter for Node is not used: it replaces the global `Request` and `Response` of the user's process. */
export async function dispatch(app: App, request: HttpRequest): Promise<void> {
  const { url, message, response } = request;
  // Made as a POST, since a `Request` refuses TRACE, and a body with GET.
  const init = { method: "POST", headers: message.headers, body: hasBody(message) ? message : null, duplex: "half" };
  const raw = Object.defineProperty(new Request(url, init as RequestInit), "method", { value: message.method });
  const answer = await app.fetch(raw, request);
  if (response.headersSent) return;
  const body = Buffer.from(await answer.arrayBuffer());
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(body);
}

/** Leaves the answer to code that writes to Node's response itself. */
export async function delegate(context: HttpContext, listener: RequestListener): Promise<Response> {
  const { message, response } = context.env;
  await listener(message, response);
  await finished(response).catch(() => {});
  return context.body(null);
}

/** Answers a CORS preflight, and refuses every other method than these. */
export function allow(methods: readonly [string, ...string[]], requestHeaders: string): Middleware {
  const allowed = [...methods, "OPTIONS"].join(", ");
  const preflight = cors({ allowMethods: [allowed], allowHeaders: [requestHeaders], maxAge: 86_400 });
  return async (context, next) => {
    if (methods.includes(context.req.method)) return next();
    if (context.req.method !== "OPTIONS") {
      const headers = { allow: allowed, connection: "close" };
      throw new HttpError(405, "method-not-allowed", `This path takes ${methods[0]}.`, headers);
    }
    for (const [name, value] of Object.entries(COMMON_HEADERS)) context.header(name, value);
    context.res = (await preflight(context, next))!;
    // The answer is the same whatever headers are asked for.
    context.res.headers.delete("vary");
  };
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return !!headers["transfer-encoding"] || Number(headers["content-length"]) > 0;
}

export function json(value: unknown): Response {
  return jsonText(JSON.stringify(value));
}

export function jsonText(text: string): Response {
  return new Response(text, { headers: headersFor(text) });
}

export function refuse(response: ServerResponse, { status, code, message, headers }: HttpError): void {
  const body = JSON.stringify({ error: code, message });
  response.writeHead(status, { ...headersFor(body), ...headers }).end(body);
}

function headersFor(json: string): Record<string, string> {
  const length = String(Buffer.byteLength(json));
  return { ...COMMON_HEADERS, "content-type": "application/json; charset=utf-8", "content-length": length };
}

/** Answers an upgrade, which has no response object, and closes the connection. */
export function refuseUpgrade(connection: Duplex, { status, code, message, headers }: HttpError): void {
  const body = JSON.stringify({ error: code, message });
  const lines = Object.entries({ ...headersFor(body), ...headers, connection: "close" }).map((pair) => pair.join(": "));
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
