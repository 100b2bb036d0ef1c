import { html } from "lit-html";
import type { AnyGame } from "../../game/types.ts";
import type { Match } from "../../match/match.ts";
import type { FindMatchOptions, SearchProgress } from "../../options/queues.ts";
import { Screen } from "../kit/screen.ts";
import { alertLine, clock } from "../kit/widgets.ts";
import { coordinatorUrl } from "../library.ts";
import { codeOf, explain, texts } from "../texts.ts";
import { askAboutRelay } from "./relay.ts";
import { JUST_BEGUN, search, searchErrors } from "./search.ts";
import { WAITING_STYLES, waitingCard } from "./waiting-card.ts";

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
    /** Ends when no relay can be needed any more. */
    const online = new AbortController();
    const opener = document.activeElement;
    this.#failure = "";
    this.progress = JUST_BEGUN;
    this.focus();
    const network = {
      coordinator: coordinatorUrl(options.coordinator ?? null),
      relay: options.relay ?? (() => askAboutRelay(online.signal)),
    };
    try {
      const match = await search(game, { ...options, ...network }, signal, (progress) => (this.progress = progress));
      match.on("closed", () => online.abort());
      return match as Match<G, View>;
    } catch (error) {
      online.abort();
      if (codeOf(error) !== "aborted") this.#failure = explain(error, searchErrors());
      if (this.matches(":focus-within") && opener instanceof HTMLElement) opener.focus();
      return null;
    } finally {
      this.#cancelling = undefined;
      this.progress = null;
    }
  }

  override focus(): void {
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
    return html`${this.progress && this.#card(this.progress)}${alertLine(this.#failure)}`;
  }

  #card({ stage, waitedMs, waiting }: SearchProgress): unknown {
    const doing = {
      connecting: texts.connecting,
      searching: texts.searching,
      "waiting-for-party": texts.waitingForParty,
      "waiting-for-server": texts.waitingForServer,
      joining: texts.matchFound,
    }[stage];
    const isCounted = stage !== "connecting" && stage !== "joining";
    const figures = [clock(waitedMs), isCounted ? texts.playersWaiting(waiting) : []].flat().join(" · ");
    const cancel = (): void => {
      this.#cancelling?.abort();
      this.emit("lockstride-cancel", null);
    };
    return waitingCard({ title: this.label || texts.findingMatch, doing, figures, cancel });
  }
}
