import { host, join } from "lockstride";
import type { Rollback } from "./duel.ts";
import { arena } from "./game.ts";

export const system: Rollback = async ({ near, far }, show) => {
  const game = arena();
  const first = await host(game, { port: 0, bind: near, predict: true });
  const second = await join(game, `${far}:${first.port}`, { bind: near, predict: true });
  return [first, second].map((match, seat) => {
    match.predicted.on("tick", () => show(seat, [...match.predicted.state.heroes.values()]));
    match.on("desync", ({ tick }) => console.log(`MISSED: the match fell out of sync at tick ${tick}.`));
    return (input) => match.setInput(input);
  });
};
