import { html, nothing } from "lit-html";
import type { JoinProgress } from "../../options/options.ts";
import { Screen } from "../kit/screen.ts";
import { button } from "../kit/widgets.ts";
import { texts } from "../texts.ts";

/** `<lockstride-progress>`: how far a join has come, and a button to give it up. */
export class LockstrideProgress extends Screen {
  /** @internal */
  static override properties = { progress: null, label: "" };
  /** @internal */
  static observedAttributes = ["label"];
  /** @internal */
  static override styles = `
    .card { box-shadow: 0 12px 40px #0005; }
    progress:indeterminate { background: linear-gradient(90deg, transparent, var(--_accent), transparent) 50% 0 / 40% no-repeat var(--_line); animation: sweep 1.3s linear infinite; }
    progress:indeterminate::-webkit-progress-bar { background: none; }
    progress:indeterminate::-moz-progress-bar { background: none; }
    @keyframes sweep { from { background-position: -70% 0; } to { background-position: 170% 0; } }`;

  /** What `onProgress` got last. */
  declare progress: JoinProgress | null;
  declare label: string;

  override focus(): void {
    this.draw();
    // Not the button, which an Enter that is still held would press.
    this.find("section")?.focus();
  }

  /** @internal */
  protected view(): unknown {
    const { stage = "connecting", fraction = 0 } = this.progress ?? {};
    const doing = { connecting: texts.connecting, downloading: texts.downloading, "catching-up": texts.catchingUp }[
      stage
    ];
    const cancel = () => this.emit("lockstride-cancel", null);
    const isMeasured = stage !== "connecting";
    return html`<section part="dialog" class="card stack" tabindex="-1" aria-labelledby="label"
      @keydown=${({ key }: KeyboardEvent) => key === "Escape" && cancel()}>
      <h2 id="label">${this.label || texts.joining(undefined)}</h2>
      <progress aria-label=${doing} value=${isMeasured ? fraction : nothing}></progress>
      <div class="row">
        <span class="muted" role="status">${doing}</span>
        <small class="grow">${isMeasured ? `${Math.round(fraction * 100)}%` : nothing}</small>
        ${button(texts.cancel, cancel)}
      </div>
    </section>`;
  }
}
