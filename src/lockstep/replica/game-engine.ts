import { MalformedError } from "../../base/errors.ts";
import type { Refusal } from "../../base/rules.ts";
import type { Rulebook, SeatedPlayer } from "../../game/rulebook.ts";
import { SERVER_SEAT, Simulation, type SimulationData } from "../../game/simulation.ts";
import type { LeaveReason } from "../../game/types.ts";
import type { EncodeOptions } from "../../state/encoder.ts";
import { freeState } from "../../state/free.ts";
import { mixHash } from "../../state/hash.ts";
import { decodeState, encodeState } from "../../state/snapshot.ts";
import { type CommandCodec, isGameCommand, type PlayCommand } from "../../wire/commands.ts";
import type { Engine, Game, Origin, SessionNote } from "../session/engine.ts";
import type { EngineState } from "../session/format.ts";
import { Roster, type RosterView } from "../session/roster.ts";
import type { SessionView } from "../session/session.ts";
import { unreadableGame } from "../session/system-commands.ts";
import type { Attempt } from "./attempt.ts";
import type { Content } from "./content.ts";
import { type DeferredCommand, DeferredCommands, isEarly } from "./deferred.ts";

const NOT_IN_PLAY: Refusal = { rule: "C4", reason: "the match is not in play" };

/** What a game runs on, as opposed to what it holds. */
export interface GameContext {
  readonly rules: Rulebook;
  readonly codec: CommandCodec;
  readonly content: Content;
  /** Times the checksums of a live match. */
  readonly now?: () => number;
}

export function play(simulation: Simulation, seat: number, command: PlayCommand): Refusal | undefined {
  return command.kind === "game"
    ? simulation.run(seat, command.index, command.args)
    : simulation.setInput(seat, command.args);
}

/** Runs a game's rules for a session, and keeps the checksum of what they did. */
export class GameEngine implements Engine {
  simulation: Simulation | undefined;
  /** Chained, so that a difference on any tick shows in every later report, however many are lost. */
  checksum = 0;
  /** The first tick under the present master, which places a snapshot in a replay. */
  ledFromTick = 0;
  readonly deferred = new DeferredCommands();
  private roster: RosterView = new Roster();
  /** The simulation that is between `advance` and `step`. */
  private ticking: Simulation | undefined;
  private hooksRan = false;
  private isTrialOrdered = false;
  private stateHash: number | undefined;

  constructor(
    private readonly context: GameContext,
    private readonly attempt: Attempt,
  ) {}

  /** Throws `MalformedError`. For a new engine. */
  restore({ checksum, ledFromTick, deferred, simulation }: EngineState, session: SessionView): void {
    if (session.hasGame !== (simulation !== undefined)) {
      throw new MalformedError("the match's controls contradict each other");
    }
    for (const command of deferred) {
      if (
        !this.context.codec.tryDecode(command.bytes) ||
        !isGameCommand(command.bytes) ||
        !this.deferred.add(command)
      ) {
        throw new MalformedError("a waiting command does not belong there");
      }
    }
    const { roster, controls } = session;
    this.ledFromTick = ledFromTick;
    this.install({ checksum, roster, options: controls.options }, simulation && this.decode(simulation));
  }

  /** Throws `invalid-state`. */
  save(data = this.simulation?.data(), options?: EncodeOptions): EngineState {
    const simulation = data && encodeState(data, this.context.rules.classes, { ...options, name: "" });
    return { checksum: this.checksum, ledFromTick: this.ledFromTick, deferred: this.deferred.all, simulation };
  }

  /** Takes `data` over, without a copy. */
  install({ checksum, options, roster }: Pick<Game, "checksum" | "options" | "roster">, data?: SimulationData): void {
    const { attempt, context } = this;
    const surroundings = { options, content: context.content, players: roster.players };
    this.simulation?.free();
    this.simulation = data && Simulation.restore(context.rules, data, surroundings, attempt, attempt);
    this.roster = roster;
    this.checksum = checksum;
    this.stateHash = this.ticking = undefined;
    this.hooksRan = false;
  }

  beginTick(): void {
    this.ticking = this.simulation;
    this.ticking?.advance();
    if (this.ticking && this.deferred.all.length > 0) this.runAll(this.deferred.takeDue(this.ticking.tick));
  }

  /** Steps, if a tick has begun and its game is still the one in play. Says whether it did. */
  finishTurn(): boolean {
    const { simulation, ticking } = this;
    this.ticking = undefined;
    // A hook can end the game while it stands still.
    if (simulation?.ended && this.deferred.all.length > 0) this.discard("the match has ended");
    ticking?.step();
    return ticking !== undefined;
  }

  /** After a turn in which any of the game's code ran. `isResting` says that no tick may follow. */
  extendChecksum(wasTick: boolean, isResting: boolean, known: number | undefined): void {
    const { isTrialOrdered, simulation } = this;
    this.isTrialOrdered = false;
    if (!simulation || !(wasTick || this.hooksRan)) return;
    // Also when the turn runs again, since it moves the schedule.
    simulation.requireSavableWhenDue(isResting || isTrialOrdered, true);
    const isWholeStateDue = known === undefined && simulation.tick % this.context.rules.checksumEvery === 0;
    this.stateHash = isWholeStateDue ? simulation.hashState(this.context.now) : undefined;
    const activityHash = simulation.takeActivityHash();
    this.checksum = known ?? mixHash(mixHash(this.checksum, activityHash), this.stateHash ?? 0);
    this.hooksRan = false;
  }

  /** Whether something other than a turn has changed the state since its last checksum. */
  wasTamperedWith(): boolean {
    return this.stateHash !== undefined && this.simulation?.hashState() !== this.stateHash;
  }

  load(game: Game | undefined): Refusal | undefined {
    if (!game) {
      this.discard("the match went back to the lobby before it could run");
      this.install({ checksum: 0, options: {}, roster: this.roster });
      return;
    }
    let data: SimulationData;
    try {
      data = this.decode(game.simulation);
    } catch (error) {
      return unreadableGame(error);
    }
    this.discard("another game was loaded before it could run");
    this.ledFromTick = 0;
    this.install(game, data);
    this.attempt.note({ kind: "loaded" });
    return;
  }

  setSeats(roster: RosterView): void {
    this.roster = roster;
    this.simulation?.setPlayers(roster.players);
  }

  join(player: SeatedPlayer, isReturning: boolean): boolean {
    const simulation = this.forHook();
    simulation?.join(player, isReturning);
    return simulation !== undefined;
  }

  leave(player: SeatedPlayer, reason: LeaveReason): void {
    this.forHook()?.leave(player, reason);
  }

  command(origin: Origin, bytes: Uint8Array): Refusal | undefined {
    const { simulation, ticking } = this;
    const isDue = ticking && !isEarly(bytes, ticking.tick) && this.deferred.usageOf(origin.seat).count === 0;
    if (isDue) return this.execute(origin, bytes);
    if (!simulation || simulation.ended) return NOT_IN_PLAY;
    if (this.deferred.add({ ...origin, bytes: bytes.slice() })) return;
    return { rule: "P8", reason: "too many commands wait for play to go on" };
  }

  adminCommand(seat: number | undefined, bytes: Uint8Array): Refusal | undefined {
    const { codec, rules } = this.context;
    const command = codec.tryDecode(bytes);
    if (command?.kind !== "game" || !rules.commands[command.index]!.admin) {
      return { rule: "C4", reason: "that is no admin command of the game" };
    }
    if (!this.simulation) return NOT_IN_PLAY;
    this.hooksRan = true;
    return this.execute({ seat: seat ?? SERVER_SEAT, sequence: 0 }, bytes);
  }

  settle(seat: number, reason: string): void {
    if (this.ticking) this.runAll(this.deferred.take(seat));
    else this.discard(reason, seat);
  }

  note(note: SessionNote): void {
    this.isTrialOrdered ||= note.kind === "trial";
    if (note.kind === "newMaster") this.ledFromTick = this.simulation?.tick ?? 0;
    this.attempt.note(note);
  }

  /** Refuses the commands that wait. Without a seat, everyone's. */
  discard(reason: string, seat?: number): void {
    for (const command of this.deferred.take(seat)) this.refuse(command, { rule: "C1", reason });
  }

  private runAll(commands: readonly DeferredCommand[]): void {
    for (const command of commands) this.refuse(command, this.execute(command, command.bytes));
  }

  private execute({ seat, sequence }: Pick<Origin, "seat" | "sequence">, bytes: Uint8Array): Refusal | undefined {
    const { attempt, context } = this;
    const firstNote = attempt.notes.length;
    const refusal = play(this.simulation!, seat, context.codec.decode(bytes) as PlayCommand);
    attempt.note({
      kind: "executed",
      seat,
      sequence,
      bytes,
      wasRefused: !!refusal,
      noteCount: attempt.notes.length - firstNote,
    });
    return refusal;
  }

  private forHook(): Simulation | undefined {
    if (!this.simulation || this.simulation.ended) return undefined;
    this.hooksRan = true;
    return this.simulation;
  }

  private refuse({ bytes, ...origin }: DeferredCommand, refusal: Refusal | undefined): void {
    if (!refusal) return;
    const sender = { ...origin, fingerprint: this.roster.heldAt(origin.seat)?.fingerprint };
    this.note({ kind: "refused", sender, bytes, ...refusal });
  }

  private decode(bytes: Uint8Array): SimulationData {
    const data = decodeState(bytes, this.context.rules.classes);
    if (Simulation.isData(data)) return data;
    freeState(data, this.context.rules.classes);
    throw new MalformedError("the snapshot holds no game");
  }
}
