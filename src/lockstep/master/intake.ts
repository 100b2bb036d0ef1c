// The master's checks on what its members send as they play: P1 to P3, P6 and P8.

import { MalformedError } from "../../base/errors.ts";
import type { RuleId } from "../../base/rules.ts";
import type { CaughtUpPacket, CommandsPacket } from "../../wire/packets.ts";
import type { Machine } from "../machine.ts";
import { MAX_LOOK_AHEAD } from "../world/timing.ts";
import { KICK_BAR_SECONDS } from "./admission.ts";
import { CommandQueue } from "./command-queue.ts";
import type { Master } from "./master.ts";
import type { Member } from "./member.ts";

export function takeCommands(
  machine: Machine,
  master: Master,
  member: Member,
  packet: CommandsPacket,
): RuleId | undefined {
  const { report, firstSequence, commands } = packet;
  const world = machine.world!;
  const ownSeat = member.isSpectator ? undefined : world.roster.of(member.fingerprint)?.seat;
  if (ownSeat !== undefined) member.seatNumbers.add(ownSeat);
  if (report.seat === null ? commands.length > 0 : !member.seatNumbers.has(report.seat)) return "P3";
  const ranTurn = report.tick - report.lookAhead;
  if (ranTurn < 0 || ranTurn > world.turn + MAX_LOOK_AHEAD) return "P6";
  // Until it has the snapshot, its packets are stragglers from before.
  if (!member.hasWorld) return undefined;

  const { queue } = member;
  try {
    commands.forEach(({ bytes }, index) => {
      if (queue?.lacks(firstSequence + index)) machine.codec.decode(bytes);
    });
  } catch (error) {
    if (error instanceof MalformedError) return "P1";
    throw error;
  }
  // Commands from before a load were meant for another game. Their sender gives them up when it gets there.
  if (queue && commands.length > 0 && ranTurn >= world.loadedTurn) {
    // A seat cannot add to a turn that it has already reported complete.
    const open = master.pace?.openTurnOf(member);
    const least = world.isStepping ? machine.charter!.house.minimumLatencyTicks : 0;
    const dueOf = (age: number) =>
      Math.max(open === undefined ? 0 : Math.max(open, report.tick - age), least && ranTurn - age + least);
    if (queue.lacks(firstSequence + commands.length - 1)) member.busyAt = machine.now();
    if (
      !queue.accept(
        firstSequence,
        commands.map(({ age, bytes }) => ({ bytes, due: dueOf(age) })),
      )
    ) {
      const reason = "This machine sent commands faster than its budget allows, and was disconnected.";
      master.dismiss(member, { code: "kicked", reason, detail: { case: "barred", count: KICK_BAR_SECONDS } });
      master.remove(member.fingerprint, "kicked", true);
      return "P8";
    }
  }

  if (ranTurn < member.ranTurn) return undefined;
  // No machine can have run a turn that is not sealed, and such a claim must not hide its later reports.
  member.ranTurn = Math.min(ranTurn, world.turn);
  member.feed.reported(ranTurn + report.buffered, report.missing, master.broadcast, machine.now());
  if (member.isCompared) master.inquiries.compare(member, ranTurn, report.checksum);
  master.pace?.reported(member, report.tick);
  master.sealer.sealSoon();
  return undefined;
}

export function takeCaughtUp(
  machine: Machine,
  master: Master,
  member: Member,
  { turn, checksum, nextSequence }: CaughtUpPacket,
): RuleId | undefined {
  if (turn > machine.world!.turn) return "P6";
  // This may overtake the word that the snapshot is loaded, or come from before a repair that was ordered since.
  if (member.stage === "downloading" && turn >= member.trustedFromTurn) member.enter("catching-up");
  if (member.stage !== "catching-up") return member.hasWorld ? "M2" : undefined;
  member.trustedFromTurn = turn;
  member.progress = undefined;
  const isDifferent = (machine.runner.log.checksumAt(turn) ?? checksum) !== checksum;
  if (isDifferent && !member.hello.returning && !member.hasArrived && !machine.witness.wasTamperedWith) {
    member.enter("differing");
    return undefined;
  }
  if (member.isSpectator) {
    master.activate(member);
    master.attendance.arrived(member, true);
    return undefined;
  }
  const { seat } = member;
  const sealed = seat?.session === member.hello.session ? seat.lastSequence : undefined;
  member.queue = new CommandQueue(Math.max(nextSequence, (sealed ?? 0) + 1));
  if (sealed === member.queue.nextSequence - 1 && !master.isBeingRemoved(member.fingerprint)) {
    master.activate(member);
    master.attendance.arrived(member, false);
  } else member.enter("seating");
  return undefined;
}
