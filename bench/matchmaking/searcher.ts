import { setTimeout as sleep } from "node:timers/promises";
import { type Account, findMatch, type Match, signUp } from "lockstride";
import { now } from "../../test/processes/remote.ts";
import game from "../army/game.ts";

const POLL_MS = 20;

/** The process of one whole player who looks for matches. */
export class Searcher {
  #account: Account | undefined;
  #match: Match<typeof game> | undefined;
  #stage = "";

  async signUp(coordinator: string, username: string): Promise<void> {
    this.#account = await signUp({ coordinator, username, password: "a long password" });
  }

  /** Resolves once the first tick has run here. */
  async play(options: { coordinator: string; bind: string }) {
    const calledAt = now();
    let placedAt = 0;
    const match = await findMatch(game, {
      ...options,
      account: this.#account,
      onProgress: ({ stage }) => {
        this.#stage = stage;
        if (stage === "joining") placedAt ||= now();
      },
    });
    this.#match = match;
    if (match.tick === 0) await new Promise((resolve) => match.on("tick", resolve));
    return { calledAt, placedAt, tickedAt: now() };
  }

  async untilWaiting(): Promise<void> {
    while (this.#stage !== "searching") await sleep(POLL_MS);
  }

  async leave(): Promise<void> {
    await this.#match?.leave();
  }
}
