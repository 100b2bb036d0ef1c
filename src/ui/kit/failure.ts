import type { ErrorCode, LockstrideError } from "../../base/errors.ts";
import { explain } from "../texts.ts";
import { redrawAll } from "./redraws.ts";

let isAway = false;
let returns = 0;

function isOutage(error: unknown): boolean {
  return (error as Partial<LockstrideError> | undefined)?.detail?.case === "coordinator";
}

export function settled<Value>(request: Promise<Value>): Promise<[value?: Value, error?: unknown]> {
  return request.then(
    (value) => [value],
    (error) => [undefined, error],
  );
}

/** For the screens that poll: how their last request to the coordinator went. */
export function notePoll(error?: unknown): void {
  const isBack = isAway && !isOutage(error);
  isAway = isOutage(error);
  if (!isBack) return;
  returns++;
  redrawAll();
}

/** Why something failed, for as long as that holds: an outage of the coordinator is over once it answers again. */
export class Failure {
  private readonly words: string;
  private readonly endsAfter: number;

  constructor(error: unknown, own?: Partial<Record<ErrorCode, string>>) {
    this.words = explain(error, own);
    this.endsAfter = isOutage(error) ? returns : Number.POSITIVE_INFINITY;
  }

  get text(): string {
    return returns > this.endsAfter ? "" : this.words;
  }
}
