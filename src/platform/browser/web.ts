import { LockstrideError } from "../../base/errors.ts";
import { type ChannelEvents, headersFor, type Web, type WebAnswer } from "../../base/web.ts";
import { runOverdueTimers } from "./timers.ts";

const MAX_BUFFERED_BYTES = 1024 * 1024;

export const browserWeb = {
  get base(): string | undefined {
    return globalThis.document?.baseURI;
  },
  get: ask,
  post: ask,

  openChannel(url: string, events: ChannelEvents, protocols?: string[]) {
    let isOver = false;
    let webSocket: WebSocket | undefined;
    // A browser does not say why a WebSocket failed.
    let cause = "the connection failed";
    function end(): void {
      if (isOver) return;
      isOver = true;
      events.closed(cause);
    }
    try {
      webSocket = new WebSocket(url, protocols);
      webSocket.binaryType = "arraybuffer";
      webSocket.onclose = end;
      webSocket.onopen = () => {
        cause = "the connection was closed";
        if (!isOver) events.opened();
      };
      webSocket.onmessage = ({ data }) => {
        if (!isOver && data instanceof ArrayBuffer) events.message(new Uint8Array(data));
        runOverdueTimers();
      };
    } catch {
      cause = "the browser forbids it; a page served over HTTPS needs an https: URL";
      queueMicrotask(end);
    }
    return {
      send(bytes: Uint8Array) {
        if (webSocket?.readyState === WebSocket.OPEN && webSocket.bufferedAmount < MAX_BUFFERED_BYTES) {
          webSocket.send(bytes as Uint8Array<ArrayBuffer>);
        }
      },
      close() {
        isOver = true;
        webSocket?.close();
      },
    };
  },
} satisfies Web;

async function ask(url: string, timeoutMs: number, token?: string, json?: string): Promise<WebAnswer> {
  try {
    const response = await fetch(url, {
      method: json ? "POST" : "GET",
      headers: headersFor(token, json),
      body: json,
      signal: AbortSignal.timeout(timeoutMs),
      credentials: "omit",
      redirect: "error",
    });
    return { status: response.status, body: await response.text() };
  } catch (cause) {
    const fix = "Check the URL and that the server is running. A page served over HTTPS needs an https: one.";
    throw new LockstrideError("unreachable", `Cannot reach ${new URL(url).origin}. ${fix}`, { cause }).with({
      case: "coordinator",
    });
  }
}
