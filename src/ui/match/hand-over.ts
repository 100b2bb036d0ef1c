import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { AnyMatch } from "../events.ts";
import { MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { steady } from "../kit/steady.ts";
import { alertLine, inputOf, isolated, submitted } from "../kit/widgets.ts";
import { ScreenError, texts } from "../texts.ts";
import { mayModerate } from "./moderation.ts";
import { replyToButton } from "./reply.ts";

/** An entry of the reply to `/handover --json`. */
interface Vacancy {
  readonly seat: number;
  readonly name: string;
  readonly held: boolean;
}

/** The host takes only so many lines a second. */
const ASK_DELAY_MS = 300;

/**
 * `<lockstride-hand-over>`: lets an admin give the seat of a player who is away to somebody who is here. Without a `seat`,
 * it offers the seats of those who have left.
 */
export class LockstrideHandOver extends MatchScreen {
  /** @internal */
  static override properties = { match: null, seat: null };
  /** @internal */
  static override styles = `
    .row { gap: .4em; }
    select { flex: 1; }
    summary { padding: .4em 0; }
    .empty { padding: .6em 0; }`;

  declare seat: number | null;

  /** As the console names that person. */
  #chosen = "";
  #reply = "";
  #former: readonly Vacancy[] | undefined;
  #formerSeat: number | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** @internal */
  protected override forget(): void {
    this.#chosen = this.#reply = "";
    this.#former = this.#formerSeat = undefined;
  }

  /** @internal */
  protected override watch(match: AnyMatch, on: Subscribe, signal: AbortSignal): void {
    on("spectators");
    on("notice", () => {
      if (this.seat !== null) return;
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.attempt(() => this.#ask(match)), ASK_DELAY_MS);
    });
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
  }

  async #ask(match: AnyMatch): Promise<void> {
    if (!this.find<HTMLDetailsElement>("details")?.open) return;
    const reply = await match.console("/handover --json");
    if (match === this.match) this.#former = formerIn(reply);
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    if (!mayModerate(match)) return nothing;
    if (this.seat !== null) return html`${this.#form(match, this.seat)}${alertLine(this.failure)}`;
    const taken = new Set(match.players.map(({ seat }) => seat));
    const former = this.#former?.filter(({ seat }) => !taken.has(seat)) ?? [];
    const target = former.find(({ seat }) => seat === this.#formerSeat);
    const choose = (event: Event) => {
      this.#formerSeat = former.find(({ seat }) => `${seat}` === inputOf(event).value)?.seat;
      this.update();
    };
    return html`<details @toggle=${() => this.attempt(() => this.#ask(match))}>
      <summary>${texts.formerPlayers}</summary>
      <div class="stack tight">
        <select ?hidden=${former.length === 0} aria-label=${texts.whoseSeat} @change=${choose}>
          <option value="" .selected=${steady(!target)}>${texts.whoseSeat}</option>
          ${repeat(
            former,
            ({ seat }) => seat,
            ({ seat, name }) => html`<option value=${seat} .selected=${steady(seat === target?.seat)}>${name}</option>`,
          )}
        </select>
        ${target ? this.#form(match, target.seat) : nothing}
        <p class="empty" ?hidden=${former.length > 0 || this.failure !== ""}>${this.#former ? texts.noFormerPlayers : texts.loading}</p>
        ${alertLine(this.failure)}
      </div>
    </details>`;
  }

  #form(match: AnyMatch, target: number): unknown {
    const players = match.players.filter(({ seat, connected, computer }) => connected && !computer && seat !== target);
    const takers = [
      ...players.map(({ seat, name }) => ({ pick: `#${seat}`, name, isSeated: true })),
      ...match.spectators.map(({ key, name }) => ({ pick: `#${key}`, name, isSeated: false })),
    ];
    const taker = takers.find(({ pick }) => pick === this.#chosen);
    const choose = (event: Event) => {
      this.#chosen = inputOf(event).value;
      this.#reply = "";
      this.update();
    };
    const give = async () => {
      const names = [...match.players, ...match.spectators].map(({ name }) => name);
      this.#reply = replyToButton(await match.console(`/handover #${target} ${this.#chosen}`), ...names);
      this.#chosen = "";
      if (match.players.some(({ seat }) => seat === this.#formerSeat)) this.#reply = "";
    };
    return html`<form class="stack tight" @submit=${submitted(() => taker && this.attempt(give))}>
      <div class="row">
        <select aria-label=${texts.giveSeatTo} @change=${choose}>
          <option value="" .selected=${steady(!taker)}>${texts.giveSeatTo}</option>
          ${repeat(
            takers,
            ({ pick }) => pick,
            ({ pick, name }) => html`<option value=${pick} .selected=${steady(pick === taker?.pick)}>${name}</option>`,
          )}
        </select>
        <button ?disabled=${!taker}>${texts.giveSeat}</button>
      </div>
      <p class="muted" role="status">${taker?.isSeated ? texts.leavesOwnSeat(isolated(taker.name)) : this.#reply || nothing}</p>
    </form>`;
  }
}

/** The latest first. A refusal is a reply too. */
function formerIn(reply: string): Vacancy[] {
  try {
    const { seats } = JSON.parse(reply) as { seats: Vacancy[] };
    return seats
      .filter(({ held }) => !held)
      .map(({ seat, name }) => ({ seat: Number(seat), name: `${name}`, held: false }))
      .reverse();
  } catch {
    throw new ScreenError(texts.bansUnknown);
  }
}
