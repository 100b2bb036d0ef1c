import { type Address, DATA_CHANNEL_PREFIX } from "../base/address.ts";
import type { Platform } from "../base/platform.ts";
import type { RtcPipe } from "../base/rtc.ts";
import type { Endpoint } from "../link/endpoint.ts";
import type { TurnServer } from "../wire/relay-requests.ts";
import { encodeSignal, type Punch, type Signal } from "../wire/signals.ts";
import type { CandidateGatherer } from "./candidate-gatherer.ts";
import type { CoordinatorClient } from "./coordinator-client.ts";
import type { RelayClient } from "./relay-client.ts";
import type { RelayConsent } from "./relay-consent.ts";
import { RelayedPipe } from "./relayed-pipe.ts";
import type { Pipe, TransportMux } from "./transport-mux.ts";

/** What the calls of one machine share. */
export interface CallServices {
  readonly platform: Platform;
  readonly bind: string | undefined;
  readonly mux: TransportMux;
  readonly endpoint: Pick<Endpoint, "uses">;
  readonly client: CoordinatorClient;
  readonly gatherer: CandidateGatherer;
  readonly relays: RelayClient;
  readonly consent: RelayConsent;
  /** By the id of the call that opened each. */
  readonly relayed: Map<string, RelayedPipe>;
  /** Whether the player is waiting for a link right now. */
  isUrgent(): boolean;
  /** Has the machine's own closing wait for this one. */
  closeLater(closing: Promise<void>): void;
  ended(callId: string): void;
}

/** One end of a search for a route between two machines. It owns what it opens until a link uses that. */
export abstract class Call {
  /** Where the coordinator sees the other end. */
  protected peerHost = "";
  isEnded = false;
  protected rtc: { readonly round: number; readonly pipe: RtcPipe; readonly address: Address } | undefined;
  protected turn: { readonly round: number; readonly pipe: RtcPipe } | undefined;
  private readonly held = new Set<Address>();

  constructor(
    protected readonly services: CallServices,
    readonly id: string,
    readonly peer: string,
    private readonly isCaller: boolean,
  ) {}

  abstract signalled(signal: Signal, peerHost: string): void;
  abstract punched(punch: Punch, from: Address): void;

  end(): void {
    if (this.isEnded) return;
    this.isEnded = true;
    for (const address of this.held) this.releaseAddress(address);
    this.services.ended(this.id);
  }

  signal(signal: Signal): void {
    if (!this.isEnded) this.services.client.signal(this.peer, encodeSignal(signal));
  }

  /** It is kept by the call's id, since it outlives the callee's end of the call. */
  relayedPipe(): RelayedPipe {
    const { platform, mux, relayed } = this.services;
    const { id } = this;
    const peer = { fingerprint: this.peer, host: this.peerHost, isCallee: this.isCaller };
    const pipe = relayed.get(id) ?? new RelayedPipe(platform, mux, peer, () => relayed.delete(id));
    relayed.set(id, pipe);
    this.hold(pipe.address);
    return pipe;
  }

  /** A browser without credentials, like Node, can still reach the other end's address at the TURN server. */
  openTurn(round: number, offers: boolean, server: TurnServer | undefined, opened = () => {}): void {
    const { platform, bind, gatherer } = this.services;
    if (this.isEnded) return;
    const signal = (text: string) => this.signal({ kind: "turn", call: this.id, round, text });
    this.relayedPipe().add(
      (events) => {
        const pipe = platform.rtc!.connect(
          { offers, stun: gatherer.stunServer, bind, turn: { server } },
          { ...events, signal },
        );
        this.turn = { round, pipe };
        return pipe;
      },
      { opened },
    );
  }

  /** Notes an address that may have a connection behind it. */
  protected hold(address: Address): Address {
    this.held.add(address);
    return address;
  }

  protected releaseAddress(address: Address): void {
    this.held.delete(address);
    if (!this.services.endpoint.uses(address)) this.services.mux.release(address);
  }

  protected openRtc(
    round: number,
    offers: boolean,
    opened: (address: Address) => void,
    closed: (cause: string) => void,
  ): void {
    const { platform, mux, bind, gatherer } = this.services;
    if (this.rtc) this.releaseAddress(this.rtc.address);
    const pipe = platform.rtc!.connect(
      { offers, stun: gatherer.stunServer, bind },
      {
        signal: (text) => this.signal({ kind: "rtc", call: this.id, round, text }),
        opened: (route) => {
          entry.route = route;
          opened(address);
        },
        datagram: (datagram) => mux.deliver(datagram, address),
        closed,
      },
    );
    const entry: Pipe = { route: "punched", send: (datagram) => pipe.send(datagram), close: () => pipe.close() };
    const address = this.hold(mux.addPipe(this.peerHost, entry, DATA_CHANNEL_PREFIX));
    this.rtc = { round, pipe, address };
  }
}
