/** HTTP and WebSocket, as a client. */
export interface Web {
  /** Resolves with any status. Rejects with an "unreachable" `LockstrideError` when there is no answer in time. */
  get(url: string, timeoutMs: number): Promise<{ readonly status: number; readonly body: string }>;
  /** Never throws, and calls no event before it returns: a failure to connect is a `closed`. */
  openChannel(url: string, events: ChannelEvents): Channel;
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
