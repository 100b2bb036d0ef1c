// Messages outside the turns: a kind, then bit-packed fields. docs/internals/protocol.md gives their sequences.

import { ByteReader, ByteWriter } from "../base/bytes.ts";
import { MalformedError, REFUSAL_CASES } from "../base/errors.ts";
import type { RuleId } from "../base/rules.ts";
import { MALFORMED, UNEXPECTED_MESSAGE } from "../base/violations.ts";
import { t, type ValueOf, type ValuesOf } from "../game/fields.ts";
import { joinKey, lists } from "./access.ts";
import { bulk, counter, fingerprint, playerName, seatNumber, uint8, uint32 } from "./common-fields.ts";
import { MAX_DESCRIPTION_LENGTH, MAX_TAG_LENGTH, MAX_TAGS, MAX_TITLE_LENGTH } from "./coordinator.ts";
import { decodeValues, encodeValues } from "./fields.ts";
import {
  MAX_BROWSER_IDENTITIES,
  MAX_CHAT_LENGTH,
  MAX_COMMAND_BYTES,
  MAX_CONTENT_BYTES,
  MAX_CONTENT_FILES,
  MAX_CONTENT_NAME_LENGTH,
  MAX_LABEL_LENGTH,
  MAX_PLAYERS,
  MAX_REASON_LENGTH,
  MAX_REFUSED_RUNS,
  MAX_REPLY_LENGTH,
  MAX_SPECTATORS,
  MAX_TICKET_LENGTH,
} from "./limits.ts";

const MAX_MEMBERS = MAX_PLAYERS + MAX_SPECTATORS;
/** Measurements are clamped to this before they are sent. */
const MAX_MEASURE = 4095;

export const MAX_TAKEOVERS = 32;
export const MAX_SUSPENSIONS = 16;
export const MAX_SUSPENDED_SEATS = 64;
export const MAX_DIGEST_TURNS = 1024;
export const MAX_REPORT_LINE_LENGTH = 300;
export const MAX_TRACE_LOG_BYTES = 2 * 1024 * 1024;

const reportLine = t.string(MAX_REPORT_LINE_LENGTH);
/** Compressed UTF-8. */
const traceLog = t.bytes(2 * MAX_TRACE_LOG_BYTES);
const measure = t.int(0, MAX_MEASURE);
const address = t.string(300);
const refusedCommands = t.object({
  fingerprint,
  incarnation: uint32,
  runs: t.list(t.object({ first: counter, last: counter }), MAX_REFUSED_RUNS),
});
const matchId = t.string(32);
const sha256 = t.bytes(32);
const seats = t.list(seatNumber, MAX_PLAYERS);
const gameText = t.string(200);

/** One master's term. `seat` is absent for a dedicated server. */
const epoch = t.object({ number: uint32, master: fingerprint, seat: t.optional(seatNumber) });

/** How a master came to lead, and when in match time. */
const takeover = t.object({ atMs: counter, seat: seatNumber, isConfirmed: t.bool() });
/** A master's process did not run at that match time, and these seats had been with it until then. */
const suspension = t.object({ atMs: counter, seats: t.list(seatNumber, MAX_SUSPENDED_SEATS) });
const takeovers = t.list(takeover, MAX_TAKEOVERS);

/** Who gets in and when play waits. Times and ticks of 0 switch a rule off. */
const houseRules = t.object({
  verifiedOnly: t.bool(),
  /** A player who has had a seat gets in when the match is full. */
  returnersExceedLimit: t.bool(),
  /** No command runs sooner after it was given. */
  minimumLatencyTicks: t.int(0, 250),
  /** A player who neither commands nor chats for this long is kicked. */
  afkKickMs: counter,
  pausesWhenEmpty: t.bool(),
  pausesForJoins: t.bool(),
  /** Where results count, a kick vote would be a way to win. */
  noVotes: t.optional(t.bool()),
});

/** The host's choices, which every machine keeps so that they outlive the host. */
const config = t.object({
  matchId,
  /** What seats show each other through the coordinator. Without it, only the master answers a call. */
  seatPass: t.optional(matchId),
  /** Who founded the match or was handed it, and who stands in as admin while no admin has a seat. */
  host: fingerprint,
  actingAdmin: t.optional(fingerprint),
  contentHash: sha256,
  dedicated: t.bool(),
  pacing: t.enum(["flow", "strict"]),
  onDesync: t.enum(["repair", "ask"]),
  sendPeriod: t.int(1, 10),
  seatHoldMs: counter,
  /** A loaded save that had to wait for its players waits for `start` too. */
  waitsForStart: t.bool(),
  maxPlayers: t.int(1, MAX_PLAYERS),
  maxSpectators: t.int(0, MAX_SPECTATORS),
  uploadSlots: t.int(1, MAX_MEMBERS),
  uploadBytesPerSecond: t.optional(counter),
  passwordKey: t.optional(sha256),
  /** The host gave `admit`. A master that has none lets no newcomer in. */
  hasDoor: t.bool(),
  house: houseRules,
  listing: t.object({
    visibility: t.enum(["offline", "lan", "invite", "public"]),
    isOnLan: t.bool(),
    isShownToFriends: t.bool(),
    title: t.string(MAX_TITLE_LENGTH),
    description: t.string(MAX_DESCRIPTION_LENGTH),
    tags: t.list(t.string(MAX_TAG_LENGTH), MAX_TAGS),
    /** Gives the invite code, and lets a successor keep it. */
    successorSecret: t.optional(sha256),
    /** For those who are not given the secrets. */
    invite: t.optional(t.string(14)),
    hasPassword: t.optional(t.bool()),
  }),
});

const contact = t.object({
  fingerprint,
  seat: t.optional(seatNumber),
  /** Port 0 for a machine that cannot be dialled. */
  address,
  /** It can be reached through the coordinator, by its key alone. */
  signalled: t.bool(),
  eligible: t.bool(),
  /** Seats that joined from one address have the same, and one vote between them. */
  voter: address,
  /** It has agreed with the match for long enough to vote on a desync. */
  isProven: t.bool(),
});

const listedFile = t.object({
  name: t.string(MAX_CONTENT_NAME_LENGTH),
  size: t.int(0, MAX_CONTENT_BYTES),
  hash: sha256,
});

const vitalsShape = { delayMs: measure, bufferMs: measure, simulationTenthsMs: measure };

const presence = t.object({
  seat: seatNumber,
  silentMs: t.optional(counter),
  /** Of a silent seat. */
  hold: t.optional(t.object({ leftMs: counter, isStopped: t.bool() })),
  waitedFor: t.bool(),
  progress: t.optional(t.int(0, 100)),
  votes: seats,
  muted: t.optional(t.bool()),
  roundTripMs: measure,
  lossPercent: t.int(0, 100),
  delayMs: measure,
  simulationTenthsMs: measure,
});

const spectator = t.object({
  key: fingerprint,
  name: playerName,
  verified: t.bool(),
  admin: t.bool(),
  muted: t.bool(),
});
const noticeKind = t.enum([
  "joined",
  "left",
  "timed out",
  "kicked",
  "banned",
  "voted out",
  "promoted",
  "demoted",
  "seated",
]);

/** About what a new link may send before it has heard back. */
export const SNAPSHOT_HEAD_BYTES = 16_000;

// The position in this table is the kind on the wire: append, never reorder.
export const SHAPES = {
  describe: {},
  description: {
    game: gameText,
    version: gameText,
    players: t.list(playerName, MAX_PLAYERS),
    maxPlayers: t.int(1, MAX_PLAYERS),
    hasPassword: t.bool(),
  },

  hello: {
    game: gameText,
    version: gameText,
    scenario: t.list(t.object({ label: t.string(MAX_LABEL_LENGTH), hash: uint32 }), 256),
    name: playerName,
    profile: t.bytes(MAX_COMMAND_BYTES / 4),
    spectate: t.bool(),
    lasting: t.bool(),
    otherKeys: t.list(fingerprint, MAX_BROWSER_IDENTITIES),
    incarnation: uint32,
    port: t.int(0, 0xffff),
    signalled: t.bool(),
    passwordProof: t.optional(sha256),
    hasAccount: t.bool(),
    joinKey: t.optional(joinKey),
    contentHash: sha256,
    returning: t.optional(t.object({ matchId, promised: epoch, takeovers, elapsedMs: t.optional(counter) })),
    resume: t.optional(t.object({ turn: counter, history: uint32, simulationTenthsMs: measure })),
  },
  welcome: { config, lists, epoch, takeovers, byTurns: t.bool(), turn: counter },
  refusal: {
    code: t.enum([
      "wrong-password",
      "banned",
      "full",
      "incompatible",
      "not-allowed",
      "too-slow",
      "timed-out",
      "kicked",
      "replaced",
      "out-of-sync",
      "closed",
      "unverified",
    ]),
    reason: t.string(MAX_REASON_LENGTH),
    detail: t.optional(
      t.object({
        case: t.optional(t.enum(REFUSAL_CASES)),
        words: t.optional(t.string(MAX_REASON_LENGTH)),
        count: t.optional(counter),
      }),
    ),
  },
  notMaster: {},
  resync: { turn: counter },
  progress: { percent: uint8 },
  content: { piece: bulk },
  snapshot: {
    turn: counter,
    history: uint32,
    /** `world` goes on from the last `snapshotHead`. */
    hasHead: t.optional(t.bool()),
    world: bulk,
    refused: t.optional(t.list(refusedCommands, MAX_PLAYERS)),
  },
  vitals: vitalsShape,
  presence: { entries: t.list(presence, MAX_PLAYERS) },

  /** `to` means the seats of the game that `loadedTurn` loaded. */
  chat: { number: counter, text: t.string(MAX_CHAT_LENGTH), to: t.optional(seats), loadedTurn: counter },
  said: {
    id: t.object({ author: fingerprint, incarnation: uint32, number: counter }),
    seat: t.optional(seatNumber),
    name: playerName,
    text: t.string(MAX_CHAT_LENGTH),
    to: t.optional(seats),
    /** Then nobody said it, and the seat and the name are those of whom it is about. */
    notice: t.optional(noticeKind),
  },
  voteKick: { player: fingerprint },
  voteSkip: { label: t.string(MAX_LABEL_LENGTH) },
  skip: { label: t.string(MAX_LABEL_LENGTH) },

  introduce: { everyone: t.bool(), contacts: t.list(contact, MAX_MEMBERS), gone: t.list(fingerprint, MAX_MEMBERS) },
  peerStatus: {
    matchId,
    wantsReply: t.bool(),
    /** `doubting` has lost its link but has not waited out the silence; `lost` has. */
    role: t.enum(["master", "following", "doubting", "lost"]),
    epoch,
    masterAddress: address,
    promised: uint32,
    /** 0 cannot lead, 1 could as a last resort, 2 is caught up and in sync. */
    fitness: t.int(0, 2),
    backs: t.optional(fingerprint),
    votesOutMaster: t.bool(),
    /** How much longer than the hold it waits for its lost master. */
    extraMs: t.optional(counter),
    followers: t.list(t.object({ fingerprint, address }), 64),
    /** A master's own: what decides between two timelines with as many seats. */
    takeovers,
    suspensions: t.list(suspension, MAX_SUSPENSIONS),
  },
  candidacy: { number: uint32, turn: counter, history: uint32 },
  promise: { number: uint32, after: counter, turns: t.list(bulk, 0xffff) },
  announce: { epoch },
  follow: { master: fingerprint, address },

  stateDigest: {
    turn: counter,
    hash: sha256,
    /** Of the turns up to `turn`, oldest first. */
    checksums: t.list(uint32, MAX_DIGEST_TURNS),
    engine: gameText,
    library: gameText,
    tamperedAtTick: t.optional(counter),
  },
  evidenceWanted: { turn: counter, fromTick: counter, world: t.bool() },
  evidence: { turn: counter, log: traceLog, world: t.optional(bulk) },
  report: {
    tick: counter,
    comparedAtTick: counter,
    undecided: t.bool(),
    sides: t.list(t.object({ seats, state: t.optional(bulk) }), MAX_MEMBERS),
    machines: t.list(
      t.object({
        seat: t.optional(seatNumber),
        name: playerName,
        side: t.int(0, MAX_MEMBERS),
        engine: gameText,
        library: gameText,
        tamperedAtTick: t.optional(counter),
        log: t.optional(traceLog),
      }),
      MAX_MEMBERS,
    ),
    /** Each `values` is a list in the snapshot format, since any primitive may differ. */
    differences: t.list(t.object({ path: reportLine, values: t.bytes(MAX_COMMAND_BYTES) }), 100),
    trace: t.optional(t.object({ tick: counter, lines: t.list(t.optional(reportLine), MAX_MEMBERS) })),
    commands: t.list(t.object({ tick: counter, seat: seatNumber, bytes: t.bytes(MAX_COMMAND_BYTES) }), 20),
  },
  split: { matchId, leader: fingerprint, seats },

  contentList: { files: t.list(listedFile, MAX_CONTENT_FILES) },
  /** Positions in the list, rising, and how many pieces of the first file came over an earlier link. */
  contentWanted: { files: t.list(t.int(0, MAX_CONTENT_FILES - 1), MAX_CONTENT_FILES), skippedPieces: uint32 },

  /** Answers a hello that has an account and no join key. */
  prove: {},
  console: { id: uint32, line: t.string(MAX_CHAT_LENGTH) },
  reply: { id: uint32, text: t.string(MAX_REPLY_LENGTH) },
  settings: { config, lists },
  /** A turn that loads a large game. It travels as a download, so that it holds up nothing else. */
  largeTurn: { turn: counter, bytes: bulk },
  waitLonger: { player: fingerprint },
  spectators: {
    everyone: t.bool(),
    here: t.list(spectator, MAX_SPECTATORS),
    gone: t.list(fingerprint, MAX_SPECTATORS),
  },
  /** To a spectator who has been handed a seat. It comes in again, as a player. */
  seated: {},
  /** The host is back, every seat can reach it, and it asks for the lead. */
  reclaim: {},
  /** An admin's new content, with the bytes of the files that the match lacks. Without `files` it asks leave to send. */
  upload: { files: t.optional(t.list(t.object({ listed: listedFile, bytes: t.optional(bulk) }), MAX_CONTENT_FILES)) },
  /** Answers a hello that `admit` is to judge, and is repeated until it has. So only a master gets a ticket. */
  atDoor: {},
  ticket: { ticket: t.optional(t.string(MAX_TICKET_LENGTH)) },

  /** How a snapshot's `world` is likely to begin. It is sent while the master waits to hear that the receiver is ready. */
  snapshotHead: { bytes: t.bytes(SNAPSHOT_HEAD_BYTES) },
};

export type ListedFile = ValueOf<typeof listedFile>;
export type Epoch = ValueOf<typeof epoch>;
export type Suspension = ValueOf<typeof suspension>;
export type Takeover = ValueOf<typeof takeover>;
export type HouseRules = ValueOf<typeof houseRules>;
export type MatchConfig = ValueOf<typeof config>;
export type RefusedCommands = ValueOf<typeof refusedCommands>;
export type Contact = ValueOf<typeof contact>;
export type PresenceEntry = ValueOf<typeof presence>;
export type Spectator = ValueOf<typeof spectator>;
export type NoticeKind = ValueOf<typeof noticeKind>;
export type Vitals = ValuesOf<typeof vitalsShape>;

export type MessageKind = keyof typeof SHAPES;
export type Message<Kind extends MessageKind = MessageKind> = {
  [K in Kind]: { readonly kind: K } & ValuesOf<(typeof SHAPES)[K]>;
}[Kind];

const KINDS = Object.keys(SHAPES) as MessageKind[];

export function encodeMessage(message: Message): Uint8Array {
  const fields = encodeValues(SHAPES[message.kind], message as never);
  return new ByteWriter(fields.length + 1).u8(KINDS.indexOf(message.kind)).bytes(fields).finish();
}

/** Decodes the whole message, or names the rule that it breaks. */
export function decodeMessage(bytes: Uint8Array): Message | RuleId {
  try {
    const input = new ByteReader(bytes);
    const kind = KINDS[input.u8()];
    if (!kind) return UNEXPECTED_MESSAGE;
    return { kind, ...decodeValues(SHAPES[kind], input.rest()) } as Message;
  } catch (error) {
    if (error instanceof MalformedError) return MALFORMED;
    throw error;
  }
}

export function toMeasure(value: number): number {
  return Math.max(0, Math.min(MAX_MEASURE, Math.round(value)));
}
