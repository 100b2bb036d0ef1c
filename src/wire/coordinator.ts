// The WebSocket between a machine and its coordinator: a kind, then bit-packed fields.
//
//   coordinator: challenge    machine: hello    coordinator: welcome, or farewell
//
// After that, in any order:  ping > pong     claim > registered (again once probed, and when displaced)
//   identify > identified     playing     askTurn > turn     connection     alive     hostClosed
//   lookUp > found     checkMaster > verdict     askRelay > tickets     signal > signalled, at another machine

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { t, type ValueOf } from "../game/fields.ts";
import { accountId } from "./account-ids.ts";
import { counter, fingerprint, playerName, uint32 } from "./common-fields.ts";
import { codecOf, type MessageOf } from "./fields.ts";
import { MAX_PLAYERS } from "./limits.ts";
import { CONNECTION_REPORT, suspects, turnServer } from "./relay-requests.ts";

export const COORDINATOR_VERSION = 2;
export const CONNECT_PATH = "v1/connect";
export const GAMES_PATH = "v1/games";
export const RELAYS_PATH = "v1/relays";

export const MAX_TITLE_LENGTH = 100;
export const MAX_DESCRIPTION_LENGTH = 1000;
export const MAX_TAGS = 16;
export const MAX_TAG_LENGTH = 32;
export const MAX_GAME_TEXT_LENGTH = 200;
export const MAX_SEARCH_LENGTH = 200;
export const MAX_PAGE_ENTRIES = 100;
export const MAX_SIGNAL_BYTES = 16 * 1024;
export const MAX_TOKEN_LENGTH = 200;
export const MAX_ELAPSED_MS = 2 ** 40 - 1;
/** A claim with every seat taken, under names of the widest characters, fits. */
export const MAX_COORDINATOR_MESSAGE_BYTES = 400 * 1024;
/** The coordinator sends `ping` or `alive` this often. */
export const PING_PERIOD_MS = 4000;
/** Then a machine gives its coordinator up. Even if its first dial meets the same silence, it is back within 15 s. */
export const MAX_SILENCE_MS = 2 * PING_PERIOD_MS;

/** The first byte of the datagram that tests a host's port. Its token comes back over the WebSocket. */
export const PROBE_CODE = 0x58;
export const PROBE_TOKEN_BYTES = 8;

const key = t.bytes(32);
const code = t.string(14);
const reason = t.string(300);
const gameText = t.string(MAX_GAME_TEXT_LENGTH);
const payload = t.bytes(MAX_SIGNAL_BYTES);
const ticket = t.bytes(512);
const port = t.int(1, 0xffff);
/** The coordinator's clock, in milliseconds since 1970. */
const time = t.float();
/** Shows a coordinator which has lost its records that an account published this match. */
const permit = t.optional(key);
/** Where a fleet is dialled. An empty host is the coordinator's own. */
export const fleetAddress = t.object({ host: t.string(253), udpPort: port, webPort: port, secure: t.bool() });
/** Pairs an answer with its question. */
const id = uint32;

/** The part of a listing that time does not change. A LAN notice is just this. */
export const NOTICE = {
  game: gameText,
  version: gameText,
  scenario: uint32,
  isPublic: t.bool(),
  title: t.string(MAX_TITLE_LENGTH),
  description: t.string(MAX_DESCRIPTION_LENGTH),
  tags: t.list(t.string(MAX_TAG_LENGTH), MAX_TAGS),
  players: t.list(playerName, MAX_PLAYERS),
  maxPlayers: t.int(0, MAX_PLAYERS),
  hasPassword: t.bool(),
};

const listing = t.object({
  ...NOTICE,
  elapsedMs: counter,
  /** Whether `elapsedMs` grows, so that a host need not keep sending it. */
  isRunning: t.bool(),
  /** Whether its players' friends may see and join it, though it is not public. */
  isShownToFriends: t.bool(),
});

export type Listing = ValueOf<typeof listing>;
export type FleetAddress = ValueOf<typeof fleetAddress>;

// The position in each table is the kind on the wire: append, never reorder.
export const FROM_MACHINE = {
  /** A machine that was replaced `yields`: it comes back only once its key is free, or the two would take turns. */
  hello: { publicKey: key, proof: key, yields: t.bool() },
  pong: {},
  claim: {
    secret: key,
    isOwner: t.bool(),
    matchId: t.string(32),
    seats: t.list(fingerprint, MAX_PLAYERS),
    port: t.optional(port),
    listing,
    permit,
  },
  release: {},
  probed: { token: t.bytes(PROBE_TOKEN_BYTES) },
  lookUp: { id, code },
  checkMaster: { id, code, fingerprint },
  askRelay: { id, suspects },
  signal: { to: fingerprint, payload },
  identify: { token: t.string(MAX_TOKEN_LENGTH) },
  playing: { code: t.optional(code) },
  askTurn: { id },
  connection: CONNECTION_REPORT,
};

export const FROM_COORDINATOR = {
  challenge: { version: t.int(0, 0xff), publicKey: key, nonce: key },
  farewell: { isReplaced: t.bool(), reason },
  welcome: { udpPort: port, seenAs: t.string(64), verificationKey: key, time },
  ping: { time },
  registered: {
    accepted: t.bool(),
    reason: t.optional(reason),
    reachability: t.enum(["direct", "behind-router", "unknown"]),
    needsAccount: t.bool(),
    permit,
  },
  found: {
    id,
    state: t.enum(["open", "between-hosts", "unknown", "rate-limited", "unavailable"]),
    fingerprint,
    game: gameText,
    address: t.optional(fleetAddress),
  },
  verdict: { id, master: t.enum(["answers", "gone", "unknown"]) },
  tickets: { id, pair: t.optional(t.object({ own: ticket, other: ticket })) },
  signalled: { from: fingerprint, fromHost: t.string(64), payload },
  /** Without a name, the token was refused. While the accounts' database is away, the answer waits. */
  identified: { username: t.optional(playerName), account: t.optional(accountId) },
  turn: { id, server: t.optional(turnServer) },
  /** In place of a ping, when the coordinator needs no answer. */
  alive: { time },
  /** To a match's seats: its host's connection has ended without a release, as when its process dies. */
  hostClosed: { fingerprint },
};

export type MachineMessage<Kind extends keyof typeof FROM_MACHINE = keyof typeof FROM_MACHINE> = MessageOf<
  typeof FROM_MACHINE,
  Kind
>;
export type CoordinatorMessage<Kind extends keyof typeof FROM_COORDINATOR = keyof typeof FROM_COORDINATOR> = MessageOf<
  typeof FROM_COORDINATOR,
  Kind
>;

export const fromMachine = codecOf(FROM_MACHINE);
export const fromCoordinator = codecOf(FROM_COORDINATOR);

/** Shows that a machine holds the secret half of its key. `shared` is X25519 of its key and the challenge's. */
export function identityProof(shared: Uint8Array, nonce: Uint8Array, publicKey: Uint8Array): Uint8Array {
  return hmac(sha256, shared, concatBytes(utf8ToBytes("lockstride coordinator proof 1"), nonce, publicKey));
}
