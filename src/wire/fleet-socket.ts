// The WebSocket between a fleet and its coordinator. The request that opens it shows the fleet's secret.
//
//   fleet: status, whenever it changes    coordinator: accepted, again and again, or refused
//   coordinator: place    fleet: placed

import { t } from "../game/fields.ts";
import { accountId } from "./account-ids.ts";
import { counter, fingerprint, uint8, uint32 } from "./common-fields.ts";
import { fleetAddress } from "./coordinator.ts";
import { codecOf, type MessageOf } from "./fields.ts";
import { MAX_REASON_LENGTH } from "./limits.ts";
import {
  gameText,
  inviteSecret,
  MAX_QUEUE_PLAYERS,
  MAX_QUEUES,
  matchKey,
  queueName,
  queueRules,
  startTerms,
} from "./search-socket.ts";

export const FLEET_PATH = "v1/fleet";
export const MAX_FLEET_MESSAGE_BYTES = 64 * 1024;
/** Also how many matches a fleet sets up at once. */
export const MAX_OFFERS = 8;
export const STATUS_EVERY_MS = 2000;

// The position in each table is the kind on the wire: append, never reorder.
export const FROM_FLEET = {
  status: {
    game: gameText,
    version: gameText,
    scenario: uint32,
    /** An empty host stands for the one that the coordinator sees. */
    address: fleetAddress,
    queues: t.list(t.object({ name: queueName, rules: queueRules }), MAX_QUEUES),
    /** The keys of the matches that it would set up next. None while it has no room. */
    offers: t.list(fingerprint, MAX_OFFERS),
    freeMatches: counter,
    isDraining: t.bool(),
  },
  /** With a `failure`, the game cannot start, here or on any other fleet. */
  placed: { holder: fingerprint, isRunning: t.bool(), failure: t.optional(t.string(MAX_REASON_LENGTH)) },
};

/** Either `key` or `seats` is there. */
const PLACEMENT = {
  holder: fingerprint,
  secret: inviteSecret,
  key: t.optional(matchKey),
  seats: t.optional(
    t.object({
      queue: queueName,
      players: t.list(t.object({ key: fingerprint, account: t.optional(accountId) }), MAX_QUEUE_PLAYERS),
      terms: startTerms,
    }),
  ),
};

export const TO_FLEET = {
  accepted: { version: uint8, seenAs: t.string(64) },
  refused: { reason: t.string(300) },
  place: PLACEMENT,
};

export type FromFleet<Kind extends keyof typeof FROM_FLEET = keyof typeof FROM_FLEET> = MessageOf<
  typeof FROM_FLEET,
  Kind
>;
export type ToFleet<Kind extends keyof typeof TO_FLEET = keyof typeof TO_FLEET> = MessageOf<typeof TO_FLEET, Kind>;

export const fromFleet = codecOf(FROM_FLEET);
export const toFleet = codecOf(TO_FLEET);
