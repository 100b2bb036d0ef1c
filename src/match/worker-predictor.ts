import type { ShownWorld } from "../lockstep/replica/shown.ts";
import type { RaisedEvent } from "../prediction/event-ledger.ts";
import { type Forecast, forecastOf, type Intent, type PredictorHandle } from "../prediction/forecast.ts";
import type { Answer, Request } from "./worker-protocol.ts";
import { ViewedGame } from "./worker-world.ts";

/** A page's hold on the predictor in its worker. */
export class WorkerPredictor implements PredictorHandle {
  shown: ViewedGame | undefined;
  /** To cancel when the match closes, since no answer comes after that. */
  private open: RaisedEvent[] = [];

  constructor(
    private readonly world: ShownWorld,
    private readonly ask: (request: Request) => void,
    private readonly report: (forecast: Forecast) => void,
  ) {}

  request({ unsealed, ...player }: Intent, toTick: number): void {
    const commands = unsealed.map(({ sequence, bytes }) => ({ sequence, bytes: new Uint8Array(bytes) }));
    this.ask({ kind: "predict", intent: { ...player, unsealed: commands }, toTick });
  }

  stop(): void {
    this.shown = undefined;
    this.report(forecastOf(this.world, { cancelled: this.open.splice(0) }));
  }

  take({ forecast, predictedView }: Answer): void {
    if (predictedView !== undefined) {
      this.shown = predictedView ? Object.assign(new ViewedGame(), { view: predictedView.value }) : undefined;
    }
    if (!forecast) return;
    const openIds = new Set(forecast.openIds);
    this.open = [...this.open, ...forecast.events].filter(({ id }) => openIds.has(id));
    this.report(forecast);
  }
}
