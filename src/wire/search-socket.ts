// The WebSocket of one search for a match. It ends with the coordinator's last word, and closing it cancels the search.
//
//   coordinator: challenge    player: search    coordinator: waiting, any number of times; then join, host or refused

import { t, type ValueOf } from "../game/fields.ts";
import { joinKey } from "./access.ts";
import { counter, fingerprint, uint32 } from "./common-fields.ts";
import { FROM_COORDINATOR, fleetAddress, MAX_GAME_TEXT_LENGTH, MAX_TOKEN_LENGTH } from "./coordinator.ts";
import { codecOf, type MessageOf } from "./fields.ts";
import { MAX_REASON_LENGTH } from "./limits.ts";

export const SEARCH_PATH = "v1/search";
export const MAX_SEARCH_MESSAGE_BYTES = 4096;
export const MAX_QUEUES = 200;
export const MAX_QUEUE_PLAYERS = 100;
export const MAX_QUEUE_NAME_LENGTH = 64;
export const MAX_KEY_LENGTH = 200;
export const MAX_WAIT_MS = 24 * 3_600_000;
export const MAX_RATING = 1e9;

export const gameText = t.string(MAX_GAME_TEXT_LENGTH);
export const queueName = t.string(MAX_QUEUE_NAME_LENGTH);
export const headCount = t.int(0, MAX_QUEUE_PLAYERS);
export const matchKey = t.string(MAX_KEY_LENGTH);
/** The successors' secret of an invite code, in hex. */
export const inviteSecret = t.string(64);
const bytes32 = t.bytes(32);
const wait = t.int(0, MAX_WAIT_MS);
const ratingWindow = t.float();

/** A queue with every default filled in. */
export const queueRules = t.object({
  minPlayers: t.int(1, MAX_QUEUE_PLAYERS),
  maxPlayers: t.int(1, MAX_QUEUE_PLAYERS),
  startAfterMs: wait,
  computersAfterMs: t.optional(wait),
  ratingWindow,
  ratingWindowPerSecond: ratingWindow,
  verifiedOnly: t.bool(),
  /** Of the game's options, so that players who want other ones do not meet. */
  optionsHash: uint32,
});

/** When a match of reserved seats may start without some of its players, and up to how many seats computers fill. */
export const startTerms = t.object({ leastPlayers: headCount, fillTo: headCount });

/** The coordinator's word for since when a player has waited, which keeps their turn when they search again. */
const waitProof = t.string(100);

// The position in each table is the kind on the wire: append, never reorder.
export const FROM_SEARCHER = {
  search: {
    publicKey: bytes32,
    proof: bytes32,
    /** The same when a search goes on over another connection. */
    id: t.string(16),
    token: t.optional(t.string(MAX_TOKEN_LENGTH)),
    game: gameText,
    version: gameText,
    scenario: uint32,
    /** Of `joinOrHost`. Then the rest does not count. */
    key: t.optional(matchKey),
    queue: queueName,
    /** They count only where no fleet says what the queue's are. */
    rules: queueRules,
    rating: t.optional(t.float()),
    party: t.optional(t.object({ key: matchKey, size: t.int(1, MAX_QUEUE_PLAYERS) })),
    waitProof: t.optional(waitProof),
  },
};

export const TO_SEARCHER = {
  challenge: FROM_COORDINATOR.challenge,
  waiting: { stage: t.enum(["searching", "waiting-for-party", "waiting-for-server"]), waiting: counter, waitProof },
  join: { code: t.string(14), holder: fingerprint, address: t.optional(fleetAddress), joinKey: t.optional(joinKey) },
  /** Without `seats`, anyone may join. */
  host: {
    secret: inviteSecret,
    seats: t.optional(t.object({ keys: t.list(fingerprint, MAX_QUEUE_PLAYERS), terms: startTerms })),
  },
  refused: {
    code: t.enum([
      "unreachable",
      "incompatible",
      "invalid-option",
      "unverified",
      "signed-out",
      "replaced",
      "full",
      "rate-limited",
      "not-allowed",
      "timed-out",
    ]),
    reason: t.string(MAX_REASON_LENGTH),
  },
};

export type QueueRules = ValueOf<typeof queueRules>;
export type StartTerms = ValueOf<typeof startTerms>;
export type SearchRequest = MessageOf<typeof FROM_SEARCHER>;
export type SearchNews<Kind extends keyof typeof TO_SEARCHER = keyof typeof TO_SEARCHER> = MessageOf<
  typeof TO_SEARCHER,
  Kind
>;

export const fromSearcher = codecOf(FROM_SEARCHER);
export const toSearcher = codecOf(TO_SEARCHER);
