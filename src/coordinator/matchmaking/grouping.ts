// Who plays with whom, as a pure function of those who wait in one queue.

import type { QueueRules } from "../../wire/search-socket.ts";

/** For each seat of a match, how many neighbours in rating are looked at. It keeps a pass linear. */
const CANDIDATES_PER_SEAT = 8;

/** A lone player, or a whole party. */
export interface Entry {
  readonly size: number;
  readonly rating: number | undefined;
  readonly waitedMs: number;
}

export interface Group<E extends Entry> {
  /** The first is the one whose wait and window have made the group. */
  readonly entries: readonly E[];
  readonly hasComputers: boolean;
}

/** An entry that has no group yet, between its neighbours in rating. */
interface Node<E> {
  readonly entry: E;
  readonly rating: number;
  lower: Node<E> | undefined;
  higher: Node<E> | undefined;
  isTaken: boolean;
}

/** Serves the longest wait first. A caller that has no room for more matches just stops asking. */
export function* groupsOf<E extends Entry>(entries: readonly E[], rules: QueueRules): Generator<Group<E>> {
  for (const node of nodesOf(entries)) {
    if (node.isTaken) continue;
    const { waitedMs, size } = node.entry;
    const window = rules.ratingWindow + (rules.ratingWindowPerSecond * waitedMs) / 1000;
    const nodes = [node, ...fullest(neighboursOf(node, window, rules), rules.maxPlayers - size)];
    const count = nodes.reduce((sum, { entry }) => sum + entry.size, 0);
    const hasComputers = count < rules.maxPlayers && waitedMs >= (rules.computersAfterMs ?? Number.POSITIVE_INFINITY);
    const least = waitedMs >= rules.startAfterMs ? rules.minPlayers : rules.maxPlayers;
    if (count < least && !hasComputers) continue;
    for (const taken of nodes) unlink(taken);
    yield { entries: nodes.map(({ entry }) => entry), hasComputers };
  }
}

/** In order of their wait. Those without a rating count as the median. */
function nodesOf<E extends Entry>(entries: readonly E[]): Node<E>[] {
  const ratings = new Float64Array(entries.map(({ rating }) => rating).filter((rating) => rating !== undefined)).sort();
  const median = ratings[ratings.length >> 1] ?? 0;
  const nodes = entries
    .map(
      (entry): Node<E> => ({
        entry,
        rating: entry.rating ?? median,
        lower: undefined,
        higher: undefined,
        isTaken: false,
      }),
    )
    .sort((a, b) => b.entry.waitedMs - a.entry.waitedMs);
  nodes
    .toSorted((a, b) => a.rating - b.rating)
    .forEach((node, index, all) => {
      node.lower = all[index - 1];
      node.higher = all[index + 1];
    });
  return nodes;
}

/** Nearest first. */
function* neighboursOf<E>(node: Node<E>, window: number, { maxPlayers }: QueueRules): Generator<Node<E>> {
  const distanceTo = (other: Node<E> | undefined): number =>
    other ? Math.abs(other.rating - node.rating) : Number.POSITIVE_INFINITY;
  let { lower, higher } = node;
  for (let left = CANDIDATES_PER_SEAT * maxPlayers; left > 0; left--) {
    const next = distanceTo(lower) < distanceTo(higher) ? lower : higher;
    if (!next || distanceTo(next) > window) return;
    if (next === lower) lower = next.lower;
    else higher = next.higher;
    yield next;
  }
}

/** The candidates that fill most of the seats, and of those the earliest. Taking them in turn would strand parties. */
function fullest<E extends Entry>(candidates: Iterable<Node<E>>, seats: number): Node<E>[] {
  const bySize: (Node<E>[] | undefined)[] = [[]];
  for (const candidate of candidates) {
    if (bySize[seats]) break;
    const { size } = candidate.entry;
    for (let total = Math.min(seats, bySize.length - 1 + size); total >= size; total--) {
      const rest = bySize[total - size];
      if (rest) bySize[total] ??= [...rest, candidate];
    }
  }
  return bySize.at(-1)!;
}

function unlink<E>(node: Node<E>): void {
  node.isTaken = true;
  if (node.lower) node.lower.higher = node.higher;
  if (node.higher) node.higher.lower = node.lower;
}
