// The commands that steer the game, and that tell about it.

import { LockstrideError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { suggest } from "../game/wording.ts";
import { SPEED_NAMES, SPEEDS } from "../lockstep/session/timing.ts";
import { MAX_SAVE_NUMBER } from "../wire/limits.ts";
import { type CommandTable, type ConsoleCommand, order, type Request, refusal } from "./request.ts";
import { misuse, readNumber } from "./words.ts";

/** `isLasting` if the match has a data folder. */
export function saveCommand(isLasting: boolean): ConsoleCommand {
  return {
    usage: "[NUMBER]",
    help: "Saves the game on the host, as save 0 unless a number is given",
    aliases: ["server-save"],
    access: "admins",
    async run(request) {
      requirePlay(request);
      const number = readNumber(request.words.rest() || "0", 0, MAX_SAVE_NUMBER);
      const { tick } = request.match;
      await request.match.save(number);
      if (isLasting) return `Saved as ${number}, at tick ${tick}.`;
      return `Kept as ${number} in memory only, at tick ${tick}. The host has no data folder, so it is gone when the host stops.`;
    },
  };
}

export function startCommand(start: () => void): ConsoleCommand {
  return {
    help: "Starts the game from the lobby, also if not everyone is ready",
    access: "admins",
    run({ words }) {
      words.end();
      start();
      return "The game starts.";
    },
  };
}

export const PLAY_COMMANDS: CommandTable = {
  load: {
    usage: "NUMBER",
    help: "Replaces the game with a numbered save, for everyone",
    access: "admins",
    async run({ match, words }) {
      const number = readNumber(words.rest(), 0, MAX_SAVE_NUMBER);
      await match.load(number);
      return `Loaded save ${number}, at tick ${match.tick}.`;
    },
  },
  pause: pausing("pause", "Stops the game; chat, the console and joining go on", "The game is paused."),
  resume: { ...pausing("resume", "Lets the game go on", "The game goes on."), aliases: ["unpause"] },
  speed: {
    usage: "[SPEED]",
    help: `Shows or sets the speed: ${SPEED_NAMES.join(", ")}, or the factor`,
    access: "adminsOnly",
    showsWhenBare: true,
    run(request) {
      const word = request.words.rest().toLowerCase();
      const said = (speed: number) =>
        `The speed is ${SPEED_NAMES[speed]}, ${SPEEDS[SPEED_NAMES[speed]!]} times the tick rate.`;
      if (!word) return said(request.master.timeline.session.controls.speed);
      const speed = SPEED_NAMES.findIndex((name) => name === word || SPEEDS[name] === Number(word));
      if (speed < 0) throw misuse(`There is no such speed. ${suggest(word, SPEED_NAMES)}`);
      return order(request, { kind: "speed", speed }, said(speed));
    },
  },
  time: {
    help: "Tells how long the game has run",
    access: "anyone",
    run({ master, match }) {
      const seconds = Math.floor(match.tick / master.rules.tickRate);
      const parts = [
        [Math.floor(seconds / 86_400), "day"],
        [Math.floor(seconds / 3600) % 24, "hour"],
        [Math.floor(seconds / 60) % 60, "minute"],
        [seconds % 60, "second"],
      ] as const;
      const shown = parts.filter(([count, unit]) => count > 0 || unit === "second");
      return `${shown.map(([count, unit]) => `${count} ${unit}${count === 1 ? "" : "s"}`).join(", ")} (tick ${match.tick})`;
    },
  },
  seed: {
    help: "Tells the seed that the game began from",
    access: "anyone",
    run(request) {
      requirePlay(request);
      return request.master.timeline.session.seed;
    },
  },
  version: {
    help: "Tells the versions of the game and of Lockstride",
    access: "anyone",
    run: ({ master: { rules } }) => `${rules.name} ${rules.version}, on Lockstride ${VERSION}`,
  },
  quit: {
    help: "Stops a dedicated server. A player who hosts leaves, and another takes over",
    access: "admins",
    run({ master, member, peer, hooks, words }) {
      words.end();
      if (member && !master.settings.config.dedicated) throw refusal("Only the host can make the host leave.");
      const leave = () => peer.close(new LockstrideError("closed", "You left the match."));
      // The reply goes out first.
      master.platform.setTimer(0, hooks.quit ?? leave);
      return master.settings.config.dedicated ? "The server is stopping." : "Leaving the match.";
    },
  },
};

function pausing(kind: "pause" | "resume", help: string, done: string): ConsoleCommand {
  return {
    help,
    access: "onlyAdminsPause",
    run(request) {
      request.words.end();
      const isIdle = kind === "resume" && request.master.timeline.session.controls.idle;
      return order(request, { kind }, isIdle ? "The game goes on as soon as a player is in it." : done);
    },
  };
}

function requirePlay({ master }: Request): void {
  if (!master.timeline.session.hasGame) throw refusal("Play has not started.");
}
