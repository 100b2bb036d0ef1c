import { html, nothing } from "lit-html";
import type { AnyGame } from "../../game/types.ts";
import type { OpenOptions } from "../../options/options.ts";
import { inviteDialogs } from "../../platform/browser/invite-dialogs.ts";
import type { AnyMatch, ScreenEvents } from "../events.ts";
import { dialog } from "../kit/dialog.ts";
import { MatchHistory } from "../kit/match-history.ts";
import { hasState, isMaster, MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { alertLine, button, type IconName, icon } from "../kit/widgets.ts";
import { coordinatorUrl } from "../library.ts";
import type { LockstrideHost } from "../menu/host.ts";
import { askAboutRelay } from "../menu/relay.ts";
import { linkTo, TabSession } from "../tab/session.ts";
import { texts } from "../texts.ts";
import type { LockstrideChat } from "./chat.ts";
import { isInLobby } from "./lobby.ts";
import { MATCH_STYLES } from "./match-styles.ts";

type Panel = "players" | "invite" | "network";

/** `<lockstride-match>`: everything during a match, laid over the game. */
export class LockstrideMatch extends MatchScreen {
  /** @internal */
  static override properties = { match: null, game: null, coordinator: null, chatKey: null, panel: null };
  /** @internal */
  static observedAttributes = ["coordinator", "chat-key"];
  /** @internal */
  static override styles = MATCH_STYLES;

  /** For the lobby's controls. Default: that of the menu which made the match. */
  declare game: AnyGame | null;
  /** For opening an offline match. Default: the menu's. */
  declare coordinator: string | URL | null;
  /** The `KeyboardEvent.key` that puts the cursor into the chat. */
  declare chatKey: string | null;
  declare panel: Panel | null;

  #isAskingToLeave = false;
  #wasInLobby = false;
  #hasLeft = false;

  /** Leaves the match without asking, and raises `lockstride-leave`. */
  async leave(): Promise<void> {
    const { match } = this;
    if (!match || this.#hasLeft) return;
    this.#hasLeft = true;
    this.panel = null;
    this.draw();
    const leaving = match.leave();
    TabSession.of(match)?.end();
    this.emit("lockstride-leave", match);
    await leaving;
  }

  /** @internal */
  protected override forget(): void {
    this.#isAskingToLeave = this.#wasInLobby = this.#hasLeft = false;
  }

  /** @internal */
  protected override watch(match: AnyMatch, _on: Subscribe, signal: AbortSignal): void {
    const ended = TabSession.of(match)?.ended;
    const leave = () => signal.aborted || this.leave();
    if (ended?.aborted) queueMicrotask(leave);
    else ended?.addEventListener("abort", leave, { signal });
    this.#offerInvitation(match);
    const openChat = (event: KeyboardEvent) => {
      const [target] = event.composedPath();
      const isTaken =
        target instanceof Element &&
        target.closest("a, button, input, select, textarea, summary, [contenteditable], :modal");
      // AltGr, which some keyboards need for a plain character, is reported as Control and Alt together.
      const isShortcut = event.metaKey || event.ctrlKey !== event.altKey;
      const isChatKey = event.key === this.chatKey && !event.repeat && !isShortcut;
      if (!isChatKey || event.defaultPrevented || isTaken || this.#hasLeft) return;
      event.preventDefault();
      this.find("lockstride-chat")?.focus();
    };
    addEventListener("keydown", openChat, { signal });
  }

  /** @internal */
  protected override draw(): void {
    super.draw();
    const lobby = this.find(".lobby lockstride-lobby");
    if (lobby && !this.#wasInLobby) lobby.focus();
    this.#wasInLobby = lobby !== null;
  }

  /** A host who goes straight into play has seen no code yet. A lobby shows it anyway. */
  #offerInvitation(match: AnyMatch): void {
    const history = MatchHistory.of(match);
    const isAlone = isMaster(match) && match.players.every(({ seat, computer }) => computer || seat === match.seat);
    const canInvite = match.invite && !history.isReserved && !inviteDialogs.has(match);
    if (!history.hasOfferedInvitation && isAlone && canInvite && !isInLobby(match)) this.panel ??= "invite";
    history.hasOfferedInvitation = true;
  }

  #networkOf(match: AnyMatch): OpenOptions {
    const network: OpenOptions = TabSession.of(match)?.origin.network() ?? { relay: askAboutRelay };
    return { ...network, coordinator: coordinatorUrl(this.coordinator) ?? network.coordinator };
  }

  async #open(match: AnyMatch): Promise<void> {
    const session = TabSession.of(match);
    const asker = this.find<LockstrideHost>("lockstride-host")!;
    asker.defaults = { ...session?.way.hosting, visibility: "offline" };
    const choices = await asker.ask();
    if (!choices) return;
    await match.open({ ...choices, tags: asker.defaults.tags, ...this.#networkOf(match) });
    session?.opened(choices);
    this.panel = "invite";
  }

  #askToLeave(isAsking: boolean): void {
    this.#isAskingToLeave = isAsking;
    this.update();
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    if (this.#hasLeft) return nothing;
    const inLobby = isInLobby(match);
    const hasPanels = !inLobby && match.status !== "closed";
    const panel = hasPanels ? this.panel : null;
    const game = this.game ?? TabSession.of(match)?.origin.game;
    const address = TabSession.of(match)?.way.address;
    const invitation =
      !MatchHistory.of(match).isReserved &&
      !inviteDialogs.has(match) &&
      (address || match.invite) &&
      html`<lockstride-invite .code=${address ? null : match.invite} .link=${linkTo(match.invite, address)}></lockstride-invite>`;
    const whisper = ({ detail }: ScreenEvents["lockstride-whisper"]) =>
      this.find<LockstrideChat>("lockstride-chat")!.whisperTo(detail);
    const quit = () => (["closed", "ended"].includes(match.status) ? this.leave() : this.#askToLeave(true));
    const stay = () => this.#askToLeave(false);
    const losesSeat = match.seat !== null && !(inLobby && hasState(match));
    const leaving = () => html`<p class="muted" ?hidden=${!losesSeat}>${texts.leaveHint}</p>
      <div class="actions">${button(texts.stay, stay)}${button(texts.leave, () => this.leave(), "primary")}</div>`;
    const closePanel = (byKey: boolean) => {
      if (byKey) this.find('.toolbar [aria-expanded="true"]')?.focus();
      this.panel = null;
    };
    const escaped = { capture: true, handleEvent: ({ key }: KeyboardEvent) => key === "Escape" && closePanel(true) };
    // A button that kept the focus after a click would take the game's Space and Enter.
    const releaseKeys = (event: MouseEvent) => {
      const pressed = event
        .composedPath()
        .find((node) => node instanceof HTMLButtonElement || node instanceof HTMLDetailsElement);
      const isChatting = event.composedPath().includes(this.find("lockstride-chat")!);
      if (event.detail > 0 && !inLobby && !isChatting && pressed && !pressed.closest(":modal")) {
        (pressed.querySelector("summary") ?? pressed).blur();
      }
    };
    return html`
      <div class="frame ${inLobby ? "lobby" : ""}" @lockstride-whisper=${whisper} @lockstride-quit=${quit}
        @click=${{ capture: true, handleEvent: releaseKeys }}>
        <div class="news" part="news">
          ${alertLine(this.failure)}
          <lockstride-notices exportparts="dialog" .match=${match}><slot name="result"></slot></lockstride-notices>
          <lockstride-reconnect exportparts="dialog" .match=${match}></lockstride-reconnect>
          <lockstride-desync exportparts="dialog" .match=${match}></lockstride-desync>
        </div>
        <div class="toolbar row" part="toolbar" @keydown=${escaped}>
          ${match.seat === null && match.status !== "closed" ? html`<span class="badge watching">${texts.watching}</span>` : nothing}
          <slot name="toolbar"></slot>${this.#tools(match, hasPanels, Boolean(invitation))}${tool("leave", texts.leave, quit)}
        </div>
        <section class="panel card stack" part="panel" ?hidden=${!panel} aria-labelledby="panel" @keydown=${escaped}>
          <div class="row">
            <h2 class="grow" id="panel">${panel && texts[panel]}</h2>
            <button class="quiet square" aria-label=${texts.close} @click=${({ detail }: MouseEvent) => closePanel(detail === 0)}>${icon("close")}</button>
          </div>
          ${panel === "players" ? html`<lockstride-players .match=${match} .game=${game}></lockstride-players>` : nothing}
          ${panel === "invite" ? invitation : nothing}
          <lockstride-network .match=${match} ?hidden=${panel !== "network"}></lockstride-network>
        </section>
        <lockstride-lobby part="lobby" ?hidden=${!inLobby} .match=${match} .game=${game}><slot name="lobby"></slot></lockstride-lobby>
        ${inLobby && invitation ? html`<section class="invite card" aria-label=${texts.invite}>${invitation}</section>` : nothing}
        <div class="chat ${inLobby ? "card" : ""}" part="chat">
          <h2>${texts.chat}</h2>
          <lockstride-chat .match=${match} ?overlay=${!inLobby}></lockstride-chat>
        </div>
      </div>
      <lockstride-host exportparts="dialog"></lockstride-host>
      ${dialog({ title: this.#isAskingToLeave && match.status !== "closed" && texts.leaveTitle, body: leaving, onCancel: stay })}`;
  }

  #tools(match: AnyMatch, hasPanels: boolean, canInvite: boolean): unknown {
    const opener = (panel: Panel, picture: IconName) => {
      const toggle = () => {
        this.panel = this.panel === panel ? null : panel;
      };
      return hasPanels ? tool(picture, texts[panel], toggle, this.panel === panel) : nothing;
    };
    const canOpen = !canInvite && !match.invite && isMaster(match) && this.#networkOf(match).coordinator;
    let opening = canOpen ? tool("link", texts.openToFriends, () => this.attempt(() => this.#open(match))) : nothing;
    const inviteDialog = inviteDialogs.get(match);
    if (inviteDialog) opening = tool("link", texts.invite, () => this.attempt(inviteDialog));
    return [opener("players", "people"), canInvite ? opener("invite", "link") : opening, opener("network", "graph")];
  }
}

function tool(picture: IconName, label: string, onClick: () => unknown, isExpanded?: boolean): unknown {
  return html`<button aria-label=${label} aria-expanded=${isExpanded ?? nothing} @click=${onClick}>
    ${icon(picture)}<span class="label">${label}</span>
  </button>`;
}
