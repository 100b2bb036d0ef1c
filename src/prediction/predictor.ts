// The part of prediction that runs the game. It watches the confirmed world, and keeps a copy of it ahead:
//
//   confirmed   ... T               a turn arrives, and is compared with the guess for its tick
//   predicted       T+1 ... P       right: the guess is dropped.  wrong: the copy is made anew, and runs to P again

import { messageOf } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import type { LocalReplica } from "../lockstep/replica/local-replica.ts";
import type { Note, Ran } from "../lockstep/replica/replica.ts";
import type { ShownGame, WorldObserver } from "../lockstep/replica/shown.ts";
import { StateCopier } from "../state/copy.ts";
import { decodeTurn, isGameCommand } from "../wire/commands.ts";
import { type Emitted, EventLedger, emitted } from "./event-ledger.ts";
import { type Forecast, forecastOf, type Intent, type PredictionMode, type PredictorHandle } from "./forecast.ts";
import { keyOf, type Planned, planFor } from "./plan.ts";
import { PredictedGame } from "./predicted-game.ts";

/** An event that a rollback moves by no more than this is still the same one. */
const MOST_EVENT_SHIFT_MS = 100;
/** Each throw costs a rollback. After so many in one go, the confirmed state is shown. */
const MOST_THROWS = 4;

/** What a predicted tick took for granted. */
interface Guess {
  readonly commands: string;
  readonly isExact: boolean;
}

export class Predictor implements PredictorHandle, WorldObserver {
  /** Without it, the confirmed game is shown. */
  private game: PredictedGame | undefined;
  /** One for each tick that the game is ahead. */
  private guesses: Guess[] = [];
  /** In the mode "commands": those that have run on it. */
  private applied: string[] = [];
  private isStale = false;
  private intent: Intent | undefined;
  /** Commands that have thrown in a prediction, and are left out of it. */
  private thrown = new Set<string>();
  /** `step` has thrown in this tick. No prediction goes as far until a turn has changed something. */
  private failingTick = Number.POSITIVE_INFINITY;
  private hasWarned = false;
  /** They wait for the rollback, so that they are paired with raised events together with the predicted ones. */
  private confirmedEvents: Emitted[] = [];
  private confirmed = { loadedTurn: 0, tick: 0 };
  private readonly copier: StateCopier;
  private readonly ledger: EventLedger;

  constructor(
    private readonly replica: Readonly<LocalReplica>,
    private readonly mode: PredictionMode,
    private readonly platform: Pick<Platform, "now" | "warn">,
    private readonly report: (forecast: Forecast) => void,
  ) {
    const { context, session, tick } = replica.world;
    this.copier = new StateCopier(context.rules.classes);
    this.ledger = new EventLedger(Math.ceil((MOST_EVENT_SHIFT_MS * context.rules.tickRate) / 1000));
    this.confirmed = { loadedTurn: session.loadedTurn, tick };
    replica.observe(this);
  }

  get shown(): ShownGame | undefined {
    return this.game?.simulation;
  }

  get openIds(): number[] {
    return this.ledger.openIds;
  }

  request(intent: Intent, toTick: number): void {
    // From a page to its worker, a request may cross the turn that loads another game.
    const isCurrent = intent.loadedTurn === this.confirmed.loadedTurn;
    if (isCurrent) this.intent = intent;
    this.update(this.platform.now(), Math.min(toTick, this.tick + Number(isCurrent)), { isAnswer: true });
  }

  stop(): void {
    this.intent = undefined;
    this.drop();
    this.update(this.platform.now(), 0, { hasRestarted: true });
  }

  installed(): void {
    const { tick } = this.replica.world;
    this.guesses.splice(0, tick - this.confirmed.tick);
    this.follow(this.platform.now(), true, false);
  }

  ran(turn: Uint8Array, { isTick, notes }: Pick<Ran, "isTick" | "notes">, isQuiet: boolean): void {
    const startedAt = this.platform.now();
    const { tick } = this.replica.world;
    const executed = notes.flatMap((note) => (note.kind === "executed" ? keyOf(note) : []));
    const guess = isTick ? this.guesses.shift() : undefined;
    const isGameOnly = notes[0]?.kind !== "restored" && decodeTurn(turn).every(({ bytes }) => isGameCommand(bytes));
    const wasRight = isGameOnly && (!isTick || (guess?.isExact === true && guess.commands === executed.join()));
    for (const event of eventsOf(notes, tick, isQuiet)) this.confirmedEvents.push(event);
    this.follow(startedAt, !wasRight, isQuiet);
  }

  doubted(): void {
    this.isStale = true;
  }

  /** After the confirmed world has changed. */
  private follow(startedAt: number, wasWrong: boolean, isQuiet: boolean): void {
    const { session, simulation, tick } = this.replica.world;
    const { loadedTurn } = session;
    const hasRestarted = !simulation || loadedTurn !== this.confirmed.loadedTurn || tick < this.confirmed.tick;
    this.confirmed = { loadedTurn, tick };
    // Its commands were meant for another game.
    if (hasRestarted) this.intent = undefined;
    if (wasWrong || tick >= this.failingTick) this.failingTick = Number.POSITIVE_INFINITY;
    this.isStale ||= wasWrong || !this.followsPlan(this.plan());
    if (hasRestarted || isQuiet || (this.mode === true && this.tick < tick)) this.drop();
    if (this.game && this.isStale && this.guesses.length > 0 && !session.hasEnded) {
      // Turns come in bursts, and one rollback will do for all of them.
      this.report(this.forecast(startedAt, { isStale: true }));
    } else {
      this.update(startedAt, this.tick, { hasRestarted }, isQuiet);
    }
  }

  private update(startedAt: number, wantedTick: number, cause: Partial<Forecast>, isQuiet = false): void {
    const { ledger, mode } = this;
    const { session, tick } = this.replica.world;
    const isOver = session.hasEnded || !session.hasGame;
    const plan = isOver || isQuiet ? [] : this.plan();
    const shown = this.game;
    const mustRollBack = shown !== undefined && (this.isStale || isOver || !this.followsPlan(plan));
    const shownHash = mustRollBack && mode === true ? hashOf(shown.simulation) : undefined;
    if (mustRollBack) this.drop();
    this.isStale = false;
    this.runAhead(plan, isOver ? tick : wantedTick);

    ledger.doubt(this.game === shown && shown ? (mode === true ? tick : -1) : undefined);
    const events = ledger.claim([...this.confirmedEvents.splice(0), ...(this.game?.takeEvents() ?? [])]);
    const cancelled = ledger.expire(isOver || cause.hasRestarted ? Number.POSITIVE_INFINITY : tick);
    const present = this.game?.simulation ?? this.replica.world.simulation;
    const isCorrected = shownHash !== undefined && shownHash !== (present && hashOf(present));
    this.report(this.forecast(startedAt, { ...cause, hasRolledBack: mustRollBack, isCorrected, events, cancelled }));
  }

  private runAhead(plan: readonly Planned[], wantedTick: number): void {
    const { world } = this.replica;
    const seat = this.intent && world.session.roster.heldBy(this.intent.fingerprint)?.seat;
    if (seat === undefined) return;
    for (let throws = 0; throws < MOST_THROWS; throws++) {
      const commands = plan.filter(({ key }) => !this.thrown.has(key));
      const toTick = Math.min(wantedTick, this.failingTick - 1);
      if (this.mode === true ? toTick <= this.tick : commands.length <= this.applied.length) return;
      try {
        this.game ??= new PredictedGame(world, this.copier, seat);
        if (this.mode === true) this.runTicks(this.game, commands, toTick);
        else {
          this.game.run(commands.slice(this.applied.length));
          this.applied = commands.map(({ key }) => key);
        }
        return;
      } catch (error) {
        if (this.game?.command) this.thrown.add(this.game.command);
        else this.failingTick = this.game?.simulation.tick ?? world.tick + 1;
        if (!this.hasWarned)
          this.platform.warn(`A prediction failed, and the match goes on. ${messageOf(error)}`, error);
        this.hasWarned = true;
        this.drop();
      }
    }
  }

  private runTicks(game: PredictedGame, plan: readonly Planned[], toTick: number): void {
    for (let tick = game.simulation.tick + 1; tick <= toTick; tick++) {
      const commands = plan.filter((command) => command.tick === tick);
      this.guesses.push({ commands: commands.map(({ key }) => key).join(), isExact: game.runTick(commands) });
    }
  }

  private plan(): Planned[] {
    const { intent, mode, thrown } = this;
    const { world } = this.replica;
    const all = intent && world.simulation ? planFor(world, intent) : [];
    if (thrown.size > 0) this.thrown = new Set(all.flatMap(({ key }) => (thrown.has(key) ? key : [])));
    if (mode === true) return all;
    const own = intent && world.session.roster.heldBy(intent.fingerprint);
    return all.filter(({ seat, bytes }) => seat === own?.seat && world.context.codec.decode(bytes).kind === "game");
  }

  /** Whether the game has run all that is now planned for its ticks, and nothing else. */
  private followsPlan(plan: readonly Planned[]): boolean {
    const commands = plan.filter(({ key }) => !this.thrown.has(key));
    const keysAt = (tick: number): string => commands.flatMap((it) => (it.tick === tick ? it.key : [])).join();
    return (
      this.applied.every((key, index) => key === commands[index]?.key) &&
      this.guesses.every((guess, index) => guess.commands === keysAt(this.confirmed.tick + 1 + index))
    );
  }

  private get tick(): number {
    return this.game?.simulation.tick ?? this.replica.world.tick;
  }

  private drop(): void {
    const { game } = this;
    this.game = undefined;
    this.guesses = [];
    this.applied = [];
    game?.simulation.free();
  }

  private forecast(startedAt: number, news: Partial<Forecast>): Forecast {
    return forecastOf(this.replica.world, { tick: this.tick, tookMs: this.platform.now() - startedAt, ...news });
  }
}

function eventsOf(notes: readonly Note[], tick: number, isQuiet: boolean): Emitted[] {
  const commands: string[] = [];
  notes.forEach((note, index) => {
    if (note.kind === "executed") for (let at = index - note.noteCount; at < index; at++) commands[at] = keyOf(note);
  });
  return notes.flatMap((note, index) =>
    note.kind === "event" ? emitted(note.event, commands[index] ?? "", { tick, isConfirmed: true, isQuiet }) : [],
  );
}

/** A predicted tick may leave what no state may hold. */
function hashOf(simulation: { hashState(): number }): number {
  try {
    return simulation.hashState();
  } catch {
    return Number.NaN;
  }
}
