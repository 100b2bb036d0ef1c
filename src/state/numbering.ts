import type { StateType } from "./classes.ts";
import type { Shape } from "./readers.ts";

export interface Numbered {
  readonly object: object;
  type: StateType;
  shape: Shape | undefined;
  id: number;
}

/**
 * Numbers objects in the order that a walk meets them. Filling a map would be half of the walk's time, so the map is
 * kept for the next walk, which meets most objects in the same order and need not even look them up.
 */
export class Numbering {
  queue: Numbered[] = [];
  private readonly entries = new Map<object, Numbered>();
  private lastQueue: Numbered[] = [];
  private expected = 0;
  private metAgain = 0;

  /** The entry that the object has from this walk or the last. */
  find(object: object): Numbered | undefined {
    const { expected, lastQueue } = this;
    return expected < lastQueue.length && lastQueue[expected]!.object === object
      ? lastQueue[expected]
      : this.entries.get(object);
  }

  isQueued(entry: Numbered): boolean {
    return entry.id < this.queue.length && this.queue[entry.id] === entry;
  }

  /** `found` is what `find` gave. Returns how many objects there are. */
  add(object: object, found: Numbered | undefined, type: StateType, shape: Shape | undefined): number {
    const id = this.queue.length;
    if (found === undefined) {
      const entry = { object, type, shape, id };
      this.entries.set(object, entry);
      return this.queue.push(entry);
    }
    this.metAgain++;
    this.expected = found.id + 1;
    found.type = type;
    found.shape = shape;
    found.id = id;
    return this.queue.push(found);
  }

  /** Lets go of the objects that are gone. False if that is most of them, and the next walk had better start afresh. */
  endWalk(): boolean {
    const { lastQueue, metAgain } = this;
    if (metAgain < lastQueue.length / 2) return false;
    for (const entry of metAgain < lastQueue.length ? lastQueue : []) {
      if (!this.isQueued(entry)) this.entries.delete(entry.object);
    }
    this.lastQueue = this.queue;
    this.queue = [];
    this.expected = this.metAgain = 0;
    return true;
  }
}
