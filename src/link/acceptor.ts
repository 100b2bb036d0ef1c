import { equalBytes } from "@noble/ciphers/utils.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import type { Address } from "../base/address.ts";
import { ByteWriter } from "../base/bytes.ts";
import { Timer } from "../base/timer.ts";
import { STRANGER_OVER_BUDGET, UNAUTHENTIC } from "../base/violations.ts";
import {
  COOKIE_MAC_BYTES,
  Code,
  type DialName,
  encodeDatagram,
  type Finish,
  type Hello,
  LINK_VERSION,
  type Open,
} from "../wire/datagrams.ts";
import type { Context } from "./context.ts";
import { ageOfStampMs, prologueOf, type Session, stampOf } from "./handshake.ts";
import { HandshakeLimiter } from "./handshake-limiter.ts";
import { KEY_BYTES, keysFromSecretKey } from "./keys.ts";
import type { LinkIds } from "./link-ids.ts";
import { Responder } from "./noise.ts";

/** Also the life of a cookie, so that a late copy of an `open` finds either its handshake or its cookie expired. */
const HANDSHAKE_LIFE_MS = 10_000;

interface Handshake {
  readonly linkId: number;
  readonly expiresAt: number;
  readonly address: Address;
  readonly remoteLinkId: number;
  readonly rttMs: number;
  /** Gone once the handshake is complete. */
  responder: Responder | undefined;
}

/** The accepting side of every handshake. Admission and expiry together bound how many it remembers. */
export class Acceptor {
  private readonly cookieKey: Uint8Array;
  private readonly limiter = new HandshakeLimiter();
  /** By address and dial, oldest first. */
  private readonly recent = new Map<string, Handshake>();
  private readonly halfOpen = new Map<number, Handshake>();
  private timer: Timer | undefined;

  constructor(
    private readonly context: Context,
    private readonly ids: LinkIds,
  ) {
    this.cookieKey = context.platform.randomBytes(KEY_BYTES);
  }

  hello(hello: Hello, from: Address): void {
    const { linkId, token } = hello;
    if (hello.version === LINK_VERSION) this.offerCookie(hello, from);
    else this.context.send(encodeDatagram({ code: Code.wrongVersion, linkId, token, version: LINK_VERSION }), from);
  }

  open(open: Open, from: Address): void {
    const now = this.context.platform.now();
    const { issuedStamp, mac } = open.cookie;
    const ageMs = ageOfStampMs(issuedStamp, now);
    const fullStamp = stampOf(now) - stampOf(ageMs);
    if (ageMs >= HANDSHAKE_LIFE_MS || !equalBytes(mac, this.macOf(open, from, fullStamp))) {
      // An honest dialler gets here too: after a long wait, a new address or a restart of this machine.
      this.offerCookie(open, from);
      return;
    }
    this.expire(now);
    const key = `${from} ${open.linkId} ${open.token}`;
    const handshake = this.recent.get(key) ?? this.begin(key, open, from, Math.max(0, ageMs - open.heldMs));
    if (!handshake?.responder) return;
    const { linkId, token } = open;
    this.context.send(encodeDatagram({ code: Code.accept, linkId, token, noise: handshake.responder.second }), from);
  }

  isHalfOpen(linkId: number): boolean {
    return this.halfOpen.has(linkId);
  }

  /** The caller takes over the link id and the retained address. */
  finish(finish: Finish): Session | undefined {
    const handshake = this.halfOpen.get(finish.sealed.linkId);
    const keys = handshake?.responder?.readThird(finish.noise);
    if (!handshake || !keys) return undefined;
    this.settle(handshake);
    return { keys, address: handshake.address, remoteLinkId: handshake.remoteLinkId, rttMs: handshake.rttMs };
  }

  stop(): void {
    this.expire(Number.POSITIVE_INFINITY);
  }

  private offerCookie(question: Hello | Open, to: Address): void {
    const { linkId, token, stamp } = question;
    const issuedStamp = stampOf(this.context.platform.now());
    const cookie = { issuedStamp, mac: this.macOf(question, to, issuedStamp) };
    this.context.send(encodeDatagram({ code: Code.cookie, linkId, token, stamp, cookie }), to);
  }

  private macOf(dial: DialName, address: Address, issuedStamp: number): Uint8Array {
    const text = utf8ToBytes(`${issuedStamp} ${dial.linkId} ${dial.token} ${address}`);
    return hmac(sha256, this.cookieKey, text).subarray(0, COOKIE_MAC_BYTES);
  }

  private begin(key: string, open: Open, address: Address, rttMs: number): Handshake | undefined {
    const { platform, keys, events } = this.context;
    const now = platform.now();
    if (this.ids.isFull || !this.limiter.admits(address, now)) {
      events.dropped(STRANGER_OVER_BUDGET);
      return undefined;
    }
    const linkId = this.ids.take();
    const ephemeral = keysFromSecretKey(platform.randomBytes(KEY_BYTES));
    const payload = new ByteWriter().u16(linkId).finish();
    const responder = Responder.answer(prologueOf(open), keys, ephemeral, open.noise, payload);
    if (!responder) {
      this.ids.retire(linkId);
      events.dropped(UNAUTHENTIC);
      return undefined;
    }
    const expiresAt = now + HANDSHAKE_LIFE_MS;
    const handshake = { linkId, expiresAt, address, remoteLinkId: open.linkId, rttMs, responder };
    this.recent.set(key, handshake);
    this.halfOpen.set(linkId, handshake);
    this.context.retain(address);
    this.timer ??= new Timer(platform, () => this.expire(platform.now()));
    this.timer.setBy(expiresAt);
    return handshake;
  }

  private expire(now: number): void {
    for (const [key, handshake] of this.recent) {
      if (handshake.expiresAt > now) {
        this.timer?.setBy(handshake.expiresAt);
        return;
      }
      this.recent.delete(key);
      if (!handshake.responder) continue;
      this.settle(handshake);
      this.ids.retire(handshake.linkId);
      this.context.release(handshake.address);
    }
  }

  private settle(handshake: Handshake): void {
    handshake.responder = undefined;
    this.halfOpen.delete(handshake.linkId);
    if (this.halfOpen.size > 0) return;
    this.timer?.stop();
    this.timer = undefined;
  }
}
