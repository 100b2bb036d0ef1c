import { html, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import type { AnyGame } from "../../game/types.ts";
import type { Replay } from "../../replay/open.ts";
import { Screen } from "../kit/screen.ts";
import { steady } from "../kit/steady.ts";
import { alertLine, clock, icon, inputOf } from "../kit/widgets.ts";
import { explain, texts } from "../texts.ts";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
const USUAL_TICK_RATE = 20;
/** A replay that is too heavy for its speed slows down, rather than the page. */
const FRAME_BUDGET_MS = 12;
/** The time that a hidden page missed is not made up for. */
const MAX_FRAME_MS = 250;
const KEY_SECONDS: Record<string, number> = { ArrowLeft: -5, ArrowRight: 5, PageDown: -60, PageUp: 60 };

/** `<lockstride-replay>`: plays a replay, with a speed and a seek bar. The game draws `replay.state`. */
export class LockstrideReplay extends Screen {
  /** @internal */
  static override properties = { replay: null, game: null, playing: false, speed: 1 };
  /** @internal */
  static override sources = ["replay", "playing"];
  /** @internal */
  static override styles = `
    .card { padding: .6em .8em; }
    input[type="range"] { flex: 1 1 6em; width: 0; padding: 0; border: 0; background: none; cursor: pointer; }
    select { flex: none; width: auto; padding: 0 .3em; }
    small { flex: none; }
    .card { container-type: inline-size; }
    @container (max-width: 24em) {
      .row { flex-wrap: wrap; justify-content: space-between; row-gap: 0; }
      input[type="range"] { order: -1; flex-basis: 100%; }
    }
    .icon { fill: currentColor; stroke-width: 2; }`;

  declare replay: Replay | null;
  /** For its tick rate. Default: 20 ticks a second. */
  declare game: AnyGame | null;
  declare playing: boolean;
  /** 1 is as it was played. */
  declare speed: number;

  #ticksDue = 0;
  #isScrubbing = false;
  #failure = "";
  #failed: Replay | null = null;

  /** 0 to 1 toward the next tick, like `match.alpha`. */
  get alpha(): number {
    return this.playing ? Math.min(1, this.#ticksDue) : 1;
  }

  get #tickRate(): number {
    return this.game?.tickRate ?? USUAL_TICK_RATE;
  }

  /** @internal */
  protected override forget(): void {
    if (this.#failed !== this.replay) this.#failure = "";
  }

  /** @internal */
  protected override listen(signal: AbortSignal): void {
    const { replay } = this;
    if (!replay) return;
    for (const event of ["tick", "reset"] as const) signal.addEventListener("abort", replay.on(event, this.update));
    addEventListener("pointerup", () => this.#scrub(false), { signal });
    addEventListener("pointercancel", () => this.#scrub(false), { signal });
    if (!this.playing) return;
    let last = performance.now();
    const frame = () => {
      if (signal.aborted) return;
      const now = performance.now();
      if (!this.#isScrubbing) this.#guard(() => this.#advance(replay, Math.min(now - last, MAX_FRAME_MS)));
      last = now;
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  #scrub(isOn: boolean): void {
    this.#isScrubbing = isOn;
  }

  #advance(replay: Replay, elapsedMs: number): void {
    const deadline = performance.now() + FRAME_BUDGET_MS;
    this.#ticksDue += (elapsedMs / 1000) * this.#tickRate * this.speed;
    for (; this.#ticksDue >= 1 && this.playing && performance.now() < deadline; this.#ticksDue--) {
      if (!replay.step()) this.playing = false;
    }
    this.#ticksDue %= 1;
  }

  /** A recording that the rules no longer reproduce throws at that tick. */
  #guard(move: () => void): void {
    try {
      move();
      this.#failure = "";
    } catch (error) {
      this.#failure = explain(error, { "out-of-sync": texts.replayDiffers });
      this.#failed = this.replay;
      this.playing = false;
      this.update();
    }
  }

  /** @internal */
  protected view(): unknown {
    const { replay, playing } = this;
    if (!replay) return nothing;
    const { start, tick, length } = replay;
    const timeOf = (at: number) => clock((at * 1000) / this.#tickRate);
    const seek = (to: number) => this.#guard(() => replay.seek(Math.max(start, Math.min(length, to))));
    const playOrPause = () => {
      if (!playing && tick >= length) seek(start);
      this.playing = !playing;
    };
    const jump = (event: KeyboardEvent) => {
      if (!Object.hasOwn(KEY_SECONDS, event.key)) return;
      event.preventDefault();
      seek(replay.tick + KEY_SECONDS[event.key]! * this.#tickRate);
    };
    const speeds = [...new Set([...SPEEDS, this.speed])].sort((a, b) => a - b);
    const setSpeed = ({ target }: Event) => {
      this.speed = speeds[(target as HTMLSelectElement).selectedIndex]!;
    };
    return html`<section class="card stack tight" aria-label=${texts.replay}>
      <div class="row" dir="ltr">
        <button class="primary square" aria-label=${playing ? texts.pause : texts.play} @click=${playOrPause}>
          ${icon(playing ? "pause" : "play")}
        </button>
        <input type="range" aria-label=${texts.position} aria-valuetext=${timeOf(tick)} min=${start} max=${length}
          .value=${live(`${tick}`)} @pointerdown=${() => this.#scrub(true)} @keydown=${jump}
          @input=${(event: Event) => seek(inputOf(event).valueAsNumber)} />
        <small>${timeOf(tick)} / ${timeOf(length)}</small>
        <select aria-label=${texts.speed} @change=${setSpeed}>
          ${speeds.map((speed) => html`<option .selected=${steady(speed === this.speed)}>${texts.times(speed)}</option>`)}
        </select>
      </div>
      ${alertLine(this.#failure)}
    </section>`;
  }
}
