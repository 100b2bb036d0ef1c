import { LockstrideError, messageOf } from "../base/errors.ts";
import type { Rulebook } from "../game/rulebook.ts";
import { LocalReplica } from "../lockstep/replica/local-replica.ts";
import type { Ran, ReplicaOutput } from "../lockstep/replica/replica.ts";
import { formatTrace } from "../lockstep/replica/traces.ts";
import type { Answer, Request, SentError } from "../match/worker-protocol.ts";
import type { Forecast } from "../prediction/forecast.ts";
import { Predictor } from "../prediction/predictor.ts";
import { CommandCodec } from "../wire/commands.ts";
import { transferableIn } from "./transferable.ts";

export type View = (state: unknown, seat: number | null) => unknown;

/** One match in a worker: its replica, its predictor, and what the page is told of them. */
export class ServedMatch {
  private readonly replica: LocalReplica;
  private predictor: Predictor | undefined;
  private fingerprint = "";
  private answer: Answer = {};
  /** The page lacks the view of the present state. */
  private isViewDue = false;
  private hasPredictedView = false;
  private sentDeferred: { readonly all: unknown; readonly count: number } | undefined;
  private readonly warned = new Set<string>();
  private readonly platform = {
    now: (): number => performance.now(),
    warn: (message: string, cause?: unknown): void => {
      this.answer.warnings = [...(this.answer.warnings ?? []), { message, cause: cloneable(cause) }];
    },
  };

  constructor(
    rules: Rulebook,
    private readonly view: View,
    private readonly port: MessagePort,
  ) {
    this.replica = new LocalReplica(this.platform, { rules, codec: new CommandCodec(rules) });
    this.replica.onOutput((output) => this.takeOutput(output));
  }

  serve(request: Request): void {
    const { replica } = this;
    this.answer = {};
    switch (request.kind) {
      case "begin":
        this.fingerprint = request.fingerprint;
        break;
      case "input": {
        const { input } = request;
        replica.post(input.kind === "install" ? { content: replica.world.context.content, ...input } : input);
        this.isViewDue ||= input.kind === "run" && input.turn.length > 0;
        if (!(input.kind === "run" && input.isQuiet) || this.answer.snapshot) this.addView();
        break;
      }
      case "snapshot":
        this.answer.snapshot = replica.takeSnapshot();
        break;
      case "startPredictor":
        this.predictor = new Predictor(replica, request.mode, this.platform, (forecast) => this.takeForecast(forecast));
        break;
      case "predict":
        this.predictor?.request(request.intent, request.toTick);
        break;
      case "close":
        this.predictor?.stop();
        replica.world.free();
        this.port.close();
        return;
    }
    this.send();
  }

  private takeOutput(output: ReplicaOutput): void {
    const { answer, replica } = this;
    answer.output = output.kind === "failed" ? { kind: "failed", error: sendable(output.error) } : output;
    if (output.kind === "snapshot") return;
    const { checksum, engine, simulation, tick } = replica.world;
    const { all } = engine.deferred;
    const isNewGame = output.kind === "failed" || output.notes.some(({ kind }) => kind === "loaded");
    answer.world = { tick, checksum, ledFromTick: engine.ledFromTick };
    if (all !== this.sentDeferred?.all || all.length !== this.sentDeferred.count) answer.deferred = all;
    this.sentDeferred = { all, count: all.length };
    if (isNewGame) answer.snapshot = replica.takeSnapshot();
    if (isNewGame || output.correction || output.notes.some(({ kind }) => kind === "installed"))
      answer.result = { value: simulation?.result };
    this.isViewDue ||= output.kind === "failed" || output.isTick || output.notes.length > 0;
    if (output.kind === "ran" && output.evidence) {
      const traces = output.evidence.traces.map(formatTrace);
      answer.output = { ...output, evidence: { ...output.evidence, traces } };
    }
  }

  private takeForecast(forecast: Forecast): void {
    const { answer, predictor } = this;
    const { shown, openIds } = predictor!;
    answer.forecast = { ...forecast, openIds };
    if (shown && (forecast.isAnswer || forecast.hasRolledBack || !this.hasPredictedView)) {
      answer.predictedView = this.viewOf(shown.state) ?? null;
    } else if (!shown && this.hasPredictedView) answer.predictedView = null;
    this.hasPredictedView = shown !== undefined;
  }

  private addView(): void {
    const { answer, platform, replica } = this;
    const { simulation } = replica.world;
    if (!this.isViewDue || !simulation) return;
    this.isViewDue = false;
    const startedAt = platform.now();
    const view = this.viewOf(simulation.state);
    if (view) answer.view = view;
    const { output } = answer;
    if (output?.kind === "ran" && output.tickMs !== undefined) {
      answer.output = { ...output, tickMs: output.tickMs + platform.now() - startedAt };
    }
  }

  private viewOf(state: unknown): { value: unknown } | undefined {
    try {
      return { value: this.view(state, this.replica.world.session.roster.heldBy(this.fingerprint)?.seat ?? null) };
    } catch (error) {
      this.warnOnce("The view threw. The page keeps the last one, and the match goes on.", error);
      return undefined;
    }
  }

  private send(): void {
    const { answer, port, predictor } = this;
    const { context, simulation } = this.replica.world;
    const game = [simulation?.state, predictor?.shown?.state, context.content, context.rules.constants];
    try {
      port.postMessage(answer, transferableIn([answer.view, answer.predictedView], game));
    } catch {
      // A buffer that cannot be handed over, such as WebAssembly's memory, or a value that cannot be sent at all.
      this.dropUnsendable();
      port.postMessage(this.answer);
    }
  }

  private dropUnsendable(): void {
    const { answer } = this;
    const isSendable = (what: string, value: unknown): boolean => {
      try {
        structuredClone(value);
        return true;
      } catch (error) {
        this.warnOnce(`${what} cannot leave the worker, and is left out. Give it plain data, and no function.`, error);
        return false;
      }
    };
    const sendableEvents = <Item extends object>(items: readonly Item[]): Item[] =>
      items.filter((item) => !("event" in item) || isSendable("An event", item.event));
    if (!isSendable("The view", answer.view)) delete answer.view;
    if (!isSendable("The view", answer.predictedView)) answer.predictedView = null;
    if (!isSendable("The result", answer.result)) delete answer.result;
    const { forecast, output } = answer;
    if (output?.kind === "ran")
      answer.output = { ...output, notes: sendableEvents<Ran["notes"][number]>(output.notes) };
    if (forecast) {
      answer.forecast = {
        ...forecast,
        events: sendableEvents(forecast.events),
        cancelled: sendableEvents(forecast.cancelled),
      };
    }
  }

  private warnOnce(message: string, cause: unknown): void {
    if (!this.warned.has(message)) this.platform.warn(message, cause);
    this.warned.add(message);
  }
}

function sendable(error: unknown): SentError {
  const isKnown = error instanceof LockstrideError;
  return {
    code: isKnown ? error.code : undefined,
    message: messageOf(error),
    cause: cloneable(isKnown ? error.cause : error),
  };
}

/** Rules may throw anything. */
function cloneable(thrown: unknown): unknown {
  try {
    return structuredClone(thrown);
  } catch {
    return thrown instanceof Error ? new Error(thrown.message) : undefined;
  }
}
