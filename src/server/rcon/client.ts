import { connect, type Socket } from "node:net";
import { formatAddress } from "../../base/address.ts";
import { LockstrideError, MalformedError, messageOf } from "../../base/errors.ts";
import {
  COMMAND,
  encodePacket,
  FAILED,
  MAX_BODY_BYTES,
  MAX_REPLY_SIZE,
  OWN_CLIENT_ID,
  type Packet,
  REFUSED_ID,
  readPackets,
  SIGN_IN,
} from "./packets.ts";
import { continuedText, MORE } from "./pages.ts";

/** Long enough for a large world to be saved. */
const REPLY_TIMEOUT_MS = 30_000;

/** One signed-in connection. Ask one thing at a time. */
export class RconClient {
  private readonly socket: Socket;
  private readonly packets: AsyncGenerator<Packet, void>;
  private readonly address: string;

  private constructor(host: string, port: number) {
    this.address = formatAddress(host, port);
    // A failure is met by whoever reads next.
    this.socket = connect({ host, port, noDelay: true }).on("error", () => {});
    this.packets = readPackets(this.socket, MAX_REPLY_SIZE);
  }

  static async signIn(host: string, port: number, password: string): Promise<RconClient> {
    const client = new RconClient(host, port);
    try {
      const { id } = await client.exchange(SIGN_IN, password);
      if (id !== REFUSED_ID) return client;
      throw new LockstrideError(
        "wrong-password",
        `${client.address} refused the RCON password. After several wrong ones it refuses the right one for a while too.`,
      );
    } catch (error) {
      client.close();
      throw error;
    }
  }

  /** The whole reply, however many pages it has. */
  async run(line: string): Promise<{ reply: string; hasFailed: boolean }> {
    let earlier = "";
    let hasFailed = false;
    for (let request = line; ; request = MORE) {
      const { type, body } = await this.exchange(COMMAND, request);
      hasFailed ||= type === FAILED;
      const text = continuedText(body);
      if (text === undefined) return { reply: earlier + body, hasFailed };
      earlier += text;
    }
  }

  close(): void {
    this.socket.destroy();
  }

  private async exchange(type: number, body: string): Promise<Packet> {
    if (Buffer.byteLength(body) > MAX_BODY_BYTES) {
      throw new LockstrideError("too-large", `RCON carries at most ${MAX_BODY_BYTES} bytes in a line. Shorten it.`);
    }
    const timer = setTimeout(() => this.socket.destroy(new Error("it did not answer in time")), REPLY_TIMEOUT_MS);
    try {
      this.socket.write(encodePacket({ id: OWN_CLIENT_ID, type, body }));
      const { value } = await this.packets.next();
      if (!value) throw new Error("it closed the connection");
      return value;
    } catch (cause) {
      const problem = cause instanceof MalformedError ? "it does not speak RCON" : messageOf(cause) || "no connection";
      throw new LockstrideError(
        "unreachable",
        `No RCON reply from ${this.address} (${problem}). Check that the server runs, with an RCON password and that ` +
          "--rcon-port. From another machine it also needs --rcon-bind.",
        { cause },
      );
    } finally {
      clearTimeout(timer);
    }
  }
}
