import type { Replica, ReplicaInput, ReplicaOutput } from "../replica/replica.ts";
import type { Dispatcher } from "./dispatcher.ts";

/** A peer gives its replica no more turns while this many inputs are unanswered, unless it has to catch up at once. */
const MAX_UNANSWERED = 64;

type Answer<Input extends ReplicaInput> = Extract<
  ReplicaOutput,
  { kind: Input["kind"] extends "snapshot" ? "snapshot" : "ran" }
>;

/** Pairs a replica's answers with what it was asked, however late they come. A failure closes the match. */
export class ReplicaClient {
  private readonly unanswered: { take(output: ReplicaOutput): void; readonly followers: (() => void)[] }[] = [];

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
    const run = take as (output: ReplicaOutput) => void;
    this.unanswered.push({ take: run, followers: [] });
    this.dispatcher.post(() => this.replica.post(input));
  }

  /** Runs a task once all that has been asked so far is answered. */
  afterAnswers(task: () => void): void {
    const last = this.unanswered.at(-1);
    if (last) last.followers.push(task);
    else this.dispatcher.defer(task);
  }

  private receive(output: ReplicaOutput): void {
    if (output.kind === "failed") {
      this.onRewound();
      throw output.error;
    }
    const { take, followers } = this.unanswered.shift()!;
    take(output);
    for (const task of followers) this.dispatcher.defer(task);
  }
}
