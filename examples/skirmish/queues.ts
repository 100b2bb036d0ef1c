import type { Queue } from "lockstride";
import type game from "./game.ts";

/** A fleet is given these. The page has them too, for a coordinator without fleets. */
export const queues: Record<string, Queue<typeof game>> = {
  duel: { players: 2, computersAfterMs: 5000 },
};
