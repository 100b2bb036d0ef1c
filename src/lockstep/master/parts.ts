// The parts of a master, in the order in which they are built. Each uses only some of those above it.

import { extrasOf } from "../../base/platform.ts";
import type { PeerContext } from "../shared/context.ts";
import type { Joined } from "../shared/membership.ts";
import type { ToMaster } from "../shared/role.ts";
import { send } from "../shared/send.ts";
import { Admission } from "./admission.ts";
import { Chat } from "./chat.ts";
import { DesyncDetector } from "./desync/detector.ts";
import { Resync } from "./desync/resync.ts";
import type * as Doors from "./door.ts";
import { Fanout } from "./fanout.ts";
import { Gathering } from "./gathering.ts";
import { isInside } from "./hello-checks.ts";
import { HostRights } from "./host-rights.ts";
import { Intake } from "./intake.ts";
import { Introductions } from "./introductions.ts";
import { Loader } from "./loader.ts";
import { Members } from "./members.ts";
import { Moderation } from "./moderation.ts";
import { Pacing } from "./pacing.ts";
import { PresenceTracker } from "./presence-tracker.ts";
import { Probation } from "./probation.ts";
import { Removals } from "./removals.ts";
import { SeatHolds } from "./seat-holds.ts";
import { Seating } from "./seating.ts";
import { Sequencer } from "./sequencer.ts";
import { Silences } from "./silences.ts";
import { Spectators } from "./spectators.ts";
import { SplitBrainDetector } from "./split-brain.ts";
import { StartBarrier } from "./start-barrier.ts";
import { StrictTiming } from "./strict-timing.ts";
import { Transfers } from "./transfers.ts";
import { TurnLoop } from "./turn-loop.ts";
import { Votes } from "./votes.ts";

export type MasterParts = ReturnType<typeof buildParts>;

export function buildParts(context: PeerContext, { settings, timeline, epoch, predecessor }: ToMaster) {
  return new Builder({ settings, timeline, ...context })
    .add("members", (deps) => new Members(deps))
    .add("sequencer", (deps) => new Sequencer(deps.codec))
    .add("pacing", (deps) => new Pacing(settings.config.pacing === "strict", deps.clock.now()))
    .add("fanout", (deps) => new Fanout(deps))
    .add("transfers", (deps) => new Transfers(deps))
    .add("splitBrain", (deps) => new SplitBrainDetector(deps))
    .add("chat", (deps) => new Chat(deps, epoch))
    .add("spectators", (deps) => new Spectators(deps))
    .add("holds", (deps) => new SeatHolds(deps, predecessor))
    .add("silences", (deps) => new Silences(deps))
    .add("probation", (deps) => new Probation(deps))
    .add("introductions", (deps) => new Introductions(deps))
    .add("gathering", (deps) => new Gathering(deps))
    .add("removals", (deps) => new Removals(deps))
    .add("votes", (deps) => new Votes(deps))
    .add("moderation", (deps) => new Moderation(deps))
    .add("hostRights", (deps) => new HostRights(deps, predecessor))
    .add("strictTiming", (deps) => new StrictTiming(deps))
    .add("seating", (deps) => new Seating(deps))
    .add("startBarrier", (deps) => new StartBarrier(deps))
    .add("turnLoop", (deps) => new TurnLoop(deps))
    .add("presenceTracker", (deps) => new PresenceTracker(deps))
    .add("door", doorOf)
    .add("admission", (deps) => new Admission(deps))
    .add("resync", (deps) => new Resync(deps))
    .add("desync", (deps) => new DesyncDetector(deps))
    .add("intake", (deps) => new Intake(deps))
    .add("loader", (deps) => new Loader(deps)).parts;
}

function doorOf(deps: PeerContext & Joined): Doors.Door | undefined {
  const { admit } = deps.self.options;
  const { Door } = extrasOf<typeof Doors>(deps.platform);
  return (
    admit && Door && new Door({ ...deps, admit, send, isInside: (identity, hello) => isInside(deps, identity, hello) })
  );
}

/** A part is given what exists by then, so the compiler refuses one that needs a later part. */
class Builder<Parts> {
  constructor(readonly parts: Parts) {}

  add<Name extends string, Part>(
    name: Name,
    build: (deps: Parts) => Part,
  ): Builder<Parts & Readonly<Record<Name, Part>>> {
    return new Builder({ ...this.parts, [name]: build(this.parts) } as Parts & Record<Name, Part>);
  }
}
