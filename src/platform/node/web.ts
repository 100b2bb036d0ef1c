import { request as requestHttp } from "node:http";
import { request as requestHttps } from "node:https";
import { WebSocket } from "ws";
import { LockstrideError } from "../../base/errors.ts";
import { type Channel, type ChannelEvents, headersFor, type Web, type WebAnswer } from "../../base/web.ts";
import { connectionFailure } from "./failures.ts";

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const MAX_MESSAGE_BYTES = 64 * 1024;
const MAX_BUFFERED_BYTES = 1024 * 1024;
const CLOSE_TIMEOUT_MS = 500;

export const nodeWeb: Web = { get: ask, post: ask, openChannel };

export function openChannel(url: string, events: ChannelEvents, headers: Record<string, string> = {}): Channel {
  let isOver = false;
  let webSocket: WebSocket | undefined;
  function end(cause: string): void {
    if (isOver) return;
    isOver = true;
    events.closed(cause);
  }
  try {
    webSocket = new WebSocket(url, { perMessageDeflate: false, maxPayload: MAX_MESSAGE_BYTES, headers })
      .on("open", () => isOver || events.opened())
      .on("message", (bytes: Buffer, isBinary) => isOver || (isBinary && events.message(new Uint8Array(bytes))))
      .on("error", (error) => end(connectionFailure(error)))
      .on("close", () => end("the connection was closed"));
  } catch (error) {
    queueMicrotask(() => end(connectionFailure(error)));
  }
  return {
    send(bytes) {
      if (webSocket?.readyState === WebSocket.OPEN && webSocket.bufferedAmount < MAX_BUFFERED_BYTES) {
        webSocket.send(bytes);
      }
    },
    close() {
      isOver = true;
      webSocket?.close();
      setTimeout(() => webSocket?.terminate(), CLOSE_TIMEOUT_MS).unref();
    },
  };
}

function ask(url: string, timeoutMs: number, token?: string, json?: string): Promise<WebAnswer> {
  return new Promise((resolve, reject) => {
    const signal = AbortSignal.timeout(timeoutMs);
    function fail(cause: Error): void {
      const problem = signal.aborted ? `no answer in ${timeoutMs} ms` : connectionFailure(cause);
      const fix = "Check the URL, that the server is running, and this machine's connection.";
      reject(new LockstrideError("unreachable", `Cannot reach ${new URL(url).origin} (${problem}). ${fix}`, { cause }));
    }
    const options = { method: json ? "POST" : "GET", headers: headersFor(token, json), signal, agent: false };
    const request = (url.startsWith("https:") ? requestHttps : requestHttp)(url, options, (response) => {
      const chunks: Buffer[] = [];
      let length = 0;
      response.on("error", fail);
      response.on("data", (chunk: Buffer) => {
        length += chunk.length;
        if (length > MAX_BODY_BYTES) request.destroy(new Error("the answer is too long"));
        else chunks.push(chunk);
      });
      response.on("end", () => resolve({ status: response.statusCode!, body: Buffer.concat(chunks).toString() }));
    });
    request.on("error", fail).end(json);
  });
}
