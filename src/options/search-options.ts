// Checks the options of `findMatch` and `joinOrHost`.

import { invalidOption } from "../base/errors.ts";
import { isWholeNumber } from "../base/numbers.ts";
import type { SearchWish } from "../connect/search-client.ts";
import type { Rulebook } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { checkValues } from "../game/values.ts";
import { describe, suggest } from "../game/wording.ts";
import { MAX_KEY_LENGTH, MAX_QUEUE_NAME_LENGTH, MAX_QUEUE_PLAYERS, MAX_RATING } from "../wire/search-socket.ts";
import { checkOptions, JOIN_CHECKS, text } from "./check-options.ts";
import { HOST_CHECKS } from "./host-checks.ts";
import {
  type CheckedQueue,
  checkQueue,
  checkQueues,
  DEFAULT_QUEUE,
  type FindMatchOptions,
  type JoinOrHostOptions,
} from "./queues.ts";

export interface SearchPlan {
  readonly wish: Pick<SearchWish, "key" | "party" | "queue" | "rating" | "rules">;
  /** Absent for `joinOrHost`. */
  readonly queue: CheckedQueue | undefined;
}

const keyText = text(1, MAX_KEY_LENGTH);

export function checkSearch(
  caller: "findMatch" | "joinOrHost",
  game: Rulebook,
  given: Partial<FindMatchOptions<AnyGame> & JoinOrHostOptions<AnyGame>>,
): SearchPlan {
  const { dedicated, save, spectate, visibility, ...common } = { ...HOST_CHECKS, ...JOIN_CHECKS };
  if (caller === "joinOrHost") {
    checkOptions(caller, given, { ...common, key: keyText });
    if (given.key === undefined)
      throw invalidOption("joinOrHost needs the option key. Give everyone who is to meet the same.");
    // Or only the one who turns out to host would learn of a mistake.
    checkValues(game.options, given.options, "The options", "invalid-option");
    const { rules } = checkQueue(game, DEFAULT_QUEUE, {});
    return { wish: { key: given.key, queue: "", rules }, queue: undefined };
  }
  const { lobby, maxPlayers, options, password, verifiedOnly, ...checks } = common;
  checkOptions(caller, given, {
    ...checks,
    queue: text(1, MAX_QUEUE_NAME_LENGTH),
    queues: () => undefined,
    rating: (value) => (Math.abs(value as number) <= MAX_RATING && typeof value === "number" ? undefined : "a number"),
    party: (value) => {
      const { key, size } = Object(value);
      const fits = !keyText(key) && isWholeNumber(size, 1, MAX_QUEUE_PLAYERS);
      return fits
        ? undefined
        : `{ key, size }, with a key of up to ${MAX_KEY_LENGTH} characters and 1 to ${MAX_QUEUE_PLAYERS} players`;
    },
  });
  const { queue: name = DEFAULT_QUEUE, party, rating } = given;
  const queues = checkQueues(game, given.queues ?? { [name]: {} });
  const queue = queues.get(name);
  if (!queue) throw invalidOption(`There is no queue ${describe(name)}. ${suggest(name, [...queues.keys()])}`);
  return { wish: { queue: name, rules: queue.rules, party, rating }, queue };
}
