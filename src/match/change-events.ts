import { copyValues } from "../game/values.ts";
import type { MatchStatus } from "./match.ts";
import type { RunningMatch } from "./parts.ts";
import { listingOf, playersOf, spectatorsOf, statusOf } from "./views.ts";

/** Raises the events that say that something which a match shows is no longer what it was. */
export class ChangeEvents {
  private isChanged = true;
  private status: MatchStatus | undefined;
  private players: string | undefined;
  private spectators = "[]";
  private options: Record<string, unknown> | undefined;

  constructor(private readonly match: RunningMatch) {
    match.events.signals.on("changed", () => {
      this.isChanged = true;
    });
    match.events.signals.on("settling", () => this.queueChanges());
  }

  /** Call before a listener for "players" is added. If nobody has been watching, what counts as a change starts now. */
  watchPlayers(): void {
    if (!this.match.events.listeners.has("players")) this.players = this.playersSummary();
  }

  private queueChanges(): void {
    const { isChanged, match } = this;
    const { listeners } = match.events;
    this.isChanged = false;
    if (isChanged && listeners.has("players")) {
      const summary = this.playersSummary();
      if (summary !== this.players) listeners.add("players", playersOf(match));
      this.players = summary;
    }
    const { options } = match.replica.world.session.controls;
    if (options !== this.options && JSON.stringify(options) !== JSON.stringify(this.options)) {
      listeners.add("options", copyValues(options));
    }
    this.options = options;
    if (isChanged) {
      const spectators = spectatorsOf(match);
      const summary = JSON.stringify(spectators);
      if (summary !== this.spectators) listeners.add("spectators", spectators);
      this.spectators = summary;
      const { remembered } = match.player;
      if (remembered && match.networking.invite) remembered.visit(match.networking.invite);
    }
    const status = statusOf(match);
    if (status !== this.status) listeners.add("status", status);
    this.status = status;
  }

  private playersSummary(): string {
    const { match } = this;
    const steady = playersOf(match).map(({ ping, silentMs, holdMs, ...rest }) => rest);
    return JSON.stringify([match.peer.context.epochs.current.seat, steady, listingOf(match)]);
  }
}
