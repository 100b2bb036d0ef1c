import { invalidOption } from "../../base/errors.ts";

/** How a link treats datagrams. Times are in milliseconds, one way. */
export interface Conditions {
  /** How long a datagram travels. Default 0. */
  latency?: number;
  /** Each datagram takes up to this much more or less than `latency`, without overtaking another. Default 0. */
  jitter?: number;
  /** The share of datagrams that are lost, 0 to 1. Default 0. */
  loss?: number;
  /** The mean length of a run of losses. Default 1, which makes losses independent. */
  burst?: number;
  /** The share of datagrams that arrive twice, 0 to 1. Default 0. */
  duplicate?: number;
  /** The share of datagrams that are held back, so that later ones overtake them, 0 to 1. Default 0. */
  reorder?: number;
  /** Bytes a second that a machine can send, and receive, headers included. A full queue drops. Default `Infinity`. */
  bandwidth?: number;
  /** Datagrams of more bytes than this, headers not counted, vanish. Default 65,507, the most that UDP carries. */
  mtu?: number;
}

export type Range = readonly [min: number, max: number];

export const DURATION_MS: Range = [0, 1e12];
const SHARE: Range = [0, 1];

export const CONDITION_RANGES: Readonly<Record<keyof Conditions, Range>> = {
  latency: DURATION_MS,
  jitter: DURATION_MS,
  loss: SHARE,
  burst: [1, 1e6],
  duplicate: SHARE,
  reorder: SHARE,
  bandwidth: [1, Number.POSITIVE_INFINITY],
  mtu: [1, Number.POSITIVE_INFINITY],
};

export const PERFECT_LINK: Readonly<Required<Conditions>> = {
  latency: 0,
  jitter: 0,
  loss: 0,
  burst: 1,
  duplicate: 0,
  reorder: 0,
  bandwidth: Number.POSITIVE_INFINITY,
  mtu: 65_507,
};

/** What holds between two machines: their own conditions over the network's, and the worse where both have one. */
export function conditionsBetween(network: Required<Conditions>, a: Conditions, b: Conditions): Required<Conditions> {
  const result = { ...network, ...a, ...b };
  for (const key of Object.keys(a) as (keyof Conditions)[]) {
    const worse = key === "bandwidth" || key === "mtu" ? Math.min : Math.max;
    result[key] = worse(a[key]!, result[key]);
  }
  return result;
}

export function checkNumber(name: string, value: unknown, [min, max]: Range): void {
  if (typeof value === "number" && value >= min && value <= max) return;
  const given = typeof value === "string" ? JSON.stringify(value) : String(value);
  throw invalidOption(`${name} must be a number from ${min} to ${max}, not ${given}.`);
}

export function checkKeys(options: unknown, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) {
    throw invalidOption(`Pass the options as an object with any of: ${known.join(", ")}.`);
  }
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw invalidOption(`There is no option "${unknown}". Use any of: ${known.join(", ")}.`);
  }
}

/** Returns a copy without the keys that are `undefined`. */
export function checkNumbers<T extends object>(options: T, ranges: Readonly<Record<keyof T, Range>>): T {
  checkKeys(options, Object.keys(ranges));
  const entries = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [key, value] of entries) checkNumber(key, value, ranges[key as keyof T]);
  return Object.fromEntries(entries) as T;
}
