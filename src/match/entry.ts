import type { Platform } from "../base/platform.ts";
import type { AnyGame } from "../game/types.ts";
import { hostMatch } from "./host.ts";
import { joinMatch } from "./join.ts";
import type { Match } from "./match.ts";
import type { HostOptions, JoinOptions } from "./options.ts";

export interface HostFunction {
  /**
   * Starts a match on this machine. Resolves once it is running, or in its lobby.
   *
   * @example
   * const match = await host(game, { name: "Ada" });
   * match.on("tick", () => draw(match.state));
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  <G extends AnyGame>(game: G, options?: HostOptions<NoInfer<G>>): Promise<Match<G>>;
}

export interface JoinFunction {
  /**
   * Joins the match at `"host:port"`. Resolves once the player is in the lobby, or has caught up and is seated.
   *
   * @example
   * const match = await join(game, "192.168.1.20:7340", { name: "Bo" });
   * match.send("move", { unit: 1, to: 80 });
   */
  // biome-ignore lint/style/useShorthandFunctionType: editors show a call signature's comment at each call
  <G extends AnyGame>(game: G, target: string, options?: JoinOptions<NoInfer<G>>): Promise<Match<G>>;
}

export function hostOn(platform: Platform): HostFunction {
  return (game, options = {}) => hostMatch(game, options, platform);
}

export function joinOn(platform: Platform): JoinFunction {
  return (game, target, options = {}) => joinMatch(game, target, options, platform);
}
