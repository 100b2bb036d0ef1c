import { randomUUID } from "node:crypto";
import { isIP } from "node:net";
import { Redis, type RedisOptions } from "iovalkey";
import { invalidOption, LockstrideError, messageOf } from "../../base/errors.ts";
import type { Log } from "../../platform/node/log.ts";
import { keyFor } from "../secret.ts";
import { StoreUnavailableError } from "../store.ts";
import { MEMBERSHIP_MS, SCRIPTS } from "./scripts.ts";

const BEAT_MS = 1000;
const TIMEOUT_MS = 3000;
const OTHER_SECRET =
  "The other coordinators on this Redis have another secret. Give them all the same --secret or LOCKSTRIDE_SECRET, " +
  "or on one machine the same --data-dir. To change it, stop them all first. " +
  `One that was killed counts for ${MEMBERSHIP_MS / 1000} s more.`;

/** Nothing is queued or sent again: a request is refused at once, and what matters is written anew after a return. */
const CLIENT_OPTIONS = {
  lazyConnect: true,
  // Either family, since some hosts have IPv6 alone.
  family: 0,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  maxRetriesPerRequest: 0,
  connectTimeout: TIMEOUT_MS,
  commandTimeout: TIMEOUT_MS,
  disconnectTimeout: 100,
  retryStrategy: () => 200 + 800 * Math.random(),
} satisfies RedisOptions;

/** A hosted Redis is found by the name in the TLS handshake, which the client leaves out. An address is no name. */
function serverNameOf(url: string): RedisOptions {
  const { protocol, hostname } = new URL(url);
  const isName = !isIP(hostname) && !hostname.startsWith("[");
  return protocol === "rediss:" && isName ? { tls: { servername: hostname } } : {};
}

type Script = keyof typeof SCRIPTS;
type Scripted = Record<`lockstride_${Script}`, (...parts: (string | number)[]) => Promise<unknown>>;

export interface RedisParts {
  readonly url: string;
  readonly secret: Uint8Array;
  readonly now: () => number;
  readonly log: Log;
}

/**
 * This process's place in a cluster. Any failure ends the membership, and a new one begins when Redis answers again. What
 * the old one wrote lapses with it, so nothing has to work out which writes got through or what Redis has kept.
 */
export class Membership {
  readonly commands: Redis;
  readonly subscriber: Redis;
  /** Runs ahead of each membership, on a connection with no subscriptions. */
  subscribe: () => Promise<unknown> = async () => {};
  /** With the age of the data in Redis. */
  onJoin: (ageMs: number) => void = () => {};
  readonly onBeat: (() => Promise<unknown>)[] = [];
  private id: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  private lastError: Error | undefined;
  private hasToldOfSecret = false;
  private isClosed = false;

  constructor(private readonly parts: RedisParts) {
    const options = { ...CLIENT_OPTIONS, ...serverNameOf(parts.url) };
    this.commands = new Redis(parts.url, options);
    this.subscriber = new Redis(parts.url, options);
    for (const client of this.clients) {
      client.on("error", (error) => (this.lastError = error));
      client.on("close", () => this.lose(this.id, "the connection was closed"));
    }
    for (const [name, lua] of Object.entries(SCRIPTS)) {
      this.commands.defineCommand(`lockstride_${name}`, { lua, numberOfKeys: 0 });
    }
  }

  get isMember(): boolean {
    return this.id !== undefined;
  }

  async start(): Promise<void> {
    try {
      await Promise.all(this.clients.map((client) => client.connect()));
      // The client goes on after some errors, such as a database number that does not exist.
      if (this.lastError) throw this.lastError;
      if (!(await this.join())) throw invalidOption(OTHER_SECRET);
      this.timer = setTimeout(() => this.beat(), 0).unref();
    } catch (error) {
      await this.close();
      if (error instanceof LockstrideError) throw error;
      const { host, port } = this.commands.options;
      const cause = messageOf(this.lastError ?? error) || "the connection failed";
      const fix = "Check the URL and its password, and that Redis is running.";
      throw new LockstrideError("unreachable", `Cannot use the Redis at ${host}:${port} (${cause}). ${fix}`);
    }
  }

  run<Result>(script: Script, ...parts: (string | number)[]): Promise<Result> {
    return this.use((id) => this.scripts[`lockstride_${script}`](id, ...parts) as Promise<Result>);
  }

  /** Rejects with a `StoreUnavailableError`, whatever went wrong. */
  async use<Result>(work: (id: string) => Promise<Result>): Promise<Result> {
    const { id } = this;
    try {
      if (id !== undefined) return await work(id);
    } catch (error) {
      this.lose(id, messageOf(error));
    }
    throw new StoreUnavailableError();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await this.run("leave").catch(() => {});
    this.id = undefined;
    for (const client of this.clients) client.disconnect();
  }

  private get clients(): Redis[] {
    return [this.commands, this.subscriber];
  }

  private get scripts(): Scripted {
    return this.commands as unknown as Scripted;
  }

  private async join(): Promise<boolean> {
    const id = randomUUID();
    await this.subscribe();
    const ageMs = await this.scripts.lockstride_join(id, keyFor(this.parts.secret, "cluster").toString("hex"));
    if (ageMs === -1) return false;
    if (this.isClosed || this.subscriber.status !== "ready") throw new Error("the connection was closed");
    this.id = id;
    this.onJoin(ageMs as number);
    return true;
  }

  private async beat(): Promise<void> {
    try {
      if (this.isMember) {
        while (!this.isClosed && (await this.run("beat", Math.round(this.parts.now()))));
        await Promise.all([this.use(() => this.subscriber.ping()), ...this.onBeat.map((work) => work())]);
      } else if (this.clients.every(({ status }) => status === "ready")) {
        await this.rejoin();
      }
    } catch (error) {
      if (!(error instanceof StoreUnavailableError)) this.reconnect();
    }
    if (!this.isClosed) this.timer = setTimeout(() => this.beat(), BEAT_MS).unref();
  }

  private async rejoin(): Promise<void> {
    const { log } = this.parts;
    const hasJoined = await this.join();
    if (hasJoined) log.info("Redis is back; registering this coordinator's games again");
    else if (!this.hasToldOfSecret) log.error(OTHER_SECRET);
    this.hasToldOfSecret = !hasJoined;
    // The others must not count on answers from here.
    if (!hasJoined) this.reconnect();
  }

  private lose(id: string | undefined, cause: string): void {
    if (id === undefined || id !== this.id || this.isClosed) return;
    this.id = undefined;
    this.parts.log.warn("Redis is away; lists and invite codes are refused until it is back", { cause });
    this.reconnect();
  }

  /** A connection may be dead without having closed, or lead to a server that has become a replica. */
  private reconnect(): void {
    for (const client of this.clients) if (client.status === "ready" && !this.isClosed) client.disconnect(true);
  }
}
