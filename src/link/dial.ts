import type { Address } from "../base/address.ts";
import { ByteReader } from "../base/bytes.ts";
import { Timer } from "../base/timer.ts";
import { TokenBucket } from "../base/token-bucket.ts";
import { STRANGER_OVER_BUDGET, UNAUTHENTIC } from "../base/violations.ts";
import {
  type Accept,
  Code,
  type Cookie,
  type CookieOffer,
  type DialName,
  encodeDatagram,
  hintOf,
  LINK_VERSION,
  type WrongVersion,
} from "../wire/datagrams.ts";
import type { CloseCause, Context } from "./context.ts";
import { ageOfStampMs, prologueOf, type Session, stampOf } from "./handshake.ts";
import { fingerprintOf, KEY_BYTES, keysFromSecretKey } from "./keys.ts";
import { Initiator } from "./noise.ts";

const RETRY_MS = 250;
const SLOW_RETRY_MS = 1000;
const SLOW_AFTER_MS = 15_000;
/** After one address refuses, how long the others have to do better. */
const REFUSAL_GRACE_MS = 2000;
/** A machine with several addresses may answer from one that was not dialled. */
const MAX_LEARNED_ADDRESSES = 4;
const MAX_ADDRESSES = 256;
/** Each costs scalar multiplications, forged or not. */
const ACCEPTS_PER_SECOND = 8;

interface Route {
  offer?: { readonly cookie: Cookie; readonly receivedAt: number; readonly rttMs: number };
  refused: boolean;
}

export interface DialOutcome {
  established(session: Session): void;
  refused(cause: CloseCause): void;
}

/** The dialler's side of a handshake, raced over several addresses. */
export class Dial {
  private readonly name: DialName & { readonly hint: number };
  private readonly routes = new Map<Address, Route>();
  private maxRoutes: number;
  private readonly startedAt: number;
  private readonly timer: Timer;
  private readonly accepts = new TokenBucket(ACCEPTS_PER_SECOND, ACCEPTS_PER_SECOND);
  private retryAt = 0;
  /** Made on the first cookie, so that dialling nobody costs no scalar multiplication. */
  private initiator: Initiator | undefined;
  private refusal: { readonly cause: CloseCause; readonly finalAt: number } | undefined;

  constructor(
    private readonly context: Context,
    linkId: number,
    addresses: readonly Address[],
    private readonly expectedFingerprint: string | undefined,
    private readonly outcome: DialOutcome,
  ) {
    const { platform } = context;
    this.name = { linkId, token: new ByteReader(platform.randomBytes(4)).u32(), hint: hintOf(expectedFingerprint) };
    this.startedAt = platform.now();
    this.timer = new Timer(platform, () => this.onTimer());
    for (const address of new Set(addresses)) this.addRoute(address);
    this.maxRoutes = this.routes.size + MAX_LEARNED_ADDRESSES;
    this.onTimer();
  }

  add(address: Address): void {
    if (this.routes.has(address) || this.routes.size >= MAX_ADDRESSES) return;
    this.maxRoutes++;
    this.ask(address, this.addRoute(address));
  }

  receive(datagram: CookieOffer | Accept | WrongVersion, from: Address): void {
    if (datagram.token !== this.name.token) {
      this.context.events.dropped(UNAUTHENTIC);
      return;
    }
    const route = this.routes.get(from) ?? (this.routes.size < this.maxRoutes ? this.addRoute(from) : undefined);
    if (!route || route.refused) return;
    if (datagram.code === Code.cookie) this.takeCookie(datagram, from, route);
    else if (datagram.code === Code.accept) this.takeAccept(datagram, from, route);
    else this.refuse(route, "version");
  }

  stop(): void {
    this.timer.stop();
    for (const address of this.routes.keys()) this.context.release(address);
    this.routes.clear();
  }

  private addRoute(address: Address): Route {
    const route = { refused: false };
    this.routes.set(address, route);
    this.context.retain(address);
    return route;
  }

  private onTimer(): void {
    const now = this.context.platform.now();
    if (this.refusal && now >= this.refusal.finalAt) {
      this.outcome.refused(this.refusal.cause);
      return;
    }
    if (now >= this.retryAt) {
      for (const [address, route] of this.routes) if (!route.refused) this.ask(address, route);
      this.postponeRetry(now);
    }
    this.timer.setBy(this.retryAt);
  }

  private postponeRetry(now: number): void {
    // The spread keeps a crowd that dialled together from retrying together.
    const spread = 0.9 + (0.2 * this.context.platform.randomBytes(1)[0]!) / 255;
    this.retryAt = now + spread * (now - this.startedAt < SLOW_AFTER_MS ? RETRY_MS : SLOW_RETRY_MS);
  }

  private ask(address: Address, { offer }: Route): void {
    const { context, name, initiator } = this;
    const now = context.platform.now();
    const stamp = stampOf(now);
    if (offer && initiator) {
      const heldMs = Math.min(0xffff, Math.floor(now - offer.receivedAt));
      const { cookie } = offer;
      context.send(
        encodeDatagram({ code: Code.open, ...name, stamp, heldMs, cookie, noise: initiator.first }),
        address,
      );
    } else {
      context.send(encodeDatagram({ code: Code.hello, ...name, version: LINK_VERSION, stamp }), address);
    }
  }

  private takeCookie({ cookie, stamp }: CookieOffer, from: Address, route: Route): void {
    const { platform, keys } = this.context;
    const now = platform.now();
    route.offer = { cookie, receivedAt: now, rttMs: Math.min(ageOfStampMs(stamp, now), now - this.startedAt) };
    // The slower addresses wait for the next retry: most likely they lead to the same machine.
    if (this.initiator) return;
    this.initiator = new Initiator(prologueOf(this.name), keys, keysFromSecretKey(platform.randomBytes(KEY_BYTES)));
    this.ask(from, route);
    this.postponeRetry(now);
  }

  private takeAccept(accept: Accept, from: Address, route: Route): void {
    const { platform, events } = this.context;
    if (!this.accepts.take(platform.now())) {
      events.dropped(STRANGER_OVER_BUDGET);
      return;
    }
    const second = route.offer && this.initiator?.readSecond(accept.noise);
    if (!second || !route.offer) {
      events.dropped(UNAUTHENTIC);
    } else if (this.expectedFingerprint !== undefined && fingerprintOf(second.remoteKey) !== this.expectedFingerprint) {
      this.refuse(route, "wrong-key");
    } else {
      const remoteLinkId = new ByteReader(second.payload).u16();
      this.outcome.established({ ...second.finish(), address: from, remoteLinkId, rttMs: route.offer.rttMs });
    }
  }

  /** A private address may lead to some other machine, so one refusal does not end the race. */
  private refuse(route: Route, cause: CloseCause): void {
    route.refused = true;
    this.refusal ??= { cause, finalAt: this.context.platform.now() + REFUSAL_GRACE_MS };
    if ([...this.routes.values()].every((other) => other.refused)) this.outcome.refused(this.refusal.cause);
  }
}
