import type { Address } from "../base/address.ts";
import type { RtcPipe } from "../base/rtc.ts";
import { encodeSignal, type Punch, type Signal } from "../wire/signals.ts";
import type { Connector } from "./connector.ts";
import type { Pipe, Route } from "./switchboard.ts";

/** One end of a search for a route between two machines. It owns what it opens until a link uses that. */
export abstract class Call {
  /** Where the coordinator sees the other end. */
  protected peerHost = "";
  protected isEnded = false;
  protected rtc: { readonly round: number; readonly pipe: RtcPipe; readonly address: Address } | undefined;
  private readonly held = new Set<Address>();

  constructor(
    protected readonly connector: Connector,
    readonly id: string,
    readonly peer: string,
  ) {}

  abstract signalled(signal: Signal, peerHost: string): void;
  abstract punched(punch: Punch, from: Address): void;

  end(): void {
    if (this.isEnded) return;
    this.isEnded = true;
    for (const address of this.held) this.letGo(address);
    this.connector.forget(this);
  }

  protected signal(signal: Signal): void {
    if (!this.isEnded) this.connector.client.signal(this.peer, encodeSignal(signal));
  }

  /** Notes an address that may have a connection behind it. */
  protected hold(address: Address): Address {
    this.held.add(address);
    return address;
  }

  protected letGo(address: Address): void {
    this.held.delete(address);
    if (!this.connector.endpoint.uses(address)) this.connector.switchboard.release(address);
  }

  protected openRtc(
    round: number,
    offers: boolean,
    opened: (address: Address) => void,
    closed: (cause: string) => void,
  ): void {
    const { platform, switchboard, bind, stunServer } = this.connector;
    if (this.rtc) this.letGo(this.rtc.address);
    const pipe = platform.rtc!.connect(
      { offers, stun: stunServer, bind },
      {
        signal: (text) => this.signal({ kind: "rtc", call: this.id, round, text }),
        opened: (route) => {
          entry.route = route;
          opened(address);
        },
        datagram: (datagram) => switchboard.deliver(datagram, address),
        closed,
      },
    );
    const entry = pipeOver(pipe, "punched");
    const address = this.hold(switchboard.addPipe(this.peerHost, entry));
    this.rtc = { round, pipe, address };
  }

  protected openRelay(
    ticket: Uint8Array,
    opened: (address: Address) => void,
    closed: (cause: string) => void,
  ): Address {
    const { relays, switchboard } = this.connector;
    const pipe = relays.open(ticket, {
      opened: () => opened(address),
      datagram: (datagram) => switchboard.deliver(datagram, address),
      closed,
    });
    const address: Address = this.hold(switchboard.addPipe(this.peerHost, pipeOver(pipe, "relayed")));
    return address;
  }
}

function pipeOver(inner: Omit<Pipe, "route">, route: Route): Pipe {
  return { route, send: (datagram) => inner.send(datagram), close: () => inner.close() };
}
