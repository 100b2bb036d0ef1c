import { html, nothing } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { repeat } from "lit-html/directives/repeat.js";
import type { MatchNotice } from "../../match/match.ts";
import { MAX_CHAT_LENGTH } from "../../wire/limits.ts";
import type { AnyMatch } from "../events.ts";
import { type Line, MatchHistory } from "../kit/match-history.ts";
import { MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { steady } from "../kit/steady.ts";
import { alertLine, icon, isolated, listOf, submitted } from "../kit/widgets.ts";
import { ScreenError, texts } from "../texts.ts";

const AT_END_WITHIN_PX = 24;

interface Addressee {
  readonly seat: number;
  readonly name: string;
}

/** `<lockstride-chat>`: chat, whispers, the console, and who comes and goes. With the attribute `overlay`, lines fade and sending gives the keys back. */
export class LockstrideChat extends MatchScreen {
  /** @internal */
  static override styles = `
    :host { display: flex; flex-direction: column; gap: .6em; }
    .log { flex: 1 1 12em; min-height: 0; overflow: hidden auto; }
    .log p { padding: .12em 0; overflow: hidden; white-space: pre-wrap; }
    b { font-weight: 650; }
    .whisper .text { font-style: italic; }
    form.row { gap: .4em; }
    select { flex: none; width: 7.2em; padding: 0 .3em; }
    button { padding: 0 .65em; }
    :host([overlay]) .log { flex: 0 1 auto; max-height: min(15em, 35vh); }
    :host([overlay]) form { pointer-events: auto; }
    :host([overlay]:focus-within) { padding: .6em; margin: -.6em; border-radius: var(--_radius); background: var(--_surface); pointer-events: auto; }
    :host([overlay]) .log p { animation: fade .6s 12s forwards; }
    :host([overlay]:focus-within) .log p { opacity: 1 !important; }
    :host([overlay]:not(:focus-within)) {
      .log { scrollbar-width: none; }
      .log p { width: fit-content; margin-top: 2px; padding: .15em .55em; border-radius: calc(var(--_radius) * .6); background: color-mix(in srgb, var(--_surface) 85%, transparent); }
      form { width: 9em; opacity: .8; }
      select:not(.whispering), button { display: none; }
      form:has(.whispering) { width: 16.6em; }
    }
    @keyframes fade { to { opacity: 0; } }
    @media (prefers-reduced-motion: reduce) { :host([overlay]) .log p { animation: fade 0s 12s forwards !important; } }`;

  #to: Addressee | undefined;
  #others: Addressee[] = [];
  #isAtEnd = true;

  /** Puts the cursor into the field. */
  override focus(): void {
    this.draw();
    this.find("input")?.focus();
  }

  /** Addresses the next lines to this seat alone, or with `null` to everyone. */
  whisperTo(seat: number | null): void {
    this.#to = this.match?.players.find((player) => player.seat === seat);
    this.focus();
  }

  /** @internal */
  protected override forget(): void {
    this.#to = undefined;
    this.#isAtEnd = true;
  }

  /** @internal */
  protected override watch(match: AnyMatch, on: Subscribe, signal: AbortSignal): void {
    const takeNames = (players: AnyMatch["players"]) => {
      this.#others = players.filter(({ seat, computer }) => !computer && seat !== match.seat);
    };
    takeNames(match.players);
    on("players", takeNames);
    on("chat");
    on("notice");
    const resizes = new ResizeObserver(() => this.#keepAtEnd());
    resizes.observe(this);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  /** @internal */
  protected override draw(): void {
    super.draw();
    this.#keepAtEnd();
  }

  #keepAtEnd(): void {
    const isRead = !this.#isAtEnd && (!this.hasAttribute("overlay") || this.matches(":focus-within"));
    if (!isRead) this.find(".log")?.scrollTo({ top: 2 ** 24 });
  }

  #send(match: AnyMatch, field: HTMLInputElement): void {
    const to = this.#to;
    // What was meant for one player must never go to everyone instead.
    if (to && !this.#others.some(({ seat }) => seat === to.seat))
      throw new ScreenError(texts.hasLeft(isolated(to.name)));
    const text = field.value.trim();
    if (text) match.chat(text, to && !text.startsWith("/") ? [to.seat] : undefined);
    field.value = "";
    this.#isAtEnd = true;
    if (this.hasAttribute("overlay")) this.find(":focus")?.blur();
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    const send = submitted(() => this.attempt(() => this.#send(match, this.find("input")!)));
    const scrolled = ({ target }: Event) => {
      const { scrollHeight, scrollTop, clientHeight } = target as Element;
      this.#isAtEnd = scrollHeight - scrollTop - clientHeight < AT_END_WITHIN_PX;
    };
    const address = ({ target }: Event) => {
      this.#to = this.#others.find(({ seat }) => `${seat}` === (target as HTMLSelectElement).value);
      this.update();
    };
    // Safari does not focus a clicked button, and without the focus the overlay hides it.
    const keepFocus = (event: Event) => event.preventDefault();
    const leave = ({ key }: KeyboardEvent) => key === "Escape" && this.find(":focus")?.blur();
    return html`
      <div class="log" role="log" tabindex="0" aria-label=${texts.chat} @scroll=${scrolled}>
        ${repeat(
          MatchHistory.of(match).lines,
          (line) => line,
          (line) => ("kind" in line ? noticeView(line) : lineView(line, match.seat)),
        )}
      </div>
      ${alertLine(this.failure)}
      <form class="row" ?hidden=${match.status === "closed"} @submit=${send} @keydown=${leave}>
        <input aria-label=${texts.message} placeholder=${texts.message} maxlength=${MAX_CHAT_LENGTH} autocomplete="off" enterkeyhint="send" />
        <select class=${this.#to ? "whispering accent" : ""} aria-label=${texts.sendTo} @change=${address}>
          <option value="" .selected=${steady(!this.#to)}>${texts.everyone}</option>
          ${guard([this.#others, this.#to], () => this.#addressees())}
        </select>
        <button aria-label=${texts.send} @mousedown=${keepFocus}>${icon("send")}</button>
      </form>`;
  }

  #addressees(): unknown {
    const to = this.#to;
    const hasLeft = to && !this.#others.some(({ seat }) => seat === to.seat);
    return repeat(
      hasLeft ? [...this.#others, to] : this.#others,
      ({ seat }) => seat,
      ({ seat, name }) => html`<option value=${seat} .selected=${steady(seat === to?.seat)}>${name}</option>`,
    );
  }
}

function noticeView({ kind, name, seat }: MatchNotice): unknown {
  const text = kind === "joined" && seat === null ? texts["notice.watching"] : texts[`notice.${kind}`];
  return html`<p class="muted notice">${text(isolated(name))}</p>`;
}

function lineView({ seat, name, text, addressees }: Line, ownSeat: number | null): unknown {
  if (seat === null && name === "") return html`<p class="muted">${text}</p>`;
  const isOwn = seat !== null && seat === ownSeat;
  const names = addressees?.map((to) => (to.seat === ownSeat ? texts.whisperedYou : (to.name ?? texts.seat(to.seat))));
  const note = names ? texts.whisperTo(listOf(names)) : seat === null && texts.spectator;
  const author = html`<b class=${isOwn ? "accent" : "warning"}><bdi>${name}</bdi></b>`;
  const aside = note ? html` <small>(${note})</small>` : nothing;
  return html`<p class=${addressees ? "whisper" : ""}>${author}${aside} <bdi class="text">${text}</bdi></p>`;
}
