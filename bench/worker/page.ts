import { host, join, type Match } from "lockstride";
import { heavyGame, STEP_MS, UNITS, type view } from "./game.ts";

/** Where a tab spends the heavy step. */
export type Place = "page" | "worker" | "nowhere";

export interface Setting {
  readonly coordinator: string;
  readonly place: Place;
  readonly predict?: boolean;
}

type Game = ReturnType<typeof heavyGame>;
type View = ReturnType<typeof view>;

/** Twice a second. */
const TICKS_PER_INPUT = 10;

let match: Match<Game, View>;

function argumentsFor({ coordinator, place, predict }: Setting) {
  const worker = place === "worker" ? () => new Worker("rules.js", { type: "module" }) : undefined;
  return [heavyGame(place === "page" ? STEP_MS : 0), { coordinator, relay: "never", worker, predict }] as const;
}

function play(): void {
  match.predicted.on("tick", (tick) => {
    if (match.predicted.view.positions.length !== 2 * UNITS) void match.leave();
    else if (tick % TICKS_PER_INPUT === 0) match.setInput({ wind: ((tick / TICKS_PER_INPUT) % 3) - 1 });
  });
}

const tab = {
  /** Returns the invite code. */
  async host(setting: Setting): Promise<string> {
    match = await host<Game, View>(...argumentsFor(setting));
    play();
    return match.invite!;
  },

  async join(setting: Setting, invite: string): Promise<void> {
    const [game, options] = argumentsFor(setting);
    match = await join<Game, View>(game, invite, options);
    play();
  },

  ticksAhead: (): number => match.stats.prediction?.ahead ?? 0,

  tick(): number {
    if (match.status === "closed") throw new Error("The match has closed.");
    return match.tick;
  },
};

export type Tab = typeof tab;
Object.assign(window, { tab });
