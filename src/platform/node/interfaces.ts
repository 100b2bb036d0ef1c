import { type NetworkInterfaceInfo, networkInterfaces } from "node:os";
import { isLoopback } from "../../base/address.ts";
import { rethrowIfMissing } from "./failures.ts";

const MAX_LOCAL_HOSTS = 8;
const LINK_LOCAL_IPV6 = /^fe[89ab].:/i;

export interface Subnet {
  /** This machine's address in it. */
  readonly host: string;
  readonly broadcast: string;
  contains(host: string): boolean;
}

/** The addresses of a socket that listens on `bound`, or on all interfaces: IPv4 first, loopback last. */
export function localHosts(bound: string | undefined, all: readonly NetworkInterfaceInfo[] = interfaces()): string[] {
  const listening = all.filter(({ family }) => bound === undefined || family === "IPv4");
  const hosts = bound === undefined || bound === "0.0.0.0" ? listening.map(({ address }) => address) : [bound];
  const usable = [...new Set(hosts)]
    .filter((host) => !LINK_LOCAL_IPV6.test(host))
    .sort((a, b) => Number(a.includes(":")) - Number(b.includes(":")));
  // One loopback address always stays, for a peer on this computer.
  const loopback = usable.filter(isLoopback);
  const outer = usable.filter((host) => !isLoopback(host)).slice(0, MAX_LOCAL_HOSTS - Math.min(1, loopback.length));
  return [...outer, ...loopback].slice(0, MAX_LOCAL_HOSTS);
}

/** This machine's IPv4 subnets, or the one of them that `bound` is in. */
export function subnets(bound: string | undefined, all: readonly NetworkInterfaceInfo[] = interfaces()): Subnet[] {
  const found = all.filter(({ family }) => family === "IPv4").map(subnetOf);
  if (bound === undefined) return found;
  const own = found.find(({ host }) => host === bound) ?? found.find((subnet) => subnet.contains(bound));
  return own ? [own] : [];
}

function subnetOf({ address, netmask }: NetworkInterfaceInfo): Subnet {
  const own = toNumber(address);
  const mask = toNumber(netmask);
  return {
    host: address,
    broadcast: [24, 16, 8, 0].map((shift) => ((own | ~mask) >>> shift) & 0xff).join("."),
    contains: (host) => ((toNumber(host) ^ own) & mask) === 0,
  };
}

function toNumber(host: string): number {
  return host.split(".").reduce((sum, part) => (sum << 8) | Number(part), 0);
}

export function interfaces(): NetworkInterfaceInfo[] {
  try {
    return Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  } catch (error) {
    // Some sandboxes forbid the question.
    rethrowIfMissing(error);
    return [];
  }
}
