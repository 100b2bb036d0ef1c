// A real coturn that stays on one address, and just enough of a TURN client (RFC 8656) to use it.
import { spawn } from "node:child_process";
import { createHash, createHmac, randomBytes } from "node:crypto";
import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const CHANNEL = 0x4000;
const LOOPBACK = "127.0.0.1";
const MAGIC_COOKIE = 0x2112a442;
const RETRY_MS = 100;
const MAX_TRIES = 200;
const Method = { allocate: 3, refresh: 4, channelBind: 9 };
const Attribute = {
  username: 0x06,
  integrity: 0x08,
  error: 0x09,
  channel: 0x0c,
  peer: 0x12,
  realm: 0x14,
  nonce: 0x15,
  relayed: 0x16,
  transport: 0x19,
};
type Attributes = [type: number, value: Buffer][];

/** By default it would read /etc, listen on every address and a telnet port, and write under /var. */
export function coturnFlags(host: string, port: number, secret: string, folder: string): string[] {
  return [
    ...["-n", "--no-cli", "--no-tls", "--no-dtls", "--no-rfc5780", "--no-tcp-relay", "--no-multicast-peers"],
    ...[`--listening-ip=${host}`, `--relay-ip=${host}`, `--listening-port=${port}`],
    ...["--use-auth-secret", `--static-auth-secret=${secret}`, "--realm=lockstride"],
    ...["--log-file=stdout", `--pidfile=${join(folder, "pid")}`, `--db=${join(folder, "db")}`],
  ];
}

export async function loopbackSocket(): Promise<Socket> {
  const socket = createSocket("udp4").bind(0, LOOPBACK);
  await once(socket, "listening");
  return socket;
}

export async function startCoturn(secret: string, moreFlags: string[] = []) {
  const spare = await loopbackSocket();
  const { port } = spare.address();
  await new Promise<void>((resolve) => spare.close(resolve));
  const folder = mkdtempSync(join(tmpdir(), "coturn-"));
  const flags = [...coturnFlags(LOOPBACK, port, secret, folder), "--no-tcp", "--allow-loopback-peers"];
  const child = spawn("turnserver", [...flags, ...moreFlags], { stdio: "ignore" });
  await once(child, "spawn").catch(() => {
    rmSync(folder, { recursive: true });
    throw new Error("This needs turnserver, from Debian's coturn.");
  });
  const exited = once(child, "exit");
  async function stop(): Promise<void> {
    child.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true });
  }
  return { port, pid: child.pid!, stop };
}

/** Each call rejects with the server's error number. */
export class TurnClient {
  private challenge: Attributes = [];
  private key: Buffer | undefined;

  constructor(
    private readonly socket: Socket,
    private readonly port: number,
    private readonly account: { username: string; credential: string },
  ) {}

  /** Returns the port at which peers reach this client. */
  async allocate(): Promise<number> {
    const overUdp: Attributes = [[Attribute.transport, Buffer.of(17, 0, 0, 0)]];
    const refusal = await this.exchange(Method.allocate, overUdp);
    const { username, credential } = this.account;
    const realm = refusal.get(Attribute.realm)!;
    this.key = createHash("md5").update(`${username}:${realm}:${credential}`).digest();
    this.challenge = [
      [Attribute.username, Buffer.from(username)],
      [Attribute.realm, realm],
      [Attribute.nonce, refusal.get(Attribute.nonce)!],
    ];
    const answer = await this.demand(Method.allocate, overUdp);
    return answer.get(Attribute.relayed)!.readUInt16BE(2) ^ (MAGIC_COOKIE >>> 16);
  }

  async bindChannel(peerPort: number, peerHost = LOOPBACK): Promise<void> {
    const peer = Buffer.of(0, 1, 0, 0, ...peerHost.split(".").map(Number));
    peer.writeUInt16BE(peerPort ^ (MAGIC_COOKIE >>> 16), 2);
    peer.writeInt32BE(peer.readInt32BE(4) ^ MAGIC_COOKIE, 4);
    await this.demand(Method.channelBind, [
      [Attribute.channel, Buffer.of(CHANNEL >> 8, 0, 0, 0)],
      [Attribute.peer, peer],
    ]);
  }

  async refresh(): Promise<void> {
    await this.demand(Method.refresh, []);
  }

  private async demand(method: number, attributes: Attributes): Promise<Map<number, Buffer>> {
    const answer = await this.exchange(method, attributes);
    const error = answer.get(Attribute.error);
    if (error) throw new Error(`TURN error ${100 * error[2]! + error[3]!}`);
    return answer;
  }

  /** Repeats the request, which also waits out the server's start. */
  private async exchange(method: number, attributes: Attributes): Promise<Map<number, Buffer>> {
    const request = encode(method, [...attributes, ...this.challenge], this.key);
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      this.socket.send(request, this.port, LOOPBACK);
      const [answer] = await once(this.socket, "message", { signal: AbortSignal.timeout(RETRY_MS) }).catch(() => []);
      if (answer?.subarray(8, 20).equals(request.subarray(8, 20))) return attributesOf(answer);
    }
    throw new Error("coturn does not answer.");
  }
}

export function channelData(payload: Uint8Array): Buffer {
  return field(CHANNEL, Buffer.from(payload));
}

function field(type: number, value: Buffer): Buffer {
  const head = Buffer.of(type >> 8, type, value.length >> 8, value.length);
  return Buffer.concat([head, value, Buffer.alloc(-value.length & 3)]);
}

function encode(method: number, attributes: Attributes, key: Buffer | undefined): Buffer {
  const body = Buffer.concat(attributes.map(([type, value]) => field(type, value)));
  const message = Buffer.concat([Buffer.alloc(8), randomBytes(12), body]);
  message.writeUInt16BE(method);
  message.writeUInt16BE(body.length + (key ? 24 : 0), 2);
  message.writeUInt32BE(MAGIC_COOKIE, 4);
  if (!key) return message;
  return Buffer.concat([message, field(Attribute.integrity, createHmac("sha1", key).update(message).digest())]);
}

function attributesOf(message: Buffer): Map<number, Buffer> {
  const found = new Map<number, Buffer>();
  for (let at = 20; at + 4 <= message.length; ) {
    const length = message.readUInt16BE(at + 2);
    found.set(message.readUInt16BE(at), message.subarray(at + 4, at + 4 + length));
    at += 4 + length + (-length & 3);
  }
  return found;
}
