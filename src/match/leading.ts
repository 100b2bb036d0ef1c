import { saveCommand, startCommand } from "../console/play.ts";
import { runLine } from "../console/run.ts";
import { readReport } from "../files/report/read.ts";
import { Master } from "../lockstep/master/master.ts";
import { Publisher } from "../online/publisher.ts";
import { LiveMatch } from "./live-match.ts";
import { LobbyLeader } from "./lobby-leader.ts";
import { MasterCalls } from "./master-calls.ts";

/** Gives a match the code that only a master runs, and that for desync reports. Nothing that joining needs may import it. */
export function equipToLead(match: object): LobbyLeader {
  const parts = LiveMatch.partsOf(match);
  const commands = {
    save: saveCommand(parts.storage !== undefined),
    start: startCommand(() => parts.lobby.startNow()),
  };
  parts.console.equip(runLine, commands);
  const leader = new LobbyLeader(parts, parts.lobby);
  parts.lobby.leader = leader;
  parts.networking.publisher = new Publisher(parts.peer, parts.networking);
  LiveMatch.equip(match, new MasterCalls(parts));
  parts.peer.enableLeading(Master);
  parts.reports.equip(readReport);
  return leader;
}
