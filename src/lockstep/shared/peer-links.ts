import type { Address } from "../../base/address.ts";
import type { RuleId } from "../../base/rules.ts";
import { STRANGER_OVER_BUDGET, UNEXPECTED_MESSAGE } from "../../base/violations.ts";
import type { Link } from "../../link/link.ts";
import type { MatchConfig } from "../../wire/messages.ts";
import { encodePacket } from "../../wire/packets.ts";
import type { Dialler } from "./dialler.ts";
import { canDial, type Directory, hidesAddresses, MAX_CONTACTS, seenFromHere } from "./directory.ts";
import type { Epochs } from "./epochs.ts";
import type { Liveness } from "./liveness.ts";
import type { LocalPlayer } from "./local-player.ts";
import type { PeerStatus, Role, RoleStatus } from "./role.ts";
import type { RulesFingerprint } from "./rules-fingerprint.ts";
import { send } from "./send.ts";

/** How many successors each peer keeps a link to, so that a takeover needs no handshake. */
export const STANDBY_COUNT = 2;
export const MOST_SEATS_ASKED = 32;
/** Often enough to keep a router's mapping. */
const STANDBY_KEEP_ALIVE_MS = 10_000;
const STANDBY_TIMEOUT_MS = 35_000;
/** How long a link stays that nothing has a use for, such as a stranger's. */
const UNUSED_LINK_MS = 5000;
/** Machines that no master has introduced, known only by their own word or another's. */
export const MAX_UNKNOWN_PEERS = 80;
const ASK_EVERY_MS = 300;
const ANSWER_TIMEOUT_MS = 1500;
const REDIAL_AFTER_MS = 500;
/** How long an answer counts. */
const ANSWER_LIFE_MS = 1500;

export interface Answer {
  readonly fingerprint: string;
  readonly link: Link;
  readonly status: PeerStatus;
  readonly heardAt: number;
}

interface Deps {
  readonly dialler: Readonly<Dialler>;
  readonly directory: Directory;
  readonly epochs: Readonly<Epochs>;
  readonly liveness: Liveness;
  readonly rulesFingerprint: RulesFingerprint;
  readonly self: Readonly<LocalPlayer>;
  now(): number;
}

interface Remote {
  link?: Link;
  dialledAt: number;
  dialled: string;
  /** Where another peer says that it is. Tried beside the directory's address, never instead. */
  hint?: Address;
  wantedAt: number;
  keptAliveAt: number;
  askedAt: number;
  askedWith: string;
  unansweredSince?: number;
  answer?: Answer;
}

/**
 * This peer's links to others than its master or its followers, and the one exchange that runs on them: "this is
 * whom I follow; whom do you?". Elections, a suspended master's doubt and the meeting of two timelines all rest on it.
 */
export class PeerLinks {
  /** Links whose far end speaks another version of the protocol. */
  readonly otherProtocols = new WeakSet<Link>();
  private readonly peers = new Map<string, Remote>();
  private readonly usedAt = new WeakMap<Link, number>();
  private sweptAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly deps: Deps) {}

  /** A spectator with a coordinator is given no addresses, and no seat answers its call until that seat leads. */
  get hearsMastersOnly(): boolean {
    return this.deps.dialler.isSignalled && this.deps.self.isSpectator;
  }

  /** The answers that are recent enough to act on. */
  answers(now: number): Answer[] {
    const fresh: Answer[] = [];
    for (const { answer } of this.peers.values()) {
      if (answer && now - answer.heardAt < ANSWER_LIFE_MS && !answer.link.isClosed) fresh.push(answer);
    }
    return fresh;
  }

  /** What was said before a change of role is no answer to the new one. */
  forgetAnswers(): void {
    for (const peer of this.peers.values()) {
      peer.answer = undefined;
      peer.unansweredSince = undefined;
      peer.askedWith = "";
    }
  }

  hint(fingerprint: string, address: Address, source: Link): void {
    const peer = this.peerFor(fingerprint);
    if (peer && canDial(address)) peer.hint = seenFromHere(address, source);
  }

  /** Call again and again for as long as the answers are wanted: it dials, asks and retries at its own pace. */
  ask(fingerprints: Iterable<string>, config: MatchConfig, roleStatus: () => RoleStatus, now: number): void {
    let status: PeerStatus | undefined;
    let text = "";
    for (const fingerprint of fingerprints) {
      const peer = this.connect(fingerprint, now);
      if (!peer?.link?.isOpen) continue;
      if (now - (peer.unansweredSince ?? now) > ANSWER_TIMEOUT_MS + 2 * peer.link.rttMs) {
        peer.link.abort();
        continue;
      }
      status ??= this.ownStatus(config, roleStatus(), true);
      text ||= JSON.stringify(status);
      const isDue = peer.unansweredSince === undefined && now - peer.askedAt >= ASK_EVERY_MS;
      if (!isDue && text === peer.askedWith) continue;
      peer.askedAt = now;
      peer.askedWith = text;
      peer.unansweredSince ??= now;
      this.tell(peer.link, config, status);
    }
  }

  /** The open links to members. */
  links(): Link[] {
    return [...this.peers].flatMap(([fingerprint, { link }]) =>
      link?.isOpen && this.deps.directory.contacts.has(fingerprint) ? [link] : [],
    );
  }

  opened(link: Link): void {
    const isKnown = this.peers.has(link.fingerprint) || this.deps.directory.contacts.has(link.fingerprint);
    if (isKnown) this.adopt(link);
  }

  /** Says "news" if an election could turn on it. */
  heard(link: Link, status: PeerStatus, config: MatchConfig, role: Role): RuleId | "news" | undefined {
    const reply = (matchId: string): void => {
      if (status.wantsReply) this.tell(link, config, { ...this.ownStatus(config, role.status(), false), matchId });
    };
    if (status.matchId !== config.matchId) {
      // A player of this server's former match then says hello, and is told why it is over. The id of this one is a pass.
      if (config.dedicated && role.kind === "master") reply(status.matchId);
      return UNEXPECTED_MESSAGE;
    }
    const peer = this.adopt(link);
    if (!peer) return STRANGER_OVER_BUDGET;
    const now = this.deps.now();
    const previous = peer.answer?.status;
    peer.answer = { fingerprint: link.fingerprint, link, status, heardAt: now };
    peer.unansweredSince = undefined;
    peer.wantedAt = now;
    this.usedAt.set(link, now);
    if (role.kind !== "follower" || !role.isLinked) this.deps.directory.moved(link);
    reply(config.matchId);
    const isNews =
      previous?.role !== status.role ||
      previous.backs !== status.backs ||
      previous.votesOutMaster !== status.votesOutMaster;
    return isNews ? "news" : undefined;
  }

  /** Ends those of `links` that nothing has a use for. */
  review(links: Iterable<Link>, config: MatchConfig | undefined, role: Role, now: number): void {
    if (now - this.sweptAt < REDIAL_AFTER_MS) return;
    this.sweptAt = now;
    const standbys = config ? this.keepStandbys(config, role, now) : new Set<Link>();
    for (const [fingerprint, peer] of this.peers) {
      const isIdle = now - peer.wantedAt > UNUSED_LINK_MS;
      if (isIdle && !(peer.link && standbys.has(peer.link))) this.peers.delete(fingerprint);
    }
    for (const link of [...links]) {
      if (standbys.has(link) || role.owns(link)) continue;
      if (now - (this.usedAt.get(link) ?? link.createdAt) > UNUSED_LINK_MS) link.abort();
    }
  }

  /** Dials the first successors, and keeps alive those links and the ones that members have dialled to this peer. */
  private keepStandbys(config: MatchConfig, role: Role, now: number): Set<Link> {
    const { directory, epochs, rulesFingerprint, self } = this.deps;
    const standbys = new Set<Link>();
    if (config.dedicated || role.kind === "master" || this.hearsMastersOnly) return standbys;
    const successors = directory.seated
      .filter((contact) => contact.eligible && contact.fingerprint !== epochs.current.master)
      .slice(0, STANDBY_COUNT)
      .map((contact) => contact.fingerprint);
    const ownRank = successors.indexOf(self.fingerprint);
    for (const successor of ownRank < 0 ? successors : successors.slice(0, ownRank)) this.connect(successor, now);

    for (const [other, peer] of this.peers) {
      const { link } = peer;
      if (!link?.isOpen || role.owns(link) || (ownRank < 0 && !successors.includes(other))) continue;
      if (!directory.identify(link)) continue;
      if (this.deps.liveness.silenceOf(link, now) > STANDBY_TIMEOUT_MS) link.abort();
      else standbys.add(link);
      if (now - peer.keptAliveAt < STANDBY_KEEP_ALIVE_MS) continue;
      peer.keptAliveAt = now;
      link.sendPacket(encodePacket({ kind: "keepAlive", scenario: rulesFingerprint.checksum(config.contentHash) }));
    }
    return standbys;
  }

  private connect(fingerprint: string, now: number): Remote | undefined {
    const peer = fingerprint === this.deps.self.fingerprint ? undefined : this.peerFor(fingerprint);
    if (!peer) return undefined;
    peer.wantedAt = now;
    if (!peer.link?.isOpen && now - peer.dialledAt >= REDIAL_AFTER_MS) {
      const known = [this.deps.directory.contacts.get(fingerprint)?.address, peer.hint];
      const addresses = [...new Set(known)].filter((address): address is Address => !!address && canDial(address));
      const isDialling = peer.link && !peer.link.isClosed && peer.dialled === addresses.join();
      if (!isDialling && (addresses.length > 0 || this.deps.dialler.isSignalled)) {
        peer.link?.abort();
        peer.link = this.deps.dialler.dial(fingerprint, addresses);
        peer.dialled = addresses.join();
        peer.dialledAt = now;
      }
    }
    if (peer.link) this.usedAt.set(peer.link, now);
    return peer;
  }

  private adopt(link: Link): Remote | undefined {
    const peer = this.peerFor(link.fingerprint);
    if (!peer) return undefined;
    if (peer.link !== link && !peer.link?.isOpen) peer.link?.abort();
    if (peer.link !== link || link.lastHeardAt > peer.askedAt) peer.unansweredSince = undefined;
    peer.link = link;
    return peer;
  }

  private peerFor(fingerprint: string): Remote | undefined {
    if (!this.peers.has(fingerprint) && this.hasRoomFor(fingerprint)) {
      const now = this.deps.now();
      const never = Number.NEGATIVE_INFINITY;
      const peer = { dialledAt: never, dialled: "", wantedAt: now, keptAliveAt: now, askedAt: never, askedWith: "" };
      this.peers.set(fingerprint, peer);
    }
    return this.peers.get(fingerprint);
  }

  private hasRoomFor(fingerprint: string): boolean {
    const { contacts } = this.deps.directory;
    if (contacts.has(fingerprint)) return this.peers.size < MAX_CONTACTS + MAX_UNKNOWN_PEERS;
    let unknown = 0;
    for (const known of this.peers.keys()) if (!contacts.has(known) && ++unknown >= MAX_UNKNOWN_PEERS) return false;
    return true;
  }

  private tell(link: Link, config: MatchConfig, status: PeerStatus): void {
    const { dialler, directory } = this.deps;
    const isSeated = directory.contacts.get(link.fingerprint)?.seat !== undefined;
    const followers = status.followers.map(({ fingerprint }) => ({ fingerprint, address: "" }));
    const isOpen = isSeated || !hidesAddresses(config, dialler.isSignalled);
    send(link, isOpen ? status : { ...status, masterAddress: "", followers });
  }

  private ownStatus({ matchId }: MatchConfig, roleStatus: RoleStatus, wantsReply: boolean): PeerStatus {
    const { directory, epochs } = this.deps;
    return {
      kind: "peerStatus",
      matchId,
      wantsReply,
      epoch: epochs.current,
      masterAddress: directory.contacts.get(epochs.current.master)?.address ?? "",
      promised: epochs.promised.number,
      fitness: 0,
      votesOutMaster: false,
      followers: [],
      takeovers: [],
      suspensions: [],
      ...roleStatus,
    };
  }
}
