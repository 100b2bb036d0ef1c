import { html, nothing } from "lit-html";
import type { AnyMatch } from "../events.ts";
import { MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { alertLine, button, headline, inputOf } from "../kit/widgets.ts";
import { ScreenError, texts } from "../texts.ts";
import { mayModerate } from "./moderation.ts";

/** Typing asks the host, who takes only so many lines a second. */
const SEARCH_DELAY_MS = 300;

/** The reply to `/bans --json`. */
interface Listed {
  readonly count: number;
  readonly bans: readonly { readonly id: string; readonly name: string | null; readonly reason: string }[];
}

/** `<lockstride-bans>`: for an admin, who is banned, with Unban. It asks the host, since a server keeps its list to itself. */
export class LockstrideBans extends MatchScreen {
  /** @internal */
  static override styles = `
    summary { padding: .4em 0; }
    .rows { max-height: 16em; overflow-y: auto; }
    .empty { padding: .6em 0; }`;

  #listed: Listed | undefined;
  #search = "";
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** @internal */
  protected override forget(): void {
    this.#listed = undefined;
    this.#search = "";
  }

  /** @internal */
  protected override watch(match: AnyMatch, on: Subscribe, signal: AbortSignal): void {
    on("spectators");
    on("notice", ({ kind }) => kind === "banned" && this.#askSoon(match));
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  #askSoon(match: AnyMatch): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.attempt(() => this.#ask(match)), SEARCH_DELAY_MS);
  }

  async #ask(match: AnyMatch): Promise<void> {
    if (!this.find<HTMLDetailsElement>("details")?.open) return;
    const reply = await match.console(`/bans --json ${quoted(this.#search)}`);
    if (match === this.match) this.#listed = listedIn(reply);
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    if (!mayModerate(match)) return nothing;
    const { count = 0, bans = [] } = this.#listed ?? {};
    const search = (event: Event) => {
      this.#search = inputOf(event).value.trim();
      this.#askSoon(match);
    };
    const lift = async (id: string) => {
      await match.console(`/unban --exact ${quoted(id)}`);
      await this.#ask(match);
      this.find("summary")?.focus();
    };
    const row = ({ id, name, reason }: Listed["bans"][number]) => html`<li class="row">
      <div class="grow">${headline(name ?? texts.unnamed)}${reason ? html`<small class="clip" title=${reason}>${reason}</small>` : nothing}</div>
      ${button(texts.unban, () => this.attempt(() => lift(id)), "small", texts.unbanNamed(name ?? texts.unnamed))}
    </li>`;
    const emptiness = !this.#listed ? texts.loading : this.#search ? texts.noBanFits : texts.noBans;
    return html`<details @toggle=${() => this.attempt(() => this.#ask(match))}>
      <summary>${texts.bans}</summary>
      <div class="stack tight">
        <input type="search" ?hidden=${count <= bans.length && !this.#search} aria-label=${texts.findBan}
          placeholder=${texts.findBan} maxlength="100" @input=${search} />
        <ul class="rows" aria-label=${texts.bans}>${bans.map(row).reverse()}</ul>
        <p class="empty" ?hidden=${count > 0 || this.failure !== ""}>${emptiness}</p>
        <p class="muted" ?hidden=${count <= bans.length}>${texts.andMore(count - bans.length)}</p>
        ${alertLine(this.failure)}
      </div>
    </details>`;
  }
}

function quoted(word: string): string {
  return `"${word.replace(/["“”\\]/g, "\\$&")}"`;
}

/** A refusal is a reply too. */
function listedIn(reply: string): Listed {
  try {
    const { count, bans } = JSON.parse(reply) as Listed;
    return {
      count: Number(count),
      bans: bans.map(({ id, name, reason }) => ({ id: `${id}`, name: name && `${name}`, reason: `${reason}` })),
    };
  } catch {
    throw new ScreenError(texts.bansUnknown);
  }
}
