import { equalBytes } from "@noble/ciphers/utils.js";
import type { Address } from "../base/address.ts";
import type { Platform, Socket } from "../base/platform.ts";
import { Timer } from "../base/timer.ts";
import { decodeBindingResponse, encodeBindingRequest } from "../wire/stun.ts";

const TRANSACTION_ID_BYTES = 12;
/** When each request of one question leaves, after the one before it. */
const RETRY_GAPS_MS = [100, 200, 400, 800];
/** An answer this recent is not asked for again. */
const FRESH_MS = 1000;

/** Where a socket appears from outside its routers, learned by STUN from that very socket. */
export class ReflexiveAddress {
  address: Address | undefined;
  private transactionId: Uint8Array | undefined;
  private askedAt = Number.NEGATIVE_INFINITY;
  private sentCount = 0;
  private server: Address | undefined;
  private readonly timer: Timer;

  constructor(
    private readonly platform: Platform,
    private readonly socket: Pick<Socket, "send">,
    private readonly learned: () => void = () => {},
  ) {
    this.timer = new Timer(platform, () => this.sendRequest());
  }

  get hasAsked(): boolean {
    return this.server !== undefined;
  }

  ask(server: Address): void {
    if (this.platform.now() - this.askedAt < FRESH_MS) return;
    this.askedAt = this.platform.now();
    this.server = server;
    this.transactionId = this.platform.randomBytes(TRANSACTION_ID_BYTES);
    this.sentCount = 0;
    this.sendRequest();
  }

  /** True if the datagram was a STUN answer. */
  receive(datagram: Uint8Array): boolean {
    const response = decodeBindingResponse(datagram);
    if (response && this.transactionId && equalBytes(response.transactionId, this.transactionId)) {
      this.transactionId = undefined;
      this.address = response.address;
      this.learned();
    }
    return response !== undefined;
  }

  stop(): void {
    this.timer.stop();
  }

  private sendRequest(): void {
    if (!this.transactionId) return;
    this.socket.send(encodeBindingRequest(this.transactionId), this.server!);
    const gapMs = RETRY_GAPS_MS[this.sentCount++];
    if (gapMs !== undefined) this.timer.setIn(gapMs);
  }
}
