// What a match shows of its machine, worked out afresh on each call.

import { cleanText } from "../base/text.ts";
import type { AnyGame } from "../game/types.ts";
import { copyValues } from "../game/values.ts";
import { Follower } from "../lockstep/follower/follower.ts";
import type { Machine } from "../lockstep/machine.ts";
import { Seeker } from "../lockstep/succession/seeker.ts";
import { checkPermission } from "../lockstep/world/system-commands.ts";
import type { Match, MatchPlayer, MatchSpectator, MatchStats, MatchStatus, PlayerStats } from "./match.ts";

/** From here on, a machine or a link counts as being in trouble. */
const TROUBLE_SHARE_OF_TICK = 0.8;
const TROUBLE_ROUND_TRIP_MS = 200;
const TROUBLE_LOSS = 0.08;

export function statusOf(machine: Machine): MatchStatus {
  const { role, world } = machine;
  if (machine.isClosed) return "closed";
  if (role.condition !== "settled") return role.condition;
  const { phase, halted, paused, idle } = world!.controls;
  if (phase === "lobby" || phase === "gathering") return "lobby";
  if (phase === "loading") return "waiting";
  if (halted) return "out-of-sync";
  if (world!.simulation!.ended) return "ended";
  if (paused || idle) return "paused";
  return machine.presence.waitedFor.size > 0 ? "waiting" : "running";
}

export function mayOrder(machine: Machine, kind: "pause" | "speed"): boolean {
  const { fingerprint, epoch, seat, world } = machine;
  const hasSay = seat !== undefined || epoch.master === fingerprint;
  return hasSay && !machine.isClosed && !world!.simulation?.ended && !checkPermission(world!, seat, kind);
}

export function playersOf(machine: Machine): MatchPlayer<AnyGame>[] {
  const now = machine.now();
  return machine.world!.roster.held.map(({ seat, name, admin, computer, profile, ready, verified }) => {
    const { silentMs, hold, roundTripMs, progress, votes, muted = false } = machine.presence.of(seat, now);
    return {
      seat,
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

export function spectatorsOf({ audience, fingerprint }: Machine): MatchSpectator[] {
  return [...audience.values()].map((spectator) => ({
    ...spectator,
    own: spectator.key === fingerprint,
    name: cleanText(spectator.name),
  }));
}

export function absentOf({ world }: Machine): Match<AnyGame>["absent"] {
  const { controls, loadedTurn, roster } = world!;
  // Before the first load, the seats of a save are not held yet.
  const seats = controls.phase === "lobby" && loadedTurn === 0 ? roster.all : roster.held;
  return seats.filter(({ awaited }) => awaited).map(({ seat, name }) => ({ seat, name }));
}

export function outageOf(machine: Machine): Match<AnyGame>["outage"] {
  if (statusOf(machine) !== "reconnecting") return null;
  return machine.role instanceof Seeker ? machine.role.outage : "unknown";
}

export function listingOf({ charter }: Machine): Match<AnyGame>["listing"] {
  const { listing, passwordKey, house } = charter!;
  return {
    title: cleanText(listing.title),
    description: cleanText(listing.description),
    visibility: listing.visibility,
    hasPassword: listing.hasPassword ?? passwordKey !== undefined,
    verifiedOnly: house.verifiedOnly,
  };
}

/** The game's commands among this player's, whether a pause holds them back or they are not sealed yet. */
export function pendingOf({ codec, outbox, rules, seat, world }: Machine): { name: string; args: unknown }[] {
  const deferred = world!.deferred.all.filter((command) => command.seat === seat?.seat);
  return [...deferred, ...outbox.unsealed].flatMap(({ bytes }) => {
    const command = codec.decode(bytes);
    return command.kind === "game" ? { name: rules.commands[command.index]!.name, args: command.args } : [];
  });
}

export function statsOf(machine: Machine): MatchStats {
  const { endpoint, role, runner } = machine;
  const world = machine.world!;
  const follower = role instanceof Follower ? role : undefined;
  const ranked = world.roster.humans.map(({ seat }) => playerStatsOf(machine, seat));
  const worst = ranked.filter(({ stats }) => stats.trouble).sort((a, b) => b.severity - a.severity)[0]?.stats;
  return {
    delay: runner.delayMs,
    roundTrip: follower?.link.rttMs ?? 0,
    loss: follower?.link.loss ?? 0,
    buffer: follower?.jitter.bufferMs ?? 0,
    simulationTime: runner.simulationMs,
    bytes: { sent: endpoint.bytesSent, received: endpoint.bytesReceived },
    dropped: { ...machine.dropped },
    tickRate: world.tickRate,
    period: world.controls.timing.period,
    lookAhead: world.controls.timing.lookAhead,
    epoch: machine.epoch.number,
    players: ranked.map(({ stats }) => stats),
    slowest: worst ? { seat: worst.seat, cause: worst.trouble! } : null,
  };
}

/** `severity` is how many times over its threshold the worst measure is. */
function playerStatsOf(machine: Machine, seat: number): { stats: PlayerStats; severity: number } {
  const { roundTripMs, lossPercent, delayMs, simulationTenthsMs, silentMs, waitedFor } = machine.presence.of(
    seat,
    machine.now(),
  );
  const simulationTime = simulationTenthsMs / 10;
  const loss = lossPercent / 100;
  const cpu = (simulationTime * machine.world!.tickRate) / 1000 / TROUBLE_SHARE_OF_TICK;
  const measured = Math.max(roundTripMs / TROUBLE_ROUND_TRIP_MS, loss / TROUBLE_LOSS);
  const link = silentMs === undefined ? measured : Number.MAX_SAFE_INTEGER;
  const cause = cpu >= 1 && silentMs === undefined ? "cpu" : "link";
  const trouble = waitedFor || Math.max(cpu, link) >= 1 ? cause : null;
  const severity = Math.max(cpu, link) + (waitedFor ? 1000 : 0);
  return { stats: { seat, roundTrip: roundTripMs, loss, delay: delayMs, simulationTime, trouble }, severity };
}
