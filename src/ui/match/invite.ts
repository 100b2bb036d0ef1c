import { html, nothing } from "lit-html";
import { copy } from "../kit/copy.ts";
import { Screen } from "../kit/screen.ts";
import { icon, inputOf } from "../kit/widgets.ts";
import { linkTo } from "../tab/session.ts";
import { texts } from "../texts.ts";

const COPIED_MS = 2000;

/** `<lockstride-invite>`: a match's code and link, to copy. */
export class LockstrideInvite extends Screen {
  /** @internal */
  static override properties = { code: null, link: null };
  /** @internal */
  static observedAttributes = ["code", "link"];
  /** @internal */
  static override styles = `
    .row { align-items: end; }
    #code { font: 650 1em ui-monospace, monospace; letter-spacing: .08em; }
    input { text-overflow: ellipsis; }
    button { min-width: 7.8em; }`;

  declare code: string | null;
  /** Default: this page's address with `?join=` and the code. */
  declare link: string | null;

  #last: { id: string; isCopied: boolean } | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  async #copy(id: string): Promise<void> {
    const isCopied = await copy(this.find<HTMLInputElement>(`#${id}`)!);
    this.#show({ id, isCopied });
    clearTimeout(this.#timer);
    if (isCopied) this.#timer = setTimeout(() => this.#show(undefined), COPIED_MS);
  }

  #show(last: { id: string; isCopied: boolean } | undefined): void {
    this.#last = last;
    this.update();
  }

  /** @internal */
  protected view(): unknown {
    const last = this.#last;
    const row = (id: string, label: string, value: string | null, action: string) => {
      const face =
        last?.id === id && last.isCopied ? html`<span class="good">${icon("check")}</span>${texts.copied}` : action;
      return html`<div class="row" ?hidden=${!value}>
        <label class="grow">${label}<input id=${id} dir="ltr" readonly .value=${value ?? ""} @focus=${(event: Event) => inputOf(event).select()} /></label>
        <button aria-label=${action} @click=${() => this.#copy(id)}>${face}</button>
      </div>`;
    };
    return html`<div class="stack tight">
      ${row("code", texts.inviteCode, this.code, texts.copyCode)}
      ${row("link", texts.inviteLink, this.link ?? (this.code && linkTo(this.code)), texts.copyLink)}
      <small role="status" class=${last?.isCopied ? "unseen" : ""}>${last ? (last.isCopied ? texts.copied : texts.copyByHand) : nothing}</small>
    </div>`;
  }
}
