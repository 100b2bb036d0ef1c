import { html, nothing, svg } from "lit-html";
import type { MatchStats } from "../../match/match.ts";
import type { AnyMatch } from "../events.ts";
import { MatchScreen, type Subscribe } from "../kit/match-screen.ts";
import { every } from "../kit/screen.ts";
import { isolated } from "../kit/widgets.ts";
import { texts } from "../texts.ts";

const SAMPLE_MS = 500;
const SAMPLES = 120;
/** A graph begins this narrow in time, and widens as samples come. */
const MIN_SAMPLES = 20;
const HEIGHT = 40;

type Measure = "delay" | "roundTrip" | "loss" | "received" | "sent";

/** `<lockstride-network>`: graphs of the last minute. It goes on measuring while it is hidden. */
export class LockstrideNetwork extends MatchScreen {
  /** @internal */
  static override styles = `
    figure { display: grid; gap: .3em; }
    figcaption { gap: .1em .9em; font-variant-numeric: tabular-nums; }
    figcaption small::before { content: ""; display: inline-block; width: .6em; height: .6em; margin-inline-end: .4em; border-radius: 50%; background: var(--_series); }
    figcaption b { color: var(--_text); font-weight: 600; }
    .plot { position: relative; border-radius: calc(var(--_radius) / 2); background: var(--_raised); overflow: hidden; }
    .plot small { position: absolute; top: .1em; left: .4em; font-size: .75em; }
    svg { display: block; width: 100%; height: 3.6em; }
    polyline { fill: none; stroke: var(--_series); stroke-width: 1.5; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
    .delay, .received { --_series: var(--_accent); }
    .roundTrip, .sent { --_series: var(--_good); }
    .loss { --_series: var(--_danger); }`;

  #samples: Record<Measure, number>[] = [];

  /** @internal */
  protected override forget(): void {
    this.#samples = [];
  }

  /** @internal */
  protected override watch(match: AnyMatch, _on: Subscribe, signal: AbortSignal): void {
    let last = { at: performance.now(), bytes: match.stats.bytes };
    every(SAMPLE_MS, signal, () => {
      const { stats } = match;
      const at = performance.now();
      const rate = (way: "sent" | "received") => (stats.bytes[way] - last.bytes[way]) / (at - last.at || 1);
      // The master has no link to itself, so it shows the worst of its players'.
      const worst = (key: "roundTrip" | "loss") =>
        match.seat === match.master ? Math.max(0, ...stats.players.map((player) => player[key])) : stats[key];
      const links = { roundTrip: worst("roundTrip"), loss: 100 * worst("loss") };
      this.#samples.push({ delay: stats.delay, ...links, received: rate("received"), sent: rate("sent") });
      if (this.#samples.length > SAMPLES) this.#samples.shift();
      last = { at, bytes: stats.bytes };
      if (!this.hidden) this.update();
    });
  }

  /** @internal */
  protected viewOf(match: AnyMatch): unknown {
    const { stats } = match;
    return html`<div class="stack">
      ${this.#graph(texts.delay, ["delay", "roundTrip"], 50, (ms) => texts.milliseconds(Math.round(ms)))}
      ${this.#graph(texts.loss, ["loss"], 5, texts.percent)}
      ${this.#graph(texts.bandwidth, ["received", "sent"], 1, texts.kilobytesPerSecond)}
      <small>${texts.route(match.route)} · ${texts.ticks(stats.tickRate, stats.simulationTime)}</small>
      ${prediction(stats)}
      ${blame(match, stats)}
    </div>`;
  }

  #graph(title: string, measures: Measure[], leastTop: number, format: (value: number) => string): unknown {
    const samples = this.#samples;
    const span = Math.max(MIN_SAMPLES, samples.length);
    const peak = Math.max(leastTop, ...samples.flatMap((sample) => measures.map((measure) => sample[measure])));
    const top = leastTop * 2 ** Math.ceil(Math.log2(peak / leastTop));
    const points = (measure: Measure) =>
      samples.map(
        (sample, index) => `${span - samples.length + index},${(HEIGHT * (1 - sample[measure] / top)).toFixed(1)}`,
      );
    const legend = (measure: Measure) =>
      html`<small class=${measure}>${texts[measure]} <b dir="auto">${format(samples.at(-1)?.[measure] ?? 0)}</b></small>`;
    return html`<figure aria-label=${title}>
      <figcaption class="row wrap">${measures.map(legend)}</figcaption>
      <div class="plot" dir="ltr" aria-hidden="true">
        <small>${format(top)}</small>
        <svg viewBox="0 -2 ${span - 1} ${HEIGHT + 4}" preserveAspectRatio="none">
          ${measures.map((measure) => svg`<polyline class=${measure} points=${points(measure).join(" ")}></polyline>`)}
        </svg>
      </div>
    </figure>`;
  }
}

/** The figures are all 0 for a player who does not predict. */
function prediction({ prediction: { ahead, rollbacks, time } }: MatchStats): unknown {
  return ahead + rollbacks + time > 0 ? html`<small>${texts.prediction(ahead, rollbacks, time)}</small>` : nothing;
}

function blame(match: AnyMatch, { slowest }: MatchStats): unknown {
  const name = slowest && match.players.find(({ seat }) => seat === slowest.seat)?.name;
  return name ? html`<p class="warning">${texts.slowest(isolated(name), slowest.cause)}</p>` : nothing;
}
