import type { Address } from "../base/address.ts";
import { invalidOption } from "../base/errors.ts";
import type { Platform, Socket } from "../base/platform.ts";
import type { RuleId } from "../base/rules.ts";
import { MALFORMED, OVERSIZED_DATAGRAM, UNAUTHENTIC } from "../base/violations.ts";
import { Code, decodeDatagram, type Finish, MAX_DATAGRAM_BYTES, type Sealed } from "../wire/datagrams.ts";
import { Acceptor } from "./acceptor.ts";
import type { CloseCause } from "./context.ts";
import type { KeyPair } from "./keys.ts";
import { type EndpointEvents, Link, type LinkContext } from "./link.ts";
import { LinkIds } from "./link-ids.ts";
import { Pacer } from "./pacer.ts";

export type { CloseCause, EndpointEvents };

/** All the links of one socket: dials, accepts, and hands each datagram to its link. */
export class Endpoint {
  private readonly context: LinkContext;
  private readonly ids: LinkIds;
  private readonly acceptor: Acceptor;
  private readonly listed = new Set<Link>();
  /** Closing links too. */
  private readonly byId = new Map<number, Link>();
  private readonly addressUsers = new Map<Address, number>();
  private readonly traffic = { sent: 0, received: 0 };
  private closing: Promise<void> | undefined;
  private onEmpty: (() => void) | undefined;

  constructor(
    platform: Platform,
    private readonly socket: Socket,
    keys: KeyPair,
    events: EndpointEvents,
  ) {
    this.context = {
      platform,
      keys,
      events: guarded(events, platform),
      bulk: new Pacer(),
      send: (datagram, to) => {
        this.traffic.sent += datagram.length;
        socket.send(datagram, to);
      },
      retain: (address) => this.countUsers(address, 1),
      release: (address) => this.countUsers(address, -1),
      unlist: (link) => this.listed.delete(link),
      forget: (link) => this.forget(link),
    };
    this.ids = new LinkIds(platform);
    this.acceptor = new Acceptor(this.context, this.ids);
    socket.onDatagram = (datagram, from) => {
      this.traffic.received += datagram.length;
      try {
        const rule = this.receive(datagram, from);
        if (rule && !this.closing) this.context.events.dropped(rule);
      } catch (error) {
        platform.warn("A datagram could not be handled.", error);
      }
    };
  }

  /** Dialling and open links, not closing ones. */
  get links(): ReadonlySet<Link> {
    return this.listed;
  }

  /** In datagrams, without the headers of IP and UDP. */
  get bytesSent(): number {
    return this.traffic.sent;
  }

  get bytesReceived(): number {
    return this.traffic.received;
  }

  /** Races the addresses, and keeps trying until the link opens, is refused or is aborted. */
  dial(addresses: readonly Address[], expectedFingerprint?: string): Link {
    const link = this.add(this.ids.take(), true, addresses[0] ?? "");
    if (this.closing) link.abort();
    else link.startDial(addresses, expectedFingerprint);
    return link;
  }

  /** Whether a link, or a handshake, is on this address. */
  uses(address: Address): boolean {
    return this.addressUsers.has(address);
  }

  /** Caps the `transfers` streams of all links together. */
  setBulkRate(bytesPerSecond: number): void {
    if (!(bytesPerSecond > 0)) {
      throw invalidOption(`The upload rate is ${bytesPerSecond}. Give a rate above 0.`);
    }
    this.context.bulk.bytesPerMs = bytesPerSecond / 1000;
  }

  /** Closes every link gracefully, within a second, and then the socket. */
  close(): Promise<void> {
    this.closing ??= new Promise<void>((resolve) => {
      this.acceptor.stop();
      for (const link of [...this.byId.values()]) link.close();
      this.onEmpty = () => resolve(this.socket.close());
      if (this.byId.size === 0) this.onEmpty();
    });
    return this.closing;
  }

  private receive(bytes: Uint8Array, from: Address): RuleId | undefined {
    if (bytes.length > MAX_DATAGRAM_BYTES) return OVERSIZED_DATAGRAM;
    const datagram = decodeDatagram(bytes);
    if (!datagram) return MALFORMED;
    switch (datagram.code) {
      case Code.packet:
      case Code.frames:
        return this.receiveSealed(datagram, bytes.length, from);
      case Code.finish:
        return this.accept(datagram) ?? this.receiveSealed(datagram.sealed, bytes.length, from);
      case Code.hello:
        if (!this.closing) this.acceptor.hello(datagram, from);
        return undefined;
      case Code.open:
        if (!this.closing) this.acceptor.open(datagram, from);
        return undefined;
      default:
        this.byId.get(datagram.linkId)?.receiveHandshake(datagram, from);
        return this.ids.isKnown(datagram.linkId) ? undefined : UNAUTHENTIC;
    }
  }

  private accept(finish: Finish): RuleId | undefined {
    const { linkId } = finish.sealed;
    if (!this.acceptor.isHalfOpen(linkId)) return undefined;
    const session = this.acceptor.finish(finish);
    if (!session) return UNAUTHENTIC;
    this.add(linkId, false, session.address).establish(session);
    return undefined;
  }

  private receiveSealed(sealed: Sealed, datagramBytes: number, from: Address): RuleId | undefined {
    const link = this.byId.get(sealed.linkId);
    if (link) return link.receive(sealed, datagramBytes, from);
    return this.ids.isKnown(sealed.linkId) && !this.acceptor.isHalfOpen(sealed.linkId) ? undefined : UNAUTHENTIC;
  }

  private add(id: number, dialled: boolean, address: Address): Link {
    const link = new Link(this.context, id, dialled, address);
    this.byId.set(id, link);
    this.listed.add(link);
    return link;
  }

  private forget(link: Link): void {
    if (this.byId.get(link.id) !== link) return;
    this.byId.delete(link.id);
    this.ids.retire(link.id);
    if (this.byId.size === 0) this.onEmpty?.();
  }

  private countUsers(address: Address, change: number): void {
    const users = (this.addressUsers.get(address) ?? 0) + change;
    if (users > 0) {
      this.addressUsers.set(address, users);
    } else {
      this.addressUsers.delete(address);
      this.socket.release(address);
    }
  }
}

/** A handler that throws must not leave a link halfway through a datagram. */
function guarded(events: EndpointEvents, platform: Platform): EndpointEvents {
  const guard =
    <Args extends unknown[]>(handler: (...args: Args) => void) =>
    (...args: Args) => {
      try {
        handler(...args);
      } catch (error) {
        platform.warn("A link's handler threw.", error);
      }
    };
  return {
    opened: guard((link) => events.opened(link)),
    packet: guard((link, bytes) => events.packet(link, bytes)),
    message: guard((link, stream, bytes) => events.message(link, stream, bytes)),
    progress: guard((link, stream, received, total) => events.progress(link, stream, received, total)),
    closed: guard((link, cause) => events.closed(link, cause)),
    dropped: guard((rule) => events.dropped(rule)),
  };
}
