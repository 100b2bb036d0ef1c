import { DATA_CHANNEL_PREFIX } from "../../base/address.ts";
import type { Link } from "../../link/link.ts";

/** On a lossy link a new turn or command is sent again this soon, so that its loss costs far less than a tick. */
export const REPEAT_AFTER_MS = 5;
const LOSSY = 0.01;
const VERY_LOSSY = 0.09;

/** How many such repeats a link needs. */
export function repeatsOn(link: Link): number {
  const { loss } = link;
  if (loss <= LOSSY || link.isCongested) return 0;
  if (loss <= VERY_LOSSY) return 1;
  // Under heavy loss a data channel's own congestion window is too small for repeats, and it would stall for seconds.
  return link.address.startsWith(DATA_CHANNEL_PREFIX) ? 0 : 2;
}
