// Getting into a match, for the first time or again:
//
//   follower -> master   hello        who it is, and the last turn that it ran
//   master -> follower     prove      if it has an account and no held seat; it says hello again, with a join key
//   master -> follower   welcome      by turns, if its log reaches back to that one; else:
//   follower -> master     progress 0, after asking for any content that it lacks (content/fetch.ts)
//   master -> follower     content, snapshot
//   follower -> master     progress 100
//   follower -> master   caught-up    the master seals its seat, and takes its commands

import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { type Link, Stream } from "../../link/link.ts";
import { MAX_SNAPSHOT_BYTES } from "../../state/snapshot.ts";
import { MAX_SPECTATORS } from "../../wire/limits.ts";
import type { Message } from "../../wire/messages.ts";
import { encodePacket, type Packet, type TurnsPacket } from "../../wire/packets.ts";
import { partWays } from "../desync/parting.ts";
import { Lists } from "../house/lists.ts";
import type { Machine } from "../machine.ts";
import { rejectUndoneOrders } from "../own-commands.ts";
import { type Request, type Role, SILENCE_MS, type Stance } from "../role.ts";
import { type Loss, Seeker } from "../succession/seeker.ts";
import { partedAtMs } from "../succession/timelines.ts";
import { Download } from "./download.ts";
import { helloOf } from "./hello.ts";
import { JitterBuffer } from "./jitter-buffer.ts";
import { Playback } from "./playback.ts";
import { Reclaim } from "./reclaim.ts";
import { TurnInbox, type Turns } from "./turn-inbox.ts";

const WELCOME_TIMEOUT_MS = 5000;
const KEEP_ALIVE_EVERY_MS = 400;
/** Less play than this is not worth a save, since its commands run again. */
const LEAST_UNDONE_MS = 1000;
const MAX_MASTER_MESSAGE_BYTES = 1024 * 1024;

/** The role of a machine that has a master. */
export class Follower implements Role {
  readonly jitter = new JitterBuffer();
  readonly inbox: TurnInbox;
  private readonly download: Download;
  private readonly reclaim: Reclaim;
  private playback: Playback | undefined;
  private isWelcomed = false;
  private owesProof = false;
  private readonly startedAt: number;
  /** This master may renumber its epoch while turns are on their way, and those still count. */
  private leastEpoch: number;
  private keptAliveAt = 0;

  /** `before` is what to go back to if this master does not have it: a loss, or the first dialling. */
  constructor(
    private readonly machine: Machine,
    readonly link: Link,
    private readonly before: Loss | ((wasNotMaster: boolean) => void),
  ) {
    this.inbox = new TurnInbox(machine.codec);
    this.download = new Download(machine, link);
    this.reclaim = new Reclaim(machine, link);
    this.startedAt = machine.now();
    this.leastEpoch = machine.promised.number;
  }

  get condition(): Role["condition"] {
    const { presence, seat } = this.machine;
    if (!this.isWelcomed) return "reconnecting";
    if (!this.playback || this.playback.isBehind) return "catching-up";
    return seat && presence.of(seat.seat, 0).silentMs !== undefined ? "reconnecting" : "settled";
  }

  get isLinked(): boolean {
    return this.isWelcomed;
  }

  get roundTripMs(): number {
    return this.link.rttMs;
  }

  stance(): Pick<Stance, "role"> {
    return { role: this.isWelcomed ? "following" : "doubting" };
  }

  owns(link: Link): boolean {
    return link === this.link;
  }

  start(): void {
    const { machine, link } = this;
    const { runner, world } = machine;
    link.setReceiveLimit(Stream.messages, MAX_MASTER_MESSAGE_BYTES);
    link.setReceiveLimit(Stream.turns, MAX_SNAPSHOT_BYTES);
    link.setReceiveLimit(Stream.transfers, MAX_SNAPSHOT_BYTES);
    if (world) runner.log.dropAfter(world.turn);
    machine.send(link, helloOf(machine, link));
  }

  review(now: number): void {
    const { machine, link } = this;
    if (this.isWelcomed) this.noteMasterAddress();
    else if (this.owesProof) this.prove();
    const hasTimedOut = !this.isWelcomed && now - this.startedAt > WELCOME_TIMEOUT_MS;
    if (link.isClosed || hasTimedOut || machine.silenceOf(link, now) >= SILENCE_MS) {
      this.lose();
    } else if (this.playback) {
      this.playback.review(now);
      this.reclaim.review(!this.playback.isBehind, now);
    } else if (this.isWelcomed && now - this.keptAliveAt >= KEEP_ALIVE_EVERY_MS) {
      this.keptAliveAt = now;
      const scenario = machine.scenario.checksum(machine.charter!.contentHash);
      link.sendPacket(encodePacket({ kind: "keepAlive", scenario }));
    }
  }

  packet(link: Link, packet: Packet): RuleId | undefined {
    if (packet.kind === "turns") return link === this.link ? this.receiveTurns(packet) : "P7";
    if (packet.kind !== "signOff" && packet.kind !== "handOver") return "P3";
    if (link !== this.link) return "M8";
    const heir = this.machine.directory.seated.find(({ seat }) => seat === packet.successor);
    this.lose({ ended: packet.kind === "signOff" ? "left" : "stepped down", heir: heir?.fingerprint });
    return undefined;
  }

  message(link: Link, message: Message): RuleId | undefined {
    if (link !== this.link) return "M8";
    if (message.kind === "refusal") {
      const { code, reason, detail } = message;
      throw new LockstrideError(code, cleanText(reason)).with({ ...detail, words: cleanText(detail?.words ?? "") });
    }
    if (message.kind === "contentList") return this.download.receiveList(message);
    if (message.kind === "largeTurn")
      return this.takeTurns({ first: message.turn, turns: [message.bytes], newest: message.turn });
    if (this.isWelcomed) return this.hear(message);
    if (message.kind === "welcome") return this.welcome(message);
    if (message.kind === "prove") this.prove();
    else if (message.kind === "notMaster") this.lose(undefined, true);
    // A new master's announcement may cross the hello.
    else if (message.kind !== "announce") return "M2";
    return undefined;
  }

  progress(link: Link, stream: Stream, receivedBytes: number, totalBytes: number): void {
    if (link === this.link && stream === Stream.transfers)
      this.download.moved(receivedBytes, totalBytes, this.lacksTurn);
  }

  commandAdded(): void {
    this.playback?.commandAdded();
  }

  request(request: Request): boolean {
    if (this.isWelcomed) this.machine.send(this.link, request);
    return this.isWelcomed;
  }

  signOff(): void {
    this.playback?.flushCommands();
    this.link.lastPacket = encodePacket({ kind: "signOff", successor: null });
    this.link.sendMessage(Stream.turns, this.link.lastPacket);
  }

  stop(): void {
    this.playback?.stop();
    this.machine.runner.isQuiet = false;
  }

  private get lacksTurn(): boolean {
    return this.playback?.isCaughtUp === true && this.inbox.newest > this.machine.runner.log.last;
  }

  private prove(): void {
    const { machine, link } = this;
    this.owesProof = machine.prover?.isFetchingFor(link.fingerprint) ?? false;
    if (!this.owesProof) machine.send(link, helloOf(machine, link));
  }

  private adopt({ charter, lists }: Message<"welcome" | "amendment">): void {
    this.machine.charter = charter;
    this.machine.lists = new Lists(lists);
  }

  private welcome(message: Message<"welcome">): RuleId | undefined {
    const { epoch, byTurns, turn } = message;
    const { machine, link } = this;
    if (epoch.master !== link.fingerprint || epoch.number < machine.promised.number) return "M8";
    if (byTurns && !machine.world) return "M2";
    this.isWelcomed = true;
    this.leastEpoch = epoch.number;
    const isNewMaster = epoch.master !== machine.epoch.master;
    this.adopt(message);
    machine.epoch = machine.promised = epoch;
    this.noteMasterAddress();
    machine.peers.forgetAnswers();
    const partedMs = partedAtMs(machine.takeovers, message.takeovers);
    machine.takeovers = message.takeovers;
    if (!byTurns && machine.world && machine.world.elapsedMs - partedMs >= LEAST_UNDONE_MS) machine.events.undone();
    rejectUndoneOrders(machine, partedMs);
    machine.chat.resend(partedMs, isNewMaster);
    machine.sendChat();
    machine.events.changed();
    if (byTurns) this.play(turn);
    else this.awaitSnapshot(turn);
    return undefined;
  }

  /** The link follows a master that moves, and a new link, or a machine that asks the way, has to go there too. */
  private noteMasterAddress(): void {
    const { charter, directory, epoch } = this.machine;
    const { fingerprint, address } = this.link;
    const signalled = charter!.listing.invite !== undefined;
    const voter = directory.contacts.get(fingerprint)?.voter ?? fingerprint;
    directory.put({ fingerprint, seat: epoch.seat, address, signalled, eligible: true, voter, isProven: true });
  }

  private hear(message: Message): RuleId | undefined {
    const { machine, link } = this;
    switch (message.kind) {
      case "announce":
        if (message.epoch.master !== link.fingerprint || message.epoch.number < machine.epoch.number) return "M8";
        machine.epoch = machine.promised = message.epoch;
        machine.events.changed();
        return;
      case "resync":
        machine.witness.needsSnapshot = true;
        this.awaitSnapshot(message.turn);
        return;
      case "content":
        return this.download.receiveContent(message);
      case "snapshot":
        return this.receiveSnapshot(message);
      case "presence":
        for (const entry of message.entries) machine.presence.update(entry, machine.now());
        machine.events.changed();
        return;
      case "audience":
        if (message.everyone) machine.audience.clear();
        for (const key of message.gone) machine.audience.delete(key);
        for (const it of message.here) {
          if (machine.audience.size < MAX_SPECTATORS || machine.audience.has(it.key)) machine.audience.set(it.key, it);
        }
        machine.events.changed();
        return;
      case "seated":
        if (!machine.occupant.spectate) return "M2";
        machine.occupant.spectate = false;
        this.lose();
        return;
      case "introduce":
        machine.directory.introduce(message, link);
        return;
      case "amendment":
        if (message.charter.matchId !== machine.charter!.matchId) return "M2";
        this.adopt(message);
        return;
      case "said":
        if (machine.chat.hear(message, machine.world?.elapsedMs ?? 0)) machine.events.heard(message);
        return;
      case "reply":
      case "skip":
      case "report":
        machine.events.heard(message);
        return;
      case "evidenceWanted":
        machine.witness.giveEvidence(link, message);
        return;
      case "follow":
        machine.peers.hint(message.master, message.address, link);
        this.lose({ ended: "stepped down", heir: message.master });
        return;
      case "part":
        link.abort();
        partWays(machine, message, link.rttMs);
        return;
      default:
        return "M2";
    }
  }

  private receiveTurns(packet: TurnsPacket): RuleId | undefined {
    if (packet.epoch < this.leastEpoch) return "P7";
    return this.takeTurns(packet, packet.clock);
  }

  private takeTurns(turns: Turns, clock?: number): RuleId | undefined {
    const { machine, inbox } = this;
    const rule = inbox.accept(turns, this.playback ? machine.runner.log.last : 0);
    if (rule) return rule;
    if (inbox.isOverflowing) {
      throw new LockstrideError(
        "too-slow",
        "The match runs on faster than it downloads here. Try a faster connection.",
      );
    }
    if (clock !== undefined) this.jitter.heard(turns.newest, clock, machine.now());
    this.playback?.turnsArrived();
    return undefined;
  }

  private awaitSnapshot(turn: number): void {
    this.playback?.stop();
    this.playback = undefined;
    this.download.begin(turn);
  }

  private receiveSnapshot(message: Message<"snapshot">): RuleId | undefined {
    const target = this.download.awaitedTurn;
    if (target === undefined) return "M2";
    this.download.finish(message);
    if (!this.machine.isClosed) this.play(target);
    return undefined;
  }

  private play(target: number): void {
    this.playback = new Playback(this.machine, this.link, this.inbox, this.jitter, target);
    this.playback.turnsArrived();
  }

  private lose(farewell?: Pick<Loss, "ended" | "heir">, wasNotMaster = false): void {
    const { machine, link, before } = this;
    const now = machine.now();
    const heardAt = now - machine.silenceOf(link, now);
    // Closing gracefully acknowledges a farewell, so that its sender need not wait.
    if (farewell) link.close();
    else link.abort();
    if (this.isWelcomed) {
      const wasFit = this.playback !== undefined && !this.playback.isBehind;
      machine.assume(new Seeker(machine, { heardAt, roundTripMs: link.rttMs, wasFit, ...farewell }));
    } else if (typeof before === "function") before(wasNotMaster);
    else machine.assume(new Seeker(machine, before));
  }
}
