// What a match shows of its peer and its world, worked out afresh on each call.

import { cleanText } from "../base/text.ts";
import type { AnyGame } from "../game/types.ts";
import { copyValues } from "../game/values.ts";
import { idOf, type Seat } from "../lockstep/session/roster.ts";
import { isInLobby } from "../lockstep/session/session.ts";
import { checkPermission } from "../lockstep/session/system-commands.ts";
import type { Needs } from "../lockstep/shared/context.ts";
import type { Match, MatchPlayer, MatchSpectator, MatchStats, MatchStatus, PlayerStats } from "./match.ts";
import type { RunningMatch } from "./parts.ts";

/** From here on, a machine or a link counts as being in trouble. */
const TROUBLE_SHARE_OF_TICK = 0.8;
const TROUBLE_ROUND_TRIP_MS = 200;
const TROUBLE_LOSS = 0.08;

/** News that a seat is waited for can come after the turn that removed it. */
export function awaitedSeats({ peer, replica }: RunningMatch): number[] {
  return [...peer.context.presence.waitedFor].filter((seat) => replica.world.session.roster.heldAt(seat));
}

export function statusOf(parts: RunningMatch): MatchStatus {
  const { peer, replica } = parts;
  if (peer.closedBy) return "closed";
  if (peer.role.condition !== "settled") return peer.role.condition;
  const { session } = replica.world;
  const { phase, halted, paused, idle } = session.controls;
  if (isInLobby(session)) return "lobby";
  if (phase === "loading") return "waiting";
  if (halted) return "out-of-sync";
  if (session.hasEnded) return "ended";
  if (paused || idle) return "paused";
  return awaitedSeats(parts).length > 0 ? "waiting" : "running";
}

/** Held or former. */
export function seatOf({ peer, replica }: RunningMatch): Seat | undefined {
  const { fingerprint, isSpectator } = peer.context.self;
  return isSpectator ? undefined : replica.world.session.roster.of(fingerprint);
}

export function mayOrder({ peer, timeline }: RunningMatch, kind: "pause" | "speed"): boolean {
  const { epochs, self } = peer.context;
  const { ownSeat, session } = timeline;
  const hasSay = ownSeat !== undefined || epochs.current.master === self.fingerprint;
  return hasSay && !peer.closedBy && !session.hasEnded && !checkPermission(session, ownSeat, kind);
}

export function playersOf({ peer, replica }: RunningMatch): MatchPlayer<AnyGame>[] {
  const { clock, presence } = peer.context;
  const now = clock.now();
  return replica.world.session.roster.held.map((held) => {
    const { seat, name, admin, computer, profile, ready, verified } = held;
    const { silentMs, hold, roundTripMs, progress, votes, muted = false } = presence.of(seat, now);
    return {
      seat,
      id: idOf(held),
      name,
      admin,
      computer,
      profile: copyValues(profile),
      connected: silentMs === undefined,
      ready,
      verified,
      muted,
      ping: roundTripMs,
      progress: progress ?? null,
      silentMs: silentMs ?? 0,
      holdMs: silentMs === undefined ? null : (hold?.leftMs ?? 0),
      votes: [...votes],
    };
  });
}

export function spectatorsOf({ peer }: RunningMatch): MatchSpectator[] {
  const { presence, self } = peer.context;
  return [...presence.spectators.values()].map((spectator) => ({
    ...spectator,
    own: spectator.key === self.fingerprint,
    name: cleanText(spectator.name),
  }));
}

export function absentOf({ replica }: RunningMatch): Match<AnyGame>["absent"] {
  const { controls, loadedTurn, roster } = replica.world.session;
  // Before the first load, the seats of a save are not held yet.
  const seats = controls.phase === "lobby" && loadedTurn === 0 ? roster.all : roster.held;
  return seats.filter(({ awaited }) => awaited).map(({ seat, name }) => ({ seat, name }));
}

export function outageOf(match: RunningMatch): Match<AnyGame>["outage"] {
  return statusOf(match) === "reconnecting" ? (match.peer.role.outage ?? "unknown") : null;
}

export function listingOf({ settings }: RunningMatch): Match<AnyGame>["listing"] {
  const { listing, passwordKey, house } = settings.config;
  return {
    title: cleanText(listing.title),
    description: cleanText(listing.description),
    visibility: listing.visibility,
    hasPassword: listing.hasPassword ?? passwordKey !== undefined,
    verifiedOnly: house.verifiedOnly,
  };
}

/** The game's commands among this player's, whether a pause holds them back or they are not sealed yet. */
export function pendingOf(match: RunningMatch): { name: string; args: unknown }[] {
  const { codec, commands, rules } = match.peer.context;
  const seat = seatOf(match);
  const deferred = match.replica.world.engine.deferred.all.filter((command) => command.seat === seat?.seat);
  return [...deferred, ...commands.outbox.unsealed].flatMap(({ bytes }) => {
    const command = codec.decode(bytes);
    return command.kind === "game" ? { name: rules.commands[command.index]!.name, args: command.args } : [];
  });
}

export function statsOf(match: RunningMatch, prediction = { ahead: 0, rollbacks: 0, time: 0, delay: 0 }): MatchStats {
  const { context, dropped, role } = match.peer;
  const { commands, cost, endpoint, epochs } = context;
  const { controls, roster, tickRate } = match.replica.world.session;
  const ranked = roster.humans.map(({ seat }) => playerStatsOf(context, seat, tickRate));
  const worst = ranked.filter(({ stats }) => stats.trouble).sort((a, b) => b.severity - a.severity)[0]?.stats;
  return {
    delay: commands.delayMs,
    roundTrip: role.upstream?.link.rttMs ?? 0,
    loss: role.upstream?.link.loss ?? 0,
    buffer: role.upstream?.bufferMs ?? 0,
    simulationTime: cost.simulationMs,
    prediction,
    bytes: { sent: endpoint.bytesSent, received: endpoint.bytesReceived },
    dropped: { ...dropped },
    tickRate,
    period: controls.timing.period,
    lookAhead: controls.timing.lookAhead,
    epoch: epochs.current.number,
    players: ranked.map(({ stats }) => stats),
    slowest: worst ? { seat: worst.seat, cause: worst.trouble! } : null,
  };
}

/** `severity` is how many times over its threshold the worst measure is. */
function playerStatsOf(
  { clock, presence }: Needs<"clock" | "presence">,
  seat: number,
  tickRate: number,
): { stats: PlayerStats; severity: number } {
  const { roundTripMs, lossPercent, delayMs, simulationTenthsMs, silentMs, waitedFor } = presence.of(seat, clock.now());
  const simulationTime = simulationTenthsMs / 10;
  const loss = lossPercent / 100;
  const cpu = (simulationTime * tickRate) / 1000 / TROUBLE_SHARE_OF_TICK;
  const measured = Math.max(roundTripMs / TROUBLE_ROUND_TRIP_MS, loss / TROUBLE_LOSS);
  const link = silentMs === undefined ? measured : Number.MAX_SAFE_INTEGER;
  const cause = cpu >= 1 && silentMs === undefined ? "cpu" : "link";
  const trouble = waitedFor || Math.max(cpu, link) >= 1 ? cause : null;
  const severity = Math.max(cpu, link) + (waitedFor ? 1000 : 0);
  return { stats: { seat, roundTrip: roundTripMs, loss, delay: delayMs, simulationTime, trouble }, severity };
}
