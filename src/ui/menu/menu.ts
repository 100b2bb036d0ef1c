import { html, nothing } from "lit-html";
import type { Account } from "../../accounts/account.ts";
import { invalidOption } from "../../base/errors.ts";
import { parseCoordinatorUrl } from "../../connect/coordinator-url.ts";
import { parseInvite } from "../../connect/invite-code.ts";
import type { AnyGame } from "../../game/types.ts";
import type { Match } from "../../match/match.ts";
import type { JoinTarget } from "../../online/target.ts";
import type { HostOptions, JoinOptions } from "../../options/options.ts";
import type { FindMatchOptions } from "../../options/queues.ts";
import type { ScreenEvents } from "../events.ts";
import { Failure } from "../kit/failure.ts";
import { poll, Screen } from "../kit/screen.ts";
import { button } from "../kit/widgets.ts";
import { coordinatorUrl, fetchJoining, fetchPlaying, secretsOf, termsOf } from "../library.ts";
import { TabAccount } from "../tab/account.ts";
import { chosenName, playerName, setPlayerName } from "../tab/name.ts";
import { abandonedMatch, forgetPlace, linkedPlace, type TabSession } from "../tab/session.ts";
import { ScreenError, texts } from "../texts.ts";
import type { LockstrideAccount } from "./account.ts";
import type { LockstrideHost } from "./host.ts";
import { JoinAttempt } from "./join-attempt.ts";
import { failureLine, MENU_STYLES, playerCard } from "./menu-styles.ts";
import type { LockstrideName } from "./name.ts";
import type { LockstridePassword } from "./password.ts";
import { optionsToSearch } from "./search.ts";
import type { LockstrideSignIn } from "./sign-in.ts";

/**
 * The menu that is on its way to the match which the page's address names. It is `null` afterwards, because a menu
 * that a framework mounts again must not join a second time.
 */
let follower: LockstrideMenu | null | undefined;

const RETRY_MS = 4000;

export interface LockstrideMenu<G extends AnyGame = AnyGame, View = unknown> {
  addEventListener<Name extends keyof HTMLElementEventMap>(
    type: Name,
    listener: (
      event: Name extends "lockstride-match" ? CustomEvent<Match<G, View>> : HTMLElementEventMap[Name],
    ) => void,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(
    type: string,
    listener: EventListenerOrEventListenerObject,
    options?: boolean | AddEventListenerOptions,
  ): void;
}

/**
 * `<lockstride-menu>`: everything before a match. It raises `lockstride-match` once the player is in one.
 * `View` is what a worker's `view` returns.
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the interface only narrows a method that every element has
export class LockstrideMenu<G extends AnyGame = AnyGame, View = unknown> extends Screen {
  /** @internal */
  static override properties = {
    game: null,
    coordinator: null,
    heading: "",
    askName: false,
    hostOptions: {},
    joinOptions: {},
    queue: "",
    queueOptions: {},
  };
  /** @internal */
  static override sources = ["game", "coordinator"];
  /** @internal */
  static observedAttributes = ["coordinator", "heading", "ask-name", "queue"];
  /** @internal */
  static override styles = MENU_STYLES;

  declare game: G | null;
  /** Its URL, which may be relative to the page. */
  declare coordinator: string | URL | null;
  declare heading: string;
  /** Asks for a name before following a link, unless this browser has been given one. */
  declare askName: boolean;
  /** For every `host`, and what the host dialog starts from. */
  declare hostOptions: HostOptions<G>;
  /** For every `join`. */
  declare joinOptions: JoinOptions<G>;
  /** The queue of the Quick match button. Without one there is no such button. */
  declare queue: string;
  /** For every `findMatch`, on top of those for hosting and joining. */
  declare queueOptions: FindMatchOptions<G>;

  #attempt: JoinAttempt | undefined;
  #session: TabSession | undefined;
  #failure: Failure | undefined;
  #tryAgain: (() => unknown) | undefined;
  #needsLogin: boolean | undefined;
  /** For the account that was asked about last. */
  #recovery: { readonly account: Account; readonly hasPassword: boolean; readonly hasCode: boolean } | undefined;

  /** What the player is called while not signed in. */
  get name(): string {
    return playerName();
  }

  set name(name: string) {
    setPlayerName(name);
    this.update();
  }

  /** Set it to what `signIn` gave, for a login of your own. Its coordinator is the menu's default one. */
  get account(): Account | null {
    return this.#tab?.current ?? null;
  }

  set account(account: Account | null) {
    if (account) this.coordinator ??= account.coordinator;
    if (account && account.coordinator !== parseCoordinatorUrl(this.#url).href) {
      throw invalidOption(`This account is of ${account.coordinator}, which is not the menu's coordinator.`);
    }
    this.#tab?.set(account);
    void this.#askWhatIsUnknown();
    this.update();
  }

  get match(): Match<G, View> | null {
    return (this.#session?.match as Match<G, View> | undefined) ?? null;
  }

  /** Hosts without the dialog. Resolves to `null` if that failed, which the menu shows, or if a match is on already. */
  host(options: HostOptions<G> = {}): Promise<Match<G, View> | null> {
    // A save knows whether it has anyone to wait for.
    const lobby = options.save ? undefined : this.hostOptions.lobby;
    return this.#enter((attempt) => attempt.host({ ...this.hostOptions, lobby, ...options }));
  }

  /** Joins, and asks for whatever that needs. Resolves like `host`. */
  join(target: JoinTarget, options: JoinOptions<G> = {}): Promise<Match<G, View> | null> {
    return this.#enter((attempt) => attempt.join(target, { ...this.joinOptions, ...options }));
  }

  /** Waits in a queue, by default the menu's. Resolves like `host`, and to `null` if the player cancels. */
  findMatch(options: FindMatchOptions<G> = {}): Promise<Match<G, View> | null> {
    const common = { ...optionsToSearch(this.hostOptions, this.joinOptions), queue: this.queue || undefined };
    return this.#enter((attempt) => attempt.findMatch({ ...common, ...this.queueOptions, ...options }));
  }

  /** Leaves the match, or stops joining it, and shows the menu. */
  async reset(): Promise<void> {
    const session = this.#session;
    if (this.#attempt) forgetPlace();
    this.#stopEntering();
    session?.end();
    this.#showAgain();
    await session?.match.leave();
  }

  get #url(): string | undefined {
    return coordinatorUrl(this.coordinator);
  }

  get #tab(): TabAccount | undefined {
    return this.#url ? TabAccount.at(this.#url) : undefined;
  }

  /** @internal */
  protected override listen(signal: AbortSignal): void {
    this.#needsLogin = undefined;
    poll(RETRY_MS, signal, () => this.#askWhatIsUnknown());
    // Ahead of need, while the player reads the menu. If it fails, `host` or `join` reports that.
    if (this.game) void Promise.allSettled([fetchJoining(), this.coordinator || fetchPlaying()]);
    // Nobody would hear of the match that a replaced menu is joining.
    if (follower && !follower.isConnected) {
      follower.#stopEntering();
      follower = undefined;
    }
    if (this.game && follower === undefined) void this.#followAddress(this.game);
  }

  async #askWhatIsUnknown(): Promise<void> {
    const [url, tab] = [this.#url, this.#tab];
    if (!tab || this.#session) return;
    await tab.claimed;
    if (!this.#attempt) await tab.retry();
    this.update();
    const needsLogin = this.#needsLogin ?? (await termsOf(url))?.needsLogin;
    if (url === this.#url) this.#needsLogin = needsLogin;
    const { account } = this;
    if (account && account !== this.#recovery?.account) {
      this.#recovery = await secretsOf(account).then(
        (secrets) => ({ account, ...secrets }),
        () => undefined,
      );
    }
    this.update();
  }

  async #followAddress(game: G): Promise<void> {
    const abandoned = abandonedMatch(game);
    const place = linkedPlace();
    if (place?.isInvite && !this.coordinator) return;
    follower = this as LockstrideMenu<AnyGame>;
    if (abandoned) {
      await this.#enter((attempt) => attempt.resume(abandoned, place?.target, this.hostOptions, this.joinOptions));
    } else if (place?.isInvite && !parseInvite(place.target)) {
      this.#failure = new Failure(new ScreenError(texts.badLink));
      forgetPlace();
    } else if (place) {
      const { target, password = this.joinOptions.password, spectate = this.joinOptions.spectate } = place;
      const isWilling = !this.askName || !place.isNew || (await this.#ensureName());
      if (follower !== this) return;
      const options = { ...this.joinOptions, password, spectate };
      if (isWilling) await this.#enter((attempt) => attempt.join(target, options, !place.isNew));
      else if (this.isConnected) forgetPlace();
    }
    if (follower === this) follower = this.isConnected || this.#session ? null : undefined;
  }

  #stopEntering(): void {
    this.#attempt?.cancel();
    this.#attempt = undefined;
  }

  async #ensureName(): Promise<boolean> {
    await this.#tab?.claimed;
    if (this.account || chosenName()) return true;
    const name = await this.find<LockstrideName>("lockstride-name")?.ask(this.name);
    if (name) this.name = name;
    return Boolean(name);
  }

  async #enter(go: (attempt: JoinAttempt) => Promise<TabSession | null>): Promise<Match<G, View> | null> {
    if (!this.game) throw new TypeError("Set the property game of <lockstride-menu> first.");
    if (this.#attempt || this.#session) return null;
    follower ??= null;
    const attempt = new JoinAttempt({
      game: this.game,
      coordinator: this.#url,
      tab: this.#tab,
      askPassword: async (wasWrong) => this.find<LockstridePassword>("lockstride-password")?.ask(wasWrong) ?? null,
      askToSignIn: (reason) => this.#signIn(reason),
      changed: this.update,
      left: () => this.#showAgain(),
    });
    this.#attempt = attempt;
    this.#failure = this.#tryAgain = undefined;
    const going = go(attempt);
    // Later, because this may be called while the menu is being drawn.
    queueMicrotask(() => {
      this.draw();
      this.find(attempt.wait ? "lockstride-queue" : "lockstride-progress")?.focus();
    });
    const session = await going;
    if (attempt.isCancelled) return null;
    this.#attempt = undefined;
    this.#failure = attempt.failure;
    if (!session && attempt.mayPass) this.#tryAgain = () => this.#enter(go);
    if (!session) {
      this.#showAgain();
      return null;
    }
    this.#session = session;
    this.draw();
    this.emit("lockstride-match", session.match);
    return session.match as Match<G, View>;
  }

  #showAgain(): void {
    this.#session = undefined;
    this.draw();
    this.find(".page")?.focus();
    if (this.#failure) this.find(".page")?.scrollTo(0, 0);
  }

  async #signIn(reason?: string): Promise<boolean> {
    const signedIn = await this.find<LockstrideSignIn>("lockstride-sign-in")?.ask(reason);
    if (signedIn) this.#tab?.set(signedIn.account, signedIn.stay);
    void this.#askWhatIsUnknown();
    this.update();
    return Boolean(signedIn);
  }

  #signOut(): void {
    // The tab forgets the token even if the coordinator cannot be told.
    this.account?.signOut().catch(() => {});
    this.#tab?.set(null);
    this.update();
  }

  async #manage(task?: "recovery-code"): Promise<void> {
    await this.find<LockstrideAccount>("lockstride-account")!.ask(task);
    this.#recovery = undefined;
    await this.#askWhatIsUnknown();
  }

  async #askAndHost(): Promise<void> {
    if (!this.coordinator) return void this.host({ visibility: "offline" });
    void fetchPlaying().catch(() => {});
    const choices = await this.find<LockstrideHost>("lockstride-host")!.ask();
    if (choices) await this.host(choices as HostOptions<G>);
  }

  /** @internal */
  protected view(): unknown {
    const { game, account } = this;
    if (!game || this.#session) return nothing;
    const attempt = this.#attempt;
    const coordinator = this.#url;
    const join = ({ detail }: ScreenEvents["lockstride-join"]) =>
      this.join(detail.target, detail.spectate ? { spectate: true } : {});
    const signedOut = ({ detail }: ScreenEvents["lockstride-signed-out"]): void => {
      if (detail === this.account) this.#tab?.noteSignedOut();
      this.update();
    };
    const hasQueue = Boolean(coordinator && this.queue);
    const player = playerCard({
      account,
      hasAccounts: coordinator !== undefined,
      needsLogin: this.#needsLogin === true,
      wasSignedOut: this.#tab?.wasSignedOut === true,
      lacksPassword: this.#recovery?.account === account && !this.#recovery.hasPassword,
      lacksCode: this.#recovery?.account === account && this.#recovery.hasPassword && !this.#recovery.hasCode,
      signIn: () => this.#signIn(),
      signOut: () => this.#signOut(),
      manage: (task) => this.#manage(task),
    });
    return html`
      <div class="page" part="page" tabindex="-1" ?inert=${attempt} @lockstride-join=${join} @lockstride-signed-out=${signedOut}>
        <div class="columns">
          <header part="header"><slot name="heading"><h1>${this.heading || game.name}</h1></slot></header>
          ${failureLine((this.#failure ?? this.#tab?.failure)?.text ?? "", this.#tryAgain)}
          <div class="stack own">
            <section class="card stack">
              ${player}
              <div class="stack tight">
                ${hasQueue ? button(texts.quickMatch, () => this.findMatch(), "primary") : nothing}
                ${button(coordinator ? texts.hostGame : texts.playAlone, () => this.#askAndHost(), hasQueue ? "" : "primary")}
                <slot></slot>
              </div>
              <lockstride-relay-choice ?hidden=${!coordinator}></lockstride-relay-choice>
            </section>
            <lockstride-friends ?hidden=${!account} .account=${account} .game=${game}></lockstride-friends>
          </div>
          <lockstride-games .game=${game} .coordinator=${coordinator} .account=${account}></lockstride-games>
          <footer><slot name="footer"></slot></footer>
        </div>
      </div>
      <div class="veil" ?hidden=${!attempt} @lockstride-cancel=${() => this.reset()}>
        <lockstride-progress exportparts="dialog" ?hidden=${attempt?.wait} .label=${attempt?.label} .progress=${attempt?.progress}></lockstride-progress>
        <lockstride-queue exportparts="dialog" .progress=${attempt?.wait}></lockstride-queue>
      </div>
      <lockstride-host exportparts="dialog" .game=${game} .defaults=${this.hostOptions}></lockstride-host>
      <lockstride-account exportparts="dialog" .account=${account} @lockstride-signed-out=${signedOut}></lockstride-account>
      <lockstride-name exportparts="dialog"></lockstride-name>
      <lockstride-password exportparts="dialog"></lockstride-password>
      <lockstride-sign-in exportparts="dialog" .coordinator=${coordinator}></lockstride-sign-in>`;
  }
}
