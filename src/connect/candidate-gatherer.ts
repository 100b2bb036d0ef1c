import { type Address, formatAddress, hostOf, isLoopback } from "../base/address.ts";
import { extrasOf, type Platform } from "../base/platform.ts";
import { Timer } from "../base/timer.ts";
import { type Candidates, MAX_CANDIDATES } from "../wire/signals.ts";
import type { CoordinatorClient } from "./coordinator-client.ts";
import type * as Stun from "./reflexive-address.ts";
import type { TransportMux } from "./transport-mux.ts";

/** Often enough to keep a router's mapping, so that the address is right when a call comes. */
const STUN_EVERY_MS = 20_000;
/** A master's first STUN request waits for the coordinator's probe, which it might let in. */
const PROBE_HEAD_START_MS = 200;
const MAX_PROBE_WAIT_MS = 2000;

export type Reachability = "direct" | "behind-router" | "unknown";

/** Finds the addresses at which others may reach this machine, from its interfaces, STUN and the coordinator's probe. */
export class CandidateGatherer {
  stunServer: Address | undefined;
  private probeResult: Reachability = "unknown";
  private wasProbedUnasked = false;
  /** Absent in a browser, which has no socket of its own. */
  private readonly outside: Stun.ReflexiveAddress | undefined;
  private readonly stunTimer: Timer;

  constructor(
    private readonly platform: Platform,
    private readonly mux: TransportMux,
    private readonly client: Pick<CoordinatorClient, "seenAs" | "udpPort" | "hasClaim" | "receiveDatagram">,
  ) {
    const { ReflexiveAddress } = extrasOf<typeof Stun>(platform);
    this.outside = ReflexiveAddress && new ReflexiveAddress(platform, mux);
    this.stunTimer = new Timer(platform, () => this.refreshReflexiveAddress());
  }

  /** Some routers admit anything from an IP address that was written to, so a probe after STUN proves nothing of them. */
  get reachability(): Reachability {
    const address = this.outside?.address;
    const isTranslated = address !== undefined && !this.mux.localAddresses().includes(address);
    return this.probeResult === "direct" && isTranslated && !this.wasProbedUnasked ? "behind-router" : this.probeResult;
  }

  get hasReflexiveAddress(): boolean {
    return this.outside?.address !== undefined;
  }

  candidates(): Candidates {
    const { port } = this.mux;
    const { seenAs } = this.client;
    // A coordinator on this computer has its other callers here too, or on the LAN; one elsewhere has none on loopback.
    const local = this.mux.localAddresses().filter((it) => !isLoopback(hostOf(it)) || isLoopback(seenAs ?? ""));
    const forwarded = port !== null && seenAs ? formatAddress(seenAs, port) : undefined;
    return {
      udp: port !== null,
      rtc: this.platform.rtc?.isAvailable() ?? false,
      local: local.slice(0, MAX_CANDIDATES),
      outside: [...new Set([this.outside?.address, forwarded])].filter((address) => address !== undefined),
      isOpen: this.reachability === "direct",
    };
  }

  refreshReflexiveAddress(): void {
    if (!this.stunServer || this.mux.port === null) return;
    this.outside?.ask(this.stunServer);
    this.stunTimer.setIn(STUN_EVERY_MS);
  }

  /** Finds the coordinator's STUN server, once it is connected. */
  async start(coordinator: URL): Promise<void> {
    const { udpPort, seenAs } = this.client;
    const host = coordinator.hostname.replace(/^\[|\]$/g, "");
    const isBrowser = this.mux.port === null;
    const addresses = isBrowser
      ? [formatAddress(host, udpPort!)]
      : await this.mux.resolve(host, udpPort!, false).catch(() => []);
    // The family that the coordinator was reached by is known to work.
    this.stunServer = addresses.find((it) => it.startsWith("[") === seenAs?.includes(":")) ?? addresses[0];
    if (!this.client.hasClaim || this.outside?.hasAsked) this.refreshReflexiveAddress();
    else this.stunTimer.setIn(MAX_PROBE_WAIT_MS);
  }

  probed(result: Reachability): void {
    this.probeResult = result;
    if (!this.outside?.hasAsked) this.stunTimer.setIn(PROBE_HEAD_START_MS);
  }

  /** Whether the datagram was a STUN answer or the coordinator's probe. */
  receive(datagram: Uint8Array, from: Address): boolean {
    if (this.outside?.receive(datagram)) return true;
    const isProbe = this.client.receiveDatagram(datagram, from);
    this.wasProbedUnasked ||= isProbe && !this.outside?.hasAsked;
    return isProbe;
  }

  stop(): void {
    this.stunTimer.stop();
    this.outside?.stop();
  }
}
