// What a master's next page needs, besides a save, to host the same match again. It holds secrets, which a save must not.

import { t, type ValuesOf } from "../game/fields.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { Lists } from "../lockstep/house/lists.ts";
import type { Machine } from "../lockstep/machine.ts";
import type { Master } from "../lockstep/master/master.ts";
import { MAX_BARS, MAX_FORMER_SEATS } from "../lockstep/world/roster.ts";
import { SPEED_NAMES } from "../lockstep/world/timing.ts";
import type { HostOptions } from "../options/options.ts";
import { accountId } from "../wire/account-ids.ts";
import { counter, fingerprint, uint32 } from "../wire/common-fields.ts";
import { MAX_PLAYERS } from "../wire/limits.ts";
import { type Charter, SHAPES } from "../wire/messages.ts";
import type { Networking } from "./networking.ts";

const flag = t.bool();
const SHAPE = {
  ...SHAPES.amendment,
  ownerSecret: t.optional(t.bytes(32)),
  epoch: uint32,
  elapsedMs: counter,
  bars: t.list(t.object({ key: fingerprint, account: t.optional(accountId), untilMs: counter }), MAX_BARS),
  /** A silent player who returns would otherwise send again what has run. */
  counts: t.list(
    t.object({ fingerprint, session: uint32, lastSequence: counter }),
    2 * (MAX_PLAYERS + MAX_FORMER_SEATS),
  ),
  speed: t.int(0, SPEED_NAMES.length - 1),
  paused: flag,
  isGathering: flag,
  batched: flag,
  adminsOnly: flag,
  onlyAdminsPause: flag,
};

export type MatchSettings = ValuesOf<typeof SHAPE>;

export function captureSettings({ charter, epoch, lists, world }: Machine, networking: Networking): MatchSettings {
  const { speed, paused, phase, batched, adminsOnly, onlyAdminsPause } = world!.controls;
  return {
    charter: charter!,
    lists: lists.data as MatchSettings["lists"],
    ownerSecret: networking.ownerSecret,
    epoch: epoch.number,
    elapsedMs: Math.round(world!.elapsedMs),
    bars: world!.bars,
    counts: world!.roster.all.map(({ fingerprint, session, lastSequence }) => ({ fingerprint, session, lastSequence })),
    speed,
    paused,
    isGathering: phase === "gathering",
    batched,
    adminsOnly,
    onlyAdminsPause,
  };
}

/** Nothing if they are damaged, or another version's. */
export function readSettings(kept: unknown): MatchSettings | undefined {
  try {
    return kept ? (checkValues(SHAPE, kept, "The kept settings", "bad-file") as MatchSettings) : undefined;
  } catch {
    return undefined;
  }
}

/** The options by which the match goes online as it was. */
export function optionsFor<G extends AnyGame>(given: HostOptions<G>, kept: MatchSettings): HostOptions<G> {
  const { visibility, title, description, tags, isShownToFriends } = kept.charter.listing;
  const isOffline = visibility === "offline" || !given.coordinator;
  return {
    ...given,
    visibility: isOffline ? "offline" : visibility === "public" ? "public" : "invite",
    title,
    description,
    tags,
    showToFriends: isShownToFriends,
    batched: kept.batched,
    // The charter has these.
    password: undefined,
    maxPlayers: undefined,
    verifiedOnly: undefined,
  };
}

/** It is offline until `goOnline`, like a new one. */
export function charterFor(machine: Machine, { charter }: MatchSettings): Charter {
  return {
    ...charter,
    contentHash: machine.content.hash,
    actingAdmin: charter.host === machine.fingerprint ? undefined : machine.fingerprint,
    listing: { ...charter.listing, visibility: "offline", heirSecret: undefined, invite: undefined },
  };
}

/** Call on a match that has just been founded, before its first turn. */
export function restore(machine: Machine, master: Master, kept: MatchSettings): void {
  const { adminsOnly, onlyAdminsPause, speed, bars, elapsedMs } = kept;
  machine.lists = new Lists(kept.lists);
  Object.assign(machine.world!, { bars, elapsedMs });
  Object.assign(machine.world!.controls, { adminsOnly, onlyAdminsPause, speed });
  for (const count of kept.counts) {
    const seat = machine.world!.roster.of(count.fingerprint);
    if (seat && !seat.held) Object.assign(seat, count);
  }
  master.beginEpoch(kept.epoch + 1);
}
