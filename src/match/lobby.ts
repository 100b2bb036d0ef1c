import { bytesToHex } from "@noble/hashes/utils.js";
import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { extrasOf } from "../base/platform.ts";
import { showPlayer } from "../game/context.ts";
import type { Shape } from "../game/fields.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { checkValues, copyValues, defaultValues } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import type { Content } from "../lockstep/replica/content.ts";
import { encodeGame, newGame } from "../lockstep/replica/new-game.ts";
import type { Game } from "../lockstep/session/engine.ts";
import { withLobbySeats } from "../lockstep/session/load-seats.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import { isInLobby, type SessionView } from "../lockstep/session/session.ts";
import { checkPermission } from "../lockstep/session/system-commands.ts";
import type { PackedContent } from "../lockstep/shared/content.ts";
import { send } from "../lockstep/shared/send.ts";
import { checkOptions, HOST_CHECKS } from "../options/check-options.ts";
import { MAX_NAME_LENGTH } from "../wire/limits.ts";
import { ownContent } from "./content.ts";
import type { FetchUploads, Uploads } from "./content-uploads.ts";
import {
  adminMasterOf,
  giveOrder,
  lastUnsealed,
  loadGame,
  masterOf,
  notAllowed,
  requireSeat,
  sealNow,
} from "./orders.ts";
import type { RunningMatch } from "./parts.ts";

/** How the first game begins. A rematch has a new seed, and no save. */
export interface FirstGame {
  readonly seed?: number | string | undefined;
  readonly save?: Game | undefined;
  /** Once it is loaded, the save waits for its players. */
  readonly waits?: boolean;
  /** The host has an account's seat in the save by its name, and the coordinator has yet to say whose account it has. */
  readonly cameByName?: boolean | undefined;
  readonly isPaused?: boolean | undefined;
}

const COMPUTER_CHECKS = {
  name: (value: unknown) =>
    typeof value === "string" && value.length <= MAX_NAME_LENGTH ? undefined : "a short string",
  profile: () => undefined,
};

const SAVE_GONE = "This lobby was for a save that only the first host had. Host a new match from that save.";
const NO_REASON = "The game does not start with these players and settings.";
const REVIEW_EVERY_MS = 250;

/** The choices that are made before play, and the start. */
export class Lobby {
  private rounds = 0;
  /** The players and options with which a dedicated server last tried to start by itself. */
  private tried = "";
  private uploads: Uploads | undefined;
  /** This player's calls of `setContent` that have not settled. */
  private sending = 0;

  constructor(
    private readonly match: RunningMatch,
    private firstGame: FirstGame = {},
  ) {
    match.events.uploaded = (link, upload) => {
      this.fetchUploads().then(
        (uploads) => uploads.receive(link, upload),
        // The admin then hears that the host could not be reached.
        () => link.close(),
      );
    };
  }

  get cameByName(): boolean {
    return this.firstGame.cameByName ?? false;
  }

  private get session(): SessionView {
    return this.match.timeline.session;
  }

  private get rules(): Rulebook {
    return this.match.peer.context.rules;
  }

  /** The save that the host was given, until any game has been loaded. */
  private get save(): Game | undefined {
    return this.session.loadedTurn === 0 ? this.firstGame.save : undefined;
  }

  /** Machines without the save can tell too: seats have played, although no game was loaded. */
  private get isForSave(): boolean {
    const { loadedTurn, roster } = this.session;
    return this.save !== undefined || (loadedTurn === 0 && roster.all.some(({ played }) => played));
  }

  private get isGathering(): boolean {
    return this.session.controls.phase === "gathering";
  }

  /** This player has asked for a rematch, which has yet to run. */
  get isRematching(): boolean {
    return !!lastUnsealed(this.match, "rematch");
  }

  get objection(): string | undefined {
    if (this.session.controls.phase !== "lobby") return undefined;
    if (this.isForSave) return this.match.peer.master && !this.save ? SAVE_GONE : undefined;
    try {
      return this.askRules();
    } catch {
      return NO_REASON;
    }
  }

  setOptions(changes: unknown): void {
    if (this.isForSave || this.isGathering) throw fromSave("which fixes its options.");
    const current = lastUnsealed(this.match, "options")?.options ?? this.session.controls.options;
    giveOrder(this.match, {
      kind: "options",
      options: merge(this.rules.options, current, changes, "The options"),
    });
  }

  setContent(content: Content): Promise<void> {
    const { peer, timeline } = this.match;
    checkOptions("setContent", { content: content ?? null }, HOST_CHECKS);
    const packed = ownContent(content);
    if (!this.isRematching) {
      if (!peer.master) this.requireAdmin(requireSeat(this.match, "change the content"));
      else if (!this.sending) return Promise.resolve(this.changeContent(packed, timeline.ownSeat));
    }
    this.sending++;
    return this.fetchUploads()
      .then((uploads) => uploads.send(packed))
      .finally(() => this.sending--);
  }

  /** On the master, in that seat's name or else the server's. */
  changeContent(packed: PackedContent, seat: Seat | undefined): void {
    const { loader, splitBrain } = masterOf(this.match, "change the content");
    this.requireAdmin(seat);
    // Earlier orders come first, and a listener that hears of them may start play.
    sealNow(this.match);
    this.requireAdmin(seat);
    if (loader.waiting || splitBrain.isInDoubt) throw notAllowed("The master is busy. Try again.");
    this.match.peer.call(() => loader.changeContent(packed));
  }

  /** Of a lobby whose content may change. */
  requireAdmin(seat: Seat | undefined): void {
    if (this.isForSave || this.isGathering) throw fromSave("which fixes its content.");
    const refusal = checkPermission(this.session, seat, "options");
    if (refusal) throw notAllowed(`The content was refused: ${refusal.reason}.`);
  }

  /** Or play could start on the content that is about to go. */
  requireNoUpload(isOwnOnly?: boolean): void {
    if (this.sending || (!isOwnOnly && this.uploads?.isReceiving)) throw notAllowed("New content is on its way.");
  }

  setProfile(changes: unknown): void {
    if (this.isGathering || (this.isForSave && this.match.timeline.ownSeat?.played))
      throw fromSave("which fixes the profiles of its players.");
    const current = lastUnsealed(this.match, "profile")?.profile ?? this.match.timeline.ownSeat?.profile ?? {};
    giveOrder(this.match, {
      kind: "profile",
      profile: merge(this.rules.profile, current, changes, "The profile"),
    });
  }

  addComputer(computer: { name?: string; profile?: unknown }): void {
    const master = adminMasterOf(this.match, "add a computer player");
    if (this.isForSave) throw fromSave("with its own computer players. Add more after start().");
    checkOptions("addComputer", computer, COMPUTER_CHECKS);
    const profile = checkValues(this.rules.profile, computer.profile, "The profile", "invalid-option");
    const { pendingNames } = master.sequencer;
    const { maxPlayers } = this.match.settings.config;
    if (master.members.seatsTaken() + pendingNames.length >= maxPlayers) {
      throw new LockstrideError("full", `The match is full, at ${maxPlayers} players. Host with a higher maxPlayers.`);
    }
    const name = this.session.roster.freeName(computer.name ?? "Computer", pendingNames);
    this.match.peer.call(() => {
      master.sequencer.order({ kind: "addComputer", name, profile });
      master.commands.noteMastersOrder("addComputer", { name, profile }, this.session.elapsedMs);
    });
    if (!this.session.hasGame) sealNow(this.match);
  }

  /** Asking to start counts as being ready. */
  start(): void {
    const isRemote = this.match.settings.config.dedicated && !this.match.peer.master;
    if (!isRemote) masterOf(this.match, "start the match");
    else if (!requireSeat(this.match, "start the match")?.admin) throw notAllowed("Only an admin may start the match.");
    if (this.isStarting()) return;
    this.requireNoUpload();
    const unready = this.mustBeReady().filter((seat) => !seat.ready && seat !== this.match.timeline.ownSeat);
    if (unready.length > 0) {
      const names = unready.map(({ name }) => name).join(", ");
      throw notAllowed(`The match cannot start before everyone is ready. Not ready: ${names}.`).with({
        case: "not-ready",
        words: names,
      });
    }
    if (!isRemote) {
      this.startNow();
      return;
    }
    // The server starts once all are ready. Choices that are still on their way may yet satisfy the rules.
    if (this.match.peer.context.commands.outbox.unsealed.length === 0) this.requireConsent();
    giveOrder(this.match, { kind: "ready", ready: true });
  }

  /** Waits for nobody to be ready. */
  startNow(): void {
    if (this.isStarting()) return;
    if (this.isGathering) {
      const master = masterOf(this.match, "start the match");
      this.match.peer.call(() => master.sequencer.order({ kind: "begin" }));
      sealNow(this.match);
      // With nobody to wait for, play is on when this returns.
      if (master.members.size === 0 && !this.session.isStepping) sealNow(this.match);
      this.throwIfClosed();
      return;
    }
    if (this.isForSave && !this.save) throw notAllowed(SAVE_GONE).with({ case: "save-gone" });
    this.requireNoUpload();
    this.requireConsent();
    void this.begin();
  }

  /** For a dedicated server, which has nobody to press Start. Returns the function that ends it. */
  startWhenReady(): () => void {
    const reviews = this.match.peer.context.clock.timer(() => {
      reviews.setIn(REVIEW_EVERY_MS);
      // Like a call by the game, and so not in the middle of the peer's work.
      this.match.events.listeners.enqueue(() => this.review());
    });
    reviews.setIn(REVIEW_EVERY_MS);
    return () => reviews.stop();
  }

  /** Starts play without asking anyone, and resolves when the replica has. Throws what `setup` or the first `onJoin` does. */
  begin(): Promise<boolean> {
    const { events, peer, replica } = this.match;
    masterOf(this.match, "start the match");
    const { seed = bytesToHex(peer.context.platform.randomBytes(16)), waits, isPaused } = this.firstGame;
    const roundsSeed = this.rounds === 0 ? seed : `${seed} round ${this.rounds}`;
    const context = { ...replica.world.context, content: peer.context.content.packed.files };
    const game = this.save
      ? withLobbySeats(this.save, this.session.roster)
      : encodeGame(
          newGame(context, this.session, roundsSeed, (event) => events.emitted(event)),
          this.rules,
        );
    const loaded = loadGame(this.match, "start the match", game, { waits, isPaused, startsAtOnce: true });
    this.firstGame = { seed: this.firstGame.seed };
    this.rounds++;
    this.throwIfClosed();
    return loaded;
  }

  private async fetchUploads(): Promise<Uploads> {
    const { Uploads } = await extrasOf<FetchUploads>(this.match.peer.context.platform).fetchUploads!();
    this.uploads ??= new Uploads(this.match, this, { ownContent, send });
    return this.uploads;
  }

  private throwIfClosed(): void {
    if (this.match.peer.closedBy) throw this.match.peer.closedBy;
  }

  private review(): void {
    const { controls, roster } = this.session;
    const members = this.match.peer.master?.parts.members;
    const isReady = ({ ready, fingerprint }: Seat): boolean => ready && members?.get(fingerprint)?.stage === "active";
    const isOpen = controls.phase === "lobby" && !this.uploads?.isReceiving;
    const isDue = isOpen && roster.humans.length > 0 && roster.humans.every(isReady);
    const { tried } = this;
    this.tried = isDue ? JSON.stringify([roster.players, controls.options]) : "";
    if (!isDue || this.tried === tried || this.match.peer.closedBy) return;
    try {
      this.startNow();
    } catch (error) {
      const isObjection = error instanceof LockstrideError && error.code === "not-allowed";
      if (!isObjection) this.match.peer.context.platform.warn("Everyone is ready, but the match cannot start.", error);
    }
  }

  /** A loaded save can go on without the absent, and in a match without a lobby nobody says that they are ready. */
  private mustBeReady(): Seat[] {
    const { presence } = this.match.peer.context;
    if (!this.isGathering) return this.session.roster.humans;
    const isHere = ({ seat, awaited }: Seat): boolean => !awaited && !presence.isSilent(seat);
    return this.match.settings.config.waitsForStart ? this.session.roster.humans.filter(isHere) : [];
  }

  /** Whether play has begun on a turn that the caller has yet to see. Throws once they have. */
  private isStarting(): boolean {
    if (isInLobby(this.session)) return false;
    if (isInLobby(this.match.replica.world.session)) return true;
    throw notAllowed('Play has already started. Call rematch(), and wait until match.status is "lobby".');
  }

  private requireConsent(): void {
    const objection = this.isForSave || this.isGathering ? undefined : this.askRules();
    if (objection)
      throw notAllowed(`The match cannot start yet: ${objection}`).with({ case: "objection", words: objection });
  }

  private askRules(): string | undefined {
    const { rules } = this;
    try {
      const players = this.session.roster.players.map((seat) => showPlayer(seat, defaultValues(rules.input)));
      const verdict = rules.checkStart?.(players, copyValues(this.session.controls.options)) ?? !rules.checkStart;
      if (verdict === true) return undefined;
      return typeof verdict === "string" && verdict ? verdict : NO_REASON;
    } catch (cause) {
      throw new LockstrideError("game-error", `The game failed in checkStart: ${messageOf(cause)}`, { cause });
    }
  }
}

function fromSave(consequence: string): LockstrideError {
  return notAllowed(`This match goes on from a save, ${consequence}`).with({ case: "from-save" });
}

function merge(shape: Shape, current: object, changes: unknown, label: string): Record<string, unknown> {
  if (typeof changes !== "object" || changes === null)
    throw invalidOption(`${label} must be an object, not ${describe(changes)}.`);
  return checkValues(shape, { ...current, ...changes }, label, "invalid-option");
}
