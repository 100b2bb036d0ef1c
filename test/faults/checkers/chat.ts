import type { Joined } from "../participant.ts";
import type { Stage } from "../stage.ts";
import type { Checker, Fail } from "./checker.ts";

/**
 * Nobody hears a line twice or out of its author's order. In the end, two machines of one match have heard all that
 * each other said since both were there, and their master, who keeps the lines for those who are away.
 */
export function checkChat(stage: Stage, fail: Fail): Checker {
  const listeners = new Map<Joined, { since: number; heard: Map<number, number[]> }>();

  function firstMissing(): string | undefined {
    for (const listener of stage.present) {
      const { heard } = listeners.get(listener)!;
      const master = stage.present.find((it) => it.machine.fingerprint === listener.machine.epoch().master) ?? listener;
      const since = Math.max(listeners.get(listener)!.since, listeners.get(master)!.since);
      for (const author of stage.present) {
        // Sides that part ways each keep their own chat.
        if (stage.hasParted || author.machine.epoch().master !== listener.machine.epoch().master) continue;
        const line = author.saidAt.findIndex((at, n) => at > since && !heard.get(author.id)?.includes(n));
        if (line >= 0) return `${listener.name} has not heard line ${line} of ${author.name}`;
      }
    }
    return undefined;
  }

  return {
    joined(listener) {
      const heard = new Map<number, number[]>();
      listeners.set(listener, { since: stage.now, heard });
      listener.match.on("chat", ({ text }) => {
        const [author, n] = text.split(" ").map(Number) as [number, number];
        const earlier = heard.get(author) ?? [];
        if (n <= (earlier.at(-1) ?? -1)) fail(`${listener.name} heard line ${n} of #${author} after ${earlier}`);
        heard.set(author, [...earlier, n]);
      });
    },
    isWaiting: () => firstMissing() !== undefined,
    finish() {
      const missing = firstMissing();
      if (missing) fail(missing);
    },
  };
}
