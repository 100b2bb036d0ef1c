import { invalidOption, LockstrideError, messageOf } from "../base/errors.ts";
import { extrasOf } from "../base/platform.ts";
import { showPlayer } from "../game/context.ts";
import type { Shape } from "../game/fields.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { checkValues, copyValues, defaultValues } from "../game/values.ts";
import { describe } from "../game/wording.ts";
import type { Content } from "../lockstep/replica/content.ts";
import type { Game } from "../lockstep/session/engine.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import { isInLobby, type SessionView } from "../lockstep/session/session.ts";
import { checkPermission } from "../lockstep/session/system-commands.ts";
import type { PackedContent } from "../lockstep/shared/content.ts";
import { send } from "../lockstep/shared/send.ts";
import { checkOptions, JOIN_CHECKS } from "../options/check-options.ts";
import { ownContent } from "./content.ts";
import type { FetchUploads, Uploads } from "./content-uploads.ts";
import { giveOrder, lastUnsealed, masterOf, notAllowed, requireSeat } from "./orders.ts";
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

/** See `LobbyLeader`. */
interface Leader {
  changeContent(packed: PackedContent, seat: Seat | undefined): void;
  startNow(): void;
}

export const SAVE_GONE = "This lobby was for a save that only the first host had. Host a new match from that save.";
const NO_REASON = "The game does not start with these players and settings.";

/** The choices that are made before play, and the start. */
export class Lobby {
  /** There once this peer has the code for leading. */
  leader: Leader | undefined;
  uploads: Uploads | undefined;
  /** This player's calls of `setContent` that have not settled. */
  private sending = 0;

  constructor(
    private readonly match: RunningMatch,
    public firstGame: FirstGame = {},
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

  get session(): SessionView {
    return this.match.timeline.session;
  }

  get rules(): Rulebook {
    return this.match.peer.context.rules;
  }

  /** The save that the host was given, until any game has been loaded. */
  get save(): Game | undefined {
    return this.session.loadedTurn === 0 ? this.firstGame.save : undefined;
  }

  /** Machines without the save can tell too: seats have played, although no game was loaded. */
  get isForSave(): boolean {
    const { loadedTurn, roster } = this.session;
    return this.save !== undefined || (loadedTurn === 0 && roster.all.some(({ played }) => played));
  }

  get isGathering(): boolean {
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
    checkOptions("setContent", { content: content ?? null }, JOIN_CHECKS);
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

  changeContent(packed: PackedContent, seat: Seat | undefined): void {
    this.leaderFor("change the content").changeContent(packed, seat);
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
    if (!this.isStarting()) this.leaderFor("start the match").startNow();
  }

  private leaderFor(what: string): Leader {
    masterOf(this.match, what);
    return this.leader!;
  }

  private async fetchUploads(): Promise<Uploads> {
    const { Uploads } = await extrasOf<FetchUploads>(this.match.peer.context.platform).fetchUploads!();
    this.uploads ??= new Uploads(this.match, this, { ownContent, send });
    return this.uploads;
  }

  /** A loaded save can go on without the absent, and in a match without a lobby nobody says that they are ready. */
  private mustBeReady(): readonly Seat[] {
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

  requireConsent(): void {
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

export function fromSave(consequence: string): LockstrideError {
  return notAllowed(`This match goes on from a save, ${consequence}`).with({ case: "from-save" });
}

function merge(shape: Shape, current: object, changes: unknown, label: string): Record<string, unknown> {
  if (typeof changes !== "object" || changes === null)
    throw invalidOption(`${label} must be an object, not ${describe(changes)}.`);
  return checkValues(shape, { ...current, ...changes }, label, "invalid-option");
}
