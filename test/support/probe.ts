// The tests' and benchmarks' one way into a running match. It hands out plain data, and objects of the layers below
// the core, such as links and the codec. It needs no test runner.

import type { Socket } from "../../src/base/platform.ts";
import type { CommandTable } from "../../src/console/request.ts";
import type { EndpointEvents } from "../../src/link/endpoint.ts";
import { type Link, Stream } from "../../src/link/link.ts";
import { unpackWorld } from "../../src/lockstep/desync/report.ts";
import { Follower } from "../../src/lockstep/follower/follower.ts";
import { helloOf } from "../../src/lockstep/follower/hello.ts";
import { Prover } from "../../src/lockstep/follower/prover.ts";
import type { Machine } from "../../src/lockstep/machine.ts";
import type { Member } from "../../src/lockstep/master/member.ts";
import { loadCommand, savedGameOf } from "../../src/lockstep/world/loading.ts";
import { type Roster, visitorOf } from "../../src/lockstep/world/roster.ts";
import { decodeWorld, encodeWorld } from "../../src/lockstep/world/snapshot.ts";
import { LiveMatch } from "../../src/match/live-match.ts";
import type { Command, SystemCommand } from "../../src/wire/commands.ts";
import type { Message } from "../../src/wire/messages.ts";

/** A private member. A wrong name fails the test that asks for it. */
export function peek<T>(owner: object, key: string): T {
  if (!(key in owner)) throw new Error(`${owner.constructor.name} has no ${key}`);
  return (owner as Record<string, T>)[key]!;
}

const sizeOf = (owner: object, key: string) => peek<{ size: number }>(owner, key).size;
const probes = new WeakMap<object, Probe>();

export type Probe = ReturnType<typeof probeMachine>;

export function probe(match: object): Probe {
  if (!probes.has(match)) probes.set(match, probeMachine(LiveMatch.machineOf(match)));
  return probes.get(match)!;
}

export function addConsoleCommands(match: object, commands: CommandTable): void {
  LiveMatch.consoleOf(match as LiveMatch).add(commands);
}

/** For `probe-patches.ts`, which meets a machine before it has a match. */
export function probeMachine(machine: Machine) {
  const { codec, endpoint, fingerprint, outbox, rules, runner } = machine;
  const world = () => machine.world!;
  const master = () => machine.master!;
  const follower = () => (machine.role instanceof Follower ? machine.role : undefined);
  const members = () => [...(machine.master?.members.values() ?? [])];
  const memberFacts = ({ link, stage, progress, hello, hasArrived, isSpectator }: Member) => {
    return { link, stage, progress, hello, hasArrived, isSpectator };
  };
  const roles: object[] = [];

  return {
    ...{ codec, fingerprint, rules },
    now: () => machine.now(),
    closedBy: () => machine.closedBy,
    config: () => machine.charter!,
    contentFiles: () => machine.content.files,
    /** What a keep-alive says of the rules and of content with this hash. */
    scenarioChecksum: (contentHash = machine.content.hash) => machine.scenario.checksum(contentHash),

    role: () => (machine.master ? "master" : follower() ? "follower" : "seeking"),
    /** Changes whenever it takes up a role, even one of the same kind. */
    roleId: () => roles.indexOf(machine.role) + 1 || roles.push(machine.role),
    condition: () => machine.role.condition,
    epoch: () => machine.epoch,
    promised: () => machine.promised,
    takeovers: () => machine.takeovers,

    hasGame: () => world().simulation !== undefined,
    turn: () => world().turn,
    loadedTurn: () => world().loadedTurn,
    inquiredTurn: () => world().inquiredTurn,
    elapsedMs: () => world().elapsedMs,
    period: () => world().period,
    controls: () => world().controls,
    bars: () => world().bars,
    ownSeat: () => machine.seat,
    /** Also those that nobody holds. */
    seats: () => world().roster.all,
    seatHeldBy: (key: string) => world().roster.heldBy(key),
    seatOfAccount: (account: string, name: string) => world().roster.ofAccount({ account, name }),
    identities: () => world().roster.all.map(visitorOf),
    nextSequence: () => Math.max(outbox.nextUnsealedSequence, (machine.seat?.lastSequence ?? 0) + 1),

    lastLoggedTurn: () => runner.log.last,
    loggedTurns: () => runner.log.slice(runner.log.base),
    checksumAt: (turn: number) => runner.log.checksumAt(turn),
    historyAt: (turn: number) => runner.log.historyAt(turn),

    stateData: () => world().simulation!.data(),
    snapshot: () => encodeWorld(world()),
    seatsAfterSnapshot: () => decodeWorld(encodeWorld(world()), machine.worldContext).roster.all,
    /** To be passed to the decoders of snapshots, and not looked into. */
    decodingContext: () => machine.worldContext,
    readsEvidence: (compressed: Uint8Array) => unpackWorld(machine, compressed) !== undefined,
    /** The command that loads the present game again, or that game with other seats. */
    loadCommand(save?: number, seats?: { present: Roster; saved: Roster }) {
      const game = savedGameOf(world())!;
      if (!seats) return loadCommand(world(), game, save);
      const present = Object.create(world(), { roster: { value: seats.present } });
      return loadCommand(present, { ...game, roster: seats.saved }, save);
    },

    accessLists: () => machine.lists.data,
    banCount: () => machine.lists.bans.size,
    isListedAdmin: (key: string) => machine.lists.isAdmin(visitorOf(world().roster.of(key)!)),

    socket: () => peek<Socket>(endpoint, "socket"),
    /** Where the link layer hands up what it has authenticated. */
    receiver: () => peek<{ events: EndpointEvents }>(endpoint, "context").events,
    links: () => [...endpoint.links],
    /** A follower's link to its master. */
    uplink: () => follower()?.link,
    contacts: () => [...machine.directory.contacts.values()],
    hello: (link: Link) => helloOf(machine, link),

    /** On the master: the machines that it serves. */
    members: () => members().map(memberFacts),
    member(key: string) {
      const member = machine.master?.members.get(key);
      return member && memberFacts(member);
    },
    /** On the master: the players and spectators that its console can name. */
    attendees: () =>
      master().house.attendees.map((it) => {
        const { key, name, verified, member } = it;
        return { key, name, verified, member: member && memberFacts(member), isBanned: !!machine.lists.banOf(it) };
      }),
    isBeingRemoved: (key: string) => master().isBeingRemoved(key),
    isBeyondRepair: (key: string): boolean => Reflect.get(master().inquiries, "remedies").isGivenUp(key),
    kickVoteCount: () => sizeOf(master().votes, "kicks"),
    skipVoteCount: (key: string) => peek<Map<string, Set<string>>>(master().votes, "skips").get(key)!.size,

    sizes: () => ({
      links: endpoint.links.size,
      contacts: machine.directory.contacts.size,
      peers: sizeOf(machine.peers, "peers"),
      presences: sizeOf(machine.presence, "entries"),
      members: members().length,
      loggedTurns: world().turn - runner.log.base,
      linkBacklog: Math.max(0, ...[...endpoint.links].flatMap((it) => Object.values(Stream).map((s) => it.backlog(s)))),
      turnsToRun: runner.backlog,
      turnsOutOfOrder: follower()?.inbox.size ?? 0,
      unsealedCommands: outbox.unsealed.length,
      commandsOfOneSeat: Math.max(0, ...members().map(({ queue }) => queue?.size ?? 0)),
      deferredCommands: world().deferred.all.length,
    }),
    /** In all the maps and sets that a stranger can reach, private ones too, so that a new table cannot go unnoticed. */
    tableEntries: () =>
      countEntries([endpoint, machine.peers, machine.directory], new Set([machine, machine.platform])),

    /** As its player, without the checks that `Match` makes for its caller. */
    issue: (command: Command) => machine.issue(command),
    /** As its player, without any check. */
    issueBytes: (bytes: Uint8Array) => outbox.add(bytes, 0, 0, { count: 0, bytes: 0 }),
    /** As the master. */
    order: (command: SystemCommand) => master().order(command),
    sealAs: (author: number | null, bytes: Uint8Array) =>
      peek<object[]>(master().sealer, "entries").push({ author, bytes }),
    chatAsMaster: (line: Message<"chat">) => master().request(line),
    reload: (save: number) => master().load(savedGameOf(world())!, save),
    amendHouseRules: (changes: object) => master().house.amend({ house: { ...machine.charter!.house, ...changes } }),
    verifyOwnSeat: (username: string) => master().verifyOwnSeat(username),
    addBan: (ban: { name: string; reason: string }) => machine.lists.bans.add(ban),
    storeListsWith: (keep: () => Promise<void>) => Object.assign(machine.lists, { keep }),
    dial: (key: string) => machine.dialler.dial(key, []),
    corruptChecksum(mask: number) {
      world().checksum = (world().checksum ^ mask) >>> 0;
    },
    /** It sends what `rewrite` returns in place of each message, and nothing for `undefined`. */
    rewriteMessages(rewrite: (message: Message) => Message | undefined) {
      const { send } = machine;
      machine.send = (link, message, stream) => {
        const rewritten = rewrite(message);
        if (rewritten) send.call(machine, link, rewritten, stream);
      };
    },
    /** As on a page that has not fetched that code yet. Returns a function that gives it back. */
    withholdMasterCode() {
      const { newMaster } = machine;
      machine.newMaster = undefined;
      return () => void Object.assign(machine, { newMaster });
    },
    /** Stands in for a coordinator. A guest has no `fetchJoinKey`. */
    useAccountKeys(padlock: Machine["padlock"], fetchJoinKey?: ConstructorParameters<typeof Prover>[1]) {
      machine.padlock = padlock;
      machine.prover = fetchJoinKey && new Prover(machine, fetchJoinKey);
    },
  };
}

function countEntries(value: unknown, seen: Set<unknown>): number {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value) || seen.has(value)) return 0;
  if (value instanceof Map || value instanceof Set) return value.size;
  seen.add(value);
  return Object.values(value).reduce((sum: number, member) => sum + countEntries(member, seen), 0);
}
