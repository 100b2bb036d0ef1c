// Getting into a match, for the first time or again:
//
//   follower -> master   hello        who it is, and the last turn that it ran
//   master -> follower     prove      if it has an account and no held seat; it says hello again, with a join key
//   master -> follower     atDoor     if the game's `admit` is to judge it; it sends its ticket, and waits
//   master -> follower   welcome      by turns, if its log reaches back to that one; else:
//   follower -> master     progress 0, after asking for any content that it lacks (content-fetch.ts)
//   master -> follower     content, snapshot
//   follower -> master     progress 100
//   follower -> master   caught-up    the master seals its seat, and takes its commands

import { LockstrideError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import {
  NOT_FROM_THE_MASTER,
  NOT_THE_SENDERS_SEAT,
  UNEXPECTED_MESSAGE,
  UNFOUNDED_CLAIM_TO_LEAD,
} from "../../base/violations.ts";
import { type Link, Stream } from "../../link/link.ts";
import { MAX_SNAPSHOT_BYTES } from "../../state/snapshot.ts";
import { ADMIT_QUEUE_MS, ADMIT_TIMEOUT_MS } from "../../wire/limits.ts";
import type { Message, Takeover } from "../../wire/messages.ts";
import { encodePacket, type Packet } from "../../wire/packets.ts";
import { AccessLists } from "../shared/access-lists.ts";
import type { Needs } from "../shared/context.ts";
import { CLOSED_SILENCE_MS, SILENCE_MS } from "../shared/liveness.ts";
import type { Joined } from "../shared/membership.ts";
import type { Loss, Reaction, Request, Role, RoleStatus, ToFollower, Transition } from "../shared/role.ts";
import { send } from "../shared/send.ts";
import { partedAtMs } from "../shared/takeovers.ts";
import { Download, type DownloadDeps } from "./download.ts";
import { type HelloDeps, helloOf } from "./hello.ts";
import { JitterBuffer } from "./jitter-buffer.ts";
import { type NewsDeps, takeNews } from "./news.ts";
import { Playout, type PlayoutDeps } from "./playout.ts";
import { splitOff } from "./split.ts";
import { TurnInbox, type Turns } from "./turn-inbox.ts";

const WELCOME_TIMEOUT_MS = 5000;
const KEEP_ALIVE_EVERY_MS = 400;
/** Less play than this is not worth a save, since its commands run again. */
const LEAST_UNDONE_MS = 1000;
const MAX_MASTER_MESSAGE_BYTES = 1024 * 1024;

type Settings = Joined["settings"];
type Deps = Needs<"canLead" | "codec" | "dialler" | "liveness"> &
  DownloadDeps &
  HelloDeps &
  NewsDeps &
  Omit<PlayoutDeps, keyof Joined>;

/** The role of a peer that has a link to a master. */
export class Follower implements Role {
  readonly kind = "follower";
  private readonly link: Link;
  private readonly fallback: ToFollower["fallback"];
  private readonly jitter = new JitterBuffer();
  private readonly inbox: TurnInbox;
  private readonly download: Download;
  /** From this master's welcome on. */
  private settings: Settings | undefined;
  /** Those of the master's timeline, which become this peer's only with the master's state. */
  private takeovers: Takeover[] = [];
  private playout: Playout | undefined;
  private owesProof = false;
  private hasShownTicket = false;
  private givesUpAt: number;
  /** This master may renumber its epoch while turns are on their way, and those still count. */
  private leastEpoch: number;
  private keptAliveAt = 0;

  constructor(
    private readonly deps: Deps,
    { link, fallback }: ToFollower,
  ) {
    this.link = link;
    this.fallback = fallback;
    this.inbox = new TurnInbox(deps.codec);
    this.download = new Download(deps, link);
    this.givesUpAt = deps.clock.now() + WELCOME_TIMEOUT_MS;
    this.leastEpoch = deps.epochs.promised.number;
  }

  get condition(): Role["condition"] {
    if (!this.isLinked) return "reconnecting";
    if (!this.playout || this.playout.isBehind) return "catching-up";
    const seat = this.deps.membership.timeline?.ownSeat;
    return seat && this.deps.presence.isSilent(seat.seat) ? "reconnecting" : "settled";
  }

  get isLinked(): boolean {
    return this.settings !== undefined;
  }

  get upstream(): NonNullable<Role["upstream"]> {
    return { link: this.link, bufferMs: this.jitter.bufferMs };
  }

  get nextTurnAt(): number | undefined {
    const session = this.playout && this.deps.membership.timeline?.session;
    return session && this.jitter.dueAt(session.turn + 1, session);
  }

  status(): RoleStatus {
    return { role: this.isLinked ? "following" : "doubting" };
  }

  owns(link: Link): boolean {
    return link === this.link;
  }

  start(): undefined {
    const { deps, link } = this;
    link.setReceiveLimit(Stream.messages, MAX_MASTER_MESSAGE_BYTES);
    link.setReceiveLimit(Stream.turns, MAX_SNAPSHOT_BYTES);
    link.setReceiveLimit(Stream.transfers, MAX_SNAPSHOT_BYTES);
    deps.membership.timeline?.dropBacklog();
    send(link, helloOf(deps, link));
  }

  review(now: number): Transition | undefined {
    const { deps, link, settings } = this;
    if (settings) this.noteMasterAddress(settings);
    else if (this.owesProof) this.prove();
    const hasTimedOut = !settings && now > this.givesUpAt;
    if (link.isClosed || hasTimedOut || deps.liveness.silenceOf(link, now) >= SILENCE_MS) return this.lose();
    if (this.hasMasterClosed(now)) return this.lose();
    if (this.playout) this.playout.review(now);
    else if (settings && now - this.keptAliveAt >= KEEP_ALIVE_EVERY_MS) {
      this.keptAliveAt = now;
      const scenario = deps.rulesFingerprint.checksum(settings.config.contentHash);
      link.sendPacket(encodePacket({ kind: "keepAlive", scenario }));
    }
    return undefined;
  }

  packet(link: Link, packet: Packet): Reaction {
    if (packet.kind === "turns") {
      const isCurrent = link === this.link && packet.epoch >= this.leastEpoch;
      return isCurrent ? this.takeTurns(packet, packet.clock) : NOT_FROM_THE_MASTER;
    }
    if (packet.kind !== "signOff" && packet.kind !== "handOver") return NOT_THE_SENDERS_SEAT;
    if (link !== this.link) return UNFOUNDED_CLAIM_TO_LEAD;
    const successor = this.deps.directory.seated.find(({ seat }) => seat === packet.successor)?.fingerprint;
    return this.lose({ ended: packet.kind === "signOff" ? "left" : "stepped down", successor });
  }

  message(link: Link, message: Message): Reaction {
    if (link !== this.link) return UNFOUNDED_CLAIM_TO_LEAD;
    switch (message.kind) {
      case "refusal": {
        const { code, reason, detail } = message;
        const words = cleanText(detail?.words ?? "");
        return { to: "closed", cause: new LockstrideError(code, cleanText(reason)).with({ ...detail, words }) };
      }
      case "contentList":
        if (!this.download.receiveList(message)) return UNEXPECTED_MESSAGE;
        return this.settings && this.startAgain(0);
      case "largeTurn":
        return this.takeTurns({ first: message.turn, turns: [message.bytes], newest: message.turn });
      default:
        return this.settings ? this.hear(message, this.settings) : this.hearBeforeWelcome(message);
    }
  }

  progress(link: Link, stream: Stream, receivedBytes: number, totalBytes: number): void {
    if (link !== this.link || stream !== Stream.transfers) return;
    this.download.moved(receivedBytes, totalBytes, this.playout?.lacksTurn ?? false);
  }

  commandAdded(): void {
    this.playout?.commandAdded();
  }

  request(request: Request): boolean {
    if (this.isLinked) send(this.link, request);
    return this.isLinked;
  }

  signOff(): void {
    this.playout?.flushCommands();
    this.link.lastPacket = encodePacket({ kind: "signOff", successor: null });
    this.link.sendMessage(Stream.turns, this.link.lastPacket);
  }

  stop(): void {
    this.playout?.stop();
    this.playout = undefined;
  }

  private hearBeforeWelcome(message: Message): Reaction {
    if (message.kind === "welcome") return this.welcome(message);
    if (message.kind === "notMaster") return this.lose(undefined, true);
    if (message.kind === "prove") this.prove();
    else if (message.kind === "atDoor") this.showTicket();
    // A new master's announcement may cross the hello.
    else if (message.kind !== "announce") return UNEXPECTED_MESSAGE;
    return undefined;
  }

  private prove(): void {
    const { deps, link } = this;
    this.owesProof = deps.joinKeys.isFetchingFor(link.fingerprint);
    if (!this.owesProof) send(link, helloOf(deps, link));
  }

  private showTicket(): void {
    if (this.hasShownTicket) return;
    this.hasShownTicket = true;
    this.givesUpAt = this.deps.clock.now() + ADMIT_QUEUE_MS + ADMIT_TIMEOUT_MS + WELCOME_TIMEOUT_MS;
    send(this.link, { kind: "ticket", ticket: this.deps.self.options.ticket });
  }

  private welcome({ config, lists, epoch, takeovers, byTurns, turn }: Message<"welcome">): RuleId | undefined {
    const { chatLog, clock, commands, epochs, events, membership, peers } = this.deps;
    const { timeline } = membership;
    if (epoch.master !== this.link.fingerprint || epoch.number < epochs.promised.number) return UNFOUNDED_CLAIM_TO_LEAD;
    if (byTurns && !timeline) return UNEXPECTED_MESSAGE;
    const isNewMaster = epoch.master !== epochs.current.master;
    const partedMs = partedAtMs(epochs.takeovers, takeovers);
    const settings = membership.adopt(config, new AccessLists(lists));
    this.settings = settings;
    this.leastEpoch = epoch.number;
    this.takeovers = takeovers;
    epochs.enter(epoch);
    this.noteMasterAddress(settings);
    peers.forgetAnswers();
    if (!byTurns && timeline && timeline.session.elapsedMs - partedMs >= LEAST_UNDONE_MS) events.undone();
    commands.rejectUndoneOrders(partedMs);
    chatLog.resend(partedMs, isNewMaster);
    for (const line of chatLog.takeDue(clock.now())) this.request(line);
    events.changed();
    if (byTurns && timeline && !this.download.contentList) this.play({ settings, timeline }, turn);
    else this.download.begin(turn, config.contentHash);
    return undefined;
  }

  /** The link follows a master that moves, and a new link, or a peer that asks the way, has to go there too. */
  private noteMasterAddress({ config }: Settings): void {
    const { directory, epochs } = this.deps;
    const { fingerprint, address } = this.link;
    const signalled = config.listing.invite !== undefined;
    const voter = directory.contacts.get(fingerprint)?.voter ?? fingerprint;
    directory.put({
      fingerprint,
      seat: epochs.current.seat,
      address,
      signalled,
      eligible: true,
      voter,
      isProven: true,
    });
  }

  private hear(message: Message, settings: Settings): Reaction {
    const { deps, link } = this;
    switch (message.kind) {
      case "resync":
        return this.startAgain(message.turn);
      case "content":
        return this.download.receiveContent(message);
      case "snapshot": {
        const installed = this.download.receiveSnapshot(message);
        if (!installed) return UNEXPECTED_MESSAGE;
        this.play({ settings, timeline: installed.timeline }, installed.target);
        return;
      }
      case "seated":
        if (!deps.self.isSpectator) return UNEXPECTED_MESSAGE;
        deps.self.stopSpectating();
        return this.lose();
      case "follow":
        deps.peers.hint(message.master, message.address, link);
        return this.lose({ ended: "stepped down", successor: message.master });
      case "split":
        link.abort();
        return splitOff({ ...deps, settings }, message, link.rttMs);
      default:
        return takeNews(deps, settings.config, link, message);
    }
  }

  /** From a snapshot: for a repair, or on other content. */
  private startAgain(turn: number): undefined {
    this.deps.membership.timeline?.markOutOfSync(true);
    this.stop();
    this.download.begin(turn);
  }

  private takeTurns(turns: Turns, clock?: number): Reaction {
    const { deps, inbox } = this;
    const violation = inbox.accept(turns, (this.playout && deps.membership.timeline?.log.last) ?? 0);
    if (violation) return violation;
    if (inbox.isOverflowing) {
      const reason = "The match runs faster than it downloads here. Try a faster connection.";
      return { to: "closed", cause: new LockstrideError("too-slow", reason) };
    }
    if (clock !== undefined) this.jitter.heard(turns.newest, clock, deps.clock.now());
    this.playout?.turnsArrived();
    return undefined;
  }

  private play(joined: Joined, target: number): void {
    const { epochs } = this.deps;
    epochs.enter(epochs.current, this.takeovers);
    this.playout = new Playout({ ...this.deps, ...joined }, this.link, this.inbox, this.jitter, target);
    this.playout.turnsArrived();
  }

  /** A master that is heard well after the coordinator's word has only lost that connection. */
  private hasMasterClosed(now: number): boolean {
    const { deps, link, settings } = this;
    const closedAt = deps.dialler.coordinator?.closedAt(link.fingerprint);
    if (closedAt === undefined || !settings || settings.config.dedicated) return false;
    const { intervalMs = 0, period = 1 } = deps.membership.timeline?.session ?? {};
    const silentMs = deps.liveness.silenceOf(link, now);
    return link.lastHeardAt < closedAt + link.rttMs && silentMs >= Math.max(CLOSED_SILENCE_MS, 3 * period * intervalMs);
  }

  private lose(farewell?: Pick<Loss, "ended" | "successor">, wasNotMaster = false): Transition {
    const { deps, fallback, link, settings } = this;
    const now = deps.clock.now();
    const heardAt = now - deps.liveness.silenceOf(link, now);
    const hasClosed = this.hasMasterClosed(now);
    // Closing gracefully acknowledges a farewell, so that its sender need not wait.
    if (farewell) link.close();
    else link.abort();
    if (!settings) return fallback.to === "connecting" ? { ...fallback, wasNotMaster } : fallback;
    const wasFit = this.playout !== undefined && !this.playout.isBehind;
    return { to: "electing", settings, loss: { heardAt, roundTripMs: link.rttMs, wasFit, hasClosed, ...farewell } };
  }
}
