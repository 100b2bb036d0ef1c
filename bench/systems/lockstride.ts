import { host, join, type Match } from "lockstride";
import game from "../army/game.ts";
import type { Player } from "../army/player.ts";
import type { System } from "./system.ts";

export function attach(player: Player, match: Match<typeof game>): void {
  player.send = (order) => match.send("move", order);
  match.on("tick", () => player.ticked(match.state.ordersRun.get(match.seat!) ?? 0));
  match.on("desync", ({ tick }) => console.log(`MISSED: the match fell out of sync at tick ${tick}.`));
}

/** With its defaults. The host is a player too, so the others also pay for their standby links. */
export const system: System = {
  serve: async ({ near, units }) => (await host(game, { port: 0, bind: near, options: { units } })).port!,

  async seat(players, { near, far }, port) {
    for (const player of players) attach(player, await join(game, `${far}:${port}`, { bind: near }));
  },
};
