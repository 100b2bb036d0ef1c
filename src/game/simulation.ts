import { LockstrideError, messageOf } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import type { Refusal } from "../base/rules.ts";
import { freeState } from "../state/free.ts";
import { StateGuard } from "../state/guard.ts";
import { hashString, mixHash } from "../state/hash.ts";
import { type Actions, asInVersion1, type ContextSource, createContext, showPlayer, withSender } from "./context.ts";
import { isRecord } from "./field-spec.ts";
import { withGlobals } from "./globals.ts";
import { filterIds } from "./ids.ts";
import { type Input, Inputs } from "./inputs.ts";
import { isRandomState, isWord, randomOver, seedWords } from "./random.ts";
import type { CommandRule, Rulebook, SeatedPlayer } from "./rulebook.ts";
import { ThrowLimit, type ThrowRecord } from "./throw-limit.ts";
import type { Context, LeaveReason, Player } from "./types.ts";
import { checkValues, copyValues } from "./values.ts";
import { describe } from "./wording.ts";

export type { ContextSource };

/** How deep commands may call `ctx.run` within each other. The stack's own limit differs between machines. */
const MAX_RUN_DEPTH = 16;

/** `ctx.player.seat` in an admin command from a dedicated server's console. */
export const SERVER_SEAT = -1;

/** All that a snapshot needs to hold of a simulation. */
export interface SimulationData {
  tick: number;
  state: unknown;
  random: number[];
  ended: boolean;
  result: unknown;
  /** The traces that no activity hash has covered yet, such as those of a join between two ticks. */
  traceHash?: number;
  /** When a snapshot is next tried. Absent in the files of version 1. */
  checkAtTick?: number;
  /** The seats whose commands threw lately. Absent when there are none. */
  throws?: readonly ThrowRecord[];
  /** What the seats hold down. Absent when none has given any. */
  inputs?: Map<number, Input>;
}

export interface SimulationObserver {
  event(event: unknown): void;
  /** An order given through `ctx.run` was refused. */
  rejected(seat: number, name: string, args: unknown, refusal: Refusal): void;
  trace(tick: number, values: readonly unknown[]): void;
}

/** What lets a match play on without a command that throws. With no guard, such a command fails like `step`. */
export interface CommandGuard {
  /** Gets each command that is not inside another. Runs it, or returns what it is known to throw. */
  guard(name: string, run: () => Refusal | undefined): Refusal | LockstrideError | undefined;
}

/** Runs a game's rules, alike for matches, replays and tests. A tick is `advance`, its joins and commands, then `step`. */
export class Simulation {
  private readonly current: Required<Omit<SimulationData, "random" | "throws" | "checkAtTick" | "inputs">>;
  private readonly inputs: Inputs;
  private readonly stateGuard: StateGuard;
  private readonly throws: ThrowLimit;
  private readonly randomWords: Uint32Array;
  private readonly actions: Actions;
  private contextSource: ContextSource;
  private inRules = false;
  private isFreed = false;
  private inCommand = false;
  private runDepth = 0;
  /** The error on its way out through nested calls, which already names the innermost. */
  private failure: LockstrideError | undefined;

  static setup(
    rulebook: Rulebook,
    seed: number | string,
    contextSource: ContextSource,
    observer: SimulationObserver,
  ): Simulation {
    const data = { tick: 0, state: undefined, random: [...seedWords(seed)], ended: false, result: undefined };
    const simulation = new Simulation(rulebook, { ...data, checkAtTick: 0 }, contextSource, observer);
    // Setup often makes a map part of the state. That must not tie the host's content to the host's state.
    const ctx = simulation.context({ ...contextSource, content: copyValues(contextSource.content) });
    simulation.current.state = simulation.call("setup", () => {
      const state = rulebook.setup(ctx);
      if (typeof state === "object" && state !== null) return state;
      throw new TypeError(
        `it returned ${describe(state)}. Return the state as an object, as in () => ({ units: [] }).`,
      );
    });
    return simulation;
  }

  /** Takes `data` over, without a copy. */
  static restore(
    rulebook: Rulebook,
    data: SimulationData,
    contextSource: ContextSource,
    observer: SimulationObserver,
    guard?: CommandGuard,
  ): Simulation {
    return new Simulation(rulebook, data, contextSource, observer, guard);
  }

  static isData(value: unknown): value is SimulationData {
    if (!isRecord(value)) return false;
    const { tick, state, random, ended, traceHash = 0, throws = [], checkAtTick = 0, inputs = new Map() } = value;
    const isTick = isWholeNumber(tick) && Number.isSafeInteger(checkAtTick);
    const isState = typeof state === "object" && state !== null;
    const isActivity = isRandomState(random) && typeof ended === "boolean" && isWord(traceHash);
    return isTick && isState && isActivity && ThrowLimit.isData(throws) && inputs instanceof Map;
  }

  private constructor(
    private readonly rulebook: Rulebook,
    { tick, state, random, ended, result, traceHash = 0, throws, checkAtTick, inputs }: SimulationData,
    contextSource: ContextSource,
    private readonly observer: SimulationObserver,
    private readonly guard?: CommandGuard,
  ) {
    this.throws = new ThrowLimit(rulebook.tickRate, throws);
    this.inputs = new Inputs(rulebook.input, inputs);
    this.stateGuard = new StateGuard(rulebook.classes, checkAtTick);
    this.current = { tick, state, ended, result, traceHash };
    this.randomWords = Uint32Array.from(random);
    this.contextSource = { ...contextSource, content: Object.freeze({ ...contextSource.content }) };
    this.actions = {
      random: randomOver(this.randomWords, (what) => this.requireRules(what)),
      trace: (...values) => this.trace(values),
      emit: (event) => this.emit(event),
      end: (result) => this.end(result),
      run: (seat, name, args) => this.runOrder(seat, name, args),
    };
  }

  get tick(): number {
    return this.current.tick;
  }

  get state(): unknown {
    return this.current.state;
  }

  get ended(): boolean {
    return this.current.ended;
  }

  get result(): unknown {
    return this.current.result;
  }

  /** The state and the result are live references. */
  data(): SimulationData {
    const { tick, state, ended, result, traceHash } = this.current;
    const { checkAtTick } = this.stateGuard;
    const data = { tick, state, ended, result, traceHash, random: Array.from(this.randomWords), checkAtTick };
    const throws = this.throws.records;
    const inputs = this.inputs.held;
    return { ...data, ...(throws.length > 0 && { throws }), ...(inputs.size > 0 && { inputs }) };
  }

  /** For a game that is dropped. See `freeState`. */
  free(): void {
    if (this.isFreed) return;
    this.isFreed = true;
    freeState([this.state, this.result], this.rulebook.classes);
  }

  setPlayers(players: readonly SeatedPlayer[]): void {
    this.contextSource = { ...this.contextSource, players };
    this.inputs.keepFor(players);
  }

  /** Within a tick, like a command. Takes `input` over. */
  setInput(seat: number, input: Input): undefined {
    const player = this.playerAt(seat);
    if (player && !player.silent) this.inputs.set(seat, input);
  }

  join(player: SeatedPlayer, returning: boolean): void {
    this.throws.inherit(player.seat, (seat) => seat !== SERVER_SEAT && !this.playerAt(seat));
    const { onJoin } = this.rulebook;
    if (onJoin)
      this.call("onJoin", () => onJoin(this.state, Object.assign(this.show(player), { returning }), this.context()));
  }

  leave(player: SeatedPlayer, reason: LeaveReason): void {
    const { onLeave } = this.rulebook;
    if (onLeave)
      this.call("onLeave", () => onLeave(this.state, Object.assign(this.show(player), { reason }), this.context()));
  }

  advance(): void {
    this.throws.expire(++this.current.tick);
  }

  /** Runs a command, unless its sender, its ids or the game's own check rule it out. The game may change `args`. */
  run(seat: number, commandIndex: number, args: Record<string, unknown>): Refusal | undefined {
    const command = this.rulebook.commands[commandIndex]!;
    const sender = seat === SERVER_SEAT && this.runDepth === 0 ? this.server() : this.playerAt(seat);
    if (!sender) return { rule: "C1", reason: `the sender does not hold seat ${seat}` };
    if (this.ended) return { rule: "C4", reason: "the match has ended" };
    const where = `the command "${command.name}" of seat ${seat}`;
    if (!this.guard || this.inCommand) return this.execute(command, sender, args, where);

    // The server's console is its operator's, and a server that nobody plays on has no ticks to wait for.
    if (seat !== SERVER_SEAT && this.throws.holdsBack(seat, command.name, this.tick)) {
      return { rule: "C9", reason: "it has thrown too often, and is held back for a few seconds" };
    }
    this.inCommand = true;
    try {
      const outcome = this.guard.guard(where, () => this.execute(command, sender, args, where));
      if (!(outcome instanceof LockstrideError)) return outcome;
      this.throws.add(seat, command.name, this.tick);
      // A machine on which it does not throw must get another checksum, even if the command changes nothing.
      this.current.traceHash = hashString(where, this.current.traceHash);
      return { rule: "C9", reason: outcome.message };
    } finally {
      this.inCommand = false;
    }
  }

  /** Does nothing once the game has ended. */
  step(): void {
    const { step } = this.rulebook;
    if (step && !this.ended) this.call("step", () => step(this.state, this.context()));
    this.inputs.endTick();
  }

  hashState(now?: () => number): number {
    return this.stateGuard.hash(this.state, undefined, now);
  }

  /** Throws `invalid-state` if the state or the result holds what a snapshot cannot. Returns the snapshot's size. */
  requireSavable(): number {
    return this.stateGuard.check(this.data());
  }

  /** The same, on a schedule that all machines share. See `StateGuard.checkWhenDue`. */
  requireSavableWhenDue(isUrgent: boolean, hasMaster = false): void {
    this.stateGuard.checkWhenDue(this.tick, isUrgent, hasMaster, () => this.data());
  }

  /** Whether the state is too large for that schedule, so that the master has to try it between ticks. */
  get isLarge(): boolean {
    return this.stateGuard.isLarge;
  }

  /** Covers what `hashState` does not: the generator, the result, and the traces since the last call. */
  takeActivityHash(): number {
    let hash = mixHash(this.current.traceHash, this.ended ? 1 : 0);
    for (const word of this.randomWords) hash = mixHash(hash, word);
    if (this.ended) hash = mixHash(hash, this.stateGuard.hash(this.result, "result"));
    this.current.traceHash = 0;
    return hash;
  }

  private execute(
    command: CommandRule,
    sender: SeatedPlayer,
    args: Record<string, unknown>,
    where: string,
  ): Refusal | undefined {
    const screened = command.hasIds ? this.filterIdsOf(command, sender.seat, args) : { args };
    if ("rule" in screened) return screened;
    if (command.admin && !sender.admin) return { rule: "C4", reason: "only an admin may give this command" };

    const ctx = withSender(this.context(), this.show(sender));
    const { check, run } = command;
    const verdict = check ? this.call(`the check of ${where}`, () => check(this.state, screened.args, ctx)) : true;
    if (verdict !== true) {
      const reason = typeof verdict === "string" && verdict ? verdict : `its check returned ${describe(verdict)}`;
      return { rule: "C4", reason };
    }
    this.call(where, () => run(this.state, screened.args, ctx));
    return undefined;
  }

  private playerAt(seat: number): SeatedPlayer | undefined {
    return this.contextSource.players.find((player) => player.seat === seat);
  }

  private server(): SeatedPlayer {
    const profile = checkValues(this.rulebook.profile, {}, "The profile", "invalid-option");
    return { seat: SERVER_SEAT, id: null, name: "server", admin: true, computer: false, profile };
  }

  private context(source = this.contextSource): Context {
    return createContext(this.tick, source, this.actions, (player) => this.show(player));
  }

  private show(seated: SeatedPlayer): Player {
    const player = showPlayer(seated, this.inputs.of(seated.seat));
    return this.stateGuard.isVersion1 ? asInVersion1(player) : player;
  }

  private filterIdsOf(command: CommandRule, sender: number, args: Record<string, unknown>) {
    const isHeld = (seat: number) => this.playerAt(seat) !== undefined;
    const ownerOf = (id: number) => this.rulebook.ownerOf?.(this.state, id);
    const where = `ownerOf, for the command "${command.name}" of seat ${sender}`;
    return this.call(where, () => filterIds(command.args, args, { sender, isHeld, ownerOf }));
  }

  /** Every call into the game's code goes through here. */
  private call<T>(where: string, rules: () => T): T {
    const wasInRules = this.inRules;
    this.inRules = true;
    try {
      const { deterministicGlobals, tickRate } = this.rulebook;
      const isScoped = deterministicGlobals && !wasInRules;
      const returned = isScoped
        ? withGlobals(this.actions.random.float, (this.tick * 1000) / tickRate, rules)
        : rules();
      if (!(returned instanceof Promise)) return returned;
      // The rest of it will fail too, outside the rules. That must not end the process as an unhandled rejection.
      returned.catch(() => {});
      throw new TypeError("it returned a promise. Rules finish within their tick: remove async and await.");
    } catch (cause) {
      if (this.failure && cause === this.failure) throw cause;
      const message = `The game failed at tick ${this.tick} in ${where}: ${describeThrown(cause)}`;
      this.failure = new LockstrideError("game-error", message, { cause });
      throw this.failure;
    } finally {
      this.inRules = wasInRules;
    }
  }

  /** Listeners are not rules, even when they are called in the middle of a tick. */
  private notify(tell: (observer: SimulationObserver) => void): void {
    this.inRules = false;
    try {
      tell(this.observer);
    } finally {
      this.inRules = true;
    }
  }

  private requireRules(what: string): void {
    if (this.inRules) return;
    throw new LockstrideError(
      "not-allowed",
      `ctx.${what} was used outside the game's rules, as by drawing code or a timer, which would put this machine out of ` +
        "sync. Do not keep ctx: use Math.random() for effects, and send a command to change the match.",
    );
  }

  private trace(values: readonly unknown[]): void {
    this.requireRules("trace");
    let hash = mixHash(this.current.traceHash, values.length);
    for (const value of values) {
      // Labels and whole numbers are most of what games trace, and need no walk.
      if (typeof value === "string") hash = hashString(value, hash);
      else if (typeof value === "number" && Object.is(value | 0, value)) hash = mixHash(hash, value);
      else hash = mixHash(hash, this.stateGuard.hash(value));
    }
    this.current.traceHash = hash;
    this.notify((observer) => observer.trace(this.tick, values));
  }

  private emit(event: unknown): void {
    this.requireRules("emit");
    this.notify((observer) => observer.event(event));
  }

  private end(result: unknown): void {
    this.requireRules("end");
    if (this.ended) return;
    this.current.ended = true;
    this.current.result = result;
  }

  private runOrder(seat: number, name: string, input: unknown): boolean {
    this.requireRules("run");
    const index = this.rulebook.commandIndex(name);
    const args = checkValues(this.rulebook.commands[index]!.args, input, `ctx.run of "${name}"`, "invalid-command");
    if (this.runDepth === MAX_RUN_DEPTH) {
      throw new RangeError(`ctx.run is nested more than ${MAX_RUN_DEPTH} deep. Does "${name}" run itself without end?`);
    }
    this.runDepth++;
    try {
      const refusal = this.run(seat, index, args);
      if (refusal) this.notify((observer) => observer.rejected(seat, name, args, refusal));
      return !refusal;
    } finally {
      this.runDepth--;
    }
  }
}

/** Rules may throw anything, also what cannot be made into text. */
function describeThrown(thrown: unknown): string {
  try {
    return `${messageOf(thrown)}`;
  } catch {
    return describe(thrown);
  }
}
