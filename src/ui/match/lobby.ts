import { html, nothing } from "lit-html";
import type { AnyGame } from "../../game/types.ts";
import { defaultValues } from "../../game/values.ts";
import type { AnyMatch } from "../events.ts";
import { controls, editableShape, hasFields } from "../kit/fields.ts";
import { isAdmin, isMaster, MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { alertLine, button, icon } from "../kit/widgets.ts";
import { Visit } from "../tab/visit.ts";
import { codeOf, texts } from "../texts.ts";

/** `<lockstride-lobby>`: the choices before play, and the start. It shows nothing once play is on. */
export class LockstrideLobby extends MatchScreen {
  /** @internal */
  static override properties = { match: null, game: null };
  /** @internal */
  static override styles = `
    .halves { display: flex; flex-wrap: wrap; gap: 1.5em 2em; }
    .halves > * { flex: 3 1 19em; }
    .halves > .choices { flex: 2 1 15em; gap: 1.5em; }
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
    const game = this.game ?? Visit.of(match)?.origin.game;
    const [options, profile] = [editableShape(game, "options"), editableShape(game, "profile")];
    const own = match.players.find(({ seat }) => seat === match.seat);
    const hasOwnControls = this.find<HTMLSlotElement>("slot")?.assignedElements({ flatten: true }).length;
    const setOptions = (changed: object) => this.attempt(() => match.setOptions(changed));
    const setProfile = (changed: object) => this.attempt(() => match.setProfile(changed));
    return html`<section class="card stack" tabindex="-1" aria-labelledby="title" @focusout=${this.update}>
      <h2 id="title">${texts.lobby}</h2>
      <div class="halves">
        <div class="stack">
          <h3>${texts.players}</h3>
          <lockstride-players .match=${match} .game=${game}></lockstride-players>
          ${isMaster(match) ? this.#adding(match, game) : nothing}
        </div>
        <div class="stack choices" ?hidden=${!hasFields(options) && !hasFields(profile) && !hasOwnControls}>
          <div class="stack tight" ?hidden=${!own || !hasFields(profile)} role="group" aria-labelledby="own">
            <h3 id="own">${texts.yourChoices}</h3>${own && controls(profile, own.profile, setProfile)}
          </div>
          <fieldset class="stack tight" ?hidden=${!hasFields(options)} ?disabled=${!isAdmin(match)} aria-labelledby="all">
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
          throw codeOf(error) === "full" ? new Error(texts.noSeatLeft) : error;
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
    const unready = match.players.filter(({ seat, ready, computer }) => !ready && !computer && seat !== starter).length;
    const allReady = canStart ? texts.allReady : texts.waitingForStart;
    const start = () => unready === 0 && this.attempt(() => match.start());
    const action = canStart
      ? html`<button class="primary" aria-disabled=${unready > 0} @click=${start}>${texts.start}</button>`
      : html`<button class=${isReady ? "" : "primary"} aria-pressed=${isReady === true} ?hidden=${isReady === undefined}
          @click=${() => this.attempt(() => match.ready(!isReady))}>${isReady ? icon("check") : nothing}${texts.ready}</button>`;
    return html`<p class="grow muted" role="status">${unready > 0 ? texts.waitingForReady(unready) : allReady}</p>${action}`;
  }
}

/** The status alone does not tell, since a lobby whose host is silent is "reconnecting" too. Only play has a state. */
export function isInLobby(match: AnyMatch): boolean {
  if (match.status !== "reconnecting") return match.status === "lobby";
  try {
    void match.state;
    return false;
  } catch {
    return true;
  }
}
