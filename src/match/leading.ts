import { saveCommand, startCommand } from "../console/play.ts";
import { runLine } from "../console/run.ts";
import { Master } from "../lockstep/master/master.ts";
import { LiveMatch } from "./live-match.ts";

/** Gives a match the code that only a master runs. Nothing that joining needs may import that code. */
export function equipToLead(match: object): void {
  const parts = LiveMatch.partsOf(match);
  const commands = {
    save: saveCommand(parts.storage !== undefined),
    start: startCommand(() => parts.lobby.startNow()),
  };
  parts.console.equip(runLine, commands);
  parts.peer.enableLeading(Master);
}
