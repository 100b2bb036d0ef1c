import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { AnyGame } from "../../game/types.ts";
import { defaultValues } from "../../game/values.ts";
import type { AnyMatch } from "../events.ts";
import { controls, editableShape, hasFields } from "../kit/fields.ts";
import { hasState, isAdmin, isMaster, MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { alertLine, button, headline, icon, listOf, PAGE_ROWS } from "../kit/widgets.ts";
import { TabSession } from "../tab/session.ts";
import { codeOf, ScreenError, texts } from "../texts.ts";

const MAX_NAMED = 3;

/** `<lockstride-lobby>`: the choices before play, and the start. It shows nothing once play is on. */
export class LockstrideLobby extends MatchScreen {
  /** @internal */
  static override properties = { match: null, game: null };
  /** @internal */
  static override styles = `
    .halves { display: flex; flex-wrap: wrap; gap: 1.5em 2em; }
    .halves > * { flex: 3 1 19em; }
    .halves > .choices { flex: 2 1 15em; gap: 1.5em; }
    .listing { gap: .4em; }
    .listing strong { max-width: 100%; margin-inline-end: .3em; }
    .listing .badge { display: inline-flex; align-items: center; gap: .3em; }
    .absent li { gap: .4em; }
    footer { flex-wrap: wrap; justify-content: end; }
    footer p { min-width: 9em; }
    .adding { justify-items: start; }
    .adding details { justify-self: stretch; }
    .foot { margin: 0 -1.25em -1.25em; padding: 1em 1.25em; border-top: 1px solid var(--_line); border-radius: 0 0 calc(var(--_radius) * 1.5) calc(var(--_radius) * 1.5); background: var(--_surface); }
    @media (min-height: 560px) { .foot { position: sticky; bottom: 0; } }
    footer button { min-width: 8em; }
    button[aria-pressed="true"] { border-color: var(--_good); color: var(--_good); }`;

  /** Whose `options` and `profile` get controls. Default: that of the menu which made the match. */
  declare game: AnyGame | null;

  #computerProfile: object = {};

  override focus(): void {
    this.draw();
    this.find("section")?.focus();
  }

  /** @internal */
  protected override forget(): void {
    this.#computerProfile = {};
  }

  /** @internal */
  protected override watch(_match: AnyMatch, on: Subscribe): void {
    on("options");
    on("rejected", ({ reason }) => {
      if (this.match?.status === "lobby") this.failure = reason;
    });
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    if (!isInLobby(match)) return nothing;
    const game = this.game ?? TabSession.of(match)?.origin.game;
    const [options, profile] = [editableShape(game, "options"), editableShape(game, "profile")];
    const own = match.players.find(({ seat }) => seat === match.seat);
    const isSaved = hasState(match) || match.absent.length > 0;
    const hasOwnControls = this.find<HTMLSlotElement>("slot")?.assignedElements({ flatten: true }).length;
    const setOptions = (changed: object) => this.attempt(() => match.setOptions(changed));
    const setProfile = (changed: object) => this.attempt(() => match.setProfile(changed));
    return html`<section class="card stack" tabindex="-1" aria-labelledby="title" @focusout=${this.update}>
      <div class="stack tight"><h2 id="title">${isSaved ? texts.savedGame : texts.lobby}</h2>${listing(match)}</div>
      <div class="halves">
        <div class="stack">
          <h3>${texts.players}</h3>
          <lockstride-players .match=${match} .game=${game}></lockstride-players>
          ${absentees(match)}
          ${isMaster(match) && !isSaved ? this.#adding(match, game) : nothing}
        </div>
        <div class="stack choices" ?hidden=${!hasFields(options) && !hasFields(profile) && !hasOwnControls}>
          <fieldset class="stack tight" ?hidden=${!own || !hasFields(profile)} ?disabled=${hasState(match)} aria-labelledby="own">
            <h3 id="own">${texts.yourChoices}</h3>${own && controls(profile, own.profile, setProfile)}
          </fieldset>
          <fieldset class="stack tight" ?hidden=${!hasFields(options)} ?disabled=${isSaved || !isAdmin(match)} aria-labelledby="all">
            <h3 id="all">${texts.settings}</h3>${controls(options, match.options, setOptions)}
          </fieldset>
          <slot @slotchange=${this.update}></slot>
        </div>
      </div>
      <div class="foot stack tight">
        ${alertLine(this.failure)}<footer class="row">${this.#footer(match, own?.ready)}</footer>
      </div>
    </section>`;
  }

  #adding(match: AnyMatch, game: AnyGame | undefined): unknown {
    const shape = editableShape(game, "profile");
    const add = () =>
      this.attempt(() => {
        try {
          match.addComputer({ name: texts.computer, profile: this.#computerProfile });
        } catch (error) {
          // The library's own advice is for a programmer.
          throw codeOf(error) === "full" ? new ScreenError(texts.noSeatLeft) : error;
        }
      });
    const choose = (changed: object) => {
      this.#computerProfile = { ...this.#computerProfile, ...changed };
      this.update();
    };
    return html`<div class="stack tight adding">
      ${button(texts.addComputer, add, "small")}
      <details ?hidden=${!hasFields(shape)}>
        <summary>${texts.computersChoices}</summary>
        ${controls(shape, { ...defaultValues(shape), ...this.#computerProfile }, choose)}
      </details>
    </div>`;
  }

  #footer(match: AnyMatch, isReady: boolean | undefined): unknown {
    const canStart = isMaster(match) || (match.master === null && isAdmin(match));
    const starter = canStart ? match.seat : match.master;
    const { objection } = match;
    // In a loaded save, one who came and went again is missed as much as one who never came.
    const absent = hasState(match)
      ? match.players.filter(({ seat, connected }) => !connected || match.absent.some((it) => it.seat === seat))
      : match.absent;
    // A loaded save can go on without those who are not there.
    const counted = match.players.filter(({ connected }) => connected || !hasState(match));
    const unready = counted.filter(({ seat, ready, computer }) => !ready && !computer && seat !== starter).length;
    const obstacle =
      match.status === "reconnecting"
        ? texts.reconnecting
        : (objection ?? (unready > 0 && texts.waitingForReady(unready)));
    const names = absent.length <= MAX_NAMED ? listOf(absent.map(({ name }) => name)) : undefined;
    const outlook =
      absent.length > 0
        ? texts.waitingForAbsent(absent.length, names)
        : canStart
          ? texts.allReady
          : texts.waitingForStart;
    const start = () => obstacle || this.attempt(() => match.start());
    const action = canStart
      ? html`<button class=${absent.length > 0 ? "" : "primary"} aria-disabled=${Boolean(obstacle)} @click=${start}>${absent.length > 0 ? texts.startWithout : texts.start}</button>`
      : html`<button class=${isReady ? "" : "primary"} aria-pressed=${isReady === true} ?hidden=${isReady === undefined}
          @click=${() => this.attempt(() => match.ready(!isReady))}>${isReady ? icon("check") : nothing}${texts.ready}</button>`;
    return html`<p class="grow muted" role="status">${obstacle || outlook}</p>${action}`;
  }
}

function listing({ listing: { title, visibility, hasPassword, verifiedOnly } }: AnyMatch): unknown {
  const badge = (words: unknown): unknown => html`<span class="badge">${words}</span>`;
  const reach = { offline: texts.offline, lan: texts.onLan, invite: texts.inviteOnly, public: texts.public }[
    visibility
  ];
  const password = hasPassword ? [icon("lock"), texts.hasPassword] : texts.withoutPassword;
  return html`<div class="row wrap listing">
    ${title ? headline(title) : nothing}${badge(reach)}${visibility === "offline" ? nothing : badge(password)}
    ${verifiedOnly ? badge(texts.verifiedOnly) : nothing}
  </div>`;
}

function absentees(match: AnyMatch): unknown {
  const { absent } = match;
  if (absent.length === 0) return nothing;
  const row = ({ seat, name }: (typeof absent)[number]): unknown => html`<li class="stack">
    <div class="row"><div class="grow">${headline(name)}</div><span class="badge">${texts.notHereYet}</span></div>
    <lockstride-hand-over .match=${match} .seat=${seat}></lockstride-hand-over>
  </li>`;
  return html`<h3 id="absent">${texts.savedSeats}</h3>
    <ul class="rows absent" aria-labelledby="absent">${repeat(absent.slice(0, PAGE_ROWS), ({ seat }) => seat, row)}</ul>
    ${absent.length > PAGE_ROWS ? html`<small>${texts.andMore(absent.length - PAGE_ROWS)}</small>` : nothing}
    <small>${texts.absentHint}</small>`;
}

const lobbies = new WeakSet<AnyMatch>();

/** The status alone does not tell, since a lobby whose host is silent is "reconnecting" too. */
export function isInLobby(match: AnyMatch): boolean {
  if (match.status === "reconnecting") return lobbies.has(match) || !hasState(match);
  if (match.status === "lobby") lobbies.add(match);
  else lobbies.delete(match);
  return lobbies.has(match);
}
