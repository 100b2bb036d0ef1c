import { html } from "lit-html";
import type { WatchedAnswer } from "../../connect/relay-consent.ts";
import { AskingScreen } from "../kit/asking-screen.ts";
import { dialog } from "../kit/dialog.ts";
import { redrawAll } from "../kit/redraws.ts";
import { every, Screen } from "../kit/screen.ts";
import { steady } from "../kit/steady.ts";
import { button, checkbox, submitted } from "../kit/widgets.ts";
import { keep, recall } from "../tab/storage.ts";
import { texts } from "../texts.ts";

const REVIEW_MS = 50;

function remembered(): boolean | undefined {
  const { allowed } = recall("localStorage", "relay");
  return typeof allowed === "boolean" ? allowed : undefined;
}

function remember(allowed: boolean | undefined): void {
  keep("localStorage", "relay", allowed === undefined ? null : { allowed });
  redrawAll();
}

/** `<lockstride-relay>`: asks whether the relay may be used. It is not modal, since play or a direct route may go on meanwhile. */
export class LockstrideRelay extends AskingScreen<boolean> {
  /** @internal */
  static override styles = `
    :host { position: fixed; inset: auto .75em 4em; z-index: 1002; pointer-events: none; }
    dialog.card { border-color: var(--_accent); }`;

  /** Resolves at once if an answer is remembered. Removing the element counts as no. */
  async ask(): Promise<boolean> {
    return remembered() ?? (await this.question.ask()) ?? false;
  }

  override focus(): void {
    this.find("dialog")?.focus();
  }

  /** @internal */
  protected view(): unknown {
    const answer = (allowed: boolean) => {
      if (this.find<HTMLInputElement>("input")!.checked) remember(allowed);
      this.question.answer(allowed);
    };
    const body = () => html`<form class="stack" @submit=${submitted(() => answer(true))}>
      <p class="muted">${texts.relayQuestion}</p>
      ${checkbox("remember", texts.relayRemember)}
      <div class="actions">${button(texts.relayNo, () => answer(false))}<button class="primary">${texts.relayYes}</button></div>
    </form>`;
    return dialog({ title: this.question.isOpen && texts.relayTitle, body });
  }
}

/** `<lockstride-relay-choice>`: the remembered answer, to change or take back. It counts from the next match on. */
export class LockstrideRelayChoice extends Screen {
  /** @internal */
  protected override listen(signal: AbortSignal): void {
    addEventListener("storage", this.update, { signal });
  }

  /** @internal */
  protected view(): unknown {
    const answers = [undefined, true, false];
    const labels = [texts.relayAsk, texts.relayAlways, texts.relayNever];
    const pick = (event: Event) => remember(answers[(event.target as HTMLSelectElement).selectedIndex]);
    return html`<label>${texts.relayChoice}<select @change=${pick}>
      ${labels.map((label, index) => html`<option .selected=${steady(answers[index] === remembered())}>${label}</option>`)}
    </select></label>`;
  }
}

/**
 * Asks the player about the relay, unless their answer is remembered. The signal withdraws the question, as a no. It is
 * shown only while this player, or one who is joining them, waits for a connection.
 *
 * @example
 * const match = await join(game, invite, { coordinator, relay: askAboutRelay });
 */
export function askAboutRelay(signal?: AbortSignal): Promise<boolean> {
  // In an element of its own, which does not depend on a menu that the game may remove.
  const element = document.body.appendChild(document.createElement("lockstride-relay"));
  const asking = new AbortController();
  const withdraw = (): void => element.remove();
  const answer: WatchedAnswer = element.ask().finally(() => {
    asking.abort();
    withdraw();
  });
  // A search hands the question on from one match to the next, and the latest counts.
  let isNeeded = (): boolean => true;
  answer.watch = (latest) => {
    isNeeded = latest;
  };
  every(REVIEW_MS, asking.signal, () => {
    element.hidden = !isNeeded();
  });
  signal?.addEventListener("abort", withdraw, { signal: asking.signal });
  if (signal?.aborted) withdraw();
  return answer;
}
