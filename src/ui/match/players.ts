import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { AnyGame } from "../../game/types.ts";
import type { MatchPlayer } from "../../match/match.ts";
import type { AnyMatch } from "../events.ts";
import { editableShape, summaryOf } from "../kit/fields.ts";
import { MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { every } from "../kit/screen.ts";
import { alertLine, button, expander, headline, icon, inputOf, moreRows, PAGE_ROWS } from "../kit/widgets.ts";
import { texts } from "../texts.ts";

type Player = MatchPlayer<AnyGame>;

const PING_PERIOD_MS = 1000;
const SLOW_PING_MS = 200;
const SEARCH_FROM_PLAYERS = 12;
/** With fewer, a vote against a connected player cannot pass. */
const LEAST_VOTERS = 2;
const MAX_TYPED_REASON_LENGTH = 200;

/** `<lockstride-players>`: who plays, how well they are connected, and what this player may do about them. */
export class LockstridePlayers extends MatchScreen {
  /** @internal */
  static override properties = { match: null, game: null };
  /** @internal */
  static override styles = `
    .rows { max-height: 26em; margin: -.4em -.3em; padding: 0 .3em; overflow-y: auto; }
    .head { min-height: 2.2em; }
    .name { gap: .4em; }
    .name strong { min-width: 1.5em; }
    .silenced { color: var(--_warning); }
    .ping { flex: none; }
    .gap { flex: none; width: 2.2em; }
    .moves { padding: .5em 0 .3em; }
    .moves .row { gap: .4em; }
    .moves input { min-height: 2.2em; }`;

  /** With it, each player's profile is shown. */
  declare game: AnyGame | null;

  #expanded: number | undefined;
  #search = "";
  #limit = PAGE_ROWS;
  #reply = "";

  /** @internal */
  protected override forget(): void {
    this.#expanded = undefined;
    this.#reply = this.#search = "";
    this.#limit = PAGE_ROWS;
  }

  /** @internal */
  protected override watch(_match: AnyMatch, _on: Subscribe, signal: AbortSignal): void {
    every(PING_PERIOD_MS, signal, this.update);
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    // The lobby lists the absent by themselves.
    const absent = new Set(match.status === "lobby" ? match.absent.map(({ seat }) => seat) : []);
    const players = match.players.filter(({ seat }) => !absent.has(seat));
    const own = players.find(({ seat }) => seat === match.seat);
    const found = players.filter(({ name }) => name.toLowerCase().includes(this.#search));
    const search = (event: Event) => {
      this.#search = inputOf(event).value.trim().toLowerCase();
      this.update();
    };
    return html`<div class="stack">
      <input type="search" ?hidden=${players.length < SEARCH_FROM_PLAYERS && !this.#search} aria-label=${texts.findPlayer}
        placeholder=${texts.findPlayer} @input=${search} />
      <ul class="rows" aria-label=${texts.players}>
        ${repeat(
          found.slice(0, this.#limit),
          ({ seat }) => seat,
          (player) => this.#row(match, player, own),
        )}
      </ul>
      <p class="empty" ?hidden=${found.length > 0 || !this.#search}>${texts.noPlayerFits}</p>
      ${moreRows(found.length - this.#limit, () => {
        this.#limit += PAGE_ROWS;
        this.update();
      })}
      <p class="muted" role="status">${this.#reply || nothing}</p>
      ${alertLine(this.failure)}
    </div>`;
  }

  #row(match: AnyMatch, player: Player, own: Player | undefined): unknown {
    const { seat, name, computer, votes } = player;
    const hasMoves = player !== own && (!computer || own?.admin === true);
    const isOpen = hasMoves && this.#expanded === seat;
    const role = seat === match.master ? texts.hostBadge : computer ? texts.computer : player.admin && texts.admin;
    const profile = summaryOf(editableShape(this.game, "profile"), player.profile);
    const expand = () => {
      this.#expanded = isOpen ? undefined : seat;
      this.#reply = this.failure = "";
      this.update();
    };
    return html`<li>
      <div class="row head">
        <div class="grow">
          <div class="row name">
            ${headline(name)}
            ${player.verified ? icon("verified", texts.verified) : nothing}
            ${player === own ? html`<span class="badge accent">${texts.you}</span>` : nothing}
            ${role && role !== name ? html`<span class="badge">${role}</span>` : nothing}
            ${player.muted ? icon("silenced", texts.muted) : nothing}
          </div>
          ${profile ? html`<small class="clip">${profile}</small>` : nothing}
          ${votes.length > 0 ? html`<small class="clip warning">${texts.votes(votes.length)}</small>` : nothing}
        </div>
        ${computer ? nothing : condition(match, player)}
        ${hasMoves ? expander(texts.actionsFor(name), isOpen, expand) : html`<span class="gap"></span>`}
      </div>
      ${isOpen ? html`<div class="moves stack tight">${this.#moves(match, player, own)}</div>` : nothing}
    </li>`;
  }

  #moves(
    match: AnyMatch,
    { seat, admin, computer, connected, muted, votes }: Player,
    own: Player | undefined,
  ): unknown {
    const move = (label: string, act: () => unknown, look = "") =>
      button(label, () => this.attempt(act), `small ${look}`);
    if (computer) return html`<div class="row">${move(texts.remove, () => match.removeComputer(seat), "danger")}</div>`;
    // By seat, since a name may hold anything.
    const order = (verb: "kick" | "ban" | "mute" | "unmute" | "promote" | "demote") => {
      const removes = verb === "kick" || verb === "ban";
      const give = async () => {
        const reason = removes ? this.find<HTMLInputElement>(".moves input")!.value : "";
        this.#reply = await match.console(`/${verb} #${seat} ${reason}`.trim());
      };
      return move(texts[verb], give, removes ? "danger" : "");
    };
    const voters = match.players.filter((other) => other.connected && !other.computer && other.seat !== seat);
    const canVote = own && (!connected || (voters.length >= LEAST_VOTERS && !admin && seat !== match.master));
    const vote = canVote
      ? move(votes.includes(own.seat) ? texts.voted : texts.voteKick, () => match.voteKick(seat))
      : nothing;
    const isRuled = own?.admin === true && seat !== match.master;
    const removal = () => html`<div class="row">
      <input aria-label=${texts.reason} placeholder=${texts.reason} maxlength=${MAX_TYPED_REASON_LENGTH} />${order("kick")}${order("ban")}
    </div>`;
    return html`
      <div class="row wrap">
        ${move(texts.whisper, () => this.emit("lockstride-whisper", seat))}${vote}
        ${isRuled ? [order(muted ? "unmute" : "mute"), order(admin ? "demote" : "promote")] : nothing}
      </div>
      ${isRuled ? removal() : nothing}`;
  }
}

function condition(match: AnyMatch, { seat, connected, progress, ping, ready }: Player): unknown {
  if (!connected) return html`<span class="badge bad">${texts.silent}</span>`;
  if (progress !== null) return html`<span class="badge accent">${texts.loadingPercent(progress)}</span>`;
  if (seat === match.master) return nothing;
  const readiness = html`<span class="badge ${ready ? "good" : ""}">${ready ? texts.ready : texts.notReady}</span>`;
  return html`<small dir="auto" class="ping ${ping >= SLOW_PING_MS ? "warning" : ""}">${texts.milliseconds(Math.round(ping))}</small>
    ${match.status === "lobby" ? readiness : nothing}`;
}
