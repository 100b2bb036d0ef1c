import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { AnyGame } from "../../game/types.ts";
import type { MatchPlayer, MatchSpectator } from "../../match/match.ts";
import type { AnyMatch } from "../events.ts";
import { editableShape, summaryOf } from "../kit/fields.ts";
import { hasState, MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { every } from "../kit/screen.ts";
import { alertLine, button, expander, headline, icon, inputOf, moreRows, PAGE_ROWS } from "../kit/widgets.ts";
import { texts } from "../texts.ts";
import { takesKickVotes } from "./kick-votes.ts";
import { mayModerate } from "./moderation.ts";
import { replyToButton } from "./reply.ts";

type Player = MatchPlayer<AnyGame>;
type Person = Player | MatchSpectator;

const PING_PERIOD_MS = 1000;
const SLOW_PING_MS = 200;
const SEARCH_FROM_PLAYERS = 12;
/** With fewer, a vote against a connected player cannot pass. */
const MIN_VOTERS = 2;
const MAX_TYPED_REASON_LENGTH = 200;

/** `<lockstride-players>`: who plays and who watches, how well they are connected, and what this player may do about them. */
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

  /** A seat, or a spectator's key. */
  #expanded: number | string | undefined;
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
  protected override watch(_match: AnyMatch, on: Subscribe, signal: AbortSignal): void {
    on("spectators");
    every(PING_PERIOD_MS, signal, this.update);
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    // The lobby lists the absent by themselves.
    const absent = new Set(match.status === "lobby" ? match.absent.map(({ seat }) => seat) : []);
    const players = match.players.filter(({ seat }) => !absent.has(seat));
    const { spectators } = match;
    const own = players.find(({ seat }) => seat === match.seat);
    const fits = ({ name }: { name: string }) => name.toLowerCase().includes(this.#search);
    const [found, watching] = [players.filter(fits), spectators.filter(fits)];
    const isModerator = mayModerate(match);
    const search = (event: Event) => {
      this.#search = inputOf(event).value.trim().toLowerCase();
      this.update();
    };
    return html`<div class="stack">
      <input type="search" ?hidden=${players.length + spectators.length < SEARCH_FROM_PLAYERS && !this.#search} aria-label=${texts.findPlayer}
        placeholder=${texts.findPlayer} @input=${search} />
      <ul class="rows" aria-label=${texts.players}>
        ${repeat(
          found.slice(0, this.#limit),
          ({ seat }) => seat,
          (player) => this.#row(match, player, own, isModerator),
        )}
      </ul>
      <h3 id="watching" ?hidden=${spectators.length === 0}>${texts.spectators(spectators.length)}</h3>
      <ul class="rows" ?hidden=${watching.length === 0} aria-labelledby="watching">
        ${repeat(
          watching.slice(0, this.#limit),
          ({ key }) => key,
          (spectator) => this.#spectatorRow(match, spectator, isModerator),
        )}
      </ul>
      <p class="empty" ?hidden=${found.length + watching.length > 0 || !this.#search}>${texts.noPlayerFits}</p>
      ${moreRows(Math.max(0, found.length - this.#limit) + Math.max(0, watching.length - this.#limit), () => {
        this.#limit += PAGE_ROWS;
        this.update();
      })}
      <p class="muted" role="status">${this.#reply || nothing}</p>
      ${alertLine(this.failure)}
      <lockstride-hand-over ?hidden=${!isModerator || !hasState(match)} .match=${match}></lockstride-hand-over>
      <lockstride-bans ?hidden=${!isModerator} .match=${match} @click=${() => this.#dropReply()}></lockstride-bans>
    </div>`;
  }

  #row(match: AnyMatch, player: Player, own: Player | undefined, isModerator: boolean): unknown {
    const { seat, name, computer, votes } = player;
    const hasMoves = player !== own && (!computer || own?.admin === true);
    const isOpen = hasMoves && this.#expanded === seat;
    const role = seat === match.master ? texts.hostBadge : computer ? texts.computer : player.admin && texts.admin;
    const profile = summaryOf(editableShape(this.game, "profile"), player.profile);
    return html`<li>
      <div class="row head">
        <div class="grow">
          ${nameplate(player, player === own, role)}
          ${profile ? html`<small class="clip">${profile}</small>` : nothing}
          ${votes.length > 0 ? html`<small class="clip warning">${texts.votes(votes.length)}</small>` : nothing}
        </div>
        ${computer ? nothing : condition(match, player)}
        ${hasMoves ? this.#expander(seat, name) : html`<span class="gap"></span>`}
      </div>
      ${isOpen ? html`<div class="moves stack tight">${this.#moves(match, player, own, isModerator)}</div>` : nothing}
    </li>`;
  }

  #spectatorRow(match: AnyMatch, spectator: MatchSpectator, isModerator: boolean): unknown {
    const { key, name, own, admin } = spectator;
    const hasMoves = isModerator && !own;
    const isOpen = hasMoves && this.#expanded === key;
    return html`<li>
      <div class="row head">
        <div class="grow">${nameplate(spectator, own, admin && texts.admin)}</div>
        ${hasMoves ? this.#expander(key, name) : nothing}
      </div>
      ${isOpen ? html`<div class="moves stack tight">${this.#rulings(match, key, spectator)}</div>` : nothing}
    </li>`;
  }

  #expander(who: number | string, name: string): unknown {
    const isOpen = this.#expanded === who;
    return expander(texts.actionsFor(name), isOpen, () => {
      this.#expanded = isOpen ? undefined : who;
      this.#dropReply();
    });
  }

  #dropReply(): void {
    this.#reply = this.failure = "";
    this.update();
  }

  #move(label: string, act: () => unknown, look = ""): unknown {
    return button(label, () => this.attempt(act), `small ${look}`);
  }

  #moves(match: AnyMatch, player: Player, own: Player | undefined, isModerator: boolean): unknown {
    const { seat, admin, computer, connected, votes } = player;
    if (computer) {
      return html`<div class="row">${this.#move(texts.remove, () => match.removeComputer(seat), "danger")}</div>`;
    }
    const voters = match.players.filter((other) => other.connected && !other.computer && other.seat !== seat);
    const canVote =
      own && takesKickVotes(match) && (!connected || (voters.length >= MIN_VOTERS && !admin && seat !== match.master));
    const anyones = [
      this.#move(texts.whisper, () => this.emit("lockstride-whisper", seat)),
      canVote
        ? this.#move(votes.includes(own.seat) ? texts.voted : texts.voteKick, () => match.voteKick(seat))
        : nothing,
    ];
    if (!isModerator || seat === match.master) return html`<div class="row wrap">${anyones}</div>`;
    return html`${this.#rulings(match, seat, player, anyones)}
      ${connected ? nothing : html`<lockstride-hand-over .match=${match} .seat=${seat}></lockstride-hand-over>`}`;
  }

  /** By seat or key, so that they hit that person alone. */
  #rulings(match: AnyMatch, who: number | string, { name, admin, muted }: Person, before: unknown = nothing): unknown {
    const order = (verb: "kick" | "ban" | "mute" | "unmute" | "promote" | "demote") => {
      const removes = verb === "kick" || verb === "ban";
      const give = async () => {
        const reason = removes ? this.find<HTMLInputElement>(".moves input")!.value : "";
        this.#reply = replyToButton(await match.console(`/${verb} #${who} ${reason}`.trim()), name, reason.trim());
      };
      return this.#move(texts[verb], give, removes ? "danger" : "");
    };
    return html`
      <div class="row wrap">${before}${order(muted ? "unmute" : "mute")}${order(admin ? "demote" : "promote")}</div>
      <div class="row">
        <input aria-label=${texts.reason} placeholder=${texts.reason} maxlength=${MAX_TYPED_REASON_LENGTH} />${order("kick")}${order("ban")}
      </div>`;
  }
}

function nameplate({ name, verified, muted }: Person, isOwn: boolean, role: string | false): unknown {
  return html`<div class="row name">
    ${headline(name)}
    ${verified ? icon("verified", texts.verified) : nothing}
    ${isOwn ? html`<span class="badge accent">${texts.you}</span>` : nothing}
    ${role && role !== name ? html`<span class="badge">${role}</span>` : nothing}
    ${muted ? icon("silenced", texts.muted) : nothing}
  </div>`;
}

function condition(match: AnyMatch, { seat, connected, progress, ping, ready }: Player): unknown {
  if (!connected) return html`<span class="badge bad">${texts.silent}</span>`;
  if (progress !== null) return html`<span class="badge accent">${texts.loadingPercent(progress)}</span>`;
  if (seat === match.master) return nothing;
  const readiness = html`<span class="badge ${ready ? "good" : ""}">${ready ? texts.ready : texts.notReady}</span>`;
  return html`<small dir="auto" class="ping ${ping >= SLOW_PING_MS ? "warning" : ""}">${texts.milliseconds(Math.round(ping))}</small>
    ${match.status === "lobby" ? readiness : nothing}`;
}
