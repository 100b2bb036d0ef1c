import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { AnyGame } from "../../game/types.ts";
import type { MatchPlayer } from "../../match/match.ts";
import type { AnyMatch } from "../events.ts";
import { dialog } from "../kit/dialog.ts";
import { MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { every } from "../kit/screen.ts";
import { alertLine, button, clock, headline } from "../kit/widgets.ts";
import { texts } from "../texts.ts";
import { takesKickVotes } from "./kick-votes.ts";

const REDRAW_MS = 500;
/** Strict pacing often waits for a moment, which is not worth a dialog. */
const SHOW_AFTER_MS = 1000;
const MAX_ROWS = 6;

/** `<lockstride-reconnect>`: who is silent or waited for, how long their seat is held, and the choice to wait longer or to kick them. */
export class LockstrideReconnect extends MatchScreen {
  /** @internal */
  static override styles = `
    dialog[open] { gap: .6em; padding: 1em 1.1em; }
    progress { --_bar: var(--_warning); height: 3px; }
    .rows > li { gap: .45em; border: 0; }
    .rows .row { flex-wrap: wrap; justify-content: end; gap: .4em; }
    .rows .grow { min-width: 9em; }
    .minor h2 { font-size: 1em; }`;

  #statusSince = 0;
  /** Seats whose silence the player has dismissed. */
  #dismissed = new Set<number>();

  /** @internal */
  protected override forget(): void {
    this.#dismissed.clear();
  }

  /** @internal */
  protected override watch(match: AnyMatch, on: Subscribe, signal: AbortSignal): void {
    on("status", () => {
      this.#statusSince = performance.now();
    });
    every(REDRAW_MS, signal, () => (this.find("dialog[open]") || match.status === "waiting") && this.update());
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    const { status, players } = match;
    const isWaiting = status === "waiting" && performance.now() - this.#statusSince >= SHOW_AFTER_MS;
    const standsStill = isWaiting || status === "reconnecting";
    const awaited = new Set(isWaiting ? match.waitingFor : []);
    const outage = match.outage === "unknown" && !navigator.onLine ? "own" : match.outage;
    // A player who is cut off knows nothing about the others, and a host who is still there is not missing.
    const isCutOff = outage === "own" || outage === "link";
    const missing = players.filter(({ seat, connected, progress }) => {
      return !isCutOff && seat !== match.seat && (!connected || awaited.has(seat) || (isWaiting && progress !== null));
    });
    this.#dismissed = new Set(missing.map(({ seat }) => seat).filter((seat) => this.#dismissed.has(seat)));
    const isNews = missing.length > this.#dismissed.size && !["closed", "ended", "lobby"].includes(status);
    const dismiss = () => {
      this.#dismissed = new Set(missing.map(({ seat }) => seat));
      this.update();
    };
    const body = () => html`
      <p class="muted" ?hidden=${!outage}>${outage && hintFor(outage)}</p>
      <ul class="rows" ?hidden=${missing.length === 0}>
        ${repeat(
          missing.slice(0, MAX_ROWS),
          ({ seat }) => seat,
          (player) => this.#row(match, player),
        )}
      </ul>
      ${missing.length > MAX_ROWS ? html`<small>${texts.andMore(missing.length - MAX_ROWS)}</small>` : nothing}
      ${alertLine(this.failure)}
      <div class="actions">
        ${standsStill ? button(texts.leave, () => this.emit("lockstride-quit", null), "small quiet") : button(texts.close, dismiss, "small quiet")}
      </div>`;
    const title = isWaiting
      ? texts.waitingForPlayers
      : standsStill
        ? texts.reconnecting
        : isNews && newsOf(match, missing);
    return dialog({ title, body, look: standsStill ? "" : "minor" });
  }

  #row(match: AnyMatch, player: MatchPlayer<AnyGame>): unknown {
    const { seat, name, admin, connected, silentMs, holdMs, progress, votes } = player;
    const canVote = match.seat !== null && takesKickVotes(match) && !(connected && (admin || seat === match.master));
    const canWait = holdMs !== null && mayWaitFor(match, seat);
    const loading = progress === null ? texts.slow : texts.loadingPercent(progress);
    const facts = [
      holdMs === null ? loading : match.status === "paused" ? texts.seatHeldInPause : texts.seatHeld(clock(holdMs)),
      votes.length > 0 && texts.votes(votes.length),
    ];
    const hasVoted = votes.includes(match.seat!);
    const fraction = holdMs === null ? (progress ?? 0) / 100 : holdMs / (holdMs + silentMs || 1);
    return html`<li class="stack">
      <div class="row">
        <div class="grow">${headline(name)}<small>${facts.filter(Boolean).join(" · ")}</small></div>
        <button class="small" ?hidden=${!canWait} aria-label=${texts.waitLongerFor(name)}
          @click=${() => this.attempt(() => match.waitLonger(seat))}>${texts.waitLonger}</button>
        <button class="small" ?hidden=${!canVote} aria-label=${texts.voteKickNamed(name)} aria-pressed=${hasVoted}
          @click=${() => this.attempt(() => match.voteKick(seat))}>${hasVoted ? texts.voted : texts.voteKick}</button>
      </div>
      <progress aria-hidden="true" value=${fraction}></progress>
    </li>`;
  }
}

function hintFor(outage: NonNullable<AnyMatch["outage"]>): string {
  const hints = {
    host: texts.reconnectingHint,
    link: texts.linkDown,
    own: texts.ownLinkDown,
    unknown: texts.noConnection,
  };
  return hints[outage];
}

function newsOf({ absent, players }: AnyMatch, missing: readonly MatchPlayer<AnyGame>[]): string {
  if (missing.every(({ seat }) => absent.some((player) => player.seat === seat))) return texts.notEveryoneHere;
  // To a host whose own link is down, everyone else is silent.
  const isAnyoneHeard = players.filter(({ connected, computer }) => connected && !computer).length > 1;
  return isAnyoneHeard ? texts.connectionLost : navigator.onLine ? texts.nobodyHeard : texts.youAreOffline;
}

function mayWaitFor({ master, mayPause, seat: own, status }: AnyMatch, seat: number): boolean {
  if (status === "reconnecting") return seat === master;
  return own !== null && status !== "paused" && (status !== "waiting" || mayPause);
}
