// A tick may be run many times, and its events must be raised once. So each event that the rules emit is first looked
// for among those that were raised and are not confirmed yet.

import { isObject } from "../state/contents.ts";

/** Numbers in these fields say where something happened, not what. So do numbers with a fraction. */
const PLACES = new Set(["x", "y", "z", "at", "pos", "position"]);
/** An event may hold part of the state. No more of it than this is compared. */
const MOST_DEPTH = 4;
const MOST_VALUES = 64;
/** Past this, events that are not exactly as before count as other ones. */
const MOST_COMPARISONS = 65_536;

/** An event as one run of a tick emitted it. */
export interface Emitted {
  readonly event: unknown;
  readonly tick: number;
  readonly isConfirmed: boolean;
  /** It is old news, and only confirms what was raised. */
  readonly isQuiet: boolean;
  /** A command's events are the same on whichever tick it runs. */
  readonly isOfCommand: boolean;
  /** The command that it came of, and all in it but the numbers. */
  readonly outline: string;
  readonly numbers: readonly { readonly value: number; readonly mayMove: boolean }[];
}

export interface RaisedEvent {
  readonly event: unknown;
  readonly id: number;
}

interface Open extends RaisedEvent {
  latest: Emitted;
  /** The present prediction has it. */
  isExpected: boolean;
}

/** `command` is empty for an event of `step` or a hook. */
export function emitted(
  event: unknown,
  command: string,
  when: Pick<Emitted, "isConfirmed" | "isQuiet" | "tick">,
): Emitted {
  const words = [command];
  const numbers: { value: number; mayMove: boolean }[] = [];
  function read(value: unknown, isPlace: boolean, depth: number): void {
    if (typeof value === "number") numbers.push({ value, mayMove: isPlace || !Number.isInteger(value) });
    words.push(typeof value === "number" || isObject(value) ? typeof value : `${typeof value} ${String(value)}`);
    if (!isObject(value) || depth === MOST_DEPTH) return;
    for (const key in value) {
      if (words.length >= 2 * MOST_VALUES) return;
      words.push(key);
      read(Reflect.get(value, key), isPlace || PLACES.has(key), depth + 1);
    }
  }
  read(event, false, 0);
  return { event, ...when, isOfCommand: command !== "", outline: words.join("\n"), numbers };
}

export class EventLedger {
  private readonly open = new Set<Open>();
  private lastId = 0;

  /** `mostShift` is how many ticks sooner or later an event may come, and still be the same. */
  constructor(private readonly mostShift: number) {}

  get openIds(): number[] {
    return [...this.open].map(({ id }) => id);
  }

  /** The ticks up to this one are about to be claimed anew. */
  doubt(throughTick = Number.POSITIVE_INFINITY): void {
    for (const open of this.open) if (open.latest.tick <= throughTick) open.isExpected = false;
  }

  /** Returns the events that are news. */
  claim(events: readonly Emitted[]): RaisedEvent[] {
    if (events.length === 0) return [];
    const news = new Set(events);
    const pair = (open: Open, event: Emitted): void => {
      if (open.isExpected || !news.delete(event)) return;
      open.isExpected = true;
      open.latest = event;
      if (event.isConfirmed) this.open.delete(open);
    };
    const unchanged = this.doubtedBy(exactly);
    for (const event of events) {
      const open = unchanged.get(exactly(event))?.pop();
      if (open) pair(open, event);
    }
    for (const { open, event } of this.likelyPairs(news)) pair(open, event);

    return [...news].flatMap((latest) => {
      const raised = { event: latest.event, id: ++this.lastId };
      if (!latest.isConfirmed) this.open.add({ ...raised, latest, isExpected: true });
      return latest.isQuiet ? [] : raised;
    });
  }

  /** Returns the events whose tick was confirmed without them, and that have not come a little later either. */
  expire(confirmedTick: number): RaisedEvent[] {
    const cancelled = [...this.open].filter(
      ({ isExpected, latest }) =>
        !isExpected && latest.tick + (latest.isOfCommand ? 0 : this.mostShift) <= confirmedTick,
    );
    for (const open of cancelled) this.open.delete(open);
    return cancelled.map(({ event, id }) => ({ event, id }));
  }

  /** The closest first. */
  private likelyPairs(news: ReadonlySet<Emitted>): { open: Open; event: Emitted }[] {
    const alike = this.doubtedBy(({ outline }) => outline);
    const pairs = [];
    let comparisons = 0;
    for (const event of news) {
      for (const open of comparisons < MOST_COMPARISONS ? (alike.get(event.outline) ?? []) : []) {
        comparisons++;
        const shift = Math.abs(event.tick - open.latest.tick);
        const distance = event.isOfCommand || shift <= this.mostShift ? distanceBetween(event, open.latest) : undefined;
        if (distance !== undefined) pairs.push({ open, event, distance, shift });
      }
    }
    return pairs.sort((a, b) => a.distance - b.distance || a.shift - b.shift);
  }

  private doubtedBy(keyOf: (event: Emitted) => string): Map<string, Open[]> {
    const groups = new Map<string, Open[]>();
    for (const open of this.open) {
      if (open.isExpected) continue;
      const key = keyOf(open.latest);
      if (!groups.get(key)?.push(open)) groups.set(key, [open]);
    }
    return groups;
  }
}

function exactly({ tick, outline, numbers }: Emitted): string {
  return `${tick} ${numbers.map(({ value }) => value)} ${outline}`;
}

/** For two with one outline. Nothing if they differ in what happened. */
function distanceBetween(one: Emitted, other: Emitted): number | undefined {
  let distance = 0;
  for (const [index, { value, mayMove }] of one.numbers.entries()) {
    const theirs = other.numbers[index]!;
    if (Object.is(value, theirs.value)) continue;
    if (value !== theirs.value && !mayMove && !theirs.mayMove) return undefined;
    distance += Math.abs(value - theirs.value);
  }
  return distance;
}
