import { equalBytes } from "@noble/ciphers/utils.js";
import { LockstrideError } from "../base/errors.ts";
import { opaque } from "../base/opaque.ts";
import { decodeSave, encodeSave } from "../files/save-file.ts";
import { checkSaveNumber, SaveSlots } from "../files/save-slots.ts";
import { t } from "../game/fields.ts";
import type { AnyGame, CommandOf } from "../game/types.ts";
import { checkValue, checkValues, copyValues } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import { packContent } from "../lockstep/content/list.ts";
import type { Machine } from "../lockstep/machine.ts";
import { savedGameOf } from "../lockstep/world/loading.ts";
import { MARGIN_FACTORS, SPEED_NAMES, type Speed } from "../lockstep/world/timing.ts";
import type { World } from "../lockstep/world/world.ts";
import type { Networking } from "../online/networking.ts";
import { checkOptions, IMPAIR_CHECKS, invalidOption, OPEN_CHECKS } from "../options/check-options.ts";
import type { OpenOptions } from "../options/options.ts";
import { ChatAndVotes } from "./chat-and-votes.ts";
import { ConsoleEndpoint } from "./console-endpoint.ts";
import type { EventDispatcher } from "./event-dispatcher.ts";
import { goOnline } from "./go-online.ts";
import type { Lobby } from "./lobby.ts";
import type { Impairment, Match, MatchEvents, MatchPlayer, MatchSpectator, MatchStats, MatchStatus } from "./match.ts";
import { adminMasterOf, giveOrder, masterOf, notAllowed, requireSeat } from "./orders.ts";
import type { ServerHooks } from "./server-hooks.ts";
import {
  absentOf,
  listingOf,
  mayOrder,
  outageOf,
  pendingOf,
  playersOf,
  spectatorsOf,
  statsOf,
  statusOf,
} from "./views.ts";

/** A thin front on the machine and the parts around it. `Match` documents each member. */
export class LiveMatch implements Match<AnyGame> {
  readonly #dispatcher: EventDispatcher;
  readonly #machine: Machine;
  readonly #lobby: Lobby;
  readonly #console: ConsoleEndpoint;
  readonly #chatAndVotes: ChatAndVotes;
  readonly #saves: SaveSlots;
  #isOpening = false;

  constructor(dispatcher: EventDispatcher, lobby: Lobby, hooks: ServerHooks = {}) {
    this.#dispatcher = dispatcher;
    this.#machine = dispatcher.machine;
    this.#lobby = lobby;
    this.#console = new ConsoleEndpoint(dispatcher, this, hooks);
    this.#chatAndVotes = new ChatAndVotes(this.#machine, this.#console);
    this.#saves = new SaveSlots(dispatcher.storage);
    opaque(this, "Match");
  }

  /** For the code that a page fetches after it has joined. */
  static machineOf(match: object): Machine {
    return (match as LiveMatch).#machine;
  }

  static networkingOf(match: object): Networking {
    return (match as LiveMatch).#dispatcher.networking;
  }

  static consoleOf(match: LiveMatch): ConsoleEndpoint {
    return match.#console;
  }

  get #world(): World {
    return this.#machine.world!;
  }

  get state(): unknown {
    const { simulation } = this.#world;
    if (simulation) return simulation.state;
    throw notAllowed('There is no state in the lobby. Read it once match.status is no longer "lobby".');
  }

  get tick(): number {
    return this.#world.simulation?.tick ?? 0;
  }

  get checksum(): number {
    return this.#world.checksum;
  }

  get alpha(): number {
    const machine = this.#machine;
    return Math.max(0, Math.min(1, ((machine.now() - machine.runner.lastTickAt) * this.#world.tickRate) / 1000));
  }

  get seat(): number | null {
    const { fingerprint, occupant } = this.#machine;
    return occupant.spectate ? null : (this.#world.roster.of(fingerprint)?.seat ?? null);
  }

  get master(): number | null {
    return this.#machine.epoch.seat ?? null;
  }

  get players(): MatchPlayer<AnyGame>[] {
    return playersOf(this.#machine);
  }

  get spectators(): MatchSpectator[] {
    return spectatorsOf(this.#machine);
  }

  get status(): MatchStatus {
    return statusOf(this.#machine);
  }

  get waitingFor(): number[] {
    return this.status === "waiting" ? [...this.#machine.presence.waitedFor].sort((a, b) => a - b) : [];
  }

  get absent(): Match<AnyGame>["absent"] {
    return absentOf(this.#machine);
  }

  get objection(): string | null {
    return this.#lobby.objection ?? null;
  }

  get outage(): Match<AnyGame>["outage"] {
    return outageOf(this.#machine);
  }

  get listing(): Match<AnyGame>["listing"] {
    return listingOf(this.#machine);
  }

  get result(): unknown {
    return this.#world.simulation?.result;
  }

  get options(): object {
    return copyValues(this.#world.controls.options);
  }

  get speed(): Speed {
    return SPEED_NAMES[this.#world.controls.speed]!;
  }

  get mayPause(): boolean {
    const { halted, idle, paused, phase } = this.#world.controls;
    // A master that pauses by itself, for a join, also resumes by itself.
    return phase !== "lobby" && !halted && (paused || !idle) && mayOrder(this.#machine, "pause");
  }

  get maySetSpeed(): boolean {
    return mayOrder(this.#machine, "speed");
  }

  get port(): number | null {
    return this.#machine.port;
  }

  get invite(): string | null {
    return this.#dispatcher.networking.invite;
  }

  get reachability(): Match<AnyGame>["reachability"] {
    return this.#dispatcher.networking.reachability;
  }

  get route(): Match<AnyGame>["route"] {
    return this.#dispatcher.networking.route;
  }

  get stats(): MatchStats {
    return statsOf(this.#machine);
  }

  get pending(): CommandOf<AnyGame>[] {
    return pendingOf(this.#machine) as CommandOf<AnyGame>[];
  }

  send(name: string, input?: unknown): void {
    const machine = this.#machine;
    const index = machine.rules.commandIndex(name);
    const args = checkValues(machine.rules.commands[index]!.args, input, `The command "${name}"`, "invalid-command");
    requireSeat(machine, "send commands");
    if (!this.#world.simulation) throw notAllowed("Commands cannot be sent in the lobby. Wait for play to start.");
    machine.issue({ kind: "game", index, args });
  }

  setOptions(options: object): void {
    this.#lobby.setOptions(options);
  }

  setProfile(profile: object): void {
    this.#lobby.setProfile(profile);
  }

  addComputer(computer: { name?: string; profile?: object } = {}): void {
    this.#lobby.addComputer(computer);
  }

  removeComputer(seat: number): void {
    if (!this.#world.roster.heldAt(seat)?.computer) {
      throw notAllowed(`${describe(seat)} is not the seat of a computer player. Pick one from match.players.`);
    }
    giveOrder(this.#machine, { kind: "removeComputer", seat });
  }

  ready(yes = true): void {
    checkValue(t.bool(), yes, "The argument of ready", "invalid-option");
    giveOrder(this.#machine, { kind: "ready", ready: yes });
  }

  start(): void {
    this.#machine.wake();
    this.#lobby.start();
  }

  rematch(): void {
    giveOrder(this.#machine, { kind: "rematch" });
  }

  async open(options: OpenOptions = {}): Promise<void> {
    const machine = this.#machine;
    masterOf(machine, "open the match");
    checkOptions("open", options, OPEN_CHECKS);
    if (this.#isOpening || machine.charter!.listing.visibility !== "offline")
      throw notAllowed("This match is open already.");
    this.#isOpening = true;
    try {
      await goOnline(machine, this.#dispatcher.networking, options);
    } finally {
      this.#isOpening = false;
    }
  }

  pause(): void {
    giveOrder(this.#machine, { kind: "pause" });
  }

  resume(): void {
    giveOrder(this.#machine, { kind: "resume" });
  }

  setSpeed(speed: Speed): void {
    checkValue(t.enum(SPEED_NAMES as [Speed]), speed, "The speed", "invalid-command");
    giveOrder(this.#machine, { kind: "speed", speed: SPEED_NAMES.indexOf(speed) });
  }

  setLatencyMargin(margin: number): void {
    checkValue(t.int(0, MARGIN_FACTORS.length - 1), margin, "The latency margin", "invalid-command");
    giveOrder(this.#machine, { kind: "margin", margin });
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
    const master = masterOf(this.#machine, "resolve a desync");
    if (!this.#world.controls.halted)
      throw notAllowed('There is nothing to resolve unless the status is "out-of-sync".');
    if (typeof choice === "object" && choice !== null) return this.load(checkSaveNumber(choice.load));
    if (choice !== "repair" && choice !== "continue") {
      throw invalidOption(`The choice must be "repair", "continue" or { load: number }, not ${describe(choice)}.`);
    }
    master.inquiries.choose(choice);
    return Promise.resolve();
  }

  async save(number?: number): Promise<Uint8Array> {
    const { content, rules } = this.#machine;
    const game = savedGameOf(this.#world);
    if (!game) throw notAllowed("There is nothing to save in the lobby. Start the match first.");
    const bytes = encodeSave(rules, game, content.files);
    if (number !== undefined) await this.#saves.write(checkSaveNumber(number), bytes);
    return bytes;
  }

  async load(number: number): Promise<void> {
    const machine = this.#machine;
    adminMasterOf(machine, "load a save");
    const bytes = await this.#saves.read(checkSaveNumber(number));
    machine.wake();
    const { game, content } = decodeSave(bytes, machine.rules);
    if (!equalBytes(packContent(content).hash, machine.content.hash)) {
      throw new LockstrideError(
        "incompatible",
        `Save ${number} has other content than this match. Host a new match from it.`,
      );
    }
    const wasLoaded = await masterOf(machine, "load a save").load(game, number, true);
    if (machine.closedBy) throw machine.closedBy;
    if (!wasLoaded)
      throw notAllowed(`Save ${number} was not loaded, because another master or another load came first.`);
  }

  replay(): Promise<Uint8Array> {
    return this.#dispatcher.recorder.bytes();
  }

  impair(conditions: Impairment): void {
    checkOptions("impair", conditions, IMPAIR_CHECKS);
    this.#dispatcher.networking.mux.impair(this.#machine.platform, conditions);
  }

  async leave(): Promise<void> {
    const machine = this.#machine;
    if (!machine.isClosed) machine.wake();
    machine.close(new LockstrideError("closed", "You left the match."));
    machine.flush();
    await Promise.all([machine.stopped, this.#dispatcher.writes]);
  }

  on<Name extends keyof MatchEvents<AnyGame>>(event: Name, listener: MatchEvents<AnyGame>[Name]): () => void {
    return this.#dispatcher.on(event, listener);
  }
}
