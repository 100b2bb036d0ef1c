import { bytesToHex } from "@noble/hashes/utils.js";
import { LockstrideError } from "../base/errors.ts";
import { encodeGame, newGame } from "../lockstep/replica/new-game.ts";
import { withLobbySeats } from "../lockstep/session/load-seats.ts";
import type { Seat } from "../lockstep/session/roster.ts";
import type { PackedContent } from "../lockstep/shared/content.ts";
import { type Lobby, SAVE_GONE } from "./lobby.ts";
import { loadGame, masterOf, notAllowed, sealNow } from "./orders.ts";
import type { RunningMatch } from "./parts.ts";

const REVIEW_EVERY_MS = 250;

/** What only the master does in a lobby: it changes the content, and starts play. */
export class LobbyLeader {
  private rounds = 0;
  /** The players and options with which a dedicated server last tried to start by itself. */
  private tried = "";

  constructor(
    private readonly match: RunningMatch,
    private readonly lobby: Lobby,
  ) {}

  /** In that seat's name or else the server's. */
  changeContent(packed: PackedContent, seat: Seat | undefined): void {
    const { loader, splitBrain } = masterOf(this.match, "change the content");
    this.lobby.requireAdmin(seat);
    // Earlier orders come first, and a listener that hears of them may start play.
    sealNow(this.match);
    this.lobby.requireAdmin(seat);
    if (loader.waiting || splitBrain.isInDoubt) throw notAllowed("The master is busy. Try again.");
    this.match.peer.call(() => loader.changeContent(packed));
  }

  /** Of a match that has yet to start. */
  startNow(): void {
    if (this.lobby.isGathering) {
      const master = masterOf(this.match, "start the match");
      this.match.peer.call(() => master.sequencer.order({ kind: "begin" }));
      sealNow(this.match);
      // With nobody to wait for, play is on when this returns.
      if (master.members.size === 0 && !this.lobby.session.isStepping) sealNow(this.match);
      this.throwIfClosed();
      return;
    }
    if (this.lobby.isForSave && !this.lobby.save) throw notAllowed(SAVE_GONE).with({ case: "save-gone" });
    this.lobby.requireNoUpload();
    this.lobby.requireConsent();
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
    const { seed = bytesToHex(peer.context.platform.randomBytes(16)), waits, isPaused } = this.lobby.firstGame;
    const roundsSeed = this.rounds === 0 ? seed : `${seed} round ${this.rounds}`;
    const context = { ...replica.world.context, content: peer.context.content.packed.files };
    const game = this.lobby.save
      ? withLobbySeats(this.lobby.save, this.lobby.session.roster)
      : encodeGame(
          newGame(context, this.lobby.session, roundsSeed, (event) => events.emitted(event)),
          this.lobby.rules,
        );
    const loaded = loadGame(this.match, "start the match", game, { waits, isPaused, startsAtOnce: true });
    this.lobby.firstGame = { seed: this.lobby.firstGame.seed };
    this.rounds++;
    this.throwIfClosed();
    return loaded;
  }

  private throwIfClosed(): void {
    if (this.match.peer.closedBy) throw this.match.peer.closedBy;
  }

  private review(): void {
    const { controls, roster } = this.lobby.session;
    const members = this.match.peer.master?.parts.members;
    const isReady = ({ ready, fingerprint }: Seat): boolean => ready && members?.get(fingerprint)?.stage === "active";
    const isOpen = controls.phase === "lobby" && !this.lobby.uploads?.isReceiving;
    const isDue = isOpen && roster.humans.length > 0 && roster.humans.every(isReady);
    const { tried } = this;
    this.tried = isDue ? JSON.stringify([roster.players, controls.options]) : "";
    if (!isDue || this.tried === tried || this.match.peer.closedBy) return;
    try {
      this.lobby.startNow();
    } catch (error) {
      const isObjection = error instanceof LockstrideError && error.code === "not-allowed";
      if (!isObjection) this.match.peer.context.platform.warn("Everyone is ready, but the match cannot start.", error);
    }
  }
}
