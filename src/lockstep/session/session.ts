import type { Rulebook } from "../../game/rulebook.ts";
import type { CommandCodec } from "../../wire/commands.ts";
import { Roster, type RosterView } from "./roster.ts";
import { leastLookAhead, MAX_TICK_RATE, rateAtSpeed, SPEED_NAMES, type Timing } from "./timing.ts";

/** Turns a second while the game does not step, so that a slow game's lobby is as quick as any other. */
const IDLE_TURN_RATE = 20;

/** All that a session knows of the game: how its fields are packed, and its rate. None of its code. */
export interface Schema {
  readonly rules: Pick<Rulebook, "options" | "profile" | "tickRate">;
  readonly codec: CommandCodec;
}

/** Keeps out an identity key, and the account that it played or watched as. */
export interface Bar {
  readonly key: string;
  readonly account?: string | undefined;
  /** In match time. */
  readonly untilMs: number;
}

/** The plain values that sealed commands change. */
export interface Controls {
  /** "gathering" is the lobby of a save that is loaded already, and waits for its players. */
  phase: "lobby" | "gathering" | "loading" | "playing";
  paused: boolean;
  /** Paused by the master itself, because nobody is there or somebody is joining. */
  idle: boolean;
  /** Stopped until the master says what to do about a desync. */
  halted: boolean;
  speed: number;
  margin: number;
  timing: Timing;
  batched: boolean;
  /** Only admins may set the speed and the margin. */
  adminsOnly: boolean;
  onlyAdminsPause: boolean;
  options: Record<string, unknown>;
}

/**
 * What the peers of a match hold in common apart from the game: the seats and the controls. Only `applyTurn` changes it.
 *
 * Turns keep coming in the lobby and in a pause, while ticks do not; that is why the two have separate numbers.
 */
export class Session {
  turn = 0;
  /** Match time: the sum of every turn's interval. */
  elapsedMs = 0;
  /** What the game in play began from, for `/seed`. */
  seed = "";
  roster = new Roster();
  /** Who was kicked or voted out lately, oldest first. */
  bars: readonly Bar[] = [];
  /** The turn that loaded the game in play. */
  loadedTurn = 0;
  /** The one thing that it learns from the game. */
  hasEnded = false;
  readonly controls: Controls;

  constructor(
    readonly schema: Schema,
    controls: Partial<Controls> = {},
  ) {
    this.controls = {
      phase: "lobby",
      paused: false,
      idle: false,
      halted: false,
      speed: SPEED_NAMES.indexOf("normal"),
      margin: 0,
      timing: initialTiming(1),
      batched: true,
      adminsOnly: true,
      onlyAdminsPause: true,
      options: {},
      ...controls,
    };
  }

  get hasGame(): boolean {
    return this.controls.phase !== "lobby";
  }

  /** Whether the next turn is also a tick. */
  get isStepping(): boolean {
    const { phase, paused, idle, halted } = this.controls;
    return phase === "playing" && !paused && !idle && !halted && !this.hasEnded;
  }

  get tickRate(): number {
    return Math.min(rateAtSpeed(this.schema.rules.tickRate, this.controls.speed), this.controls.timing.tickRate);
  }

  /** Wall time until the next turn. */
  get intervalMs(): number {
    return 1000 / (this.isStepping ? this.tickRate : IDLE_TURN_RATE);
  }

  /** How many turns travel together. */
  get period(): number {
    return this.isStepping ? this.controls.timing.period : 1;
  }
}

/** A session as everything but its writer sees it. */
export interface SessionView extends Readonly<Omit<Session, "controls" | "roster">> {
  readonly controls: Readonly<Controls>;
  readonly roster: RosterView;
}

export function initialTiming(period: number): Timing {
  return { tickRate: MAX_TICK_RATE, period, lookAhead: leastLookAhead(period) };
}

/** A save that waits for its players counts too. */
export function isInLobby({ controls: { phase } }: SessionView): boolean {
  return phase === "lobby" || phase === "gathering";
}
