import { html, nothing } from "lit-html";
import type { AnyMatch } from "../events.ts";
import { dialog } from "../kit/dialog.ts";
import { MatchHistory } from "../kit/match-history.ts";
import { isAdmin, MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { alertLine, button, download, isolated } from "../kit/widgets.ts";
import { explain, texts } from "../texts.ts";

const TOAST_MS = 6000;

/** `<lockstride-notices>`: a new host, a pause, catching up, a game that was undone, the end of play, and why the match closed. */
export class LockstrideNotices extends MatchScreen {
  /** @internal */
  static override styles = `
    .toast { width: fit-content; max-width: 100%; min-height: 2.6em; margin: 0 auto .6em; padding: .35em 1em; box-shadow: 0 2px 6px #0005; }
    .toast button { margin-inline-end: -.6em; pointer-events: auto; }
    dialog:not(:modal) { margin-bottom: .6em; }
    .first { margin-inline-end: auto; }
    .delayed { animation: wait 1s; }
    @keyframes wait { from, to { visibility: hidden; } }`;

  #toast = "";

  /** @internal */
  protected override watch(match: AnyMatch, on: Subscribe, signal: AbortSignal): void {
    let { master } = match;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const clear = () => {
      clearTimeout(timer);
      this.#toast = "";
      this.update();
    };
    signal.addEventListener("abort", clear);
    on("players", (players) => {
      const successor = match.master !== master && players.find(({ seat }) => seat === match.master);
      if (!successor) return;
      clear();
      master = successor.seat;
      this.#toast = master === match.seat ? texts.youAreHost : texts.newHost(isolated(successor.name));
      timer = setTimeout(clear, TOAST_MS);
    });
    on("closed");
    on("undone");
    on("rejected", ({ name, reason }) => {
      if (name === "resume" || name === "rematch") this.failure = reason;
    });
    on("status", () => {
      this.failure = "";
    });
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    const { status } = match;
    const quit = () => this.emit("lockstride-quit", null);
    const save = async () => download(`${match.invite ?? "match"}.replay`, await match.replay());
    const { closedBy, hasEnded, undone } = MatchHistory.of(match);
    // A host that goes after the end, as a fleet soon does, is no news, and the result is still to be read.
    const isOver = status === "ended" || (hasEnded && closedBy?.code === "closed");
    const isClosed = status === "closed";
    const rematch = button(texts.rematch, () => this.attempt(() => match.rematch()), "primary");
    const ending = () => html`<slot></slot>
      <div class="actions">
        ${button(texts.saveReplay, () => this.attempt(save), "first")}
        ${isAdmin(match) && !isClosed ? [button(texts.leave, quit), rematch] : button(texts.leave, quit, "primary")}
      </div>`;
    const dismiss = () => {
      undone.shift();
      this.update();
    };
    const keep = () => {
      download(`${match.invite ?? "match"}-${undone[0]!.tick}.save`, undone[0]!.save);
      dismiss();
    };
    const offer = () => html`<p class="muted">${texts.undoneHint}</p>
      <div class="actions">${button(texts.discard, dismiss, "small quiet")}${button(texts.saveGame, keep, "small")}</div>`;
    // The reason takes the focus, or a Space that was meant for the game would dismiss it unread.
    const closing = () => html`<p class="muted" tabindex="-1" autofocus>${closedBy ? explain(closedBy) : nothing}</p>
      <div class="actions">${button(texts.backToMenu, quit, "primary")}</div>`;
    const resume = match.mayPause && button(texts.resume, () => this.attempt(() => match.resume()), "small");
    const toast = (text: string, action?: unknown) =>
      html`<div class="card row toast"><p>${text}</p>${action || nothing}</div>`;
    return html`
      <div aria-live="polite">${this.#toast ? toast(this.#toast) : nothing}${status === "paused" ? toast(texts.paused, resume) : nothing}</div>
      ${status === "catching-up" ? html`<div class="delayed">${toast(texts.catchingUp)}</div>` : nothing}
      ${dialog({ id: "undone", title: undone.length > 0 && texts.undone, body: offer })}
      ${dialog({ id: "ended", title: isOver && texts.ended, body: ending })}
      ${dialog({ id: "closed", title: isClosed && !isOver && texts.closed, body: closing, onCancel: quit })}
      ${alertLine(this.failure)}`;
  }
}
