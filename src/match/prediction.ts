import type { Timer } from "../base/timer.ts";
import type { LocalReplica } from "../lockstep/replica/local-replica.ts";
import type { ShownGame } from "../lockstep/replica/shown.ts";
import type { Forecast, PredictionMode, PredictorHandle } from "../prediction/forecast.ts";
import { inputDelay, type Lead, leadFor, paceTick } from "../prediction/lead.ts";
import { Predictor } from "../prediction/predictor.ts";
import { WINDOW_COMMANDS } from "../wire/limits.ts";
import type { MatchStats } from "./match.ts";
import type { RunningMatch } from "./parts.ts";
import type { PredictionView } from "./predicted.ts";

/** Timers are no more exact than this. */
const EARLY_MS = 0.5;
/** How long the averages look back. */
const MEMORY_SECONDS = 2;
/** The estimate of a tick's cost falls at once and rises this slowly, so that a hiccup brings no input delay. */
const COST_RISE = 1 / 32;

/** The part of prediction that keeps time. It tells a `Predictor` when to run a tick, and the game what came of it. */
export class Prediction implements PredictionView {
  tick: number;
  private readonly predictor: PredictorHandle;
  private readonly timer: Timer;
  private confirmed: Pick<Forecast, "confirmedTick" | "confirmedTurn">;
  private isStale = false;
  /** Until the predictor has answered. */
  private requestedTick: number | undefined;
  private announcedTick: number;
  private announcedAt = 0;
  /** When the latest predicted tick was due. Absent until the clock runs, and whenever it has stopped. */
  private lastTickAt: number | undefined;
  private delayTicks = 0;
  private simulationMs = 0;
  /** For each confirmed tick. */
  private readonly average = { ahead: 0, rollbacks: 0, time: 0 };

  constructor(
    private readonly match: RunningMatch,
    private readonly mode: PredictionMode,
    private readonly beforeTick: () => void,
  ) {
    const { events, peer, replica } = match;
    const { clock, platform } = peer.context;
    this.tick = this.announcedTick = replica.world.tick;
    this.confirmed = { confirmedTick: this.tick, confirmedTurn: replica.world.session.turn };
    const report = (forecast: Forecast): void => this.take(forecast);
    this.predictor =
      replica.startPredictor?.(mode, report) ?? new Predictor(replica as LocalReplica, mode, platform, report);
    this.timer = clock.timer(() => this.run());
    events.isPredicted = true;
    events.signals.on("closed", () => {
      this.timer.stop();
      this.predictor.stop();
    });
    this.timer.setIn(0);
  }

  get shown(): ShownGame | undefined {
    return this.predictor.shown;
  }

  get alpha(): number {
    const { peer, replica } = this.match;
    const sinceTickMs = peer.context.clock.now() - this.announcedAt;
    return Math.max(0, Math.min(1, (sinceTickMs * replica.world.session.tickRate) / 1000));
  }

  get stats(): MatchStats["prediction"] {
    const { ahead, rollbacks, time } = this.average;
    const { tickRate } = this.match.replica.world.session;
    return {
      ahead: Math.round(ahead),
      rollbacks: Math.round(10 * rollbacks * tickRate) / 10,
      time,
      delay: this.delayTicks,
    };
  }

  /** For what the player gives now. */
  get namedTick(): number | undefined {
    return this.mode === true ? Math.max(this.tick, this.requestedTick ?? 0) + 1 + this.delayTicks : undefined;
  }

  commandAdded(): void {
    if (this.mode === "commands") this.request(this.tick);
  }

  private request(toTick: number): void {
    const { commands, self } = this.match.peer.context;
    const unsealed = commands.outbox.unsealed.slice(0, WINDOW_COMMANDS);
    const { loadedTurn } = this.match.replica.world.session;
    this.requestedTick = toTick;
    this.predictor.request(
      { fingerprint: self.fingerprint, incarnation: self.incarnation, loadedTurn, unsealed },
      toTick,
    );
  }

  /** One request at a time, so that the game's listeners see each correction and each tick. */
  private run(): void {
    const { clock, commands } = this.match.peer.context;
    if (this.mode === "commands") {
      if (this.shown || commands.outbox.unsealed.length > 0) this.request(this.tick);
    } else if (this.requestedTick === undefined) {
      const dueAt = this.isStale ? undefined : this.nextTickAt(clock.now());
      if (dueAt === undefined) this.request(this.tick);
      else if (dueAt > clock.now() + EARLY_MS) this.timer.setBy(dueAt);
      else {
        this.beforeTick();
        this.lastTickAt = dueAt;
        this.request(this.tick + 1);
      }
    }
  }

  /** Also settles the input delay. Never, until a turn has run. */
  private nextTickAt(now: number): number {
    const { peer, timeline } = this.match;
    const { session, ownSeat } = timeline;
    const { confirmedTick, confirmedTurn } = this.confirmed;
    const { intervalMs } = session;
    if (!session.isStepping || !ownSeat || peer.role.condition === "catching-up") {
      this.lastTickAt = undefined;
      return Number.POSITIVE_INFINITY;
    }
    const lead = this.lead();
    const ahead = this.tick - confirmedTick;
    const confirmedAt = (peer.role.nextTurnAt ?? Number.NaN) + (ahead - session.turn + confirmedTurn) * intervalMs;
    // Between two masters there is no clock to follow.
    let dueAt = (this.lastTickAt ?? Number.POSITIVE_INFINITY) + intervalMs;
    if (Number.isFinite(confirmedAt)) {
      const isOff = lead.leadMs === 0;
      dueAt =
        isOff && ahead === 0
          ? Number.POSITIVE_INFINITY
          : paceTick(this.lastTickAt, confirmedAt - (isOff ? -intervalMs : lead.leadMs), intervalMs, now);
      this.delayTicks = inputDelay(this.delayTicks, Math.max(0, confirmedAt - dueAt), lead, intervalMs);
    }
    return ahead < lead.mostTicks ? dueAt : Number.POSITIVE_INFINITY;
  }

  private lead(): Lead {
    const { peer, settings, timeline } = this.match;
    const { controls, intervalMs, period } = timeline.session;
    const { house, pacing } = settings.config;
    const { upstream } = peer.role;
    return leadFor({
      intervalMs,
      period,
      lookAhead: Math.max(house.minimumLatencyTicks, pacing === "strict" ? controls.timing.lookAhead : 0),
      link: upstream && {
        roundTripMs: upstream.link.rttMs,
        bufferMs: upstream.bufferMs,
        loss: upstream.link.loss,
      },
      simulationMs: this.simulationMs,
      rollbackShare: this.average.rollbacks,
    });
  }

  private take(forecast: Forecast): void {
    const { events, peer } = this.match;
    const { predicted } = events;
    const { clock } = peer.context;
    const { tick, confirmedTick, hasRestarted } = forecast;
    const hasTurnRun = forecast.confirmedTurn !== this.confirmed.confirmedTurn;
    this.measure(forecast);
    const isOvertaken = confirmedTick > this.tick;
    if (hasRestarted || isOvertaken) this.lastTickAt = undefined;
    if (hasRestarted) this.announcedTick = tick;
    this.tick = tick;
    this.confirmed = forecast;
    this.isStale = forecast.isStale;

    for (const { event, id } of forecast.cancelled) predicted.add("cancelled", event, id);
    if (forecast.isCorrected) predicted.add("corrected");
    for (const { event, id } of forecast.events) predicted.add("event", event, id);
    if (tick > this.announcedTick) {
      this.announcedTick = tick;
      this.announcedAt = Math.min(this.lastTickAt ?? Number.POSITIVE_INFINITY, clock.now());
      predicted.add("tick", tick);
    }
    if (hasTurnRun || forecast.isStale) this.timer.setIn(0);
    if (!forecast.isAnswer) return;
    // If the rules could not run that tick, the next turn brings another try.
    if (this.mode === true && tick >= this.requestedTick!) clock.defer(() => this.run());
    this.requestedTick = undefined;
  }

  private measure({ confirmedTick, hasRolledBack, tookMs }: Forecast): void {
    const { average, match } = this;
    const weight = 1 / (MEMORY_SECONDS * match.replica.world.session.tickRate);
    if (confirmedTick > this.confirmed.confirmedTick) {
      const { lastTickMs = 0 } = match.peer.context.cost;
      this.simulationMs = Math.min(lastTickMs, this.simulationMs + lastTickMs * COST_RISE);
      average.rollbacks *= 1 - weight;
      average.time *= 1 - weight;
      average.ahead += (Math.max(0, this.tick - this.confirmed.confirmedTick) - average.ahead) / 4;
    }
    average.rollbacks += hasRolledBack ? weight : 0;
    average.time += tookMs * weight;
  }
}
