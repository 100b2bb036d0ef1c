import { html, nothing } from "lit-html";
import { texts } from "../texts.ts";

export const PASSWORD_STYLES = `
  .secret { position: relative; }
  .secret input { padding-inline-end: 4.5em; }
  .secret input::-ms-reveal { display: none; }
  .secret button { position: absolute; inset-block-end: 0; inset-inline-end: 0; padding: 0 .8em; }
  .secret button.quiet:hover { background: none; }
  .secret:has([type="password"]) .hide, .secret:has([type="text"]) .show { display: none; }
  .rule { display: block; margin-top: .3em; }`;

interface PasswordField {
  readonly name?: string;
  readonly label: string;
  readonly autocomplete: "current-password" | "new-password" | "off";
  /** Told under the field, before anything is typed. */
  readonly rule?: string | undefined;
  /** With one, the field may stay empty. */
  readonly placeholder?: string;
  readonly value?: string | undefined;
}

/** A field whose text the player can choose to see. */
export function passwordField({
  name = "password",
  label,
  autocomplete,
  rule,
  placeholder,
  value,
}: PasswordField): unknown {
  const toggle = ({ currentTarget }: Event): void => {
    const input = (currentTarget as Element).parentElement!.querySelector("input")!;
    input.type = input.type === "password" ? "text" : "password";
  };
  // A phone's keyboard would close with the focus.
  const keepFocus = (event: Event): void => event.preventDefault();
  return html`<div>
    <div class="secret">
      <label>${label}<input name=${name} type="password" ?required=${placeholder === undefined} autocomplete=${autocomplete}
        placeholder=${placeholder ?? nothing} value=${value ?? nothing} aria-describedby=${rule ? `${name}-rule` : nothing}
        autocapitalize="off" autocorrect="off" spellcheck="false" /></label>
      <button type="button" class="quiet" @mousedown=${keepFocus} @click=${toggle}>
        <span class="show">${texts.showPassword}</span><span class="hide">${texts.hidePassword}</span>
      </button>
    </div>
    ${rule ? html`<small class="rule" id="${name}-rule">${rule}</small>` : nothing}
  </div>`;
}
