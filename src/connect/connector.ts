import { bytesToHex } from "@noble/hashes/utils.js";
import { type Address, formatAddress, hostOf, isLoopback } from "../base/address.ts";
import { Alarm } from "../base/alarm.ts";
import type { Platform } from "../base/platform.ts";
import type { Endpoint } from "../link/endpoint.ts";
import type { KeyPair } from "../link/keys.ts";
import { CALL_ID_BYTES, type Candidates, decodePunch, decodeSignal, MAX_CANDIDATES } from "../wire/signals.ts";
import type { Call } from "./call.ts";
import { CoordinatorClient } from "./coordinator-client.ts";
import { IncomingCall } from "./incoming-call.ts";
import { OutgoingCall } from "./outgoing-call.ts";
import { OutsideAddress } from "./outside-address.ts";
import { RelayClient } from "./relay-client.ts";
import { RelayConsent, type RelayPolicy } from "./relay-consent.ts";
import type { RelayedPipe } from "./relayed-pipe.ts";
import type { Switchboard } from "./switchboard.ts";

/** Often enough to keep a router's mapping, so that the address is right when a call comes. */
const STUN_EVERY_MS = 20_000;
/** A master's first STUN request waits for the coordinator's probe, which it might let in. */
const PROBE_HEAD_START_MS = 200;
const MOST_PROBE_WAIT_MS = 2000;
const MAX_CALLS = 512;
const MAX_CALLS_PER_PEER = 4;

export type Reachability = "direct" | "behind-router" | "unknown";

export interface ConnectorOptions {
  readonly coordinator: URL;
  readonly keys: KeyPair;
  readonly bind: string | undefined;
  readonly relay: RelayPolicy;
  /** Whether a caller who knows this may learn the machine's addresses. */
  admits(pass: string): boolean;
  /** Whether the player is waiting for a link right now. */
  isUrgent(): boolean;
  registered(accepted: boolean, reason: string | undefined, needsAccount: boolean): void;
}

/** Reaches other machines by their keys alone, and is reached by them, through a coordinator. */
export class Connector {
  readonly client: CoordinatorClient;
  readonly relays: RelayClient;
  /** By the id of the call that opened each. */
  readonly relayed = new Map<string, RelayedPipe>();
  readonly consent: RelayConsent;
  readonly bind: string | undefined;
  readonly isUrgent: () => boolean;
  stunServer: Address | undefined;
  private probeResult: Reachability = "unknown";
  private wasProbedUnasked = false;
  private readonly outside: OutsideAddress;
  private readonly calls = new Map<string, Call>();
  private readonly stunAlarm: Alarm;
  private closings: Promise<unknown> = Promise.resolve();

  constructor(
    readonly platform: Platform,
    readonly switchboard: Switchboard,
    readonly endpoint: Endpoint,
    readonly options: ConnectorOptions,
  ) {
    this.bind = options.bind;
    this.isUrgent = options.isUrgent;
    this.consent = new RelayConsent(platform, options.relay, options.isUrgent);
    this.outside = new OutsideAddress(platform, switchboard);
    this.stunAlarm = new Alarm(platform, () => this.refreshOutsideAddress());
    this.relays = new RelayClient(platform, switchboard, options.coordinator);
    this.client = new CoordinatorClient(platform, options.coordinator, options.keys, {
      connected: () => void this.connected(),
      signal: (from, fromHost, payload) => this.signalled(from, fromHost, payload),
      registered: ({ accepted, reason, reachability, needsAccount = false }) => {
        this.probeResult = reachability;
        if (!this.outside.hasAsked) this.stunAlarm.ringIn(PROBE_HEAD_START_MS);
        options.registered(accepted, reason, needsAccount);
      },
    });
    switchboard.intercept = (datagram, from) => this.receive(datagram, from);
    switchboard.onClose = () => this.close();
  }

  /** Some routers admit anything from an IP address that was written to, so a probe after STUN proves nothing of them. */
  get reachability(): Reachability {
    const { address } = this.outside;
    const isTranslated = address !== undefined && !this.switchboard.localAddresses().includes(address);
    return this.probeResult === "direct" && isTranslated && !this.wasProbedUnasked ? "behind-router" : this.probeResult;
  }

  get hasOutsideAddress(): boolean {
    return this.outside.address !== undefined;
  }

  /** Dials the known `addresses` at once, and every other way meanwhile. `pass` tells the peer why it should answer. */
  call(peer: string, pass: string, addresses: readonly Address[]): OutgoingCall {
    const id = bytesToHex(this.platform.randomBytes(CALL_ID_BYTES));
    const call = new OutgoingCall(this, id, peer, this.endpoint.dial(addresses, peer), pass);
    this.calls.set(id, call);
    return call;
  }

  forget(call: Call): void {
    this.calls.delete(call.id);
  }

  candidates(): Candidates {
    const { port } = this.switchboard;
    const { seenAs } = this.client;
    // A coordinator on this computer has its other callers here too, or on the LAN; one elsewhere has none on loopback.
    const local = this.switchboard.localAddresses().filter((it) => !isLoopback(hostOf(it)) || isLoopback(seenAs ?? ""));
    const forwarded = port !== null && seenAs ? formatAddress(seenAs, port) : undefined;
    return {
      udp: port !== null,
      rtc: this.platform.rtc?.isAvailable() ?? false,
      local: local.slice(0, MAX_CANDIDATES),
      outside: [...new Set([this.outside.address, forwarded])].filter((address) => address !== undefined),
      isOpen: this.reachability === "direct",
    };
  }

  refreshOutsideAddress(): void {
    if (!this.stunServer || this.switchboard.port === null) return;
    this.outside.ask(this.stunServer);
    this.stunAlarm.ringIn(STUN_EVERY_MS);
  }

  closeLater(closing: Promise<void>): void {
    this.closings = Promise.all([this.closings, closing]);
  }

  private async connected(): Promise<void> {
    const { udpPort, seenAs } = this.client;
    const host = this.options.coordinator.hostname.replace(/^\[|\]$/g, "");
    const isBrowser = this.switchboard.port === null;
    const addresses = isBrowser
      ? [formatAddress(host, udpPort!)]
      : await this.switchboard.resolve(host, udpPort!, false).catch(() => []);
    // The family that the coordinator was reached by is known to work.
    this.stunServer = addresses.find((it) => it.startsWith("[") === seenAs?.includes(":")) ?? addresses[0];
    if (!this.client.hasClaim || this.outside.hasAsked) this.refreshOutsideAddress();
    else this.stunAlarm.ringIn(MOST_PROBE_WAIT_MS);
    for (const call of this.calls.values()) if (call instanceof OutgoingCall && !call.theirs) call.retrySoon();
  }

  private signalled(from: string, fromHost: string, payload: Uint8Array): void {
    const signal = decodeSignal(payload);
    if (!signal || !/^[0-9a-f]{16}$/.test(signal.call)) return;
    const pipe = this.relayed.get(signal.call);
    if (pipe && pipe.peer.fingerprint !== from) return;
    // A relayed link's caller may come back at any time, to move it.
    const opensCall = signal.kind === "offer" ? this.options.admits(signal.pass) : signal.kind === "relay" && pipe;
    if (opensCall && !this.calls.has(signal.call)) {
      const incoming = [...this.calls.values()].filter((call) => call instanceof IncomingCall);
      const theirs = incoming.filter(({ peer }) => peer === from);
      // The oldest gives way, so that a flood of calls cannot lock a new one out.
      if (theirs.length >= MAX_CALLS_PER_PEER) theirs[0]!.end();
      else if (incoming.length >= MAX_CALLS) incoming[0]!.end();
      this.calls.set(signal.call, new IncomingCall(this, signal.call, from, false));
    }
    const call = this.calls.get(signal.call);
    if (call?.peer === from) call.signalled(signal, fromHost);
  }

  private receive(datagram: Uint8Array, from: Address): boolean {
    const punch = decodePunch(datagram);
    if (punch) this.calls.get(punch.call)?.punched(punch.punch, from);
    if (punch || this.relays.receiveDatagram(datagram, from) || this.outside.receive(datagram)) return true;
    const isProbe = this.client.receiveDatagram(datagram, from);
    this.wasProbedUnasked ||= isProbe && !this.outside.hasAsked;
    return isProbe;
  }

  private async close(): Promise<void> {
    for (const call of [...this.calls.values()]) call.end();
    this.stunAlarm.stop();
    this.outside.stop();
    this.relays.close();
    this.client.close();
    await this.closings;
  }
}
