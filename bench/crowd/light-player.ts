import { NO_BYTES } from "../../src/base/bytes.ts";
import type { Platform, Socket } from "../../src/base/platform.ts";
import { Endpoint } from "../../src/link/endpoint.ts";
import { fingerprintOf, type KeyPair } from "../../src/link/keys.ts";
import { type Link, Stream } from "../../src/link/link.ts";
import type { Sender } from "../../src/link/sender.ts";
import { idleGapMs } from "../../src/lockstep/follower/reporter.ts";
import { MAX_SNAPSHOT_BYTES } from "../../src/state/snapshot.ts";
import { Code } from "../../src/wire/datagrams.ts";
import { decodeMessage, type Message } from "../../src/wire/messages.ts";
import { encodePacket } from "../../src/wire/packets.ts";
import { say } from "../../test/rules/inside.ts";
import { type Probe, peek, probe } from "../../test/support/probe.ts";
import { type Order, TICK_MS } from "../army/rules.ts";

const ignore = () => {};

/** Counts and acknowledges a datagram that holds only turns, without decrypting it. */
function leavePacketsUnread(link: Link): void {
  const { cipher } = peek<Sender>(link, "sender");
  const open = cipher.open.bind(cipher);
  cipher.open = (sealed, counter) => (sealed.code === Code.packet ? NO_BYTES : open(sealed, counter));
}

/** The machine that runs the game for some light players. */
export interface Model extends Pick<Probe, "codec" | "hello" | "seatHeldBy" | "turn"> {
  checksum(): number;
  playerCount(): number;
  /** If it gets its turns through them, how many it knows of and lacks. */
  readonly missing?: number;
}

export function modelOf(match: { readonly checksum: number }, playerCount: () => number): Model {
  return { ...probe(match), checksum: () => match.checksum, playerCount };
}

interface Setup {
  readonly name: string;
  readonly keys: KeyPair;
  readonly address: string;
  /** Of the master, on a port that has several. */
  readonly fingerprint?: string;
  /** For a model that has no link of its own. */
  readonly listener?: { packet(bytes: Uint8Array): void; message(message: Message): void } | undefined;
}

/**
 * All that a master sees of a player: a socket, a key and a link of its own, a join by snapshot, reports as often as a
 * whole machine's, and commands that repeat until they have run. But it runs no game, and reads the turn, the checksum and its
 * own progress off its `model`.
 */
export class LightPlayer {
  /** Why the master turned this player away, if it did. */
  refusal: string | undefined;
  private readonly fingerprint: string;
  private readonly endpoint: Endpoint;
  private readonly link: Link;
  private readonly unsealed: { bytes: Uint8Array; givenAt: number }[] = [];
  /** The turn of its snapshot, until the model is there too and can give a checksum. */
  private loadedAt = Number.POSITIVE_INFINITY;
  private firstSequence = 1;
  private reportedAt = 0;
  private stage: "greeting" | "downloading" | "playing" = "greeting";

  constructor(
    platform: Platform,
    socket: Socket,
    private readonly model: Model,
    private readonly setup: Setup,
  ) {
    const { address, fingerprint, keys, listener } = setup;
    this.fingerprint = fingerprintOf(keys.publicKey);
    this.endpoint = new Endpoint(platform, socket, keys, {
      opened: () => {
        if (!listener) leavePacketsUnread(this.link);
        this.greet();
      },
      packet: (_link, bytes) => {
        listener?.packet(bytes);
        const isAwaited = this.isWaiting || this.loadedAt < Number.POSITIVE_INFINITY || this.model.missing;
        if (isAwaited || performance.now() - this.reportedAt >= idleGapMs(model.playerCount()) - TICK_MS / 2)
          this.report();
      },
      message: (_link, stream, bytes) => (stream === Stream.turns ? listener?.packet(bytes) : this.hear(bytes)),
      progress: ignore,
      closed: ignore,
      dropped: ignore,
    });
    this.link = this.endpoint.dial([address], fingerprint);
    for (const stream of Object.values(Stream)) this.link.setReceiveLimit(stream, MAX_SNAPSHOT_BYTES);
  }

  get seat() {
    return this.model.seatHeldBy(this.fingerprint);
  }

  get bytesReceived(): number {
    return this.endpoint.bytesReceived;
  }

  get isWaiting(): boolean {
    return this.unsealed.length > 0;
  }

  give(order: Order): void {
    const bytes = this.model.codec.encode({ kind: "game", index: 0, args: { ...order } });
    this.unsealed.push({ bytes, givenAt: performance.now() });
    this.report();
  }

  /** The delays of the orders that the model has run since the last call. */
  confirm(): number[] {
    const ran = this.unsealed.splice(0, (this.seat?.lastSequence ?? 0) + 1 - this.firstSequence);
    this.firstSequence += ran.length;
    return ran.map(({ givenAt }) => performance.now() - givenAt);
  }

  leave(): Promise<void> {
    this.link.sendMessage(Stream.turns, encodePacket({ kind: "signOff", successor: null }));
    return this.endpoint.close();
  }

  private greet(): void {
    const { model, link, setup } = this;
    say(link, { ...model.hello(link), name: setup.name, returning: undefined, resume: undefined });
  }

  private hear(bytes: Uint8Array): void {
    const { link } = this;
    const message = decodeMessage(bytes);
    if (typeof message === "string") return;
    this.setup.listener?.message(message);
    if (message.kind === "refusal") {
      this.refusal = message.reason;
    } else if (message.kind === "welcome") {
      this.stage = "downloading";
      say(link, { kind: "progress", percent: 0 });
    } else if (message.kind === "snapshot") {
      this.stage = "playing";
      say(link, { kind: "progress", percent: 100 });
      this.loadedAt = message.turn;
      this.report();
    }
  }

  private report(): void {
    if (this.stage === "greeting") return;
    this.reportedAt = performance.now();
    const checksum = this.model.checksum();
    const turn = this.model.turn();
    if (turn >= this.loadedAt) {
      this.loadedAt = Number.POSITIVE_INFINITY;
      this.link.sendMessage(Stream.turns, encodePacket({ kind: "caughtUp", turn, checksum, nextSequence: 1 }));
    }
    const seat = this.seat?.seat ?? null;
    const report = {
      seat,
      tick: turn + 1,
      lookAhead: 1,
      checksum,
      buffered: 0,
      missing: this.model.missing ?? 0,
    };
    const commands = this.unsealed.map(({ bytes }) => ({ age: 0, bytes }));
    this.link.sendPacket(encodePacket({ kind: "commands", report, firstSequence: this.firstSequence, commands }));
  }
}
