import type { Founding } from "../../lockstep/peer.ts";
import { initialTiming } from "../../lockstep/session/session.ts";
import type { MatchConfig } from "../../wire/messages.ts";
import type { StartupPlan } from "./startup-plan.ts";

/** The match that the server ran before, if there was one: in a new epoch, and under the settings of this start. */
export function resumeMatch(
  { recovered, isRestoring }: { recovered?: StartupPlan["recovered"] | undefined; isRestoring?: boolean | undefined },
  config: MatchConfig,
  batched: boolean,
): Omit<Founding, "lists"> | undefined {
  if (!recovered) return undefined;
  const { rerun, journal, remedy } = recovered;
  const { head, turns } = journal;
  const isPacedAlike =
    config.pacing === head.config.pacing &&
    config.sendPeriod === head.config.sendPeriod &&
    batched === rerun.world.session.controls.batched;
  rerun.adjust(isPacedAlike ? undefined : initialTiming(config.sendPeriod), batched, remedy === "a pause");
  // Those who still wait for this server played another world, so one that is restored is a new match.
  const { matchId } = isRestoring ? config : head.config;
  const epoch = (turns.at(-1)?.epoch ?? head.epoch) + 1;
  const { log, refusals, world } = rerun;
  return { config: { ...config, matchId }, epoch, snapshot: world.encode(), log, refusals };
}
