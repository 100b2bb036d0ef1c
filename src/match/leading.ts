import { saveCommand, startCommand } from "../console/play.ts";
import { runLine } from "../console/run.ts";
import { Master } from "../lockstep/master/master.ts";
import { LiveMatch } from "./live-match.ts";
import { Lobby } from "./lobby.ts";

/** Gives a match the code that only a master runs. Nothing that joining needs may import that code. */
export function equipToLead(match: object): void {
  const machine = LiveMatch.machineOf(match);
  LiveMatch.consoleOf(match as LiveMatch).equip(runLine, ({ storage }) => ({
    save: saveCommand(storage !== undefined),
    start: startCommand(() => Lobby.of(machine).startNow()),
  }));
  machine.newMaster = (epochNumber, predecessor) => new Master(machine, epochNumber, predecessor);
}
