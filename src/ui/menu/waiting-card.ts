// The card that shows while a player waits to get into a match.

import { html, nothing } from "lit-html";
import { button } from "../kit/widgets.ts";
import { texts } from "../texts.ts";

export const WAITING_STYLES = `
  .card { box-shadow: 0 12px 40px #0005; }
  progress:indeterminate { background: linear-gradient(90deg, transparent, var(--_accent), transparent) 50% 0 / 40% no-repeat var(--_line); animation: sweep 1.3s linear infinite; }
  progress:indeterminate::-webkit-progress-bar { background: none; }
  progress:indeterminate::-moz-progress-bar { background: none; }
  @keyframes sweep { from { background-position: -70% 0; } to { background-position: 170% 0; } }`;

interface Wait {
  readonly title: string;
  /** A screen reader announces each change of this. */
  readonly doing: string;
  /** These change too often to be announced. */
  readonly figures: string;
  /** Without one, the bar only shows that something goes on. */
  readonly fraction?: number | undefined;
  cancel(): void;
}

/** Give the focus to its `section`, and not to the button, which an Enter that is still held would press. */
export function waitingCard({ title, doing, figures, fraction, cancel }: Wait): unknown {
  return html`<section part="dialog" class="card stack" tabindex="-1" aria-labelledby="label"
    @keydown=${({ key }: KeyboardEvent) => key === "Escape" && cancel()}>
    <h2 id="label">${title}</h2>
    <progress aria-label=${doing} value=${fraction ?? nothing}></progress>
    <div class="row">
      <div class="grow"><p class="muted" role="status">${doing}</p><small>${figures}</small></div>
      ${button(texts.cancel, cancel)}
    </div>
  </section>`;
}
