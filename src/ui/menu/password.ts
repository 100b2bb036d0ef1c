import { html } from "lit-html";
import { AskingScreen } from "../kit/asking-screen.ts";
import { dialog } from "../kit/dialog.ts";
import { PASSWORD_STYLES, passwordField } from "../kit/password-field.ts";
import { alertLine, button, submitted } from "../kit/widgets.ts";
import { texts } from "../texts.ts";

/** `<lockstride-password>`: asks for a match's password. */
export class LockstridePassword extends AskingScreen<string> {
  /** @internal */
  static override styles = PASSWORD_STYLES;

  #wasWrong = false;

  /** Resolves to `null` if the player cancels. */
  ask(wasWrong = false): Promise<string | null> {
    this.#wasWrong = wasWrong;
    return this.question.ask();
  }

  /** @internal */
  protected view(): unknown {
    const confirm = submitted((field) => this.question.answer(field("password")));
    const body = () => html`<form class="stack" @submit=${confirm}>
      ${passwordField({ label: texts.password, autocomplete: "off" })}
      ${alertLine(this.#wasWrong ? texts.wrongPassword : "")}
      <div class="actions">${button(texts.cancel, this.cancel, "quiet")}<button class="primary">${texts.join}</button></div>
    </form>`;
    return dialog({ title: this.question.isOpen && texts.passwordTitle, body, onCancel: this.cancel });
  }
}
