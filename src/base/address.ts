/**
 * Where a datagram goes. `host:port` (an IPv6 host in brackets) is a port that anyone may dial, by the platform's best
 * pipe. `pipe/host:port`, such as `ws/10.0.0.2:50312`, is the far end of an accepted connection and cannot be dialled.
 */
export type Address = string;

export function formatAddress(host: string, port: number): Address {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

export function hostOf(address: Address): string {
  const host = address.slice(address.lastIndexOf("/") + 1, address.lastIndexOf(":"));
  return host.startsWith("[") ? host.slice(1, -1) : host;
}

export function portOf(address: Address): number {
  return Number(address.slice(address.lastIndexOf(":") + 1));
}

export function isDialable(address: Address): boolean {
  return !address.includes("/");
}

export const DATA_CHANNEL_PREFIX = "pipe-rtc-";

export function isLoopback(host: string): boolean {
  return host === "::1" || host === "localhost" || /^127\.\d+\.\d+\.\d+$/.test(host);
}

/** One IPv6 subscriber has a whole /64 to choose from. */
export function subscriberOf(host: string): string {
  if (!host.includes(":") || host.includes(".")) return host;
  const [head = [], tail = []] = host.split("::").map((half) => (half ? half.split(":") : []));
  const zeros = Array<string>(Math.max(0, 8 - head.length - tail.length)).fill("0");
  return [...head, ...zeros, ...tail].slice(0, 4).join(":");
}

export interface SocketOptions {
  /** 0 picks a free port. */
  readonly port: number;
  /** The interface to listen on; all of them by default. */
  readonly bind?: string | undefined;
}
