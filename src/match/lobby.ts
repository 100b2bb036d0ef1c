import { bytesToHex } from "@noble/hashes/utils.js";
import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Shape } from "../game/fields.ts";
import { checkValues, copyValues } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import type { Machine } from "../lockstep/machine.ts";
import type { Master } from "../lockstep/master/master.ts";
import { newGame, withLobbySeats } from "../lockstep/world/loading.ts";
import type { Seat } from "../lockstep/world/roster.ts";
import type { SavedGame } from "../lockstep/world/snapshot.ts";
import { checkOptions, invalidOption } from "../options/check-options.ts";
import { MAX_NAME_LENGTH } from "../wire/limits.ts";
import { adminMasterOf, giveOrder, lastUnsealed, masterOf, notAllowed, requireSeat } from "./orders.ts";

/** How the first game begins. A rematch has a new seed, and no save. */
export interface FirstGame {
  readonly seed?: number | string | undefined;
  readonly save?: SavedGame | undefined;
  /** Once it is loaded, the save waits for its players. */
  readonly waits?: boolean;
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
const lobbies = new WeakMap<Machine, Lobby>();

/** The choices that are made before play, and the start. */
export class Lobby {
  private rounds = 0;
  /** The players and options with which a dedicated server last tried to start by itself. */
  private tried = "";

  constructor(
    private readonly machine: Machine,
    private firstGame: FirstGame = {},
  ) {
    lobbies.set(machine, this);
  }

  static of(machine: Machine): Lobby {
    return lobbies.get(machine)!;
  }

  /** The save that the host was given, until any game has been loaded. */
  private get save(): SavedGame | undefined {
    return this.machine.world!.loadedTurn === 0 ? this.firstGame.save : undefined;
  }

  /** Machines without the save can tell too: seats have played, although no game was loaded. */
  private get isForSave(): boolean {
    const { loadedTurn, roster } = this.machine.world!;
    return this.save !== undefined || (loadedTurn === 0 && roster.all.some(({ played }) => played));
  }

  private get isGathering(): boolean {
    return this.machine.world!.controls.phase === "gathering";
  }

  get objection(): string | undefined {
    const { role, world } = this.machine;
    if (world!.controls.phase !== "lobby") return undefined;
    if (this.isForSave) return role.isMaster && !this.save ? SAVE_GONE : undefined;
    try {
      return this.askRules();
    } catch {
      return NO_REASON;
    }
  }

  setOptions(changes: unknown): void {
    if (this.isForSave || this.isGathering)
      throw notAllowed("This match goes on from a save, which fixes its options.").with({ case: "from-save" });
    const current = lastUnsealed(this.machine, "options")?.options ?? this.machine.world!.controls.options;
    giveOrder(this.machine, {
      kind: "options",
      options: merge(this.machine.rules.options, current, changes, "The options"),
    });
  }

  setProfile(changes: unknown): void {
    if (this.isGathering || (this.isForSave && this.machine.seat?.played))
      throw notAllowed("This match goes on from a save, which fixes the profiles of its players.").with({
        case: "from-save",
      });
    const current = lastUnsealed(this.machine, "profile")?.profile ?? this.machine.seat?.profile ?? {};
    giveOrder(this.machine, {
      kind: "profile",
      profile: merge(this.machine.rules.profile, current, changes, "The profile"),
    });
  }

  addComputer(computer: { name?: string; profile?: unknown }): void {
    const { machine } = this;
    const master = adminMasterOf(machine, "add a computer player");
    if (this.isForSave)
      throw notAllowed("This match goes on from a save, with its own computer players. Add more after start().").with({
        case: "from-save",
      });
    checkOptions("addComputer", computer, COMPUTER_CHECKS);
    const profile = checkValues(machine.rules.profile, computer.profile, "The profile", "invalid-option");
    const { pendingNames } = master.sealer;
    const { maxPlayers } = machine.charter!;
    if (master.seatsTaken + pendingNames.length >= maxPlayers) {
      throw new LockstrideError("full", `The match is full, at ${maxPlayers} players. Host with a higher maxPlayers.`);
    }
    const name = machine.world!.roster.freeName(computer.name ?? "Computer", pendingNames);
    master.order({ kind: "addComputer", name, profile });
    machine.noteMastersOrder("addComputer", { name, profile });
    if (!machine.world!.simulation) master.sealer.sealNow();
  }

  /** Asking to start counts as being ready. */
  start(): void {
    const { machine } = this;
    const isRemote = machine.charter!.dedicated && !machine.master;
    if (!isRemote) masterOf(machine, "start the match");
    else if (!requireSeat(machine, "start the match")?.admin) throw notAllowed("Only an admin may start the match.");
    this.requireLobby();
    const unready = this.mustBeReady().filter((seat) => !seat.ready && seat !== machine.seat);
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
    if (machine.outbox.unsealed.length === 0) this.requireConsent();
    giveOrder(machine, { kind: "ready", ready: true });
  }

  /** Waits for nobody to be ready. */
  startNow(): void {
    this.requireLobby();
    if (this.isGathering) {
      const master = masterOf(this.machine, "start the match");
      master.order({ kind: "begin" });
      master.sealer.sealNow();
      this.playIfAlone(master);
      return;
    }
    if (this.isForSave && !this.save) throw notAllowed(SAVE_GONE).with({ case: "save-gone" });
    this.requireConsent();
    this.begin();
  }

  /** For a dedicated server, which has nobody to press Start. Returns the function that ends it. */
  startWhenReady(): () => void {
    const reviews = this.machine.alarm(() => {
      reviews.ringIn(REVIEW_EVERY_MS);
      this.review();
    });
    reviews.ringIn(REVIEW_EVERY_MS);
    return () => reviews.stop();
  }

  /** Starts play without asking anyone. Throws what `setup` or the first `onJoin` does. */
  begin(): void {
    const { machine } = this;
    const master = masterOf(machine, "start the match");
    const { seed = bytesToHex(machine.platform.randomBytes(16)), waits, isPaused } = this.firstGame;
    const save = this.save && withLobbySeats(this.save, machine.world!.roster);
    master.load(
      save ?? newGame(machine.world!, this.rounds === 0 ? seed : `${seed} round ${this.rounds}`),
      undefined,
      waits,
    );
    if (isPaused) master.order({ kind: "pause" });
    this.firstGame = { seed: this.firstGame.seed };
    this.rounds++;
    this.playIfAlone(master);
  }

  /** With nobody to wait for, play is on when this returns. */
  private playIfAlone(master: Master): void {
    const { machine } = this;
    if (!machine.isClosed && master.members.size === 0 && !machine.world!.isStepping) master.sealer.sealNow();
    if (machine.closedBy) throw machine.closedBy;
  }

  private review(): void {
    const { machine } = this;
    const { controls, roster } = machine.world!;
    const { members } = masterOf(machine, "start the match");
    const isReady = ({ ready, fingerprint }: Seat): boolean => ready && members.get(fingerprint)?.stage === "active";
    const isDue = controls.phase === "lobby" && roster.humans.length > 0 && roster.humans.every(isReady);
    const { tried } = this;
    this.tried = isDue ? JSON.stringify([roster.players, controls.options]) : "";
    if (!isDue || this.tried === tried) return;
    try {
      this.startNow();
    } catch (error) {
      const isObjection = error instanceof LockstrideError && error.code === "not-allowed";
      if (!isObjection) machine.platform.warn("Everyone is ready, but the match cannot start.", error);
    }
  }

  /** A loaded save can go on without the absent, and in a match without a lobby nobody says that they are ready. */
  private mustBeReady(): Seat[] {
    const { charter, presence, world } = this.machine;
    if (!this.isGathering) return world!.roster.humans;
    const isHere = ({ seat, awaited }: Seat): boolean => !awaited && presence.of(seat, 0).silentMs === undefined;
    return charter!.waitsForStart ? world!.roster.humans.filter(isHere) : [];
  }

  private requireLobby(): void {
    if (this.machine.world!.controls.phase !== "lobby" && !this.isGathering)
      throw notAllowed('Play has already started. Call rematch(), and wait until match.status is "lobby".');
  }

  private requireConsent(): void {
    const objection = this.isForSave || this.isGathering ? undefined : this.askRules();
    if (objection)
      throw notAllowed(`The match cannot start yet: ${objection}`).with({ case: "objection", words: objection });
  }

  private askRules(): string | undefined {
    const { rules, world } = this.machine;
    try {
      const verdict =
        rules.checkStart?.(copyValues(world!.roster.players), copyValues(world!.controls.options)) ?? !rules.checkStart;
      if (verdict === true) return undefined;
      return typeof verdict === "string" && verdict ? verdict : NO_REASON;
    } catch (cause) {
      throw new LockstrideError("game-error", `The game failed in checkStart: ${messageOf(cause)}`, { cause });
    }
  }
}

function merge(shape: Shape, current: object, changes: unknown, label: string): Record<string, unknown> {
  if (typeof changes !== "object" || changes === null)
    throw invalidOption(`${label} must be an object, not ${describe(changes)}.`);
  return checkValues(shape, { ...current, ...changes }, label, "invalid-option");
}
