import type { Address } from "../base/address.ts";
import type { Platform } from "../base/platform.ts";
import type { RelayPipe } from "./relay-client.ts";
import type { PipeEvents } from "./relay-end.ts";
import type { Pipe, TransportMux } from "./transport-mux.ts";

/** The one in use, and those being tried. */
const MAX_LEGS = 4;
/** What is under way on the old leg still arrives. */
const OVERLAP_MS = 1000;
/** Each is beyond a round trip. A move loses nothing, so a false timer is cheap. */
const PING_AFTER_MS = 100;
const PONG_TIMEOUT_MS = 200;
const MIN_PINGS = 4;
/** The link layer has no datagram of one byte. */
const PING = 0;
const PONG = 1;

interface Leg extends RelayPipe {
  isOpen: boolean;
  isTroubled: boolean;
}

/**
 * A relayed way to one peer, whose address outlives any one relay, so that its link never notices a move. Each leg goes
 * through a relay or through TURN. The caller sends on the leg that opened last, and the callee follows it.
 */
export class RelayedPipe implements Pipe {
  readonly route = "relayed";
  readonly address: Address;
  private readonly legs = new Set<Leg>();
  private current: Leg | undefined;
  private silence: { readonly since: number; pings: number } | undefined;
  private cancelCleanup = () => {};

  constructor(
    private readonly platform: Platform,
    private readonly mux: TransportMux,
    readonly peer: { readonly fingerprint: string; readonly host: string; readonly isCallee: boolean },
    private readonly ended: () => void,
  ) {
    this.address = mux.addPipe(peer.host, this);
  }

  add(open: (events: PipeEvents) => RelayPipe, events: { opened?(): void; troubled?(): void } = {}): void {
    const { legs } = this;
    if (legs.size >= MAX_LEGS) this.drop([...legs].find((it) => it !== this.current)!);
    const troubled = () => {
      leg.isTroubled = true;
      events.troubled?.();
    };
    const inner = open({
      opened: () => {
        leg.isOpen = true;
        this.current = leg;
        this.silence = undefined;
        if (this.peer.isCallee) this.closeOldLegsLater();
        events.opened?.();
      },
      datagram: (datagram) => this.receive(datagram, leg),
      troubled,
      closed: () => {
        troubled();
        this.drop(leg);
      },
    });
    const leg: Leg = { isOpen: false, isTroubled: false, send: (it) => inner.send(it), close: () => inner.close() };
    legs.add(leg);
  }

  /** Whether another leg is called for. The caller asks every 50 ms, and this pings a silent peer. */
  needsLeg(roundTripMs: number): boolean {
    const { current, silence } = this;
    if (!current || current.isTroubled) return true;
    const overdueMs = silence ? this.platform.now() - silence.since - roundTripMs - PING_AFTER_MS : -1;
    if (overdueMs < 0) return false;
    // Counting pings keeps a stall of this machine from passing for the relay's.
    if (silence!.pings++ >= MIN_PINGS && overdueMs > roundTripMs + PONG_TIMEOUT_MS) return true;
    current.send(Uint8Array.of(PING));
    return false;
  }

  send(datagram: Uint8Array): void {
    this.silence ??= { since: this.platform.now(), pings: 0 };
    this.current?.send(datagram);
  }

  close(): void {
    this.cancelCleanup();
    for (const leg of this.legs) this.drop(leg);
    this.ended();
  }

  private receive(datagram: Uint8Array, leg: Leg): void {
    if (!this.peer.isCallee) this.current = leg;
    if (leg === this.current) this.silence = undefined;
    if (datagram.length !== 1) this.mux.deliver(datagram, this.address);
    else if (datagram[0] === PING) leg.send(Uint8Array.of(PONG));
  }

  private closeOldLegsLater(): void {
    this.cancelCleanup();
    this.cancelCleanup = this.platform.setTimer(OVERLAP_MS, () => {
      for (const leg of this.legs) if (leg.isOpen && leg !== this.current) this.drop(leg);
    });
  }

  private drop(leg: Leg): void {
    this.legs.delete(leg);
    leg.close();
    if (leg === this.current) this.current = [...this.legs].findLast(({ isOpen }) => isOpen);
  }
}
