import { createHash, timingSafeEqual } from "node:crypto";
import { createServer, type Socket } from "node:net";
import { MalformedError, messageOf } from "../../base/errors.ts";
import type { OperatorConsole } from "../../console/hooks.ts";
import { AddressCount, AddressLimit, type Rate } from "../../coordinator/limits.ts";
import type { Log } from "../../platform/node/log.ts";
import { unmapped } from "../../platform/node/websockets.ts";
import { type ListenAddress, listenAt, type OpenPort } from "../ports.ts";
import {
  COMMAND,
  END_OF_REPLY,
  encodePacket,
  FAILED,
  OWN_CLIENT_ID,
  type Packet,
  REFUSED_ID,
  REPLY,
  readPackets,
  SIGN_IN,
  SIGNED_IN,
} from "./packets.ts";
import { MORE, Pager } from "./pages.ts";

export interface RconLimits {
  /** Signed in. */
  readonly sessions: number;
  /** Not signed in yet. They are counted apart, so that strangers cannot crowd out those who are. */
  readonly unauthenticated: number;
  readonly unauthenticatedPerAddress: number;
  readonly signInMs: number;
  /** For one IPv4 address or IPv6 /64. */
  readonly wrongPasswords: Rate;
}

const LIMITS: RconLimits = {
  sessions: 64,
  unauthenticated: 256,
  unauthenticatedPerAddress: 64,
  signInMs: 10_000,
  wrongPasswords: [1 / 10, 10],
};
/** Lines about refused connections, so that they cannot fill the log. */
const REFUSAL_LOG_RATE: Rate = [1 / 10, 20];
const KEEP_ALIVE_MS = 60_000;
/** How long closing waits for replies that are under way, such as the one to `/quit`. */
const CLOSE_GRACE_MS = 1000;

export interface RconOptions extends ListenAddress {
  readonly password: string;
  readonly console: OperatorConsole;
  readonly log: Log;
  readonly limits?: Partial<RconLimits>;
}

export async function openRcon(options: RconOptions): Promise<OpenPort> {
  const rcon = new RconServer(options);
  const settings = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: KEEP_ALIVE_MS };
  const server = createServer(settings, (socket) => void rcon.accept(socket));
  server.maxConnections = rcon.limits.sessions + rcon.limits.unauthenticated;
  const port = await listenAt(server, options, "RCON");
  return {
    bind: options.bind,
    port,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      await rcon.close();
      await closed;
    },
  };
}

class RconServer {
  readonly limits: RconLimits;
  private readonly sockets = new Set<Socket>();
  private readonly answers = new Set<Promise<void>>();
  private readonly unauthenticated: AddressCount;
  private readonly attempts: AddressLimit;
  private readonly refusalLogLimit = new AddressLimit(REFUSAL_LOG_RATE, 1);
  private sessions = 0;

  constructor(private readonly options: RconOptions) {
    this.limits = { ...LIMITS, ...options.limits };
    this.unauthenticated = new AddressCount(this.limits.unauthenticatedPerAddress);
    this.attempts = new AddressLimit(this.limits.wrongPasswords, 1);
  }

  async accept(socket: Socket): Promise<void> {
    const host = unmapped(socket.remoteAddress ?? "").replace(/%.*/, "");
    // A failure also ends the reading below.
    socket.on("error", () => {});
    this.sockets.add(socket);
    try {
      const packets = readPackets(socket);
      const signIn = await this.authenticate(socket, host, packets);
      if (signIn) await this.serveRequests(socket, host, packets, new Pager(signIn.id));
    } catch (error) {
      if (error instanceof MalformedError) this.logRefusal(host, error.message);
    } finally {
      this.sockets.delete(socket);
      socket.destroy();
    }
  }

  async close(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise((resolve) => (timer = setTimeout(resolve, CLOSE_GRACE_MS)));
    await Promise.race([Promise.allSettled(this.answers), timeout]);
    clearTimeout(timer);
    for (const socket of this.sockets) socket.destroy();
  }

  /** A connection has one try. If that succeeds, it counts as a session until its socket closes. */
  private async authenticate(
    socket: Socket,
    host: string,
    packets: AsyncGenerator<Packet, void>,
  ): Promise<Packet | false> {
    const leave = this.unauthenticated.enter(host);
    if (!leave) return this.logRefusal(host, "too many of its connections have yet to sign in");
    const timer = setTimeout(() => socket.destroy(), this.limits.signInMs);
    try {
      const { value: request } = await packets.next();
      if (!request) return false;
      const refusal = request.type === SIGN_IN ? this.refusalFor(host, request.body) : "it has not signed in";
      if (!refusal) {
        if (this.sessions >= this.limits.sessions) return this.logRefusal(host, "too many sessions are open");
        this.sessions++;
        socket.once("close", () => this.sessions--);
      }
      // This packet alone: an empty reply before it, as Source sends, makes rcon-client take any password for right.
      await send(socket, { id: refusal ? REFUSED_ID : request.id, type: SIGNED_IN, body: "" });
      return refusal ? this.logRefusal(host, refusal) : request;
    } finally {
      clearTimeout(timer);
      leave();
    }
  }

  /** Past the limit the right password is refused too, or guessing could go on. */
  private refusalFor(host: string, password: string): string | undefined {
    if (!this.attempts.take(host)) return "too many wrong passwords";
    if (!timingSafeEqual(digestOf(password), digestOf(this.options.password))) return "wrong password";
    this.attempts.giveBack(host);
    return undefined;
  }

  /** One request at a time, and none while a reply is unsent, so a client that runs ahead costs no memory. */
  private async serveRequests(
    socket: Socket,
    host: string,
    packets: AsyncGenerator<Packet, void>,
    pager: Pager,
  ): Promise<void> {
    for await (const request of packets) {
      const answer = this.replyTo(request, host, pager).then((reply) =>
        request.type === REPLY ? send(socket, reply, { ...reply, body: END_OF_REPLY }) : send(socket, reply),
      );
      this.answers.add(answer);
      await answer.finally(() => this.answers.delete(answer));
      // Lets turns be sealed between the commands of a long script.
      await new Promise(setImmediate);
    }
  }

  private async replyTo({ id, type, body }: Packet, host: string, pager: Pager): Promise<Packet> {
    if (type === SIGN_IN) return { id: this.refusalFor(host, body) ? REFUSED_ID : id, type: SIGNED_IN, body: "" };
    if (type === REPLY) return { id, type, body: "" };
    if (type !== COMMAND) throw new MalformedError(`a packet has the unknown type ${type}`);
    const line = body.trim();
    if (line === MORE) return { id, type: REPLY, body: pager.next() };
    try {
      return { id, type: REPLY, body: pager.first(line && (await this.options.console(line, `RCON ${host}`))) };
    } catch (error) {
      return { id, type: id === OWN_CLIENT_ID ? FAILED : REPLY, body: pager.first(messageOf(error)) };
    }
  }

  private logRefusal(address: string, reason: string): false {
    if (this.refusalLogLimit.take(address)) {
      this.options.log.warn(`RCON refused ${address}: ${reason}`, { event: "rcon-refused", address, reason });
    }
    return false;
  }
}

function digestOf(password: string): Buffer {
  return createHash("sha256").update(password).digest();
}

/** In one write: Python's rcon reads one packet after a mirror, and drops only what arrived with it. */
function send(socket: Socket, ...packets: Packet[]): Promise<void> {
  return new Promise((resolve) => socket.write(Buffer.concat(packets.map(encodePacket)), () => resolve()));
}
