import { bytesToHex } from "@noble/hashes/utils.js";
import type { Address } from "../base/address.ts";
import type { Platform } from "../base/platform.ts";
import type { Endpoint } from "../link/endpoint.ts";
import type { KeyPair } from "../link/keys.ts";
import type { FleetAddress } from "../wire/coordinator.ts";
import { CALL_ID_BYTES, decodePunch, decodeSignal } from "../wire/signals.ts";
import type { Call, CallServices } from "./call.ts";
import { CandidateGatherer, type Reachability } from "./candidate-gatherer.ts";
import { CoordinatorClient } from "./coordinator-client.ts";
import { IncomingCall } from "./incoming-call.ts";
import { OutgoingCall } from "./outgoing-call.ts";
import { RelayClient } from "./relay-client.ts";
import { RelayConsent, type RelayPolicy } from "./relay-consent.ts";
import type { TransportMux } from "./transport-mux.ts";

const MAX_CALLS = 512;
const MAX_CALLS_PER_PEER = 4;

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
  readonly gatherer: CandidateGatherer;
  private readonly services: CallServices;
  private readonly calls = new Map<string, Call>();
  private closings: Promise<unknown> = Promise.resolve();

  constructor(
    platform: Platform,
    private readonly mux: TransportMux,
    private readonly endpoint: Endpoint,
    readonly options: ConnectorOptions,
  ) {
    const { bind, isUrgent, coordinator } = options;
    this.client = new CoordinatorClient(platform, coordinator, options.keys, {
      connected: () => void this.connected(),
      signal: (from, fromHost, payload) => this.signalled(from, fromHost, payload),
      registered: ({ accepted, reason, reachability, needsAccount = false }) => {
        this.gatherer.probed(reachability);
        options.registered(accepted, reason, needsAccount);
      },
    });
    this.gatherer = new CandidateGatherer(platform, mux, this.client);
    this.services = {
      platform,
      mux,
      endpoint,
      bind,
      isUrgent,
      client: this.client,
      gatherer: this.gatherer,
      consent: new RelayConsent(platform, options.relay, isUrgent),
      relays: new RelayClient(platform, mux, coordinator),
      relayed: new Map(),
      closeLater: (closing) => {
        this.closings = Promise.all([this.closings, closing]);
      },
      ended: (id) => void this.calls.delete(id),
    };
    mux.intercept = (datagram, from) => this.receive(datagram, from);
    mux.onClose = () => this.close();
  }

  get reachability(): Reachability {
    return this.gatherer.reachability;
  }

  /** Dials the known `addresses` at once, and every other way meanwhile. `pass` tells the peer why it should answer. */
  call(peer: string, pass: string, addresses: readonly Address[]): OutgoingCall {
    const id = bytesToHex(this.services.platform.randomBytes(CALL_ID_BYTES));
    const call = new OutgoingCall(this.services, id, peer, this.endpoint.dial(addresses, peer), pass);
    this.calls.set(id, call);
    return call;
  }

  /** What to dial for a match on a fleet. Where that fails, the other routes remain. */
  async resolve({ host, udpPort, webPort, secure }: FleetAddress): Promise<Address[]> {
    const { mux } = this;
    const name = host || this.options.coordinator.hostname.replace(/^\[|\]$/g, "");
    return mux.resolve(name, mux.port ? udpPort : webPort, secure && !mux.port).catch(() => []);
  }

  private async connected(): Promise<void> {
    await this.gatherer.start(this.options.coordinator);
    for (const call of this.calls.values())
      if (call instanceof OutgoingCall && !call.remoteCandidates) call.retrySoon();
  }

  private signalled(from: string, fromHost: string, payload: Uint8Array): void {
    const signal = decodeSignal(payload);
    if (!signal || !/^[0-9a-f]{16}$/.test(signal.call)) return;
    const pipe = this.services.relayed.get(signal.call);
    if (pipe && pipe.peer.fingerprint !== from) return;
    // A relayed link's caller may come back at any time, to move it.
    const opensCall = signal.kind === "offer" ? this.options.admits(signal.pass) : signal.kind === "relay" && pipe;
    if (opensCall && !this.calls.has(signal.call)) {
      const incoming = [...this.calls.values()].filter((call) => call instanceof IncomingCall);
      const ofPeer = incoming.filter(({ peer }) => peer === from);
      // The oldest gives way, so that a flood of calls cannot lock a new one out.
      if (ofPeer.length >= MAX_CALLS_PER_PEER) ofPeer[0]!.end();
      else if (incoming.length >= MAX_CALLS) incoming[0]!.end();
      this.calls.set(signal.call, new IncomingCall(this.services, signal.call, from, false));
    }
    const call = this.calls.get(signal.call);
    if (call?.peer === from) call.signalled(signal, fromHost);
  }

  private receive(datagram: Uint8Array, from: Address): boolean {
    const punch = decodePunch(datagram);
    if (punch) this.calls.get(punch.call)?.punched(punch.punch, from);
    return !!punch || this.services.relays.receiveDatagram(datagram, from) || this.gatherer.receive(datagram, from);
  }

  private async close(): Promise<void> {
    for (const call of [...this.calls.values()]) call.end();
    this.gatherer.stop();
    this.services.relays.close();
    this.client.close();
    await this.closings;
  }
}
