import { cleanText } from "../../base/text.ts";
import { isObject } from "../../state/contents.ts";
import { formatValue } from "../../state/format.ts";
import { MAX_REPORT_LINE_LENGTH, MAX_TRACE_LOG_BYTES } from "../../wire/messages.ts";

/** The most traces kept, and the ticks that they may reach back. */
const MAX_TRACES = 100_000;
const MAX_TRACED_TICKS = 1200;
/** Of a trace's values, and of the members of an object among them. */
const MOST_VALUES_KEPT = 16;
/** What a log shows from before the first differing tick. */
const CONTEXT_TICKS = 10;
const CONTEXT_LINES = 200;

export interface TraceEntry {
  readonly tick: number;
  readonly values: readonly unknown[];
}

export function traceEntry(tick: number, values: readonly unknown[]): TraceEntry {
  return { tick, values: values.some(isObject) ? values.map(freeze) : values };
}

/** With its values as text, which can leave a worker and gives the same log. */
export function formatTrace({ tick, values }: TraceEntry): TraceEntry {
  return { tick, values: values.slice(0, MOST_VALUES_KEPT).map(format) };
}

/** The latest `ctx.trace` calls, unformatted. */
export class TraceRing {
  private entries: TraceEntry[] = [];
  private first = 0;

  add(entry: TraceEntry): void {
    const { entries } = this;
    entries.push(entry);
    while (entries.length - this.first > MAX_TRACES || entry.tick - entries[this.first]!.tick > MAX_TRACED_TICKS)
      this.first++;
    if (this.first < entries.length / 2) return;
    this.entries = this.all();
    this.first = 0;
  }

  all(): TraceEntry[] {
    return this.entries.slice(this.first);
  }

  clear(): void {
    this.entries = [];
    this.first = 0;
  }
}

/** One peer's log as text: each tick's traces, then its checksum, from a little before `fromTick`. */
export function writeTraceLog(
  traces: readonly TraceEntry[],
  checksums: ReadonlyMap<number, number>,
  fromTick: number,
): string {
  const firstDiffering = traces.findIndex(({ tick }) => tick >= fromTick);
  let next = Math.max(0, (firstDiffering < 0 ? traces.length : firstDiffering) - CONTEXT_LINES);
  // UTF-8 takes at most three bytes for each unit of a string.
  const room = MAX_TRACE_LOG_BYTES / 3 - 2 * MAX_REPORT_LINE_LENGTH;
  let text = "";
  for (const [tick, checksum] of checksums) {
    if (tick < fromTick - CONTEXT_TICKS) continue;
    for (; next < traces.length && traces[next]!.tick <= tick && text.length < room; next++) {
      const { tick: tracedAt, values } = traces[next]!;
      const line = cleanText(values.slice(0, MOST_VALUES_KEPT).map(format).join(" "));
      if (tracedAt === tick) text += `${tick} trace ${line.slice(0, MAX_REPORT_LINE_LENGTH)}\n`;
    }
    if (text.length >= room) return `${text}The log is cut here, at its size limit.\n`;
    text += `${tick} checksum ${checksum.toString(16).padStart(8, "0")}\n`;
  }
  return text;
}

/** The first trace line from `fromTick` on that is not the same in all logs. A log that has none there gives nothing. */
export function firstDifferingTrace(
  logs: readonly string[],
  fromTick: number,
): { tick: number; lines: (string | undefined)[] } | undefined {
  const sides = logs.map((log) =>
    [...log.matchAll(/^(\d{1,12}) (trace|checksum) (.*)$/gm)]
      .map(([, tick, kind, line]) => ({ tick: Number(tick), line: kind === "trace" ? line : undefined }))
      .filter(({ tick }) => tick >= fromTick),
  );
  const length = Math.min(...sides.map((side) => side.length));
  for (let index = 0; sides.length > 1 && index < length; index++) {
    const lines = sides.map((side) => side[index]!.line?.slice(0, MAX_REPORT_LINE_LENGTH));
    if (lines.some((line) => line !== lines[0])) return { tick: sides[0]![index]!.tick, lines };
  }
  return undefined;
}

/** A traced object is still the game's, and will have changed by the time it is shown. */
function freeze(value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, MOST_VALUES_KEPT);
  return isPlain(value) ? Object.fromEntries(Object.entries(value).slice(0, MOST_VALUES_KEPT)) : value;
}

function format(value: unknown): string {
  if (typeof value === "string") return value.slice(0, MAX_REPORT_LINE_LENGTH);
  if (Array.isArray(value)) return `[${Array.from(value, (member) => formatValue(member)).join(", ")}]`;
  if (!isPlain(value)) return formatValue(value);
  const members = Object.entries(value).map(([key, member]) => `${key}: ${formatValue(member)}`);
  return `{ ${members.join(", ")} }`;
}

function isPlain(value: unknown): value is object {
  return Object.prototype.toString.call(value) === "[object Object]";
}
