import { opaque } from "../base/opaque.ts";
import { extrasOf } from "../base/platform.ts";
import { checkSaveNumber, SaveSlots } from "../files/save-slots.ts";
import { t } from "../game/fields.ts";
import { mergeInput } from "../game/inputs.ts";
import type { AnyGame, CommandOf } from "../game/types.ts";
import { checkValue, checkValues, copyValues } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import type { ShownGame, ShownWorld } from "../lockstep/replica/shown.ts";
import type { Speed } from "../lockstep/session/timing.ts";
import { MARGIN_FACTORS, SPEED_NAMES } from "../lockstep/session/timing.ts";
import { checkOptions, IMPAIR_CHECKS } from "../options/check-options.ts";
import type { OpenOptions } from "../options/options.ts";
import { ChangeEvents } from "./change-events.ts";
import { ChatAndVotes } from "./chat-and-votes.ts";
import { ConsoleEndpoint } from "./console-endpoint.ts";
import { type FirstGame, Lobby } from "./lobby.ts";
import type { MasterCalls } from "./master-calls.ts";
import type {
  Impairment,
  Match,
  MatchEvents,
  MatchPlayer,
  MatchSpectator,
  MatchStats,
  MatchStatus,
  Predicted,
} from "./match.ts";
import { giveOrder, issue, masterOf, notAllowed, requireSeat, saveOf } from "./orders.ts";
import type { RunningMatch } from "./parts.ts";
import { type ControlsFor, type PlayerControls, predictedOf, viewOf } from "./predicted.ts";
import type { ServerHooks } from "./server-hooks.ts";
import {
  absentOf,
  awaitedSeats,
  listingOf,
  mayOrder,
  outageOf,
  pendingOf,
  playersOf,
  seatOf,
  spectatorsOf,
  statsOf,
  statusOf,
} from "./views.ts";

interface LiveParts extends RunningMatch {
  readonly console: ConsoleEndpoint;
  readonly lobby: Lobby;
  readonly saves: SaveSlots;
}

/** A thin front on a peer and the parts around it. `Match` documents each member. */
export class LiveMatch implements Match<AnyGame> {
  readonly #parts: RunningMatch;
  readonly #changes: ChangeEvents;
  readonly #lobby: Lobby;
  readonly #console: ConsoleEndpoint;
  readonly #chatAndVotes: ChatAndVotes;
  readonly #saves: SaveSlots;
  readonly #predicted: Predicted<AnyGame>;
  readonly #controls: PlayerControls | undefined;
  #masterCalls: MasterCalls | undefined;

  constructor(parts: RunningMatch, firstGame: FirstGame = {}, hooks: ServerHooks = {}) {
    this.#parts = parts;
    this.#changes = new ChangeEvents(parts);
    this.#lobby = new Lobby(parts, firstGame);
    this.#console = new ConsoleEndpoint(parts, this, hooks);
    this.#chatAndVotes = new ChatAndVotes(parts, this.#console);
    this.#saves = new SaveSlots(parts.storage);
    this.#controls = extrasOf<{ controlsFor: ControlsFor }>(parts.peer.context.platform).controlsFor?.(parts);
    this.#predicted = predictedOf(this, parts.events, this.#controls?.prediction);
    opaque(this, "Match");
  }

  /** For the code that is loaded apart from a match: for leading it, for hosting it again, and for serving it. */
  static partsOf(match: object): LiveParts {
    const live = match as LiveMatch;
    return { ...live.#parts, console: live.#console, lobby: live.#lobby, saves: live.#saves };
  }

  /** Before the match may lead. */
  static equip(match: object, calls: MasterCalls): void {
    (match as LiveMatch).#masterCalls = calls;
  }

  #asMaster(what: string): MasterCalls {
    masterOf(this.#parts, what);
    return this.#masterCalls!;
  }

  get #world(): ShownWorld {
    return this.#parts.replica.world;
  }

  get #game(): ShownGame {
    const { simulation } = this.#world;
    if (simulation) return simulation;
    throw notAllowed('There is no state in the lobby. Read it once match.status is no longer "lobby".');
  }

  get state(): unknown {
    return this.#game.state;
  }

  get view(): unknown {
    return viewOf(this.#game);
  }

  get tick(): number {
    return this.#world.tick;
  }

  get checksum(): number {
    return this.#world.checksum;
  }

  get alpha(): number {
    const { peer, replica } = this.#parts;
    const sinceTickMs = peer.context.clock.now() - replica.lastTickAt;
    return Math.max(0, Math.min(1, (sinceTickMs * this.#world.session.tickRate) / 1000));
  }

  get predicted(): Predicted<AnyGame> {
    return this.#predicted;
  }

  get seat(): number | null {
    return seatOf(this.#parts)?.seat ?? null;
  }

  get master(): number | null {
    return this.#parts.peer.context.epochs.current.seat ?? null;
  }

  get players(): MatchPlayer<AnyGame>[] {
    return playersOf(this.#parts);
  }

  get spectators(): MatchSpectator[] {
    return spectatorsOf(this.#parts);
  }

  get status(): MatchStatus {
    return statusOf(this.#parts);
  }

  get waitingFor(): number[] {
    return this.status === "waiting" ? awaitedSeats(this.#parts).sort((a, b) => a - b) : [];
  }

  get absent(): Match<AnyGame>["absent"] {
    return absentOf(this.#parts);
  }

  get objection(): string | null {
    return this.#lobby.objection ?? null;
  }

  get outage(): Match<AnyGame>["outage"] {
    return outageOf(this.#parts);
  }

  get listing(): Match<AnyGame>["listing"] {
    return listingOf(this.#parts);
  }

  get result(): unknown {
    return this.#world.simulation?.result;
  }

  get options(): object {
    return copyValues(this.#world.session.controls.options);
  }

  get speed(): Speed {
    return SPEED_NAMES[this.#world.session.controls.speed]!;
  }

  get mayPause(): boolean {
    const { halted, idle, paused, phase } = this.#world.session.controls;
    // A master that pauses by itself, for a join, also resumes by itself.
    return phase !== "lobby" && !halted && (paused || !idle) && mayOrder(this.#parts, "pause");
  }

  get maySetSpeed(): boolean {
    return mayOrder(this.#parts, "speed");
  }

  get port(): number | null {
    return this.#parts.peer.context.port();
  }

  get invite(): string | null {
    return this.#parts.networking.invite;
  }

  get reachability(): Match<AnyGame>["reachability"] {
    return this.#parts.networking.reachability;
  }

  get route(): Match<AnyGame>["route"] {
    return this.#parts.networking.route;
  }

  get stats(): MatchStats {
    return statsOf(this.#parts, this.#controls?.prediction?.stats);
  }

  get pending(): CommandOf<AnyGame>[] {
    return pendingOf(this.#parts) as CommandOf<AnyGame>[];
  }

  send(name: string, input?: unknown): void {
    const { rules } = this.#world.context;
    const index = rules.commandIndex(name);
    const args = checkValues(rules.commands[index]!.args, input, `The command "${name}"`, "invalid-command");
    requireSeat(this.#parts, "send commands");
    if (!this.#world.simulation) throw notAllowed("Commands cannot be sent in the lobby. Wait for play to start.");
    if (this.#controls) this.#controls.send({ kind: "game", index, args });
    else issue(this.#parts, { kind: "game", index, args });
  }

  setInput(input: object): void {
    requireSeat(this.#parts, "give input");
    if (this.#controls) this.#controls.setInput(input);
    else mergeInput({}, {}, input);
  }

  setOptions(options: object): void {
    this.#lobby.setOptions(options);
  }

  setContent(content: Readonly<Record<string, Uint8Array>>): Promise<void> {
    return this.#lobby.setContent(content);
  }

  setProfile(profile: object): void {
    this.#lobby.setProfile(profile);
  }

  addComputer(computer: { name?: string; profile?: object } = {}): void {
    this.#asMaster("add a computer player").addComputer(computer);
  }

  removeComputer(seat: number): void {
    if (!this.#world.session.roster.heldAt(seat)?.computer) {
      throw notAllowed(`${describe(seat)} is not the seat of a computer player. Pick one from match.players.`);
    }
    giveOrder(this.#parts, { kind: "removeComputer", seat });
  }

  ready(yes = true): void {
    checkValue(t.bool(), yes, "The argument of ready", "invalid-option");
    if (yes) this.#lobby.requireNoUpload(true);
    giveOrder(this.#parts, { kind: "ready", ready: yes });
  }

  start(): void {
    this.#lobby.start();
  }

  rematch(): void {
    giveOrder(this.#parts, { kind: "rematch" });
  }

  async open(options: OpenOptions = {}): Promise<void> {
    await this.#asMaster("open the match").open(options);
  }

  pause(): void {
    giveOrder(this.#parts, { kind: "pause" });
  }

  resume(): void {
    giveOrder(this.#parts, { kind: "resume" });
  }

  setSpeed(speed: Speed): void {
    checkValue(t.enum(SPEED_NAMES as [Speed]), speed, "The speed", "invalid-command");
    giveOrder(this.#parts, { kind: "speed", speed: SPEED_NAMES.indexOf(speed) });
  }

  setLatencyMargin(margin: number): void {
    checkValue(t.int(0, MARGIN_FACTORS.length - 1), margin, "The latency margin", "invalid-command");
    giveOrder(this.#parts, { kind: "margin", margin });
  }

  chat(text: string, seats?: readonly number[]): void {
    this.#chatAndVotes.chat(text, seats);
  }

  console(line: string): Promise<string> {
    return this.#chatAndVotes.console(line);
  }

  voteKick(seat: number): void {
    this.#chatAndVotes.voteKick(seat);
  }

  waitLonger(seat: number | null): void {
    this.#chatAndVotes.waitLonger(seat);
  }

  voteSkip(label: string): void {
    this.#chatAndVotes.voteSkip(label);
  }

  // Not async, so that a caller who does not wait for it still learns of a mistake where it was made.
  resolveDesync(choice: "repair" | "continue" | { load: number }): Promise<void> {
    return this.#asMaster("resolve a desync").resolveDesync(choice);
  }

  async save(number?: number): Promise<Uint8Array> {
    const bytes = await this.#parts.replica.withSnapshot(() => saveOf(this.#parts));
    if (number !== undefined) await this.#saves.write(checkSaveNumber(number), bytes);
    return bytes;
  }

  async load(number: number): Promise<void> {
    await this.#asMaster("load a save").load(number);
  }

  replay(): Promise<Uint8Array> {
    return this.#parts.recorder.bytes();
  }

  impair(conditions: Impairment): void {
    checkOptions("impair", conditions, IMPAIR_CHECKS);
    const { networking, peer } = this.#parts;
    networking.mux.impair(peer.context.platform, conditions);
  }

  leave(): Promise<void> {
    return this.#parts.leave();
  }

  on<Name extends keyof MatchEvents<AnyGame>>(event: Name, listener: MatchEvents<AnyGame>[Name]): () => void {
    if (event === "players") this.#changes.watchPlayers();
    return this.#parts.events.listeners.on(event, listener);
  }
}
