import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { Account, Friend } from "../../accounts/account.ts";
import type { AnyGame } from "../../game/types.ts";
import { Failure, Outage, settled } from "../kit/failure.ts";
import { toggle } from "../kit/fields.ts";
import { poll, Screen } from "../kit/screen.ts";
import { alertLine, button, expander, headline, isolated, moreRows, PAGE_ROWS, submitted } from "../kit/widgets.ts";
import { codeOf, explain, texts } from "../texts.ts";

const POLL_MS = 5000;

/** `<lockstride-friends>`: friends and what they play, requests, and the presence switch. */
export class LockstrideFriends extends Screen {
  /** @internal */
  static override properties = { account: null, game: null };
  /** @internal */
  static override sources = ["account", "game"];
  /** @internal */
  static override styles = `
    .rows { max-height: 22em; margin: -.5em -.3em; padding: 0 .3em; overflow-y: auto; }
    .rows .actions { padding-top: .4em; }
    .doing { display: block; overflow-wrap: anywhere; }
    .empty { padding: .5em; }`;

  declare account: Account | null;
  declare game: AnyGame | null;

  #friends: Friend[] | undefined;
  #isPresent: boolean | undefined;
  #listFailure = "";
  #failure: Failure | undefined;
  #expanded = "";
  #limit = PAGE_ROWS;
  #requests = 0;
  readonly #outage = new Outage();

  /** @internal */
  protected override forget(): void {
    this.#friends = this.#isPresent = undefined;
    this.#failure = undefined;
    this.#listFailure = "";
    this.#requests++;
  }

  /** @internal */
  protected override listen(signal: AbortSignal): void {
    poll(POLL_MS, signal, () => this.#refresh());
  }

  async #refresh(): Promise<void> {
    const { account, game } = this;
    if (!account) return;
    const request = ++this.#requests;
    const asked = Promise.all([account.friends(game ?? undefined), this.#isPresent ?? account.presence()]);
    const [answer, error] = await settled(asked);
    if (request !== this.#requests) return;
    this.#outage.note(error);
    if (codeOf(error) === "signed-out") this.emit("lockstride-signed-out", account);
    this.#listFailure = answer ? "" : explain(error);
    if (answer) {
      const rank = ({ status, playing }: Friend) =>
        status === "incoming" ? 0 : playing ? 1 : status === "friend" ? 2 : 3;
      this.#friends = answer[0].sort((a, b) => rank(a) - rank(b));
      this.#isPresent ??= answer[1];
    }
    this.update();
  }

  async #change(request: Promise<unknown>): Promise<void> {
    const own = { "invalid-option": texts.ownUsername, full: texts.tooManyFriends };
    this.#failure = await request.then(
      () => undefined,
      (error) => new Failure(error, own),
    );
    if (this.#failure) this.#isPresent = undefined;
    this.update();
    await this.#refresh();
  }

  /** @internal */
  protected view(): unknown {
    const { account } = this;
    if (!account) return nothing;
    const friends = this.#friends ?? [];
    const add = submitted((field, form) => {
      void this.#change(account.requestFriend(field("username").trim()).then(() => form.reset()));
    });
    const edit = (): void => {
      this.#failure = undefined;
      this.update();
    };
    const present = (isOn: boolean) => {
      this.#isPresent = isOn;
      void this.#change(account.setPresence(isOn));
    };
    return html`<section class="card stack" aria-label=${texts.friends}>
      <h2>${texts.friends}</h2>
      <ul class="rows" ?hidden=${friends.length === 0}>
        ${repeat(
          friends.slice(0, this.#limit),
          ({ username }) => username,
          (friend) => this.#row(account, friend),
        )}
      </ul>
      <p class="empty" ?hidden=${friends.length > 0 || this.#listFailure}>${this.#friends ? texts.noFriends : texts.loading}</p>
      ${moreRows(friends.length - this.#limit, () => {
        this.#limit += PAGE_ROWS;
        this.update();
      })}
      <form class="row" @submit=${add}>
        <input name="username" required aria-label=${texts.friendsUsername} placeholder=${texts.friendsUsername}
          autocomplete="off" autocapitalize="off" spellcheck="false" @input=${edit} />
        <button>${texts.addFriend}</button>
      </form>
      ${alertLine(this.#failure?.text || this.#listFailure)}
      ${this.#isPresent === undefined ? nothing : toggle(texts.showPresence, this.#isPresent, present)}
    </section>`;
  }

  #doingOf({ playing, inPrivateMatch }: Friend): string {
    if (!playing) return inPrivateMatch ? texts.inPrivateMatch : texts.notPlaying;
    if (playing.compatible) return texts.playing(isolated(playing.title));
    return playing.game === this.game?.name ? texts.otherVersion(isolated(playing.version)) : texts.inOtherGame;
  }

  #row(account: Account, friend: Friend): unknown {
    const { username, status, steam } = friend;
    // The names outlast an outage. What each was playing does not.
    const playing = this.#listFailure ? null : friend.playing;
    const isOpen = this.#expanded === username;
    const doing = this.#listFailure ? "" : this.#doingOf(friend);
    const line = { friend: doing, incoming: texts.incomingRequest, outgoing: texts.outgoingRequest }[status];
    const accept = () => this.#change(account.acceptFriend(username));
    const remove = () => this.#change(account.removeFriend(username));
    const join = () => this.emit("lockstride-join", { target: playing!, spectate: false });
    const expand = () => {
      this.#expanded = isOpen ? "" : username;
      this.update();
    };
    return html`<li>
      <div class="row">
        <div class="grow">
          ${headline(username)}<small class="doing ${playing?.compatible ? "good" : ""}">${line}</small>
        </div>
        ${status === "incoming" ? button(texts.accept, accept, "small", texts.acceptNamed(username)) : nothing}
        ${playing?.compatible ? button(texts.join, join, "small primary", texts.joinNamed(username)) : nothing}
        ${steam ? nothing : expander(texts.actionsFor(username), isOpen, expand)}
      </div>
      ${isOpen ? html`<div class="actions">${button(texts.remove, remove, "small danger", texts.removeNamed(username))}</div>` : nothing}
    </li>`;
  }
}
