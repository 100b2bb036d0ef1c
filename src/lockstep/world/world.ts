import type { Refusal } from "../../base/rules.ts";
import type { Rulebook } from "../../game/rulebook.ts";
import { SERVER_SEAT, Simulation, type SimulationData, type SimulationObserver } from "../../game/simulation.ts";
import type { LeaveReason } from "../../game/types.ts";
import { mixHash } from "../../state/hash.ts";
import { type CommandCodec, decodeTurn, type GameCommand, type TurnEntry } from "../../wire/commands.ts";
import { Attempt } from "./attempt.ts";
import { type DeferredCommand, DeferredCommands } from "./deferred.ts";
import { playerOf, Roster, type Seat } from "./roster.ts";
import { runSystemCommand } from "./system-commands.ts";
import { rateAtSpeed, type Timing } from "./timing.ts";

/** Turns a second while the game does not step, so that a slow game's lobby is as quick as any other. */
const IDLE_TURN_RATE = 20;

export type Content = Readonly<Record<string, Uint8Array>>;

/** Where a command came from. */
export type Origin = Omit<DeferredCommand, "bytes">;

/** Reports come when a turn is over, and by then its seat may be gone or have another number. */
export type Sender = Origin & { readonly fingerprint: string | undefined };

export interface WorldObserver extends SimulationObserver {
  /** A seat's command was taken from the log, whatever becomes of it. */
  sealed(sender: Sender): void;
  /** `sender` is absent for the master's orders, and for a seat that was never known. */
  skipped(sender: Sender | undefined, bytes: Uint8Array, refusal: Refusal): void;
  /** Seats or options changed. */
  changed(): void;
  /** The game's state is a new object. */
  replaced(): void;
}

/** What a world runs on, as opposed to what it holds. */
export interface WorldContext {
  readonly rules: Rulebook;
  readonly codec: CommandCodec;
  readonly content: Content;
  readonly observer: WorldObserver;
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
  /** C7: only admins may set the speed and the margin. */
  adminsOnly: boolean;
  onlyAdminsPause: boolean;
  options: Record<string, unknown>;
}

/**
 * All that the machines of a match hold in common: the seats, the controls and the game. It changes through `apply`
 * alone, so a snapshot of it and the turns after that reproduce it anywhere.
 *
 * Turns keep coming in the lobby and in a pause, while ticks do not; that is why the two have separate numbers.
 */
export class World {
  readonly context: WorldContext;
  /** Stands between the world and its observer. */
  readonly attempt: Attempt;
  turn = 0;
  /** Match time: the sum of every turn's interval. */
  elapsedMs = 0;
  /** Chained, so that a difference on any tick shows in every later report, however many are lost. */
  checksum = 0;
  /** What the game in play began from, for `/seed`. */
  seed = "";
  roster = new Roster();
  /** Who was kicked or voted out lately, oldest first. */
  bars: Bar[] = [];
  simulation: Simulation | undefined;
  readonly deferred = new DeferredCommands();
  /** The last turn that held an `inquire` command. */
  inquiredTurn = -1;
  /** The turn that loaded this game, and the first tick under its present master: they place a snapshot in a replay. */
  loadedTurn = 0;
  ledFromTick = 0;
  private hooksRan = false;
  private stateHash: number | undefined;

  constructor(
    context: WorldContext,
    public controls: Controls,
  ) {
    const { observer } = context;
    this.attempt = observer instanceof Attempt ? observer : new Attempt(observer);
    this.context = { ...context, observer: this.attempt };
  }

  /** Whether the next turn is also a tick. */
  get isStepping(): boolean {
    const { phase, paused, idle, halted } = this.controls;
    return phase === "playing" && !paused && !idle && !halted && !this.simulation?.ended;
  }

  get tickRate(): number {
    return Math.min(rateAtSpeed(this.context.rules.tickRate, this.controls.speed), this.controls.timing.tickRate);
  }

  /** Wall time until the next turn. */
  get intervalMs(): number {
    return 1000 / (this.isStepping ? this.tickRate : IDLE_TURN_RATE);
  }

  get period(): number {
    return this.isStepping ? this.controls.timing.period : 1;
  }

  /**
   * Runs the next turn, which must decode, and says whether it was a tick. When the game's code throws, so does this,
   * in the middle of the turn; `Checkpoint` mends that. `knownChecksum` is what the turn led to when it ran before.
   */
  apply(turn: Uint8Array, knownChecksum?: number): boolean {
    const stepping = this.isStepping ? this.simulation : undefined;
    this.elapsedMs += this.intervalMs;
    this.turn++;
    if (stepping) {
      stepping.advance();
      if (this.deferred.all.length > 0) this.runDeferred(stepping);
    }
    if (turn.length > 0) for (const entry of decodeTurn(turn)) this.execute(entry, stepping);
    // A hook can end the game while it stands still.
    if (this.simulation?.ended && this.deferred.all.length > 0) this.discardDeferred("the match has ended");
    const stepped = stepping !== undefined && stepping === this.simulation;
    if (stepped) stepping.step();
    if (stepped || this.hooksRan) this.extendChecksum(knownChecksum);
    return stepped;
  }

  /** Whether something other than a turn has changed the state since its last checksum. */
  wasTamperedWith(): boolean {
    return this.stateHash !== undefined && this.simulation?.hashState() !== this.stateHash;
  }

  /** Replaces the game, or with nothing, drops it. */
  install(data: SimulationData | undefined, checksum: number): void {
    const { rules, content, observer } = this.context;
    const surroundings = { options: this.controls.options, content, players: this.roster.players };
    this.simulation = data && Simulation.restore(rules, data, surroundings, observer, this.attempt);
    this.checksum = checksum;
    this.stateHash = undefined;
    this.hooksRan = false;
  }

  /** Call after any change to the roster. */
  rosterChanged(): void {
    this.simulation?.setPlayers(this.roster.players);
    this.context.observer.changed();
  }

  enter(seat: Seat): void {
    this.rosterChanged();
    if (!this.simulation || this.simulation.ended) return;
    const returning = seat.played;
    seat.played = true;
    this.hooksRan = true;
    this.simulation.join(playerOf(seat), returning);
  }

  remove(seat: Seat, reason: LeaveReason): void {
    this.discardDeferred("its sender left before it could run", seat.seat);
    this.roster.release(seat);
    this.rosterChanged();
    if (!this.simulation || this.simulation.ended) return;
    this.hooksRan = true;
    this.simulation.leave(playerOf(seat), reason);
  }

  /** Runs an admin command of the game at once, also while the game stands still. */
  decree(seat: number | undefined, bytes: Uint8Array): Refusal | undefined {
    const { codec, rules } = this.context;
    const command = codec.tryDecode(bytes);
    if (command?.kind !== "game" || !rules.commands[command.index]!.admin) {
      return { rule: "C4", reason: "that is no admin command of the game" };
    }
    if (!this.simulation) return { rule: "C4", reason: "the match is not in play" };
    this.hooksRan = true;
    return this.simulation.run(seat ?? SERVER_SEAT, command.index, command.args);
  }

  discardDeferred(reason: string, seat?: number): void {
    for (const command of this.deferred.take(seat)) {
      this.context.observer.skipped(this.senderOf(command), command.bytes, { rule: "C1", reason });
    }
  }

  private execute({ author, bytes }: TurnEntry, stepping: Simulation | undefined): void {
    const { codec, observer } = this.context;
    const command = codec.decode(bytes);
    const seat = author === null ? undefined : this.roster.heldAt(author);
    const origin = seat && { seat: seat.seat, session: seat.session, sequence: ++seat.lastSequence };
    const sender = origin && this.senderOf(origin);
    if (sender) observer.sealed(sender);

    let refusal: Refusal | undefined;
    if (command.kind !== "game" && (author === null || seat)) refusal = runSystemCommand(this, seat, command);
    else if (command.kind === "game" && origin) refusal = this.runOrDefer(command, { ...origin, bytes }, stepping);
    else refusal = { rule: "C1", reason: "its sender holds no seat" };
    if (refusal) observer.skipped(sender, bytes, refusal);
  }

  private runOrDefer(command: GameCommand, sent: DeferredCommand, stepping?: Simulation): Refusal | undefined {
    if (stepping && stepping === this.simulation) return stepping.run(sent.seat, command.index, command.args);
    if (!this.simulation || this.simulation.ended) return { rule: "C4", reason: "the match is not in play" };
    return this.deferred.add(sent) ? undefined : { rule: "P8", reason: "too many commands wait for play to go on" };
  }

  private runDeferred(simulation: Simulation): void {
    for (const sent of this.deferred.take()) {
      const { index, args } = this.context.codec.decode(sent.bytes) as GameCommand;
      const refusal = simulation.run(sent.seat, index, args);
      if (refusal) this.context.observer.skipped(this.senderOf(sent), sent.bytes, refusal);
    }
  }

  private senderOf(origin: Origin): Sender {
    return { ...origin, fingerprint: this.roster.heldAt(origin.seat)?.fingerprint };
  }

  private extendChecksum(known: number | undefined): void {
    const simulation = this.simulation!;
    // Also when the turn runs again, since it moves the schedule.
    simulation.requireSavableWhenDue(!this.isStepping);
    const isWholeStateDue = known === undefined && simulation.tick % this.context.rules.checksumEvery === 0;
    this.stateHash = isWholeStateDue ? simulation.hashState() : undefined;
    const activityHash = simulation.takeActivityHash();
    this.checksum = known ?? mixHash(mixHash(this.checksum, activityHash), this.stateHash ?? 0);
    this.hooksRan = false;
  }
}
