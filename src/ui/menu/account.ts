import { html } from "lit-html";
import type { Account } from "../../accounts/account.ts";
import { dialog } from "../kit/dialog.ts";
import { passwordField } from "../kit/password-field.ts";
import { alertLine, button, submitted } from "../kit/widgets.ts";
import { codeOf, texts } from "../texts.ts";
import { AccountDialog, checkNewPassword, newPasswordField } from "./account-dialog.ts";

type Task = "password" | "recovery-code";

/** `<lockstride-account>`: the dialog for changing one's password, or getting a new recovery code. */
export class LockstrideAccount extends AccountDialog<never> {
  /** @internal */
  static override properties = { account: null };

  declare account: Account | null;

  #task: Task = "password";
  #made: { readonly code: string; readonly news: string } | undefined;

  /** Resolves when the player closes it. */
  async ask(task: Task = "password"): Promise<void> {
    this.#task = task;
    this.failure = undefined;
    await this.question.ask();
    this.#made = undefined;
  }

  async #send(account: Account, field: (name: string) => string): Promise<void> {
    const isChange = this.#task === "password";
    try {
      const code = await (isChange
        ? account.changePassword(field("password"), checkNewPassword(field("newPassword")))
        : account.newRecoveryCode(field("password")));
      if (!code) return this.cancel();
      // The old code is void, so the new one is shown even to a player who has cancelled meanwhile.
      if (!this.question.isOpen) void this.ask();
      this.turn(() => {
        this.#made = { code, news: isChange ? `${texts.passwordChanged} ${texts.earlierCodeIsVoid}` : "" };
      });
    } catch (error) {
      if (codeOf(error) === "signed-out") this.emit("lockstride-signed-out", account);
      throw error;
    }
  }

  /** @internal */
  protected view(): unknown {
    const { account } = this;
    const made = this.#made;
    if (!account && this.question.isOpen) queueMicrotask(this.cancel);
    const action = this.#task === "password" ? texts.changePassword : texts.newRecoveryCode;
    return dialog({
      title: account !== null && this.question.isOpen && (made ? texts.saveRecoveryCode : action),
      body: () => (made ? this.codeView(account!.username, made.code, made.news, this.cancel) : this.#form(account!)),
      onCancel: this.cancel,
    });
  }

  #form(account: Account): unknown {
    const isChange = this.#task === "password";
    const send = submitted((field) =>
      this.request(() => this.#send(account, field), { "not-allowed": texts.steamAccount }),
    );
    const other = (): void =>
      this.turn(() => {
        this.#task = isChange ? "recovery-code" : "password";
      });
    // The username tells a password manager whose password this is.
    return html`<form class="stack" @submit=${send}>
      <input hidden autocomplete="username" .value=${account.username} />
      ${passwordField({ label: texts.currentPassword, autocomplete: "current-password" })}
      ${isChange ? newPasswordField("newPassword", texts.newPassword) : html`<p class="muted">${texts.newRecoveryCodeHint}</p>`}
      ${alertLine(this.failure?.text ?? "")}
      <div class="actions others">${button(isChange ? texts.newRecoveryCode : texts.changePassword, other, "quiet small")}</div>
      <div class="actions">
        ${button(texts.cancel, this.cancel, "quiet")}
        <button class="primary" aria-disabled=${this.isBusy}>${isChange ? texts.changePassword : texts.getRecoveryCode}</button>
      </div>
    </form>`;
  }
}
