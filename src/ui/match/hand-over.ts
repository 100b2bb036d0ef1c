import { html, nothing } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import type { AnyMatch } from "../events.ts";
import { MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { steady } from "../kit/steady.ts";
import { alertLine, inputOf, isolated, submitted } from "../kit/widgets.ts";
import { texts } from "../texts.ts";
import { mayModerate } from "./moderation.ts";

/** `<lockstride-hand-over>`: lets an admin give the seat of a player who is away to somebody who is here. */
export class LockstrideHandOver extends MatchScreen {
  /** @internal */
  static override properties = { match: null, seat: null };
  /** @internal */
  static override styles = `
    .row { gap: .4em; }
    select { flex: 1; }`;

  declare seat: number | null;

  /** As the console names that person. */
  #chosen = "";
  #reply = "";

  /** @internal */
  protected override forget(): void {
    this.#chosen = this.#reply = "";
  }

  /** @internal */
  protected override watch(_match: AnyMatch, on: Subscribe): void {
    on("spectators");
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    if (this.seat === null || !mayModerate(match)) return nothing;
    const players = match.players.filter(
      ({ seat, connected, computer }) => connected && !computer && seat !== this.seat,
    );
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
      this.#reply = await match.console(`/handover #${this.seat} ${this.#chosen}`);
      this.#chosen = "";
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
      ${alertLine(this.failure)}
    </form>`;
  }
}
