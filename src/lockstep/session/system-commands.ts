// The match's own commands: who may give each, and what it does. Every peer runs this alike.

import { LockstrideError, MalformedError } from "../../base/errors.ts";
import type { Refusal, RuleId } from "../../base/rules.ts";
import {
  BAD_LOAD,
  HALT_NOT_FROM_THE_MASTER,
  NOT_FROM_THE_MASTER,
  REMOVAL_NOT_FROM_THE_MASTER,
  TIMING_NOT_FROM_THE_MASTER,
} from "../../base/violations.ts";
import { unknownId } from "../../wire/account-ids.ts";
import type { SystemCommand, SystemKind } from "../../wire/commands.ts";
import { MAX_SAVE_NUMBER } from "../../wire/limits.ts";
import type { Engine } from "./engine.ts";
import { decodeLoad, type Load } from "./format.ts";
import { MAX_BARS, type Seat } from "./roster.ts";
import { addComputer, amendSeat, enter, handOver, remove, seatPlayer, seatsChanged } from "./seat-commands.ts";
import type { Session, SessionView } from "./session.ts";
import { checkFullTiming, checkLookAhead, MARGIN_FACTORS, SPEED_NAMES } from "./timing.ts";

/** How long a player who was kicked, or voted out while connected, stays out. */
export const KICK_BAR_MS = 5 * 60_000;

export const NO_SEAT: Refusal = { rule: "C1", reason: "its sender holds no seat" };

/** The rule that a player breaks by sending what only the master may. */
const MASTER_ONLY: Partial<Record<SystemKind, RuleId>> = {
  seat: NOT_FROM_THE_MASTER,
  lead: NOT_FROM_THE_MASTER,
  begin: NOT_FROM_THE_MASTER,
  addComputer: NOT_FROM_THE_MASTER,
  remove: REMOVAL_NOT_FROM_THE_MASTER,
  bar: REMOVAL_NOT_FROM_THE_MASTER,
  timing: TIMING_NOT_FROM_THE_MASTER,
  lookAhead: TIMING_NOT_FROM_THE_MASTER,
  load: BAD_LOAD,
  inquire: HALT_NOT_FROM_THE_MASTER,
  trial: HALT_NOT_FROM_THE_MASTER,
  halt: HALT_NOT_FROM_THE_MASTER,
  playOn: HALT_NOT_FROM_THE_MASTER,
  amend: NOT_FROM_THE_MASTER,
  handOver: NOT_FROM_THE_MASTER,
  reserve: NOT_FROM_THE_MASTER,
  silence: NOT_FROM_THE_MASTER,
  idle: NOT_FROM_THE_MASTER,
  adminCommand: NOT_FROM_THE_MASTER,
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
export function checkPermission(
  { controls }: SessionView,
  author: Seat | undefined,
  kind: SystemKind,
): Refusal | undefined {
  const { phase } = controls;
  const masterRule = MASTER_ONLY[kind];
  if (author && masterRule) return { rule: masterRule, reason: "only the master may order that" };
  if (author && !author.admin) {
    if (ADMIN_ONLY.includes(kind)) return { rule: "C4", reason: "only an admin may do that" };
    const reservation = RESERVED_BY[kind];
    if (reservation && controls[reservation]) {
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

export function runSystemCommand(
  session: Session,
  engine: Engine,
  author: Seat | undefined,
  command: SystemCommand,
): Refusal | undefined {
  const refusal = checkPermission(session, author, command.kind);
  if (refusal) return refusal;
  const { controls, roster } = session;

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
    case "adminCommand":
      return engine.adminCommand(command.seat, command.command);
    case "amend":
      return amendSeat(session, engine, command);
    case "handOver":
      return handOver(session, engine, command);
    case "inquire":
      engine.note({ kind: "inquiry" });
      return;
    case "trial":
      engine.note({ kind: "trial" });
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
      if (!author) return NO_SEAT;
      roster.update(author, command.kind === "ready" ? { ready: command.ready } : { profile: command.profile });
      seatsChanged(session, engine);
      return;
    case "options":
      controls.options = command.options;
      clearReadiness(session, engine);
      return;
    case "lead": {
      const seat = roster.heldAt(command.seat);
      if (seat) roster.update(seat, { admin: true });
      engine.note({ kind: "newMaster" });
      seatsChanged(session, engine);
      return;
    }
    case "silence": {
      const seat = roster.heldAt(command.seat);
      if (seat) roster.update(seat, { silent: command.silent });
      seatsChanged(session, engine);
      return;
    }
    case "addComputer":
      return addComputer(session, engine, command);
    case "removeComputer": {
      const seat = roster.heldAt(command.seat);
      if (!seat?.computer) return { rule: "C8", reason: "that seat holds no computer player" };
      remove(session, engine, seat, "left");
      return;
    }
    case "seat":
      return seatPlayer(session, engine, command);
    case "remove": {
      const seat = roster.heldAt(command.seat);
      if (seat) remove(session, engine, seat, command.reason);
      return;
    }
    case "bar": {
      const { key, accountId, account: username } = command;
      const { bars, elapsedMs } = session;
      const account = accountId ?? (username && unknownId(username));
      const bar = { key, account, untilMs: Math.round(elapsedMs) + KICK_BAR_MS };
      session.bars = [...bars.filter(({ untilMs }) => untilMs > elapsedMs), bar].slice(-MAX_BARS);
      return;
    }
    case "load":
      return load(session, engine, command);
    case "rematch":
      engine.load(undefined);
      Object.assign(controls, { phase: "lobby", paused: false, halted: false });
      session.hasEnded = false;
      clearReadiness(session, engine);
      return;
  }
}

/** Why a game cannot be loaded, if the error is one that a bad file causes. Any other passes. */
export function unreadableGame(error: unknown): Refusal {
  if (!(error instanceof MalformedError || error instanceof LockstrideError)) throw error;
  return { rule: BAD_LOAD, reason: `the game to load is unreadable: ${error.message}` };
}

function load(session: Session, engine: Engine, command: SystemCommand<"load">): Refusal | undefined {
  if ((command.save ?? 0) > MAX_SAVE_NUMBER) return { rule: BAD_LOAD, reason: "there is no save with that number" };
  let loaded: Load;
  try {
    loaded = decodeLoad(command.world, session.schema);
  } catch (error) {
    return unreadableGame(error);
  }
  const refusal = engine.load(loaded);
  if (refusal) return refusal;
  const { roster, seed, options, gathers, entering } = loaded;
  Object.assign(session, { roster, seed, loadedTurn: session.turn, hasEnded: false });
  Object.assign(session.controls, { phase: gathers ? "gathering" : "loading", paused: false, halted: false, options });
  if (gathers) clearReadiness(session, engine);
  else seatsChanged(session, engine);
  for (const seat of entering) enter(session, engine, seat);
  return;
}

function clearReadiness(session: Session, engine: Engine): void {
  const { roster } = session;
  for (const seat of roster.humans) roster.update(seat, { ready: false });
  seatsChanged(session, engine);
}
