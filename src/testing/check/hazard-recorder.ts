// What the rules get when they call a hazard. The first copy gets the truth, and is noted. A second gets the same
// numbers and times, so that any difference has another cause. A third is lied to at one line, to see where that leads.

import { type CallSite, callerOf } from "./call-site.ts";
import { type Comparator, isConsistent } from "./comparators.ts";
import { type Hazard, perturb } from "./hazards.ts";
import { type Call, intercept } from "./patches.ts";

/** Reading the stack is slow. Each hazard gets this many looks, and then three a tick. */
const FIRST_LOOKS = 500;
const LOOKS_PER_PERTURBATION = 1000;

/** The random numbers and times that one tick was given, in order. */
export type CallRecording = unknown[];

/** A line of the game that calls a hazard. */
export interface HazardCall extends CallSite {
  readonly key: string;
  readonly hazard: Hazard;
  readonly tick: number;
  /** Unless a rule made the call: a module as it loaded, or a class's `save` or `load`. */
  readonly during?: "loading" | "class" | undefined;
}

export class HazardRecorder {
  private readonly seen = new Map<string, HazardCall>();
  private readonly looks = new Map<string, { count: number; callsInTick: number; callsBefore: number }>();
  private recordedTick: number | undefined;
  private during: HazardCall["during"];

  get hazardCalls(): HazardCall[] {
    return [...this.seen.values()];
  }

  /** Whether the rules of the first copy are running. */
  get isRecording(): boolean {
    return this.recordedTick !== undefined;
  }

  record(tick: number, rules: () => void): CallRecording {
    const recording: CallRecording = [];
    for (const looks of this.looks.values()) Object.assign(looks, { callsBefore: looks.callsInTick, callsInTick: 0 });
    this.recordedTick = tick;
    try {
      answering(rules, (call) => {
        const result = call.proceed();
        if (call.hazard.kind !== "sort" || isBadSort(call, result, tick)) this.look(call, tick);
        if (isRecorded(call)) recording.push(keep(result));
        return result;
      });
    } finally {
      this.recordedTick = undefined;
    }
    return recording;
  }

  /** Notes the inexact math that a module does as it loads, as for a table of sines. */
  recordLoading<T>(load: () => Promise<T>): Promise<T> {
    this.during = "loading";
    return whileLoading(load, (call) => {
      this.look(call, 0);
      return call.proceed();
    });
  }

  /** Notes what would make a class's `save` or `load` give other values on another machine, but never on this one. */
  recordClasses(tick: number, work: () => void): void {
    this.during = "class";
    try {
      answering(work, (call) => {
        if (call.hazard.kind === "math" || call.hazard.kind === "locale") this.look(call, tick);
        return call.proceed();
      });
    } finally {
      this.during = undefined;
    }
  }

  note(hazard: Hazard, callee: Call["callee"], tick = this.recordedTick ?? 0): void {
    const site = siteOf(callee);
    const key = keyOf(hazard, site);
    if (!this.seen.has(key)) this.seen.set(key, { ...site, key, hazard, tick, during: this.during });
  }

  private look({ hazard, callee }: Call, tick: number): void {
    const name = `${hazard.name} ${this.during}`;
    const looks = this.looks.get(name) ?? { count: 0, callsInTick: 0, callsBefore: 0 };
    this.looks.set(name, looks);
    // The look moves through a tick's calls, so that a busy line cannot hide the lines after it for long.
    const position = looks.callsInTick++;
    const isDue = position === 0 || position === tick % looks.callsBefore || position === looks.callsBefore;
    if (looks.count++ < FIRST_LOOKS || isDue) this.note(hazard, callee, tick);
  }
}

/** Runs a tick on the numbers and times of its recording, except where `perturbation` changes one. */
export function playBack(tick: number, recording: CallRecording, rules: () => void, perturbation?: Perturbation): void {
  let position = 0;
  answering(rules, (call) => {
    const { kind } = call.hazard;
    const result = call.proceed();
    if (kind === "sort") {
      const isTarget = isBadSort(call, result, tick) && perturbation?.applies(call);
      return isTarget ? (result as unknown[]).reverse() : result;
    }
    const taped = isRecorded(call) && position < recording.length ? restore(recording[position++], result) : result;
    return perturbation?.applies(call) ? perturbation.of(call) : taped;
  });
}

/** Changes what the hazard calls of one source line return. */
export class Perturbation {
  private lookCount = 0;

  constructor(private readonly target: HazardCall) {}

  /** Whether the hazard was called at all, from any line. */
  get wasAsked(): boolean {
    return this.lookCount > 0;
  }

  applies({ hazard, callee }: Call): boolean {
    if (hazard.name !== this.target.hazard.name || this.lookCount++ >= LOOKS_PER_PERTURBATION) return false;
    return keyOf(hazard, siteOf(callee)) === this.target.key;
  }

  of(call: Call): unknown {
    return perturb(call.hazard.kind, call.proceed(), this.lookCount);
  }

  whileLoading<T>(load: () => Promise<T>): Promise<T> {
    return whileLoading(load, (call) => this.answer(call));
  }

  /** For the calls that `work` makes outside any tick. */
  betweenTicks<T>(work: () => T): T {
    return answering(work, (call) => this.answer(call));
  }

  private answer(call: Call): unknown {
    return this.applies(call) ? this.of(call) : call.proceed();
  }
}

function answering<T>(rules: () => T, answer: (call: Call) => unknown): T {
  // One built-in may call another, and only the first is the game's doing. A comparator is the game's again.
  const outer = intercept((call) => (call.hazard.kind === "sort" ? answer(call) : unwatched(() => answer(call))));
  try {
    return rules();
  } finally {
    intercept(outer);
  }
}

/** Other code runs during an import too, so all but math is left alone. */
async function whileLoading<T>(load: () => Promise<T>, answer: (call: Call) => unknown): Promise<T> {
  intercept((call) => (call.hazard.kind === "math" ? answer(call) : call.proceed()));
  try {
    return await load();
  } finally {
    intercept(undefined);
  }
}

function unwatched<T>(work: () => T): T {
  const interceptor = intercept(undefined);
  try {
    return work();
  } finally {
    intercept(interceptor);
  }
}

/** Applying a source map sorts, and may read the clock. */
function siteOf(callee: Call["callee"]): CallSite {
  return unwatched(() => callerOf(callee));
}

function keyOf({ name }: Hazard, { source }: CallSite): string {
  return `${name} ${source}`;
}

/** Every copy asks this of every sort, so that a comparator with side effects has the same ones in all. */
function isBadSort({ args: [compare] }: Call, sorted: unknown, tick: number): boolean {
  return typeof compare === "function" && !isConsistent(sorted as unknown[], compare as Comparator, tick);
}

function isRecorded({ hazard }: Call): boolean {
  return hazard.kind === "random" || hazard.kind === "clock";
}

function keep(result: unknown): unknown {
  if (ArrayBuffer.isView(result)) return bytesOf(result).slice();
  return result instanceof Date ? result.getTime() : result;
}

/** Into the object that the call returned, which may be one that the game passed. */
function restore(kept: unknown, result: unknown): unknown {
  if (result instanceof Date) result.setTime(Number(kept));
  else if (!ArrayBuffer.isView(result)) return kept;
  else if (kept instanceof Uint8Array) bytesOf(result).set(kept.subarray(0, result.byteLength));
  return result;
}

function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}
