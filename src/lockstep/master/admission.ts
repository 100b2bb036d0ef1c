// Whether a hello gets in. Nothing here changes the match.

import { equalBytes } from "@noble/ciphers/utils.js";
import type { LeaveReason } from "../../game/types.ts";
import type { Link } from "../../link/link.ts";
import type { Message } from "../../wire/messages.ts";
import type { Machine } from "../machine.ts";
import { passwordProof } from "../password.ts";
import { MAX_EPOCH_LEAD } from "../succession/election.ts";
import type { Member } from "./member.ts";

/** Resuming by turns is chosen while running them would take less than this. */
const RESUME_WITHIN_MS = 800;

export type Rejection = Omit<Message<"refusal">, "kind">;

export function judgeHello(
  machine: Machine,
  members: ReadonlyMap<string, Member>,
  link: Link,
  hello: Message<"hello">,
): Rejection | undefined {
  const charter = machine.charter!;
  const world = machine.world!;
  const difference = machine.scenario.differenceFrom(hello);
  if (difference) return { code: "incompatible", reason: difference };
  if (hello.returning && hello.returning.matchId !== charter.matchId) {
    return { code: "closed", reason: "The match is over, and the host runs another one now. Join that afresh." };
  }
  if ((hello.returning?.promised.number ?? 0) > machine.epoch.number + MAX_EPOCH_LEAD) {
    return { code: "not-allowed", reason: "This machine claims an epoch that the match cannot have had. Join afresh." };
  }
  if (link.fingerprint === machine.fingerprint) {
    return { code: "not-allowed", reason: "That identity is the host's own. Join with another identity or dataDir." };
  }

  const known = world.roster.of(link.fingerprint);
  const keyOnFile = charter.passwordKey;
  if (
    keyOnFile &&
    !known?.held &&
    !equalBytes(hello.passwordProof ?? new Uint8Array(), passwordProof(keyOnFile, link))
  ) {
    const reason = hello.passwordProof ? "The password is wrong." : "This match has a password.";
    return { code: "wrong-password", reason: `${reason} Ask the host for it, and give it as the password option.` };
  }
  const barredMs = (known?.barredUntilMs ?? 0) - world.elapsedMs;
  if (barredMs > 0) {
    return {
      code: "kicked",
      reason: `You were voted out or kicked. You may return in ${Math.ceil(barredMs / 1000)} s.`,
    };
  }
  const present = members.get(link.fingerprint);
  if (present && hello.returning && present.hello.session !== hello.session) return REPLACED;

  const others = [...members.values()].filter((member) => member !== present);
  if (hello.spectate) {
    if (known?.held) {
      return {
        code: "not-allowed",
        reason: "This identity holds a seat. Take it back, or watch with another identity.",
      };
    }
    if (charter.maxSpectators === 0)
      return { code: "not-allowed", reason: "The host allows no spectators. Join as a player." };
    const isFull = others.filter((member) => member.isSpectator).length >= charter.maxSpectators;
    return isFull
      ? { code: "full", reason: `All ${charter.maxSpectators} places for spectators are taken. Try later.` }
      : undefined;
  }
  if (known?.held || (!known && world.roster.claimableBy(hello.name))) return undefined;
  const isFull = seatsTaken(machine, others) >= charter.maxPlayers;
  return isFull
    ? { code: "full", reason: `The match is full, at ${charter.maxPlayers} players. Try later.` }
    : undefined;
}

/** Counts the players who are on their way in, too. */
export function seatsTaken({ world }: Machine, members: readonly Member[]): number {
  return world!.roster.held.length + members.filter((member) => !member.isSpectator && !member.seat).length;
}

export const REPLACED: Rejection = {
  code: "replaced",
  reason: "This seat was taken back from another tab or process with the same identity, which replaced this one.",
};

export const FAREWELLS: Partial<Record<LeaveReason, Rejection>> = {
  "timed out": {
    code: "timed-out",
    reason: "This machine held up the match for too long and lost its seat. Join again.",
  },
  "voted out": { code: "kicked", reason: "You were voted out by the other players." },
};

/** Whether the machine is on this timeline, and near enough for turns to be quicker than a snapshot. */
export function canResumeByTurns({ runner: { log } }: Machine, { resume }: Message<"hello">): boolean {
  if (!resume || log.historyAt(resume.turn) !== resume.history) return false;
  return ((log.last - resume.turn) * resume.simulationTenthsMs) / 10 <= RESUME_WITHIN_MS;
}
