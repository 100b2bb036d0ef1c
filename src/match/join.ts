import { LockstrideError } from "../base/errors.ts";
import type { Platform } from "../base/platform.ts";
import { rulebookOf } from "../game/rulebook.ts";
import type { AnyGame } from "../game/types.ts";
import { Caller } from "../lockstep/follower/caller.ts";
import { Announcer } from "./announcer.ts";
import { checkOptions, JOIN_CHECKS } from "./check-options.ts";
import { contentFetchOf } from "./content.ts";
import { LiveMatch } from "./live-match.ts";
import { Lobby } from "./lobby.ts";
import type { Match } from "./match.ts";
import { occupantOf } from "./occupant.ts";
import type { JoinOptions } from "./options.ts";
import { parseTarget } from "./target.ts";

export async function joinMatch<G extends AnyGame>(
  game: G,
  target: string,
  options: JoinOptions<G>,
  defaultPlatform: Platform,
): Promise<Match<G>> {
  const rules = rulebookOf(game);
  const { host, port, secure } = parseTarget(target);
  checkOptions("join", options, JOIN_CHECKS);
  const { signal } = options;
  const cancelled = () => new LockstrideError("aborted", "Joining was cancelled.", { cause: signal?.reason });
  if (signal?.aborted) throw cancelled();

  const chosen = options.platform ?? defaultPlatform;
  const platform = chosen.currentProcess?.() ?? chosen;
  const storage = options.dataDir === undefined ? undefined : platform.openStorage(options.dataDir);
  const occupant = await occupantOf(rules, options, platform, storage);
  const socket = await platform.openSocket({ port: 0, bind: options.bind });
  const addresses = await socket.resolve(host, port, secure).catch(async (error: unknown) => {
    await socket.close();
    throw error;
  });

  const announcer = new Announcer(platform, socket, rules, occupant, storage);
  const { machine } = announcer;
  const match = new LiveMatch(announcer, new Lobby(machine));
  const cancel = () => machine.close(cancelled());
  machine.contentFetch = contentFetchOf(machine, options);
  announcer.onProgress = options.onProgress;
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();
  machine.assume(new Caller(machine, target.trim(), addresses));
  await announcer.arrival;
  signal?.removeEventListener("abort", cancel);
  if (!machine.closedBy) return match as unknown as Match<G>;
  await match.leave();
  throw machine.closedBy;
}
