import { concatBytes } from "@noble/hashes/utils.js";
import { TokenBucket } from "../base/token-bucket.ts";
import {
  BAD_KEEP_ALIVE,
  HALT_NOT_FROM_THE_MASTER,
  OVER_BUDGET,
  STRANGER_OVER_BUDGET,
  UNEXPECTED_MESSAGE,
  UNKNOWN_SENDER,
} from "../base/violations.ts";
import { type Link, Stream } from "../link/link.ts";
import { decodeMessage } from "../wire/messages.ts";
import { decodePacket } from "../wire/packets.ts";
import type { Needs } from "./shared/context.ts";
import type { Reaction, Role } from "./shared/role.ts";
import { send } from "./shared/send.ts";

/** For each link but the master's. */
const MESSAGES_PER_SECOND = 50;
const MESSAGE_BURST = 200;
/** Likewise. A player sends at most one packet every 4 ms. */
const PACKETS_PER_SECOND = 500;
const PACKET_BURST = 1000;
/** A link that does not carry the match is not heard while this much waits for its acknowledgement. */
const MAX_UNTAKEN_ANSWER_BYTES = 32 * 1024;

type Deps = Needs<
  "clock" | "departures" | "directory" | "epochs" | "membership" | "peers" | "rules" | "rulesFingerprint"
>;

/** The receive path above the links: decodes whole, applies the rules that hold in every role, and hands on. */
export class Receiver {
  private readonly budgets = new WeakMap<Link, { messages: TokenBucket; packets: TokenBucket }>();
  private readonly snapshotHeads = new WeakMap<Link, Uint8Array>();

  constructor(private readonly deps: Deps) {}

  packet(role: Role, link: Link, bytes: Uint8Array): Reaction {
    const { departures, directory, membership, rulesFingerprint } = this.deps;
    if (!this.isWithinBudget(role, link, "packets")) return OVER_BUDGET;
    const packet = decodePacket(bytes);
    if (typeof packet === "string") return packet;
    if (packet.kind === "signOff") {
      // Only this peer's master may name a successor.
      if (role.owns(link)) departures.note(link, () => true);
      else if (packet.successor === null && departures.note(link, () => !!directory.identify(link))) return undefined;
    }
    if (packet.kind !== "keepAlive") return role.packet(link, packet);
    const config = membership.settings?.config;
    return config && packet.scenario !== rulesFingerprint.checksum(config.contentHash) ? BAD_KEEP_ALIVE : undefined;
  }

  message(role: Role, link: Link, bytes: Uint8Array): Reaction {
    const { clock, directory, membership, peers } = this.deps;
    const isOwned = role.owns(link);
    if (!this.isWithinBudget(role, link, "messages")) return isOwned ? UNEXPECTED_MESSAGE : STRANGER_OVER_BUDGET;
    if (!isOwned && link.backlog(Stream.messages) > MAX_UNTAKEN_ANSWER_BYTES) return STRANGER_OVER_BUDGET;
    const message = decodeMessage(bytes);
    if (typeof message === "string") return message;
    switch (message.kind) {
      case "describe":
        return this.describe(link);
      case "peerStatus": {
        const outcome = membership.settings && peers.heard(link, message, membership.settings.config, role);
        if (outcome !== "news") return outcome;
        return role.condition === "reconnecting" ? role.review(clock.now()) : undefined;
      }
      case "candidacy":
      case "promise":
      case "announce":
        return isOwned || directory.identify(link) ? role.message(link, message) : UNKNOWN_SENDER;
      case "snapshotHead":
        // It may overtake the word that a snapshot is coming.
        return isOwned && role.kind === "follower"
          ? void this.snapshotHeads.set(link, message.bytes)
          : UNEXPECTED_MESSAGE;
      case "snapshot": {
        const head = message.hasHead && this.snapshotHeads.get(link);
        this.snapshotHeads.delete(link);
        const world = head ? concatBytes(head, message.world) : message.world;
        return isOwned ? role.message(link, { ...message, world }) : UNEXPECTED_MESSAGE;
      }
      case "hello":
        return role.kind === "master" ? role.message(link, message) : void send(link, { kind: "notMaster" });
      default:
        if (isOwned) return role.message(link, message);
        return message.kind === "split" && directory.contacts.has(link.fingerprint)
          ? HALT_NOT_FROM_THE_MASTER
          : UNEXPECTED_MESSAGE;
    }
  }

  private describe(link: Link): undefined {
    const { membership, rules } = this.deps;
    const { settings, timeline } = membership;
    // Only those who could lead know whether there is a password.
    if (!settings?.config.seatPass || !timeline) return;
    send(link, {
      kind: "description",
      game: rules.name,
      version: rules.version,
      players: timeline.session.roster.held.map((seat) => seat.name),
      maxPlayers: settings.config.maxPlayers,
      hasPassword: settings.config.passwordKey !== undefined,
    });
  }

  private isWithinBudget(role: Role, link: Link, kind: "messages" | "packets"): boolean {
    if (link.fingerprint === this.deps.epochs.current.master && role.owns(link)) return true;
    let budget = this.budgets.get(link);
    if (!budget) {
      budget = {
        messages: new TokenBucket(MESSAGES_PER_SECOND, MESSAGE_BURST),
        packets: new TokenBucket(PACKETS_PER_SECOND, PACKET_BURST),
      };
      this.budgets.set(link, budget);
    }
    return budget[kind].take(this.deps.clock.now());
  }
}
