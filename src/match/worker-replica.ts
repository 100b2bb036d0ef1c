import { LockstrideError } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { Timer } from "../base/timer.ts";
import type { Peer } from "../lockstep/peer.ts";
import type { Content } from "../lockstep/replica/content.ts";
import type { GameContext } from "../lockstep/replica/game-engine.ts";
import type { Draft, ReplicaInput, ReplicaOutput } from "../lockstep/replica/replica.ts";
import type { ShownReplica, WorldObserver } from "../lockstep/replica/shown.ts";
import type { World } from "../lockstep/replica/world.ts";
import type { Forecast, PredictionMode, PredictorHandle } from "../prediction/forecast.ts";
import { WorkerPredictor } from "./worker-predictor.ts";
import type { Answer, Request, SentError, WorkerChannel } from "./worker-protocol.ts";
import { WorkerWorld } from "./worker-world.ts";

/** Counted in timers, so that time in which the page itself did not run is not held against the worker. */
const MOST_SILENT_SECONDS = 10;
/** A huge world takes longer to read and to write. */
const BYTES_PER_EXTRA_SECOND = 2 ** 21;

type Owner = Readonly<Pick<Peer, "context" | "fail">>;

/** A replica in a worker. It answers some time after `post`, and shows the world as of its last answer. */
export class WorkerReplica implements ShownReplica {
  readonly world: WorkerWorld;
  lastTickAt = 0;
  failedTurn: Uint8Array | undefined;
  /** What to do with each answer that is still to come. */
  private readonly unanswered: ((answer: Answer) => void)[] = [];
  private readonly observers: WorldObserver[] = [];
  private awaitingSnapshot: (() => void)[] = [];
  private answer: ((output: ReplicaOutput) => void) | undefined;
  private predictor: WorkerPredictor | undefined;
  private sentContent: Content | undefined;
  private watchdog: Timer | undefined;
  private silentSeconds = 0;
  private largestBytes = 0;

  constructor(
    private readonly platform: Platform,
    context: Omit<GameContext, "content">,
    private readonly channel: WorkerChannel,
  ) {
    this.world = new WorkerWorld({ ...context, content: {} });
  }

  /** A worker can speak at any time, so it needs the peer's dispatcher. */
  attach(peer: Owner): void {
    const { clock, self } = peer.context;
    const die = (cause: string): void => {
      peer.fail(new LockstrideError("game-error", `The worker that runs the rules has stopped: ${cause}`));
    };
    this.channel.listen((answer) => clock.dispatch(() => this.receive(answer)), die);
    this.watchdog = new Timer(this.platform, () => {
      this.watchdog!.setIn(1000);
      this.silentSeconds = this.unanswered.length > 0 ? this.silentSeconds + 1 : 0;
      if (this.silentSeconds <= MOST_SILENT_SECONDS + this.largestBytes / BYTES_PER_EXTRA_SECOND) return;
      die(`it has not answered for ${this.silentSeconds - 1} s. It was ended, or a rule does not return.`);
    });
    this.watchdog.setIn(1000);
    this.ask({ kind: "begin", fingerprint: self.fingerprint });
  }

  onOutput(listener: (output: ReplicaOutput) => void): void {
    this.answer = listener;
  }

  observe(observer: WorldObserver): void {
    this.observers.push(observer);
  }

  post(input: ReplicaInput): void {
    const bytes = input.kind === "run" ? input.turn : input.kind === "install" ? input.snapshot : undefined;
    this.largestBytes = Math.max(this.largestBytes, bytes?.length ?? 0);
    this.ask({ kind: "input", input: this.packed(input) }, (answer) => this.take(input, answer));
  }

  close(): void {
    if (!this.answer) return;
    this.answer = undefined;
    this.watchdog?.stop();
    this.channel.close();
    for (const task of this.awaitingSnapshot.splice(0)) task();
  }

  takeSnapshot(): Uint8Array | undefined {
    return this.world.freshSnapshot;
  }

  draftSnapshot(): Draft | undefined {
    const bytes = this.takeSnapshot();
    return bytes && { bytes };
  }

  withSnapshot<T>(task: () => T): T | Promise<T> {
    if (!this.answer || this.world.freshSnapshot) return task();
    return new Promise((resolve) => {
      const run = (): void => resolve((async () => task())());
      if (this.awaitingSnapshot.push(run) > 1) return;
      this.ask({ kind: "snapshot" }, (answer) => {
        this.world.update(answer);
        for (const waiting of this.awaitingSnapshot.splice(0)) waiting();
      });
    });
  }

  withWorld<T>(use: (world: World) => T): T {
    const world = this.world.rebuild();
    try {
      return use(world);
    } finally {
      world.free();
    }
  }

  startPredictor(mode: PredictionMode, report: (forecast: Forecast) => void): PredictorHandle {
    this.predictor = new WorkerPredictor(this.world, (request) => this.ask(request), report);
    this.ask({ kind: "startPredictor", mode });
    return this.predictor;
  }

  private ask(request: Request, take?: (answer: Answer) => void): void {
    if (!this.answer) return;
    this.unanswered.push(take ?? ((answer) => this.predictor?.take(answer)));
    this.channel.post(request);
  }

  /** A view's whole buffer would be copied, and the content on each repair. */
  private packed(input: ReplicaInput): Extract<Request, { kind: "input" }>["input"] {
    if (input.kind === "run") return { ...input, turn: new Uint8Array(input.turn) };
    if (input.kind !== "install") return input;
    const isKnown = input.content === this.sentContent;
    this.sentContent = input.content;
    return isKnown ? { kind: "install", snapshot: input.snapshot } : input;
  }

  private receive(answer: Answer): void {
    this.silentSeconds = 0;
    this.largestBytes = Math.max(this.largestBytes, answer.snapshot?.length ?? 0);
    for (const { message, cause } of answer.warnings ?? []) this.platform.warn(message, cause);
    this.unanswered.shift()!(answer);
  }

  private take(input: ReplicaInput, answer: Answer): void {
    const { observers, world } = this;
    const output = answer.output!;
    if (output.kind === "failed") {
      if (input.kind === "run") this.failedTurn = input.turn;
      if (answer.snapshot) world.install(answer.snapshot);
      world.update(answer);
      this.answer?.({ kind: "failed", error: errorOf(output.error) });
      return;
    }
    if (output.kind === "ran" && input.kind === "run") world.run(input.turn, output);
    if (input.kind === "install") world.install(input.snapshot, input.content);
    world.update(answer);
    if (output.kind === "ran" && output.isTick) this.lastTickAt = this.platform.now();
    for (const observer of output.kind === "ran" ? observers : []) {
      if (input.kind === "install") observer.installed(input.snapshot);
      else if (input.kind === "run" && output.kind === "ran") observer.ran(input.turn, output, input.isQuiet);
      if (output.kind === "ran" && output.tamperedAtTick !== undefined) observer.doubted();
    }
    this.predictor?.take(answer);
    this.answer?.(output);
  }
}

function errorOf({ code, message, cause }: SentError): Error {
  return code ? new LockstrideError(code, message, { cause }) : new Error(message, { cause });
}
