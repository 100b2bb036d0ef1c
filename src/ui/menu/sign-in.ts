import { html, nothing } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import type { Account } from "../../accounts/account.ts";
import { unloadable } from "../../platform/browser/fetching.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import { dialog } from "../kit/dialog.ts";
import { Failure } from "../kit/failure.ts";
import { passwordField } from "../kit/password-field.ts";
import { alertLine, button, checkbox, submitted } from "../kit/widgets.ts";
import { coordinatorUrl, signIn, signUp, type Terms, termsOf } from "../library.ts";
import { takeDiscordReturn } from "../tab/discord-return.ts";
import { texts } from "../texts.ts";
import { AccountDialog, checkNewPassword, newPasswordField } from "./account-dialog.ts";

/** A player who has just signed in. */
export interface SignedIn {
  readonly account: Account;
  /** They asked to stay signed in on this device. */
  readonly stay: boolean;
}

/** Each is also the key of its title. */
type Form = "signIn" | "signUp" | "resetPassword";

/** `<lockstride-sign-in>`: the dialog for signing in, making an account, or resetting a forgotten password. */
export class LockstrideSignIn extends AccountDialog<SignedIn> {
  /** @internal */
  static override properties = { coordinator: null };
  /** @internal */
  static observedAttributes = ["coordinator"];

  declare coordinator: string | URL | null;

  #form: Form = "signIn";
  #reason = "";
  #terms: Terms | undefined;
  #discordButton: unknown;
  /** A player who is in, and has yet to see their recovery code. It is shown even if they cancelled meanwhile. */
  #admitted: (SignedIn & { readonly news: string }) | undefined;

  /** `reason` tells the player why. Resolves to `null` if they cancel, and by itself on a page that has come back from Discord. */
  ask(reason = ""): Promise<SignedIn | null> {
    this.#reason = reason;
    this.failure = undefined;
    this.#form = "signIn";
    const coordinator = coordinatorUrl(this.coordinator);
    void termsOf(coordinator).then(async (terms) => {
      this.#discordButton = undefined;
      if (terms?.discord)
        await this.#offerDiscord(terms.discord, coordinator!).catch((error) => (this.failure = new Failure(error)));
      this.#terms = terms ?? { needsLogin: false, hasSignUp: true, discord: undefined };
      this.update();
    });
    const answer = this.question.ask();
    const returned = takeDiscordReturn(coordinator);
    if (returned) {
      void this.request(async () => this.question.answer(await returned), { "wrong-password": texts.discordRefused });
    }
    return answer;
  }

  async #offerDiscord(terms: unknown, coordinator: string): Promise<void> {
    const { discordButton } = await import("./discord.ts").catch(unloadable);
    const stays = (): boolean => this.find<HTMLInputElement>("[name=stay]")!.checked;
    this.#discordButton = discordButton(terms, coordinator, stays, (leave) => this.request(leave, {}));
  }

  async #enter(field: (name: string) => string): Promise<void> {
    const form = this.#form;
    const who = { coordinator: coordinatorUrl(this.coordinator) ?? "", username: field("username").trim() };
    const password = form === "signIn" ? field("password") : checkNewPassword(field("password"));
    const account = await (form === "resetPassword"
      ? signIn({ ...who, recoveryCode: field("recoveryCode"), newPassword: password })
      : (form === "signUp" ? signUp : signIn)({ ...who, password }));
    const stay = field("stay") !== "";
    if (!account.recoveryCode) return this.question.answer({ account, stay });
    const news = form === "resetPassword" ? `${texts.passwordChanged} ${texts.earlierCodeIsVoid}` : "";
    this.turn(() => {
      this.#admitted = { account, stay, news };
    });
  }

  /** @internal */
  protected view(): unknown {
    const admitted = this.#admitted;
    if (!admitted) {
      const title = this.question.isOpen && texts[this.#form];
      return dialog({ title, body: () => this.#fields(), onCancel: this.cancel });
    }
    const { account, stay, news } = admitted;
    const done = (): void => {
      this.#admitted = undefined;
      this.question.answer({ account, stay });
    };
    const body = (): unknown => this.codeView(account.username, account.recoveryCode!, news, done);
    return dialog({ title: texts.saveRecoveryCode, body, onCancel: done });
  }

  #fields(): unknown {
    const form = this.#form;
    const isReset = form === "resetPassword";
    const wrong = isReset ? texts.wrongRecovery : texts.wrongSignIn;
    const own = {
      "wrong-password": wrong,
      ...(form === "signUp" && { "invalid-option": texts.badUsername(MAX_NAME_LENGTH), "not-allowed": texts.noSignUp }),
    };
    const link = (label: string, to: Form): unknown =>
      button(label, () => this.turn(() => (this.#form = to)), "quiet small");
    const password =
      form === "signIn"
        ? passwordField({ label: texts.password, autocomplete: "current-password" })
        : newPasswordField("password", isReset ? texts.newPassword : texts.password);
    const hint = isReset ? texts.resetHint : this.#reason;
    const toSignUp = this.#terms?.hasSignUp ? link(texts.toSignUp, "signUp") : nothing;
    // Keyed, so that a forgotten password which was tried does not become the new one.
    return html`<form class="stack" @submit=${submitted((field) => this.request(() => this.#enter(field), own))}>
      <p class="muted" ?hidden=${!hint}>${hint}</p>
      <div>
        <label>${texts.username}<input name="username" required autocomplete="username" autocapitalize="off" spellcheck="false"
          aria-describedby="name-rule" /></label>
        <small class="rule" id="name-rule">${form === "signUp" ? texts.usernameRule(MAX_NAME_LENGTH) : nothing}</small>
      </div>
      ${isReset ? codeField() : nothing}
      ${keyed(isReset, password)}
      ${checkbox("stay", texts.staySignedIn)}
      ${isReset ? nothing : this.#discordButton}
      ${alertLine(this.failure?.text ?? "")}
      <div class="actions others">
        ${form === "signIn" ? [toSignUp, link(texts.forgotPassword, "resetPassword")] : link(isReset ? texts.backToSignIn : texts.toSignIn, "signIn")}
      </div>
      <div class="actions">
        ${button(texts.cancel, this.cancel, "quiet")}<button class="primary" aria-disabled=${this.isBusy}>${texts[form]}</button>
      </div>
    </form>`;
  }
}

function codeField(): unknown {
  return html`<label>${texts.recoveryCode}<input name="recoveryCode" class="code" dir="ltr" required autocomplete="off"
    autocapitalize="characters" spellcheck="false" placeholder="XXXX-XXXX-XXXX-XXXX-XXXX" /></label>`;
}
