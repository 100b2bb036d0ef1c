import type { Replica, ReplicaInput, ReplicaOutput } from "../replica/replica.ts";
import type { Dispatcher } from "./dispatcher.ts";

/** A peer gives its replica no more turns while this many inputs are unanswered, unless it has to catch up at once. */
const MAX_UNANSWERED = 64;

type Answer<Input extends ReplicaInput> = Extract<
  ReplicaOutput,
  { kind: Input["kind"] extends "snapshot" ? "snapshot" : "ran" }
>;

interface Question {
  readonly kind: ReplicaInput["kind"];
  take(output: ReplicaOutput): void;
  /** Tasks that wait for the answer. */
  readonly waiting: (() => void)[];
}

/** Pairs a replica's answers with what it was asked, however late they come. A failure closes the match. */
export class ReplicaClient {
  private readonly unanswered: Question[] = [];

  constructor(
    private readonly replica: Replica,
    private readonly dispatcher: Pick<Dispatcher, "defer" | "dispatch" | "post">,
    /** The replica has gone back to its last whole turn. */
    private readonly onRewound: () => void,
  ) {
    replica.onOutput((output) => dispatcher.dispatch(() => this.receive(output)));
  }

  get isBehind(): boolean {
    return this.unanswered.length >= MAX_UNANSWERED;
  }

  ask<Input extends ReplicaInput>(input: Input, take: (answer: Answer<Input>) => void): void {
    this.unanswered.push({ kind: input.kind, take, waiting: [] });
    this.dispatcher.post(() => this.replica.post(input));
  }

  /** Runs a task once all that has been asked so far is answered. */
  afterAnswers(task: () => void): void {
    const last = this.unanswered.at(-1);
    if (last) last.waiting.push(task);
    else this.dispatcher.defer(task);
  }

  private receive(output: ReplicaOutput): void {
    const { kind, take, waiting } = this.unanswered.shift()!;
    if (output.kind === "failed") {
      if (kind === "run") this.onRewound();
      throw output.error;
    }
    take(output);
    for (const task of waiting) this.dispatcher.defer(task);
  }
}
