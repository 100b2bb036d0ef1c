import type { RuleId } from "../base/rules.ts";
import { TokenBucket } from "../base/token-bucket.ts";
import type { EndpointEvents } from "../link/endpoint.ts";
import { type Link, Stream } from "../link/link.ts";
import { decodeMessage, type Message } from "../wire/messages.ts";
import { decodePacket } from "../wire/packets.ts";
import type { Machine } from "./machine.ts";

/** M1 and M2, for each link but the master's. */
const MESSAGES_PER_SECOND = 50;
const MESSAGE_BURST = 200;
/** P8, likewise. A player sends at most one packet every 4 ms. */
const PACKETS_PER_SECOND = 500;
const PACKET_BURST = 1000;
/** M1: a link that does not carry the match is not heard while this much waits for its acknowledgement. */
const MAX_UNTAKEN_ANSWER_BYTES = 32 * 1024;

/** The receive path above the links: decodes whole, applies the rules that hold in every role, and hands on. */
export class Receiver implements EndpointEvents {
  private readonly budgets = new WeakMap<Link, { messages: TokenBucket; packets: TokenBucket }>();

  constructor(private readonly machine: Machine) {}

  opened(link: Link): void {
    this.machine.work(() => {
      this.machine.peers.opened(link);
      if (link.dialled) this.machine.review();
    });
  }

  closed(link: Link, cause: "peer" | "wrong-key" | "version" | "overflow"): void {
    const { machine } = this;
    machine.work(() => {
      if (cause === "overflow") machine.drop("P8");
      if (cause === "version") machine.peers.otherProtocols.add(link);
      if (machine.role.owns(link)) machine.review();
    });
  }

  dropped(rule: RuleId): void {
    this.machine.drop(rule);
  }

  progress(link: Link, stream: Stream, receivedBytes: number, totalBytes: number): void {
    this.machine.work(() => this.machine.role.progress?.(link, stream, receivedBytes, totalBytes));
  }

  packet(link: Link, bytes: Uint8Array): void {
    this.machine.work(() => this.machine.drop(this.receivePacket(link, bytes)));
  }

  message(link: Link, stream: Stream, bytes: Uint8Array): void {
    if (stream === Stream.turns) this.packet(link, bytes);
    else this.machine.work(() => this.machine.drop(this.receiveMessage(link, bytes)));
  }

  private receivePacket(link: Link, bytes: Uint8Array): RuleId | undefined {
    const { machine } = this;
    if (!this.isWithinBudget(link, "packets")) return "P8";
    const packet = decodePacket(bytes);
    if (typeof packet === "string") return packet;
    if (packet.kind === "signOff") {
      // M8: only this machine's master may name a successor.
      if (machine.role.owns(link)) machine.departures.note(link);
      else if (packet.successor === null && machine.departures.note(link)) return undefined;
    }
    if (packet.kind !== "keepAlive") return machine.role.packet(link, packet);
    const { charter } = machine;
    return charter && packet.scenario !== machine.scenario.checksum(charter.contentHash) ? "P5" : undefined;
  }

  private receiveMessage(link: Link, bytes: Uint8Array): RuleId | undefined {
    const { machine } = this;
    if (!this.isWithinBudget(link, "messages")) return machine.role.owns(link) ? "M2" : "M1";
    if (!machine.role.owns(link) && link.backlog(Stream.messages) > MAX_UNTAKEN_ANSWER_BYTES) return "M1";
    const message = decodeMessage(bytes);
    if (typeof message === "string") return message;
    switch (message.kind) {
      case "describe":
        return this.describe(link);
      case "stance":
        return machine.peers.heard(link, message);
      case "candidacy":
      case "promise":
      case "announce":
        return machine.role.owns(link) || machine.directory.identify(link) ? machine.role.message(link, message) : "M3";
      case "hello":
        if (machine.role.stance().role === "master") return machine.role.message(link, message);
        machine.send(link, { kind: "notMaster" });
        return;
      default:
        if (machine.role.owns(link)) return machine.role.message(link, message);
        return message.kind === "part" && machine.directory.contacts.has(link.fingerprint) ? "M6" : "M2";
    }
  }

  private describe(link: Link): undefined {
    const { charter, world, rules } = this.machine;
    // Only those who could lead know whether there is a password.
    if (!charter?.seatPass || !world) return;
    const description: Message = {
      kind: "description",
      game: rules.name,
      version: rules.version,
      players: world.roster.held.map((seat) => seat.name),
      maxPlayers: charter.maxPlayers,
      hasPassword: charter.passwordKey !== undefined,
    };
    this.machine.send(link, description);
  }

  private isWithinBudget(link: Link, kind: "messages" | "packets"): boolean {
    const { machine } = this;
    if (link.fingerprint === machine.epoch.master && machine.role.owns(link)) return true;
    let budget = this.budgets.get(link);
    if (!budget) {
      budget = {
        messages: new TokenBucket(MESSAGES_PER_SECOND, MESSAGE_BURST),
        packets: new TokenBucket(PACKETS_PER_SECOND, PACKET_BURST),
      };
      this.budgets.set(link, budget);
    }
    return budget[kind].take(machine.now());
  }
}
