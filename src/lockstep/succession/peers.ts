import type { Address } from "../../base/address.ts";
import type { RuleId } from "../../base/rules.ts";
import type { Link } from "../../link/link.ts";
import { encodePacket } from "../../wire/packets.ts";
import type { Machine } from "../machine.ts";
import { hidesAddresses } from "../master/disclosure.ts";
import type { Stance } from "../role.ts";
import { canDial, MAX_CONTACTS, seenFromHere } from "./directory.ts";

/** How many successors each machine keeps a link to, so that a takeover needs no handshake. */
export const STANDBY_COUNT = 2;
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
const STANCE_LIFE_MS = 1500;

export interface Answer {
  readonly fingerprint: string;
  readonly link: Link;
  readonly stance: Stance;
  readonly heardAt: number;
}

interface Peer {
  link?: Link;
  dialledAt: number;
  dialled: string;
  /** Where another machine says that it is. Tried beside the directory's address, never instead. */
  hint?: Address;
  wantedAt: number;
  keptAliveAt: number;
  askedAt: number;
  askedWith: string;
  unansweredSince?: number;
  answer?: Answer;
}

/**
 * This machine's links to others than its master or its followers, and the one exchange that runs on them: "this is
 * whom I follow; whom do you?". Elections, a frozen master's doubt and the meeting of two timelines all rest on it.
 */
export class Peers {
  /** Links whose far end speaks another version of the protocol. */
  readonly otherProtocols = new WeakSet<Link>();
  private readonly peers = new Map<string, Peer>();
  private readonly usedAt = new WeakMap<Link, number>();
  private sweptAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly machine: Machine) {}

  /** A spectator with a coordinator is given no addresses, and no seat answers its call until that seat leads. */
  get hearsMastersOnly(): boolean {
    return this.machine.dialler.isSignalled && this.machine.occupant.spectate;
  }

  /** The answers that are recent enough to act on. */
  answers(now: number): Answer[] {
    const fresh: Answer[] = [];
    for (const { answer } of this.peers.values()) {
      if (answer && now - answer.heardAt < STANCE_LIFE_MS && !answer.link.isClosed) fresh.push(answer);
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
  ask(fingerprints: Iterable<string>, now: number): void {
    let stance: Stance | undefined;
    let text = "";
    for (const fingerprint of fingerprints) {
      const peer = this.connect(fingerprint, now);
      if (!peer?.link?.isOpen) continue;
      if (now - (peer.unansweredSince ?? now) > ANSWER_TIMEOUT_MS + 2 * peer.link.rttMs) {
        peer.link.abort();
        continue;
      }
      stance ??= this.ownStance(true);
      text ||= JSON.stringify(stance);
      const isDue = peer.unansweredSince === undefined && now - peer.askedAt >= ASK_EVERY_MS;
      if (!isDue && text === peer.askedWith) continue;
      peer.askedAt = now;
      peer.askedWith = text;
      peer.unansweredSince ??= now;
      this.tell(peer.link, stance);
    }
  }

  /** The open links to members. */
  links(): Link[] {
    return [...this.peers].flatMap(([fingerprint, { link }]) =>
      link?.isOpen && this.machine.directory.contacts.has(fingerprint) ? [link] : [],
    );
  }

  opened(link: Link): void {
    const isKnown = this.peers.has(link.fingerprint) || this.machine.directory.contacts.has(link.fingerprint);
    if (isKnown) this.adopt(link);
  }

  heard(link: Link, stance: Stance): RuleId | undefined {
    const { machine } = this;
    if (!machine.charter) return undefined;
    if (stance.matchId !== machine.charter.matchId) {
      // A player of this server's former match then says hello, and is told why it is over. The id of this one is a pass.
      const isServer = machine.charter.dedicated && machine.epoch.master === machine.fingerprint;
      if (isServer && stance.wantsReply) this.tell(link, { ...this.ownStance(false), matchId: stance.matchId });
      return "M2";
    }
    const peer = this.adopt(link);
    if (!peer) return "M1";
    const now = machine.now();
    const previous = peer.answer?.stance;
    peer.answer = { fingerprint: link.fingerprint, link, stance, heardAt: now };
    peer.unansweredSince = undefined;
    peer.wantedAt = now;
    this.usedAt.set(link, now);
    if (machine.role.stance().role !== "following") machine.directory.moved(link);
    if (stance.wantsReply) this.tell(link, this.ownStance(false));
    const isNews =
      previous?.role !== stance.role ||
      previous.backs !== stance.backs ||
      previous.votesOutMaster !== stance.votesOutMaster;
    if (isNews && machine.role.condition === "reconnecting") machine.review();
    return undefined;
  }

  review(now: number): void {
    if (now - this.sweptAt < REDIAL_AFTER_MS) return;
    this.sweptAt = now;
    const standbys = this.keepStandbys(now);
    for (const [fingerprint, peer] of this.peers) {
      const isIdle = now - peer.wantedAt > UNUSED_LINK_MS;
      if (isIdle && !(peer.link && standbys.has(peer.link))) this.peers.delete(fingerprint);
    }
    for (const link of [...this.machine.endpoint.links]) {
      if (standbys.has(link) || this.machine.role.owns(link)) continue;
      if (now - (this.usedAt.get(link) ?? link.createdAt) > UNUSED_LINK_MS) link.abort();
    }
  }

  /** Dials the first successors, and keeps alive those links and the ones that members have dialled to this machine. */
  private keepStandbys(now: number): Set<Link> {
    const { charter, directory, epoch, fingerprint, role, scenario } = this.machine;
    const standbys = new Set<Link>();
    if (!charter || charter.dedicated || role.stance().role === "master" || this.hearsMastersOnly) return standbys;
    const successors = directory.seated
      .filter((contact) => contact.eligible && contact.fingerprint !== epoch.master)
      .slice(0, STANDBY_COUNT)
      .map((contact) => contact.fingerprint);
    const ownRank = successors.indexOf(fingerprint);
    for (const successor of ownRank < 0 ? successors : successors.slice(0, ownRank)) this.connect(successor, now);

    for (const [other, peer] of this.peers) {
      const { link } = peer;
      if (!link?.isOpen || role.owns(link) || (ownRank < 0 && !successors.includes(other))) continue;
      if (!directory.identify(link)) continue;
      if (this.machine.silenceOf(link, now) > STANDBY_TIMEOUT_MS) link.abort();
      else standbys.add(link);
      if (now - peer.keptAliveAt < STANDBY_KEEP_ALIVE_MS) continue;
      peer.keptAliveAt = now;
      link.sendPacket(encodePacket({ kind: "keepAlive", scenario: scenario.checksum(charter.contentHash) }));
    }
    return standbys;
  }

  private connect(fingerprint: string, now: number): Peer | undefined {
    const peer = fingerprint === this.machine.fingerprint ? undefined : this.peerFor(fingerprint);
    if (!peer) return undefined;
    peer.wantedAt = now;
    if (!peer.link?.isOpen && now - peer.dialledAt >= REDIAL_AFTER_MS) {
      const known = [this.machine.directory.contacts.get(fingerprint)?.address, peer.hint];
      const addresses = [...new Set(known)].filter((address): address is Address => !!address && canDial(address));
      const isDialling = peer.link && !peer.link.isClosed && peer.dialled === addresses.join();
      if (!isDialling && (addresses.length > 0 || this.machine.dialler.isSignalled)) {
        peer.link?.abort();
        peer.link = this.machine.dialler.dial(fingerprint, addresses);
        peer.dialled = addresses.join();
        peer.dialledAt = now;
      }
    }
    if (peer.link) this.usedAt.set(peer.link, now);
    return peer;
  }

  private adopt(link: Link): Peer | undefined {
    const peer = this.peerFor(link.fingerprint);
    if (!peer) return undefined;
    if (peer.link !== link && !peer.link?.isOpen) peer.link?.abort();
    if (peer.link !== link || link.lastHeardAt > peer.askedAt) peer.unansweredSince = undefined;
    peer.link = link;
    return peer;
  }

  private peerFor(fingerprint: string): Peer | undefined {
    if (!this.peers.has(fingerprint) && this.hasRoomFor(fingerprint)) {
      const now = this.machine.now();
      const never = Number.NEGATIVE_INFINITY;
      const peer = { dialledAt: never, dialled: "", wantedAt: now, keptAliveAt: now, askedAt: never, askedWith: "" };
      this.peers.set(fingerprint, peer);
    }
    return this.peers.get(fingerprint);
  }

  private hasRoomFor(fingerprint: string): boolean {
    const { contacts } = this.machine.directory;
    if (contacts.has(fingerprint)) return this.peers.size < MAX_CONTACTS + MAX_UNKNOWN_PEERS;
    let unknown = 0;
    for (const known of this.peers.keys()) if (!contacts.has(known) && ++unknown >= MAX_UNKNOWN_PEERS) return false;
    return true;
  }

  private tell(link: Link, stance: Stance): void {
    const { machine } = this;
    const isSeated = machine.directory.contacts.get(link.fingerprint)?.seat !== undefined;
    const followers = stance.followers.map(({ fingerprint }) => ({ fingerprint, address: "" }));
    machine.send(link, isSeated || !hidesAddresses(machine) ? stance : { ...stance, masterAddress: "", followers });
  }

  private ownStance(wantsReply: boolean): Stance {
    const { charter, directory, epoch, promised, role } = this.machine;
    return {
      kind: "stance",
      matchId: charter!.matchId,
      wantsReply,
      epoch,
      masterAddress: directory.contacts.get(epoch.master)?.address ?? "",
      promised: promised.number,
      fitness: 0,
      votesOutMaster: false,
      followers: [],
      takeovers: [],
      suspensions: [],
      ...role.stance(),
    };
  }
}
