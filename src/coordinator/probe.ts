import { randomBytes } from "node:crypto";
import { equalBytes } from "@noble/ciphers/utils.js";
import type { UdpPort } from "../platform/node/udp.ts";
import { PROBE_CODE, PROBE_TOKEN_BYTES } from "../wire/coordinator.ts";

const REPEAT_AFTER_MS = [150, 400];
const TIMEOUT_MS = 1000;

/**
 * Tests whether a host's port takes datagrams that it did not ask for. They leave from a port of their own, since the
 * host's STUN requests open its router to the coordinator's main one.
 */
export class Probe {
  result: "direct" | "behind-router" | "unknown" = "unknown";
  private readonly token = randomBytes(PROBE_TOKEN_BYTES);
  private readonly timers: NodeJS.Timeout[] = [];

  constructor(
    udp: UdpPort,
    host: string,
    readonly port: number,
    private readonly changed: () => void,
  ) {
    if (!udp.reaches(host)) return;
    const datagram = Uint8Array.of(PROBE_CODE, ...this.token);
    const send = () => udp.send(datagram, host, port);
    // Ahead of the answer to the claim, after which the host starts STUN.
    send();
    for (const delayMs of REPEAT_AFTER_MS) this.timers.push(setTimeout(send, delayMs));
    this.timers.push(setTimeout(() => this.conclude("behind-router"), TIMEOUT_MS));
  }

  /** A late echo still counts: the host may have been busy. */
  echoed(token: Uint8Array): void {
    if (this.result !== "direct" && equalBytes(token, this.token)) this.conclude("direct");
  }

  stop(): void {
    for (const timer of this.timers) clearTimeout(timer);
  }

  private conclude(result: Probe["result"]): void {
    this.stop();
    this.result = result;
    this.changed();
  }
}
