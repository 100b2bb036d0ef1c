import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { Credentials } from "../../accounts/account.ts";
import type { GameEntry } from "../../accounts/browse.ts";
import type { AnyGame } from "../../game/types.ts";
import { MAX_SEARCH_LENGTH } from "../../wire/coordinator.ts";
import { Outage, settled } from "../kit/failure.ts";
import { toggle } from "../kit/fields.ts";
import { poll, Screen } from "../kit/screen.ts";
import {
  alertLine,
  button,
  clock,
  expander,
  headline,
  icon,
  inputOf,
  isolated,
  listOf,
  moreRows,
  PAGE_ROWS,
  submitted,
} from "../kit/widgets.ts";
import { browse, coordinatorUrl, isJoinable } from "../library.ts";
import { codeOf, explain, texts } from "../texts.ts";

const POLL_MS = 4000;
/** A long list takes several requests, so it is asked for less often. */
const REST_PER_GAME_MS = 30;
const TYPING_PAUSE_MS = 250;
const MAX_NAMES = 40;

const FILTERS = {
  withRoom: (entry: GameEntry) => entry.players.length < entry.maxPlayers,
  withoutPassword: (entry: GameEntry) => !entry.hasPassword,
  compatibleOnly: (entry: GameEntry) => entry.compatible,
  withFriends: (entry: GameEntry) => entry.friends.length > 0,
};
type Filter = keyof typeof FILTERS;

/** `<lockstride-games>`: a coordinator's public matches, and a field for a code or an address. */
export class LockstrideGames extends Screen {
  /** @internal */
  static override properties = { game: null, coordinator: null, account: null };
  /** @internal */
  static override sources = ["game", "coordinator", "account"];
  /** @internal */
  static observedAttributes = ["coordinator"];
  /** @internal */
  static override styles = `
    .filters { gap: 0 1.2em; }
    .rows { max-height: max(15em, 100dvh - 29em); margin: 0 -.6em; overflow-y: auto; }
    .rows > li { padding: .6em; }
    .friendly { background: color-mix(in srgb, var(--_good) 8%, transparent); box-shadow: inset 2px 0 var(--_good); }
    .facts { display: block; }
    .name { gap: .4em; }
    .name > span { color: var(--_muted); }
    .whole .clip { overflow-wrap: anywhere; white-space: normal; }
    .friendly:dir(rtl) { box-shadow: inset -2px 0 var(--_good); }
    .details { padding-top: .6em; overflow: hidden; justify-items: start; }
    form.row { align-items: end; }
    form.apart { padding-top: 1em; border-top: 1px solid var(--_line); }`;

  declare game: AnyGame | null;
  declare coordinator: string | URL | null;
  declare account: Credentials | null;

  #entries: GameEntry[] | undefined;
  #listFailure = "";
  #codeFailure = "";
  #needsAccount = false;
  #search = "";
  #filters = new Set<Filter>();
  #expanded: string | undefined;
  #limit = PAGE_ROWS;
  #requests = 0;
  readonly #outage = new Outage();
  #restsUntil = 0;
  #typing: ReturnType<typeof setTimeout> | undefined;

  /** @internal */
  protected override forget(): void {
    this.#entries = undefined;
    this.#needsAccount = false;
    this.#listFailure = "";
    this.#filters.delete("withFriends");
  }

  /** @internal */
  protected override listen(signal: AbortSignal): void {
    this.#restsUntil = 0;
    poll(POLL_MS, signal, () => performance.now() >= this.#restsUntil && this.#refresh());
    signal.addEventListener("abort", () => {
      clearTimeout(this.#typing);
      this.#requests++;
    });
  }

  async #refresh(): Promise<void> {
    const { game, coordinator, account } = this;
    if (!game || !coordinator) return;
    const request = ++this.#requests;
    this.#restsUntil = Number.POSITIVE_INFINITY;
    const options = { coordinator: coordinatorUrl(coordinator), search: this.#search, account: account ?? undefined };
    const [found, error] = await settled(browse(game, options));
    if (request !== this.#requests) return;
    this.#outage.note(error);
    if (account && codeOf(error) === "signed-out") this.emit("lockstride-signed-out", account);
    this.#needsAccount = codeOf(error) === "unverified";
    this.#listFailure = found || this.#needsAccount ? "" : explain(error);
    // Nobody knows whether the games of an earlier answer are still on.
    this.#entries = found && inSteadyOrder(found, this.#entries ?? []);
    this.#restsUntil = performance.now() + REST_PER_GAME_MS * (this.#entries?.length ?? 0);
    this.update();
  }

  /** @internal */
  protected view(): unknown {
    const enter = submitted((field) => {
      const target = field("target").trim();
      this.#codeFailure = isJoinable(target) ? "" : texts.notACode;
      this.update();
      if (!this.#codeFailure) this.emit("lockstride-join", { target, spectate: false });
    });
    const edit = (): void => {
      this.#codeFailure = "";
      this.update();
    };
    return html`<section class="card stack" aria-label=${texts.games}>
      ${this.coordinator ? this.#list() : nothing}
      <form class="row ${this.coordinator ? "apart" : ""}" @submit=${enter}>
        <label class="grow">${texts.codeOrAddress}<input name="target" required autocomplete="off" autocapitalize="off"
          spellcheck="false" placeholder="XXXX-XXXX-XXXX" @input=${edit} /></label>
        <button>${texts.join}</button>
      </form>
      ${alertLine(this.#codeFailure)}
    </section>`;
  }

  #list(): unknown {
    const filters = [...this.#filters].map((name) => FILTERS[name]);
    const fitting = this.#entries?.filter((entry) => filters.every((fits) => fits(entry))) ?? [];
    const offered = (Object.keys(FILTERS) as Filter[]).filter((name) => name !== "withFriends" || this.account);
    const none = this.#search || filters.length > 0 ? texts.noGamesFit : texts.noGames;
    const pending = this.#needsAccount ? texts.signInToBrowse : texts.loading;
    const search = (event: Event) => {
      this.#search = inputOf(event).value;
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.#refresh(), TYPING_PAUSE_MS);
    };
    const filter = (name: Filter) => (isOn: boolean) => {
      this.#filters[isOn ? "add" : "delete"](name);
      this.update();
    };
    return html`
      <div class="row">
        <h2 class="grow">${texts.games}</h2>
        <small role="status">${this.#entries ? texts.gamesFound(fitting.length) : nothing}</small>
      </div>
      <input type="search" aria-label=${texts.searchGames} placeholder=${texts.searchGames}
        maxlength=${MAX_SEARCH_LENGTH} ?hidden=${this.#needsAccount} @input=${search} />
      <div class="row wrap filters" ?hidden=${this.#needsAccount}>${offered.map((name) => toggle(texts[name], this.#filters.has(name), filter(name)))}</div>
      ${alertLine(this.#listFailure)}
      <ul class="rows" ?hidden=${fitting.length === 0}>
        ${repeat(
          fitting.slice(0, this.#limit),
          (entry) => entry.invite,
          (entry) => this.#row(entry),
        )}
      </ul>
      <p class="empty" ?hidden=${fitting.length > 0 || this.#listFailure}>${this.#entries ? none : pending}</p>
      ${moreRows(fitting.length - this.#limit, () => {
        this.#limit += PAGE_ROWS;
        this.update();
      })}`;
  }

  #row(entry: GameEntry): unknown {
    const { title, players, friends, compatible } = entry;
    const isOpen = this.#expanded === entry.invite;
    const join = (spectate: boolean) => () => this.emit("lockstride-join", { target: entry, spectate });
    return html`<li class=${friends.length > 0 ? "friendly" : ""}>
      <div class="row">
        <div class="grow">
          <div class="row name ${isOpen ? "whole" : ""}">
            ${headline(title)}${entry.hasPassword ? icon("lock", texts.hasPassword) : nothing}
          </div>
          <small class="facts">${texts.seats(players.length, entry.maxPlayers)} · ${entry.elapsed > 0 ? texts.played(clock(entry.elapsed)) : texts.notStarted}</small>
          ${friends.length > 0 ? html`<small class="clip good">${texts.friendsPlaying(listOf(friends))}</small>` : nothing}
          ${compatible ? nothing : html`<small class="clip warning">${texts.otherVersion(isolated(entry.version))}</small>`}
        </div>
        <button class="small" aria-label=${texts.joinNamed(title)} ?disabled=${!compatible} @click=${join(false)}>
          ${texts.join}
        </button>
        ${expander(texts.detailsOf(title), isOpen, () => {
          this.#expanded = isOpen ? undefined : entry.invite;
          this.update();
        })}
      </div>
      ${isOpen ? details(entry, join(true)) : nothing}
    </li>`;
  }
}

function details({ description, players, tags, compatible }: GameEntry, watch: () => void): unknown {
  const more = players.length > MAX_NAMES ? texts.andMore(players.length - MAX_NAMES) : "";
  return html`<div class="details stack tight">
    <p dir="auto" ?hidden=${!description}>${description}</p>
    <p class="muted" ?hidden=${players.length === 0}>${texts.fieldValue(texts.players, listOf(players.slice(0, MAX_NAMES)))} ${more}</p>
    <p class="row wrap" ?hidden=${tags.length === 0}>${tags.map((tag) => html`<bdi class="badge">${tag}</bdi>`)}</p>
    ${compatible ? button(texts.watch, watch, "small") : nothing}
  </div>`;
}

/** Rows that are shown keep their order, so that none moves from under the pointer or the focus. New ones follow, friends' first. */
function inSteadyOrder(found: GameEntry[], shown: GameEntry[]): GameEntry[] {
  const places = new Map(shown.map(({ invite }, place) => [invite, place]));
  const placeOf = ({ invite, friends }: GameEntry) => places.get(invite) ?? shown.length + (friends.length > 0 ? 0 : 1);
  return found.sort((a, b) => placeOf(a) - placeOf(b));
}
