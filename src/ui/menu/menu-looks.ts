import { html, nothing } from "lit-html";
import type { Account } from "../../match/account.ts";
import { MAX_NAME_LENGTH } from "../../wire/limits.ts";
import { steady } from "../kit/steady.ts";
import { button, headline, icon, inputOf } from "../kit/widgets.ts";
import { playerName, setPlayerName } from "../tab/name.ts";
import { texts } from "../texts.ts";

export const MENU_STYLES = `
  :host { display: contents; }
  .page, .veil { position: fixed; inset: 0; z-index: 1001; }
  .page { padding: clamp(1.5em, 8vh, 5em) .9em 2em; overflow-y: auto; background: var(--_backdrop); }
  .veil { display: grid; place-content: center; grid-template-columns: min(29em, 100% - 1.5em); background: #05070bb3; }
  .columns { display: grid; grid-template-columns: 21em minmax(0, 1fr); align-items: start; gap: 1.1em; max-width: 66em; margin: auto; }
  header, footer, .columns > .alert { grid-column: 1 / -1; }
  header { margin-bottom: .5em; }
  h1 { font-size: 2.4em; font-weight: 750; letter-spacing: -.02em; line-height: 1.1; }
  h1::first-letter { text-transform: uppercase; }
  footer { color: var(--_muted); text-align: center; }
  .player { align-items: end; }
  .account { gap: .4em; min-height: 2.55em; font-size: 1.1em; }
  @media (max-width: 760px) { .columns { grid-template-columns: minmax(0, 1fr); } .own { display: contents; } lockstride-friends, footer { order: 1; } }`;

/** Who the player is. Without `onSigning` there are no accounts. */
export function playerCard(account: Account | null, needsLogin: boolean, onSigning?: () => unknown): unknown {
  const who = account
    ? html`<div class="grow row account">${headline(account.username)}${icon("verified", texts.verified)}</div>`
    : html`<label class="grow">${texts.yourName}<input maxlength=${MAX_NAME_LENGTH} autocomplete="nickname" spellcheck="false"
        .value=${steady(playerName())} @input=${(event: Event) => setPlayerName(inputOf(event).value)} /></label>`;
  return html`
    <div class="row player">${who}${onSigning ? button(account ? texts.signOut : texts.signIn, onSigning) : nothing}</div>
    <p class="warning" ?hidden=${!needsLogin || account}>${texts.accountRequired}</p>`;
}
