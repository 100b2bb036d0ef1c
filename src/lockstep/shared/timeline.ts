import { MalformedError } from "../../base/errors.ts";
import type { RefusedCommands } from "../../wire/messages.ts";
import type { Content } from "../replica/content.ts";
import type { Draft, Ran } from "../replica/replica.ts";
import { applyTurn } from "../session/apply-turn.ts";
import { NO_ENGINE } from "../session/engine.ts";
import { decodeSnapshot, encodeSnapshot } from "../session/format.ts";
import type { Seat } from "../session/roster.ts";
import type { Schema, Session, SessionView } from "../session/session.ts";
import type { LocalPlayer } from "./local-player.ts";
import type { Refusals } from "./refusals.ts";
import type { ReplicaClient } from "./replica-client.ts";
import type { TurnLog, TurnLogView } from "./turn-log.ts";

/** Where a timeline begins. */
export interface TimelineStart {
  readonly snapshot: Uint8Array;
  readonly content: Content;
  /** It must hold the snapshot's turn. */
  readonly log: TurnLog;
  readonly refusals: Refusals;
}

/** How far the replica has come. */
export type Progress = Pick<Ran, "turn" | "checksum" | "loadedTurn" | "isTrialDue">;

export interface Outcome {
  readonly ran: Ran;
  /** As they are by now. */
  readonly session: SessionView;
  readonly log: TurnLogView;
  /** While catching up, what the game emits is old news. */
  readonly isQuiet: boolean;
  /** A snapshot has been installed since the turn was posted. */
  readonly isSuperseded: boolean;
}

export interface TimelineDeps {
  readonly schema: Schema;
  readonly self: Readonly<LocalPlayer>;
  readonly replica: ReplicaClient;
  /** Whether the replica has to look for changes to the state before each tick. */
  checksState(): boolean;
  onOutcome(outcome: Outcome): void;
}

interface State extends Pick<TimelineStart, "log" | "refusals"> {
  session: Session;
  ran: Progress;
  isOutOfSync: boolean;
}

/**
 * This peer's line of turns. Each is applied here to a session without a game, at once, and then posted to the replica,
 * which answers when it has run. So `log.last >= session.turn >= ran.turn`, and nothing waits for the game's code.
 */
export class Timeline {
  private state: State;

  /** Throws `MalformedError`. */
  constructor(
    private readonly deps: TimelineDeps,
    start: TimelineStart,
  ) {
    this.state = this.begin(start);
  }

  get session(): SessionView {
    return this.state.session;
  }

  get log(): TurnLogView {
    return this.state.log;
  }

  get refusals(): Pick<Refusals, "all" | "has"> {
    return this.state.refusals;
  }

  get ran(): Progress {
    return this.state.ran;
  }

  /** Its state is known to be wrong, so no master may resume it by turns. */
  get isOutOfSync(): boolean {
    return this.state.isOutOfSync;
  }

  get ownSeat(): Seat | undefined {
    const { fingerprint, isSpectator } = this.deps.self;
    return isSpectator ? undefined : this.session.roster.heldBy(fingerprint);
  }

  /** Whether the log has a turn that `runNext` has not had. */
  get hasNext(): boolean {
    return this.log.last > this.session.turn;
  }

  /** Whether the replica has run all that the log has. */
  get isIdle(): boolean {
    return this.log.last === this.ran.turn;
  }

  get isReplicaBehind(): boolean {
    return this.deps.replica.isBehind;
  }

  /**
   * Goes on from a snapshot, with the same log unless another is given. Throws `MalformedError` if the session cannot be
   * read. If the game cannot, the replica keeps its world and the match closes.
   */
  install(start: Pick<TimelineStart, "content" | "snapshot"> & Partial<TimelineStart>): void {
    const { log, refusals } = this.state;
    this.state = this.begin({ log, refusals, ...start });
  }

  /**
   * For a lobby, whose session is its whole world. The turns so far are forgotten, so that no peer is led across the
   * change by turns, as a follower or as a candidate.
   */
  changeContent(content: Content): void {
    const { log, session } = this.state;
    while (log.base < session.turn) log.dropOldest();
    this.install({ snapshot: encodeSnapshot(session), content });
  }

  append(turn: Uint8Array): void {
    this.state.log.append(turn);
  }

  /** Forgets the turns that `runNext` has not had, since the next master may have others. */
  dropBacklog(): void {
    this.state.log.dropAfter(this.session.turn);
  }

  /** Keeps the turns after this one, however many they become. Without one, that ends. */
  pin(turn?: number): void {
    this.state.log.pin(turn);
  }

  markOutOfSync(isOutOfSync: boolean): void {
    this.state.isOutOfSync = isOutOfSync;
  }

  runNext(isQuiet = false, onRan?: (ran: Ran) => void): void {
    const { deps, state } = this;
    const turn = state.log.at(state.session.turn + 1);
    applyTurn(state.session, turn, NO_ENGINE);
    deps.replica.ask({ kind: "run", turn, checksState: deps.checksState(), isQuiet }, (ran) => {
      this.take(state, ran, isQuiet);
      onRan?.(ran);
    });
  }

  /** Runs a task once the replica has run every turn that the session has by now. */
  afterRun(task: () => void): void {
    this.deps.replica.afterAnswers(task);
  }

  /** Of the session's present turn. Nothing while the state cannot be saved. */
  takeSnapshot(take: (draft: Draft | undefined, refused: RefusedCommands[]) => void): void {
    this.deps.replica.ask({ kind: "snapshot" }, ({ draft }) => take(draft, this.refusals.all));
  }

  private begin({ snapshot, content, log, refusals }: TimelineStart): State {
    const { session, engine } = decodeSnapshot(snapshot, this.deps.schema);
    const { turn, loadedTurn } = session;
    if (log.historyAt(turn) === undefined) throw new MalformedError("it is of another turn than it says");
    const state = { session, log, refusals, ran: { turn, loadedTurn, checksum: engine.checksum }, isOutOfSync: false };
    this.deps.replica.ask({ kind: "install", snapshot, content }, (ran) => this.take(state, ran, false));
    return state;
  }

  private take(state: State, ran: Ran, isQuiet: boolean): void {
    const isSuperseded = state !== this.state;
    if (!isSuperseded) {
      const { turn, tick, checksum, correction } = ran;
      state.ran = ran;
      if (correction) this.correct(state, correction);
      state.log.markRun(turn, tick, checksum);
      for (const note of ran.notes) if (note.kind === "refused" && note.sender) state.refusals.add(note.sender);
    }
    this.deps.onOutcome({ ran, session: this.session, log: this.log, isQuiet, isSuperseded });
  }

  /** The session went ahead without knowing what the game would say, so the turns since are applied again. */
  private correct(state: State, { snapshot, hasEnded }: NonNullable<Ran["correction"]>): void {
    const { session } = decodeSnapshot(snapshot, this.deps.schema);
    session.hasEnded = hasEnded;
    while (session.turn < state.session.turn) applyTurn(session, state.log.at(session.turn + 1), NO_ENGINE);
    state.session = session;
  }
}
