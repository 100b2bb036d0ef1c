// The tests' and benchmarks' one way into a running match. It hands out plain data, and objects of the layers below
// the core, such as links and the codec. It needs no test runner.

import { isDeepStrictEqual } from "node:util";
import type { Platform, Socket } from "../../src/base/platform.ts";
import type { CommandTable } from "../../src/console/request.ts";
import type { EndpointEvents } from "../../src/link/endpoint.ts";
import { type Link, Stream } from "../../src/link/link.ts";
import { helloOf } from "../../src/lockstep/follower/hello.ts";
import type { FetchJoinKey, JoinKeyClient } from "../../src/lockstep/follower/join-key-client.ts";
import { unpackWorld } from "../../src/lockstep/master/desync/report.ts";
import type { Member } from "../../src/lockstep/master/member.ts";
import { Peer } from "../../src/lockstep/peer.ts";
import type { LocalReplica } from "../../src/lockstep/replica/local-replica.ts";
import { encodeGame } from "../../src/lockstep/replica/new-game.ts";
import type { WorldObserver } from "../../src/lockstep/replica/shown.ts";
import { World } from "../../src/lockstep/replica/world.ts";
import { encodeSnapshot } from "../../src/lockstep/session/format.ts";
import { loadCommand } from "../../src/lockstep/session/load-seats.ts";
import { identityOf, type Roster } from "../../src/lockstep/session/roster.ts";
import type { SessionView } from "../../src/lockstep/session/session.ts";
import type { Coordinator } from "../../src/lockstep/shared/dialler.ts";
import type { Outbox } from "../../src/lockstep/shared/outbox.ts";
import type { TurnLogView } from "../../src/lockstep/shared/turn-log.ts";
import { LiveMatch } from "../../src/match/live-match.ts";
import type { Command, SystemCommand } from "../../src/wire/commands.ts";
import { decodeMessage, encodeMessage, type Message } from "../../src/wire/messages.ts";

/** A private member. A wrong name fails the test that asks for it. */
export function peek<T>(owner: object, key: string): T {
  if (!(key in owner)) throw new Error(`${owner.constructor.name} has no ${key}`);
  return (owner as Record<string, T>)[key]!;
}

const sizeOf = (owner: object, key: string) => peek<{ size: number }>(owner, key).size;
const probes = new WeakMap<object, Probe>();

export type Probe = ReturnType<typeof probeMachine>;

export function probe(match: object): Probe {
  if (!probes.has(match)) probes.set(match, probeMachine(LiveMatch.partsOf(match).peer as Peer));
  return probes.get(match)!;
}

export function addConsoleCommands(match: object, commands: CommandTable): void {
  LiveMatch.partsOf(match).console.add(commands);
}

export const replicaOf = (peer: Peer) => peek<{ replica: LocalReplica }>(peer, "options").replica;
/** The log and the term of the turns that a late replica is running, which its peer may have left since. */
const late = new WeakMap<Peer, { log: TurnLogView; term: ReturnType<typeof termOf> }>();

function termOf({ context: { epochs, membership }, role }: Peer) {
  const { current, takeovers } = epochs;
  const matchId = membership.settings?.config.matchId;
  const name = `${current.number}.${current.seat} since ${takeovers.at(-1)?.atMs} of ${matchId}`;
  return { name, isReconnecting: role?.condition === "reconnecting" };
}

/**
 * Until the returned function is called, each new peer's replica takes every input that many milliseconds late, as one
 * in a worker might.
 */
export function delayReplicas(delayMsOn: (platform: Platform) => number): () => void {
  const { join, lead } = Peer.prototype;
  function delay(peer: Peer) {
    const { platform, membership } = peer.context;
    const replica = replicaOf(peer);
    const post = replica.post.bind(replica);
    const waiting: (() => void)[] = [];
    replica.post = (input) => {
      const { log } = membership.timeline!;
      const term = termOf(peer);
      waiting.push(() => {
        late.set(peer, { log, term });
        post(input);
      });
      platform.setTimer(delayMsOn(platform), () => waiting.shift()!());
    };
    return peer;
  }
  Peer.prototype.join = function (destination) {
    join.call(delay(this), destination);
  };
  Peer.prototype.lead = function (founding) {
    return lead.call(delay(this), founding);
  };
  return () => void Object.assign(Peer.prototype, { join, lead });
}

/** For `probe-patches.ts`, which meets a peer before it has a match. */
export function probeMachine(peer: Peer) {
  const { context } = peer;
  const { codec, commands, directory, endpoint, epochs, membership, rules } = context;
  const { fingerprint } = context.self;
  const outbox = commands.outbox as Outbox;
  const joinKeys = peek<JoinKeyClient>(peer, "joinKeys");
  const world = () => replicaOf(peer).world;
  /** As far as the game has run. */
  const session = () => world().session;
  const timeline = () => membership.timeline!;
  const settings = () => membership.settings!;
  const log = () => late.get(peer)?.log ?? timeline().log;
  const master = () => peer.master!.parts;
  const members = () => peer.master?.parts.members.all ?? [];
  const ownSeat = () => (context.self.isSpectator ? undefined : session().roster.heldBy(fingerprint));
  const game = () => encodeGame(world().savedGame!, rules);
  const memberFacts = ({ link, stage, progress, hello, hasArrived, isSpectator }: Member) => {
    return { link, stage, progress, hello, hasArrived, isSpectator };
  };
  const outline = (of: SessionView, history: number | undefined) => ({
    position: `${of.turn}/${history}`,
    encoded: Buffer.from(encodeSnapshot(of)).toString("hex"),
  });
  const roles: object[] = [];
  const observe = (observer: Partial<WorldObserver>) =>
    replicaOf(peer).observe({ installed() {}, ran() {}, doubted() {}, ...observer });

  return {
    ...{ codec, fingerprint, rules },
    now: () => context.clock.now(),
    closedBy: () => peer.closedBy,
    config: () => settings().config,
    contentFiles: () => context.content.packed.files,
    /** What a keep-alive says of the rules and of content with this hash. */
    scenarioChecksum: (contentHash = context.content.packed.hash) => context.rulesFingerprint.checksum(contentHash),

    role: () => (peer.role.kind === "master" || peer.role.kind === "follower" ? peer.role.kind : "seeking"),
    /** Changes whenever it takes up a role, even one of the same kind. */
    roleId: () => roles.indexOf(peer.role) + 1 || roles.push(peer.role),
    condition: () => peer.role.condition,
    epoch: () => epochs.current,
    promised: () => epochs.promised,
    term: () => termOf(peer),
    /** As it was when the turn that has just run was given to the replica. */
    termOfTurn: () => late.get(peer)?.term ?? termOf(peer),

    hasGame: () => session().hasGame,
    turn: () => session().turn,
    loadedTurn: () => session().loadedTurn,
    inquiredTurn: () => context.capture.latest?.digest.turn ?? -1,
    elapsedMs: () => session().elapsedMs,
    intervalMs: () => timeline().session.intervalMs,
    period: () => session().period,
    controls: () => session().controls,
    bars: () => session().bars,
    ownSeat,
    /** Also those that nobody holds. */
    seats: () => session().roster.all,
    /** The session by which it orders turns. */
    orderingSession: () => outline(timeline().session, timeline().log.historyAt(timeline().session.turn)),
    /** Its replica's. */
    runningSession: () => outline(session(), log().historyAt(session().turn)),
    hasUnseenSeats: () => !isDeepStrictEqual(timeline().session.roster.held, session().roster.held),
    seatHeldBy: (key: string) => session().roster.heldBy(key),
    seatOfAccount: (account: string, name: string) => session().roster.ofAccount({ account, name }),
    identities: () => session().roster.all.map(identityOf),
    nextSequence: () => Math.max(outbox.nextUnsealedSequence, (ownSeat()?.lastSequence ?? 0) + 1),

    /** What the game emits while catching up, which the match does not raise. */
    onQuietEvent(listener: (event: unknown) => void) {
      observe({
        ran(_turn, { notes }, isQuiet) {
          for (const note of notes) if (isQuiet && note.kind === "event") listener(note.event);
        },
      });
    },
    /** At the very moment that another game is loaded, or the game goes back to an earlier tick. */
    onRestart(listener: () => void) {
      let last = { loadedTurn: session().loadedTurn, tick: world().tick };
      function compare() {
        if (session().loadedTurn !== last.loadedTurn || world().tick < last.tick) listener();
        last = { loadedTurn: session().loadedTurn, tick: world().tick };
      }
      observe({ installed: compare, ran: compare });
    },

    lastLoggedTurn: () => log().last,
    loggedTurns: () => log().slice(log().base),
    checksumAt: (turn: number) => log().checksumAt(turn),
    historyAt: (turn: number) => log().historyAt(turn),

    stateData: () => world().simulation!.data(),
    snapshot: () => world().encode(),
    seatsAfterSnapshot: () => World.decode(world().encode(), world().context).session.roster.all,
    /** To be passed to the decoders of snapshots, and not looked into. */
    decodingContext: () => world().context,
    readsEvidence: (compressed: Uint8Array) => unpackWorld(context, compressed) !== undefined,
    /** The command that loads the present game again, or that game with other seats. */
    loadCommand(save?: number, seats?: { present: Roster; saved: Roster }) {
      if (!seats) return loadCommand(session(), game(), save);
      return loadCommand(
        Object.create(session(), { roster: { value: seats.present } }),
        { ...game(), roster: seats.saved },
        save,
      );
    },

    accessLists: () => settings().lists.data,
    banCount: () => settings().lists.bans.size,
    isListedAdmin: (key: string) => settings().lists.isAdmin(identityOf(session().roster.of(key)!)),

    socket: () => peek<Socket>(endpoint, "socket"),
    /** Where the link layer hands up what it has authenticated. */
    receiver: () => peek<{ events: EndpointEvents }>(endpoint, "context").events,
    links: () => [...endpoint.links],
    /** A follower's link to its master. */
    uplink: () => peer.role.upstream?.link,
    isWelcomed: () => peer.role.isLinked === true,
    contacts: () => [...directory.contacts.values()],
    hello: (link: Link) => helloOf({ ...context, joinKeys }, link),

    /** On the master: the peers that it serves. */
    members: () => members().map(memberFacts),
    member(key: string) {
      const member = peer.master?.parts.members.get(key);
      return member && memberFacts(member);
    },
    /** On the master: the players and spectators that its console can name. */
    attendees: () =>
      master().moderation.attendees.map((it) => {
        const { key, name, verified, member } = it;
        return { key, name, verified, member: member && memberFacts(member), isBanned: !!settings().lists.banOf(it) };
      }),
    isBeingRemoved: (key: string) => master().removals.isBeingRemoved(key),
    isBeyondRepair: (key: string) => master().resync.isGivenUp(key),
    kickVoteCount: () => sizeOf(master().votes, "kicks"),
    skipVoteCount: (key: string) => peek<Map<string, Set<string>>>(master().votes, "skips").get(key)!.size,

    sizes: () => ({
      links: endpoint.links.size,
      contacts: directory.contacts.size,
      peers: sizeOf(context.peers, "peers"),
      presences: sizeOf(context.presence, "entries"),
      members: members().length,
      loggedTurns: timeline().ran.turn - timeline().log.base,
      linkBacklog: Math.max(0, ...[...endpoint.links].flatMap((it) => Object.values(Stream).map((s) => it.backlog(s)))),
      turnsToRun: timeline().log.last - timeline().ran.turn,
      turnsOutOfOrder: peer.role.kind === "follower" ? sizeOf(peek(peer.role, "inbox"), "waiting") : 0,
      unsealedCommands: outbox.unsealed.length,
      commandsOfOneSeat: Math.max(0, ...members().map(({ queue }) => queue?.size ?? 0)),
      deferredCommands: world().engine.deferred.all.length,
    }),
    /** In all the maps and sets that a stranger can reach, private ones too, so that a new table cannot go unnoticed. */
    tableEntries: () => countEntries([endpoint, context.peers, directory], new Set([context.platform])),

    /** As its player, without the checks that `Match` makes for its caller. */
    issue: (command: Command) => peer.issue(command, session().loadedTurn, { count: 0, bytes: 0 }),
    /** As its player, without any check. */
    issueBytes: (bytes: Uint8Array) => outbox.add(bytes, 0, 0, { count: 0, bytes: 0 }),
    /** As the master. */
    order: (command: SystemCommand) => master().sequencer.order(command),
    sealAs: (author: number | null, bytes: Uint8Array) =>
      peek<object[]>(master().sequencer, "entries").push({ author, bytes }),
    chatAsMaster: (line: Message<"chat">) => peer.call(() => peer.master!.request(line)),
    reload: (save: number) => peer.call(() => master().loader.load(game(), { save })),
    /** Loads the present seats with these bytes for the game's state. */
    loadState: (simulation: Uint8Array) => peer.call(() => master().loader.load({ ...game(), simulation })),
    amendHouseRules: (changes: object) =>
      master().moderation.amend({ house: { ...settings().config.house, ...changes } }),
    verifyOwnSeat: (username: string) =>
      master().seating.verifyOwnSeat(username, context.dialler.coordinator!.verificationKey()!.account, false),
    addBan: (ban: { name: string; reason: string }) => settings().lists.bans.add(ban),
    storeListsWith: (keep: () => Promise<void>) => Object.assign(settings().lists, { keep }),
    dial: (key: string) => context.dialler.dial(key, []),
    corruptChecksum: (mask: number) => Object.assign(world().engine, { checksum: (world().checksum ^ mask) >>> 0 }),
    /** It sends what `rewrite` returns in place of each message, and nothing for `undefined`. */
    rewriteMessages(rewrite: (message: Message) => Message | undefined) {
      const patch = (link: Link) => {
        const send = link.sendMessage.bind(link);
        link.sendMessage = (stream, bytes) => {
          const message = stream === Stream.turns ? undefined : rewrite(decodeMessage(bytes) as Message);
          if (message || stream === Stream.turns) send(stream, message ? encodeMessage(message) : bytes);
        };
        return link;
      };
      const add = peek<(...args: unknown[]) => Link>(endpoint, "add").bind(endpoint);
      Object.assign(endpoint, { add: (...args: unknown[]) => patch(add(...args)) });
      for (const link of endpoint.links) patch(link);
    },
    /** As on a page that has not fetched that code yet. Returns a function that gives it back. */
    withholdMasterCode() {
      const MasterRole = peek(peer, "MasterRole");
      Object.assign(peer, { MasterRole: undefined });
      return () => void Object.assign(peer, { MasterRole });
    },
    /** Stands in for a coordinator which says that the master's connection has just closed. Peers still go by address. */
    hearMasterClosed() {
      const [key, at] = [context.epochs.current.master, context.clock.now()];
      const nothing = () => undefined;
      const closedAt = (fingerprint: string) => (fingerprint === key ? at : undefined);
      const coordinator = {
        verificationKey: nothing,
        dial: nothing,
        invite: nothing,
        closedAt,
        checkMaster: async () => "gone",
      };
      Object.defineProperties(context.dialler, { coordinator: { value: coordinator }, isSignalled: { value: false } });
    },
    /** Stands in for a coordinator's accounts, while peers still go by address. A guest has no `fetch`. */
    useAccountKeys(verificationKey: Coordinator["verificationKey"], fetch?: FetchJoinKey) {
      const nothing = () => undefined;
      const checkMaster = () => new Promise(nothing);
      const coordinator = { verificationKey, dial: nothing, invite: nothing, closedAt: nothing, checkMaster };
      Object.defineProperties(context.dialler, { coordinator: { value: coordinator }, isSignalled: { value: false } });
      Object.assign(joinKeys, { fetch });
    },
  };
}

function countEntries(value: unknown, seen: Set<unknown>): number {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || seen.has(value)) return 0;
  if (value instanceof Map || value instanceof Set) return value.size;
  seen.add(value);
  return Object.values(value).reduce((sum: number, member) => sum + countEntries(member, seen), 0);
}
