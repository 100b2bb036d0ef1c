// The match's own commands: who may give each, and what it does. Every machine runs this alike.

import { LockstrideError, MalformedError } from "../../base/errors.ts";
import type { Refusal, RuleId } from "../../base/rules.ts";
import { cleanText } from "../../base/text.ts";
import { unknownId } from "../../wire/account-ids.ts";
import type { SystemCommand, SystemKind } from "../../wire/commands.ts";
import { MAX_SAVE_NUMBER } from "../../wire/limits.ts";
import { MAX_BARS, newSeat, type Seat } from "./roster.ts";
import { amendSeat, handOver, hasRoom, seatPlayer } from "./seat-commands.ts";
import { decodeLoad } from "./snapshot.ts";
import { checkFullTiming, checkLookAhead, MARGIN_FACTORS, SPEED_NAMES } from "./timing.ts";
import type { World } from "./world.ts";

/** How long a player who was kicked, or voted out while connected, stays out. */
export const KICK_BAR_MS = 5 * 60_000;

/** The rule that a player breaks by sending what only the master may. */
const MASTER_ONLY: Partial<Record<SystemKind, RuleId>> = {
  seat: "P7",
  lead: "P7",
  begin: "P7",
  addComputer: "P7",
  remove: "C8",
  bar: "C8",
  timing: "T1",
  lookAhead: "T1",
  load: "M7",
  inquire: "M6",
  halt: "M6",
  playOn: "M6",
  amend: "P7",
  handOver: "P7",
  reserve: "P7",
  idle: "P7",
  decree: "P7",
};
const RESERVED_BY: Partial<Record<SystemKind, "adminsOnly" | "onlyAdminsPause">> = {
  pause: "onlyAdminsPause",
  resume: "onlyAdminsPause",
  speed: "adminsOnly",
  margin: "adminsOnly",
};
const ADMIN_ONLY: readonly SystemKind[] = ["options", "removeComputer", "rematch"];
const LOBBY_ONLY: readonly SystemKind[] = ["profile", "ready", "options"];

/** Whether a seat may give a command now. `author` is absent for the master's own orders. */
export function checkPermission(world: World, author: Seat | undefined, kind: SystemKind): Refusal | undefined {
  const { phase } = world.controls;
  const masterRule = MASTER_ONLY[kind];
  if (author && masterRule) return { rule: masterRule, reason: "only the master may order that" };
  if (author && !author.admin) {
    if (ADMIN_ONLY.includes(kind)) return { rule: "C4", reason: "only an admin may do that" };
    const reservation = RESERVED_BY[kind];
    if (reservation && world.controls[reservation]) {
      return { rule: "C7", reason: "the host has reserved that for admins" };
    }
  }
  if (phase === "gathering" && kind === "ready") return undefined;
  if (phase !== "lobby" && LOBBY_ONLY.includes(kind)) return { rule: "C4", reason: "that is for the lobby only" };
  if (phase === "lobby" && (kind === "pause" || kind === "rematch")) {
    return { rule: "C4", reason: "play has not started" };
  }
  return undefined;
}

export function runSystemCommand(world: World, author: Seat | undefined, command: SystemCommand): Refusal | undefined {
  const refusal = checkPermission(world, author, command.kind);
  if (refusal) return refusal;
  const { controls, roster } = world;

  switch (command.kind) {
    case "noop":
      return;
    case "pause":
    case "resume":
      controls.paused = command.kind === "pause";
      return;
    case "halt":
    case "playOn":
      controls.halted = command.kind === "halt";
      return;
    case "idle":
      controls.idle = command.idle;
      return;
    case "reserve":
      controls.adminsOnly = command.adminsOnly;
      controls.onlyAdminsPause = command.onlyAdminsPause;
      return;
    case "decree":
      return world.decree(command.seat, command.command);
    case "amend":
      return amendSeat(world, command);
    case "handOver":
      return handOver(world, command);
    case "inquire":
      world.inquiredTurn = world.turn;
      return;
    case "begin":
      if (controls.phase === "loading") controls.phase = "playing";
      else if (controls.phase === "gathering") controls.phase = "loading";
      return;
    case "speed":
      if (command.speed >= SPEED_NAMES.length) return { rule: "C5", reason: "there is no such speed" };
      controls.speed = command.speed;
      return;
    case "margin":
      if (command.margin >= MARGIN_FACTORS.length) return { rule: "C6", reason: "there is no such margin" };
      controls.margin = command.margin;
      return;
    case "timing": {
      const { tickRate, period, lookAhead } = command;
      const fault = checkFullTiming(command, controls.batched);
      if (!fault) controls.timing = { tickRate, period, lookAhead };
      return fault;
    }
    case "lookAhead": {
      const fault = checkLookAhead(command.lookAhead, controls.timing.period);
      if (!fault) controls.timing = { ...controls.timing, lookAhead: command.lookAhead };
      return fault;
    }
    case "profile":
    case "ready":
      if (!author) return { rule: "C1", reason: "its sender holds no seat" };
      if (command.kind === "ready") author.ready = command.ready;
      else author.profile = command.profile;
      world.rosterChanged();
      return;
    case "options":
      controls.options = command.options;
      clearReadiness(world);
      return;
    case "lead": {
      const seat = roster.heldAt(command.seat);
      if (seat) seat.admin = true;
      world.ledFromTick = world.simulation?.tick ?? 0;
      world.rosterChanged();
      return;
    }
    case "addComputer":
      if (!hasRoom(world)) return { rule: "C1", reason: "no seat is left" };
      world.enter(
        roster.put({
          ...newSeat(roster.nextSeat, cleanText(command.name), command.profile),
          computer: true,
          ready: true,
        }),
      );
      return;
    case "removeComputer": {
      const seat = roster.heldAt(command.seat);
      if (!seat?.computer) return { rule: "C8", reason: "that seat holds no computer player" };
      world.remove(seat, "left");
      return;
    }
    case "seat":
      return seatPlayer(world, command);
    case "remove": {
      const seat = roster.heldAt(command.seat);
      if (seat) world.remove(seat, command.reason);
      return;
    }
    case "bar": {
      const { key, accountId, account: username } = command;
      const account = accountId ?? (username && unknownId(username));
      const bar = { key, account, untilMs: Math.round(world.elapsedMs) + KICK_BAR_MS };
      world.bars = [...world.bars.filter(({ untilMs }) => untilMs > world.elapsedMs), bar].slice(-MAX_BARS);
      return;
    }
    case "load":
      return load(world, command);
    case "rematch":
      returnToLobby(world);
      return;
  }
}

function load(world: World, command: SystemCommand<"load">): Refusal | undefined {
  if ((command.save ?? 0) > MAX_SAVE_NUMBER) return { rule: "M7", reason: "there is no save with that number" };
  let loaded: ReturnType<typeof decodeLoad>;
  try {
    loaded = decodeLoad(command.world, world.context);
  } catch (error) {
    if (!(error instanceof MalformedError || error instanceof LockstrideError)) throw error;
    return { rule: "M7", reason: `the game to load is unreadable: ${error.message}` };
  }
  world.discardDeferred("another game was loaded before it could run");
  world.roster = loaded.roster;
  world.seed = loaded.seed;
  world.loadedTurn = world.turn;
  world.ledFromTick = 0;
  const phase = loaded.gathers ? "gathering" : "loading";
  if (loaded.gathers) for (const seat of world.roster.humans) seat.ready = false;
  Object.assign(world.controls, { phase, paused: false, halted: false, options: loaded.options });
  world.install(loaded.simulation, loaded.checksum);
  world.context.observer.replaced();
  world.rosterChanged();
  for (const seat of loaded.entering) world.enter(seat);
  return;
}

function returnToLobby(world: World): void {
  world.discardDeferred("the match went back to the lobby before it could run");
  Object.assign(world.controls, { phase: "lobby", paused: false, halted: false });
  world.install(undefined, 0);
  clearReadiness(world);
}

function clearReadiness(world: World): void {
  for (const seat of world.roster.humans) seat.ready = false;
  world.rosterChanged();
}
