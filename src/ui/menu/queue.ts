import { html } from "lit-html";
import type { AnyGame } from "../../game/types.ts";
import type { Match } from "../../match/match.ts";
import type { FindMatchOptions, SearchProgress } from "../../options/queues.ts";
import { Screen } from "../kit/screen.ts";
import { alertLine } from "../kit/widgets.ts";
import { codeOf, explain } from "../texts.ts";
import { fetchSearching, JUST_BEGUN, type Searching } from "./search.ts";
import { WAITING_STYLES } from "./waiting-card.ts";

/** `<lockstride-queue>`: the wait for a match, and a button to give it up. */
export class LockstrideQueue extends Screen {
  /** @internal */
  static override properties = { progress: null, label: "" };
  /** @internal */
  static observedAttributes = ["label"];
  /** @internal */
  static override styles = WAITING_STYLES;

  /** What `onProgress` got last, which `findMatch` sets by itself. `null` shows no wait. */
  declare progress: SearchProgress | null;
  declare label: string;

  #cancelling: AbortController | undefined;
  #failure = "";
  #code: Searching | undefined;

  /**
   * Searches, and shows the wait. Resolves to `null` if the player cancelled, if the search failed, which the
   * element shows, or if one is on already.
   *
   * @example
   * const match = await queue.findMatch(game, { coordinator, queue: "duel", name: "Ada" });
   */
  async findMatch<G extends AnyGame, View = unknown>(
    game: G,
    options: FindMatchOptions<NoInfer<G>>,
  ): Promise<Match<G, View> | null> {
    if (this.#cancelling) return null;
    this.#cancelling = new AbortController();
    const { signal } = this.#cancelling;
    const opener = document.activeElement;
    this.#failure = "";
    this.progress = JUST_BEGUN;
    this.focus();
    try {
      const { searchAlone } = await this.#fetch();
      return (await searchAlone(game, options, signal, (progress) => (this.progress = progress))) as Match<G, View>;
    } catch (error) {
      if (codeOf(error) !== "aborted") this.#failure = explain(error, this.#code?.searchErrors());
      if (this.matches(":focus-within") && opener instanceof HTMLElement) opener.focus();
      return null;
    } finally {
      this.#cancelling = undefined;
      this.progress = null;
    }
  }

  override focus(): void {
    if (!this.#code) this.#onceFetched(() => this.focus());
    this.draw();
    this.find("section")?.focus();
  }

  /** @internal Nobody could cancel the search any more. Moving within the document does not end it. */
  override disconnectedCallback(): void {
    super.disconnectedCallback();
    queueMicrotask(() => this.isConnected || this.#cancelling?.abort());
  }

  /** @internal */
  protected view(): unknown {
    if (this.progress && !this.#code) this.#onceFetched(this.update);
    const cancel = (): void => {
      this.#cancelling?.abort();
      this.emit("lockstride-cancel", null);
    };
    return html`${this.progress && this.#code?.searchCard(this.progress, this.label, cancel)}${alertLine(this.#failure)}`;
  }

  async #fetch(): Promise<Searching> {
    this.#code = await fetchSearching();
    return this.#code;
  }

  /** The search itself reports a failure. */
  #onceFetched(act: () => void): void {
    this.#fetch().then(act, () => {});
  }
}
