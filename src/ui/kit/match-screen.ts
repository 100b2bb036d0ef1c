import { keyed } from "lit-html/directives/keyed.js";
import type { AnyGame } from "../../game/types.ts";
import type { MatchEvents } from "../../match/match.ts";
import type { AnyMatch } from "../events.ts";
import { explain } from "../texts.ts";
import { MatchHistory } from "./match-history.ts";
import { Screen } from "./screen.ts";

/** An element that shows a match, and nothing without one. */
export abstract class MatchScreen extends Screen {
  /** @internal */
  static override properties: Readonly<Record<string, unknown>> = { match: null };
  /** @internal */
  static override sources = ["match"];

  declare match: AnyMatch | null;
  /** @internal Why the player's last action failed. */
  protected failure = "";

  /** @internal */
  protected abstract viewOf(match: AnyMatch): unknown;

  /** @internal Subscribes to more than the status and the players. */
  protected watch(_match: AnyMatch, _on: Subscribe, _signal: AbortSignal): void {}

  /** @internal */
  protected view(): unknown {
    // Keyed, so that neither a half-typed line nor an open dialog carries over to another match.
    return this.match && keyed(this.match, this.viewOf(this.match));
  }

  /** @internal */
  protected override noticeProperties(): void {
    if (this.match) MatchHistory.of(this.match);
  }

  /** @internal */
  protected override listen(signal: AbortSignal): void {
    const { match } = this;
    if (!match) return;
    const on: Subscribe = (event, listener) => {
      for (const each of [listener ?? [], this.update].flat()) {
        signal.addEventListener("abort", match.on(event, each as never));
      }
    };
    this.failure = "";
    on("status");
    on("players");
    this.watch(match, on, signal);
  }

  /** @internal Runs an action of the player's, and keeps the reason if the match refuses it. */
  protected async attempt(action: () => unknown): Promise<void> {
    this.failure = "";
    this.update();
    try {
      await action();
    } catch (error) {
      this.failure = explain(error);
    }
    this.update();
  }
}

/** Redraws after each such event, and first calls the listener, if there is one. */
export type Subscribe = <Name extends keyof MatchEvents<AnyGame>>(
  event: Name,
  listener?: MatchEvents<AnyGame>[Name],
) => void;

export function isAdmin(match: AnyMatch): boolean {
  return match.players.some(({ seat, admin }) => admin && seat === match.seat);
}

export function isMaster(match: AnyMatch): boolean {
  return match.seat !== null && match.seat === match.master;
}

/** From the start of play, and in the lobby of a loaded save. */
export function hasState(match: AnyMatch): boolean {
  try {
    void match.view;
    return true;
  } catch {
    return false;
  }
}
