import { randomUUID } from "node:crypto";
import { vi } from "vitest";
import type { Platform, Socket } from "../../src/base/platform.ts";
import {
  type Claim,
  CoordinatorClient,
  type Listing,
  parseCoordinatorUrl,
  type RegistrationResult,
} from "../../src/connect/coordinator-client.ts";
import { inviteCodeOf, ownerSecretOf, successorSecretOf } from "../../src/connect/invite-code.ts";
import { Registration } from "../../src/connect/registration.ts";
import type { CoordinatorOptions } from "../../src/coordinator/options.ts";
import { type Embedding, embedCoordinator, type Service } from "../../src/coordinator/start.ts";
import { fingerprintOf, keysFromIdentity } from "../../src/link/keys.ts";
import { nodePlatform } from "../../src/platform/node/platform.ts";
import { fromMachine } from "../../src/wire/coordinator.ts";
import { onTestFinished } from "../support/concurrent.ts";

export const LISTING: Listing = {
  game: "farm",
  version: "1",
  scenario: 7,
  isPublic: true,
  title: "A farm",
  description: "",
  tags: [],
  players: ["Ada"],
  maxPlayers: 4,
  elapsedMs: 0,
  isRunning: false,
  isShownToFriends: false,
  hasPassword: false,
};

export function until<T>(condition: () => T | Promise<T>) {
  return vi.waitUntil(condition, { timeout: 20_000, interval: 5 });
}

export async function coordinator(options: CoordinatorOptions = {}, embedding: Embedding = {}): Promise<Service> {
  const service = await embedCoordinator({ port: 0, bind: "127.0.0.1", login: "optional", ...options }, embedding);
  onTestFinished(() => service.close());
  return service;
}

/** A GET, or with a body a POST. */
export async function ask(service: { url: string }, path: string, token?: string, body?: object) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(`${service.url}/${path}`, {
    headers,
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  return { status: response.status, body: JSON.parse((await response.text()) || "null") };
}

export async function udpSocket(bind = "127.0.0.1"): Promise<Socket & { port: number }> {
  const socket = await nodePlatform.openSocket({ port: 0, bind });
  onTestFinished(() => socket.close());
  return socket as Socket & { port: number };
}

/** A real client, with what it heard and sent on record, and a connection that can be made to go silent. */
export class Machine {
  readonly keys;
  readonly fingerprint;
  readonly owner;
  readonly successor;
  readonly code;
  readonly client;
  readonly results: RegistrationResult[] = [];
  readonly signals: { from: string; fromHost: string; payload: Uint8Array }[] = [];
  readonly sent: Uint8Array[] = [];
  connections = 0;
  isFrozen = false;

  constructor(
    service: { url: string },
    readonly identity: string = randomUUID(),
  ) {
    this.keys = keysFromIdentity(identity);
    this.fingerprint = fingerprintOf(this.keys.publicKey);
    this.owner = ownerSecretOf(this.keys, LISTING.game);
    this.successor = successorSecretOf(this.owner);
    this.code = inviteCodeOf(this.successor);
    this.client = new CoordinatorClient(this.watchedPlatform(), parseCoordinatorUrl(service.url), this.keys, {
      connected: () => this.connections++,
      signal: (from, fromHost, payload) => this.signals.push({ from, fromHost, payload }),
      registered: (result) => this.results.push(result),
    });
    this.client.enableClaims(Registration);
    onTestFinished(() => this.client.close());
  }

  get lastClaim() {
    return this.sent.map((bytes) => fromMachine.decode(bytes)).findLast((message) => message?.kind === "claim");
  }

  claim(changes: Partial<Claim> = {}): Claim {
    const { owner: secret, fingerprint } = this;
    return { secret, isOwner: true, matchId: "first", seats: [fingerprint], port: null, listing: LISTING, ...changes };
  }

  async register(changes: Partial<Claim> = {}): Promise<RegistrationResult> {
    const known = this.results.length;
    this.client.register(this.claim(changes));
    return until(() => this.results[known]);
  }

  private watchedPlatform(): Platform {
    const web = nodePlatform.web!;
    const openChannel: typeof web.openChannel = (url, events) => {
      const channel = web.openChannel(url, { ...events, message: (bytes) => this.isFrozen || events.message(bytes) });
      return { close: channel.close, send: (bytes) => this.sent.push(bytes) && channel.send(bytes) };
    };
    return { ...nodePlatform, web: { ...web, openChannel } };
  }
}

export async function connected(service: { url: string }, identity?: string): Promise<Machine> {
  const machine = new Machine(service, identity);
  await until(() => machine.client.isConnected);
  return machine;
}
