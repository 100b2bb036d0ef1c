// What a master's next page needs, besides a save, to host the same match again. It holds secrets, which a save must not.

import { t, type ValuesOf } from "../game/fields.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { MAX_BARS, MAX_FORMER_SEATS } from "../lockstep/session/roster.ts";
import type { Session } from "../lockstep/session/session.ts";
import { SPEED_NAMES } from "../lockstep/session/timing.ts";
import type { LocalPlayer } from "../lockstep/shared/local-player.ts";
import type { Joined } from "../lockstep/shared/membership.ts";
import type { HostOptions } from "../options/options.ts";
import { accountId } from "../wire/account-ids.ts";
import { counter, fingerprint, uint32 } from "../wire/common-fields.ts";
import { MAX_PLAYERS } from "../wire/limits.ts";
import { type MatchConfig, SHAPES } from "../wire/messages.ts";

const flag = t.bool();
const SHAPE = {
  ...SHAPES.settings,
  ownerSecret: t.optional(t.bytes(32)),
  epoch: uint32,
  elapsedMs: counter,
  bars: t.list(t.object({ key: fingerprint, account: t.optional(accountId), untilMs: counter }), MAX_BARS),
  /** A silent player who returns would otherwise send again what has run. */
  counts: t.list(
    t.object({ fingerprint, incarnation: uint32, lastSequence: counter }),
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

export function captureSettings(
  { settings, timeline }: Joined,
  epoch: number,
  ownerSecret: Uint8Array | undefined,
): MatchSettings {
  const { bars, controls, elapsedMs, roster } = timeline.session;
  const { speed, paused, phase, batched, adminsOnly, onlyAdminsPause } = controls;
  return {
    config: settings.config,
    lists: settings.lists.data as MatchSettings["lists"],
    ownerSecret,
    epoch,
    elapsedMs: Math.round(elapsedMs),
    bars: [...bars],
    counts: roster.all.map(({ fingerprint, incarnation, lastSequence }) => ({
      fingerprint,
      incarnation,
      lastSequence,
    })),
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
  const { visibility, title, description, tags, isShownToFriends } = kept.config.listing;
  const isOffline = visibility === "offline" || !given.coordinator;
  return {
    ...given,
    visibility: isOffline ? "offline" : visibility === "public" ? "public" : "invite",
    title,
    description,
    tags,
    showToFriends: isShownToFriends,
    batched: kept.batched,
    // The config has these.
    password: undefined,
    maxPlayers: undefined,
    verifiedOnly: undefined,
  };
}

/** It is offline until `goOnline`, like a new one. */
export function configFor(
  { config }: MatchSettings,
  { fingerprint, options }: Readonly<LocalPlayer>,
  contentHash: Uint8Array,
): MatchConfig {
  return {
    ...config,
    hasDoor: config.hasDoor || (config.host === fingerprint && options.admit !== undefined),
    contentHash,
    actingAdmin: config.host === fingerprint ? undefined : fingerprint,
    listing: { ...config.listing, visibility: "offline", successorSecret: undefined, invite: undefined },
  };
}

/** For a session that has just been founded, and is in no match yet. */
export function restoreSession(session: Session, kept: MatchSettings): void {
  const { adminsOnly, onlyAdminsPause, speed, bars, elapsedMs } = kept;
  Object.assign(session, { bars, elapsedMs });
  Object.assign(session.controls, { adminsOnly, onlyAdminsPause, speed });
  for (const { fingerprint, ...count } of kept.counts) {
    const seat = session.roster.of(fingerprint);
    if (seat && !seat.held) session.roster.update(seat, count);
  }
}
