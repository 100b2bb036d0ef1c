import { html, nothing } from "lit-html";
import type { ErrorCode } from "../../base/errors.ts";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "../../wire/passwords.ts";
import { AskingScreen } from "../kit/asking-screen.ts";
import { copy } from "../kit/copy.ts";
import { Failure } from "../kit/failure.ts";
import { PASSWORD_STYLES, passwordField } from "../kit/password-field.ts";
import { button, download, inputOf } from "../kit/widgets.ts";
import { ScreenError, texts } from "../texts.ts";

export function newPasswordField(name: string, label: string): unknown {
  return passwordField({ name, label, autocomplete: "new-password", rule: texts.passwordRule(MIN_PASSWORD_LENGTH) });
}

export function checkNewPassword(password: string): string {
  if (password.length >= MIN_PASSWORD_LENGTH && password.length <= MAX_PASSWORD_LENGTH) return password;
  throw new ScreenError(texts.passwordLength(MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH));
}

/** A dialog that sends a password to the coordinator, and may get a recovery code to show. */
export abstract class AccountDialog<Answer> extends AskingScreen<Answer> {
  /** @internal */
  static override styles = `${PASSWORD_STYLES}
    .others { justify-content: start; gap: 0 .2em; margin: -.4em -.75em; }
    .others button.quiet { color: var(--_accent); }
    input.code { font-family: ui-monospace, monospace; letter-spacing: .03em; }
    input.code[readonly] { font-size: 1.15em; text-align: center; }`;

  /** @internal */
  protected isBusy = false;
  /** @internal */
  protected failure: Failure | undefined;
  #copied: { readonly code: string; readonly isDone: boolean } | undefined;

  /** @internal One request at a time. `own` is as for `explain`. */
  protected async request(act: () => Promise<void>, own: Partial<Record<ErrorCode, string>>): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    this.failure = undefined;
    this.update();
    await act().catch((error) => {
      this.failure = new Failure(error, own);
    });
    this.isBusy = false;
    this.draw();
    this.find(".alert:not(:empty)")?.scrollIntoView({ block: "nearest" });
  }

  /** @internal Goes to another form of the dialog. */
  protected turn(change: () => void): void {
    change();
    this.failure = undefined;
    this.draw();
    const fields = [...this.find("dialog")!.querySelectorAll<HTMLInputElement>("input[required]")];
    (fields.find(({ value }) => !value) ?? fields[0] ?? this.find("dialog"))?.focus();
  }

  /** @internal */
  protected codeView(username: string, code: string, news: string, done: () => void): unknown {
    const copied = this.#copied?.code === code ? this.#copied : undefined;
    const copyCode = async (): Promise<void> => {
      this.#copied = { code, isDone: await copy(this.find<HTMLInputElement>(".code")!) };
      this.update();
    };
    const save = (): void =>
      download("recovery-code.txt", new TextEncoder().encode(texts.recoveryFile(username, code)));
    return html`
      <p ?hidden=${!news}>${news}</p>
      <p class="muted">${texts.recoveryCodeHint}</p>
      <label>${texts.recoveryCode}<input class="code" dir="ltr" readonly .value=${code}
        @focus=${(event: Event) => inputOf(event).select()} /></label>
      <small role="status">${copied ? (copied.isDone ? texts.copied : texts.copyByHand) : nothing}</small>
      <div class="row wrap">${button(texts.copyCode, copyCode)}${button(texts.downloadCode, save)}</div>
      <div class="actions">${button(texts.codeIsSaved, done, "primary")}</div>`;
  }
}
