import type { RuleId } from "../../base/rules.ts";
import {
  IMPOSSIBLE_TURN,
  MALFORMED_COMMAND,
  NOT_THE_SENDERS_SEAT,
  OVER_BUDGET,
  UNEXPECTED_MESSAGE,
} from "../../base/violations.ts";
import type { CaughtUpPacket, CommandsPacket } from "../../wire/packets.ts";
import { MAX_LOOK_AHEAD } from "../session/timing.ts";
import type { Needs } from "../shared/context.ts";
import type { CommandQueue } from "./command-queue.ts";
import type { DesyncDetector } from "./desync/detector.ts";
import type { Fanout } from "./fanout.ts";
import type { Member } from "./member.ts";
import type { Members } from "./members.ts";
import type { Pacing } from "./pacing.ts";
import { KICK_BAR_SECONDS } from "./rejections.ts";
import type { Removals } from "./removals.ts";
import type { Seating } from "./seating.ts";
import type { Sequencer } from "./sequencer.ts";
import type { TurnLoop } from "./turn-loop.ts";

interface Deps extends Needs<"capture" | "clock" | "codec" | "settings" | "timeline"> {
  readonly desync: DesyncDetector;
  readonly fanout: Readonly<Fanout>;
  readonly members: Members;
  readonly pacing: Readonly<Pacing>;
  readonly removals: Removals;
  readonly seating: Seating;
  readonly sequencer: Readonly<Sequencer>;
  readonly turnLoop: TurnLoop;
}

/** Checks the packets that members send as they play, and takes their commands and reports. */
export class Intake {
  constructor(private readonly deps: Deps) {}

  commands(member: Member, packet: CommandsPacket): RuleId | undefined {
    const { clock, codec, desync, fanout, pacing, timeline, turnLoop } = this.deps;
    const { session } = timeline;
    const { report, firstSequence, commands } = packet;
    if (report.seat === null ? commands.length > 0 : !member.maySpeakFor(report.seat)) return NOT_THE_SENDERS_SEAT;
    const ranTurn = report.tick - report.lookAhead;
    if (ranTurn < 0 || ranTurn > session.turn + MAX_LOOK_AHEAD) return IMPOSSIBLE_TURN;
    // Until it has the snapshot, its packets are stragglers from before.
    if (!member.hasWorld) return undefined;

    const { fingerprint, queue } = member;
    if (queue && commands.length > 0) {
      const isBad = commands.some(({ bytes }, index) => queue.lacks(firstSequence + index) && !codec.tryDecode(bytes));
      if (isBad) return MALFORMED_COMMAND;
      // Commands from before a load were meant for another game. Their sender gives them up when it gets there.
      if (ranTurn >= session.loadedTurn && !this.enqueue(member, queue, packet)) return OVER_BUDGET;
    }

    if (ranTurn < member.ranTurn) return undefined;
    // No peer can have run a turn that is not sealed, and such a claim must not hide its later reports.
    member.noteRan(Math.min(ranTurn, session.turn));
    member.feed.reported(ranTurn + report.buffered, report.missing, fanout.broadcast, clock.now());
    desync.compare(member, ranTurn, report.checksum);
    if (pacing.isStrict && !pacing.reported(fingerprint, report.tick)) {
      // One that was still loading when play began counts again once it has caught up.
      if (member.stage === "active" && member.seat && report.tick > session.turn) pacing.count(fingerprint, session);
    }
    turnLoop.sealSoon();
    return undefined;
  }

  caughtUp(member: Member, { turn, checksum, nextSequence }: CaughtUpPacket): RuleId | undefined {
    const { capture, members, removals, seating, timeline } = this.deps;
    if (turn > timeline.session.turn) return IMPOSSIBLE_TURN;
    // This may overtake the word that the snapshot is loaded, or come from before a repair that was ordered since.
    if (member.stage === "downloading" && turn >= member.trustedFromTurn) member.enter("catching-up");
    if (member.stage !== "catching-up") return member.hasWorld ? UNEXPECTED_MESSAGE : undefined;
    member.noteCaughtUp(turn);
    const { fingerprint, hasArrived, hello, seat } = member;
    const isDifferent = (timeline.log.checksumAt(turn) ?? checksum) !== checksum;
    if (isDifferent && !hello.returning && !hasArrived && !capture.wasTamperedWith) member.enter("differing");
    else if (member.isSpectator) seating.letIn(member);
    else {
      const sealed = seat?.incarnation === hello.incarnation ? seat.lastSequence : undefined;
      const next = Math.max(nextSequence, (sealed ?? 0) + 1);
      member.takeCommandsFrom(next);
      // A seat that is awaited in a match that was hosted again needs its command, to be verified again.
      if (sealed === next - 1 && !seat?.awaited && !removals.isBeingRemoved(fingerprint)) seating.letIn(member);
      else member.enter("seating");
      members.busy.add(member);
    }
    return undefined;
  }

  signOff(member: Member): undefined {
    const { members, removals, sequencer } = this.deps;
    const { fingerprint, queue, seat, stage } = member;
    if (seat && queue && stage === "active") sequencer.drain(seat.seat, queue);
    members.detach(member);
    removals.remove(fingerprint, "left");
  }

  /** False, and the member is gone, if it has ignored its window. */
  private enqueue(member: Member, queue: CommandQueue, { report, firstSequence, commands }: CommandsPacket): boolean {
    const { clock, members, pacing, removals, settings, timeline } = this.deps;
    const ranTurn = report.tick - report.lookAhead;
    const least = timeline.session.isStepping ? settings.config.house.minimumLatencyTicks : 0;
    // A seat cannot add to a turn that it has already reported complete.
    const open = pacing.openTurnOf(member.fingerprint);
    const due = commands.map(({ age, bytes }) => {
      const scheduled = pacing.isStrict ? Math.max(open, report.tick - age) : 0;
      return { bytes, due: Math.max(scheduled, least && ranTurn - age + least) };
    });
    if (queue.lacks(firstSequence + commands.length - 1)) member.noteBusy(clock.now());
    members.busy.add(member);
    if (queue.accept(firstSequence, due)) return true;
    const reason = "This machine sent commands faster than its budget allows, and was disconnected.";
    members.dismiss(member, { code: "kicked", reason, detail: { case: "barred", count: KICK_BAR_SECONDS } });
    removals.remove(member.fingerprint, "kicked", true);
    return false;
  }
}
