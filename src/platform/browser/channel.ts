import type { Channel, ChannelEvents } from "../../base/web.ts";
import { runOverdueTimers } from "./timers.ts";

const MAX_BUFFERED_BYTES = 1024 * 1024;
/** By then Firefox has forgotten the failures before. */
const MAX_UNASKED_GAP_MS = 128_000;

/**
 * Firefox holds a WebSocket back 1.5 times longer for each that failed before it, up to a minute, but never a `fetch`. So
 * there a URL that has failed is dialled once it answers one. A page's policy or a proxy may let only WebSockets through,
 * so it is also dialled unasked, at gaps that grow faster than Firefox's.
 */
const failedUrls = new Map<string, { readonly gapMs: number; readonly dialAt: number }>();

export function openChannel(
  url: string,
  events: ChannelEvents,
  protocols?: string[],
  maxBufferedBytes = MAX_BUFFERED_BYTES,
): Channel {
  const over = new AbortController();
  const { signal } = over;
  const failed = failedUrls.get(url);
  let webSocket: WebSocket | undefined;
  // A browser does not say why a WebSocket failed.
  let cause = "the connection failed";

  function end(): void {
    if (signal.aborted) return;
    over.abort();
    events.closed(cause);
  }

  function dial(): void {
    if (signal.aborted) return;
    try {
      webSocket = new WebSocket(url, protocols);
    } catch (error) {
      if (!(error instanceof DOMException)) throw error;
      cause = "the browser forbids it; a page served over HTTPS needs an https: URL";
      queueMicrotask(end);
      return;
    }
    let hasOpened = false;
    webSocket.binaryType = "arraybuffer";
    // Chromium reports only an error for an address that the page's policy forbids.
    webSocket.onerror = webSocket.onclose = () => {
      if (!hasOpened && navigator.userAgent.includes("Firefox")) {
        const gapMs = Math.min(2 * (failed?.gapMs ?? 1000), MAX_UNASKED_GAP_MS);
        failedUrls.set(url, { gapMs, dialAt: performance.now() + gapMs });
      }
      end();
    };
    webSocket.onopen = () => {
      hasOpened = true;
      failedUrls.delete(url);
      cause = "the connection was closed";
      if (!signal.aborted) events.opened();
    };
    webSocket.onmessage = ({ data }) => {
      if (!signal.aborted && data instanceof ArrayBuffer) events.message(new Uint8Array(data));
      runOverdueTimers();
    };
  }

  if (failed && performance.now() < failed.dialAt) {
    // A proxy answers 502 for a server that is away.
    fetch(url.replace("ws", "http"), { signal, cache: "no-store", credentials: "omit" }).then(
      ({ status }) => (status < 500 ? dial() : end()),
      end,
    );
  } else dial();

  return {
    send(bytes) {
      if (webSocket?.readyState === WebSocket.OPEN && webSocket.bufferedAmount < maxBufferedBytes) {
        webSocket.send(bytes as Uint8Array<ArrayBuffer>);
      }
    },
    close() {
      over.abort();
      webSocket?.close();
    },
  };
}
