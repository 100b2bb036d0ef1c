import type { Link } from "../../src/link/link.ts";
import { World } from "../../src/lockstep/replica/world.ts";
import { decompress } from "../../src/state/compress.ts";
import type { Message } from "../../src/wire/messages.ts";
import { decodePacket } from "../../src/wire/packets.ts";
import type { Probe } from "../../test/support/probe.ts";
import type { Model } from "../crowd/light-player.ts";

/** Runs the game for the light players of one match, each turn as soon as the first of them has it. */
export class LightModel implements Model {
  readonly codec: Model["codec"];
  private world: World | undefined;
  private newest = 0;
  private readonly waiting = new Map<number, Uint8Array>();

  /** `sample` is a whole machine in another match of the game, whose hello they borrow. */
  constructor(
    private readonly sample: Pick<Probe, "codec" | "hello" | "rules">,
    private readonly ticked: () => void,
  ) {
    this.codec = sample.codec;
  }

  get missing(): number {
    return Math.max(0, this.newest - this.turn());
  }

  hello(link: Link) {
    return this.sample.hello(link);
  }

  turn(): number {
    return this.world?.session.turn ?? 0;
  }

  playerCount(): number {
    return this.world?.session.roster.held.length ?? 0;
  }

  checksum(): number {
    return this.world?.checksum ?? 0;
  }

  seatHeldBy(key: string) {
    return this.world?.session.roster.heldBy(key);
  }

  packet(bytes: Uint8Array): void {
    const packet = decodePacket(bytes);
    if (typeof packet !== "string" && packet.kind === "turns") this.run(packet.first, packet.turns);
  }

  message(message: Message): void {
    const { codec, rules } = this.sample;
    if (message.kind === "snapshot")
      this.world = World.decode(decompress(message.world), { rules, codec, content: {} });
    if (message.kind === "largeTurn") this.run(message.turn, [message.bytes]);
  }

  private run(first: number, turns: readonly Uint8Array[]): void {
    const { waiting, world } = this;
    this.newest = Math.max(this.newest, first + turns.length - 1);
    for (let at = Math.max(0, this.turn() + 1 - first); at < turns.length; at++) waiting.set(first + at, turns[at]!);
    for (let turn = waiting.get(this.turn() + 1); world && turn; turn = waiting.get(this.turn() + 1)) {
      world.attempt.begin();
      if (world.apply(turn)) this.ticked();
      waiting.delete(this.turn());
    }
  }
}
