// What the rest of a peer learns from a turn that its replica has run.

import type { RuleId } from "../../base/rules.ts";
import { isRefusedLoad } from "../replica/replica.ts";
import type { Departures } from "./departures.ts";
import type { DesyncCapture } from "./desync-capture.ts";
import type { PeerEvents } from "./events.ts";
import type { OwnCommands } from "./own-commands.ts";
import type { Presence } from "./presence.ts";
import type { TickCost } from "./tick-cost.ts";
import type { Outcome } from "./timeline.ts";

interface Deps {
  readonly capture: Readonly<DesyncCapture>;
  readonly commands: OwnCommands;
  readonly cost: Readonly<TickCost>;
  readonly departures: Departures;
  readonly events: PeerEvents;
  readonly presence: Presence;
  countDrop(rule: RuleId): void;
}

export function takeOutcome(deps: Deps, { ran, session, log, isQuiet, isSuperseded }: Outcome): void {
  const { capture, commands, events } = deps;
  if (ran.tamperedAtTick !== undefined) capture.noteTampering(ran.tamperedAtTick);
  let haveSeatsChanged = false;
  let hadLoad = false;
  for (const note of ran.notes) {
    switch (note.kind) {
      case "sealed":
        // The outbox is squared with the newer timeline instead.
        if (!isSuperseded) commands.sealed(note.sender, !isQuiet);
        break;
      case "refused":
        deps.countDrop(note.rule);
        hadLoad ||= isRefusedLoad(note);
        if (note.sender) commands.refused(note.sender, note.bytes, note.reason);
        break;
      case "overtaken":
        commands.noteOvertaken(note.commands);
        break;
      case "runRefused":
        deps.countDrop(note.rule);
        break;
      case "event":
        if (!isQuiet) events.emitted(note.event);
        break;
      case "loaded":
      case "installed":
        hadLoad ||= note.kind === "loaded";
        capture.forgetTampering();
        events.reset();
        break;
      case "restored":
        events.reset();
        break;
      case "seatsChanged":
        haveSeatsChanged = true;
    }
  }
  if (haveSeatsChanged) {
    deps.departures.prune();
    deps.presence.prune((seat) => seat < session.roster.nextSeat && !session.roster.heldAt(seat));
    events.changed();
  }
  if (!isSuperseded && ran.evidence) capture.keep(ran, ran.evidence, log);
  // The master has dropped the commands that it had, also if the game then refused the load.
  if (!isSuperseded && hadLoad) commands.gameLoaded(session, ran.loadedTurn);
  if (!ran.isTick) return;
  deps.cost.noteTick(ran.tickMs);
  events.ticked(ran.tick);
}
