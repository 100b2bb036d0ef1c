import { html, nothing } from "lit-html";
import type { Account } from "../../accounts/account.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import { steady } from "../kit/steady.ts";
import { alertLine, button, headline, icon, inputOf } from "../kit/widgets.ts";
import { playerName, setPlayerName } from "../tab/name.ts";
import { texts } from "../texts.ts";

export const MENU_STYLES = `
  :host { display: contents; }
  .page, .veil { position: fixed; inset: 0; z-index: 1001; }
  .page { padding: clamp(1.5em, 8vh, 5em) .9em 2em; overflow-y: auto; background: var(--_backdrop); }
  .veil { display: grid; place-content: center; grid-template-columns: min(29em, 100% - 1.5em); background: #05070bb3; }
  .columns { display: grid; grid-template-columns: min(21em, 42%) minmax(0, 1fr); align-items: start; gap: 1.1em; max-width: 66em; margin: auto; }
  header, footer, .failure { grid-column: 1 / -1; }
  header { margin-bottom: .5em; }
  h1 { font-size: 2.4em; font-weight: 750; letter-spacing: -.02em; line-height: 1.1; }
  h1::first-letter { text-transform: uppercase; }
  footer { color: var(--_muted); text-align: center; }
  .player { align-items: end; }
  .account { gap: .4em; font-size: 1.1em; }
  .even > button { flex: auto; }
  .failure > p:not(:empty) { flex: 1 1 14em; }
  @media (max-height: 480px) { .page { padding-top: 1em; } header { margin-bottom: 0; } }
  @media (max-width: 660px) { .columns { grid-template-columns: minmax(0, 1fr); } .own { display: contents; } lockstride-friends, footer { order: 1; } }`;

interface Standing {
  readonly account: Account | null;
  readonly hasAccounts: boolean;
  readonly needsLogin: boolean;
  readonly wasSignedOut: boolean;
  readonly lacksPassword: boolean;
  readonly lacksCode: boolean;
  signIn(): unknown;
  signOut(): unknown;
  manage(task?: "recovery-code"): unknown;
}

/** Who the player is. */
export function playerCard(standing: Standing): unknown {
  const { account, hasAccounts, needsLogin, wasSignedOut, lacksPassword, lacksCode, signIn, signOut, manage } =
    standing;
  if (account) {
    return html`<div class="stack tight">
      <div class="row account">${headline(account.username)}${icon("verified", texts.verified)}</div>
      <div class="row wrap even">${lacksPassword ? nothing : button(texts.account, () => manage())}${button(texts.signOut, signOut)}</div>
      <p class="warning" ?hidden=${!lacksCode}>${texts.noRecoveryCode}</p>
      ${lacksCode ? button(texts.getRecoveryCode, () => manage("recovery-code")) : nothing}
    </div>`;
  }
  const warning = wasSignedOut ? texts.wasSignedOut : needsLogin && texts.accountRequired;
  return html`
    <div class="row player">
      <label class="grow">${texts.yourName}<input maxlength=${MAX_NAME_LENGTH} autocomplete="nickname" spellcheck="false"
        .value=${steady(playerName())} @input=${(event: Event) => setPlayerName(inputOf(event).value)} /></label>
      ${hasAccounts ? button(texts.signIn, signIn) : nothing}
    </div>
    <p class="warning" role="status">${warning || nothing}</p>`;
}

/** Why the last attempt to get into a match failed. A failure without a text is an outage that has ended. */
export function failureLine(text: string, tryAgain: (() => unknown) | undefined): unknown {
  return html`<div class="row wrap failure ${text || tryAgain ? "" : "unseen"}">
    ${alertLine(text)}
    ${tryAgain && !text ? html`<p class="good" role="status">${texts.backOnline}</p>` : nothing}
    ${tryAgain ? button(texts.tryAgain, tryAgain) : nothing}
  </div>`;
}
