/** HTTP and WebSocket, as a client. */
export interface Web {
  /** In a page, what its relative URLs go by. */
  readonly base?: string | undefined;
  /** Resolves with any status. Rejects with an "unreachable" `LockstrideError` when there is no answer in time. */
  get(url: string, timeoutMs: number, token?: string): Promise<WebAnswer>;
  /** Like `get`. Neither follows a redirect, so a token or a password goes to `url` alone. */
  post(url: string, timeoutMs: number, token: string | undefined, json: string): Promise<WebAnswer>;
  /** Never throws, and calls no event before it returns: a failure to connect is a `closed`. */
  openChannel(url: string, events: ChannelEvents): Channel;
}

export interface WebAnswer {
  readonly status: number;
  readonly body: string;
}

export function headersFor(token: string | undefined, json: string | undefined): Record<string, string> {
  return { ...(token && { authorization: `Bearer ${token}` }), ...(json && { "content-type": "application/json" }) };
}

export interface ChannelEvents {
  opened(): void;
  message(bytes: Uint8Array): void;
  /** Once, unless `close` was called first. */
  closed(cause: string): void;
}

/** A binary WebSocket. */
export interface Channel {
  /** Dropped while the channel is not open, or has too much waiting. */
  send(bytes: Uint8Array): void;
  /** Lets what was sent leave. Soon afterwards nothing of it keeps the process alive. */
  close(): void;
}
