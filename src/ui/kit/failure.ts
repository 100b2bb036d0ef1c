import type { ErrorCode, LockstrideError } from "../../base/errors.ts";
import { explain } from "../texts.ts";
import { redrawAll } from "./redraws.ts";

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

/** Notices when a screen's polls of the coordinator work again. */
export class Outage {
  private isOn = false;

  /** With no error for a poll that worked. */
  note(error: unknown): void {
    const isOver = this.isOn && !isOutage(error);
    this.isOn = isOutage(error);
    if (!isOver) return;
    returns++;
    redrawAll();
  }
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
