import type { Platform, Socket } from "../../src/base/platform.ts";
import type { AnyGame } from "../../src/game/types.ts";
import { Endpoint } from "../../src/link/endpoint.ts";
import { fingerprintOf, KEY_BYTES, keysFromSecretKey } from "../../src/link/keys.ts";
import { type Link, Stream } from "../../src/link/link.ts";
import type { Match } from "../../src/match/match.ts";
import { MAX_SNAPSHOT_BYTES } from "../../src/state/snapshot.ts";
import { decodeMessage } from "../../src/wire/messages.ts";
import { encodePacket } from "../../src/wire/packets.ts";
import { say } from "../../test/rules/inside.ts";
import { probe } from "../../test/support/probe.ts";
import type { Order } from "../army/rules.ts";

const ignore = () => {};

export type Model = Pick<Match<AnyGame>, "checksum">;

/**
 * All that a master sees of a player: a socket, a key and a link of its own, a join by snapshot, a report for every
 * turn, and commands that repeat until they have run. But it runs no game, and reads the turn, the checksum and its
 * own progress off a real machine, the `model`.
 */
export class LightPlayer {
  /** Why the master turned this player away, if it did. */
  refusal: string | undefined;
  private readonly fingerprint: string;
  private readonly link: Link;
  private readonly unsealed: { bytes: Uint8Array; givenAt: number }[] = [];
  /** The turn of its snapshot, until the model is there too and can give a checksum. */
  private loadedAt = Number.POSITIVE_INFINITY;
  private firstSequence = 1;
  private stage: "greeting" | "downloading" | "playing" = "greeting";

  constructor(
    platform: Platform,
    socket: Socket,
    address: string,
    private readonly model: Model,
    private readonly name: string,
  ) {
    const keys = keysFromSecretKey(platform.randomBytes(KEY_BYTES));
    this.fingerprint = fingerprintOf(keys.publicKey);
    this.link = new Endpoint(platform, socket, keys, {
      opened: () => this.greet(),
      packet: () => this.report(),
      message: (_link, _stream, bytes) => this.stage === "playing" || this.join(bytes),
      progress: ignore,
      closed: ignore,
      dropped: ignore,
    }).dial([address]);
    for (const stream of Object.values(Stream)) this.link.setReceiveLimit(stream, MAX_SNAPSHOT_BYTES);
  }

  get seat() {
    return probe(this.model).seatHeldBy(this.fingerprint);
  }

  get isWaiting(): boolean {
    return this.unsealed.length > 0;
  }

  give(order: Order): void {
    const bytes = probe(this.model).codec.encode({ kind: "game", index: 0, args: { ...order } });
    this.unsealed.push({ bytes, givenAt: performance.now() });
    this.report();
  }

  /** The delays of the orders that the model has run since the last call. */
  confirm(): number[] {
    const ran = this.unsealed.splice(0, (this.seat?.lastSequence ?? 0) + 1 - this.firstSequence);
    this.firstSequence += ran.length;
    return ran.map(({ givenAt }) => performance.now() - givenAt);
  }

  private greet(): void {
    const { model, link, name } = this;
    say(link, { ...probe(model).hello(link), name, returning: undefined, resume: undefined });
  }

  private join(bytes: Uint8Array): void {
    const { link } = this;
    const message = decodeMessage(bytes);
    if (typeof message === "string") return;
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
    const { checksum } = this.model;
    const turn = probe(this.model).turn();
    if (turn >= this.loadedAt) {
      this.loadedAt = Number.POSITIVE_INFINITY;
      this.link.sendMessage(Stream.turns, encodePacket({ kind: "caughtUp", turn, checksum, nextSequence: 1 }));
    }
    const seat = this.seat?.seat ?? null;
    const report = { seat, tick: turn + 1, lookAhead: 1, checksum, buffered: 0, missing: false };
    const commands = this.unsealed.map(({ bytes }) => ({ age: 0, bytes }));
    this.link.sendPacket(encodePacket({ kind: "commands", report, firstSequence: this.firstSequence, commands }));
  }
}
