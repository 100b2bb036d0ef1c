// The rate limits on what may be tried with accounts.

import type { Rate } from "../limits.ts";
import type { AccountsParts, SharedLimit } from "./contract.ts";
import { rateLimited } from "./refusals.ts";

const MINUTE = 60;

/** A LAN party of a hundred behind one router fits. `--limit-scale` multiplies those with "Address" in their name. */
const ATTEMPTS = {
  signUpsFromAddress: { rate: [2 / MINUTE, 200], problem: "Too many accounts were made from this address." },
  signInsFromAddress: { rate: [1, 300], problem: "Too many sign-ins came from this address." },
  wrongFromAddress: { rate: [6 / MINUTE, 100], problem: "Too many wrong passwords came from this address." },
  wrongForPair: {
    rate: [1 / MINUTE, 10],
    problem: "Too many wrong passwords for this account came from this address.",
  },
  wrongForAccount: { rate: [5 / MINUTE, 100], problem: "Too many wrong passwords were tried for this account." },
  // A code cannot be guessed, so it needs no limit for the whole account, by which strangers could hold up its owner.
  wrongCodesForPair: {
    rate: [1 / MINUTE, 10],
    problem: "Too many wrong recovery codes for this account came from this address.",
  },
  steamTicketsFromAddress: { rate: [6 / MINUTE, 300], problem: "Too many Steam sign-ins came from this address." },
  unknownActivitiesFromAddress: {
    rate: [10, 300],
    problem: "Too many unknown Activities were named from this address.",
  },
  // Half of what a bot may ask of Discord, so that running Activities keep the other half.
  unknownActivities: { rate: [20, 300], problem: "Too many unknown Activities were named." },
  signInsToActivity: { rate: [1, 300], problem: "Too many sign-ins came from this Activity." },
  lookUpsFromAddress: { rate: [5, 300], problem: "Too many names were looked up from this address." },
  changes: { rate: [1, 300], problem: "This account has made too many changes." },
  friendRequests: { rate: [2 / MINUTE, 100], problem: "This account has sent too many friend requests." },
} as const satisfies Record<string, { rate: Rate; problem: string }>;

export type AttemptKind = keyof typeof ATTEMPTS;
export type Attempt = readonly [kind: AttemptKind, key: string];

export class Attempts {
  private readonly limits: Record<AttemptKind, SharedLimit>;

  constructor(parts: AccountsParts) {
    const entries = Object.entries(ATTEMPTS).map(([kind, { rate }]) => [kind, parts.limit(kind, rate)]);
    this.limits = Object.fromEntries(entries);
  }

  /** Counts all of them, or none and refuses. */
  async take(...attempts: Attempt[]): Promise<void> {
    for (const [index, [kind, key]] of attempts.entries()) {
      if (await this.limits[kind].take(key)) continue;
      await this.giveBack(...attempts.slice(0, index));
      const { rate, problem } = ATTEMPTS[kind];
      throw rateLimited(problem, Math.ceil(1 / rate[0]));
    }
  }

  async giveBack(...attempts: Attempt[]): Promise<void> {
    await Promise.all(attempts.map(([kind, key]) => this.limits[kind].giveBack(key)));
  }
}
