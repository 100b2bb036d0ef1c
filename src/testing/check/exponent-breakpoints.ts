// Sees the rules reach a `**`, in whichever module, by way of Node's inspector: a breakpoint before each operator has a
// condition that reports the operands and never holds. The session is in this thread, and opens no port.

import { type Exponentiation, findExponentiations } from "./find-exponentiations.ts";
import type { HazardRecorder } from "./hazard-recorder.ts";
import { isExactPower, POWER } from "./hazards.ts";
import { nodeBuiltin } from "./node-builtins.ts";

const PROBE_NAME = "lockstride.power";
/** A condition is slow to evaluate, so a line is no longer watched after this many. */
const MAX_HITS = 2000;
/** How far before an operator its statement may begin, in characters. */
const STATEMENT_REACH = 2000;
const IGNORED_SCRIPT = /^$|^node:|^wasm:|[\\/]node_modules[\\/](lockstride|@stdlib|@noble)[\\/]/;
const PACKAGE_SCRIPT = /[\\/]node_modules[\\/]/;

type OperandReader = (() => [base: unknown, exponent: unknown]) | undefined;

interface Session {
  connect(): void;
  disconnect(): void;
  on(event: string, listener: (message: { params: Script }) => void): void;
  post(method: string, params: object, done: (error: Error | null, result: unknown) => void): void;
}

interface Script {
  readonly scriptId: string;
  readonly url: string;
  readonly hash: string;
  readonly startLine: number;
  readonly startColumn: number;
}

/** By the JSON of a breakpoint's location. */
type Places = Map<string, Exponentiation[]>;

/** By the hash of the source, so that neither a fresh copy nor the next check reads it again. */
const placesByScript = new Map<string, Places>();

export class ExponentBreakpoints {
  private readonly unread: Script[] = [];
  private readonly probes: { breakpointId: string | undefined; hitCount: number }[] = [];

  /** Nothing without Node, or while a debugger may be attached, which this must not disturb. */
  static open(watch: HazardRecorder): ExponentBreakpoints | undefined {
    const inspector = nodeBuiltin<{ Session: new () => Session; url(): string | undefined }>("inspector");
    if (!inspector || inspector.url()) return undefined;
    const session = new inspector.Session();
    try {
      session.connect();
    } catch {
      // Node's permission model forbids it.
      return undefined;
    }
    return new ExponentBreakpoints(session, watch);
  }

  private constructor(
    private readonly session: Session,
    watch: HazardRecorder,
  ) {
    const probe = (index: number, readers: readonly OperandReader[]): void => {
      const hit = this.probes[index]!;
      hit.hitCount++;
      if (!watch.isRecording || readers.every(isExact)) return;
      hit.hitCount = MAX_HITS;
      watch.note(POWER, probe);
    };
    Reflect.set(globalThis, Symbol.for(PROBE_NAME), probe);
    session.on("Debugger.scriptParsed", ({ params }) => IGNORED_SCRIPT.test(params.url) || this.unread.push(params));
    this.ask("Debugger.enable");
    // Conditions are still evaluated, but a `debugger` statement in the game stops nothing.
    this.ask("Debugger.setSkipAllPauses", { skip: true });
  }

  /**
   * Call between ticks: sets probes in the modules that have loaded since, and clears those that have done their job.
   * `inPackages` costs a reading of every package in the process.
   */
  update(inPackages: boolean): void {
    for (const script of this.unread.splice(0)) if (inPackages || !PACKAGE_SCRIPT.test(script.url)) this.place(script);
    for (const probe of this.probes) {
      if (probe.hitCount < MAX_HITS || !probe.breakpointId) continue;
      this.ask("Debugger.removeBreakpoint", { breakpointId: probe.breakpointId });
      probe.breakpointId = undefined;
    }
  }

  close(): void {
    this.session.disconnect();
    Reflect.deleteProperty(globalThis, Symbol.for(PROBE_NAME));
  }

  private place(script: Script): void {
    const places = placesByScript.get(script.hash) ?? this.findPlaces(script);
    for (const [place, powers] of places) {
      const readers = powers.map(({ operands }) => (operands ? `() => [${operands.join("\n,")}\n]` : "undefined"));
      const condition = `globalThis[Symbol.for("${PROBE_NAME}")](${this.probes.length}, [${readers}])`;
      const location = { ...JSON.parse(place), scriptId: script.scriptId };
      const set = this.ask<{ breakpointId: string }>("Debugger.setBreakpoint", { location, condition });
      this.probes.push({ breakpointId: set?.breakpointId, hitCount: 0 });
    }
  }

  /** A place takes only one breakpoint, so the powers of one statement share it. */
  private findPlaces(script: Script): Places {
    const { scriptId, hash } = script;
    const source = this.ask<{ scriptSource: string }>("Debugger.getScriptSource", { scriptId })?.scriptSource;
    const places: Places = new Map();
    if (source === undefined) return places;
    for (const power of findExponentiations(source)) {
      const start = locate(script, source, Math.max(0, power.offset - STATEMENT_REACH));
      const range = { start, end: locate(script, source, power.offset + 1) };
      const stops = this.ask<{ locations: { type?: string }[] }>("Debugger.getPossibleBreakpoints", range)?.locations;
      const place = JSON.stringify(stops?.findLast(({ type }) => type !== "return"));
      if (place) places.set(place, [...(places.get(place) ?? []), power]);
    }
    placesByScript.set(hash, places);
    return places;
  }

  /** A session in the same thread answers at once. Nothing if it refuses, as for a script that has been collected. */
  private ask<Result>(method: string, params: object = {}): Result | undefined {
    let answer: unknown;
    this.session.post(method, params, (error, result) => {
      answer = error ? undefined : result;
    });
    return answer as Result | undefined;
  }
}

function isExact(operands: OperandReader): boolean {
  try {
    return operands !== undefined && isExactPower(...operands());
  } catch {
    // The breakpoint comes a little early, when an operand may not exist yet.
    return false;
  }
}

function locate({ scriptId, startLine, startColumn }: Script, source: string, offset: number) {
  const lines = source.slice(0, offset).split("\n");
  // A loader that wraps a module lets it start at a negative column, which the inspector refuses to be asked about.
  const columnNumber = Math.max(0, lines.at(-1)!.length + (lines.length === 1 ? startColumn : 0));
  return { scriptId, lineNumber: startLine + lines.length - 1, columnNumber };
}
