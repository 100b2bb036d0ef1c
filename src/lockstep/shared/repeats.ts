import type { Link } from "../../link/link.ts";

/** On a lossy link a new turn or command is sent again this soon, so that its loss costs far less than a tick. */
export const REPEAT_AFTER_MS = 5;
const LOSSY = 0.01;
const VERY_LOSSY = 0.09;

/** How many such repeats a link needs. */
export function repeatsOn({ loss, isCongested }: Link): number {
  return isCongested ? 0 : Number(loss > LOSSY) + Number(loss > VERY_LOSSY);
}
