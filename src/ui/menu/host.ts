import { html, nothing } from "lit-html";
import type { AnyGame } from "../../game/types.ts";
import { defaultValues } from "../../game/values.ts";
import type { HostOptions, OpenOptions } from "../../options/options.ts";
import { MAX_DESCRIPTION_LENGTH, MAX_TITLE_LENGTH } from "../../wire/coordinator.ts";
import { MAX_PLAYERS } from "../../wire/limits.ts";
import { AskingScreen } from "../kit/asking-screen.ts";
import { dialog } from "../kit/dialog.ts";
import { controls, editableShape, hasFields } from "../kit/fields.ts";
import { PASSWORD_STYLES, passwordField } from "../kit/password-field.ts";
import { button, checkbox, submitted } from "../kit/widgets.ts";
import { texts } from "../texts.ts";

const USUAL_MAX_PLAYERS = 16;

/** What the player chose. `options` is there only if the dialog offered the game's. */
export type HostChoices = OpenOptions & { options?: object };

/** `<lockstride-host>`: the dialog for hosting a match, or for opening an offline one. */
export class LockstrideHost extends AskingScreen<HostChoices> {
  /** @internal */
  static override properties = { game: null, defaults: Object.freeze({}) };
  /** @internal */
  static override styles = `${PASSWORD_STYLES}
    .fields.limits { grid-template-columns: 2fr minmax(6.5em, 1fr); align-items: end; }
    .choice { height: 100%; padding: .7em; border: 1px solid var(--_line); border-radius: var(--_radius); }
    .choice:has(:checked) { border-color: var(--_accent); background: color-mix(in srgb, var(--_accent) 9%, transparent); }
    .choice small { display: block; }
    .who { margin-bottom: .3em; font: inherit; letter-spacing: 0; text-transform: none; }`;

  /** With it, and without `defaults.lobby`, the dialog offers the game's options too. */
  declare game: AnyGame | null;
  /** What the fields start from. `maxPlayers` is also the most that the player can choose. */
  declare defaults: HostOptions<AnyGame>;

  #options: object = {};

  /** Resolves to `null` if the player cancels. */
  ask(): Promise<HostChoices | null> {
    if (!this.question.isOpen) this.#options = { ...this.defaults.options };
    return this.question.ask();
  }

  /** @internal */
  protected view(): unknown {
    // An offline default means that the match exists already.
    const title = this.defaults.visibility === "offline" ? texts.openToFriends : texts.hostGame;
    return dialog({ title: this.question.isOpen && title, body: () => this.#form(), onCancel: this.cancel });
  }

  #form(): unknown {
    const { defaults } = this;
    const isOpening = defaults.visibility === "offline";
    const shape = editableShape(defaults.lobby || isOpening ? null : this.game, "options");
    const confirm = submitted((field) => {
      this.question.answer({
        title: field("title").trim() || undefined,
        description: field("description"),
        visibility: field("visibility") === "public" ? "public" : "invite",
        password: field("password") || undefined,
        maxPlayers: Number(field("maxPlayers")),
        verifiedOnly: field("verifiedOnly") !== "",
        showToFriends: field("showToFriends") !== "",
        ...(hasFields(shape) && { options: this.#options }),
      });
    });
    const choose = (changed: object) => {
      this.#options = { ...this.#options, ...changed };
      this.update();
    };
    const visibility = (value: string, label: string, hint: string) => html`<label class="check choice">
      <input type="radio" name="visibility" value=${value} ?checked=${(defaults.visibility === "public") === (value === "public")} />
      <span>${label}<small>${hint}</small></span>
    </label>`;
    return html`<form class="stack" @submit=${confirm}>
      <label>${texts.title}<input name="title" maxlength=${MAX_TITLE_LENGTH} placeholder=${texts.optional}
        value=${defaults.title ?? ""} /></label>
      <label>${texts.description}<input name="description" maxlength=${MAX_DESCRIPTION_LENGTH} placeholder=${texts.optional}
        value=${defaults.description ?? ""} /></label>
      <fieldset><legend class="who">${texts.whoCanJoin}</legend><div class="fields">
        <div>${visibility("invite", texts.inviteOnly, texts.inviteOnlyHint)}</div>
        <div>${visibility("public", texts.public, texts.publicHint)}</div>
      </div></fieldset>
      <div class="fields limits">
        ${passwordField({ label: texts.password, autocomplete: "new-password", placeholder: texts.optional, value: defaults.password })}
        <label>${texts.maxPlayers}<input name="maxPlayers" type="number" required min="1"
          max=${defaults.maxPlayers ?? MAX_PLAYERS} value=${defaults.maxPlayers ?? USUAL_MAX_PLAYERS} /></label>
      </div>
      <div class="stack tight">
        ${checkbox("verifiedOnly", texts.verifiedOnly, defaults.verifiedOnly)}
        ${checkbox("showToFriends", texts.showToFriends, defaults.showToFriends)}
      </div>
      ${hasFields(shape) ? html`<h3>${texts.settings}</h3>${controls(shape, { ...defaultValues(shape), ...this.#options }, choose)}` : nothing}
      <div class="actions">
        ${button(texts.cancel, this.cancel, "quiet")}<button class="primary">${isOpening ? texts.open : texts.host}</button>
      </div>
    </form>`;
  }
}
